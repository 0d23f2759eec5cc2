"""The checks for chapter 06."""

import numpy as np

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.grading import exercise

FORMAT = 1


@cuda.jit
def read_global(x, out, stride, offset):
    out[cuda.laneid] = x[offset + stride * cuda.laneid]


@exercise(
    "predict",
    sizes=[
        (1, 0),
        (1, 1),
        (1, 8),
        (0, 5),
        (2, 0),
        (2, 1),
        (3, 7),
        (8, 0),
        (20, 3),
        (1, 7),
        (1, 13),
        (3, 2),
        (3, 3),
        (5, 6),
        (7, 7),
        (9, 0),
        (4, 100),
    ],
    hints=[
        "A sector is 32 bytes, so element `k` is in sector `k // 8`.",
        "Work out each lane's sector, and count the different ones. A `set` does that.",
    ],
)
def sectors_needed(t, stride, offset):
    launch = lab.simulate(read_global[1, 32], t.floats(1024), t.floats(32), stride, offset)
    t.expect(t.ask(stride, offset), launch.counters.global_load_sectors)


@cuda.jit
def read_shared(out, stride):
    tile = cuda.shared.array(2048, np.float32)
    tile[stride * cuda.laneid] = 1
    cuda.syncwarp()
    out[cuda.laneid] = tile[stride * cuda.laneid]


@exercise(
    "predict",
    sizes=[1, 2, 3, 8, 12, 32, 33, 64, 0, 4, 6, 16, 17, 24, 31, 48],
    hints=[
        "Element `k` is in bank `k % 32`, and a bank hands out one word in each wavefront.",
        "Find the bank that is asked for the most words. Lanes that want the same word share it.",
    ],
)
def bank_passes(t, stride):
    launch = lab.simulate(read_shared[1, 32], t.floats(32), stride)
    t.expect(t.ask(stride), launch.counters.shared_load_wavefronts)


@exercise(
    "fix",
    sizes=[1, 63, 65, 1500],
    hints=[
        "What is in `counts` before the first `+= 1`?",
        "`cuda.local.array` is like `np.empty`. Set all ten elements to 0 first.",
    ],
)
def digit_counts(t, n):
    numbers, out = t.integers(n, 1, 10**9, np.int64), t.output(n, np.int32)
    if n > 64:  # the shortest numbers, the longest, and one for each digit to be commonest in
        numbers[:20] = t.integers(20, 10**17, 9 * 10**18, np.int64)
        numbers[20:33] = 1, 9, 10, 10**18, *(int(digit * 18) for digit in "123456789")
    t.launch(t.blocks(n, 64), 64, numbers, out)
    t.expect(out, [max(map(text.count, text)) for text in map(str, numbers.tolist())])


@exercise(
    "tune",
    sizes=[1, 15, 17, 96],
    hints=[
        "Neighbouring lanes have neighbouring values of x. Which index should x be?",
        "Elements that are next to each other in memory differ in their last index.",
    ],
)
def scale_image(t, n):
    image, out = t.floats((n, n), -1000, 1000), t.output((n, n))
    factor = t.floats(())[()] * {15: -1, 17: 200}.get(n, 1)
    t.launch(t.blocks((n, n), (16, 16)), (16, 16), image, factor, out)
    t.expect(out, factor * image)
    least = (image.nbytes + out.nbytes) // 32
    t.at_most(global_sectors=2 * least)


@exercise(
    "tune",
    sizes=[(1, 1), (3, 63), (7, 65), (2100, 3), (2, 1100), (40, 512)],
    hints=[
        "Each `totals[col] += ...` loads from global memory and stores to it again.",
        "Add up in a plain variable that starts as `float32(0)`, and store it after the loop.",
    ],
)
def column_totals(t, rows, columns):
    matrix, totals = t.floats((rows, columns), -1000, 1000), t.output(columns)
    t.launch(t.blocks(columns, 64), 64, matrix, totals)
    # Terms of both signs cancel, so rounding errors go with the terms' size, and not the sum's.
    t.expect(totals, matrix.sum(axis=0, dtype=np.float64), atol=0.002 * rows)
    t.at_most(global_store_bytes=totals.nbytes)


@exercise(
    "write",
    sizes=[(1, 1), (2, 3), (32, 32), (31, 33), (70, 5), (96, 160)],
    points=2,
    hints=[
        "Read a tile by rows into shared memory, wait, and write rows of `dst` from its columns.",
        "The tile whose corner is `src[top, left]` goes to `dst[left, top]`. In both accesses, "
        "`threadIdx.x` belongs in the last index.",
        "The read and the write need different guards, with the barrier outside both. Make the "
        "tile 33 wide.",
    ],
)
def transpose_any(t, rows, columns):
    src, dst = t.floats((rows, columns), -1000, 1000), t.output((columns, rows))
    t.launch(t.blocks((columns, rows), (32, 32)), (32, 32), src, dst)
    t.expect(dst, src.T)
    least = (src.nbytes + dst.nbytes) // 32
    t.at_most(global_sectors=least * 3 // 2, bank_conflicts=0)


@exercise(
    "tune",
    sizes=[1, 2, 40],
    points=3,
    hints=[
        "A warp stores two rows of the tile, and loads two columns. Both must cover all 32 banks.",
        "Unpadded, the store is perfect, and rows 0, 2, 4, ... all start in bank 0. Reordering the "
        "elements within a row keeps the store perfect.",
        "Keep element `[row, col]` at `tile[row, (col + row // 2 * 2) % 16]`, and look for it "
        "there when you load.",
    ],
)
def flip_tiles(t, count):
    tiles = t.floats((count, 16, 16), -1000, 1000)
    t.launch(count, (16, 16), tiles)
    t.expect(tiles, tiles.transpose(0, 2, 1))
    least = 2 * tiles.nbytes // 32
    t.at_most(bank_conflicts=0, global_sectors=least * 5 // 4)
