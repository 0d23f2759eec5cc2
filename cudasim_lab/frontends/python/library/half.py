"""cuda.fp16. A GPU approximates the transcendental functions, so a last bit may differ."""

from ....ir.types import F16, F32
from ..api import fp16
from ..operations.emitter import Emitter
from ..types.values import Scalar, Value
from .registry import implements, register

_BINARY = ("add", "sub", "mul", "div", "max", "min", "eq", "ne", "ge", "gt", "le", "lt")


def _halves(e: Emitter, *values: Value) -> list[Scalar]:
    return e.match(e.callee, ((F16,) * len(values),), *values)


def _unary(op: str, e: Emitter, x: Value, /) -> Value:
    (half,) = _halves(e, x)
    if op not in ("rcp", "rsqrt"):
        return e.op(op, half)
    single = e.convert(half, F32)
    divisor = e.op("sqrt", single) if op == "rsqrt" else single
    return e.convert(e.op("div", e.constant(1, F32), divisor), F16)


def _binary(op: str, e: Emitter, a: Value, b: Value, /) -> Value:
    first, second = _halves(e, a, b)
    if op == "ne":  # unlike !=, false for a NaN
        return e.op("or", e.op("lt", first, second), e.op("gt", first, second))
    return e.op(op, first, second)


for _name in set(fp16.members) - {"hfma"}:
    _op = _name[1:].removesuffix("_approx")
    register(f"fp16.{_name}", _binary if _op in _BINARY else _unary, _op)


@implements("fp16.hfma")
def _fma(e: Emitter, a: Value, b: Value, c: Value, /) -> Value:
    return e.op("fma", *_halves(e, a, b, c))
