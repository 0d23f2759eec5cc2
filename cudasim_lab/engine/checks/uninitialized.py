"""Finds reads of bytes that nothing has written.

Until all of a buffer has been written, `Buffer.written` has a byte for each of its bytes.
"""

from ...ir.types import OFFSET_BITS
from ..jit.decorators import compiled, inlined
from ..jit.lanes import Row, each, peek, poke, poke_halves
from ..jit.structs import WARP_SIZE, Words
from ..state.layout import COPIES, LOCAL, POISON, UNINITIALIZED, Buffer, Machine, Op, Warp
from ..state.opcodes import LOAD
from .reports import report
from .taint import start_taint

_ALL_WRITTEN = 0x0101010101010101


@inlined
def note_written(op: Op, buffer: Buffer, offset: int) -> None:
    if buffer.written:
        poke(buffer.written + offset, op.size, _ALL_WRITTEN)


@inlined
def note_halves_written(op: Op, buffer: Buffer, one: int, other: int) -> None:
    """For 16 neighbouring elements at each of two offsets."""
    if buffer.written:
        poke_halves(buffer.written + one, buffer.written + other, op.size, _ALL_WRITTEN)


@compiled
def check_written(
    m: Machine, warp: Warp, op: Op, buffer: Buffer, lane: int, offset: int, result: Words
) -> None:
    if peek(buffer.written + offset, op.size) != _ALL_WRITTEN >> 64 - 8 * op.size:
        if buffer.space == LOCAL:  # the message counts from the start of the thread's own copy
            offset -= buffer.size * (warp.number * WARP_SIZE + lane)
        address = buffer.slot << OFFSET_BITS | offset
        entry = report(m, warp, UNINITIALIZED, op.pc, 0, 1 << lane, address, 0)
        if op.opcode == LOAD:
            start_taint(m, warp, entry, result, lane)


@inlined
def check_loaded(
    m: Machine, warp: Warp, op: Op, buffer: Buffer, lanes: int, deltas: Words, start: int,
    values: Row, result: Words,
) -> None:  # fmt: skip
    if buffer.written and not op.flags & COPIES:
        # Whole words that were never written still hold the poison, so the rest need no look.
        if buffer.grain >= 2:
            lanes &= ((values & 0xFFFFFFFF) == POISON) | ((values >> 32) == POISON)
        for lane in each(lanes):
            check_written(m, warp, op, buffer, lane, start + deltas[lane], result)
