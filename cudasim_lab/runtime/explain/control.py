"""Sentences for threads that wait in vain, loop for ever or end early."""

from ...diagnostics import Finding, Witness, plural
from ...engine.outcome import Incident
from ...ir import OPERATIONS, Trap
from ..device.simulator import simulator
from ..results.counters import WARP_SIZE
from .wording import Wording, labels, witness


def _stuck(
    w: Wording, incident: Incident, kind: str, headline: str, advice: str, *notes: str
) -> Finding:
    waits = [
        (i, f"{w.threads(t)} {'waits' if len(t) == 1 else 'wait'} here")
        for i, t in incident.waiting
    ]
    witnesses = tuple(Witness(incident.block, t[0], i.span) for i, t in incident.waiting[:4])
    where = w.where(incident.block)
    return Finding(kind, "error", headline, where, labels(*waits[:4]), notes, advice, witnesses)


def _barrier_advice(w: Wording) -> str:
    return (
        f"every thread of a block must reach the same `{w.spell('barrier')}`: move it out of any "
        "`if` or loop whose condition differs between threads"
    )


def split_barrier(w: Wording, incident: Incident) -> Finding:
    notes = ["on a GPU this can hang, or pair the barriers up wrongly"]
    if len({i.span for i, _ in incident.waiting}) == 1:
        notes.append(
            "they came to this line through different calls, so these are different barriers"
        )
    headline = "the threads of a block wait at different barriers"
    return _stuck(w, incident, "barrier-divergence", headline, _barrier_advice(w), *notes)


def skipped_barrier(w: Wording, incident: Incident) -> Finding:
    ((barrier, waiting),) = incident.waiting
    store = incident.other_instruction
    assert store is not None
    total = w.config.threads_per_block
    return Finding(
        "barrier-divergence",
        "error",
        f"only {len(waiting)} of a block's {total} threads reach this barrier, and the rest go on",
        w.where(incident.block),
        labels(
            (barrier, f"{w.threads(waiting)} {'waits' if len(waiting) == 1 else 'wait'} here"),
            (store, f"{w.thread(incident.thread)} got here without waiting"),
        ),
        (),
        _barrier_advice(w),
        (
            Witness(incident.block, waiting[0], barrier.span),
            Witness(incident.block, incident.thread, store.span),
        ),
    )


def _mask_advice(w: Wording) -> str:
    return (
        "a mask must name exactly the lanes that make the call: 0xFFFFFFFF for a whole warp, or "
        f"what `{w.spell('ballot')}` gives for the condition, before the branch"
    )


def not_in_mask(w: Wording, incident: Incident) -> Finding:
    threads = w.lanes(incident)
    return Finding(
        "bad-warp-mask",
        "error",
        f"the mask {incident.value:#010x} leaves out {plural(len(threads), 'lane')} that use it",
        w.where(incident.block),
        labels((incident.instruction, f"not in the mask: {w.threads(threads)}")),
        (),
        _mask_advice(w),
        witness(incident),
    )


def masks_differ(w: Wording, incident: Incident) -> Finding:
    return Finding(
        "bad-warp-mask",
        "error",
        f"the mask {incident.other:#010x} names lanes that come here with another mask",
        w.where(incident.block),
        labels((incident.instruction, f"{w.thread(incident.thread)} has {incident.value:#010x}")),
        (),
        "every lane that a mask names must pass that same mask",
        witness(incident),
    )


def stuck_in_warp(w: Wording, incident: Incident) -> Finding:
    base = incident.thread // WARP_SIZE * WARP_SIZE
    named = {base + lane for lane in range(WARP_SIZE) if incident.value >> lane & 1}
    partners = [i for i, threads in incident.waiting if named.intersection(threads)]
    if all(OPERATIONS[i.op].family == "warp" for i in partners):
        headline = f"lanes named by the mask {incident.value:#010x} use another mask or operation"
        return _stuck(w, incident, "bad-warp-mask", headline, _mask_advice(w))
    headline = f"the mask {incident.value:#010x} names lanes that are waiting at a barrier instead"
    return _stuck(
        w, incident, "deadlock", headline, _mask_advice(w), "each side waits for the other"
    )


