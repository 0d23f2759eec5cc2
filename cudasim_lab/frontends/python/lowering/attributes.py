"""What `x.name` means, for each kind of x."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from enum import EnumType
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from ....ir.types import BOOL, I32
from .. import api
from ..api import Stub
from ..library import METHODS
from ..operations import arrays
from ..operations.constants import as_dtype, lift, ours
from ..operations.emitter import Emitter, closest
from ..types.values import (
    Array,
    Complex,
    Member,
    Method,
    Range,
    Record,
    Scalar,
    Slice,
    Static,
    Tuple,
    Value,
    Vector,
    Walk,
    part_type,
    text_of,
)
from . import advice

_LIMITS = {"bits", "eps", "epsneg", "iexp", "machep", "max", "maxexp", "min", "minexp", "negep"}
_LIMITS |= {"nexp", "nmant", "precision", "resolution", "tiny"}
_OF_ARRAYS = ("shape", "strides", "ndim", "size", "dtype", "itemsize", "nbytes", "T", "flat")


def attribute(e: Emitter, owner: Value, name: str) -> Value:
    if isinstance(owner, Static):
        return _of_object(e, owner, name)
    if isinstance(owner, Record):
        return arrays.load(e, arrays.named_field(e, owner, name))
    if isinstance(owner, Array) and (value := _of_array(e, owner, name)) is not None:
        return value
    fields = _fields(e, owner)
    if name in fields:
        return fields[name]
    methods = METHODS.get(type(owner), {})
    if name in methods:
        return Method((owner,), name, methods[name])
    if isinstance(owner, Array):
        advice.check_array_attribute(e, owner, name)
        _refuse(e, owner, name, [*_OF_ARRAYS, *methods, *(owner.dtype.names or ())])
    if isinstance(owner, Scalar):
        advice.check_number_attribute(e, owner, name)
    _refuse(e, owner, name, [*fields, *methods])


def _refuse(e: Emitter, owner: Value, name: str, known: Iterable[str]) -> NoReturn:
    known = sorted(choice for choice in known if not choice.startswith("_"))
    text, guess = e.quote(0), closest(name, known)
    if guess:
        help = f"did you mean `{text}.{guess}`?"
    elif known and (len(known) <= 16 or isinstance(owner, Array)):
        help = f"it has {', '.join(f'`.{choice}`' for choice in known)}"
    else:
        help = "check the spelling" if known else f"leave out `.{name}`"
    what = "" if isinstance(owner, Static) else f", which is {owner.describe()},"
    span = e.span()
    at = replace(span, start=span.end - len(name)) if span and span.text.endswith(name) else None
    e.refuse(f"`{text}`{what} has no `{name}`", help, at)


def _fields(e: Emitter, owner: Value) -> dict[str, Value]:
    match owner:
        case Scalar() if owner.dtype != BOOL:
            return {"real": e.convert(owner, owner.dtype), "imag": e.constant(0, owner.dtype)}
        case Complex():
            names: Iterable[str] = ("real", "imag")
        case Tuple():
            names = owner.fields
        case Vector():
            names = "xyzw"
        case Member():
            names = ("value",)
        case Range():
            names = ("start", "stop", "step")
        case Slice():
            pairs = zip(("start", "stop", "step"), owner.items, (0, 2**63 - 1, 1), strict=True)
            return {k: x if isinstance(x, Scalar) else e.constant(n) for k, x, n in pairs}
        case _:
            return {}
    return dict(zip(names, owner.items, strict=False))


def _of_array(e: Emitter, array: Array, name: str) -> Value | None:
    match name:
        case "shape":
            return Tuple(array.shape)
        case "strides":
            return Tuple(array.strides)
        case "ndim":
            return e.constant(array.ndim)
        case "size":
            return arrays.size(e, array.shape)
        case "itemsize":
            return e.constant(array.dtype.itemsize)
        case "nbytes":
            return e.op("mul", arrays.size(e, array.shape), array.dtype.itemsize)
        case "dtype":
            return Static(array.dtype)
        case "T":
            return array.transposed()
        case "flat":
            return Walk((array,), "flat")
        case "real" if array.dtype.kind in "iuf":
            return array
        case "real" | "imag" if array.dtype.kind == "c":
            part = part_type(array.dtype)
            address = e.op("add", array.address, part.itemsize * (name == "imag"))
            return replace(array, items=(address, *array.items[1:]), dtype=part, layout="A")
    if name in (array.dtype.names or ()):
        return arrays.load(e, arrays.field(e, array, name))
    return None


def _of_object(e: Emitter, owner: Static, name: str) -> Value:
    thing = owner.thing
    if isinstance(thing, Stub) and thing.path in api.DIM3 and name in ("x", "y", "z"):
        return e.special(f"{thing.path}.{name}", I32)
    if text_of(owner) is not None and hasattr(str, name):
        advice.refuse_string_method(e, name)
    if isinstance(thing, np.dtype):
        known = {"type": thing.type, "kind": thing.kind}
        return Static(known[name]) if name in known else _refuse(e, owner, name, known)
    if isinstance(thing, np.finfo | np.iinfo) and name in _LIMITS and hasattr(thing, name):
        return lift(e, getattr(thing, name))
    if thing is sys.modules.get("numba.cuda") is not None and name in api.__all__:
        return lift(e, getattr(api, name))
    found = ours(_read(thing, name))
    if isinstance(thing, ModuleType | Stub | EnumType):
        if found is _MISSING:
            advice.check_module_attribute(e, thing, name)
            _refuse(e, owner, name, _public_names(thing))
    elif not isinstance(found, Stub | ModuleType):
        if thing is None or as_dtype(thing) is not None:
            _refuse(e, owner, name, ())
        e.refuse(
            f"`{e.quote(0)}` is a Python object, which a kernel cannot look inside",
            f"copy `{e.quote()}` to a variable before the kernel, or pass it as an argument",
            0,
        )
    return lift(e, found, e.quote())


_MISSING = object()


def _read(thing: Any, name: str) -> Any:
    try:
        return getattr(thing, name)
    except Exception:  # a property or a module's __getattr__ may raise anything
        return _MISSING


def _public_names(thing: Any) -> Iterable[str]:
    if isinstance(thing, EnumType):
        return thing.__members__
    return thing.members if isinstance(thing, Stub) else dir(thing)
