import numpy as np
from attempts import valid, wrong
from numba import float32

from cudasim_lab import cuda


@wrong("owner_of", "wrong-prediction")
def thread_first(i, threads):
    return i % threads, i // threads


@wrong("reverse_array", "out-of-bounds")
@cuda.jit
def off_by_one(x, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[x.size - i]


@valid("reverse_array")
@cuda.jit
def scatters(x, out):
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if i < x.size:
        out[-1 - i] = x[i]


@wrong("brighten", "out-of-bounds")
@cuda.jit
def swaps_only_the_guard(image, amount):
    row, col = cuda.grid(2)
    if row < image.shape[1] and col < image.shape[0]:
        image[row, col] += amount


@wrong("number_voxels", "wrong-result")
@cuda.jit
def uses_the_size_of_the_grid(volume):
    x, y, z = cuda.grid(3)
    width, height, _ = cuda.gridsize(3)
    if z < volume.shape[0] and y < volume.shape[1] and x < volume.shape[2]:
        volume[z, y, x] = (z * height + y) * width + x


@wrong("waves_needed", "wrong-prediction")
def always_adds_one(blocks, sms, blocks_per_sm):
    return blocks // (sms * blocks_per_sm) + 1


@wrong("rotate_in_block", "race")
@cuda.jit
def no_barrier(x):
    tile = cuda.shared.array(64, float32)
    tile[cuda.threadIdx.x] = x[cuda.grid(1)]
    x[cuda.grid(1)] = tile[(cuda.threadIdx.x + 1) % 64]


@valid("rotate_in_block")
@cuda.jit
def through_a_register(x):
    value = x[cuda.blockIdx.x * 64 + (cuda.threadIdx.x + 1) % 64]
    cuda.syncthreads()
    x[cuda.grid(1)] = value


@valid("brighten")
@cuda.jit
def flattens_the_grid(image, amount):
    x, y = cuda.grid(2)
    row, col = divmod(y * cuda.gridsize(2)[0] + x, image.shape[1])
    if row < len(image):
        image[row][col] = image[row][col] + amount


@valid("number_voxels")
@cuda.jit
def from_the_strides(volume):
    x, y, z = cuda.grid(3)
    if x >= volume.shape[2] or y >= volume.shape[1] or z >= volume.shape[0]:
        return
    s = volume.strides
    volume[z, y, x] = (z * s[0] + y * s[1] + x * s[2]) / 4


@valid("waves_needed")
def as_a_float(blocks, sms, blocks_per_sm):
    return np.ceil(blocks / sms / blocks_per_sm)


@wrong("brighten", "wrong-result")
@cuda.jit
def stops_at_white(image, amount):
    col, row = cuda.grid(2)
    if row < image.shape[0] and col < image.shape[1]:
        image[row, col] = min(image[row, col] + amount, 255)


@wrong("number_voxels", "wrong-result")
@cuda.jit
def counts_in_sixteen_bits(volume):
    x, y, z = cuda.grid(3)
    depth, height, width = volume.shape
    if z < depth and y < height and x < width:
        volume[z, y, x] = np.int16((z * height + y) * width + x)
