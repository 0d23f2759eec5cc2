"""A timing loop launches a kernel again and again on the same data. Once is enough.

The engine gives the same outcome, and writes the same bytes, whenever its program, its settings,
its arguments and what it reads are the same. So a run is remembered with the versions of the
allocations that it used, and stands in for a later launch that finds them there again.

An allocation that nothing has changed keeps its version, and that costs nothing to see. Knowing the
same bytes in a new array takes a digest, and putting back a result that has been overwritten takes
a copy. Those only ever get a share of the time that the launch takes.
"""

import time
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ...engine.outcome import Outcome
from ...ir import Access, Program
from ..device.allocations import Allocation, Bytes, Version, still

Memory = Mapping[int, Allocation]  # by slot

_WORTH_REMEMBERING = 0.0005  # seconds
_RUNS_OF_EACH, _LAUNCHES, _BYTES = 4, 256, 64 * 2**20  # the most that are remembered

# Effort is counted in bytes that are digested or copied.
_BYTES_A_SECOND = 1e9
_FIRST_EFFORT, _LEAST_EFFORT = 2**20, 2**12  # before a kernel's first run, and any other
# Shares of a launch's time: before and after any run, and for one that looks like a repeat.
_SHARE_BEFORE, _SHARE_AFTER, _SHARE_IF_ALIKE = 0.01, 0.04, 0.5
_TRIES, _TRY_AGAIN_AFTER = 2, 64  # launches that looked like repeats, and were not
_COPY_IN_CASE = 4 * 2**20  # the most, until a launch looks like a repeat
_INSTRUCTION_SECONDS = 10e-9  # a run that took longer than this was probably being compiled


class Result(NamedTuple):
    outcome: Outcome
    output: str
    printed_from: set[int]  # the slots of the strings that it printed


@dataclass(frozen=True)
class _Run:
    result: Result
    seconds: float
    read: set[int]  # the slots on whose contents it depends
    before: dict[int, Version]  # of every slot that it used
    after: dict[int, Version]  # of those that it wrote
    copies: dict[int, Bytes]  # of some of `after`
    nbytes: int

    def looks_like(self, memory: Memory) -> bool:
        return all(memory[slot].version.sample == self.before[slot].sample for slot in self.read)

    def in_doubt(self, memory: Memory) -> list[int]:
        """The slots that keep this run from standing in for a launch on `memory`."""
        return [slot for slot in self.before if not self._serves(slot, memory[slot])]

    def _serves(self, slot: int, allocation: Allocation) -> bool:
        is_as_before = allocation.version.is_known_to_be(self.before[slot])
        if (after := self.after.get(slot)) is None:
            return is_as_before
        if allocation.version.is_known_to_be(after):
            return is_as_before or slot not in self.read
        return is_as_before and (allocation.hides(after) or slot in self.copies)

    def write_again(self, memory: Memory) -> None:
        for slot, after in self.after.items():
            if (allocation := memory[slot]).version.is_known_to_be(after):
                continue
            if allocation.hides(after):
                allocation.take_back_fill()
            else:
                allocation.restore(after, self.copies[slot])


@dataclass
class _History:
    """Of launches that differ in nothing but what their memory holds."""

    runs: deque[_Run] = field(default_factory=deque)  # the latest first
    false_alarms: int = 0  # since the last repeat


class Repeats:
    def __init__(self) -> None:
        self.enabled = True  # for tests and benchmarks
        self.count = 0  # of the launches that did not have to run
        self._histories: OrderedDict[Hashable, _History] = OrderedDict()
        self._nbytes = 0
        self._seconds: weakref.WeakKeyDictionary[Program, float] = weakref.WeakKeyDictionary()
        self._running = self._started = 0

    def run(
        self,
        program: Program,
        rest: Hashable | None,
        memory: Memory,
        execute: Callable[[dict[int, Bytes]], Result],
    ) -> Result:
        """`execute` on the bytes of `memory`, or do just as that would.

        `rest` is all else that decides the result, or None if it is not to be remembered.
        """
        key = weakref.ref(program), rest
        wanted = self.enabled and rest is not None
        wanted = wanted and not any(allocation.is_on_host for allocation in memory.values())
        with still:
            # Another host thread's kernel may be changing anything.
            wanted = wanted and not self._running
            if wanted:
                history = self._histories.get(key) or _History()
                found, doubts = self._look_for_repeat(program, history, memory)
                if found:
                    self._histories.move_to_end(key)
                    found.write_again(memory)
                    history.false_alarms = 0
                    self.count += 1
                    return found.result
                before = {slot: allocation.version for slot, allocation in memory.items()}
            lent = {slot: allocation.lend() for slot, allocation in memory.items()}
            self._running += 1
            number = self._started = self._started + 1

        written: Iterable[int] = memory  # for all we know, if it is interrupted
        started = time.perf_counter()
        try:
            result = execute(lent)
            written = slots_written(memory, result.outcome)
            seconds = time.perf_counter() - started
        except BaseException:
            with still:
                self._end(memory, written)
            raise

        with still:
            wanted = wanted and number == self._started and result.outcome.finished
            wanted = wanted and all(memory[slot].version is before[slot] for slot in memory)
            self._end(memory, written)
            if wanted:
                self._seconds[program] = 0
                if seconds >= _WORTH_REMEMBERING:
                    run = _describe(result, seconds, memory, before, written, doubts)
                    self._seconds[program] = run.seconds
                    self._remember(key, history, run)
        return result

    def _end(self, memory: Memory, written: Iterable[int]) -> None:
        self._running -= 1
        for slot in written:
            memory[slot].changed()

    def _look_for_repeat(
        self, program: Program, history: _History, memory: Memory
    ) -> tuple[_Run | None, list[int]]:
        """A run to stand in. Or else, if one nearly could, the slots that were in doubt."""

        def search() -> _Run | None:
            return next((run for run in history.runs if not run.in_doubt(memory)), None)

        if found := search():
            return found, []
        if alike := next((run for run in history.runs if run.looks_like(memory)), None):
            doubts = alike.in_doubt(memory)
            cost = sum(memory[slot].size for slot in doubts)
            history.false_alarms += 1
            is_hopeful = (history.false_alarms - 1) % _TRY_AGAIN_AFTER < _TRIES
            if is_hopeful and cost <= _effort(alike.seconds, _SHARE_IF_ALIKE):
                _take_digests(memory, doubts, cost)
                return search(), doubts
        seconds = self._seconds.get(program)
        effort = _FIRST_EFFORT if seconds is None else _effort(seconds, _SHARE_BEFORE)
        if seconds != 0:
            _take_digests(memory, memory, effort)
        return search(), []

    def _remember(self, key: Hashable, history: _History, run: _Run) -> None:
        if run.nbytes > _BYTES:
            return
        self._histories[key] = history
        self._histories.move_to_end(key)
        history.runs.appendleft(run)
        self._nbytes += run.nbytes
        while len(history.runs) > _RUNS_OF_EACH or (
            self._nbytes > _BYTES and len(history.runs) > 1
        ):
            self._nbytes -= history.runs.pop().nbytes
        while self._nbytes > _BYTES or len(self._histories) > _LAUNCHES:
            _, oldest = self._histories.popitem(last=False)
            self._nbytes -= sum(each.nbytes for each in oldest.runs)


