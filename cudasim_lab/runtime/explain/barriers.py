"""Where barriers must go to cure the races within a block."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ...engine.outcome import Incident, Outcome
from ...ir import OPERATIONS, Instruction
from ...ir.flow import depends_on
from ..results.counters import WARP_SIZE
from .outline import Statement, Trail, trail
from .wording import Wording, listed

_OWN_NUMBERS = ("threadIdx.x", "threadIdx.y", "threadIdx.z", "laneid", "warpid")


@dataclass(frozen=True)
class Gap:
    """A place that lacks a barrier: between two statements, at a loop's end, or within one."""

    kind: Literal["between", "turn", "within"]
    around: Trail
    after: Statement
    before: Statement

    def shared_with(self, other: "Gap") -> "Gap | None":
        """The place where one barrier would fill both."""
        if self == other:
            return self
        if not (self.kind == other.kind == "between" and self.around == other.around):
            return None
        after = max(self.after, other.after, key=lambda s: s.end)
        before = min(self.before, other.before, key=lambda s: s.start)
        is_one = after.source == before.source and after.end <= before.start
        return replace(self, after=after, before=before) if is_one else None


def _order(statements: Trail) -> list[tuple[int, int]]:
    return [statement.start for statement in statements]


class Barriers:
    """Those that one launch passed, and those that it lacks."""

    def __init__(self, w: Wording, outcome: Outcome) -> None:
        self._w, self._outcome = w, outcome

    @cached_property
    def _passed(self) -> list[tuple[str, Trail]]:
        issued = np.cumsum(self._outcome.sites["issued"]).tolist()
        return [
            (i.op, trail(i, self._w.cpp))
            for i, count in zip(self._outcome.instructions, issued, strict=True)
            if count and i.op in ("barrier", "grid_barrier", "syncwarp")
        ]

    def gaps(self, race: Incident) -> list[Gap]:
        sides = race.instruction, race.other_instruction or race.instruction
        early, late = sorted((trail(i, self._w.cpp) for i in sides), key=_order)
        if not early:
            return []
        depth = next(
            (k for k, (a, b) in enumerate(zip(early, late, strict=False)) if a != b), len(early)
        )
        around = early[:depth]
        passed = [at for op, at in self._passed if op != "syncwarp" or not race.distance]
        between = [at for at in passed if _order(early) < _order(at) < _order(late)]

        found = []
        if loops := [k for k, statement in enumerate(around, 1) if statement.kind == "loop"]:
            loop = around[: loops[-1]]
            if loop[-1].inner and all(at in between for at in passed if at[: len(loop)] == loop):
                found.append(Gap("turn", loop, loop[-1].inner[-1], loop[-1]))
        if found and between:
            return found
        if depth in (len(early), len(late)):
            return [Gap("within", around[:-1], around[-1], around[-1]), *found]
        return [Gap("between", around, early[depth], late[depth]), *found]

    def advice(self, races: Sequence[Incident]) -> str:
        w, gaps = self._w, _fewest(gap for race in races for gap in self.gaps(race))
        # A launch that was stopped may not have come to its races between warps.
        in_warps = self._outcome.finished and not any(race.distance for race in races)
        in_warps &= w.config.threads_per_block > WARP_SIZE
        call = f"`{w.spell('syncwarp' if in_warps else 'barrier')}`"
        sides = [i for race in races for i in (race.instruction, race.other_instruction) if i]
        is_spread = len({s.source for i in sides for s in trail(i, w.cpp)}) > 1

        def of(gap: Gap) -> str:
            return f" of `{gap.after.source.function}`" * is_spread

        split = [gap.after for gap in gaps if gap.kind == "within"]
        places = [
            _between(gap, of(gap))
            if gap.kind == "between"
            else f"after line {gap.after.last}{of(gap)}, before the loop on line "
            f"{gap.before.first} comes round again"
            for gap in gaps
            if gap.kind == "turn"
            or (gap.kind == "between" and not {gap.after, gap.before} <= {*split})
        ]
        parts = [f"call {call} {', and '.join(places)}"] * bool(places)
        steps = f"read into a variable, call {call}, then write"
        if len(split) > 1:
            lines = listed(sorted({statement.first for statement in split}))
            parts.append(f"on each of lines {lines}, {steps}, and call it again")
        elif split and any(gap.kind == "turn" for gap in gaps):
            # Whether the two accesses were in one turn is not known.
            parts.append(f"if a turn writes what other threads read in that turn, also {steps}")
            gaps = [gap for gap in gaps if gap.kind != "within"]
        elif split:
            parts.append(f"on line {split[0].first}, {steps}" if places else steps)
        text = "; ".join(parts) or f"call {call} between the two accesses"
        return text + self._for_every_thread(gaps, in_warps)

    def _for_every_thread(self, gaps: list[Gap], in_warps: bool) -> str:
        """A barrier that only some threads reach would be a new mistake."""
        around = dict.fromkeys(statement for gap in gaps for statement in gap.around)
        if not (parting := next((s for s in around if self._parts(s, in_warps)), None)):
            return ""
        must = f". Every {'lane' if in_warps else 'thread'} must reach it, so"
        if parting.kind == "loop":
            return f"{must} give the loop on line {parting.first} as many turns in each"
        return f"{must} end the `if` on line {parting.first} before it, and begin another after it"

    def _parts(self, statement: Statement, in_warps: bool) -> bool:
        """Whether the threads of a block, or the lanes of a warp, can go different ways here."""
        if statement.kind == "plain":
            return False
        program, outcome = self._w.program, self._outcome
        tests = [
            (i, diverged)
            for i, diverged in zip(outcome.instructions, outcome.sites["divergent"], strict=True)
            if i.op == "branch"
            and i.span
            and (i.span.source == statement.source and i.span.line in statement.head)
        ]
        if in_warps:
            return any(diverged for _, diverged in tests)
        inputs = depends_on(program, (i for i, _ in tests))
        return any(i.result in inputs and _differs_by_thread(i) for i in program.instructions())


def _differs_by_thread(i: Instruction) -> bool:
    if i.op == "special":
        return i.detail in _OWN_NUMBERS
    return i.op == "atomic" or OPERATIONS[i.op].family == "warp"


def _between(gap: Gap, of: str) -> str:
    if gap.after.last >= gap.before.first:
        return f"between the two statements on line {gap.before.first}{of}"
    kinds = dict.fromkeys(s.kind for s in (gap.after, gap.before) if s.kind != "plain")
    outside = " and ".join("the `if`" if kind == "if" else "the loop" for kind in kinds)
    lines = f"between lines {gap.after.last} and {gap.before.first}{of}"
    return f"{lines} (outside {outside})" if outside else lines


def _fewest(gaps: Iterable[Gap]) -> list[Gap]:
    kept: list[Gap] = []
    for gap in sorted(gaps, key=lambda gap: (gap.kind == "turn", gap.before.start)):
        for k, other in enumerate(kept):
            if shared := other.shared_with(gap):
                kept[k] = shared
                break
        else:
            kept.append(gap)
    return kept
