"""Rows: one word for each of a warp's 32 lanes, computed on together as SIMD vectors.

Rows add, multiply and shift like integers, with one another or with an integer. Comparing them
gives a mask: an integer whose bit k answers for lane k.
"""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.extending import lower_builtin, models, register_model

from .decorators import ANNOTATIONS, declare
from .structs import WARP_SIZE, WORD, Pointer, Words, define, word_pointer

ALL_LANES = 2**WARP_SIZE - 1
HALF_WARP = WARP_SIZE // 2
FIRST_HALF = 2**HALF_WARP - 1

if TYPE_CHECKING:
    Row = Any
else:

    class Row:
        """For annotations: rows exist only in compiled code."""


def vector(element: Any) -> Any:
    return ir.VectorType(element, WARP_SIZE)


ROW = vector(WORD)
_INT, _WORDS = types.int64, Pointer(Words)


class _RowType(types.Type):
    """Any integer converts to the row that has it in every lane."""

    def can_convert_from(self, context: Any, other: Any) -> Any:
        from numba.core.typeconv import Conversion

        return Conversion.safe if isinstance(other, types.Integer) else None


_ROW = ANNOTATIONS[Row] = _RowType("Row")


@register_model(_RowType)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ROW)


# LLVM instructions, which arithmetic.py uses too


def splat(builder: Any, value: Any) -> Any:
    blank = vector(value.type)(ir.Undefined)
    first = builder.insert_element(blank, value, WORD(0))
    return builder.shuffle_vector(first, blank, vector(ir.IntType(32))(None))


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def load_row(builder: Any, address: Any) -> Any:
    return builder.load(word_pointer(builder, address, WORD(0), ROW), align=8)


def _flags(builder: Any, mask: Any) -> Any:
    return builder.bitcast(builder.trunc(mask, ir.IntType(WARP_SIZE)), vector(ir.IntType(1)))


def _mask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(WARP_SIZE)), WORD)


def store_row(builder: Any, address: Any, row: Any, mask: Any) -> None:
    place = word_pointer(builder, address, WORD(0), ROW)
    whole = builder.icmp_signed("==", mask, WORD(ALL_LANES))
    with builder.if_else(whole, likely=True) as (converged, diverged):
        with converged:
            builder.store(row, place, align=8)
        with diverged:
            merged = builder.select(_flags(builder, mask), row, load_row(builder, address))
            builder.store(merged, place, align=8)


@imputils.lower_cast(types.Integer, _RowType)
def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return splat(builder, context.cast(builder, value, source, _INT))


def _operator(function: Any, result: Any, emit: Callable[..., Any]) -> None:
    define(function, lambda x, y: result(_ROW, _ROW) if x == _ROW else None)
    lower_builtin(function, _RowType, _RowType)(lambda c, builder, s, args: emit(builder, *args))


for _name in ("add", "sub", "mul", "and_", "or_", "xor"):
    _operator(getattr(operator, _name), _ROW, getattr(ir.IRBuilder, _name))
_operator(operator.lshift, _ROW, ir.IRBuilder.shl)
_operator(operator.rshift, _ROW, ir.IRBuilder.ashr)
for _name, _sign in {"eq": "==", "ne": "!=", "lt": "<", "gt": ">", "ge": ">="}.items():
    _operator(
        getattr(operator, _name), _INT, lambda b, x, y, s=_sign: _mask(b, b.icmp_signed(s, x, y))
    )


