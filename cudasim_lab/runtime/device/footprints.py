"""Races between streams. Each launch or copy in a stream leaves a map of the bytes that it used."""

import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...diagnostics import Finding, Label
from ...engine.state.layout import ATOMIC, READ, WRITE
from ...ir import Access
from ...ir.types import OFFSET_BITS
from ..explain.wording import DOES, DONE, Wording, labels
from .memory import Allocation, View
from .regions import locate

_OPS = {READ: "load", WRITE: "store", ATOMIC: "atomic"}
_CLASHES = [(a, b) for a in (WRITE, ATOMIC, READ) for b in _OPS if a != b or a == WRITE]
# Past this much unfinished work, the oldest is no longer compared with.
_KEPT, _KEPT_BYTES = 256, 256 * 2**20


class Footprint:
    """From byte `low` of an allocation on, bit `1 << access` for each kind of access made."""

    def __init__(
        self,
        allocation: Allocation,
        low: int,
        marks: np.ndarray,
        kernel: Wording | None = None,
        slot: int = 0,
    ) -> None:
        self.allocation = weakref.ref(allocation)
        self.low, self.high, self.marks = low, low + marks.size, marks
        self.kernel, self.slot = kernel, slot
        self.values = allocation.data[self.low : self.high].copy()

    @classmethod
    def of_copy(cls, view: View, access: int) -> Self:
        steps = [(n - 1) * stride for n, stride in zip(view.shape, view.strides, strict=True)]
        before, after = (sum(bound(step, 0) for step in steps) for bound in (min, max))
        if 0 in view.shape:
            return cls(view.allocation, 0, np.zeros(0, np.uint8))
        marks = np.zeros(after - before + view.dtype.itemsize, np.uint8)
        shape, strides = (*view.shape, view.dtype.itemsize), (*view.strides, 1)
        np.ndarray(shape, np.uint8, marks, -before, strides)[...] = 1 << access
        return cls(view.allocation, view.offset + before, marks)

    @property
    def who(self) -> str:
        return f"`{self.kernel.program.name}`" if self.kernel else "a copy"

    def name(self, byte: int) -> str | None:
        """The element that holds this byte, as the kernel knows it."""
        if self.kernel is None:
            return None
        region, element = locate(self.kernel.regions, self.slot << OFFSET_BITS | byte)
        return self.kernel.subscript(region.name, element or ()) if region else None

    def label(self, op: str) -> tuple[Label, ...]:
        """The line of the access, if the kernel has only one that it could be."""
        if self.kernel is None:
            return ()
        names = {region.name for region in self.kernel.regions if region.slot == self.slot}
        found = {
            i.span: i
            for i in self.kernel.program.instructions()
            if i.op == op and isinstance(i.detail, Access) and i.detail.array in names
        }
        return labels(*((i, f"{self.who} {DOES[op]}") for i in found.values() if len(found) == 1))


@dataclass(frozen=True)
class _Work:
    stream: int
    number: int
    footprint: Footprint


class Unfinished:
    """The footprints of the work that the host has not waited for."""

    def __init__(self) -> None:
        self._work: list[_Work] = []

    def forget(self, is_finished: Callable[[int, int], bool]) -> None:
        self._work = [work for work in self._work if not is_finished(work.stream, work.number)]

    def add(
        self,
        stream: int,
        number: int,
        footprints: Iterable[Footprint],
        comes_before: Callable[[int, int], bool],
        cpp: bool,
    ) -> Finding | None:
        """Remember new work, and give its first race with work that does not come before it."""
        beside = [work for work in self._work if not comes_before(work.stream, work.number)]
        new = [_Work(stream, number, each) for each in footprints]
        self._work = [*self._work, *new][-_KEPT:]
        while sum(2 * work.footprint.marks.size for work in self._work) > _KEPT_BYTES:
            del self._work[0]
        races = (_race(earlier, later, cpp) for later in new for earlier in beside)
        return next(filter(None, races), None)


def _race(old: _Work, new: _Work, cpp: bool) -> Finding | None:
    earlier, later = old.footprint, new.footprint
    low, high = max(earlier.low, later.low), min(earlier.high, later.high)
    if low >= high or earlier.allocation() is not later.allocation():
        return None
    first, second = (slice(low - each.low, high - each.low) for each in (earlier, later))
    for a, b in _CLASHES:
        clash = earlier.marks[first] >> a & later.marks[second] >> b & 1
        if a == b:  # two writes of the same value are no race
            clash &= earlier.values[first] != later.values[second]
        if clash.any():
            return _explain(old, _OPS[a], new, _OPS[b], low + int(clash.argmax()), cpp)
    return None


def _explain(old: _Work, first: str, new: _Work, second: str, byte: int, cpp: bool) -> Finding:
    earlier, later = old.footprint, new.footprint
    what = later.name(byte) or earlier.name(byte) or "part of a device array"
    wait = (
        "`cudaEventRecord(event, first)`, then `cudaStreamWaitEvent(second, event)`"
        if cpp
        else "`event.record(first)`, then `event.wait(second)`"
    )
    notes = ["the simulator follows the order of the calls, which a GPU does only within a stream"]
    if 0 in (old.stream, new.stream):
        notes.append("the default stream and a non-blocking stream do not wait for each other")
    if not (cpp or later.kernel):
        notes.append("a copy that names no stream goes in the one that its array was made in")
    return Finding(
        "race",
        "warning",
        f"{what} is {DONE[first]} by {earlier.who}, and {DONE[second]} by {later.who} in "
        "another stream, in no fixed order",
        later.kernel.where() if later.kernel else "",
        (*earlier.label(first), *later.label(second)),
        tuple(notes),
        f"queue both in one stream, or make the second stream wait: {wait}",
    )
