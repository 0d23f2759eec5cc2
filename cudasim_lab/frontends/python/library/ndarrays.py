"""The methods of arrays, and the NumPy functions that allocate nothing."""

import operator
from dataclasses import replace

import numpy as np

from ....ir.types import BOOL, F64, I64, U64
from ..operations import arrays, operators, prelude
from ..operations.constants import c_strides
from ..operations.emitter import Emitter
from ..types.promotion import unify
from ..types.values import Array, Complex, Number, Scalar, Static, Tuple, Value, Walk, text_of
from .memory import element_type
from .registry import HANDLERS, METHODS, Handler, implements, method, register


def _array(e: Emitter, value: Value) -> Array:
    if not isinstance(value, Array):
        e.wrong_type(value, f"{e.callee} needs an array", 0, "pass an array, or a row of one")
    return value


def _numbers(e: Emitter, value: Value) -> Array:
    array = _array(e, value)
    if array.dtype.kind not in "biufc":
        e.refuse(f"{e.callee} needs numbers, and this is {array.describe()}", "pick one field")
    return array


def _accumulate(name: str, e: Emitter, a: Value, /) -> Value:
    array = _numbers(e, a)
    dtype = {"b": I64, "i": I64, "u": U64}.get(array.dtype.kind, array.dtype)
    start = e.cast(e.constant(name == "prod"), dtype)
    function = prelude.product if name == "prod" else prelude.total
    return e.call_library(function, Walk((array,), "flat"), start)


def _mean(e: Emitter, a: Value, /) -> Value:
    array = _numbers(e, a)
    start = e.cast(e.constant(0), array.dtype if array.dtype.kind in "fc" else F64)
    total = e.call_library(prelude.total, Walk((array,), "flat"), start)
    mean = operators.binary(e, "/", total, arrays.size(e, array.shape))
    return e.cast(e.number(mean, e.callee), unify(array.dtype, F64))


def _spread(name: str, e: Emitter, a: Value, /) -> Value:
    variance = e.real(e.call_library(prelude.variance, _numbers(e, a)), e.callee)
    return e.op("sqrt", variance) if name == "std" else variance


def _count_nonzero(name: str, e: Emitter, a: Value, /) -> Value:
    if isinstance(a, Number):
        return e.convert(operators.truth(e, a), I64 if name == "count" else BOOL)
    array = _numbers(e, a)
    count = e.real(e.call_library(prelude.count_nonzero, array), e.callee)
    if name == "all":
        return e.op("eq", count, arrays.size(e, array.shape))
    return e.op("ne", count, 0) if name == "any" else count


def _position(name: str, e: Emitter, a: Value, /) -> Value:
    beats = Static(operator.gt if name == "argmax" else operator.lt)
    return e.call_library(prelude.position_of_extreme, _numbers(e, a), beats)


def _both(name: str, handler: Handler, *settings: str) -> None:
    """np.name(a), and a.name()."""
    register(getattr(np, name), handler, *settings)
    METHODS[Array][name] = HANDLERS[id(getattr(np, name))]


_both("mean", _mean)
for _names, _handler in {
    ("sum", "prod"): _accumulate,
    ("var", "std"): _spread,
    ("any", "all"): _count_nonzero,
    ("argmin", "argmax"): _position,
}.items():
    for _name in _names:
        _both(_name, _handler, _name)
register(np.count_nonzero, _count_nonzero, "count")


@implements(np.searchsorted)
def _searchsorted(e: Emitter, a: Value, v: Value, side: Value | None = None) -> Value:
    array, which = _numbers(e, a), "left" if side is None else text_of(side)
    if array.ndim != 1 or array.dtype.kind == "c" or which not in ("left", "right"):
        e.refuse(f"{e.callee} needs a 1-D array of real numbers", '`side` is "left" or "right"')
    after_equals = e.constant(which == "right", BOOL)
    return e.call_library(prelude.insertion_point, array, e.real(v, e.callee, 1), after_equals)


def _part(position: int, e: Emitter, z: Value, /) -> Value:
    number = e.number(z, e.callee, 0)
    if number.dtype == BOOL:
        e.wrong_type(z, f"{e.callee} needs an integer, a float or a complex number", 0)
    parts = number.items if isinstance(number, Complex) else (number, e.constant(0, number.dtype))
    return parts[position]


register(np.real, _part, 0)
register(np.imag, _part, 1)
register(np.asarray, lambda e, a, /: _array(e, a))


