"""Whatever a kernel can loop over or unpack has a length, and an item at each position."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

from ....ir.types import I64
from ..types.values import Array, Range, Scalar, Tuple, Unknown, Value, Walk, text_of, undecided
from . import arrays
from .constants import as_sequence
from .emitter import Emitter, Place, as_scalar
from .merging import pick, refuse_clash


@dataclass(frozen=True)
class Items:
    count: Scalar
    at: Callable[[Scalar], Value]


def items_of(e: Emitter, value: Value, at: Place = None) -> Items:
    match value := as_sequence(e, value):
        case Range():
            start, stop, step = (e.convert(x, I64) for x in value.scalars)
            dtype = value.scalars[0].dtype
            count = arrays.count_steps(e, start, stop, step)
            return Items(
                count, lambda k: Scalar(dtype, e.op("add", e.op("mul", k, step), start).word)
            )
        case Array() if value.ndim:
            return Items(value.shape[0], lambda k: arrays.load(e, arrays.locate(e, value, k)))
        case Tuple() if value.items:
            return Items(e.constant(len(value.items)), lambda k: tuple_item(e, value, k, at))
        case Walk():
            return _walk(e, value, at)
    help = f"to count, write `range({e.quote(at)})`" if isinstance(value, Scalar) else ""
    needs = "a loop needs a range, an array or a tuple with items in it"
    e.wrong_type(value, needs, at, help or "loop over a `range`")


@dataclass(frozen=True)
class Turns:
    """A `for` loop, which counts from `first` while the `test` against `limit` holds."""

    first: Scalar
    step: Scalar
    test: str
    limit: Scalar
    item: Callable[[Scalar], Value]


def counting(e: Emitter, count: int) -> Turns:
    return Turns(e.constant(0), e.constant(1), "lt", e.constant(count), lambda k: k)


def turns_of(e: Emitter, value: Value) -> Turns:
    """A range's counter is the variable itself, which saves a multiplication on each turn."""
    if not isinstance(value, Range):
        items = items_of(e, value)
        return Turns(e.constant(0), e.constant(1), "lt", items.count, items.at)
    start, stop, step = (e.convert(x, I64) for x in value.scalars)
    if 0 < abs(known := e.known(step) or 0) < 2**31:
        test = "lt" if known > 0 else "gt"
    else:  # it may run either way, so it ends on reaching the first number that is not in it
        distance = e.op("mul", arrays.count_steps(e, start, stop, step), step)
        test, stop = "ne", e.op("add", start, distance)
    return Turns(start, step, test, stop, lambda k: Scalar(value.scalars[0].dtype, k.word))


def _walk(e: Emitter, walk: Walk, at: Place) -> Items:
    if walk.kind == "zip":
        each = [items_of(e, item, at) for item in walk.items]
        counts = [items.count for items in each] or [e.constant(0)]
        count = reduce(lambda a, b: e.op("min", a, b), counts)
        return Items(count, lambda k: Tuple(tuple(items.at(k) for items in each)))
    if walk.kind == "enumerate":
        inner, start = items_of(e, walk.items[0], at), as_scalar(walk.items[1])
        return Items(inner.count, lambda k: Tuple((e.op("add", k, start), inner.at(k))))
    array = walk.items[0] if walk.items else None
    shape = array.shape if isinstance(array, Array) else walk.scalars

    def item(position: Scalar) -> Value:
        indices = arrays.unravel(e, position, shape)
        if not isinstance(array, Array):
            return Tuple(tuple(indices))
        place = arrays.element_at(e, array, indices)
        if walk.kind == "nditer":
            return Array(place.items, place.dtype, place.name, place.readonly, place.aligned)
        value = arrays.load(e, place)
        return value if walk.kind == "flat" else Tuple((Tuple(tuple(indices)), value))

    return Items(arrays.size(e, shape), item)


def require_one_type(e: Emitter, items: Tuple, at: Place) -> None:
    """Only then can an item be chosen while the kernel runs."""
    for first, other in pairwise(items.items):
        if first.key != other.key and (text_of(first) is None or text_of(other) is None):
            e.refuse(
                f"this tuple holds {first.describe()} and {other.describe()}, and here its items "
                "need to have one type",
                "give them one, as in `(1.0, 2.5)`, or take each item by a written index",
                at,
            )


def tuple_item(e: Emitter, items: Tuple, position: Scalar, at: Place) -> Value:
    require_one_type(e, items, at)
    if all(item == items.items[0] for item in items.items):
        return undecided(items.items[0])
    item = pick(e, position, items.items)
    if isinstance(item, Unknown):
        refuse_clash(e, item, "the item", at)
    return item


def unpack(e: Emitter, value: Value, count: int, at: Place) -> tuple[Value, ...]:
    value = e.present(value)
    if isinstance(value, Tuple) and len(value.items) == count:
        return tuple(map(undecided, value.items))
    if isinstance(value, Array | Range | Walk):
        items = items_of(e, value, at)
        e.raise_if(e.op("ne", items.count, count), ValueError, f"expected {count} values to unpack")
        return tuple(items.at(e.constant(k)) for k in range(count))
    help = "put as many names on the left as there are values on the right"
    if "grid" in e.quote(at):
        help = f"`cuda.grid(n)` and `cuda.gridsize(n)` give n numbers, so ask for {count}"
    elif "shape" in e.quote(at):
        help = "a shape has one number for each of the array's dimensions"
    e.refuse(f"{value.describe()} cannot be unpacked into {count} names", help, at)
