"""Records what the warps of the traced blocks do, for the widgets to replay."""

import ctypes

from ..jit.decorators import compiled
from ..jit.lanes import ALL_LANES, first, gather, read, write
from ..jit.structs import WARP_SIZE, Words
from ..state.heap import allocate
from ..state.layout import EXECUTED, Buffer, Machine, Op, Pattern, TraceRecord, Warp
from ..state.opcodes import ATOMIC_OP
from .costs import cost_of

_RECORD_SIZE = ctypes.sizeof(TraceRecord)


@compiled
def trace(
    m: Machine, warp: Warp, kind: int, pc: int, mask: int, values: Words, addresses: Words
) -> bool:
    """Add a record, for a warp whose block is traced. Returns whether it was added."""
    block = warp.block
    if m.cycles < m.trace_since:
        return False
    if m.trace_pc >= 0:
        lane = m.trace_thread - warp.number * WARP_SIZE
        takes_part = 0 <= lane < WARP_SIZE and mask >> lane & 1 != 0
        if pc != m.trace_pc or kind != EXECUTED or not takes_part:
            return False
    if block.records_left == 0:
        m.trace_cut = 1
        return False
    if not m.records:
        m.records = allocate(m, m.traced_count * m.records_per_block * _RECORD_SIZE)
    block.records_left -= 1
    record = m.records[m.record_count]
    m.record_count += 1
    record.kind, record.pc, record.block, record.warp = kind, pc, block.number, warp.number
    record.mask, record.live, record.waiting = mask, warp.live, warp.at_barrier | warp.at_sync
    record.depth = -(warp.places[first(mask)] >> 32)
    record.time, record.clock = m.cycles, block.clock
    write(record.values, read(values), ALL_LANES)
    write(record.addresses, read(addresses), ALL_LANES)
    return True


@compiled
def trace_access(
    m: Machine, warp: Warp, op: Op, buffer: Buffer, pattern: Pattern, deltas: Words, start: int,
    address: int, values: Words,
) -> None:  # fmt: skip
    """`values` were loaded or stored. For atomics, what they have left in memory is shown."""
    if not trace(m, warp, EXECUTED, op.pc, pattern.mask, values, values):
        return
    record = m.records[m.record_count - 1]
    write(record.addresses, read(pattern.deltas) + address, ALL_LANES)
    if op.opcode == ATOMIC_OP:
        write(record.values, gather(buffer.data + start, deltas, op.size), ALL_LANES)
    if op.request:
        cost = cost_of(m, op, pattern, start)
        record.cost = cost.sectors + cost.wavefronts + cost.passes
        record.second_cost = cost.lines + cost.conflicts
