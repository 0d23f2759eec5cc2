"""Thirteen kernels as tutorials write them, each with its inputs and NumPy's answer.

The Python ones are here, and the files of the same name hold the CUDA C++ and the OpenCL. In every
language a kernel takes its inputs, then `out`, which starts as zeros, then the size `n`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numba import float32, int32

import cudasim_lab as lab
from cudasim_lab import cuda

THREADS, BINS = 256, 256
TILE, PADDED = 16, 17


def vector_add(a, b, out, n):
    i = cuda.grid(1)
    if i < n:
        out[i] = a[i] + b[i]


def exp_tanh(x, out, n):
    i = cuda.grid(1)
    if i < n:
        out[i] = math.exp(-x[i]) * math.tanh(x[i])


def stencil(u, out, n):
    x, y = cuda.grid(2)
    if 0 < x < n - 1 and 0 < y < n - 1:
        out[y, x] = float32(0.2) * (u[y, x] + u[y, x - 1] + u[y, x + 1] + u[y - 1, x] + u[y + 1, x])


def matmul(a, b, out, n):
    col, row = cuda.grid(2)
    if row < n and col < n:
        total = float32(0)
        for k in range(n):
            total += a[row, k] * b[k, col]
        out[row, col] = total


def tiled_matmul(a, b, out, n):
    tile_a = cuda.shared.array((TILE, TILE), float32)
    tile_b = cuda.shared.array((TILE, TILE), float32)
    col, row = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, n, TILE):
        tile_a[ty, tx] = a[row, start + tx] if row < n and start + tx < n else float32(0)
        tile_b[ty, tx] = b[start + ty, col] if col < n and start + ty < n else float32(0)
        cuda.syncthreads()
        for k in range(TILE):
            total += tile_a[ty, k] * tile_b[k, tx]
        cuda.syncthreads()
    if row < n and col < n:
        out[row, col] = total


def tree_sum(x, out, n):
    partial = cuda.shared.array(THREADS, float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    partial[t] = x[i] if i < n else float32(0)
    cuda.syncthreads()
    stride = cuda.blockDim.x // 2
    while stride > 0:
        if t < stride:
            partial[t] += partial[t + stride]
        cuda.syncthreads()
        stride //= 2
    if t == 0:
        out[cuda.blockIdx.x] = partial[0]


def histogram(x, out, n):
    counts = cuda.shared.array(BINS, int32)
    t = cuda.threadIdx.x
    counts[t] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        cuda.atomic.add(counts, x[i], 1)
    cuda.syncthreads()
    cuda.atomic.add(out, t, counts[t])


def all_pairs(x, y, out, n):
    i = cuda.grid(1)
    if i < n:
        xi, yi = x[i], y[i]
        total = float32(0)
        for j in range(n):
            dx, dy = x[j] - xi, y[j] - yi
            total += float32(1) / math.sqrt(dx * dx + dy * dy + float32(0.01))
        out[i] = total


def gather(x, index, out, n):
    i = cuda.grid(1)
    if i < n:
        out[i] = x[index[i]]


def collatz(x, out, n):
    i = cuda.grid(1)
    if i < n:
        value, steps = x[i], 0
        while value != 1:
            if value % 2 == 0:
                value //= 2
            else:
                value = 3 * value + 1
            steps += 1
        out[i] = steps


def transpose(a, out, n):
    tile = cuda.shared.array((TILE, PADDED), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    left, top = cuda.blockIdx.x * TILE, cuda.blockIdx.y * TILE
    if left + tx < n and top + ty < n:
        tile[ty, tx] = a[top + ty, left + tx]
    cuda.syncthreads()
    if top + tx < n and left + ty < n:
        out[left + ty, top + tx] = tile[tx, ty]


def shuffle_sum(x, out, n):
    i = cuda.grid(1)
    value = x[i] if i < n else float32(0)
    offset = 16
    while offset > 0:
        value += cuda.shfl_down_sync(0xFFFFFFFF, value, offset)
        offset //= 2
    if cuda.laneid == 0 and i < n:
        out[i // 32] = value


def grid_stride(x, y, out, n):
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        out[i] = float32(2) * x[i] + y[i]


def floats(count, ndim=1):
    return lambda rng, n: [rng.random((n,) * ndim, np.float32) for _ in range(count)]


def line(n):
    return (math.ceil(n / THREADS),), (THREADS,)


def square(n):
    return (math.ceil(n / TILE),) * 2, (TILE, TILE)


def few_blocks(n):
    return (math.ceil(n / (64 * THREADS)),), (THREADS,)


def blurred(u):
    out = np.zeros_like(u)
    out[1:-1, 1:-1] = 0.2 * (
        u[1:-1, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1]
    )
    return out


def sums_of(width):
    return lambda x: np.add.reduceat(x, np.arange(0, x.size, width))


def potentials(x, y):
    rows = (1 / np.sqrt((x - a) ** 2 + (y - b) ** 2 + 0.01) for a, b in zip(x, y, strict=True))
    return np.array([row.sum() for row in rows])


def collatz_steps(x):
    values, places = np.unique(x, return_inverse=True)
    steps = np.zeros(values.size, np.int32)
    while (going := values != 1).any():
        values = np.where(going, np.where(values % 2, 3 * values + 1, values // 2), 1)
        steps += going
    return steps[places]


@dataclass(frozen=True)
class Case:
    function: Callable
    size: int  # as in tutorials
    small: int  # for tests: several blocks, the last of them not full
    shape: Callable  # from a size to the grid and the block
    inputs: Callable  # from a random generator and a size
    answer: Callable  # from the inputs

    @property
    def name(self):
        return self.function.__name__

    def source(self, suffix):
        """This kernel's paragraph of the ".cu" or the ".cl" file."""
        paragraphs = Path(__file__).with_suffix(suffix).read_text(encoding="utf-8").split("\n\n")
        return next(text for text in paragraphs if f" {self.name}(" in text)

    def kernel(self, language):
        """A new one, in "python" or "cpp"."""
        if language == "python":
            return cuda.jit(self.function)
        return lab.cpp.compile(self.source(".cu"))[self.name]

    def problem(self, n, seed=0):
        """The arrays to pass, of which the last is `out`, and what that should then hold."""
        inputs = self.inputs(np.random.default_rng(seed), n)
        expected = self.answer(*inputs)
        return [*inputs, np.zeros(expected.shape, expected.dtype)], expected


