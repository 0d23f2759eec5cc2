"""The checks for chapter 12, whose kernels are in CUDA C++."""

import numpy as np

from cudasim_lab.grading import exercise

FORMAT = 1


@exercise(
    "write",
    sizes=[1, 255, 256, 257, 5000, 70_000],
    hints=[
        "There is no `cuda.grid(1)`: write `blockIdx.x * blockDim.x + threadIdx.x`.",
        "A pointer has no size, so guard with `if (i < n)`.",
        "C++ has no `**`, and its `^` is not a power. Multiply.",
    ],
)
def cube_cpp(t, n):
    x, out = t.floats(n, -200, 200), t.output(n)
    t.launch(t.blocks(n, 256), 256, x, out, n)
    t.expect(out, x**3)


@exercise(
    "predict",
    sizes=[
        (0, 0),
        (0, 1),
        (0, 6),
        (1, 0),
        (2, 3),
        (5, 31),
        (3, 2),
        (7, 16),
        (1000, 30),
        (1000, 17),
    ],
    hints=[
        "Turn each line into a line of Python. `%r4` is something that you know well.",
        "`%r4 & 1` is 0 for an even number. You met this kernel in chapter 5.",
    ],
)
def read_ptx(t, block, thread):
    i = 32 * block + thread
    t.expect(t.ask(block, thread), [i >> 1, 3 * i + 1][i & 1])


@exercise(
    "fix",
    sizes=[(1, 1), (4, 4), (2, 3), (17, 5), (3, 300), (300, 3), (40, 70)],
    hints=[
        "In a matrix with `w` columns, element `[r, c]` is at `r * w + c`.",
        "How many columns has `in`? How many has `out`?",
        "Look at the guard too. A thread must be inside the matrix in both directions.",
    ],
)
def transpose_cpp(t, rows, columns):
    x, out = t.floats((rows, columns), -1000, 1000), t.output((columns, rows))
    t.launch(t.blocks((columns, rows), (16, 16)), (16, 16), x, out, rows, columns)
    t.expect(out, x.T)


@exercise(
    "tune",
    sizes=[1, 257, 3000],
    hints=[
        "A number such as `0.5` is a `double`, and so is everything that it touches.",
        "Write `0.5f`, and use the functions whose names end in `f`.",
    ],
)
def bell_curve_cpp(t, n):
    x, out = t.floats(n, -3, 3), t.output(n)
    x[1::4] *= 4  # far out in the tails
    x[2::100] = 0
    t.launch(t.blocks(n, 256), 256, x, out, n)
    t.expect(out, np.exp(-x * x / 2) / np.sqrt(2 * np.pi), atol=1e-7)
    t.at_most(float64_flops=0)


@exercise(
    "write",
    sizes=[1, 255, 257, 3000],
    points=2,
    hints=[
        "`Pixel p = pixels[i];` gives you `p.r`, `p.g` and `p.b`.",
        "Arithmetic on `unsigned char` is done in `int`, so their sum does not overflow.",
        "An atomic takes an address: `atomicAdd(&bins[grey], 1)`.",
    ],
)
def grey_histogram_cpp(t, n):
    pixels, bins = t.integers((n, 3), 0, 256, np.uint8), np.zeros(256, np.int32)
    if n > 1000:  # every grey, and then whole blocks of white
        pixels[:256], pixels[256:900] = np.arange(256)[:, None], 255
    t.launch(t.blocks(n, 256), 256, pixels, bins, n)
    t.expect(bins, np.bincount(pixels.sum(axis=1, dtype=int) // 3, minlength=256))


@exercise(
    "write",
    sizes=[1, 255, 1025, 20_000, 70_001],
    points=3,
    hints=[
        "Begin with a grid-stride loop, whose step is `gridDim.x * blockDim.x`.",
        "Then `__shfl_down_sync(0xffffffff, total, gap)`, or a tree in a `__shared__` array.",
        "One thread of each warp, or of each block, ends with `atomicAdd(out, total)`.",
    ],
)
def sum_of_squares_cpp(t, n):
    x, out = t.floats(n, -200, 200), np.zeros(1, np.float32)
    t.launch(4, 256, x, out, n)
    t.expect(out, np.sum(x * x, dtype=np.float64))
    t.at_most(global_atomics=32, global_load_bytes=3 * x.nbytes)
