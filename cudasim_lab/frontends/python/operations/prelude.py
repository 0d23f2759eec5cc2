"""Operations that need a branch or a loop, written as device functions.

The front end compiles these in place, as part of the user's expression. Python never runs them.
`type(x)(...)` keeps a result in the precision of `x`.
"""

import math
from typing import Any

import numpy as np

from .. import api


def _rest(a: Any, b: Any) -> Any:
    """A GPU's `%` starts from the rounded quotient. It is not exact, as `math.fmod` is."""
    return api.fma(-math.trunc(a / b), b, a)


def float_mod(a: Any, b: Any) -> Any:
    """The remainder takes the divisor's sign."""
    rest = _rest(a, b)
    if rest == 0:
        return math.copysign(rest, b)
    return rest + b if (b < 0) != (rest < 0) else rest


def float_floordiv(a: Any, b: Any) -> Any:
    if b == 0:
        return a / b
    one = type(a)(1)
    rest = _rest(a, b)
    quotient = (a - rest) / b
    if rest != 0 and (b < 0) != (rest < 0):
        quotient -= one
    if quotient == 0:
        return math.copysign(quotient, a / b)
    # The division may have left the quotient just short of a whole number.
    whole = math.floor(quotient)
    return whole + one if quotient - whole > 0.5 else whole


def _by_squaring(base: Any, exponent: Any) -> Any:
    result = type(base)(1)
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        base *= base
    return result


def float_power(base: Any, exponent: Any) -> Any:
    if abs(float(exponent)) > 0x10000:
        return type(base)(math.pow(float(base), float(exponent)))
    return repeated_product(base, exponent)


def repeated_product(base: Any, exponent: Any) -> Any:
    result = _by_squaring(base, abs(np.int64(exponent)))
    return type(base)(1.0 / result) if exponent < 0 else result


def integer_power(base: Any, exponent: Any) -> Any:
    if exponent < 0 and abs(base) != 1:
        return type(base)(-(2**63) if base == 0 else 0)
    if abs(float(exponent)) > 0x10000:
        return type(base)(math.pow(float(base), float(exponent)))
    return _by_squaring(base, abs(np.int64(exponent)))


def complex_divide(a: Any, b: Any) -> Any:
    """Smith's method, which avoids squaring the divisor."""
    if b.real == 0 and b.imag == 0:
        raise ZeroDivisionError("complex division by zero")
    if abs(b.real) >= abs(b.imag):
        ratio = b.imag / b.real
        scale = b.real + b.imag * ratio
        return complex((a.real + a.imag * ratio) / scale, (a.imag - a.real * ratio) / scale)
    ratio = b.real / b.imag
    scale = b.real * ratio + b.imag
    return complex((a.real * ratio + a.imag) / scale, (a.imag * ratio - a.real) / scale)


def complex_power(a: Any, b: Any) -> Any:
    if b == 0:
        return type(a)(1)
    if a.real == 0 and b.real == 0:
        return type(a)(0)
    radius, angle = math.hypot(a.real, a.imag), math.atan2(a.imag, a.real)
    length, phase = math.pow(radius, b.real), angle * b.real
    if b.imag != 0:
        length /= math.exp(angle * b.imag)
        phase += b.imag * math.log(radius)
    return complex(length * math.cos(phase), length * math.sin(phase))


def round_to_digits(x: Any, digits: Any) -> Any:
    if math.isinf(x) or math.isnan(x):
        return x
    if digits < 0:
        unit = 10.0**-digits
        return type(x)(_nearest(x / unit) * unit)
    # 1e22 is the largest power of ten that a float64 holds exactly.
    first, second = (10.0 ** (digits - 22), 1e22) if digits > 22 else (10.0**digits, 1.0)
    scaled = x * first * second
    return x if math.isinf(scaled) else type(x)(_nearest(scaled) / second / first)


def _nearest(x: Any) -> Any:
    whole = round(x)
    return 2.0 * round(x / 2.0) if abs(x - whole) == 0.5 else float(whole)


def in_array(item: Any, array: Any) -> Any:
    found = False
    for value in array.flat:
        if value == item:
            found = True
            break
    return found


def in_range(item: Any, start: Any, stop: Any, step: Any) -> Any:
    inside = start <= item < stop if step > 0 else stop < item <= start
    return inside and (item - start) % step == 0


def position_in(items: Any, wanted: Any) -> Any:
    for k, item in enumerate(items):
        if item == wanted:
            return k
    raise ValueError("tuple.index(x): x not in tuple")


def total(items: Any, start: Any) -> Any:
    for item in items:
        start += item
    return start


def product(items: Any, start: Any) -> Any:
    for item in items:
        start *= item
    return start


def extreme(items: Any, best: Any, better: Any) -> Any:
    """`better` is min or max."""
    for item in items:
        best = better((best, item))
    return best


def position_of_extreme(array: Any, beats: Any) -> Any:
    """As in NumPy, the first NaN wins."""
    if array.size == 0:
        raise ValueError("argmin() or argmax() of an empty sequence")
    best, position = array.flat[0], 0
    for k, value in enumerate(array.flat):
        if value != value:
            return k
        if beats(value, best):
            best, position = value, k
    return position


def count_nonzero(array: Any) -> Any:
    count = 0
    for value in array.flat:
        count += value != 0
    return count


def insertion_point(array: Any, item: Any, after_equals: Any) -> Any:
    """As in NumPy, a NaN sorts last."""
    low, high = 0, array.size
    while low < high:
        middle = (low + high) // 2
        other = array[middle]
        before = other < item or (item != item and other == other)
        if before or (after_equals and (other == item or item != item)):
            low = middle + 1
        else:
            high = middle
    return low


def variance(array: Any) -> Any:
    mean, squares = array.mean(), 0.0
    for value in array.flat:
        distance = value - mean
        squares += (distance * distance.conjugate()).real
    return squares / array.size


def scaled_erfc(x: Any) -> Any:
    """exp(x * x) * erfc(x). Past 20, where erfc nears underflow, it is a continued fraction."""
    if not x > 20:
        square = x * x
        return math.exp(square) * math.erfc(x) * (1 + api.fma(x, x, -square) if x > -27 else 1.0)
    fraction = x
    for k in range(12, 0, -1):
        fraction = x + k / 2 / fraction
    return 1 / math.sqrt(math.pi) / fraction


def inverse_erf(y: Any) -> Any:
    """By Newton's method. Near 1 and -1, it is 1 - |y| that holds the precision."""
    if not abs(y) < 0.5:
        return math.copysign(_tail_of_erfc(1 - abs(y)), y)
    x = y
    for _ in range(5):
        x -= (math.erf(x) - y) * math.exp(x * x) * math.sqrt(math.pi) / 2
    return x


def inverse_erfc(y: Any) -> Any:
    return _tail_of_erfc(y) if y < 0.5 else inverse_erf(1 - y)


def _tail_of_erfc(y: Any) -> Any:
    """Newton's method on the logarithm, which is nearly a parabola."""
    x = math.sqrt(-math.log(y))
    for _ in range(7 if y > 0 else 0):
        scaled = scaled_erfc(x)
        x += (math.log(scaled) - api.fma(x, x, math.log(y))) * scaled * math.sqrt(math.pi) / 2
    return x
