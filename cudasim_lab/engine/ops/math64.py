"""SIMD forms of float64 math functions, to within 1 unit in the last place.

Each reduces its argument to a small range, and sums a Taylor series there. The leading terms are
kept as pairs of floats, a value and its rounding error, so that the answer is rounded only once.
That also makes exact answers, such as pow(10, 3), come out exact.
"""

import math
from collections.abc import Callable
from decimal import Context
from fractions import Fraction

from .simd import (
    Answer,
    Formula,
    Vector,
    clamp,
    copysign,
    nearest,
    polynomial,
    power_of_two,
    to_float,
    where,
)

Pair = tuple[Vector, Vector]  # stands for their exact sum


def _pieces(constant: Fraction, count: int) -> list[float]:
    """Floats that add up to it. All but the last have 32 bits, so small multiples are exact."""
    if count == 1:
        return [float(constant)]
    fraction, exponent = math.frexp(constant)
    piece = math.ldexp(round(fraction * 2**32), exponent - 32)
    return [piece, *_pieces(constant - Fraction(piece), count - 1)]


_LN2 = _pieces(Fraction(Context(prec=50).ln(2)), 2)
HALF_PI = _pieces(Fraction("3.14159265358979323846264338327950288419716939937510") / 2, 3)
LARGEST_ANGLE = 2.0**20  # whose multiples of those pieces are exact
_LOG2_E = 1 / (_LN2[0] + _LN2[1])
_LARGEST_EXPONENT = 700  # beyond which exp nears the ends of float64
_SQRT_HALF_BITS = (1021 << 52) + int(math.sqrt(0.5) * 2**53)


def _sum(x: Vector, y: Vector) -> Pair:
    total = x + y
    from_y = total - x
    return total, (x - (total - from_y)) + (y - from_y)


def _ordered_sum(large: Vector, small: Vector) -> Pair:
    total = large + small
    return total, (large - total) + small


def _halves(x: Vector) -> Pair:
    """Two floats of 26 bits, whose products are exact."""
    spread = x * (2**27 + 1)
    high = spread - (spread - x)
    return high, x - high


def _product(x: Vector, y: Vector) -> Pair:
    (a, b), (c, d), product = _halves(x), _halves(y), x * y
    return product, (a * c - product) + a * d + b * c + b * d


def _quotient(top: Pair, bottom: Pair) -> Pair:
    reciprocal = 1 / bottom[0]
    guess = top[0] * reciprocal
    back, error = _product(guess, bottom[0])
    return guess, ((top[0] - back) - error + top[1] - guess * bottom[1]) * reciprocal


def _series(x: Vector, coefficients: list[float]) -> Vector:
    """The largest term is added last, which loses least."""
    return coefficients[0] + x * polynomial(x, coefficients[1:])


def _exp_parts(x: Vector, extra: Vector | None = None) -> tuple[Vector, Vector, Vector]:
    """exp(x + extra) is scale * (1 + r + rest)."""
    k, exponent = nearest(x * _LOG2_E)
    low = k * -_LN2[1]
    r, error = _sum(x - k * _LN2[0], low if extra is None else low + extra)
    rest = r * r * _series(r, [1 / math.factorial(n) for n in range(2, 15)])
    return power_of_two(exponent), r, rest + error * (1 + r)


def _exp(x: Vector, extra: Vector | None = None) -> Vector:
    scale, r, rest = _exp_parts(x, extra)
    high, low = _ordered_sum(r.like(1), r)
    return scale * (high + (low + rest))


def exp(x: Vector) -> Answer:
    vanishes = x < -746
    return where(vanishes, 0, _exp(x)), vanishes | (abs(x) < _LARGEST_EXPONENT)


def tanh(x: Vector) -> Answer:
    """(e - 1) / (e + 1), where e is exp(2x)."""
    scale, r, rest = _exp_parts(clamp(2 * abs(x), 0, 40))
    high, low = _sum(scale - 1, scale * r)
    top = _ordered_sum(high, low + scale * rest)
    high, low = _sum(top[0], x.like(2))
    high, low = _quotient(top, (high, low + top[1]))
    return copysign(high + low, x), (abs(x) > 2.0**-900) | (x == 0)


