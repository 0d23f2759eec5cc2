"""SIMD forms of float32 math functions, which give exactly what the scalar ones do.

Each estimates its answer in float64, to within `MARGIN`. If everything that near to the estimate
rounds to the same float32, that is the answer. Otherwise, for about one lane in 3,000, the scalar
code decides. A formula gives NaN for an argument that it cannot handle, which has the same effect.
"""

import math
from collections.abc import Callable

import numpy as np

from .math64 import HALF_PI, LARGEST_ANGLE, nearest_away, signed_power, split_exponent
from .simd import (
    SINGLE,
    Answer,
    Formula,
    Vector,
    clamp,
    copysign,
    nearest,
    polynomial,
    power_of_two,
    where,
)

MARGIN = 2.0**-36  # relative
_LN2, _LOG2_E = math.log(2), math.log2(math.e)


def _fitted(
    x: Vector, f: Callable[[float], float], low: float, high: float, error: float = MARGIN / 32
) -> Vector:
    """f(x), by its Chebyshev series from `low` to `high`, less the terms that are below `error`."""
    middle, radius = (low + high) / 2, (high - low) / 2
    chebyshev = np.polynomial.chebyshev
    series = chebyshev.chebinterpolate(np.vectorize(lambda t: f(middle + radius * t)), 31)
    powers = chebyshev.cheb2poly(chebyshev.chebtrim(series, error))
    return polynomial(x - middle, [float(c) / radius**n for n, c in enumerate(powers)])


def _odd(
    x: Vector, f: Callable[[float], float], limit: float, error: float = MARGIN / 32
) -> Vector:
    """As x times a polynomial in its square, an odd function stays accurate near 0."""
    return x * _fitted(x * x, lambda z: f(math.sqrt(z)) / math.sqrt(z), 0, limit**2, error)


def _exp2_parts(x: Vector) -> tuple[Vector, Vector]:
    """2**x is scale * (1 + rest)."""
    x = clamp(x, -300, 300)  # which are as good as infinite to a float32
    k, exponent = nearest(x)
    r = x - k
    return power_of_two(exponent), r * _fitted(r, lambda r: math.expm1(r * _LN2) / r, -0.5, 0.5)


def exp2(x: Vector) -> Vector:
    scale, rest = _exp2_parts(x)
    return scale * (1 + rest)


def exp(x: Vector) -> Vector:
    return exp2(x * _LOG2_E)


def expm1(x: Vector) -> Vector:
    scale, rest = _exp2_parts(x * _LOG2_E)
    return copysign(scale * rest + (scale - 1), x)


def sinh(x: Vector) -> Vector:
    e = expm1(abs(x))
    return copysign(0.5 * (e + e / (e + 1)), x)


def cosh(x: Vector) -> Vector:
    e = exp(x)
    return 0.5 * (e + 1 / e)


def tanh(x: Vector) -> Vector:
    e = expm1(2 * x)
    return e / (e + 2)


def log2(x: Vector) -> Vector:
    k, m = split_exponent(x)
    # pow multiplies this error by as much as 104, so it must be smaller than the others.
    value = k + _odd((m - 1) / (m + 1), lambda s: 2 * _LOG2_E * math.atanh(s), 0.172, MARGIN / 1024)
    return where((x > 0) & (x < math.inf), value, where(x == 0, -math.inf, x.like(math.nan)))


def log1p(x: Vector) -> Vector:
    total = 1 + x
    lost = x - (total - 1)  # which matters only where the logarithm's slope is 1
    return copysign(log2(total) * _LN2 + where(x < 1, lost, x.like(0)), x)


def _sine(x: Vector, quarter_turns: int) -> Vector:
    k, half_turns = nearest(x * (1 / math.pi) + quarter_turns / 2)
    r, multiple = x, 2 * k - quarter_turns
    for piece in HALF_PI:
        r -= multiple * piece
    value = (_odd(r, math.sin, 1.571).bits() ^ (half_turns << 63)).as_float64()
    return where(abs(x) < LARGEST_ANGLE, value, x.like(math.nan))


def sin(x: Vector) -> Vector:
    return where(x == 0, x, _sine(x, 0))


def cos(x: Vector) -> Vector:
    return _sine(x, 1)


def atan2(y: Vector, x: Vector) -> Vector:
    """Reflections and a turn of 45 degrees bring the angle to within 22.5 degrees of 0."""
    steep = abs(y) > abs(x)
    rise, run = where(steep, abs(x), abs(y)), where(steep, abs(y), abs(x))
    turned = rise > run * math.tan(math.pi / 8)
    angle = _odd(where(turned, rise - run, rise) / where(turned, rise + run, run), math.atan, 0.415)
    angle = where(turned, angle + math.pi / 4, angle)
    angle = where(steep, math.pi / 2 - angle, angle)
    return copysign(where(x.bits() < 0, math.pi - angle, angle), y)


def erf(x: Vector) -> Vector:
    return _odd(clamp(x, -4, 4), math.erf, 4, MARGIN / 128)  # erf(4) rounds to 1


def erfc(x: Vector) -> Vector:
    """Divided by exp(-x**2), it is nearly a straight line in t = 1 / (x + 3)."""

    def scaled(t: float) -> float:
        return math.erfc(1 / t - 3) * math.exp((1 / t - 3) ** 2) / t

    size = clamp(abs(x), 0, 11)  # erfc(11) rounds to 0
    t = 1 / (size + 3)
    value = exp(-size * size) * t * _fitted(t, scaled, 1 / 14, 1 / 3)
    return where(x < 0, 2 - value, value)


ESTIMATES: dict[str, Callable[..., Vector]] = {
    **{f.__name__: f for f in (exp, exp2, expm1, sinh, cosh, tanh, log2, log1p, sin, cos)},
    **{f.__name__: f for f in (atan2, erf, erfc)},
    "exp10": lambda x: exp2(x * math.log2(10)),
    "log": lambda x: log2(x) * _LN2,
    "log10": lambda x: log2(x) * math.log10(2),
    "pow": lambda x, y: signed_power(exp2(y * log2(abs(x))), x, y),
    "tan": lambda x: sin(x) / cos(x),
    "atan": lambda x: atan2(x, x.like(1)),
    "asin": lambda x: atan2(x, (1 - x * x).llvm("sqrt")),
    "acos": lambda x: atan2((1 - x * x).llvm("sqrt"), x),
    "cbrt": lambda x: copysign(exp2(log2(abs(x)) * (1 / 3)), x),
    "hypot": lambda x, y: (x * x + y * y).llvm("sqrt"),
    "round": nearest_away,
}


def _formula(function: Callable[..., Vector]) -> Formula:
    def on_words(x: Vector, y: Vector, variant: Vector) -> Answer:
        estimate = function(*(x.as_float32(), y.as_float32())[: function.__code__.co_argcount])
        low, high = ((estimate * (1 + e)).cast("fptrunc", SINGLE) for e in (-MARGIN, MARGIN))
        return low.bits(), low == high

    return on_words


FORMULAS = {name: _formula(function) for name, function in ESTIMATES.items()}
