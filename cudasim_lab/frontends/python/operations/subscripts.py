"""What `x[index]` and `x.field = ...` mean, for each kind of x."""

from typing import NoReturn

from ....ir.types import I64
from ..syntax.source import DeviceFunction
from ..types.values import (
    Array,
    Element,
    Pointer,
    Record,
    Scalar,
    Slice,
    Static,
    Tuple,
    Value,
    Vector,
    Walk,
    is_none,
    literal_int,
    text_of,
)
from . import arrays
from .constants import as_sequence, lift
from .emitter import Emitter
from .iteration import tuple_item


def get_item(e: Emitter, owner: Value, index: Value) -> Value:
    if isinstance(owner, Tuple):
        return _of_tuple(e, owner, index)
    if isinstance(owner, Static):
        members = getattr(owner.thing, "__members__", {})
        if isinstance(owner.thing, type) and text_of(index) in members:
            return lift(e, members[text_of(index)])
        owner = as_sequence(e, owner)
    if isinstance(index, Static) and index.thing is Ellipsis:
        e.refuse("a kernel cannot read `[...]` by itself", f"write `{e.quote(0)}` or `[:]`", 1)
    if isinstance(owner, Array) and is_none(index):
        headline = f"a kernel cannot index `{owner.name}` with None by itself"
        e.refuse(headline, "index with an integer, or write `[None, :]` for a new axis", 1)
    if isinstance(owner, Array) and (name := text_of(index)) is not None and owner.dtype.names:
        return arrays.field(e, owner, name, 1)
    for k, part in enumerate(index.items if isinstance(index, Tuple) else [index]):
        if isinstance(owner, Array) and isinstance(part, Array) and part.ndim:
            e.refuse(
                "indexing with an array makes a new one, and a kernel cannot allocate memory",
                f"look up one index at a time: `{e.quote(0)}[{e.quote(1 + k)}[i]]`",
                1 + k,
            )
    return arrays.load(e, item_place(e, owner, index))


def item_place(e: Emitter, owner: Value, index: Value) -> arrays.Target:
    name = text_of(index)
    match owner:
        case Record() if name is not None:
            return arrays.named_field(e, owner, name, 1)
        case Array():
            return arrays.locate(e, owner, index)
        case Record():
            names, position = owner.dtype.names or (), literal_int(index)
            if position is None or not 0 <= position < len(names):
                help = f"name a field, as in `{e.quote(0)}.{names[0] if names else 'x'}`"
                e.refuse("a record's field must be known when the kernel is compiled", help, 1)
            return arrays.named_field(e, owner, names[position])
        case Walk(items=(Array() as array,), kind="flat"):
            return arrays.flat_element(e, array, e.convert(e.integer(index, "an index", 1), I64))
        case Pointer():
            offset = e.op(
                "mul", e.convert(e.integer(index, "an index", 1), I64), owner.dtype.itemsize
            )
            return Element((e.op("add", owner.address, offset),), owner.dtype, owner.name)
        case Tuple():
            help = "for values that change, use `cuda.local.array(size, dtype)`"
            e.refuse("a tuple cannot be changed", help)
    _refuse_indexing(e, owner)


def _refuse_indexing(e: Emitter, owner: Value) -> NoReturn:
    text = e.quote(0)
    if isinstance(owner, Static) and isinstance(owner.thing, DeviceFunction):
        help = f"launch it from the host, or call it in this thread: `{text}(...)`"
        e.refuse("a kernel cannot launch another kernel", help)
    if isinstance(owner, Scalar):
        help = "pass an array here: even a single result needs an array of one element"
        if ("." in text and not text.endswith("]")) or ".shape[" in text:
            help = f"leave out the `[{e.quote(1)}]`"
        elif text.endswith("]"):
            help = "the array has fewer dimensions than this has indices: leave out the last"
        e.refuse(f"`{text}` is {owner.describe()}, not an array, so it has no elements", help, 0)
    if isinstance(owner, Static) and callable(owner.thing) and not hasattr(owner.thing, "x"):
        inside = ", ".join(e.quote(k) for k in range(1, len(e.operands)))
        help = f"call it with round brackets: `{text}({inside})`"
        if ":" in inside:
            help = f"an array's type belongs in a signature; here, write just `{text}`"
        e.refuse(f"`{text}` is not an array, so it has no elements", help, 0)
    help = f"take a component, as in `{text}.x`" if isinstance(owner, Vector) else ""
    e.wrong_type(owner, "`[...]` needs an array or a tuple", 0, help)


def field_place(e: Emitter, owner: Value, name: str) -> arrays.Target:
    if isinstance(owner, Record):
        return arrays.named_field(e, owner, name)
    e.refuse(
        f"a kernel cannot assign to `.{name}` of {owner.describe()}",
        "assign to a variable of your own, an array's element or a record's field",
    )


def _of_tuple(e: Emitter, owner: Tuple, index: Value) -> Value:
    count = len(owner.items)
    if isinstance(index, Slice):
        bounds = [e.known(x) if isinstance(x, Scalar) else None for x in index.items]
        written = (x is not None or is_none(y) for x, y in zip(bounds, index.items, strict=True))
        if not all(written) or bounds[2] == 0:
            e.refuse("a tuple can be sliced only by constants", "slice an array instead", 1)
        return Tuple(owner.items[slice(*bounds)])
    position = e.integer(index, "a tuple's index", 1)
    if position.literal is not None or not count:
        if not count or not -count <= position.literal < count:
            is_shape = e.quote(0).endswith(".shape")
            e.refuse(
                f"`{e.quote(0)}` has {count} item{'s' * (count != 1)}, and no `{e.quote()}`",
                f"the array is {count}-D: pass one with more dimensions, or use an earlier axis"
                if is_shape
                else "indices count from 0",
                1,
            )
        return owner.items[position.literal]
    position = e.convert(position, I64)
    position = e.select(e.op("lt", position, 0), e.op("add", position, count), position)
    outside = e.op("or", e.op("lt", position, 0), e.op("ge", position, count))
    e.raise_if(outside, IndexError, "tuple index out of range")
    return tuple_item(e, owner, position, 0)
