"""Whether an index lies within its axis, and an access within its buffer."""

from ...ir.types import OFFSET_BITS
from ..jit.decorators import compiled, inlined
from ..jit.lanes import first, read
from ..jit.structs import Words
from ..state.layout import (
    BAD_ADDRESS,
    BAD_INDEX,
    DEFERRED,
    MISALIGNED,
    READ_ONLY,
    WRAPPED_INDEX,
    WRITTEN_AS_CONSTANT,
    Buffer,
    Machine,
    Op,
    Pattern,
    Warp,
)
from ..state.opcodes import LOAD
from .reports import report

OFFSET_MASK = (1 << OFFSET_BITS) - 1


@inlined
def check_index(
    m: Machine, warp: Warp, op: Op, wrapped: int, beyond: int, indices: Words, lengths: Words
) -> int:
    """Report the lanes that are `beyond` the axis, or have `wrapped`. Returns those at fault."""
    if op.flags & DEFERRED:
        return 0
    if beyond:
        lane = first(beyond)
        report(m, warp, BAD_INDEX, op.pc, 0, beyond, indices[lane], lengths[lane])
    elif wrapped and not op.flags & WRITTEN_AS_CONSTANT:
        lane = first(wrapped)
        report(m, warp, WRAPPED_INDEX, op.pc, 0, wrapped, indices[lane], lengths[lane])
    return beyond


@inlined
def is_allowed(op: Op, buffer: Buffer, pattern: Pattern, start: int) -> bool:
    """One test for the whole warp, whose first lane is `start` bytes into the buffer."""
    if start + pattern.low < 0 or start + pattern.high + op.size > buffer.size:
        return False
    aligned = (start | pattern.bits) & op.alignment == 0
    return aligned and (op.opcode == LOAD or buffer.writable != 0)


@compiled
def refuse(m: Machine, warp: Warp, op: Op, buffer: Buffer, lanes: int, addresses: Words) -> int:
    """Report why an access is not allowed. Returns the lanes at fault."""
    offsets = read(addresses) & OFFSET_MASK
    kind, bad = BAD_ADDRESS, lanes & (offsets > buffer.size - op.size)
    if not bad:
        kind, bad = MISALIGNED, lanes & ((offsets & op.alignment) != 0)
    if not bad:
        kind, bad = READ_ONLY, lanes
    report(m, warp, kind, op.pc, 0, bad, addresses[first(bad)], 0)
    return bad
