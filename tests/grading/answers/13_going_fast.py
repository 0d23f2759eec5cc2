import math

import numpy as np
from attempts import valid, wrong
from numba import float32

from cudasim_lab import cuda


@wrong("resident_blocks", "wrong-prediction", says="resident_blocks(128, 32, 19)")
def forgets_the_reserve(threads, registers, shared_kib):
    warps = math.ceil(threads / 32)
    return min(64 // warps, 32, 2048 // (warps * registers), 228 // max(shared_kib, 1))


@cuda.jit
def three_statements(x, y):
    i = cuda.grid(1)
    if i < x.size:
        x[i] *= 3
        x[i] += y[i]
        x[i] = max(x[i], 0)


@wrong("fused_steps", "over-budget", says="global_bytes")
def still_goes_through_memory(x, y):
    three_statements.forall(x.size)(x, y)
    return x


@wrong("column_energies", "over-budget", says="float64_flops")
@cuda.jit
def sums_in_float64(speeds, weights, out):
    col = cuda.grid(1)
    if col < out.size:
        total = 0
        for speed in speeds[:, col]:
            total += speed**2
        out[col] = weights[col] * total / 2


@valid("column_energies")
@cuda.jit
def squares_with_a_power(speeds, weights, out):
    col = cuda.grid(1)
    if col < out.size:
        factor, total = weights[col] / float32(2), float32(0)
        for row in range(len(speeds)):
            total += factor * speeds[row, col] ** 2
        out[col] += total


def team_kernel(first_gap, most=2**20, widest=2**20):
    @cuda.jit
    def spmv(starts, columns, values, x, y):
        row, member = cuda.grid(1) // 8, cuda.threadIdx.x % 8
        total, gap = float32(0), first_gap
        if row < y.size:
            for k in range(starts[row] + member, min(starts[row + 1], starts[row] + most), 8):
                total += values[k] * x[columns[k] % widest]
        while gap:
            total += cuda.shfl_xor_sync(0xFFFFFFFF, total, gap)
            gap //= 2
        if row < y.size and member == 7:
            y[row] = total

    return spmv


wrong("spmv_by_team", "wrong-result")(team_kernel(16))
wrong("spmv_by_team", "wrong-result")(team_kernel(4, most=24))
wrong("spmv_by_team", "wrong-result")(team_kernel(4, most=2048))
wrong("spmv_by_team", "wrong-result")(team_kernel(4, widest=8))
valid("spmv_by_team")(team_kernel(4))


@wrong("star_pulls", "uninitialized-read")
@cuda.jit
def leaves_the_last_tile_ragged(x, y, mass, pull):
    tile = cuda.shared.array((3, 64), float32)
    i, t = cuda.grid(1), cuda.threadIdx.x
    if i >= x.size:
        return
    pull[:, i] = 0
    for start in range(0, x.size, 64):
        if start + t < x.size:
            tile[0, t], tile[1, t], tile[2, t] = x[start + t], y[start + t], mass[start + t]
        cuda.syncthreads()
        for k in range(64):
            dx, dy = tile[0, k] - x[i], tile[1, k] - y[i]
            strength = tile[2, k] / (dx * dx + dy * dy + 0.01) ** 1.5
            pull[0, i] += strength * dx
            pull[1, i] += strength * dy
        cuda.syncthreads()


@cuda.jit
def rectify(x, y, out):
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        value = 3 * x[i] + y[i]
        out[i] = value if value > 0 else 0


@valid("fused_steps")
def on_host_arrays_with_a_small_grid(x, y):
    rectify[2, 64](x, y, out := np.empty_like(x))
    return out


@valid("star_pulls")
@cuda.jit(fastmath=True)
def passes_stars_round_a_warp(x, y, mass, pull):
    i, n = cuda.grid(1), x.size
    my_x, my_y = x[i % n], y[i % n]
    along = up = np.float32(0)
    for start in range(0, n, 32):
        j = (start + cuda.laneid) % n
        its_x, its_y, its_mass = x[j], y[j], mass[j]
        for k in range(min(32, n - start)):
            dx = cuda.shfl_sync(0xFFFFFFFF, its_x, k) - my_x
            dy = cuda.shfl_sync(0xFFFFFFFF, its_y, k) - my_y
            squared = dx * dx + dy * dy + np.float32(0.01)
            strength = cuda.shfl_sync(0xFFFFFFFF, its_mass, k) * squared ** np.float32(-1.5)
            along, up = along + strength * dx, up + strength * dy
    if i < n:
        pull[0, i], pull[1, i] = along, up


@wrong("resident_blocks", "wrong-prediction")
def idle_lanes_have_no_registers(threads, registers, shared_kib):
    warps = math.ceil(threads / 32)
    return min(64 // warps, 32, 65536 // (threads * registers), 228 // (shared_kib + 1))


@cuda.jit
def drop_negatives(x):
    if cuda.grid(1) < x.size:
        x[cuda.grid(1)] = max(x[cuda.grid(1)], 0)


@wrong("fused_steps", "over-budget", says="global_load_bytes")
def numpy_takes_two_of_the_steps(x, y):
    drop_negatives.forall(x.size)(out := 3 * x + y)
    return out
