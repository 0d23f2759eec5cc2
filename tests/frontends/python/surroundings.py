"""What the kernels in snippets.txt are given. Whoever runs it supplies `cuda` and `probe`."""

# ruff: noqa: F401, F821
import cmath
import enum
import errno
import math
import operator
from collections import namedtuple

import numba
import numpy as np
from numba import float32, float64, int8, int16, int32, int64, njit, uint8, uint32, uint64

TILE, SHAPE, HALF, ON, OFF, NOTHING, WORD = 4, (2, 3), 0.5, True, False, None, "word"
NP_TILE, NP_HALF, HUGE = np.int32(4), np.float32(0.5), 2**70
TABLE, LIST, DICT = np.arange(4.0), [1, 2, 3], {1: 2}
literal_unroll = cuda.literal_unroll
Point = namedtuple("Point", "x y")
ORIGIN = Point(1, 2.0)
RECORD = np.dtype([("x", "f4"), ("n", "i4"), ("v", "f8", (3,))], align=True)
PACKED = np.zeros(2, [("n", "i4"), ("x", "f8")])


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Settings:
    size = 4


settings = Settings()


def plain(x):
    return x


@njit
def on_cpu(x):
    return x + 1


@cuda.jit(device=True)
def same(x):
    return x


@cuda.jit(device=True)
def scaled(x, by=2, offset=None):
    if offset is None:
        return x * by
    return x * by + offset


@cuda.jit(device=True)
def count(*items):
    return len(items)


@cuda.jit(device=True)
def by_count(items):
    return items[0] if len(items) == 1 else items[1]


@cuda.jit(device=True)
def or_zero(x=None):
    if x is None:
        x = 0.0
    return x


@cuda.jit(device=True)
def if_positive(x):
    if x > 0:
        return x


@cuda.jit(device=True)
def either(flag, x, y):
    if flag:
        return x
    return y


@cuda.jit(device=True)
def tail(array):
    return array[1:]


@cuda.jit(device=True)
def new_local():
    return cuda.local.array(4, float32)


@cuda.jit(device=True)
def new_shared():
    return cuda.shared.array(4, float32)


@cuda.jit(device=True)
def scratch(size):
    array = cuda.local.array(size, float32)
    array[0] = 1
    return array[0]


@cuda.jit(device=True)
def four():
    return 4


@cuda.jit(device=True)
def apply(function, x):
    return function(x)


@cuda.jit(device=True)
def factorial(n):
    if n < 2:
        return 1
    return n * factorial(n - 1)


@cuda.jit(device=True)
def endless(n):
    return endless(n - 1)


@cuda.jit("float32(float32[:], int32)", device=True)
def element(array, index):
    return array[index]


@cuda.jit
def other_kernel(array):
    array[0] = 1


@cuda.jit(device=True)
def renamed(array):
    other = array
    return other


@cuda.jit(device=True)
def halves(array):
    return array[:2], array[2:]


@cuda.jit(device=True, inline=True)
def inlined_tail(array):
    return array[1:]


@cuda.jit(device=True)
def is_even(n):
    return True if n == 0 else is_odd(n - 1)


@cuda.jit(device=True)
def is_odd(n):
    return False if n == 0 else is_even(n - 1)


@cuda.jit(device=True)
def halved(x, times):
    return x if times == 0 else halved(x / 2, times - 1)


@cuda.jit(device=True)
def keyword_only(x, *, by=2):
    return x * by


@numba.extending.register_jitable
def jitable(x):
    return x + 1


@njit("int64(int64)")
def for_cpu_only(x):
    return x


@cuda.jit("float32(float32)", device=True, inline=True)
def pasted(x):
    return x


@cuda.jit(device=True, inline=True)
def pasted_choice(x, is_array):
    return x[0] if is_array else x


@numba.vectorize
def vectorized(x):
    return x + 1


# As `from numba.cuda import ...` gives them.
blockIdx, laneid, shared, atomic = cuda.blockIdx, cuda.laneid, cuda.shared, cuda.atomic
grid, popc, shared_array, atomic_add = cuda.grid, cuda.popc, shared.array, atomic.add