def split_exponent(x: Vector) -> Pair:
    """k and m, where x is 2**k * m, and m is from sqrt(1/2) to sqrt(2)."""
    k = ((x.bits() + ((1023 << 52) - _SQRT_HALF_BITS)) >> 52) - 1023
    return to_float(k), (x.bits() - (k << 52)).as_float64()


def _log_parts(x: Vector) -> tuple[Vector, Vector, Vector]:
    """log(x) as a pair, then the part of it that has only a float's precision."""
    k, m = split_exponent(x)
    # log(m) = 2 (s + s**3 / 3 + s**5 / 5 + ...), where s = (m - 1) / (m + 1).
    s, error = _quotient((m - 1, m.like(0)), _ordered_sum(m.like(1), m))
    square = s * s
    tail = s * square * _series(square, [2 / n for n in range(3, 25, 2)])
    high, low = _ordered_sum(k * _LN2[0], 2 * s)
    return *_ordered_sum(high, tail + (low + k * _LN2[1] + 2 * error * (1 + square))), tail


def _is_normal(x: Vector) -> Vector:
    return (x >= 2.0**-1022) & (x < math.inf)


def log(x: Vector) -> Answer:
    return _log_parts(x)[0], _is_normal(x)


def signed_power(magnitude: Vector, x: Vector, y: Vector) -> Vector:
    """pow(x, y), given pow(abs(x), y)."""
    whole, half = y.llvm("trunc"), y * 0.5
    odd = (whole == y) & (half.llvm("trunc") != half)
    return where((x < 0) & (whole != y), math.nan, where(odd, copysign(magnitude, x), magnitude))


def power(x: Vector, y: Vector) -> Answer:
    high, low, tail = _log_parts(abs(x))
    exponent, error = _product(y, high)
    value = signed_power(_exp(exponent, error + y * low), x, y)
    # y magnifies the error in the logarithm's tail.
    sure = _is_normal(abs(x)) & (abs(exponent) < _LARGEST_EXPONENT) & (abs(y * tail) < 1 / 32)
    return where(y == 2, x * x, value), (value == value) & (sure | (y == 2))


def _sine(x: Vector, quarter_turns: int) -> Answer:
    k, quadrant = nearest(x * (2 / math.pi))
    r, error = _sum(x - k * HALF_PI[0], k * -HALF_PI[1])
    r, error = _ordered_sum(r, error - k * HALF_PI[2])
    square, square_error = _product(r, r)
    terms = [(-1) ** (n // 2) / math.factorial(n) for n in range(19)]
    high, low = _ordered_sum(r.like(1), square * -0.5)
    sine = r + (error * high + r * square * _series(square, terms[3::2]))
    low -= 0.5 * square_error + r * error
    cosine = high + (low + square * square * _series(square, terms[4::2]))

    quadrant += quarter_turns
    value = where((quadrant & 1) == 0, sine, cosine)
    value = (value.bits() ^ (quadrant >> 1 << 63)).as_float64()
    # Very near to a multiple of pi / 2, its three pieces are too few.
    return value, (abs(x) < LARGEST_ANGLE) & (abs(r) >= abs(x) * 2.0**-56)


def sin(x: Vector) -> Answer:
    value, sure = _sine(x, 0)
    return where(x == 0, x, value), sure


def nearest_away(x: Vector) -> Vector:
    """C's round. Adding a whole half would carry the float just below 0.5 up to 1."""
    return (x + copysign(x.like(0.5 - 2**-54), x)).llvm("trunc")


def _formula(function: Callable[..., Answer]) -> Formula:
    def on_words(x: Vector, y: Vector, variant: Vector) -> Answer:
        value, sure = function(*(x.as_float64(), y.as_float64())[: function.__code__.co_argcount])
        return value.bits(), sure

    return on_words


FORMULAS = {
    "exp": _formula(exp),
    "tanh": _formula(tanh),
    "log": _formula(log),
    "pow": _formula(power),
    "sin": _formula(sin),
    "cos": _formula(lambda x: _sine(x, 1)),
    "round": _formula(lambda x: (nearest_away(x), x == x)),
}
