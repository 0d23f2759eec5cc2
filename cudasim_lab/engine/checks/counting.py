"""Adds up what has run: instructions, their cycles, and requests to each kind of memory."""

from ..jit.decorators import compiled, inlined
from ..jit.lanes import count, each, first
from ..state.heap import allocate
from ..state.layout import CONSTANT, GLOBAL, SHARED, Buffer, Cost, Machine, Op, Pattern, Warp
from ..state.opcodes import ATOMIC_OP, LOAD
from .costs import cost_of

ATOMIC_BUCKETS = 1024


@inlined
def count_run(m: Machine, warp: Warp, start: int, end: int, active: int) -> None:
    """`active` lanes have run the instructions from `start` up to `end`.

    Only the two ends are marked, whatever the length. A running sum over the sites, once the
    launch is over, gives each instruction its count.
    """
    m.sites[start].issued += 1
    m.sites[start].lanes += active
    m.sites[end].issued -= 1
    m.sites[end].lanes -= active
    cycles = m.code[end].cycles - m.code[start].cycles
    m.cycles += cycles
    warp.cycles += cycles


@inlined
def count_request(
    m: Machine, warp: Warp, op: Op, buffer: Buffer, pattern: Pattern, start: int, new: bool
) -> None:
    """A request whose lanes point into several buffers is `new` only for the first."""
    add_requests(m, op, buffer, cost_of(m, op, pattern, start), count(pattern.mask), 1, new)
    warp.waits += buffer.space == GLOBAL and op.opcode == LOAD


@inlined
def add_requests(
    m: Machine, op: Op, buffer: Buffer, cost: Cost, lanes: int, times: int, new: int
) -> None:
    site = m.sites[op.pc]
    if buffer.space == GLOBAL:
        sectors, lines = times * cost.sectors, times * cost.lines
        site.global_requests += new
        site.global_lanes += times * lanes
        site.sectors += sectors
        site.lines += lines
        if op.opcode == LOAD:
            buffer.sectors_read += sectors
            buffer.lines_read += lines
        else:
            buffer.sectors_written += sectors
            buffer.sectors_updated += sectors if op.opcode == ATOMIC_OP else 0
    elif buffer.space == SHARED:
        site.shared_requests += new
        site.shared_lanes += times * lanes
        site.wavefronts += times * cost.wavefronts
        site.conflicts += times * cost.conflicts
    elif buffer.space == CONSTANT:
        site.constant_requests += new
        site.constant_passes += times * cost.passes
    else:
        site.local_requests += new


@compiled
def count_atomics(
    m: Machine, op: Op, buffer: Buffer, pattern: Pattern, start: int, adds_integers: bool
) -> None:
    """How many lanes queue for the same address, within the warp and across the launch."""
    m.sites[op.pc].collisions += count(pattern.mask & ~pattern.firsts)
    if buffer.space == GLOBAL:
        if not m.atomic_counts:
            m.atomic_counts = allocate(m, 8 * ATOMIC_BUCKETS)
        # The compiler adds up a warp's integers first, when they all go to one address.
        merged = adds_integers and count(pattern.firsts) == 1
        for lane in each(pattern.firsts if merged else pattern.mask):
            element = (start + pattern.deltas[lane] >> first(op.size)) + 257 * buffer.slot
            m.atomic_counts[element % ATOMIC_BUCKETS] += 1
