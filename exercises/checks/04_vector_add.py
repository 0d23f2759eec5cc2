"""The checks for chapter 04. cudasim-lab's docs/exercises.md explains how to write one."""

import numpy as np

from cudasim_lab.grading import exercise

FORMAT = 1


def numbers(t, n):
    """Of both signs, and now and then zero."""
    x = t.floats(n, -1000, 1000)
    x[2:][t.rng.random(x[2:].size) < 0.05] = 0
    return x


@exercise(
    "write",
    sizes=[1, 255, 256, 257, 5000, 70_000],
    hints=[
        "Each thread handles one element. `cuda.grid(1)` tells it which.",
        "The last block may have more threads than there are elements left. They must do nothing.",
        "Put the store under `if i < out.size:`.",
    ],
)
def vector_add(t, n):
    a, b, out = numbers(t, n), numbers(t, n), t.output(n)
    t.launch(t.blocks(n, 256), 256, a, b, out)
    t.expect(out, a + b)


@exercise(
    "predict",
    sizes=[
        (1, 32),
        (256, 256),
        (257, 256),
        (1000, 128),
        (4096, 64),
        (1_000_000, 1024),
        (31, 32),
        (5, 1),
        (1000, 96),
    ],
    hints=[
        "Blocks come whole, so first work out how many are launched.",
        "Try `n = 256` with 256 threads a block: does your formula launch a block too many?",
    ],
)
def idle_threads(t, n, threads):
    t.expect(t.ask(n, threads), t.blocks(n, threads) * threads - n)


@exercise(
    "fix",
    sizes=[1, 127, 128, 129, 3000],
    hints=[
        "There are two mistakes. The check shows one at a time.",
        "An array of `n` elements has no element `n`.",
        "Block 1 must start where block 0 ends. How many elements does a block cover?",
    ],
)
def saxpy(t, n):
    for threads, low, high in [(128, 1, 2), (96, -3, -2), (256, 100, 200)]:
        a, x, y = t.floats((), low, high)[()], numbers(t, n), numbers(t, n)
        t.launch(t.blocks(n, threads), threads, a, x, y)
        t.expect(y, a * x + y, atol=1e-3)


@exercise(
    "write",
    sizes=[(1, 1, 32), (33, 1, 32), (100, 4, 64), (1000, 3, 96), (9000, 1, 7), (20_000, 4, 128)],
    points=2,
    hints=[
        "`cuda.gridsize(1)` is the number of threads in the whole grid.",
        "Thread `i` takes element `i`, then the one a whole grid further on, and so on.",
        "Loop over `range(cuda.grid(1), out.size, cuda.gridsize(1))`.",
    ],
)
def add_any_size(t, n, blocks, threads):
    a, b, out = numbers(t, n), numbers(t, n), t.output(n)
    t.launch(blocks, threads, a, b, out)
    t.expect(out, a + b)
    # Each element once, with room to spare. A kernel whose blocks all repeat the work is over it.
    t.at_most(global_store_bytes=2 * out.nbytes)


@exercise(
    "write",
    sizes=[1, 255, 256, 1025, 5000, 300_001],
    points=2,
    hints=[
        "`cuda.to_device` copies an array in, and `cuda.device_array_like` copies nothing.",
        "A block has at most 1,024 threads, so a long array needs several. Round up.",
        "`.copy_to_host()` waits for the kernel, and gives a NumPy array.",
    ],
)
def multiply_on_gpu(t, n):
    a, b = numbers(t, n), numbers(t, n)
    t.expect(t.call(a, b), a * b)
    # A kernel that was given host arrays has copied them back too, which the budget explains.
    if sum(each.nbytes for each in t.activities if each.kind == "to_host") <= a.nbytes:
        is_new = (t.result(a) == a).all() and (t.result(b) == b).all()
        t.require(is_new, "the product has overwritten `a` or `b`, and should be a new array")
    t.at_most(bytes_to_device=a.nbytes + b.nbytes, bytes_to_host=a.nbytes)
    t.at_least(global_load_bytes=a.nbytes + b.nbytes, flops=n)  # none of it is left to NumPy


@exercise(
    "tune",
    sizes=[(1, 1, 0.125), (300, 2, -0.3), (5, 41, 0.1), (300_001, 1, 250), (3000, 8, 0.125)],
    points=2,
    hints=[
        "A NumPy array that is passed to a kernel is copied in and out again, at every launch.",
        "Copy `x` and `v` to the device before the loop, and only `x` back after it.",
    ],
)
def drift(t, n, steps, dt):
    x, v, dt = numbers(t, n), numbers(t, n), np.float32(dt)
    t.expect(t.call(x, v, dt, steps), x + steps * dt * v, atol=0.01)
    t.at_most(bytes_to_device=x.nbytes + v.nbytes, bytes_to_host=x.nbytes)
    t.at_least(global_load_bytes=x.nbytes + v.nbytes, flops=2 * n)  # none is left to NumPy
