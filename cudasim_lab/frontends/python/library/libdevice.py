"""cuda.libdevice. The fast_ functions are computed exactly, where a GPU approximates them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .... import ir
from ....ir.types import F16, F32, F64, I16, I32, I64, U32, U64
from ..libdevice_table import SIGNATURES, TWINS
from ..operations import prelude
from ..operations.emitter import Emitter, as_scalar
from ..types.values import Scalar, Tuple, Value
from . import intrinsics, mathematics
from .registry import register

Formula = Callable[..., Value]

_TYPES = {"f": F32, "d": F64, "h": I16, "i": I32, "q": I64}
_C_TYPES = {"float": F32, "double": F64, "int": I32, "uint": U32, "ll": I64, "ull": U64}
_ROUNDINGS = {"rn": "rint", "rz": "trunc", "ru": "ceil", "rd": "floor"}

# The IR's operation, where it has one under another name.
_RENAMED = {
    **{"fabs": "abs", "llabs": "abs", "tgamma": "gamma", "nearbyint": "rint", "llrint": "rint"},
    **{"llround": "round", "fmax": "max", "fmin": "min", "llmax": "max", "llmin": "min"},
    **{"brevll": "brev", "clzll": "clz", "popcll": "popc", "mul64hi": "mulhi"},
    **{"fast_fdividef": "div", "fmaf_rn": "fma", "fma_rn": "fma"},
    **{f"{size}{op}_rn": op for size in "fd" for op in ("add", "sub", "mul", "div", "sqrt")},
    **{f"fast_{op}f": op for op in ("sin", "cos", "tan", "exp", "exp10", "pow")},
    **{f"fast_{op}f": op for op in ("log", "log2", "log10")},
}


def _reciprocal(e: Emitter, x: Scalar) -> Scalar:
    return e.op("div", e.constant(1, x.dtype), x)


def _of_pi_times(op: str, e: Emitter, x: Scalar) -> Scalar:
    """Whole half turns are taken off exactly, so that sinpi(1) is 0."""
    wide = e.convert(x, F64)
    turns = e.op("rint", wide)
    rest = e.op("sub", wide, turns)
    rest = rest if op == "sin" else e.op("sub", e.constant(0.5, F64), e.op("abs", rest))
    sine = e.op("sin", e.op("mul", rest, math.pi))
    odd = e.op("ne", e.op("fmod", turns, 2), 0)
    return e.convert(e.select(odd, e.op("sub", e.constant(0, F64), sine), sine), x.dtype)


def _halved_sum(extra: int, e: Emitter, a: Scalar, b: Scalar) -> Scalar:
    return e.op("shr", e.op("add", e.op("add", e.convert(a, I64), b), extra), 1)


def _distance_plus(e: Emitter, a: Scalar, b: Scalar, c: Scalar) -> Scalar:
    return e.op("add", e.op("abs", e.op("sub", e.convert(a, I64), b)), c)


def _product_of_24_bits(e: Emitter, a: Scalar, b: Scalar) -> Scalar:
    return e.op("mul", *(e.op("shr", e.op("shl", x, 8), 8) for x in (a, b)))


def _permute_bytes(e: Emitter, x: Scalar, y: Scalar, selector: Scalar) -> Scalar:
    pool, result = _joined(e, y, x), e.constant(0, U64)
    for k in range(4):
        source = e.op("and", e.op("shr", e.convert(selector, U64), 4 * k), 7)
        byte = e.op("and", e.op("shr", pool, e.op("mul", source, 8)), 0xFF)
        result = e.op("or", result, e.op("shl", byte, 8 * k))
    return result


def _joined(e: Emitter, high: Scalar, low: Scalar) -> Scalar:
    return e.op("or", e.op("shl", e.convert(high, U64), 32), e.convert(low, U32))


def _sign_bit(e: Emitter, x: Scalar) -> Scalar:
    return e.op("lt", e.op("copysign", e.constant(1, x.dtype), x), 0)


def _both(first: Formula, second: Formula) -> Formula:
    return lambda e, x: Tuple((first(e, x), second(e, x)))


def _operation(op: str) -> Formula:
    return lambda e, *numbers: e.op(op, *numbers)


def _in_float64(function: Callable[..., Any]) -> Formula:
    return lambda e, x: e.call_library(function, e.convert(x, F64))


def _inverse_normal(e: Emitter, p: Scalar) -> Scalar:
    twice = e.op("mul", e.convert(p, F64), 2)
    return e.op("mul", as_scalar(e.call_library(prelude.inverse_erfc, twice)), -(2**0.5))


def _test(name: str) -> Formula:
    return lambda e, x: mathematics.classify(name, e, x)


_FORMULAS: dict[str, Formula] = {
    **dict.fromkeys(
        ("rsqrt", "frsqrt_rn"), lambda e, x: _reciprocal(e, e.op("sqrt", e.convert(x, F64)))
    ),
    **dict.fromkeys(("frcp_rn", "drcp_rn"), _reciprocal),
    **dict.fromkeys(("ldexp", "scalbn"), mathematics.ldexp),
    **dict.fromkeys(("sincos", "fast_sincosf"), _both(_operation("sin"), _operation("cos"))),
    **dict.fromkeys(("isnand", "isnanf"), _test("isnan")),
    **dict.fromkeys(("isinfd", "isinff"), _test("isinf")),
    **dict.fromkeys(("isfinited", "finitef"), _test("isfinite")),
    **dict.fromkeys(("signbitd", "signbitf"), _sign_bit),
    **dict.fromkeys(("ffs", "ffsll"), intrinsics.first_set),
    "rcbrt": lambda e, x: _reciprocal(e, e.op("cbrt", x)),
    "sinpi": lambda e, x: _of_pi_times("sin", e, x),
    "cospi": lambda e, x: _of_pi_times("cos", e, x),
    "sincospi": lambda e, x: Tuple((_of_pi_times("sin", e, x), _of_pi_times("cos", e, x))),
    "normcdf": lambda e, x: e.op(
        "mul", e.op("erfc", e.op("mul", e.convert(x, F64), -(0.5**0.5))), 0.5
    ),
    "normcdfinv": _inverse_normal,
    "erfinv": _in_float64(prelude.inverse_erf),
    "erfcinv": _in_float64(prelude.inverse_erfc),
    "erfcx": _in_float64(prelude.scaled_erfc),
    "fdim": lambda e, x, y: e.select(e.op("le", x, y), e.constant(0, x.dtype), e.op("sub", x, y)),
    "saturatef": lambda e, x: e.op("min", e.op("max", x, 0), 1),
    "powi": lambda e, x, n: e.call_library(prelude.repeated_product, x, n),
    "ilogb": lambda e, x: e.select(
        e.op("ne", x, x), e.constant(-math.inf, x.dtype), e.op("logb", x)
    ),
    "frexp": mathematics.frexp,
    "modf": mathematics.modf,
    "hadd": lambda e, a, b: _halved_sum(0, e, a, b),
    "rhadd": lambda e, a, b: _halved_sum(1, e, a, b),
    "sad": _distance_plus,
    "mul24": _product_of_24_bits,
    "byte_perm": _permute_bytes,
    "float_as_int": lambda e, x: e.bitcast(x, I32),
    "int_as_float": lambda e, x: e.bitcast(x, F32),
    "double_as_longlong": lambda e, x: e.bitcast(x, I64),
    "longlong_as_double": lambda e, x: e.bitcast(x, F64),
    "double2loint": lambda e, x: e.bitcast(x, I64),
    "double2hiint": lambda e, x: e.op("shr", e.bitcast(x, I64), 32),
    "hiloint2double": lambda e, high, low: e.bitcast(_joined(e, high, low), F64),
    "float2half_rn": lambda e, x: e.bitcast(e.convert(x, F16), I16),
    "half2float": lambda e, x: e.bitcast(x, F16),
}


def formula_for(name: str) -> Formula | None:
    """None for Bessel functions, remquo, and arithmetic with directed rounding."""
    name = TWINS.get(name, name)
    if name in _FORMULAS:
        return _FORMULAS[name]
    if (op := _RENAMED.get(name, name)) in ir.OPERATIONS:
        return _operation(op)
    source, _, rest = name.partition("2")
    target, _, rounding = rest.partition("_")
    if source in _C_TYPES and target in _C_TYPES:
        before, after = _C_TYPES[source], _C_TYPES[target]
        if after.kind != "f":
            return lambda e, x: e.convert(e.op(_ROUNDINGS[rounding], x), after)
        return (lambda e, x: e.convert(x, before)) if rounding == "rn" else None
    if name[0] == "u" and (signed := formula_for(name[1:])):
        return lambda e, *numbers: signed(
            e, *(e.convert(x, np.dtype(f"u{x.dtype.itemsize}")) for x in numbers)
        )
    return None


def _call(name: str, e: Emitter, *arguments: Value) -> Value:
    takes, gives = ([_TYPES[letter] for letter in side] for side in SIGNATURES[name].split(">"))
    if len(arguments) != len(takes):
        form = ", ".join(dtype.name for dtype in takes)
        e.refuse(f"{e.callee} cannot take {len(arguments)} arguments", f"give it ({form})")
    numbers = e.match(e.callee, (tuple(takes),), *arguments)
    formula = formula_for(name)
    if formula is None:
        e.not_simulated(f"`libdevice.{name}`")
    result = formula(e, *numbers)
    if isinstance(result, Scalar) and result.dtype != gives[0]:
        return e.convert(result, gives[0])
    return result


for _name in SIGNATURES:
    register(f"libdevice.{_name}", _call, _name)
