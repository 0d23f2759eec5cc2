"""The checks for chapter 03."""

import numpy as np

from cudasim_lab.grading import exercise
from cudasim_lab.hardware import place_blocks

FORMAT = 1


@exercise(
    "predict",
    sizes=[(0, 8), (7, 8), (8, 8), (19, 8), (1000, 256), (999_999, 96), (5, 1), (2**31 + 7, 1024)],
    hints=[
        "How many whole blocks come before element `i`? How far into the next one is it?",
        "`//` and `%` answer those two questions.",
    ],
)
def owner_of(t, i, threads):
    t.expect(t.ask(i, threads), divmod(i, threads))


@exercise(
    "write",
    sizes=[1, 2, 127, 128, 129, 3000],
    hints=[
        "Give thread `i = cuda.grid(1)` the job of writing `out[i]`. Which element must it read?",
        "`out[0]` comes from `x[x.size - 1]`.",
        "Spare threads must do nothing: put the work under `if i < out.size:`.",
    ],
)
def reverse_array(t, n):
    x, out = t.floats(n, -1000, 1000), t.output(n)
    t.launch(t.blocks(n, 128), 128, x, out)
    t.expect(out, x[::-1])


@exercise(
    "fix",
    sizes=[(1, 1), (16, 16), (5, 20), (33, 7), (2, 1100), (1100, 2), (40, 70)],
    hints=[
        "Look at the picture of wrong elements. How far does the grid reach each way?",
        "`cuda.grid(2)` gives x first, then y. Which of those is the row?",
    ],
)
def brighten(t, height, width):
    image = t.floats((height, width), -1000, 1000)
    amount = t.floats((), 100, 300)[()] * (-1 if width == 7 else 1)
    t.launch(t.blocks((width, height), (16, 16)), (16, 16), image, amount)
    t.expect(image, image + amount, atol=1e-3)


@exercise(
    "write",
    sizes=[(1, 1, 1), (1, 2, 3), (2, 4, 8), (3, 5, 9), (9, 3, 2), (7, 13, 30), (20, 50, 70)],
    points=2,
    hints=[
        "`x, y, z = cuda.grid(3)`, and the element is `volume[z, y, x]`.",
        "Guard all three directions.",
        "Before it come `z` slices of `height * width`, `y` rows of `width`, and `x` more.",
    ],
)
def number_voxels(t, depth, height, width):
    volume, block = t.output((depth, height, width), np.int32), (8, 4, 2)
    t.launch(t.blocks((width, height, depth), block), block, volume)
    t.expect(volume, np.arange(volume.size).reshape(volume.shape))


@exercise(
    "predict",
    sizes=[
        (1, 4, 1),
        (24, 4, 1),
        (25, 4, 1),
        (24, 4, 2),
        (264, 132, 2),
        (265, 132, 2),
        (13, 2, 3),
        (5000, 108, 16),
    ],
    hints=[
        "How many blocks can the whole GPU hold at once?",
        "Divide by that, and think about which way to round.",
    ],
)
def waves_needed(t, blocks, sms, blocks_per_sm):
    placed = place_blocks([1] * blocks, sms, blocks_per_sm)
    t.expect(t.ask(blocks, sms, blocks_per_sm), max(each.end for each in placed))


@exercise(
    "fix",
    sizes=[1, 2, 40],
    points=2,
    hints=[
        "A thread reads what its neighbour wrote. What makes sure that it has been written?",
        "`tile` has 64 elements in every block. What is `i` in block 1?",
    ],
)
def rotate_in_block(t, blocks):
    x = t.floats(64 * blocks, -1000, 1000)
    t.launch(blocks, 64, x)
    t.expect(x, np.roll(x.reshape(blocks, 64), -1, axis=1).ravel())
