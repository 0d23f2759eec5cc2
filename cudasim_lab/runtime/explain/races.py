"""Sentences for a race, and a guess at the cure from the shape of the program."""

from collections.abc import Iterable

from ...diagnostics import Finding, Witness, plural
from ...engine.outcome import Incident
from ...ir import Access, Instruction
from ...ir.flow import depends_on, loops
from ..results.counters import WARP_SIZE
from .wording import DOES, DONE, Wording, labels


def race(w: Wording, incident: Incident) -> Finding:
    assert incident.other_instruction is not None
    earlier = (incident.other_instruction, incident.other_block, incident.other_thread)
    sides = [earlier, (incident.instruction, incident.block, incident.thread)]
    sides.sort(key=lambda side: (side[0].span.line if side[0].span else 0, side[0].op != "load"))
    (first, _, _), (second, _, _) = sides
    place = w.place(incident.instruction, incident.value)
    across = incident.block != incident.other_block

    how = "written twice" if first.op == second.op else f"{DONE[first.op]} and {DONE[second.op]}"
    why = "by different blocks, in no fixed order" if across else "with no barrier between"
    notes = []
    other_name = w.place(incident.other_instruction, incident.value).array
    if other_name != place.array:
        notes.append(f"`{place.array}` and `{other_name}` are the same memory in this launch")
    if incident.distance == 0:
        notes.append("these threads share a warp, but its lanes need not run in lockstep")
    if "store" in (first.op, second.op):
        notes += _about_fences(w, place.array, across)
    if incident.count > 1:
        lines = "this line" if _line(first) == _line(second) else "these lines"
        more = plural(incident.count - 1, "more access races", "more accesses race")
        notes.append(f"{'at least ' if incident.at_least else ''}{more} on {lines}")
    return Finding(
        "race",
        "warning",
        f"{place.text} is {how} {why}",
        w.where(None if across else incident.block),
        labels(*((i, f"{w.thread(t, b if across else None)} {DOES[i.op]}") for i, b, t in sides)),
        tuple(notes),
        _race_advice(w, incident, first, second, other_name != place.array),
        tuple(Witness(block, thread, i.span) for i, block, thread in sides),
        place.array,
        place.element,
        incident.value,
    )


def _line(i: Instruction) -> int | None:
    return i.span.line if i.span else None


def _about_fences(w: Wording, array: str | None, across: bool) -> list[str]:
    """A note for a kernel that seems to guard `array` with a lock, a flag or a ticket."""
    instructions = list(w.program.instructions())
    scopes = [i.detail for i in instructions if i.op == "fence"]
    atomics = [i for i in instructions if i.op == "atomic"]
    deciding = depends_on(w.program, (i for i in instructions if i.op == "branch"))
    signals = any(
        isinstance(i.detail, Access) and i.detail.array != array and i.result in deciding
        for i in atomics
    )
    if scopes and not atomics:
        return ["a fence makes no thread wait for another: it only orders one thread's accesses"]
    if across and scopes and "device" not in scopes:
        return [f"a block's fence means nothing to other blocks: they need `{w.spell('fence')}`"]
    if scopes or signals:
        return [
            f"a lock or a flag orders only what is done before a `{w.spell('fence')}`: call one "
            "between the write and the atomic that lets other threads go on"
        ]
    return []


def _is_update(w: Wording, first: Instruction, second: Instruction) -> bool:
    """Whether both are parts of one `x[i] += y`, however many lines that is spread over."""
    return _follows_a_read(w, first, second, (i for i in (first, second) if i.op == "store"))


def _is_tested_first(w: Wording, first: Instruction, second: Instruction) -> bool:
    """Whether both are parts of one `if y > x[0]: x[0] = y`."""
    branches = (i for i in w.program.instructions() if i.op == "branch")
    return first.op == "load" and _follows_a_read(w, first, second, branches)


def _follows_a_read(
    w: Wording, first: Instruction, second: Instruction, users: Iterable[Instruction]
) -> bool:
    """Whether both name one element, and `users` depend on what was read from it."""

    def target(i: Instruction) -> object:
        return i.operands[0] if w.cpp or i.span is None else i.span.text

    inputs = depends_on(w.program, users)
    loads = (i for i in w.program.instructions() if i.op == "load" and i.result in inputs)
    return target(first) == target(second) and target(first) in map(target, loads)


def _barrier_between(w: Wording, first: Instruction, second: Instruction) -> bool:
    """Whether the program has a barrier from one to the other, and a loop that leads back."""
    order = {
        id(i): (number, k) for number, b in enumerate(w.program.blocks) for k, i in enumerate(b)
    }
    start, end = order[id(first)], order[id(second)]
    in_one_loop = any(start[0] in loop and end[0] in loop for loop in loops(w.program))
    barriers = (order[id(i)] for i in w.program.instructions() if i.op == "barrier")
    return in_one_loop and any(start < barrier < end for barrier in barriers)


def _race_advice(
    w: Wording, incident: Incident, first: Instruction, second: Instruction, aliased: bool
) -> str:
    # The block's other warps may never come here, and then its barrier would be a new mistake.
    for_block = incident.distance > 0 or w.config.threads_per_block <= WARP_SIZE
    barrier = f"`{w.spell('barrier' if for_block else 'syncwarp')}`"
    ops, across = {first.op, second.op}, incident.block != incident.other_block
    names = {i.detail.array for i in (first, second) if isinstance(i.detail, Access)}
    dynamic = w.is_dynamic(w.place(incident.instruction, incident.value).array)
    if dynamic and len(names) > 1 and ops == {"store"}:
        return "every dynamic shared array starts at the same address: declare one, and split it"
    if aliased:
        return "give the kernel separate arrays for its input and its output"
    if _is_update(w, first, second):
        return (
            "an update is a read and then a write, and another thread's can come between: "
            f"use `{w.spell('atomic')}`, or give each thread an element of its own"
        )
    if ops == {"load", "store"} and _is_tested_first(w, first, second):
        return (
            "another thread's write can come between the test and this write: do both in one "
            f"atomic, such as `{w.spell('atomic max')}` or a compare-and-swap"
        )
    if ops == {"store"} and (across or _line(first) == _line(second)):
        return (
            "give each thread an element of its own: does the index use all that tells them apart?"
        )
    if across and "atomic" in ops and "store" in ops:
        return "set the starting value before the launch, and use only atomics in the kernel"
    if across:
        return (
            "no barrier makes one block wait for another: write to a separate array, or finish "
            "the job in a second launch"
        )
    if _line(first) == _line(second):
        return f"read into a variable, call {barrier}, then write; in a loop, end with another"
    if _barrier_between(w, first, second):
        return f"call {barrier} after line {_line(second)}, before the loop comes round again"
    return f"call {barrier} between lines {_line(first)} and {_line(second)}"
