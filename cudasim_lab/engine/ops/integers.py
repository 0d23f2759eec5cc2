"""SIMD forms of integer division, and of the operations on a word's bits."""

from collections.abc import Callable

from .simd import FLAG, Answer, Formula, Vector, nearest, to_float, where

_LOW_HALF = 2**32 - 1


def _division(rounding: str, remainder: bool, unsigned: bool) -> Formula:
    """SIMD can divide only floats. Below 2**51, their error cannot carry one past an integer."""

    def formula(x: Vector, y: Vector, variant: Vector) -> Answer:
        top, bottom = to_float(x), to_float(y)
        quotient = (top / bottom).llvm(rounding)
        _, value = nearest(top - quotient * bottom if remainder else quotient)
        small = (x | y) >> 50 if unsigned else ((x + 2**50) | (y + 2**50)) >> 51
        return value, (small == 0) & (y != 0)

    return formula


def _high_product(x: Vector, y: Vector) -> Vector:
    """Long multiplication, with digits of 32 bits."""
    a, b, c, d = x >> 32, x & _LOW_HALF, y >> 32, y & _LOW_HALF
    middle = a * d + (b * d >> 32)
    return a * c + (middle >> 32) + (b * c + (middle & _LOW_HALF) >> 32)


def _signed_high_product(x: Vector, y: Vector) -> Vector:
    """Read as unsigned, a negative number is 2**64 too large."""
    zero = x.like(0)
    return _high_product(x, y) - where(x < 0, y, zero) - where(y < 0, x, zero)


def _always(function: Callable[[Vector, Vector], Vector]) -> Formula:
    return lambda x, y, variant: (function(x, y), x == x)


def formulas(unsigned: bool) -> dict[str, Formula]:
    return {
        "div": _division("trunc", False, unsigned),
        "rem": _division("trunc", True, unsigned),
        "floordiv": _division("floor", False, unsigned),
        "mod": _division("floor", True, unsigned),
        "mulhi": _always(_high_product if unsigned else _signed_high_product),
        "popc": _always(lambda x, y: x.llvm("ctpop")),
        "clz": _always(lambda x, y: x.llvm("ctlz", FLAG(0))),
        "brev": _always(lambda x, y: x.llvm("bitreverse")),
    }