def primitive(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a compiled function out of one that takes an LLVM builder, then the arguments."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def stub(*arguments: Any) -> Any:
            raise TypeError(f"{emit.__name__} exists only in compiled code")

        declare(stub, signature, lambda c, b, args: emit(b, *args) or c.get_dummy_value())
        return stub

    return decorate


@primitive(_ROW(_WORDS))
def read(builder: Any, address: Any) -> Any:
    return load_row(builder, address)


@primitive(types.none(_WORDS, _ROW, _INT))
def write(builder: Any, address: Any, row: Any, mask: Any) -> None:
    """Store the lanes of `row` that `mask` names, and leave the others as they are."""
    store_row(builder, address, row, mask)


@primitive(_ROW())
def lane_numbers(builder: Any) -> Any:
    return ROW(list(range(WARP_SIZE)))


@primitive(_ROW(_INT, _ROW, _ROW))
def choose(builder: Any, mask: Any, named: Any, others: Any) -> Any:
    return builder.select(_flags(builder, mask), named, others)


@primitive(_INT(_ROW, _ROW))
def outside(builder: Any, row: Any, length: Any) -> Any:
    """The lanes that are negative, or `length` and over."""
    return _mask(builder, builder.icmp_unsigned(">=", row, length))


@primitive(_INT(_ROW))
def lowest(builder: Any, row: Any) -> Any:
    return call(builder, "llvm.vector.reduce.smin.v32i64", WORD, row)


@primitive(_INT(_ROW))
def highest(builder: Any, row: Any) -> Any:
    return call(builder, "llvm.vector.reduce.smax.v32i64", WORD, row)


@primitive(_INT(_ROW))
def any_bits(builder: Any, row: Any) -> Any:
    return call(builder, "llvm.vector.reduce.or.v32i64", WORD, row)


@primitive(_INT(_ROW))
def repeats(builder: Any, row: Any) -> Any:
    """The lanes whose low 32 bits are the same as an earlier lane's."""
    narrow = vector(ir.IntType(32))
    keys, found = builder.trunc(row, narrow), WORD(0)
    for lane in range(WARP_SIZE - 1):
        key = builder.shuffle_vector(keys, keys, narrow([lane] * WARP_SIZE))
        same = _mask(builder, builder.icmp_signed("==", keys, key))
        found = builder.or_(found, builder.and_(same, WORD(-2 << lane)))
    return found


# Masks


@primitive(_INT(_INT))
def count(builder: Any, mask: Any) -> Any:
    return builder.ctpop(mask)


@primitive(_INT(_INT))
def first(builder: Any, mask: Any) -> Any:
    return builder.cttz(mask, cgutils.false_bit)


class _EachType(types.SimpleIteratorType):
    pass


_EACH = _EachType("each", _INT)


@register_model(_EachType)
class _EachModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


@primitive(_EACH(_INT))
def each(builder: Any, mask: Any) -> Any:
    """The lanes of a mask, to loop over."""
    return cgutils.alloca_once_value(builder, mask)


@lower_builtin("iternext", _EachType)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _next_lane(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    mask = builder.load(args[0])
    result.set_valid(builder.icmp_signed("!=", mask, WORD(0)))
    result.yield_(builder.cttz(mask, cgutils.true_bit))
    builder.store(builder.and_(mask, builder.sub(mask, WORD(1))), args[0])


# Memory, in elements of 1, 2, 4 or 8 bytes that are zero-extended to words


def _by_size(builder: Any, size: Any, result: Any, emit: Callable[[Any], Any]) -> Any:
    """Branch to `emit(element type)` for whichever size it is."""
    cases = {n: builder.append_basic_block() for n in (1, 2, 4, 8)}
    done = builder.append_basic_block()
    switch = builder.switch(size, cases[8])
    values = []
    for n, block in cases.items():
        switch.add_case(WORD(n), block)
        builder.position_at_end(block)
        value = emit(ir.IntType(8 * n))
        values.append((value if result is None else builder.zext(value, result), block))
        builder.branch(done)
    builder.position_at_end(done)
    if result is None:
        return None
    phi = builder.phi(result)
    for value, block in values:
        phi.add_incoming(value, block)
    return phi


def _load(builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(builder.inttoptr(address, kind.as_pointer()), align=1)


def _store(builder: Any, address: Any, value: Any, kind: Any) -> None:
    builder.store(builder.trunc(value, kind), builder.inttoptr(address, kind.as_pointer()), align=1)


@primitive(_INT(_INT, _INT))
def peek(builder: Any, address: Any, size: Any) -> Any:
    return _by_size(builder, size, WORD, lambda kind: _load(builder, address, kind))


@primitive(types.none(_INT, _INT, _INT))
def poke(builder: Any, address: Any, size: Any, value: Any) -> None:
    _by_size(builder, size, None, lambda kind: _store(builder, address, value, kind))


@primitive(_ROW(_INT, _INT, _INT))
def peek_halves(builder: Any, one: Any, other: Any, size: Any) -> Any:
    """16 neighbouring elements from each of two addresses."""

    def emit(kind: Any) -> Any:
        halves = (_load(builder, at, ir.VectorType(kind, HALF_WARP)) for at in (one, other))
        return builder.shuffle_vector(*halves, vector(ir.IntType(32))(list(range(WARP_SIZE))))

    return _by_size(builder, size, ROW, emit)


@primitive(types.none(_INT, _INT, _ROW))
def poke_row(builder: Any, address: Any, size: Any, row: Any) -> None:
    _by_size(builder, size, None, lambda kind: _store(builder, address, row, vector(kind)))


@primitive(types.none(_INT, _INT, _INT, _ROW))
def poke_halves(builder: Any, one: Any, other: Any, size: Any, row: Any) -> None:
    """16 neighbouring elements to each of two addresses."""

    def emit(kind: Any) -> None:
        for first, address in ((0, one), (HALF_WARP, other)):
            lanes = ir.VectorType(ir.IntType(32), HALF_WARP)([*range(first, first + HALF_WARP)])
            half = builder.shuffle_vector(row, row, lanes)
            _store(builder, address, half, ir.VectorType(kind, HALF_WARP))

    _by_size(builder, size, None, emit)


@primitive(_ROW(_INT, _WORDS, _INT))
def gather(builder: Any, address: Any, offsets: Any, size: Any) -> Any:
    """The element at each of 32 offsets from an address."""

    def emit(kind: Any) -> Any:
        row = vector(kind)(ir.Undefined)
        for lane in map(WORD, range(WARP_SIZE)):
            offset = builder.load(word_pointer(builder, offsets, lane))
            element = _load(builder, builder.add(address, offset), kind)
            row = builder.insert_element(row, element, lane)
        return row

    return _by_size(builder, size, ROW, emit)
