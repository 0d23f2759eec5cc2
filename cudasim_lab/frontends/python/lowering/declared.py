"""Types that are given rather than inferred: a kernel's parameters, and explicit signatures."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

import numpy as np

from .... import ir
from ....ir.types import I64, EnumType
from ..operations.emitter import Emitter
from ..operations.merging import Variables, coerce
from ..syntax.source import DeviceFunction
from ..types.promotion import EXACT, IMPOSSIBLE, NUMBERS, SAFE, cost, rating
from ..types.signatures import parse_signature
from ..types.values import (
    NONE,
    Array,
    Complex,
    Member,
    Number,
    Pointer,
    Record,
    Scalar,
    Tuple,
    Value,
    enum_as_int,
    part_type,
)


def from_type(e: Emitter, kind: ir.Type, name: str, words: Iterator[ir.Operand]) -> Value:
    """The value that `words` hold, in the order that the type describes."""
    match kind:
        case ir.ArrayType(dtype, ndim, layout, readonly):
            items = [Scalar(I64, next(words)) for _ in range(1 + 2 * ndim)]
            if ndim and layout != "A":
                items[-1 if layout == "C" else -ndim] = e.constant(dtype.itemsize)
            return Array(tuple(items), dtype, name, readonly, layout=layout)
        case ir.TupleType(kinds, fields):
            names = [f"{name}.{x}" for x in fields] or [f"{name}[{k}]" for k in range(len(kinds))]
            pairs = zip(kinds, names, strict=True)
            return Tuple(tuple(from_type(e, *pair, words) for pair in pairs), fields)
        case EnumType(value, enum):
            return Member((from_type(e, value, name, words),), enum)
        case ir.NoneType():
            return NONE
        case ir.PointerType(np.dtype() as dtype):
            return Pointer((Scalar(I64, next(words)),), dtype, name)
        case np.dtype() if kind.names is not None:
            return Record((Scalar(I64, next(words)),), kind, name)
        case np.dtype() if kind in NUMBERS and kind.kind == "c":
            return Complex(tuple(Scalar(part_type(kind), next(words)) for _ in range(2)))
        case np.dtype() if kind in NUMBERS:
            return Scalar(kind, next(words))
    e.not_simulated(f"the type of `{name}`, {kind},")


def _cost(value: Value, like: Value) -> int:
    value = enum_as_int(value) if isinstance(like, Number) else value
    if isinstance(value, Number) and isinstance(like, Number):
        return cost(value.dtype, like.dtype)
    if isinstance(value, Tuple) and isinstance(like, Tuple) and len(value.items) == len(like.items):
        return max(map(_cost, value.items, like.items), default=EXACT)
    if value.key == like.key:
        return EXACT
    if isinstance(value, Array) and isinstance(like, Array):
        same = (value.dtype, value.ndim) == (like.dtype, like.ndim)
        if same and like.layout in ("A", value.layout) and value.readonly <= like.readonly:
            return SAFE
    return IMPOSSIBLE


def convert_arguments(
    e: Emitter, function: DeviceFunction, arguments: Variables
) -> tuple[Variables, Value | None]:
    """The arguments as the best signature has them, and a value of the result's declared type."""
    if not function.declared_signatures:
        return arguments, None
    given = list(map(e.present, arguments.values()))
    fitting = []
    for signature in function.declared_signatures:
        result, kinds = parse_signature(signature)
        likes = [from_type(e, kind, "", repeat(0)) for kind in kinds]
        costs = list(map(_cost, given, likes))
        if len(likes) == len(given) and IMPOSSIBLE not in costs:
            fitting.append((rating(costs), likes, result))
    if not fitting:
        e.refuse(
            f"{e.callee} is given {', '.join(value.describe() for value in given) or 'nothing'}, "
            "which its signature does not allow",
            "pass what the signature says, or leave the signature out of `@cuda.jit`",
            note=f"it is declared as {' or '.join(map(str, function.declared_signatures))}",
        )
    _, likes, result = min(fitting, key=lambda fit: fit[0])
    converted = (_converted(e, value, like) for value, like in zip(given, likes, strict=True))
    declared = None if result is None else from_type(e, result, "", repeat(e.constant(0).word))
    return dict(zip(arguments, converted, strict=True)), declared


def _converted(e: Emitter, value: Value, like: Value) -> Value:
    if isinstance(value, Array) and isinstance(like, Array):
        return replace(value, layout=like.layout, readonly=like.readonly)
    return coerce(e, value, like)


def convert_result(e: Emitter, value: Value, declared: Value) -> Value:
    value = e.present(value)
    if _cost(value, declared) == IMPOSSIBLE:
        e.refuse(
            f"this returns {value.describe()}, but the signature says {declared.describe()}",
            "return a value of the declared type on every path, or change the signature",
        )
    return _converted(e, value, declared)
