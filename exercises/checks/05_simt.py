"""The checks for chapter 05."""

import numpy as np

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.grading import exercise

FORMAT = 1


@exercise(
    "predict",
    sizes=[
        (5, 0, 64),
        (40, 0, 64),
        (0, 1, 16),
        (3, 2, 16),
        (7, 7, 8),
        (9, 6, 10),
        (0, 3, 48),
        (0, 2, 16),
        (31, 0, 32),
        (99, 9, 100),
        (0, 1023, 1),
    ],
    hints=[
        "Put the block's threads in one line: all of row 0, then all of row 1, and so on.",
        "The thread's place in that line is `y * width + x`. Each 32 places make a warp.",
    ],
)
def warp_and_lane(t, x, y, width):
    t.expect(t.ask(x, y, width), divmod(y * width + x, 32))


@cuda.jit
def stripes(out, width):
    t = cuda.threadIdx.x
    if (t // width) % 2 == 0:
        out[t] = 1


@exercise(
    "predict",
    sizes=[1, 16, 32, 40, 48, 64, 100, 255, 256, 3, 31, 33, 63, 96, 97, 225, 1000],
    hints=[
        "A warp diverges only if its own 32 lanes disagree. Warps may differ from one another.",
        "Look at where one stripe ends and the next begins. Is that inside a warp, or between two?",
    ],
)
def split_warps(t, width):
    launch = lab.simulate(stripes[1, 256], np.zeros(256, np.int32), width)
    t.expect(t.ask(width), launch.counters.divergent_branches)


def steps_to_one(n):
    count = 0
    while n != 1:
        n, count = 3 * n + 1 if n % 2 else n // 2, count + 1
    return count


@exercise(
    "write",
    sizes=[1, 63, 65, 1500],
    hints=[
        "Write it as you would for one number, with a `while` loop and a counter.",
        "Halve with `//`, so that the number stays whole. From 1 it takes no steps.",
    ],
)
def collatz_steps(t, n):
    starts, steps = t.integers(n, 2, 200, np.int64), t.output(n, np.int32)
    starts[1::50] = 1
    if n == 65:  # each of these takes more steps than any number below it, and the last over 1,000
        starts[-5:] = 27, 6171, 837_799, 63_728_127, 9_780_657_630
    t.launch(t.blocks(n, 64), 64, starts, steps)
    t.expect(steps, [steps_to_one(start) for start in starts.tolist()])


@exercise(
    "predict",
    sizes=[
        (4, 0),
        (4, 4),
        (4, 28),
        (4, 30),
        (1, 400),
        (16, 500),
        (4, 29),
        (10, 1),
        (7, 6),
        (3, 1000),
    ],
    hints=[
        "While one warp waits, the others take turns. How many turns fill the wait?",
        "Round up, and remember to count the warp that is waiting.",
    ],
)
def warps_to_hide(t, work, wait):
    t.expect(t.ask(work, wait), t.blocks(work + wait, work))


@exercise(
    "fix",
    sizes=[1, 2, 40],
    hints=[
        "Nothing promises that a lane's partner has written by the time that it reads.",
        "There is a barrier for the lanes of one warp: `cuda.syncwarp()`.",
    ],
)
def swap_neighbours(t, blocks):
    x = t.floats(64 * blocks, -1000, 1000)
    t.launch(blocks, 64, x)
    t.expect(x, x.reshape(-1, 2)[:, ::-1].ravel())
    t.at_most(barriers=0)


@exercise(
    "tune",
    sizes=[1, 3, 16],
    points=2,
    hints=[
        "The branch costs nothing extra if all 32 lanes of a warp go the same way.",
        "A block has two warps, 32 even elements and 32 odd ones.",
        "With `warp` and `lane` from `threadIdx.x`, take the block's element `2 * lane + warp`.",
    ],
)
def two_recipes(t, blocks):
    x = t.floats(64 * blocks, -1000, 1000)
    t.launch(blocks, 64, x)
    warmed, cooled = 25 + (x - 25) * 0.99**50, x * 0.98**50
    t.expect(x, np.where(np.arange(x.size) % 2, cooled, warmed), atol=1e-3)
    t.at_least(warp_efficiency=0.9)