def slots_written(memory: Memory, outcome: Outcome) -> list[int]:
    traffic = zip(memory, outcome.traffic, strict=True)
    return [slot for slot, each in traffic if each.sectors_written or not outcome.finished]


def _effort(seconds: float, share: float) -> float:
    return max(seconds * share * _BYTES_A_SECOND, _LEAST_EFFORT)


def _take_digests(memory: Memory, slots: Iterable[int], effort: float) -> float:
    """Of the smallest, as far as `effort` goes. Returns what is left of it."""
    for allocation in sorted((memory[slot] for slot in slots), key=lambda each: each.size):
        if allocation.version.digest is None and allocation.size <= effort:
            allocation.take_digest()
            effort -= allocation.size
    return effort


def _describe(
    result: Result,
    seconds: float,
    memory: Memory,
    before: dict[int, Version],
    written: Iterable[int],
    doubts: list[int],
) -> _Run:
    """The run that has just left `memory` as it is."""
    outcome = result.outcome
    seconds = min(seconds, int(outcome.sites["issued"].cumsum().sum()) * _INSTRUCTION_SECONDS)
    after = {slot: memory[slot].version for slot in written}
    read = {
        slot
        for slot, traffic in zip(memory, outcome.traffic, strict=True)
        if traffic.sectors_read
        or traffic.sectors_updated
        or memory[slot].space == "constant"  # which has no traffic
        or slot in result.printed_from
    }
    if _stores_may_half_overlap(outcome):
        read.update(after)
    before = {slot: before[slot] for slot in (*read, *after)}

    effort = _take_digests(memory, before, _effort(seconds, _SHARE_AFTER))
    _take_digests(memory, doubts, sum(memory[slot].size for slot in doubts))
    copies: dict[int, Bytes] = {}
    room = min(effort, _COPY_IN_CASE)
    for slot in after:
        # A copy is of use only if what was there before can be recognized.
        if before[slot].digest is None or before[slot].is_known_to_be(after[slot]):
            continue
        size = memory[slot].size
        if size <= room or (slot in doubts and sum(memory[d].size for d in copies) + size < _BYTES):
            copies[slot] = memory[slot].lend().copy()
            room -= size

    footprints = {slot: (low, _packed(marks)) for slot, (low, marks) in outcome.footprints.items()}
    kept = [outcome.sites, outcome.block_cycles]
    kept += [marks for _, marks in footprints.values() if marks.strides != (0,)]
    kept += [a for each in copies.values() for a in (each.data, each.written) if a is not None]
    nbytes = len(result.output) + sum(array.nbytes for array in kept)
    result = result._replace(outcome=replace(outcome, footprints=footprints))
    return _Run(result, seconds, read, before, after, copies, nbytes)


def _stores_may_half_overlap(outcome: Outcome) -> bool:
    """Two writes of one value are no race. If one is wider, the old bytes help to decide that."""
    used = (outcome.instructions[pc] for pc in np.flatnonzero(outcome.sites["global_requests"]))
    stores = [i for i in used if i.op == "store"]
    is_packed = any(isinstance(i.detail, Access) and not i.detail.aligned for i in stores)
    return is_packed or len({i.dtype.itemsize for i in stores}) > 1


def _packed(marks: np.ndarray) -> np.ndarray:
    """A footprint is usually alike from end to end, and then needs no room."""
    return np.broadcast_to(marks[0], marks.shape) if marks.min() == marks.max() else marks


repeats = Repeats()
