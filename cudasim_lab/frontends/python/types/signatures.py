"""Numba's type objects and signatures, to and from the IR's types."""

import ast
from collections import namedtuple
from typing import Any

import numpy as np
from numba.core import types
from numba.np import numpy_support

from .... import ir
from ....diagnostics import CompileError, NotSimulatedError
from ....ir.types import EnumType


def is_numba_type(thing: Any) -> bool:
    """numba-cuda has its own copy of each of Numba's type classes, so go by name."""
    return any(
        base.__name__ == "Type" and base.__module__.startswith("numba.")
        for base in type(thing).__mro__
    )


def from_numba_type(kind: Any) -> ir.Type:
    families = {base.__name__ for base in type(kind).__mro__}
    if "Array" in families:
        dtype = from_numba_type(kind.dtype)
        if isinstance(dtype, np.dtype):
            return ir.ArrayType(dtype, kind.ndim, kind.layout, not kind.mutable)
    elif families & {"Number", "Boolean"}:
        return np.dtype(kind.name)
    elif "Record" in families:
        return np.dtype(kind.dtype)
    elif "EnumMember" in families:
        return EnumType(from_numba_type(kind.dtype), kind.instance_class)
    elif "BaseTuple" in families:
        return ir.TupleType(tuple(map(from_numba_type, kind)), tuple(getattr(kind, "fields", ())))
    elif "NoneType" in families:
        return ir.NoneType()
    elif "CPointer" in families and isinstance(dtype := from_numba_type(kind.dtype), np.dtype):
        return ir.PointerType(dtype)
    elif not is_numba_type(kind):
        raise CompileError.also(TypeError)(
            f"a signature is made of Numba's types, and {kind!r} is not one\n"
            'help: write it as a string, such as "void(float32[:], int32)"'
        )
    raise NotSimulatedError(f"the type {kind} is not simulated")


def to_numba_type(kind: ir.Type) -> Any:
    match kind:
        case ir.ArrayType(dtype, ndim, layout, readonly):
            return types.Array(to_numba_type(dtype), ndim, layout, readonly=readonly)
        case ir.TupleType(items, fields):
            named = namedtuple("Named", fields, rename=True) if fields else None  # type: ignore[misc]
            return types.BaseTuple.from_types(list(map(to_numba_type, items)), named)
        case EnumType(value, enum):
            family = types.IntEnumMember if issubclass(enum, int) else types.EnumMember
            return family(enum, to_numba_type(value))
        case ir.NoneType():
            return types.none
        case ir.PointerType(dtype):
            return types.voidptr if dtype is None else types.CPointer(to_numba_type(dtype))
    return types.float16 if kind == np.float16 else numpy_support.from_dtype(kind)


def parse_signature(signature: Any) -> tuple[ir.Type | None, tuple[ir.Type, ...]]:
    """The result's type, which is None if it is not given, and the arguments' types.

    >>> parse_signature("int32(float32)")
    (dtype('int32'), (dtype('float32'),))
    """
    parsed = _evaluate(signature) if isinstance(signature, str) else signature
    if isinstance(parsed, tuple):
        return None, tuple(map(from_numba_type, parsed))
    if not hasattr(parsed, "return_type"):
        raise CompileError.also(TypeError)(
            f"{signature!r} is not a signature\n"
            'help: give the result and then the arguments, such as "void(float32[:], int32)"'
        )
    result = None if parsed.return_type is None else from_numba_type(parsed.return_type)
    return result, tuple(map(from_numba_type, parsed.args))


def _evaluate(text: str) -> Any:
    """As in Numba, the text is a Python expression over the names in numba.types."""
    try:
        tree = ast.parse(text.strip(), mode="eval")
        return eval(compile(tree, "<signature>", "eval"), {}, vars(types))
    except Exception as error:
        raise CompileError.also(TypeError)(
            f"the signature {text!r} cannot be read: {error}\n"
            'help: use Numba\'s names for types, such as "void(float32[:], int32)"'
        ) from None
