"""Volatile, fences, scopes and lifetimes. Each kernel is harmless, until `BUG` makes it not so."""

import re
from functools import cache

import numpy as np
import pytest

import cudasim_lab as lab

SOURCE = """
#define KERNEL(name) __global__ void name(int *x, int *y)
#define T threadIdx.x
#define B blockIdx.x
#define I (B * blockDim.x + T)

KERNEL(fence_is_no_barrier) { // race
    __shared__ volatile int tile[64];
    tile[T] = 0;
    __syncthreads();
    tile[T] = T + 1;
    if (BUG) __threadfence_block(); else __syncthreads();
    y[I] = tile[63 - T];
}
KERNEL(volatile_update_beside_a_fence) { // race
    if (BUG) *(volatile int *)y += 1; else atomicAdd(y, 1);
    __threadfence();
}
KERNEL(volatile_stores_beside_a_fence) { // race
    ((volatile int *)y)[BUG ? T : I] = I + 1;
    __threadfence();
}
KERNEL(volatile_search_is_no_wait) { // race
    volatile int *v = x;
    v[I] = I + 1;
    __threadfence();
    if (!BUG) __syncthreads();
    int k = B * 64;
    while (k < B * 64 + 63 && v[k] != 40) k++;
    y[I] = k;
}
KERNEL(fence_before_the_flag) { // race
    volatile int *flag = x, *data = x + 1;
    if (I == 64) {
        if (BUG) __threadfence();
        *data = 42;
        if (!BUG) __threadfence();
        *flag = 1;
    } else if (I == 0) {
        while (!*flag) {}
        __threadfence();
        y[0] = *data;
    }
}
KERNEL(one_look_at_a_flag) { // race
    volatile int *flag = x, *data = y;
    if (I == 0) { *data = 42; __threadfence(); *flag = 1; }
    if (I == 64 && (BUG || *flag)) { __threadfence(); y[1] = *data; }
}
KERNEL(flag_and_data_in_one_word) { // race, one-word
    volatile int *word = x, *beside = x + 8;
    if (T) return;
    int before = 0;
    if (B) {
        before = word[B - 1];
        while (!(before >> 16)) before = word[B - 1];
    }
    y[B] = BUG && B ? beside[B - 1] : before & 0xffff;
    beside[B] = B + 1;
    word[B] = 1 << 16 | B + 1;
}
KERNEL(look_back_in_one_loop) { // race, one-word
    volatile int *word = x;
    if (T) return;
    word[B] = B + 1;
    int total = 0;
    for (int p = B - 1; p >= 0;) {
        int seen = word[p];
        if (!BUG && !seen) continue;
        total += seen;
        p--;
    }
    y[B] = total;
}
KERNEL(lock_made_of_volatile) { // race
    volatile int *lock = x;
    if (T) return;
    while (*lock) {}
    if (BUG) *lock = 1; else while (atomicCAS(x, 0, 1)) {}
    __threadfence();
    y[0] += 1;
    __threadfence();
    *lock = 0;
}
KERNEL(block_scope) { // race
    __shared__ int own;
    if (!T) own = 0;
    __syncthreads();
    atomicAdd_block(&own, 1);
    atomicAdd_block(y + (BUG ? 0 : B), 1);
}
KERNEL(block_scope_beside_device_scope) { // race
    if (B == 0) atomicMax_block(y, T); else atomicMax(y + !BUG, T);
}
union Pair { unsigned long long bits; int halves[2]; struct { float sum; int count; }; };
KERNEL(swap_through_a_union) { // race
    Pair seen, next;
    unsigned long long *word = (unsigned long long *)y, expected;
    seen.bits = *word;
    do {
        expected = seen.bits;
        next.sum = seen.sum + 1, next.count = seen.count + 1;
        if (BUG) { atomicCAS(word, expected, next.bits); break; }
        seen.bits = atomicCAS(word, expected, next.bits);
    } while (seen.bits != expected);
}
KERNEL(swap_through_a_union_in_memory) { // race
    Pair seen, next;
    unsigned long long *word = (unsigned long long *)y;
    seen.halves[0] = y[0], seen.halves[1] = y[1];
    for (;;) {
        next = seen;
        next.halves[T % 2] = seen.halves[T % 2] + 1;
        if (BUG) { atomicCAS(word, seen.bits, next.bits); break; }
        unsigned long long was = atomicCAS(word, seen.bits, next.bits);
        if (was == seen.bits) break;
        seen.bits = was;
    }
}
KERNEL(peek_at_a_float) { // race, peek
    float v = I * 37 % 101, *best = (float *)y;
    if (T < 60 && (BUG ? v < *best + 9 : v > *best)) atomicMax(y, __float_as_int(v));
}
KERNEL(seed_a_minimum) { // race, peek
    int least = *y;
    for (int k = 0; k < 3; k++) least = BUG ? least - k : min(least, -int(I * k));
    atomicMin(y, least);
}
KERNEL(levels_in_place) { // race, same-value
    int depth = gridDim.x - 3;
    if (I < 8 || y[I] == depth + 5 || (BUG && y[I] > 0))
        for (int k = 1; k < 4; k++) {
            int u = (I * 7 + k) % 192;
            if (u != I && y[u] == 0) y[u] = depth + 6, x[0] = 1;
        }
}
KERNEL(leftovers_in_a_maximum) { // uninitialized-read, unused
    __shared__ float part[32];
    if (T < 2) part[T] = T;
    __syncthreads();
    float v = part[T % 32], u = __shfl_down_sync(~0u, v, BUG ? 2 : 1);
    v = u > v ? u : v;
    if (T == 0) y[B] = v;
}
KERNEL(swap_in_a_stale_sum) { // race
    int old = *y, sum = old + 1, expected;
    do {
        expected = old;
        if (BUG) old = atomicCAS(y, expected, sum); else old = atomicCAS(y, expected, old + 1);
    } while (old != expected);
}
KERNEL(visit_by_a_bit) { // race, peek
    unsigned u = I * 7 % 90;
    if (y[u / 32] >> u % 32 & 1) return;
    unsigned old = atomicOr(y + u / 32, 1 << u % 32);
    if (BUG || !(old & 1 << u % 32)) x[1 + atomicAdd(x, 1)] = u;
}
KERNEL(mark_both_neighbours) { // race, same-value
    int u = I % 9 + 1;
    if (y[u - 1] == 0) y[u - 1] = 1;
    if (y[u + 1] == 0) y[u + 1] = 1 + BUG;
}
KERNEL(wait_by_an_atomic) { // race, one-word
    if (T) return;
    int word = 1 << 16;
    if (B) while (!((word = atomicAdd(x + B - 1, BUG)) >> 16)) {}
    ((volatile int *)x)[B] = word + 1;
}
KERNEL(shortest_paths) { // race, next-round
    int far = y[T];
    for (int k = 1; k < 3; k++) {
        int u = (T * 5 + k) % 64, length = k - 4;
        if (far + length < y[u]) {
            atomicMin(y + u, far + length);
            if (!BUG) *x = 1;
        }
    }
}
__device__ __forceinline__ int twice(int v) { int both[2] = {v, v}; return both[0] + both[T % 2]; }
KERNEL(array_of_an_inner_block) { // use-after-return
    int outer[2] = {1, 2}, *p = outer;
    for (int k = 0; k < 3; k++) {
        int inner[2] = {3, k};
        if (k == 1) continue;
        if (BUG) p = inner;
        y[I] += twice(k) + twice(T);
        y[I] += inner[T % 2];
    }
    y[I] += p[T % 2];
}
struct Row { int *cells; int used; };
__device__ Row fill(int *room) {
    int own[4], *end = own;
    for (int k = 0; k < 4; k++) *end++ = room[k] = k;
    return {BUG ? own : room, int(end - own)};
}
KERNEL(pointer_in_a_struct) { // use-after-return
    int room[4];
    for (int k = 0; k < 2; k++) {
        Row row = fill(room);
        y[I] = row.cells[row.used - 1];
    }
}
"""
CASES = {name: rest for name, *rest in re.findall(r"\((\w+)\) { // ([\w-]+)(?:, (.*))?", SOURCE)}


