"""Idioms that race or read leftovers on purpose are notes. With `bug`, each is a harmful twin."""

import numpy as np
import pytest
from numba import int32

import cudasim_lab as lab
from cudasim_lab import cuda

FULL = 0xFFFFFFFF
CASES = {}


def case(cause, bugs=1, grid=2):
    def register(make):
        CASES[make.__name__] = (make, cause, bugs, grid)

    return register


@case("peek", bugs=6)
def peek_then_max(bug):
    def kernel(x, cells, out):
        i = cuda.grid(1)
        v = x[i]
        if bug == 1:
            if v < cells[0] + 50:
                cuda.atomic.max(cells, 0, v)
        elif bug == 2:
            if v > cells[0]:
                cuda.atomic.exch(cells, 0, v)
        elif bug == 3:
            if v > cells[0]:
                cuda.atomic.min(cells, 0, v)
        elif v > cells[0]:
            cuda.atomic.max(cells, 0, v)
            cells[1] = 1
            if bug == 4:
                out[i] = 1
            if bug == 5:
                cuda.atomic.add(out, 0, 1)
        if bug == 6 and i == 5:
            out[0] = cells[0]

    return kernel


@case("peek", bugs=2)
def running_maximum(bug):
    def kernel(x, cells, out):
        best = cells[0]
        for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
            if bug == 1:
                best += x[i]
            elif x[i] > best:
                best = x[i]
        cuda.atomic.max(cells, 0, best)
        if bug == 2:
            out[cuda.grid(1)] = best

    return kernel


@case("peek")
def running_maximum_of_a_block(bug):
    def kernel(x, cells, out):
        t, part = cuda.threadIdx.x, cuda.shared.array(64, int32)
        part[t] = max(cells[0], x[cuda.grid(1)])
        cuda.syncthreads()
        if t == 0:
            best = part[0]
            for k in range(64):
                best = max(best, part[k])
            cuda.atomic.max(cells, 0, best)
            if bug:
                out[cuda.blockIdx.x] = best

    return kernel


@case("peek")
def relax_an_edge(bug):
    def kernel(x, cells, out):
        i = cuda.grid(1)
        if i < x.size and cells[x[i] % 8] < i:
            old = cuda.atomic.max(cells, x[i] % 8, i)
            if bug:
                out[i] = 2
            elif old < i:
                out[i] = 1

    return kernel


@case("peek", bugs=2)
def claim_a_vertex(bug):
    def kernel(x, cells, out):
        u = x[cuda.grid(1)] % 8
        if cells[u] == -1:
            if bug == 1:
                cuda.atomic.cas(cells, u, -1, 1)
                cuda.atomic.add(out, 0, 1)
            elif bug == 2:
                cuda.atomic.exch(cells, u, 1)
                cuda.atomic.add(out, 0, 1)
            elif cuda.atomic.exch(cells, u, 1) == -1:
                cuda.atomic.add(out, 0, 1)

    return kernel


@case("peek")
def insert_into_a_hash_table(bug):
    def kernel(x, cells, out):
        key = x[cuda.grid(1)] % 12
        slot = key % 8
        while True:
            seen = cells[slot]
            if seen == key:
                break
            if seen == -1:
                old = cuda.atomic.cas(cells, slot, -1, key)
                if bug or old == -1 or old == key:
                    break
            slot += 1
        cuda.atomic.add(out, slot, 1)

    return kernel


@case("peek")
def clear_a_bit(bug):
    def kernel(x, cells, out):
        mask = int32(~(1 << x[cuda.grid(1)] % 30))
        if bug:
            if cells[0] == -1:
                cuda.atomic.and_(cells, 0, mask)
        elif cells[0] & ~mask:
            cuda.atomic.and_(cells, 0, mask)

    return kernel


@case("peek")
def take_a_place_while_there_is_room(bug):
    def kernel(x, cells, out):
        if cells[0] < 40:
            place = cuda.atomic.add(cells, 0, 1)
            if bug or place < 40:
                out[place + 1] = cuda.grid(1)

    return kernel


@case(None, bugs=2)
def compare_and_swap_loop(bug):
    def kernel(x, cells, out):
        first = seen = cells[0]
        if bug == 1:
            cuda.atomic.cas(cells, 0, seen, seen + 1)
            return
        while True:
            was = cuda.atomic.cas(cells, 0, seen, seen + 1)
            if was == seen:
                break
            seen = was
        out[cuda.grid(1)] = first if bug == 2 else seen

    return kernel


