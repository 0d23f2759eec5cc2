"""Notes down what went wrong, and what traced warps do. Ordinary Python writes the sentences."""

import ctypes

from ..jit.decorators import compiled
from ..jit.lanes import ALL_LANES, count, first, read, write
from ..jit.structs import WARP_SIZE, Words, pointer_to
from ..state.heap import allocate
from ..state.layout import BAD_INDEX, STOPPED, Event, Machine, Report, Warp

_as_report = pointer_to(Report)
_REPORT_SIZE, _EVENT_SIZE = ctypes.sizeof(Report), ctypes.sizeof(Event)


@compiled
def report(
    m: Machine, warp: Warp, kind: int, pc: int, other_pc: int, lanes: int, value: int, other: int
) -> Report:
    """Something went wrong in `lanes`. `value` and `other` describe the first of them."""
    if kind >= BAD_INDEX:
        m.status = STOPPED
    site = m.sites[pc]
    entry = site.reports
    while entry and (entry.kind != kind or entry.other_pc != other_pc):
        entry = entry.same_site
    if not entry:
        entry = _as_report(allocate(m, _REPORT_SIZE))
        entry.kind, entry.pc, entry.other_pc = kind, pc, other_pc
        entry.block, entry.thread = warp.block.number, warp.number * WARP_SIZE + first(lanes)
        entry.warp, entry.lanes, entry.value, entry.other = warp, lanes, value, other
        entry.same_site, entry.earlier = site.reports, m.last_report
        site.reports = m.last_report = entry
    entry.count += count(lanes)
    return entry


@compiled
def trace(
    m: Machine,
    warp: Warp,
    kind: int,
    pc: int,
    mask: int,
    values: Words,
    addresses: Words,
    cost: int,
) -> None:
    """Add an event, for a warp whose block is traced."""
    block = warp.block
    if block.events_left == 0:
        m.trace_cut = 1
        return
    if not m.events:
        m.events = allocate(m, m.traced_count * m.events_per_block * _EVENT_SIZE)
    block.events_left -= 1
    event = m.events[m.event_count]
    m.event_count += 1
    event.kind, event.pc, event.block, event.warp = kind, pc, block.number, warp.number
    event.mask, event.live, event.waiting = mask, warp.live, warp.at_barrier | warp.at_sync
    event.cost, event.depth = cost, -(warp.places[first(mask)] >> 32)
    write(event.values, read(values), ALL_LANES)
    write(event.addresses, read(addresses), ALL_LANES)