def absent_lane(w: Wording, incident: Incident) -> Finding:
    return Finding(
        "absent-lane",
        "note",
        f"a shuffle reads lane {incident.value}, which is not taking part",
        w.where(incident.block),
        labels((incident.instruction, f"{w.thread(incident.thread)} gets an undefined value")),
        ("the simulator gives it the same poison as uninitialized memory",),
        "let every lane make the call, outside any `if`; lanes with no data can bring 0",
        witness(incident),
    )


def stuck_in_grid(w: Wording, incident: Incident) -> Finding:
    return Finding(
        "deadlock",
        "error",
        f"{incident.value:,} of the {w.config.blocks:,} blocks ended without this grid barrier",
        w.where(incident.block),
        labels((incident.instruction, "the other blocks wait here")),
        (),
        "every thread of the grid must reach it, so none may return before it",
        witness(incident),
    )


def _gave_up(incident: Incident) -> str:
    return (
        f"stopped after {simulator.limits.steps:,} steps with no block finishing (lab.limits.steps)"
    )


def _is_counted(w: Wording, incident: Incident) -> bool:
    """Python's `for` always ends, since its turns are counted before the first."""
    span = incident.instruction.span
    line = span.source.line(span.line).lstrip() if span else ""
    return w.program.language == "python" and line.startswith("for ")


def runaway(w: Wording, incident: Incident) -> Finding:
    if is_counted := _is_counted(w, incident):
        headline, advice = "this loop has too many turns to simulate", "check its bounds"
    else:
        headline = "this loop does not seem to end"
        advice = "check that every turn brings the loop nearer its end"
    return Finding(
        "runaway",
        "error",
        headline,
        w.where(incident.block),
        labels((incident.instruction, f"{w.thread(incident.thread)} is still going round")),
        (_gave_up(incident),),
        f"{advice}; if it is only long, spread the work over more blocks or raise the limit",
        witness(incident),
        cause="long-loop" if is_counted else "",
    )


def waiting_for_ever(w: Wording, incident: Incident) -> Finding:
    notes = [_gave_up(incident)]
    if incident.value:
        notes.append(
            f"{plural(incident.other, 'block')} fill the GPU, and {incident.value:,} more "
            "cannot start until one of them ends"
        )
    return Finding(
        "deadlock",
        "error",
        "this loop waits for a change to memory that never comes",
        w.where(incident.block),
        labels((incident.instruction, f"{w.thread(incident.thread)} is still waiting")),
        tuple(notes),
        "check that every lock is released and every flag is set, by a thread that is able to run",
        witness(incident),
    )


def too_deep(w: Wording, incident: Incident) -> Finding:
    return Finding(
        "stack-overflow",
        "error",
        f"calls are nested more than {simulator.limits.call_depth} deep",
        w.where(incident.block),
        labels((incident.instruction, f"{w.thread(incident.thread)} calls again")),
        ("a GPU thread's stack is 1 KB by default; the simulator's is lab.limits.call_depth",),
        "check that the recursion ends, or rewrite it as a loop",
        witness(incident),
    )


def trapped(w: Wording, incident: Incident) -> Finding:
    trap = incident.instruction.detail
    assert isinstance(trap, Trap)
    quiet = not trap.fatal
    return Finding(
        "thread-ended" if quiet else "exception",
        "note" if quiet else "error",
        f"{plural(incident.count, 'thread')} ended here: {trap.message}" if quiet else trap.message,
        w.where(incident.block),
        labels((incident.instruction, w.threads(w.lanes(incident)))),
        ("on a GPU such a thread just stops, and the host is not told",) * quiet,
        "to get an error instead, use `@cuda.jit(debug=True, opt=False)`" * (quiet and not w.cpp),
        witness(incident),
        cause="assertion" if trap.exception is AssertionError else "",
    )
