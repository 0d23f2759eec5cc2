"""What the warps of a few blocks did, step by step."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...diagnostics import Finding, Span
from ...engine.outcome import Outcome
from ...engine.state import layout
from ...ir import OPERATIONS, Access, Axis, Instruction
from ...ir.types import BOOL, OFFSET_BITS, from_words
from .counters import WARP_SIZE
from .regions import Region


@dataclass(frozen=True, slots=True)
class TraceEvent:
    """One thing that the active lanes of one warp did. Masks have bit k for lane k.

    kind      what it is                                name          values
    step      a statement begins
    watch     a variable has been assigned              the variable  its new values
    branch    a condition has been tested                             which lanes found it true
    load      \\                                                      what was read
    store      > with addresses and cost                the array     what was written
    atomic    /                                                       what memory now holds
    fault     a bad index, or with addresses, address   the array     the indices
    barrier   lanes arrive and start to wait
    release   the barrier lets them go
    warp      lanes join a shuffle, vote or syncwarp    which
    exit, trap, print, fence, sleep
    """

    kind: str
    block: int
    warp: int
    active: int
    live: int  # not exited, after this event
    waiting: int  # at a barrier or for other lanes, after this event
    depth: int  # of recursive calls
    span: Span | None
    name: str = ""
    values: np.ndarray | None = None  # 32 of them, meaningful in the active lanes
    addresses: np.ndarray | None = None
    size: int = 0  # bytes that each lane accessed
    # Sectors and cache lines, wavefronts and bank conflicts, or passes over constant memory and 0.
    cost: tuple[int, int] = (0, 0)
    axis: int = 0  # of a bad index

    @property
    def lanes(self) -> list[int]:
        return [lane for lane in range(WARP_SIZE) if self.active >> lane & 1]


class Trace:
    """The events of the traced `blocks`, in the order in which they ran.

    `cut` says that some block had more than its share of `lab.limits.trace_events`.
    """

    def __init__(self, outcome: Outcome, blocks: tuple[int, ...], regions: list[Region]) -> None:
        self.blocks, self.regions, self.cut = blocks, regions, outcome.trace_cut
        self._records, self._instructions = outcome.events, outcome.instructions

    @cached_property
    def events(self) -> list[TraceEvent]:
        records = self._records
        whose = ["block", "warp", "mask", "live", "waiting", "depth"]
        heads = records[["kind", "pc", *whose, "cost", "second_cost"]].tolist()
        rows = zip(heads, records["values"], records["addresses"], strict=True)
        return [
            _event(self._instructions[pc], kind, tuple(who), (cost, second), values, addresses)
            for (kind, pc, *who, cost, second), values, addresses in rows
        ]

    def region(self, event: TraceEvent) -> Region | None:
        """The array that an access touched. Of arrays that overlap, the one that it names."""
        if event.addresses is None:
            return next((region for region in self.regions if region.name == event.name), None)
        address = event.addresses[event.lanes[0]]
        here = [region for region in self.regions if region.slot == address >> OFFSET_BITS]
        if len(here) > 1:
            here.sort(key=lambda r: (r.element(address) is None, r.name != event.name))
        return here[0] if here else None

    def moments(self, finding: Finding) -> list[int | None]:
        """For each of a finding's witnesses, the position of its event, or None if it has none."""
        found: list[int | None] = []
        for witness in finding.witnesses:
            warp, lane = divmod(witness.thread, WARP_SIZE)
            positions = [
                position
                for position, e in enumerate(self.events)
                if (e.block, e.warp) == (witness.block, warp)
                and e.active >> lane & 1
                and e.span is not None
                and witness.span is not None
                and (e.span.source, e.span.line) == (witness.span.source, witness.span.line)
            ]
            exact = [
                p for p in positions if self._shows(self.events[p], finding, witness.span, lane)
            ]
            # An error is the last thing to happen. Anything else is reported when it first does.
            choice = exact or positions
            found.append(choice[-1 if finding.severity == "error" else 0] if choice else None)
        return found

    @staticmethod
    def _shows(event: TraceEvent, finding: Finding, span: Span | None, lane: int) -> bool:
        if event.span != span or event.kind in ("step", "watch"):
            return False
        if finding.address is None or event.addresses is None:
            return True
        return bool(event.addresses[lane] == finding.address)


def _event(
    i: Instruction,
    kind: int,
    who: tuple[int, int, int, int, int, int],
    cost: tuple[int, int],
    values: np.ndarray,
    addresses: np.ndarray,
) -> TraceEvent:
    detail, head = i.detail, (*who, i.span)
    if kind == layout.RELEASED:
        return TraceEvent("release", *head)
    if isinstance(detail, Axis):
        return TraceEvent("fault", *head, detail.array, values, axis=detail.axis)
    if isinstance(detail, Access):
        size = i.dtype.itemsize
        if kind == layout.FAULTED:
            return TraceEvent("fault", *head, detail.array, None, addresses, size)
        shown = from_words(values, i.dtype)
        return TraceEvent(i.op, *head, detail.array, shown, addresses, size, cost)
    if i.op == "watch":
        return TraceEvent("watch", *head, str(detail), from_words(values, i.dtype))
    if i.op == "branch":
        return TraceEvent("branch", *head, "", (values != 0).astype(BOOL))
    if OPERATIONS[i.op].family == "warp":
        return TraceEvent("warp", *head, i.op)
    return TraceEvent("barrier" if i.op == "grid_barrier" else i.op, *head, i.op)
