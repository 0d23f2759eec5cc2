import numpy as np
from attempts import valid, wrong
from numba import float32

from cudasim_lab import cuda


@wrong("neural_layer", "never-written")
@cuda.jit
def x_is_the_row(x, weights, bias, out):
    row, col = cuda.grid(2)
    if row < out.shape[0] and col < out.shape[1]:
        total = bias[col]
        for k in range(x.shape[1]):
            total += x[row, k] * weights[k, col]
        out[row, col] = max(total, 0)


@wrong("tiled_loads", "wrong-prediction")
def each_number_once(n, tile):
    return 2 * n * n


@cuda.jit(device=True)
def padded(m, row, col, padding):
    return m[row, col] if row < m.shape[0] and col < m.shape[1] else float32(padding)


@wrong("ragged_product", "race")
@cuda.jit
def only_the_edges_are_mended(a, b, c):
    a_tile = cuda.shared.array((16, 16), float32)
    b_tile = cuda.shared.array((16, 16), float32)
    col, row = cuda.grid(2)
    tx, ty, total = cuda.threadIdx.x, cuda.threadIdx.y, float32(0)
    for start in range(0, a.shape[1], 16):
        a_tile[ty, tx], b_tile[ty, tx] = (
            padded(a, row, start + tx, 0),
            padded(b, start + ty, col, 0),
        )
        cuda.syncthreads()
        for k in range(16):
            total += a_tile[ty, k] * b_tile[k, tx]
    if row < c.shape[0] and col < c.shape[1]:
        c[row, col] = total


@wrong("ragged_product", "over-budget", says="global_load_bytes")
@wrong("four_each", "never-written")
@cuda.jit
def naive(a, b, c):
    col, row = cuda.grid(2)
    if row < c.shape[0] and col < c.shape[1]:
        total = float32(0)
        for k in range(a.shape[1]):
            total += a[row, k] * b[k, col]
        c[row, col] = total


def trips_padded_with(padding, dearest=np.inf):
    @cuda.jit
    def trips(a, b, c):
        tiles = cuda.shared.array((2, 16, 16), float32)
        col, row = cuda.grid(2)
        tx, ty, best = cuda.threadIdx.x, cuda.threadIdx.y, dearest
        for start in range(0, a.shape[1], 16):
            cuda.syncthreads()
            tiles[0, ty, tx] = padded(a, row, start + tx, padding)
            tiles[1, ty, tx] = padded(b, start + ty, col, padding)
            cuda.syncthreads()
            for k in range(16):
                best = min(best, tiles[0, ty, k] + tiles[1, k, tx])
        if row < c.shape[0] and col < c.shape[1]:
            c[row, col] = best

    return trips


wrong("cheapest_trips", "wrong-result")(trips_padded_with(0))
wrong("cheapest_trips", "wrong-result")(trips_padded_with(1e6))
wrong("cheapest_trips", "wrong-result")(trips_padded_with(np.inf, 1000.0))
wrong("cheapest_trips", "wrong-result")(trips_padded_with(np.inf, 1e8))
valid("cheapest_trips")(trips_padded_with(1e9))
valid("cheapest_trips")(trips_padded_with(3e38, 1e9))


def transposed_on_the_way_in(pitch):
    @cuda.jit
    def product(a, b, c):
        a_tile = cuda.shared.array((16, 16), float32)
        b_tile = cuda.shared.array((16, pitch), float32)
        col, row = cuda.grid(2)
        tx, ty, total = cuda.threadIdx.x, cuda.threadIdx.y, float32(0)
        for start in range(0, a.shape[1], 16):
            a_tile[ty, tx] = padded(a, row, start + tx, 0)
            b_tile[tx, ty] = padded(b, col - tx + ty, start + tx, 0)
            cuda.syncthreads()
            for k in range(16):
                total += a_tile[ty, k] * b_tile[k, tx]
            cuda.syncthreads()
        if row < c.shape[0] and col < c.shape[1]:
            c[row, col] = total

    return product


wrong("times_transpose", "over-budget", says="bank_conflicts")(transposed_on_the_way_in(16))
valid("times_transpose")(transposed_on_the_way_in(17))


@valid("four_each")
@cuda.jit
def neighbours_in_a_local_array(a, b, c):
    a_tile = cuda.shared.array((32, 32), float32)
    b_tile = cuda.shared.array((32, 32), float32)
    sums = cuda.local.array((2, 2), float32)
    x, y = 2 * cuda.threadIdx.x, 2 * cuda.threadIdx.y
    row, col = cuda.blockIdx.y * 32 + y, cuda.blockIdx.x * 32 + x
    sums[:, :] = 0
    for start in range(0, a.shape[1], 32):
        for j in range(2):
            for i in range(2):
                a_tile[y + j, x + i] = a[row + j, start + x + i]
                b_tile[y + j, x + i] = b[start + y + j, col + i]
        cuda.syncthreads()
        for k in range(32):
            left, right = (a_tile[y, k], a_tile[y + 1, k]), (b_tile[k, x], b_tile[k, x + 1])
            for j in range(2):
                for i in range(2):
                    sums[j, i] += left[j] * right[i]
        cuda.syncthreads()
    for j in range(2):
        for i in range(2):
            c[row + j, col + i] = sums[j, i]


@valid("neural_layer")
@cuda.jit
def adds_up_in_the_output(x, weights, bias, out):
    col, row = cuda.grid(2)
    if row < out.shape[0] and col < out.shape[1]:
        out[row, col] = bias[col]
        for value, weight in zip(x[row], weights[:, col]):  # noqa: B905
            out[row, col] += value * weight
        if out[row, col] < 0:
            out[row, col] = 0


@valid("ragged_product")
@cuda.jit
def shortens_the_last_step(a, b, c):
    tiles = cuda.shared.array((2, 16, 16), np.float32)
    (col, row), x, y = cuda.grid(2), cuda.threadIdx.x, cuda.threadIdx.y
    is_inside, total = row < c.shape[0] and col < c.shape[1], 0.0
    for start in range(0, a.shape[1], 16):
        count = min(16, a.shape[1] - start)
        cuda.syncthreads()
        if row < a.shape[0] and x < count:
            tiles[0, y, x] = a[row, start + x]
        if col < b.shape[1] and y < count:
            tiles[1, y, x] = b[start + y, col]
        cuda.syncthreads()
        for k in range(count if is_inside else 0):
            total += tiles[0, y, k] * tiles[1, k, x]
    if is_inside:
        c[row, col] = total


@wrong("neural_layer", "wrong-result")
@cuda.jit
def stops_at_256_inputs(x, weights, bias, out):
    col, row = cuda.grid(2)
    if row < out.shape[0] and col < out.shape[1]:
        total = bias[col]
        for k in range(min(x.shape[1], 256)):
            total += x[row, k] * weights[k, col]
        out[row, col] = max(total, 0)
