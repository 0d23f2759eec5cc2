from attempts import valid, wrong
from numba import float32

from cudasim_lab import cuda


@wrong("warp_and_lane", "wrong-prediction")
def each_row_is_a_warp(x, y, width):
    return y + x // 32, x % 32


@wrong("split_warps", "wrong-prediction")
def all_or_none(width):
    return 8 if width % 32 else 0


@wrong("collatz_steps", "wrong-result")
@cuda.jit
def counts_the_start(starts, steps):
    i = cuda.grid(1)
    if i < starts.size:
        n, count = starts[i], 1
        while n != 1:
            n = 3 * n + 1 if n % 2 else n // 2
            count += 1
        steps[i] = count


@valid("collatz_steps")
@cuda.jit
def counts_in_global_memory(starts, steps):
    i = cuda.grid(1)
    if i < starts.size:
        steps[i] = 0
        n = starts[i]
        while n > 1:
            n = 3 * n + 1 if n & 1 else n >> 1
            steps[i] += 1


@wrong("warps_to_hide", "wrong-prediction")
def rounds_down(work, wait):
    return 1 + wait // work


@wrong("swap_neighbours", "over-budget", says="barriers")
@cuda.jit
def stops_the_block(x):
    tile = cuda.shared.array(64, float32)
    tile[cuda.threadIdx.x] = x[cuda.grid(1)]
    cuda.syncthreads()
    x[cuda.grid(1)] = tile[cuda.threadIdx.x ^ 1]


@valid("swap_neighbours")
@cuda.jit
def one_thread_for_each_pair(x):
    i = cuda.grid(1)
    if i % 2 == 0:
        x[i], x[i + 1] = x[i + 1], x[i]


@cuda.jit(device=True)
def cook(x, i):
    value = x[i]
    if i % 2 == 0:
        for _ in range(50):
            value = value * float32(0.99) + float32(0.25)
    else:
        for _ in range(50):
            value *= float32(0.98)
    x[i] = value


@wrong("two_recipes", "over-budget", says="warp_efficiency")
@cuda.jit
def groups_of_sixteen(x):
    i = cuda.grid(1)
    cook(x, i // 32 * 32 + 2 * (i % 16) + i // 16 % 2)


@valid("two_recipes")
@cuda.jit
def half_of_the_grid_each(x):
    i, half = cuda.grid(1), x.size // 2
    cook(x, 2 * i if i < half else 2 * (i - half) + 1)


@wrong("warp_and_lane", "wrong-prediction")
def the_first_warp_has_33_lanes(x, y, width):
    return max(y * width + x - 1, 0) // 32, (y * width + x) % 32


@wrong("collatz_steps", "wrong-result")
@cuda.jit
def gives_up_after_a_thousand(starts, steps):
    i = cuda.grid(1)
    if i < starts.size:
        n, count = starts[i], 0
        while n != 1 and count < 1000:
            n, count = 3 * n + 1 if n % 2 else n // 2, count + 1
        steps[i] = count
