"""The NumPy ufuncs that numba.cuda allows: on numbers, or on arrays with one for the result."""

import math
from collections.abc import Sequence

import numpy as np

from ....ir.types import BOOL, F16, F64
from ..operations import arrays, operators
from ..operations.emitter import Emitter
from ..types.values import Array, Complex, Scalar, Value
from . import builtin, complex_prelude, mathematics
from .registry import register

_MATH = {
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "hypot")},
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
    **{name: name for name in ("log", "log2", "log10")},
}
_PLAIN = {
    "bitwise_and": "and",
    "bitwise_or": "or",
    "bitwise_xor": "xor",
    "left_shift": "shl",
    "right_shift": "shr",
    "fmax": "max",
    "fmin": "min",
}
_SYMBOLS = {
    "greater": ">",
    "greater_equal": ">=",
    "less": "<",
    "less_equal": "<=",
    "equal": "==",
    "not_equal": "!=",
    "divide": "/",
}
_FACTORS = {
    **dict.fromkeys(("deg2rad", "radians"), math.pi / 180),
    **dict.fromkeys(("rad2deg", "degrees"), 180 / math.pi),
}
_OTHERS = ("logical_and", "logical_or", "logical_xor", "logical_not", "maximum", "minimum")


def _loop_types(e: Emitter, ufunc: np.ufunc, given: Sequence[np.dtype]) -> list[np.dtype]:
    """The first of the ufunc's loops that fits. Beside a float, any integer fits any float."""
    mixed = {dtype.kind in "iu" for dtype in given if dtype.kind != "b"} == {True, False}
    for loop in ufunc.types if F16 not in given else ():
        letters = loop.partition("->")[0]
        if not set(letters) & set("egGmMO"):
            types = [np.dtype(np.dtype(letter).name) for letter in letters]
            if all(
                np.can_cast(a, b) or (mixed and a.kind in "iu" and b.kind in "fc")
                for a, b in zip(given, types, strict=True)
            ):
                return types
    names = " and ".join(dtype.name for dtype in given)
    e.refuse(f"{e.callee} does not work on {names}", "convert the arguments first")


def _on_numbers(e: Emitter, ufunc: np.ufunc, values: Sequence[Value]) -> Value:
    name = ufunc.__name__
    numbers = [e.number(value, e.callee, k) for k, value in enumerate(values)]
    types = _loop_types(e, ufunc, [number.dtype for number in numbers])
    numbers = [e.cast(number, dtype) for number, dtype in zip(numbers, types, strict=True)]
    if name.startswith("logical"):
        tests = [operators.truth(e, number) for number in numbers]
        return e.op("eq", tests[0], 0) if name == "logical_not" else e.op(name[8:], *tests)
    if name == "conjugate":
        return builtin.conjugate(e, numbers[0])
    if name == "isnan":
        return operators.binary(e, "!=", numbers[0], numbers[0])
    if isinstance(numbers[0], Complex) and name not in ("equal", "not_equal", "divide"):
        return _on_complex(e, name, numbers[0])
    if name in _SYMBOLS:
        return operators.binary(e, _SYMBOLS[name], *numbers)
    x, *rest = (e.real(number, e.callee) for number in numbers)
    if name in _FACTORS:
        return mathematics.scale(_FACTORS[name], e, x)
    if name == "invert":
        return e.op("eq", x, 0) if x.dtype == BOOL else e.op("not", x)
    if name in ("maximum", "minimum"):
        y = rest[0]
        return e.select(e.op("ne", x, x), x, e.select(e.op("ne", y, y), y, e.op(name[:3], x, y)))
    return e.op(_MATH.get(name) or _PLAIN[name], x, *rest)


def _on_complex(e: Emitter, name: str, z: Complex) -> Value:
    if name == "log2":
        return e.call_library(complex_prelude.log_to_base, z, e.cast(e.constant(2, F64), z.dtype))
    if name not in _MATH:
        e.not_simulated(f"{e.callee} of complex numbers", "compare their parts")
    result = e.call_library(getattr(complex_prelude, _MATH[name]), z)
    return e.cast(e.number(result, e.callee), z.dtype)


def _apply(ufunc: np.ufunc, e: Emitter, *arguments: Value) -> Value:
    inputs, outputs = arguments[: ufunc.nin], arguments[ufunc.nin :]
    if len(inputs) < ufunc.nin or len(outputs) > 1:
        form = ", ".join("xy"[: ufunc.nin])
        e.refuse(f"{e.callee} cannot take {len(arguments)} arguments", f"give it `{form}`")
    if not outputs:
        for at in (k for k, value in enumerate(inputs) if isinstance(value, Array)):
            e.refuse(
                f"{e.callee} of a whole array makes a new one, and a kernel cannot allocate memory",
                f"give it one element, as in `{e.quote(at)}[i]`, or an array for the result too",
                at,
            )
        return _on_numbers(e, ufunc, inputs)
    (out,) = outputs
    if not isinstance(out, Array) or any(
        isinstance(x, Array) and x.ndim > out.ndim for x in inputs
    ):
        needs = f"the last argument of {e.callee} must be an array that can hold the result"
        e.refuse(needs, "leave it out to compute with single numbers", ufunc.nin)
    with e.repeat(arrays.size(e, out.shape)) as position:
        indices = arrays.unravel(e, position, out.shape)
        result = _on_numbers(e, ufunc, [_broadcast(e, value, indices) for value in inputs])
        dtype = e.number(result, e.callee).dtype
        if not np.can_cast(dtype, out.dtype, "same_kind"):
            headline = f"{e.callee} gives {dtype}, which `{out.name}` cannot hold"
            e.refuse(headline, f"give it an array of {dtype} for the result", ufunc.nin)
        arrays.store(e, arrays.element_at(e, out, indices), result)
    return out


def _broadcast(e: Emitter, value: Value, indices: list[Scalar]) -> Value:
    if not isinstance(value, Array):
        return value
    pairs = zip(indices[len(indices) - value.ndim :], value.shape, strict=True)
    own = [e.select(e.op("ne", length, 1), index, 0) for index, length in pairs]
    return arrays.load(e, arrays.element_at(e, value, own))


for _name in (*_MATH, *_PLAIN, *_SYMBOLS, *_FACTORS, *_OTHERS, "invert", "isnan", "conjugate"):
    register(getattr(np, _name), _apply, getattr(np, _name))
