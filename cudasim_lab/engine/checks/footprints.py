"""Marks the bytes that a launch uses, for the runtime to compare with work in other streams."""

from ..jit.decorators import compiled
from ..jit.lanes import each, peek, poke
from ..state.layout import Buffer, Op, Pattern

_IN_EVERY_BYTE = 0x0101010101010101


@compiled
def leave_footprint(op: Op, buffer: Buffer, pattern: Pattern, start: int) -> None:
    for lane in each(pattern.firsts):
        address = buffer.marks + start + pattern.deltas[lane]
        poke(address, op.size, peek(address, op.size) | _IN_EVERY_BYTE << op.access)
    buffer.marked_from = min(buffer.marked_from, start + pattern.low)
    buffer.marked_to = max(buffer.marked_to, start + pattern.high + op.size)