@method("fill", Array)
def _fill(e: Emitter, array: Array, value: Value, /) -> None:
    arrays.store(e, array, e.number(value, e.callee, 0), 0)


@method("item", Array)
def _item(e: Emitter, array: Array, /) -> Value:
    several = e.op("ne", arrays.size(e, array.shape), 1)
    e.raise_if(
        several, ValueError, "item(): can only convert an array of size 1 to a Python scalar"
    )
    return arrays.load(e, arrays.flat_element(e, array, e.constant(0)))


def _integers(e: Emitter, given: tuple[Value, ...]) -> list[Scalar]:
    """Given one by one, or as a tuple."""
    items = given[0].items if len(given) == 1 and isinstance(given[0], Tuple) else given
    return [e.convert(e.integer(item, e.callee), I64) for item in items]


@method("reshape", Array)
def _reshape(e: Emitter, a: Value, /, *shape: Value) -> Value:
    array, lengths = _array(e, a), _integers(e, shape)
    if array.layout == "A":
        help = "reshape the whole array and then slice it, or work out the indices yourself"
        e.refuse(f"`{array.name}` may have gaps in memory, so it cannot be reshaped", help)
    if array.layout == "F" and array.ndim > 1:
        e.not_simulated("reshaping an array in Fortran order")
    count = arrays.size(e, array.shape)
    unknown = [e.op("lt", length, 0) for length in lengths]
    pairs = list(zip(unknown, lengths, strict=True))
    rest = e.op("div", count, arrays.size(e, [e.select(u, e.constant(1), n) for u, n in pairs]))
    lengths = [e.select(u, rest, n) for u, n in pairs]
    changed = e.op("ne", arrays.size(e, lengths), count)
    e.raise_if(changed, ValueError, "total size of new array must be unchanged")
    items = (array.address, *lengths, *c_strides(e, array.dtype, lengths))
    return replace(array, items=items, layout="C")


@method("transpose", Array)
def _transpose(e: Emitter, a: Value, /, *axes: Value) -> Value:
    array = _array(e, a)
    if axes:
        e.refuse("in a kernel, `transpose` takes no axes", "write the indices in the other order")
    return array.transposed()


@method("view", Array)
def _view(e: Emitter, array: Array, dtype: Value, /) -> Value:
    kind = element_type(e, dtype, 0)
    old, new = array.dtype.itemsize, kind.itemsize
    if old == new:
        return replace(array, dtype=kind)
    if not array.ndim:
        e.refuse("a 0-D array can be viewed only as a type of the same size", "use a 1-D array")
    axis = 0 if array.layout == "F" else array.ndim - 1
    nbytes = e.op("mul", array.shape[axis], old)
    broken = e.op(
        "or", e.op("ne", array.strides[axis], old), e.op("ne", e.op("mod", nbytes, new), 0)
    )
    e.raise_if(broken, ValueError, "new type not compatible with array")
    items = list(array.items)
    items[1 + axis], items[1 + array.ndim + axis] = e.op("div", nbytes, new), e.constant(new)
    return replace(array, items=tuple(items), dtype=kind)


@implements(np.ndindex)
def _ndindex(e: Emitter, *shape: Value) -> Value:
    return Walk(tuple(_integers(e, shape)), "ndindex")


def _walk(kind: str, e: Emitter, a: Value, /) -> Value:
    array = _array(e, a)
    in_memory_order = kind == "nditer" and array.layout == "F"
    return Walk((array.transposed() if in_memory_order else array,), kind)


register(np.ndenumerate, _walk, "ndenumerate")
register(np.nditer, _walk, "nditer")


def _limits(kind: type, e: Emitter, dtype: Value, /) -> Value:
    element = element_type(e, dtype, 0)
    if element.kind not in ("fc" if kind is np.finfo else "iu"):
        help = "use `np.finfo` for floats, and `np.iinfo` for integers"
        e.refuse(f"{e.callee} does not describe {element}", help, 0)
    return Static(kind(element))


register(np.finfo, _limits, np.finfo)
register(np.iinfo, _limits, np.iinfo)


@implements(np.dtype)
def _dtype(e: Emitter, dtype: Value, /) -> Value:
    return Static(element_type(e, dtype, 0))


@implements(np.shape)
def _shape(e: Emitter, a: Value, /) -> Value:
    return Tuple(_array(e, a).shape)


@implements(np.size)
def _size(e: Emitter, a: Value, /) -> Value:
    return arrays.size(e, _array(e, a).shape)
