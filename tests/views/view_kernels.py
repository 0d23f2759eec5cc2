"""Launches of many kinds, for the views to show."""

from functools import cache

import numpy as np
from numba import float32

import cudasim_lab as lab
from cudasim_lab import cuda

TILE = 16


@cuda.jit
def add(a, b, out):
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if i < out.size:
        out[i] = a[i] + b[i]


@cuda.jit
def unguarded(a, out):
    i = cuda.grid(1)
    out[i] = 2 * a[i]


@cuda.jit
def grid_stride(out, n):
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        out[i] = i


@cuda.jit
def paint(image):
    x, y = cuda.grid(2)
    if y < image.shape[0] and x < image.shape[1]:
        image[y, x] = x + y


@cuda.jit
def fill_volume(volume):
    x, y, z = cuda.grid(3)
    volume[z, y, x] = x + 10 * y + 100 * z
    if x + y == 0:
        print("layer", z)


@cuda.jit
def branchy(out):
    t = cuda.threadIdx.x
    if t % 4 == 0:
        total = 0
    elif t < 20:
        total = 100
    else:
        total = 200
    for k in range(t // 8):  # lanes leave this loop at different times
        total += k
    if t > 27:
        return
    out[cuda.grid(1)] = total


@cuda.jit
def tiled(a, b, c):
    tile_a = cuda.shared.array((TILE, TILE), float32)
    tile_b = cuda.shared.array((TILE, TILE), float32)
    col, row = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        tile_a[ty, tx] = a[row, start + tx]
        tile_b[ty, tx] = b[start + ty, col]
        cuda.syncthreads()
        for k in range(TILE):
            total += tile_a[ty, k] * tile_b[k, tx]
        cuda.syncthreads()
    c[row, col] = total


@cuda.jit
def transpose(a, out):
    tile = cuda.shared.array((32, 32), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y, x] = a[y, x]
    cuda.syncthreads()
    out[y, x] = tile[x, y]


@cuda.jit
def gather(x, out, stride):
    t = cuda.grid(1)
    out[t] = x[stride * t]


@cuda.jit
def tree_sum(x, out):
    partial = cuda.shared.array(64, float32)
    t = cuda.threadIdx.x
    partial[t] = x[cuda.grid(1)]
    half = 32
    while half > 0:
        cuda.syncthreads()
        if t < half:
            partial[t] += partial[t + half]
        half //= 2
    if t == 0:
        cuda.atomic.add(out, 0, partial[0])


@cuda.jit
def shift(x, y):
    tile = cuda.shared.array(64, float32)
    t = cuda.threadIdx.x
    tile[t] = x[t]
    y[t] = tile[(t + 1) % 64]


@cuda.jit
def far_race(out):
    if cuda.threadIdx.x == 3 and cuda.blockIdx.x in (20, 30):
        out[1] = cuda.blockIdx.x


@cuda.jit
def two_barriers(out):
    t = cuda.threadIdx.x
    if t < 16:
        cuda.syncthreads()
        out[t] = 1
    else:
        cuda.syncthreads()
        out[t] = 2


@cuda.jit(device=True)
def factorial(n):
    if n <= 1:
        return 1
    rest = factorial(n - 1)
    return n * rest


@cuda.jit
def factorials(out):
    t = cuda.threadIdx.x
    answer = factorial(t % 5)
    out[t] = answer


@cuda.jit
def copy_oddities(floats, longs, flags, pairs, float_out, long_out):
    t = cuda.threadIdx.x
    real = floats[t]
    whole = longs[t]
    flag = flags[t]
    pairs[t] = pairs[t] * 2
    float_out[t] = real
    long_out[t] = whole + flag


@cuda.jit
def markup(größe):
    """</script><img src=x onerror="document.title='hacked'"> <!-- $x$"""
    größe[cuda.threadIdx.x] = 1  # 🙂 <b>bold</b>
    print("</script><img src=x onerror=\"document.title='hacked'\">")


@cuda.jit
def one_barrier(a, b, c):
    tile_a = cuda.shared.array((8, 8), float32)
    tile_b = cuda.shared.array((8, 8), float32)
    col, row = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, a.shape[1], 8):
        tile_a[ty, tx] = a[row, start + tx]
        tile_b[ty, tx] = b[start + ty, col]
        cuda.syncthreads()
        for k in range(8):
            total += tile_a[ty, k] * tile_b[k, tx]
    c[row, col] = total


@cuda.jit
def late_race(out, turns):
    """Blocks 20 and 30 clash once, on different turns and far beyond the end of any trace."""
    block = cuda.blockIdx.x
    for turn in range(turns if block in (20, 30) else 0):
        out[0 if turn == turns - block else block] = 100 * turn + block


