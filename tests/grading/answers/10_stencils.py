import numpy as np
from attempts import valid, wrong
from numba import float32

from cudasim_lab import cuda


@wrong("moving_average", "wrong-result")
@cuda.jit
def pads_with_zeros(x, radius, out):
    i = cuda.grid(1)
    if i < x.size:
        total = 0.0
        for j in range(i - radius, i + radius + 1):
            total += x[j] if 0 <= j < x.size else 0
        out[i] = total / (2 * radius + 1)


@wrong("loads_per_point", "wrong-prediction")
def a_halo_on_one_side(tile, radius, dimensions):
    return ((tile + radius) / tile) ** dimensions


@wrong("life_step", "wrong-result")
@cuda.jit
def counts_itself(old, new):
    x, y = cuda.grid(2)
    height, width = old.shape
    if x < width and y < height:
        around = 0
        for j in range(y - 1, y + 2):
            for i in range(x - 1, x + 2):
                around += old[j % height, i % width]
        new[y, x] = around == 3 or (around == 2 and old[y, x] == 1)


@cuda.jit
def step(old, new):
    i = cuda.grid(1)
    if 0 < i < old.size - 1:
        new[i] = 0.5 * old[i] + 0.25 * (old[i - 1] + old[i + 1])


@wrong("cool_rod", "wrong-result")
def returns_the_step_before(rod, steps):
    old, new = cuda.to_device(rod), cuda.to_device(rod)
    for _ in range(steps):
        step.forall(rod.size)(old, new)
        old, new = new, old
    return new.copy_to_host()


@valid("cool_rod")
def copies_on_the_device(rod, steps):
    old, new = cuda.to_device(rod), cuda.to_device(rod)
    for _ in range(steps):
        step.forall(rod.size)(old, new)
        old.copy_to_device(new)
    return new.copy_to_host()


def flat_tile(everybody_helps, darkest=0):
    @cuda.jit
    def brightest(image, out):
        tile = cuda.shared.array(22 * 22, float32)
        x, y = cuda.grid(2)
        tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
        height, width = image.shape
        inside = x < width and y < height
        if inside or everybody_helps:
            for k in range(16 * ty + tx, tile.size, 256):
                row, col = y - ty - 3 + k // 22, x - tx - 3 + k % 22
                tile[k] = image[min(max(row, 0), height - 1), min(max(col, 0), width - 1)]
        cuda.syncthreads()
        if inside:
            best = float32(darkest)
            for k in range(49):
                best = max(best, tile[(ty + k // 7) * 22 + tx + k % 7])
            out[y, x] = best

    return brightest


wrong("brightest_nearby", "uninitialized-read")(flat_tile(False))
valid("brightest_nearby")(flat_tile(True))


@valid("moving_average")
@cuda.jit
def from_a_slice(x, radius, out):
    i = cuda.grid(1)
    if i < x.size:
        window, out[i] = x[max(0, i - radius) : i + radius + 1], 0
        for value in window:
            out[i] += value / len(window)


@valid("life_step")
@cuda.jit
def wraps_with_negative_indices(old, new):
    (x, y), (height, width) = cuda.grid(2), old.shape
    if x < width and y < height:
        alive = 0
        for j in (y - 1, y, y + 1 - height):
            alive += old[j, x - 1] + old[j, x] + old[j, x + 1 - width]
        new[y, x] = (alive == 3) | ((alive == 4) & (old[y, x] == 1))


@wrong("moving_average", "wrong-result")
@cuda.jit
def takes_zero_for_a_missing_value(x, radius, out):
    i = cuda.grid(1)
    if i < x.size:
        total, count = 0.0, 0
        for j in range(i - radius, i + radius + 1):
            value = x[j] if 0 <= j < x.size else 0
            total, count = total + value, count + (value != 0)
        out[i] = total / max(count, 1)


@wrong("cool_rod", "over-budget", says="flops")
def numpy_takes_all_but_one_step(rod, steps):
    for _ in range(steps - 1):
        rod[1:-1] += 0.25 * np.diff(rod, 2)
    return copies_on_the_device(rod, 1)


wrong("brightest_nearby", "wrong-result")(flat_tile(True, darkest=0.001))