def check(out, expected):
    np.testing.assert_allclose(out, expected, rtol=1e-4 if expected.dtype.kind == "f" else 0)


CASES = {
    case.name: case
    for case in (
        Case(vector_add, 2**24, 1000, line, floats(2), np.add),
        Case(exp_tanh, 2**23, 1000, line, floats(1), lambda x: np.exp(-x) * np.tanh(x)),
        Case(stencil, 4096, 40, square, floats(1, 2), blurred),
        Case(matmul, 768, 24, square, floats(2, 2), np.matmul),
        Case(tiled_matmul, 768, 24, square, floats(2, 2), np.matmul),
        Case(tree_sum, 2**23, 600, line, floats(1), sums_of(THREADS)),
        Case(
            *(histogram, 2**24, 17_000, few_blocks),
            lambda rng, n: [rng.integers(0, BINS, n, np.int32)],
            lambda x: np.bincount(x, minlength=BINS).astype(np.int32),
        ),
        Case(all_pairs, 2**14, 260, line, floats(2), potentials),
        Case(
            *(gather, 2**23, 1000, line),
            lambda rng, n: [rng.random(n, np.float32), rng.integers(0, n, n, np.int32)],
            np.take,
        ),
        Case(collatz, 2**20, 260, line, lambda rng, n: [rng.integers(1, 10**5, n)], collatz_steps),
        Case(transpose, 4096, 40, square, floats(1, 2), np.transpose),
        Case(shuffle_sum, 2**23, 600, line, floats(1), sums_of(32)),
        Case(grid_stride, 2**24, 17_000, few_blocks, floats(2), lambda x, y: 2 * x + y),
    )
}