@cuda.jit
def padded_transpose(a, out):
    tile = cuda.shared.array((32, 33), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y, x] = a[y, x]
    cuda.syncthreads()
    out[y, x] = tile[x, y]


@cuda.jit
def either(out, bit):
    i = cuda.threadIdx.x
    if i & bit:  # noqa: SIM108
        half = 1999998.5 + i
    else:
        half = i
    cuda.syncthreads()
    out[i] = half


CPP = """
#include <cstdio>
__device__ float twice(float v) { return 2 * v; }

__global__ void unused(int *p) { p[0] = 1; }

// Each thread scales one element.
__global__ void scale(const float *x, float *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] = twice(x[i]);
    }
}

__global__ void copy4(const float *x, float *out) {
    ((float4 *)out)[threadIdx.x] = ((const float4 *)x)[threadIdx.x];
}
"""


def ramp(*shape, dtype=np.float32):
    return np.arange(np.prod(shape)).astype(dtype).reshape(shape)


def empty(*shape, dtype=np.float32):
    return cuda.device_array(shape, dtype)


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


@cache
def _cpp():
    return lab.cpp.compile(CPP)


_FLOATS = [np.nan, np.inf, -np.inf, -0.0, 0.1, 1e-30, 3.4e38, -123456.79]
_LONGS = [2**63 - 2, -(2**63), 2**53 + 1, 0, -1, 99999, 100001, 7]
LAUNCHES = {
    "add": lambda: (add[4, 32], ramp(100), 10 * ramp(100), empty(100)),
    "small": lambda: (add[3, 8], ramp(20), ramp(20), empty(20)),
    "million": lambda: (add[4096, 256], noise(2**20), noise(2**20), empty(2**20)),
    "unguarded": lambda: (unguarded[3, 16], ramp(40), empty(40)),
    "grid_stride": lambda: (grid_stride[2, 8], empty(50), 50),
    "paint": lambda: (paint[(3, 3), (4, 4)], empty(10, 11)),
    "volume": lambda: (fill_volume[(2, 2, 2), (4, 2, 2)], empty(4, 4, 8, dtype=np.int32)),
    "branchy": lambda: (branchy[20, 64], empty(1280, dtype=np.int32)),
    "tiled": lambda: (tiled[(2, 2), (16, 16)], ramp(32, 32) % 7, ramp(32, 32) % 5, empty(32, 32)),
    "cut": lambda: (tiled[(16, 16), (16, 16)], noise(256, 256), noise(256, 256), empty(256, 256)),
    "transpose": lambda: (transpose[1, (32, 32)], ramp(32, 32), empty(32, 32)),
    "gather": lambda: (gather[2, 32], ramp(512), empty(64), 3),
    "tree": lambda: (tree_sum[2, 64], ramp(128) % 10, np.zeros(1, np.float32)),
    "race": lambda: (shift[1, 64], ramp(64), empty(64)),
    "far_race": lambda: (far_race[40, 32], np.zeros(4, np.int32)),
    "one_barrier": lambda: (
        one_barrier[(2, 2), (8, 8)],
        ramp(16, 16),
        ramp(16, 16),
        empty(16, 16),
    ),
    "padded": lambda: (padded_transpose[1, (32, 32)], ramp(32, 32), empty(32, 32)),
    "either": lambda: (either[1, 64], empty(64), 1),
    "barriers": lambda: (two_barriers[1, 32], empty(32)),
    "recursion": lambda: (factorials[1, 32], empty(32, dtype=np.int64)),
    "oddities": lambda: (
        copy_oddities[1, 8],
        np.array(_FLOATS, np.float32),
        np.array(_LONGS),
        ramp(8) > 3,
        ramp(8, dtype=np.complex64),
        empty(8),
        empty(8, dtype=np.int64),
    ),
    "markup": lambda: (markup[1, 2], empty(2)),
    "cpp": lambda: (_cpp()["scale"][2, 32], ramp(50), empty(50), 50),
    "vector": lambda: (_cpp()["copy4"][1, 32], ramp(128), empty(128)),
}


@cache
def launch_of(name):
    return lab.simulate(*LAUNCHES[name]())


def line_of(launch, start):
    """The number of the line that starts with this text."""
    spans = (i.span for i in launch.program.instructions() if i.span)
    return next(s.line for s in spans if s.source.line(s.line).strip().startswith(start))


def overlapped():
    """A timeline of three streams, each of which copies in, computes and copies out."""
    host = cuda.pinned_array(2**21, np.float32)
    host[:] = 1
    with lab.timeline() as timeline:
        for stream in [cuda.stream() for _ in range(3)]:
            data = cuda.to_device(host, stream=stream)
            add[64, 256, stream](data, data, data)
            data.copy_to_host(host, stream=stream)
        cuda.synchronize()
    return timeline
