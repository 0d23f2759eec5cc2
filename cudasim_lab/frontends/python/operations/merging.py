"""Where paths meet, each variable gets one type and one set of registers."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NoReturn

from .... import ir
from ....diagnostics import Span
from ....ir.types import BOOL, I64
from ..types.promotion import unify
from ..types.values import (
    Array,
    Complex,
    Compound,
    Maybe,
    Memory,
    Number,
    Scalar,
    Unknown,
    Value,
    enum_as_int,
    is_none,
    leaves,
    part_type,
    text_of,
    with_leaves,
)
from .emitter import Emitter, Place

Variables = dict[str, Value]


@dataclass
class Edge:
    """A path on its way to a join. Its block stays open, for the moves that the join needs."""

    block: ir.Block
    variables: Variables
    placed: bool = True
    span: Span | None = None  # of its last statement


def common(a: Value, b: Value) -> Value:
    """A value of the type that holds both, or Unknown. Its operands mean nothing."""
    if a is b:
        return a
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        clashes = [x for x in (a, b) if isinstance(x, Unknown) and x.types]
        return clashes[0] if clashes else b if isinstance(a, Unknown) else a
    if any(isinstance(x, Scalar) and x.dtype == I64 for x in (a, b)):
        a, b = enum_as_int(a), enum_as_int(b)
    if isinstance(a, Number) and isinstance(b, Number):
        dtype = unify(a.dtype, b.dtype)
        if dtype.kind == "c":
            return Complex((Scalar(part_type(dtype), 0),) * 2)
        same = isinstance(a, Scalar) and a == b
        return replace(a, decides=False) if same and isinstance(a, Scalar) else Scalar(dtype, 0)
    if a.key == b.key and not isinstance(a, Compound):
        return a
    if any(is_none(x) or isinstance(x, Maybe) for x in (a, b)):
        values = [x.items[1] if isinstance(x, Maybe) else x for x in (a, b) if not is_none(x)]
        value = reduce(common, values)
        return value if isinstance(value, Unknown) else Maybe((Scalar(BOOL, 0), value))
    if isinstance(a, Compound) and isinstance(b, Compound) and type(a) is type(b):
        wide, other = _widened(a, b), _widened(b, a)
        if wide.form == other.form and len(a.items) == len(b.items):
            items = tuple(map(common, a.items, b.items))
            if not any(isinstance(item, Unknown) for item in items):
                return replace(wide, items=items)
    return Unknown((a, b))


def _widened(a: Compound, b: Compound) -> Compound:
    if isinstance(a, Memory) and isinstance(b, Memory):
        a = replace(a, readonly=a.readonly or b.readonly, aligned=a.aligned and b.aligned)
    if isinstance(a, Array) and isinstance(b, Array) and a.layout != b.layout:
        a = replace(a, layout="A")
    return a


def refuse_clash(e: Emitter, clash: Unknown, what: str, at: Place = None) -> NoReturn:
    a, b = clash.types
    if text_of(a) is not None and text_of(b) is not None:
        e.not_simulated("a string that is chosen while the kernel runs", "use integer codes", at)
    first, second = a.describe(), b.describe()
    if first == second:
        second = "a different one"
    e.refuse(
        f"{what} is {first} on one path and {second} on another",
        "give it the same kind of value on every path, or use two names",
        at,
        note="a kernel is compiled before it runs, so each value needs one fixed type",
    )


def coerce(e: Emitter, value: Value, like: Value) -> Value:
    """`value`, converted to a type that `common` gave."""
    if isinstance(like, Maybe) and not isinstance(value, Maybe):
        if is_none(value):
            return zero(e, like)
        return Maybe((e.constant(True, BOOL), coerce(e, value, like.items[1])))
    if isinstance(like, Number) and isinstance(number := enum_as_int(value), Number):
        return e.cast(number, like.dtype)
    if isinstance(value, Compound) and isinstance(like, Compound):
        pairs = zip(value.items, like.items, strict=True)
        return replace(like, items=tuple(coerce(e, *pair) for pair in pairs))
    return zero(e, like) if isinstance(value, Unknown) else like


def zero(e: Emitter, like: Value) -> Value:
    return with_leaves(like, (e.constant(0, leaf.dtype) for leaf in leaves(like)))


def fresh(e: Emitter, like: Value) -> Value:
    """A value of the same type, in new registers."""
    return with_leaves(like, (Scalar(leaf.dtype, e.builder.register()) for leaf in leaves(like)))


def assign(e: Emitter, pairs: Iterable[tuple[Value, Value]]) -> None:
    """Move each (registers, value) all at once, so that `a, b = b, a` swaps."""
    moves = {
        target.word: source.word
        for registers, value in pairs
        for target, source in zip(
            leaves(registers), leaves(coerce(e, value, registers)), strict=True
        )
        if target.word != source.word
    }
    for target, source in moves.items():
        if source in moves:
            moves[target] = e.builder.emit("move", source)
    for target, source in moves.items():
        e.builder.move(target, source)


def pick(e: Emitter, index: Scalar, values: Sequence[Value]) -> Value:
    """values[index], with no branch, or Unknown if they have no common type."""
    like = reduce(common, values)
    rows = [list(leaves(coerce(e, value, like))) for value in values]
    chosen = rows[0]
    for k, row in enumerate(rows[1:], 1):
        test = e.op("eq", index, k)
        chosen = [
            old if new.word == old.word else e.select(test, new, old)
            for new, old in zip(row, chosen, strict=True)
        ]
    return with_leaves(like, iter(chosen))


def join(e: Emitter, edges: Sequence[Edge], live: Collection[str] | None = None) -> Variables:
    """Go on in a block after all of `edges`. Of the variables that differ, keep the `live` ones."""
    builder = e.builder
    if len(edges) == 1 and (not edges[0].placed or edges[0].block is builder.current):
        if not edges[0].placed:
            builder.place(edges[0].block)
        return edges[0].variables
    for edge in edges:
        if not edge.placed:
            builder.place(edge.block)
    # What only one path does for the join counts on that path's line, and not on the `if`.
    span = builder.span
    edges = [replace(edge, span=edge.span or span) for edge in edges]
    merged: Variables = {}
    for name in {name: None for edge in edges for name in edge.variables}:
        values = [edge.variables.get(name) for edge in edges]
        if values[0] is not None and all(value is values[0] for value in values):
            merged[name] = values[0]
        elif live is None or name in live:
            merged[name] = _merge(e, edges, [value or Unknown() for value in values])
    after = builder.block()
    for edge in edges:
        builder.current, builder.span = edge.block, edge.span
        builder.jump(after)
    builder.span = span
    builder.place(after)
    return merged


def _merge(e: Emitter, edges: Sequence[Edge], values: list[Value]) -> Value:
    """A variable that a path never assigned is 0 on that path, as in Numba."""
    like = reduce(common, values)
    rows = []
    for edge, value in zip(edges, values, strict=True):
        e.builder.current, e.builder.span = edge.block, edge.span
        rows.append([leaf.word for leaf in leaves(coerce(e, value, like))])
    merged = []
    for leaf, *words in zip(leaves(like), *rows, strict=True):
        if len(set(words)) == 1:
            merged.append(replace(leaf, word=words[0]))
            continue
        merged.append(Scalar(leaf.dtype, e.builder.register()))
        for edge, word in zip(edges, words, strict=True):
            e.builder.current = edge.block
            e.builder.move(merged[-1].word, word)
    return with_leaves(like, iter(merged))
