"""The checks for chapter 00."""

import numpy as np

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.grading import exercise

FORMAT = 1


def whole_numbers(t, n):
    """Of both signs. They are easy to read in a short array, and huge in a long one."""
    x = t.integers(n, 1, 100 if n < 100 else 10**9)
    x[1::3] *= -1
    x[5::10] = 0
    return x


@exercise(
    "write",
    sizes=[1, 8, 33, 1000],
    hints=[
        "Start with `i = cuda.threadIdx.x`, so that each thread knows which element is its own.",
        "Then write what the body of a loop over `i` would be: `out[i] = ...`.",
    ],
)
def add_ten(t, n):
    x, out = whole_numbers(t, n), t.output(n, np.int32)
    t.launch(1, n, x, out)
    t.expect(out, x + 10)


@cuda.jit
def mystery(x):
    i = cuda.threadIdx.x
    x[i] = x[i] + 2 * i


@exercise(
    "predict",
    hints=[
        "The four threads have the numbers 0, 1, 2 and 3. Follow each one by itself.",
        "An element that no thread writes keeps its value. Your list needs all six.",
    ],
)
def final_contents(t):
    t.expect(t.ask(), lab.simulate(mystery[1, 4], np.ones(6, np.int32)).arrays["x"])


@exercise(
    "fix",
    sizes=[8, 33, 1000],
    hints=[
        "Which element does the last thread ask for? Which thread takes element 0?",
        "Threads are numbered from 0, just as elements are.",
    ],
)
def negate_each(t, n):
    x = whole_numbers(t, n)
    t.launch(1, n, x)
    t.expect(x, -x)
