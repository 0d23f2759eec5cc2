"""Points in parts, which results keep from their format 2."""

import numpy as np

from cudasim_lab.grading import exercise

FORMAT = 1


@exercise(
    "tune",
    sizes=[1, 2048],
    points={"result": 2, "global_atomics": 1, "global_load_bytes": 0.5},
    hints=["Add within each warp first."],
)
def add_up(t, n):
    x, out = t.integers(n), np.zeros(1, np.int32)
    t.launch(t.blocks(n, 64), 64, x, out)
    t.expect(out, x.sum())
    t.at_most(global_atomics=n // 32, global_load_bytes=x.nbytes)


@exercise("write", sizes=[1, 2048], points={"result": 1, "parallel": 2})
def double(t, n):
    x, out = t.floats(n), t.output(n)
    t.launch(t.blocks(n, 64), 64, x, out)
    t.expect(out, 2 * x)


@exercise("predict")
def warps(t):
    threads = 32 * int(t.rng.integers(1, 30)) + 1
    t.expect(t.ask(threads), t.blocks(threads, 32))
