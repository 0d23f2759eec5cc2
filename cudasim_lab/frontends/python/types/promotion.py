"""Numba's rules for which type a number is converted to.

An operator has a list of typed cases. The one chosen needs the fewest unsafe conversions, then the
fewest safe ones, then the fewest promotions. So int32 + int32 is int64 only because no case for
int32 exists, and float32 * int32 is float64 because int32 to float32 is unsafe.
"""

from functools import cache
from itertools import pairwise, product

import numpy as np

from ....ir.types import BOOL, F16, F32, F64, I8, I16, I32, I64, SCALARS, U8, U16, U32, U64

C64, C128 = np.dtype(np.complex64), np.dtype(np.complex128)
SIGNED, UNSIGNED = (I8, I16, I32, I64), (U8, U16, U32, U64)
FLOATS, COMPLEXES = (F32, F64), (C64, C128)
NUMBERS: tuple[np.dtype, ...] = SCALARS + COMPLEXES

EXACT, PROMOTE, SAFE, UNSAFE, IMPOSSIBLE = range(5)

Case = tuple[np.dtype, ...]


@cache
def _costs() -> dict[tuple[np.dtype, np.dtype], int]:
    """A conversion by several steps is as bad as its worst one."""
    costs: dict[tuple[np.dtype, np.dtype], int]
    costs = {(a, b): EXACT if a == b else UNSAFE for a, b in product(NUMBERS, repeat=2)}
    costs |= dict.fromkeys(product(COMPLEXES, SCALARS), IMPOSSIBLE)
    for family in (SIGNED, UNSIGNED, (F16, F32, F64), COMPLEXES):
        costs |= dict.fromkeys(pairwise(family), PROMOTE)
    safe = [(BOOL, I8), (BOOL, U8), (U8, I16), (U16, I32), (U32, I64), (I8, F16), (I16, F32)]
    safe += [(I32, F64), (I64, F64), (U64, F64), (F32, C64), (F64, C128)]
    costs |= dict.fromkeys(safe, SAFE)
    for via, a, b in product(NUMBERS, repeat=3):
        costs[a, b] = min(costs[a, b], max(costs[a, via], costs[via, b]))
    return costs


def cost(source: np.dtype, target: np.dtype) -> int:
    return _costs().get((source, target), EXACT if source == target else IMPOSSIBLE)


def rating(costs: list[int]) -> tuple[int, ...]:
    """Lower is better."""
    return costs.count(UNSAFE), costs.count(SAFE), costs.count(PROMOTE)


@cache
def choose(cases: tuple[Case, ...], given: Case, worst: int = UNSAFE) -> Case | None:
    """The best case for arguments of the `given` types, and the first of equals.

    >>> choose(((F32, F32), (F64, F64)), (F32, I16))
    (dtype('float32'), dtype('float32'))
    """
    rated = [(case, list(map(cost, given, case))) for case in cases]
    possible = [(case, costs) for case, costs in rated if max(costs) <= worst]
    return min(possible, key=lambda pair: rating(pair[1]))[0] if possible else None


def alike(count: int, *dtypes: np.dtype) -> tuple[Case, ...]:
    """Cases in which all `count` arguments have the same type."""
    return tuple((dtype,) * count for dtype in dtypes)


def unify(a: np.dtype, b: np.dtype) -> np.dtype:
    """The type of a variable that is `a` on one path and `b` on another."""
    return np.promote_types(a, b)