@case("same-value", bugs=2)
def mark_once(bug):
    def kernel(x, cells, out):
        u = x[cuda.grid(1)] % 8
        if cells[u] == -1:
            cells[u] = cuda.grid(1) if bug == 1 else u * u
            out[u] = 1
            if bug == 2:
                cuda.atomic.add(out, 100, 1)

    return kernel


@case("same-value")
def stop_once_found(bug):
    def kernel(x, cells, out):
        if cells[0] == 1:
            return
        if x[cuda.grid(1)] > 50:
            cells[0] = 1
            if bug:
                out[cuda.grid(1)] = 1

    return kernel


@case("same-value")
def everyone_stores_then_reads(bug):
    def kernel(x, cells, out):
        size = cuda.shared.array(1, int32)
        for turn in range(2):
            size[0] = x.size + turn
            if bug:
                cuda.syncthreads()
            out[cuda.grid(1)] = size[0]
            if not bug:
                cuda.syncthreads()

    return kernel


@case("same-value", bugs=2, grid=1)
def search_by_levels(bug):
    def kernel(x, cells, out):
        v = cuda.threadIdx.x
        cells[v] = 0 if v % 8 == 0 else -1
        for depth in range(3):
            cuda.syncthreads()
            is_due = cells[v] >= depth if bug == 1 else cells[v] == depth
            if is_due:
                for k in range(3):
                    u = x[v + k] % 64
                    if cells[u] < 0:
                        cells[u] = depth if bug == 2 else depth + 1

    return kernel


@case("same-value")
def search_from_the_unvisited(bug):
    def kernel(x, cells, out):
        v = cuda.grid(1)
        if cells[v] == -1:
            for k in range(2):
                u = x[(v + k) % 128]
                if (cells[u] != -1 if bug else cells[u] == 7) or u % 4 == 0:
                    cells[v] = 8

    return kernel


@case("unused", bugs=6, grid=1)
def scan_of_a_few(bug):
    def kernel(x, cells, out):
        t, slots = cuda.threadIdx.x, cuda.shared.array(64, int32)
        if t < 4:
            slots[t] = x[t]
        cuda.syncthreads()
        v = slots[t]
        for gap in (1, 2):
            u = cuda.shfl_down_sync(FULL, v, gap) if bug == 1 else cuda.shfl_up_sync(FULL, v, gap)
            if u > v:
                v = u
        if bug == 2 and v > 0:
            out[t] = 1
        if bug == 3:
            cuda.atomic.add(cells, 0, v)
        if bug == 4:
            out[t] = x[v % 8]
        if bug == 5:
            v = cuda.ballot_sync(FULL, v > 0)
        if t < (5 if bug == 6 else 4):
            out[t] = v

    return kernel


@case("unused", bugs=2, grid=1)
def leftovers_through_memory(bug):
    def kernel(x, cells, out):
        t, slots = cuda.threadIdx.x, cuda.shared.array((2, 64), int32)
        own = cuda.local.array(2, int32)
        if t < 40:
            slots[0, t] = x[t]
        own[t % 2] = slots[0, t] + 1
        slots[1, t] = own[t % 2]
        cuda.syncthreads()
        chosen = 0
        if slots[1, 63 - t] < 0:
            chosen = 1
        if bug == 1 or t >= 24:
            out[t] = slots[1, 63 - t]
        if bug == 2 or t >= 24:
            out[64 + t] = chosen

    return kernel


def findings(name, bug, schedule=0):
    make, _, _, grid = CASES[name]
    x, cells = np.arange(128, dtype=np.int32) * 37 % 101, np.full(128, -1, np.int32)
    kernel = cuda.jit(make(bug))[grid, 64]
    return lab.simulate(kernel, x, cells, np.zeros(256, np.int32), schedule=schedule).findings


@pytest.mark.parametrize("name", CASES)
def test_an_idiom_is_a_note_that_says_why(name, compared):
    cause = CASES[name][1]
    found = [finding for schedule in range(3) for finding in findings(name, 0, schedule)]
    assert {(f.severity, f.cause) for f in found} == ({("note", cause)} if cause else set())
    assert all(f.kind.startswith("harmless") and f.notes for f in found)


@pytest.mark.parametrize(
    ("name", "bug"), [(name, k + 1) for name, entry in CASES.items() for k in range(entry[2])]
)
def test_its_harmful_twin_is_a_warning(name, bug):
    kind = "uninitialized-read" if CASES[name][1] == "unused" else "race"
    assert {f.kind for f in findings(name, bug) if f.severity != "note"} == {kind}
