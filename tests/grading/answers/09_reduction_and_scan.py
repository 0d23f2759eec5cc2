import math

import numpy as np
from attempts import valid, wrong
from numba import float32

from cudasim_lab import cuda

FULL_WARP = 0xFFFFFFFF


@wrong("warps_that_add", "wrong-prediction", says="warps_that_add(128)")
def one_for_each_round(threads):
    return int(math.log2(threads))


@wrong("block_maxima", "wrong-result")
@cuda.jit
def still_pads_with_zero(x, out):
    part = cuda.shared.array(128, float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    part[t] = x[i] if i < x.size else 0
    for gap in (64, 32, 16, 8, 4, 2, 1):
        cuda.syncthreads()
        if t < gap:
            part[t] = max(part[t], part[t + gap])
    if t == 0:
        out[cuda.blockIdx.x] = part[0]


@cuda.jit(device=True)
def own_products(a, b):
    total = float32(0)
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        total += a[i] * b[i]
    return total


@wrong("dot_product", "over-budget", says="global_atomics")
@cuda.jit
def an_atomic_for_each_thread(a, b, out):
    cuda.atomic.add(out, 0, own_products(a, b))


@valid("dot_product")
@cuda.jit
def with_shared_atomics(a, b, out):
    total = cuda.shared.array(1, float32)
    total[0] = 0
    cuda.syncthreads()
    cuda.atomic.add(total, 0, own_products(a, b))
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        cuda.atomic.add(out, 0, total[0])


@wrong("warp_running_totals", "wrong-result")
@cuda.jit
def every_lane_adds(x):
    total = x[cuda.blockIdx.x, cuda.laneid]
    for gap in (1, 2, 4, 8, 16):
        total += cuda.shfl_up_sync(FULL_WARP, total, gap)
    x[cuda.blockIdx.x, cuda.laneid] = total


@wrong("softmax_rows", "wrong-result")
@cuda.jit
def keeps_the_maximum_in(x, out):
    row, total = cuda.blockIdx.x, float32(0)
    for value in x[row]:
        total += math.exp(value)
    for col in range(cuda.laneid, x.shape[1], 32):
        out[row, col] = math.exp(x[row, col]) / total


@wrong("softmax_rows", "over-budget")
@cuda.jit
def every_lane_reads_the_whole_row(x, out):
    row, total, largest = cuda.blockIdx.x, float32(0), float32(-np.inf)
    for value in x[row]:
        largest = max(largest, value)
    for value in x[row]:
        total += math.exp(value - largest)
    for col in range(cuda.laneid, x.shape[1], 32):
        out[row, col] = math.exp(x[row, col] - largest) / total


@cuda.jit
def take_tickets(x, out, count):
    i = cuda.grid(1)
    if i < x.size and (i == 0 or x[i] != x[i - 1]):
        out[cuda.atomic.add(count, 0, 1)] = x[i]


@wrong("drop_repeats", "wrong-result")
def loses_the_order(x):
    out, count = np.zeros_like(x), np.zeros(1, np.int32)
    take_tickets[(x.size + 255) // 256, 256](x, out, count)
    return out[: count[0]]


@valid("block_maxima")
@cuda.jit
def with_a_shared_atomic(x, out):
    best = cuda.shared.array(1, np.float32)
    best[0] = -np.inf
    cuda.syncthreads()
    if cuda.grid(1) < x.size:
        cuda.atomic.max(best, 0, x[cuda.grid(1)])
    cuda.syncthreads()
    out[cuda.blockIdx.x] = best[0]


@valid("warp_running_totals")
@cuda.jit
def asks_every_lane_in_turn(x):
    mine, total = x[cuda.blockIdx.x, cuda.threadIdx.x], 0
    for lane in range(32):
        total += cuda.shfl_sync(-1, mine, lane) * (lane <= cuda.threadIdx.x)
    x[cuda.blockIdx.x, cuda.threadIdx.x] = total


@valid("softmax_rows")
@cuda.jit
def keeps_the_powers_in_the_output(x, out):
    both, row = cuda.shared.array(2, np.float64), cuda.blockIdx.x
    if cuda.laneid == 0:
        both[0], both[1] = -math.inf, 0
    cuda.syncwarp()
    for col in range(cuda.laneid, x.shape[1], 32):
        cuda.atomic.max(both, 0, x[row, col])
    cuda.syncwarp()
    for col in range(cuda.laneid, x.shape[1], 32):
        out[row, col] = math.e ** (x[row, col] - both[0])
        cuda.atomic.add(both, 1, out[row, col])
    cuda.syncwarp()
    for col in range(cuda.laneid, x.shape[1], 32):
        out[row, col] /= both[1]


@cuda.jit
def flag_changes(x, places):
    i = cuda.grid(1)
    if i < x.size:
        places[i] = i == 0 or x[i] != x[i - 1]


@cuda.jit
def add_from_the_left(old, new, gap):
    i = cuda.grid(1)
    if i < old.size:
        new[i] = old[i] + (old[i - gap] if i >= gap else 0)


@cuda.jit
def store_even_the_repeats(x, places, out):
    i = cuda.grid(1)
    if i < x.size:
        out[places[i] - 1] = x[i]


@valid("drop_repeats")
def scans_with_a_launch_for_each_round(x):
    d_x, n = cuda.to_device(x), x.size
    old, new = cuda.device_array_like(x), cuda.device_array_like(x)
    flag_changes.forall(n)(d_x, old)
    for k in range(n.bit_length()):
        add_from_the_left.forall(n)(old, new, 2**k)
        old, new = new, old
    store_even_the_repeats.forall(n)(d_x, old, new)
    return new.copy_to_host()[: old[n - 1]]


def maxima(start, of):
    @cuda.jit
    def kernel(x, out):
        best = cuda.shared.array(1, float32)
        best[0] = start
        cuda.syncthreads()
        if cuda.grid(1) < x.size:
            cuda.atomic.max(best, 0, of(x[cuda.grid(1)]))
        cuda.syncthreads()
        out[cuda.blockIdx.x] = best[0]

    return kernel


wrong("block_maxima", "wrong-result")(maxima(-1000, cuda.jit(lambda v: v, device=True)))
wrong("block_maxima", "wrong-result")(maxima(-np.inf, cuda.jit(lambda v: -abs(v), device=True)))
valid("block_maxima")(maxima(-1e9, cuda.jit(lambda v: v, device=True)))


@cuda.jit(device=True)
def sum_of_the_warp(total):
    for gap in (16, 8, 4, 2, 1):
        total += cuda.shfl_xor_sync(FULL_WARP, total, gap)
    return total


@wrong("dot_product", "wrong-result")
@cuda.jit
def of_absolute_values(a, b, out):
    total = float32(0)
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        total += abs(a[i]) * abs(b[i])
    total = sum_of_the_warp(total)
    if cuda.laneid == 0:
        cuda.atomic.add(out, 0, total)


@wrong("dot_product", "wrong-result")
@cuda.jit
def saves_an_atomic_unless_positive(a, b, out):
    total = sum_of_the_warp(own_products(a, b))
    if cuda.laneid == 0 and total > 0:
        cuda.atomic.add(out, 0, total)


@valid("dot_product")
@cuda.jit
def a_shared_atomic_for_each_product(a, b, out):
    total = cuda.shared.array(1, float32)
    total[0] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        cuda.atomic.add(total, 0, a[i] * b[i])
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        cuda.atomic.add(out, 0, total[0])


def softmax(start, looks_at):
    @cuda.jit
    def kernel(x, out):
        row, largest, total = x[cuda.blockIdx.x], float32(start), float32(0)
        for col in range(cuda.laneid, min(row.size, looks_at), 32):
            largest = max(largest, row[col])
        for gap in (16, 8, 4, 2, 1):
            largest = max(largest, cuda.shfl_xor_sync(FULL_WARP, largest, gap))
        for col in range(cuda.laneid, row.size, 32):
            total += math.exp(row[col] - largest)
        shift = largest + math.log(sum_of_the_warp(total))  # this rounds more than dividing does
        for col in range(cuda.laneid, row.size, 32):
            out[cuda.blockIdx.x, col] = math.exp(row[col] - shift)

    return kernel


wrong("softmax_rows", "wrong-result")(softmax(-1e6, 2**31))
wrong("softmax_rows", "wrong-result")(softmax(-np.inf, 32))
valid("softmax_rows")(softmax(-1e30, 2**31))


@wrong("drop_repeats", "requirement", says="where each element goes")
def numpy_picks_the_marked_ones(x):
    d_marks = cuda.device_array_like(x)
    flag_changes.forall(x.size)(cuda.to_device(x), d_marks)
    return x[d_marks.copy_to_host() == 1]


@wrong("drop_repeats", "requirement", says="in their places")
def numpy_scatters(x):
    old, new = cuda.device_array_like(x), cuda.device_array_like(x)
    flag_changes.forall(x.size)(cuda.to_device(x), old)
    for k in range(x.size.bit_length()):
        add_from_the_left.forall(x.size)(old, new, 2**k)
        old, new = new, old
    return x[np.diff(old.copy_to_host(), prepend=0) == 1]
