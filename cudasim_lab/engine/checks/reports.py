"""Notes down what went wrong. Ordinary Python writes the sentences."""

import ctypes

from ..jit.decorators import compiled
from ..jit.lanes import count, first
from ..jit.structs import WARP_SIZE, pointer_to
from ..state.heap import allocate
from ..state.layout import BAD_INDEX, STOPPED, Machine, Report, Warp

_as_report = pointer_to(Report)
_REPORT_SIZE = ctypes.sizeof(Report)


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
        entry.time = m.cycles
        entry.same_site, entry.earlier = site.reports, m.last_report
        site.reports = m.last_report = entry
    entry.count += count(lanes)
    return entry
