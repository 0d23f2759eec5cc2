"""Atomics on global memory whose results nobody uses, when several cores share a launch.

Each core only lists them. Afterwards they are done in the order of their blocks, so that a sum of
floats rounds as it would on one core.
"""

from ..jit.decorators import compiled
from ..jit.lanes import each, peek, poke
from ..jit.structs import WARP_SIZE, Words, pointer_to
from ..state.layout import NEEDS_ONE_CORE, Buffer, Machine, Op, Pattern, Team, Warp
from .atomics import IN_GLOBAL, combine

_as_machine = pointer_to(Machine)
ROOM = 1 << 20  # for each core


@compiled
def defer(
    m: Machine, warp: Warp, op: Op, buffer: Buffer, pattern: Pattern, start: int, values: Words
) -> None:
    if m.deferred_count + WARP_SIZE > ROOM:
        m.doubt = NEEDS_ONE_CORE
        return
    for lane in each(pattern.mask):
        atomic = m.deferred[m.deferred_count]
        atomic.block, atomic.op = warp.block.number, op
        atomic.address, atomic.value = buffer.data + start + pattern.deltas[lane], values[lane]
        m.deferred_count += 1


@compiled
def _apply_block(m: Machine, number: int) -> None:
    while m.deferred_done < m.deferred_count and m.deferred[m.deferred_done].block == number:
        atomic = m.deferred[m.deferred_done]
        op = atomic.op
        old = peek(atomic.address, op.size) << op.spare_bits >> op.spare_bits
        poke(
            atomic.address, op.size, combine(op.variant | IN_GLOBAL, op.size, old, atomic.value, 0)
        )
        m.deferred_done += 1


@compiled
def apply_deferred(team: Team) -> None:
    """Each core's list is in the order of its blocks already, so the lists are merged."""
    while True:
        earliest, number = 0, 1 << 62
        for core in range(team.cores):
            m = _as_machine(team.machines[core])
            if m.deferred_done < m.deferred_count and m.deferred[m.deferred_done].block < number:
                earliest, number = int(m), m.deferred[m.deferred_done].block
        if not earliest:
            return
        _apply_block(_as_machine(earliest), number)
