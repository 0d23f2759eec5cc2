"""Instructions that PTX does not have. Our compiler adds them, to pass on what PTX would lose."""

from collections.abc import Callable

import numpy as np

from ...ir import Access, Operand
from ...ir.types import I64, U8, U64
from .frame import Frame, instruction
from .symbols import Declaration
from .syntax import Statement, Term

_UNROLLED_WORDS = 32


def _local(f: Frame, number: Term) -> Declaration:
    return f.kernel.symbols.locals[f.known(f.raw(number)) or 0]


@instruction("array")
def declare_array(f: Frame, s: Statement) -> None:
    """A local array with bounds of its own, where PTX has one block for all of a function's."""
    target, number = s.operands
    f.write(target, f.kernel.local_array(f, _local(f, number)))


@instruction("lifetime")
def mark_lifetime(f: Frame, s: Statement) -> None:
    """`lifetime.begin` and `lifetime.end`, with a local array's address."""
    if not f.recursive and f.known(address := f.raw(s.operands[0])) is not None:
        span, f.b.span = f.b.span, f.span(s)
        f.b.emit("lifetime", address, detail=s.modifiers[0])
        f.b.span = span


@instruction("watch")
def watch(f: Frame, s: Statement) -> None:
    source, number = s.operands
    declared = _local(f, number)
    assert declared.dtype is not None
    f.b.emit("watch", f.read(source, s.dtype), dtype=declared.dtype, detail=declared.name)


@instruction("prints")
def note_printed_types(f: Frame, s: Statement) -> None:
    """The types that the next `printf` is really given."""
    f.print_types = tuple(np.dtype(name) for name in s.modifiers)


@instruction("copies")
def note_copy(f: Frame, s: Statement) -> None:
    """From `copies.on` to `copies.off`, loads only move a struct, which may have gaps."""
    f.is_copying = s.modifiers == ("on",)


def _each_word(f: Frame, s: Statement, step: Callable[[Operand, np.dtype], None]) -> None:
    """Call `step` for each word that a copy or a fill covers: unrolled, or in a loop."""
    b, size = f.b, f.read(s.operands[2], I64)
    nbytes = f.known(size)
    width = min(f.known(f.raw(s.operands[3])) or 1, 8) if nbytes else 1
    while nbytes and nbytes % width:
        width //= 2
    dtype = np.dtype(f"u{width}")
    if nbytes is not None and nbytes <= _UNROLLED_WORDS * width:
        for offset in range(0, nbytes, width):
            step(f.c(offset), dtype)
        return
    offset, test, body, done = b.register(), b.block(), b.block(), b.block()
    b.move(offset, f.c(0))
    b.jump(test)
    b.place(test)
    b.branch(f.op("lt", offset, size, dtype=U64), body, done)
    b.place(body)
    step(offset, dtype)
    b.move(offset, f.plus(offset, width))
    b.jump(test)
    b.place(done)


@instruction("copy")
def copy(f: Frame, s: Statement) -> None:
    """`copy target, source, bytes, alignment`"""
    target, source = f.reads(s.operands[:2], I64)

    def step(offset: Operand, dtype: np.dtype) -> None:
        word = f.b.emit(
            "load", f.op("add", source, offset), dtype=dtype, detail=Access(copies=True)
        )
        f.b.emit("store", f.op("add", target, offset), word, dtype=dtype, detail=Access())

    _each_word(f, s, step)


@instruction("fill")
def fill(f: Frame, s: Statement) -> None:
    """`fill target, byte, bytes, alignment`"""
    target = f.read(s.operands[0], I64)
    pattern = f.op("mul", f.read(s.operands[1], U8), f.c(0x0101010101010101))

    def step(offset: Operand, dtype: np.dtype) -> None:
        word = f.b.convert(pattern, U64, dtype)
        f.b.emit("store", f.op("add", target, offset), word, dtype=dtype, detail=Access())

    _each_word(f, s, step)
