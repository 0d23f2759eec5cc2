"""From the engine's incidents to findings: one for each cause, the worst first."""

from collections.abc import Callable, Hashable
from dataclasses import replace

from ...diagnostics import Finding, plural
from ...engine.outcome import Incident, Outcome
from ...engine.state import layout
from ...ir import Instruction
from ...ir.types import OFFSET_BITS
from ..device.simulator import simulator
from . import control, memory
from .races import race
from .wording import Wording

_EXPLAINERS: dict[int, Callable[[Wording, Incident], Finding]] = {
    layout.RACE: race,
    layout.UNINITIALIZED: memory.uninitialized,
    layout.WRAPPED_INDEX: memory.wrapped_index,
    layout.BAD_INDEX: memory.bad_index,
    layout.BAD_ADDRESS: memory.bad_address,
    layout.MISALIGNED: memory.misaligned,
    layout.READ_ONLY: memory.read_only,
    layout.ABSENT_LANE: control.absent_lane,
    layout.THREAD_ENDED: control.trapped,
    layout.TRAPPED: control.trapped,
    layout.NOT_IN_MASK: control.not_in_mask,
    layout.MASKS_DIFFER: control.masks_differ,
    layout.STUCK_IN_WARP: control.stuck_in_warp,
    layout.SPLIT_BARRIER: control.split_barrier,
    layout.SKIPPED_BARRIER: control.skipped_barrier,
    layout.STUCK_IN_GRID: control.stuck_in_grid,
    layout.TOO_DEEP: control.too_deep,
    layout.RUNAWAY: control.runaway,
    layout.WAITING_FOR_EVER: control.waiting_for_ever,
}


def explain(w: Wording, outcome: Outcome) -> list[Finding]:
    findings = [_EXPLAINERS[incident.kind](w, incident) for incident in _fold(outcome.incidents)]
    findings += w.program.notes
    if outcome.forgot_fences:
        headline = (
            "this launch has too many fences to follow, so its later races were not looked for"
        )
        findings.append(
            Finding("unchecked", "note", headline, w.where(), help="try a smaller size")
        )
    kept = []
    for severity in ("error", "warning", "note"):
        alike = [finding for finding in findings if finding.severity == severity]
        kept += alike[: simulator.limits.findings]
        if (more := len(alike) - simulator.limits.findings) > 0:
            note = f"{plural(more, 'more ' + severity)} not shown (lab.limits.findings)"
            kept[-1] = replace(kept[-1], notes=(*kept[-1].notes, note))
    return kept


def _line(i: Instruction | None) -> Hashable:
    return (i.span.source, i.span.line) if i and i.span else None


def _fold(incidents: list[Incident]) -> list[Incident]:
    """Merge what happens to one array on the same lines, and drop what only follows from a race."""
    early_reads = {
        (_line(read), incident.value >> OFFSET_BITS)
        for incident in incidents
        if incident.kind == layout.RACE and incident.other_instruction
        for read, write in (
            (incident.instruction, incident.other_instruction),
            (incident.other_instruction, incident.instruction),
        )
        if read.op != "store" and write.op == "store" and _line(read) != _line(write)
    }
    folded: dict[Hashable, Incident] = {}
    for incident in incidents:
        in_memory = incident.kind in (layout.RACE, layout.UNINITIALIZED)
        slot = incident.value >> OFFSET_BITS if in_memory else None
        line = _line(incident.instruction)
        if incident.kind == layout.UNINITIALIZED and (line, slot) in early_reads:
            continue
        key = (incident.kind, frozenset([line, _line(incident.other_instruction)]), slot)
        if first := folded.get(key):
            shown = incident if incident.distance > first.distance else first
            folded[key] = replace(shown, count=first.count + incident.count)
        else:
            folded[key] = incident
    return list(folded.values())