@cache
def compiled(bug):
    return lab.cpp.compile(re.sub(r"\bBUG\b", str(bug), SOURCE))


def findings(name, bug):
    x, y = np.zeros((2, 512), np.int32)
    return lab.simulate(compiled(bug)[name][3, 64], x.copy(), y.copy()).findings


@pytest.mark.parametrize("name", CASES)
def test_the_harmless_form_is_a_note_at_most(name, compared):
    cause = CASES[name][1]
    found = findings(name, 0)
    assert {(f.severity, f.cause) for f in found} == ({("note", cause)} if cause else set()), found


@pytest.mark.parametrize("name", CASES)
def test_the_harmful_form_is_a_warning(name, compared):
    found = {(f.kind, f.severity) for f in findings(name, 1) if f.severity != "note"}
    assert found == {(CASES[name][0], "warning")}


@pytest.mark.parametrize("storage", ["", "static"])
def test_returning_the_address_of_a_variable(run, storage):
    ran = run(f"int *f() {{ {storage} int v = 1; return &v; }}\nint main() {{ f(); }}")
    assert [f.kind for f in ran.findings] == ["use-after-return"] * (not storage)


def test_an_atomic_of_block_scope_is_told_to_widen_it():
    (finding,) = findings("block_scope", 1)
    assert "`_block`" in finding.help


@pytest.mark.parametrize(
    ("device", "host", "is_safe"),
    [
        ("atomicAdd_system(c, 1)", "__sync_fetch_and_add(c, 1)", True),
        ("atomicAdd(c, 1)", "__sync_fetch_and_add(c, 1)", False),
        ("atomicAdd_system(c, 1)", "*c += 1", False),
    ],
)
def test_the_host_may_share_only_system_wide_atomics(run, device, host, is_safe):
    ran = run(f"""__global__ void bump(int *c) {{ {device}; }}
        int main() {{
            int *c; cudaMallocManaged(&c, sizeof *c); *c = 0;
            bump<<<1, 32>>>(c);
            {host};
            cudaDeviceSynchronize();
        }}""")
    assert [f.kind for f in ran.findings] == ["missing-synchronize"] * (not is_safe)
