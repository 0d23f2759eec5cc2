"""Each kernel has a mistake that `bug` switches on. It must be found, and its twin left alone.

A `# here` marks the lines that the finding must name.
"""

import inspect

import numpy as np
import pytest
from numba import float32, from_dtype, int32, uint8

import cudasim_lab as lab
from cudasim_lab import cuda

FULL = 0xFFFFFFFF
CASES = {}


def case(kind, grid=1, block=64, severity=None):
    usual = "warning" if kind in ("race", "uninitialized-read") else "error"

    def register(function):
        CASES[function.__name__] = (cuda.jit(function), kind, severity or usual, grid, block)

    return register


@case("out-of-bounds")
def past_the_end(x, flags, bug):
    x[x.size - 64 + cuda.grid(1) + bug] = 1  # here


@case("out-of-bounds")
def too_negative(x, flags, bug):
    if cuda.grid(1) == 0:
        x[0] = x[-x.size - 1] if bug else x[0]  # here


@case("out-of-bounds")
def past_a_slice_but_within_its_array(x, flags, bug):
    x[: 64 - bug][cuda.grid(1)] = 1  # here


@case("out-of-bounds")
def past_a_row_but_within_the_tile(x, flags, bug):
    tile = cuda.shared.array((9, 8), float32)
    tile[cuda.threadIdx.x // 8, cuda.threadIdx.x % 8 + bug] = 1  # here


@case("out-of-bounds")
def atomic_past_the_end(x, flags, bug):
    cuda.atomic.add(flags, flags.size - 1 + bug, 1)  # here


@case("negative-index", severity="note")
def left_neighbour_of_the_first(x, flags, bug):
    i = cuda.grid(1)
    if bug or i > 0:
        x[i] = flags[min(i - 1, 0)]  # here


@case("race")
def lost_update(x, flags, bug):
    if bug:
        x[0] += 1  # here
    else:
        cuda.atomic.add(x, 0, 1)


@case("race", grid=2, block=1)
def lost_update_between_blocks(x, flags, bug):
    x[0 if bug else cuda.blockIdx.x] += 1  # here


@case("race")
def one_of_many_readers_then_writes(x, flags, bug):
    value = x[0]  # here
    if not bug:
        cuda.syncthreads()
    if cuda.threadIdx.x == 63:
        x[0] = value + 1  # here


@case("race", block=32)
def a_shuffle_orders_nothing(x, flags, bug):
    t = cuda.threadIdx.x
    x[t] = t + 1  # here
    other = cuda.shfl_xor_sync(FULL, t, 1)
    if not bug:
        cuda.syncwarp()
    x[32 + t] = x[other]  # here


@case("race")
def syncwarp_does_not_reach_other_warps(x, flags, bug):
    t = cuda.threadIdx.x
    x[t] = t + 1  # here
    cuda.syncwarp()
    x[64 + t] = x[t ^ (32 if bug else 16)]  # here


@case("race")
def different_values_to_one_place(x, flags, bug):
    x[0] = cuda.threadIdx.x if bug else 7  # here


@case("race")
def bytes_of_one_word(x, flags, bug):
    marks = cuda.shared.array(64, uint8)
    marks[cuda.threadIdx.x >> bug] = cuda.threadIdx.x  # here


@case("race", grid=2, block=1)
def flag_with_no_fence(x, flags, bug):
    if cuda.blockIdx.x == 1:
        x[0] = 42  # here
        if not bug:
            cuda.threadfence()
        cuda.atomic.exch(flags, 0, 1)
    else:
        while cuda.atomic.add(flags, 0, 0) == 0:
            pass
        x[1] = x[0]  # here


@case("race", grid=2, block=1)
def fence_for_the_block_alone(x, flags, bug):
    if cuda.blockIdx.x == 0:
        x[0] = 42  # here
        if bug:
            cuda.threadfence_block()
        else:
            cuda.threadfence()
        cuda.atomic.exch(flags, 0, 1)
    else:
        while cuda.atomic.add(flags, 0, 0) == 0:
            pass
        x[1] = x[0]  # here


@case("race", grid=3)
def lock_released_with_no_fence(x, flags, bug):
    while cuda.atomic.cas(flags, 0, 0, 1) != 0:
        pass
    cuda.threadfence()
    x[0] += 1  # here
    if not bug:
        cuda.threadfence()
    cuda.atomic.exch(flags, 0, 0)


@case("race", grid=3)
def one_fence_for_a_block_with_no_barrier_before_it(x, flags, bug):
    last = cuda.shared.array(1, int32)
    t = cuda.threadIdx.x
    x[cuda.grid(1)] = t + 1  # here
    if not bug:
        cuda.syncthreads()
    if t == 0:
        cuda.threadfence()
        last[0] = cuda.atomic.add(flags, 0, 1) == cuda.gridDim.x - 1
    cuda.syncthreads()
    if last[0]:
        x[192 + t] = x[t] + x[64 + t] + x[128 + t]  # here


@case("race", grid=3)
def one_ticket_for_a_block_whose_threads_did_not_all_fence(x, flags, bug):
    last = cuda.shared.array(1, int32)
    t = cuda.threadIdx.x
    x[cuda.grid(1)] = t + 1  # here
    if t == 0 or not bug:
        cuda.threadfence()
    cuda.syncthreads()
    if t == 0:
        last[0] = cuda.atomic.add(flags, 0, 1) == cuda.gridDim.x - 1
    cuda.syncthreads()
    if last[0]:
        x[192 + t] = x[t] + x[64 + t] + x[128 + t]  # here


@case("race", grid=3)
def block_barrier_for_a_grid_barrier(x, flags, bug):
    i = cuda.grid(1)
    x[i] = i + 1  # here
    if bug:
        cuda.syncthreads()
    else:
        cuda.cg.this_grid().sync()
    x[192 + i] = x[191 - i]  # here


@case("race")
def shared_total_read_too_early(x, flags, bug):
    total = cuda.shared.array(1, int32)
    if cuda.threadIdx.x == 0:
        total[0] = 0
    cuda.syncthreads()
    cuda.atomic.add(total, 0, 1)  # here
    if not bug:
        cuda.syncthreads()
    x[cuda.threadIdx.x] = total[0]  # here


@case("uninitialized-read", grid=2)
def shared_memory_of_the_block_before(x, flags, bug):
    tile = cuda.shared.array(64, float32)
    if cuda.blockIdx.x == 0 or not bug:
        tile[cuda.threadIdx.x] = 1
    x[cuda.grid(1)] = tile[cuda.threadIdx.x]  # here


@case("uninitialized-read")
def one_byte_never_written(x, flags, bug):
    marks = cuda.local.array(4, uint8)
    for k in range(4 - bug):
        marks[k] = 1
    x[cuda.grid(1)] = marks[3]  # here


@case("barrier-divergence")
def barrier_in_a_loop_of_unequal_length(x, flags, bug):
    t = cuda.threadIdx.x
    for _ in range(2 + bug * (t % 2)):
        cuda.syncthreads()  # here
    x[t] = 1  # here


@cuda.jit(device=True)
def meet():
    cuda.syncthreads()


@case("barrier-divergence")
def one_barrier_by_two_calls(x, flags, bug):
    if cuda.threadIdx.x < (40 if bug else 64):
        meet()
    else:
        meet()


@case("barrier-divergence", severity="warning")
def whole_warps_at_different_barriers(x, flags, bug):
    t = cuda.threadIdx.x
    x[t] = t + 1
    if t < (32 if bug else 64):
        cuda.syncthreads()  # here
    else:
        cuda.syncthreads()  # here
    x[64 + t] = x[63 - t]


@case("barrier-divergence", severity="warning")
def one_barrier_in_different_turns(x, flags, bug):
    for turn in range(2):
        if turn == cuda.threadIdx.x % 2 * bug:
            cuda.syncthreads()  # here


@case("barrier-divergence", grid=3, severity="warning")
def warps_in_different_turns_of_an_outer_loop(x, flags, bug):
    turn = 0
    while turn < 2:
        for _ in range(2 * (turn == cuda.threadIdx.x // 32 * bug)):
            cuda.syncthreads()  # here
        turn += 1


@case("barrier-divergence", grid=3, severity="warning")
def unequal_turns_that_meet_no_barrier(x, flags, bug):
    t = cuda.threadIdx.x
    for turn in range(3):
        for k in range(2 if turn == 2 else t % 5):
            if turn == 2 and k == t % 2 * bug:
                cuda.syncthreads()  # here
        cuda.syncthreads()


@cuda.jit(device=True)
def meet_eight_times():
    meet(), meet(), meet(), meet(), meet(), meet(), meet(), meet()


@case("barrier-divergence")
def barrier_after_very_many(x, flags, bug):
    meet_eight_times(), meet_eight_times(), meet_eight_times(), meet_eight_times()
    meet_eight_times(), meet_eight_times(), meet_eight_times(), meet_eight_times()
    if cuda.threadIdx.x < 64 - bug:
        cuda.syncthreads()  # here
    x[cuda.threadIdx.x] = 1  # here


@case("barrier-divergence")
def continue_past_a_barrier(x, flags, bug):
    t = cuda.threadIdx.x
    for turn in range(3):
        if turn == 1 and (t < 5 or not bug):
            continue
        cuda.syncthreads()  # here
    x[t] = 1  # here


@case("bad-warp-mask", block=32)
def mask_without_the_caller(x, flags, bug):
    cuda.syncwarp(0xFFFF if bug else FULL)  # here


@case("bad-warp-mask", block=32)
def masks_that_disagree(x, flags, bug):
    t = cuda.threadIdx.x
    mask = 0xFFFF0000 if t >= 16 else FULL if bug else 0xFFFF
    x[t] = cuda.shfl_xor_sync(mask, t, 1)  # here


@case("deadlock", block=32)
def shuffle_against_a_barrier(x, flags, bug):
    t = cuda.threadIdx.x
    if t < 16:
        x[t] = cuda.shfl_xor_sync(FULL if bug else 0xFFFF, t, 1)  # here
    cuda.syncthreads()  # here


@case("deadlock")
def lock_never_released(x, flags, bug):
    while cuda.atomic.cas(flags, 0, 0, 1) != 0:  # here
        pass
    if not bug:
        cuda.atomic.exch(flags, 0, 0)


@case("deadlock", grid=2)
def grid_barrier_that_a_block_skips(x, flags, bug):
    if bug and cuda.blockIdx.x == 1:
        return
    cuda.cg.this_grid().sync()  # here


@case("runaway")
def counter_never_advanced(x, flags, bug):
    k = 0
    while k < 10:  # here
        for _ in range(3):
            x[cuda.grid(1)] += 1
        k += 1 - bug


@case("runaway")
def one_lane_never_ends(x, flags, bug):
    k = cuda.threadIdx.x + 1 - bug
    while k < 100:  # here
        k *= 2
    cuda.syncthreads()


@case("absent-lane", block=32, severity="note")
def shuffle_from_a_lane_that_returned(x, flags, bug):
    t = cuda.threadIdx.x
    if bug and t >= 20:
        return
    x[t] = cuda.shfl_down_sync(FULL, t, 1)  # here


@case("thread-ended", severity="note")
def failed_assertion(x, flags, bug):
    assert cuda.threadIdx.x < 64 - bug  # here


@cuda.jit("int64(int64)", device=True)
def depth(n):
    return 0 if n == 0 else 1 + depth(n - 1)


@case("stack-overflow")
def recursion_with_no_end(x, flags, bug):
    x[cuda.grid(1)] = depth(-1 if bug else 20)


def simulate(name, bug, schedule=0):
    kernel, _, _, grid, block = CASES[name]
    lab.limits.steps = 3_000_000
    arrays = np.zeros(384), np.zeros(4, np.int32)
    return lab.simulate(kernel[grid, block], *arrays, bug, schedule=schedule)


@pytest.mark.parametrize("name", CASES)
def test_the_mistake_is_found(name):
    kernel, kind, severity, _, _ = CASES[name]
    lines, first = inspect.getsourcelines(kernel.py_func)
    marked = {number for number, line in enumerate(lines, first) if "# here" in line}
    for schedule in range(4):
        findings = simulate(name, 1, schedule).findings
        assert {(f.kind, f.severity) for f in findings} == {(kind, severity)}
        assert not marked or {line for f in findings for line in f.lines} == marked
        assert "help: " in findings[0].message


@pytest.mark.parametrize("name", CASES)
def test_its_twin_is_left_alone(name):
    for schedule in range(4):
        assert simulate(name, 0, schedule).findings == []


@pytest.mark.parametrize("name", [n for n in CASES if CASES[n][1] == "barrier-divergence"])
def test_compiled_code_hands_back_a_bad_barrier_and_no_other(name, compared):
    simulate(name, 1)
    assert not compared.total()
    simulate(name, 0)
    assert compared[1] == compared[3] == 1


def test_warps_at_different_barriers_go_on_together():
    launch = simulate("whole_warps_at_different_barriers", 1)
    assert launch.arrays["x"][64:128].tolist() == list(range(64, 0, -1))


SPAN = from_dtype(np.dtype([("lo", np.float32), ("hi", np.float32)], align=True))


@pytest.mark.parametrize("how", ["record", "view", "values", "the caller's"])
def test_a_reference_must_not_outlive_its_local_array(how):
    @cuda.jit(device=True)
    def span(room, lo):
        own = room if how == "the caller's" else cuda.local.array(1, SPAN)
        own[0].lo = lo
        if how == "values":
            return own[0].lo, 0
        if how == "view":
            return own[:1], 0
        return own[0], 0

    @cuda.jit
    def kernel(x):
        room = cuda.local.array(1, SPAN)
        for k in range(2):
            made, _ = span(room, k)
            x[k] = made if how == "values" else made[0].lo if how == "view" else made.lo

    found = lab.simulate(kernel[1, 1], np.zeros(2)).findings
    expected = [("use-after-return", "warning")] * (how in ("record", "view"))
    assert [(f.kind, f.severity) for f in found] == expected


def test_a_race_past_a_flag_mentions_the_fence():
    assert "threadfence" in simulate("flag_with_no_fence", 1).findings[0].message
    assert "threadfence" not in simulate("lost_update", 1).findings[0].message


def test_a_warning_is_shown_once_and_the_launch_finishes():
    @cuda.jit
    def count(out):
        out[0] += 1

    out = cuda.to_device(np.zeros(1))
    with pytest.warns(lab.KernelWarning) as shown:
        count[2, 32](out)
        count[2, 32](out)
    assert len(shown) == 1
    assert out.copy_to_host()[0] == 4


def test_overlapping_views_race_and_separate_ones_do_not():
    @cuda.jit
    def copy(source, target):
        target[cuda.grid(1)] = source[cuda.grid(1)]

    x = cuda.to_device(np.arange(64))
    (race,) = lab.simulate(copy[1, 32], x[:32], x[1:33]).findings
    assert "the same memory" in race.message
    assert lab.simulate(copy[1, 32], x[:32], x[32:]).findings == []
