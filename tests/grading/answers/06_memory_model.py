import numpy as np
from attempts import valid, wrong
from numba import float32, int32

from cudasim_lab import cuda


@wrong("sectors_needed", "wrong-prediction")
def ignores_the_offset(stride, offset):
    return min(4 * stride, 32)


@wrong("bank_passes", "wrong-prediction", says="bank_passes(0)")
def forgets_the_broadcast(stride):
    return sum(stride * lane % 32 == 0 for lane in range(32))


@wrong("digit_counts", "uninitialized-read")
@cuda.jit
def clears_only_nine(numbers, out):
    i = cuda.grid(1)
    if i < numbers.size:
        counts = cuda.local.array(10, int32)
        for digit in range(9):
            counts[digit] = 0
        n, most = numbers[i], 0
        while n > 0:
            counts[n % 10] += 1
            most = max(most, counts[n % 10])
            n //= 10
        out[i] = most


@wrong("scale_image", "over-budget", says="global_sectors")
@cuda.jit
def swaps_twice(image, factor, out):
    col, row = cuda.grid(2)
    if row < out.shape[0] and col < out.shape[1]:
        out[col, row] = factor * image[col, row]


@wrong("column_totals", "over-budget", says="global_store_bytes")
@cuda.jit
def stores_inside_the_loop(matrix, totals):
    col = cuda.grid(1)
    if col < totals.size:
        total = float32(0)
        for row in range(matrix.shape[0]):
            total += matrix[row, col]
            totals[col] = total


@wrong("flip_tiles", "over-budget", says="bank_conflicts")
@cuda.jit
def pads_by_one(tiles):
    b, x, y = cuda.blockIdx.x, cuda.threadIdx.x, cuda.threadIdx.y
    tile = cuda.shared.array((16, 17), float32)
    tile[y, x] = tiles[b, y, x]
    cuda.syncthreads()
    tiles[b, y, x] = tile[x, y]


@wrong("flip_tiles", "over-budget", says="global_sectors")
@cuda.jit
def avoids_shared_memory(tiles):
    b, x, y = cuda.blockIdx.x, cuda.threadIdx.x, cuda.threadIdx.y
    value = tiles[b, x, y]
    cuda.syncthreads()
    tiles[b, y, x] = value


@valid("flip_tiles")
@cuda.jit
def pads_each_pair_of_rows(tiles):
    b, x, y = cuda.blockIdx.x, cuda.threadIdx.x, cuda.threadIdx.y
    tile = cuda.shared.array((8, 34), float32)
    tile[y // 2, y % 2 * 16 + x] = tiles[b, y, x]
    cuda.syncthreads()
    tiles[b, y, x] = tile[x // 2, x % 2 * 16 + y]


@wrong("transpose_any", "over-budget", says="global_sectors")
@cuda.jit
def naive(src, dst):
    col, row = cuda.grid(2)
    if row < src.shape[0] and col < src.shape[1]:
        dst[col, row] = src[row, col]


@valid("digit_counts")
@cuda.jit
def needs_no_array(numbers, out):
    for i in range(cuda.grid(1), numbers.size, cuda.gridsize(1)):
        out[i] = 0
        for digit in range(10):
            n, count = numbers[i], 0
            while n:
                count += n % 10 == digit
                n //= 10
            out[i] = max(out[i], count)


@valid("scale_image")
@cuda.jit
def swaps_only_the_threads(image, factor, out):
    row = cuda.blockIdx.x * 16 + cuda.threadIdx.y
    col = cuda.blockIdx.y * 16 + cuda.threadIdx.x
    if max(row, col) < len(out):
        out[row, col] = image[row, col] * factor


@valid("column_totals")
@cuda.jit
def walks_a_slice_in_float64(matrix, totals):
    col, total = cuda.grid(1), 0.0
    if col < totals.size:
        for value in matrix[:, col]:
            total += value
        totals[col] = total


@valid("transpose_any")
@cuda.jit
def shuffles_a_flat_tile(src, dst):
    tile = cuda.shared.array(1024, np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    col, row = cuda.grid(2)
    tile[32 * x + (x ^ y)] = src[min(row, src.shape[0] - 1), min(col, src.shape[1] - 1)]
    cuda.syncthreads()
    col, row = row - y + x, col - x + y
    if row < dst.shape[0] and col < dst.shape[1]:
        dst[row, col] = tile[32 * y + (x ^ y)]


@wrong("sectors_needed", "wrong-prediction")
def one_more_for_any_offset(stride, offset):
    return min(4 * stride + (offset % 8 > 0), 32)


@wrong("digit_counts", "wrong-result")
@cuda.jit
def looks_at_ten_digits(numbers, out):
    i = cuda.grid(1)
    if i < numbers.size:
        counts = cuda.local.array(10, int32)
        counts[:] = 0
        n, most = numbers[i], 0
        for _ in range(10):
            counts[n % 10] += n > 0
            n, most = n // 10, max(most, counts[n % 10])
        out[i] = most


@wrong("column_totals", "wrong-result")
@cuda.jit
def adds_up_the_sizes(matrix, totals):
    col, total = cuda.grid(1), float32(0)
    if col < totals.size:
        for value in matrix[:, col]:
            total += abs(value)
        totals[col] = total
