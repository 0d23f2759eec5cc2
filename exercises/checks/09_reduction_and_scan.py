"""The checks for chapter 09."""

import numpy as np

from cudasim_lab.grading import exercise

FORMAT = 1


@exercise(
    "predict",
    sizes=[2, 32, 64, 128, 256, 1024, 4, 8, 16, 512],
    hints=[
        "Go through the rounds: `gap` is half the block, then a quarter, and so on down to 1.",
        "A warp executes the line if any of its lanes does, so even `gap = 1` takes one warp.",
    ],
)
def warps_that_add(t, threads):
    gaps = [2**k for k in range(threads.bit_length() - 1)]
    t.expect(t.ask(threads), sum(len({thread // 32 for thread in range(gap)}) for gap in gaps))


@exercise(
    "fix",
    sizes=[
        (1, -40, -1),
        (100, -40, -1),
        (128, -40, 40),
        (129, -(10**8), -(10**7)),
        (300, 100, 10**8),
        (128 * 128 + 5, -40, -1),
    ],
    hints=[
        "There are two mistakes. One round must be over before the next begins.",
        "Threads beyond the data must put in a value that can never win. Is 0 such a value?",
        "Use `float32(-np.inf)`.",
    ],
)
def block_maxima(t, n, lowest, highest):
    x, out = t.floats(n, lowest, highest), t.output(t.blocks(n, 128))
    if n > 1000:  # each thread has its turn at holding the largest
        x[::129] = t.floats(x[::129].size, highest, highest + 1)
    t.launch(out.size, 128, x, out)
    t.expect(out, np.maximum.reduceat(x, np.arange(0, n, 128)))


@exercise(
    "tune",
    sizes=[1, 2, 255, 1025, 20_000, 70_001],
    points=2,
    hints=[
        "Let each thread add up its own products first, in a variable.",
        "Then combine the threads' sums: with shuffles in each warp, or a tree in each block.",
        "Only lane 0 has the warp's sum, so only it should make an atomic add.",
    ],
)
def dot_product(t, n):
    a, b, out = t.floats(n, -300, 300), t.floats(n, -300, 300), np.zeros(1, np.float32)
    if (a @ b < 0) != (n % 2 == 0):  # so that the result is sure to have each sign at some size
        a = -a
    t.launch(4, 256, a, b, out)
    # Terms of both signs cancel, so rounding errors go with the terms' size, and not the sum's.
    t.expect(out, a.astype(np.float64) @ b, atol=2e-6 * float(abs(a) @ abs(b)))
    t.at_most(global_atomics=32, global_load_bytes=3 * a.nbytes)


@exercise(
    "write",
    sizes=[1, 3, 100],
    points=2,
    hints=[
        "It is the chapter's scan, with gaps of 1, 2, 4, 8 and 16.",
        "`cuda.shfl_up_sync(FULL_WARP, value, gap)` gives the value of the lane `gap` below.",
        "Every lane must shuffle, but only those with `lane >= gap` should add what they get.",
    ],
)
def warp_running_totals(t, rows):
    x = t.integers((rows, 32), -9, 10)
    x[2::3] = t.integers(x[2::3].shape, -(2**26), 2**26)  # too large for float32 to add exactly
    t.launch(rows, 32, x)
    t.expect(x, np.cumsum(x, axis=1))
    t.at_most(shared_bytes=0, global_bytes=2 * x.nbytes)


@exercise(
    "write",
    sizes=[
        (1, 1, 0),
        (2, 31, 200),
        (3, 33, -200),
        (4, 40, -2e6),
        (4, 40, 2e6),
        (4, 2100, 0),
        (80, 200, 0),
    ],
    points=3,
    hints=[
        "Make three passes over the row, each with `range(cuda.laneid, columns, 32)`.",
        "After each of the first two, reduce across the warp. Every lane needs the result.",
        "Folding with `cuda.shfl_xor_sync` in place of `shfl_down_sync` leaves it in every lane.",
    ],
)
def softmax_rows(t, rows, columns, centre):
    # Far from zero, exp overflows or vanishes unless the largest is taken away.
    x, out = t.floats((rows, columns), centre - 2, centre + 2), t.output((rows, columns))
    # Every other row has one score so far ahead that nothing else will do for the largest.
    for k, row in enumerate(x[1::2]):
        row[-k % columns] += 2000
    t.launch(rows, 32, x, out)
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    t.expect(
        out, powers / powers.sum(axis=1, keepdims=True), rtol=1e-4 + 3e-7 * abs(centre), atol=1e-7
    )
    t.at_most(global_load_bytes=6 * x.nbytes)


def counted(launches, *names):
    return sum(getattr(launch.counters, name) for launch in launches for name in names)


def require_kernels_to_scan_and_scatter(t, n):
    sectors = []
    for x in (np.full(n, 7, np.int32), np.arange(n, dtype=np.int32)):
        before = len(t.launches)
        t.expect(t.call(x), np.unique(x))
        launches = t.launches[before:]
        sectors.append(counted(launches, "global_sectors"))
    # Marking alone moves at most 16 bytes for each element, with threads that never meet.
    t.require(
        counted(launches, "barriers", "warp_operations")
        or counted(launches, "global_bytes") > 20 * n,
        "no kernel works out where each element goes\nhelp: use `scan`, and not NumPy",
    )
    t.require(
        sectors[0] != sectors[1],
        "the kernels move as much data to keep one element as to keep them all\n"
        "help: a kernel must put the elements in their places, and not NumPy",
    )


@exercise(
    "write",
    sizes=[1, 2, 256, 257, 600, 9000],
    points=2,
    hints=[
        "Mark, scan, scatter. Keep element `i` if it is the first, or differs from the one before.",
        "After the scan, `places[-1]` is the number kept, and `places[i] - 1` is where `i` goes.",
        "`scan` overwrites the marks, so the scatter kernel has to make the test again.",
    ],
)
def drop_repeats(t, n):
    x = t.integers(n, -1, 2)
    x[300:400] += 2**30  # float32 cannot tell these apart
    x[1000:1600] = 5  # a run that covers whole blocks
    # Element 0 is kept, whether it equals x[-1] or a value that stands for "nothing yet".
    x[0] = x[-1] = -(n % 2)
    t.expect(t.call(x), x[np.append(True, x[1:] != x[:-1])])
    t.at_most(bytes_to_device=x.nbytes)
    if n == 600:  # not the last size, whose budget is for one call
        require_kernels_to_scan_and_scatter(t, n)
