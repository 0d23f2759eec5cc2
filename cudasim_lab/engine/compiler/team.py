"""Runs a compiled launch on all the cores, and tries again with more care if one has a doubt."""

import _thread
import ctypes
import math
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial

import numpy as np

from ...diagnostics.progress import Progress
from ...ir import Access
from ..backups import Backups
from ..checks.patterns import LINE
from ..jit.structs import aligned_zeros
from ..ops import deferred
from ..outcome import Outcome
from ..setup import Setup, Task
from ..state import layout
from ..state.layout import Deferred, Shortcut, Team
from . import merging
from .machine_code import MachineCode
from .policy import Plan, available_cores
from .values import ROW_BYTES

_TICK_SECONDS = 0.05
_THREADS_IN_A_BATCH = 1 << 15  # so that cores seldom write to the same page
_BATCHES_FOR_A_CORE = 32  # so that they all finish at about the same time
_BACKUP_BYTES = 16 * 2**20  # before the cores pause to forget them, where they may
_NEXT_BLOCK, _PAUSING, _STOP = 0, 16, 32  # words that are two cache lines apart


def run(task: Task, plan: Plan, progress: Progress) -> Outcome | None:
    """None if it is for the interpreter after all, which can then start from the beginning."""
    while True:
        if not (code := plan.machine_code):
            _in_threads([partial(_compile, task, plan)], lambda: None)
            continue
        with ExitStack() as stack:
            attempt = _Attempt(task, plan, code, stack)
            if outcome := attempt.run(progress):
                plan.handed_back = 0
                return outcome
        if attempt.doubt == layout.NEEDS_CAREFUL_INDICES:
            plan.careful_indices, plan.machine_code = True, None
        elif attempt.doubt == layout.NEEDS_STAMPS:
            plan.stamped.add(attempt.doubted_slot)
        elif attempt.doubt == layout.NEEDS_ONE_CORE:
            plan.one_core = True
        else:
            plan.handed_back += 1
            return None


def _compile(task: Task, plan: Plan) -> None:
    plan.machine_code = MachineCode(task.program, task.code, plan.careful_indices)


def _in_threads(
    jobs: Sequence[Callable[[], object]],
    tick: Callable[[], object],
    stop: Callable[[], object] | None = None,
) -> None:
    """This thread only waits, so it can be interrupted. With a way to `stop`, the jobs end too."""
    errors: list[BaseException] = []

    def do(job: Callable[[], object], done: threading.Event) -> None:
        try:
            job()
        except BaseException as error:
            errors.append(error)
        finally:
            done.set()

    started = []
    try:
        for job in jobs:
            # Not `threading.Thread`: these are no host threads, for a program or a grader to see.
            _thread.start_new_thread(do, (job, done := threading.Event()))
            started.append(done)
        for done in started:
            while not done.wait(_TICK_SECONDS):
                tick()
    except BaseException:
        if stop:
            stop()
            _wait_whatever_happens(started)
        raise
    if errors:
        raise errors[0]


def _wait_whatever_happens(events: list[threading.Event]) -> None:
    """A second Ctrl-C must not free the memory that the cores are still using."""
    while not all(event.is_set() for event in events):
        with suppress(KeyboardInterrupt):
            for event in events:
                event.wait()


def _order_matters(task: Task) -> bool:
    """Integer atomics of one kind give the same result in any order, if nobody looks meanwhile."""
    atomics = {
        (i.detail.atomic, i.dtype)
        for i in task.code.instructions
        if i.op == "atomic" and isinstance(i.detail, Access)
    }
    in_any_order = ("add", "sub", "min", "max", "and", "or", "xor")
    commute = all(name in in_any_order and dtype.kind != "f" for name, dtype in atomics)
    return len(atomics) > 1 or not commute or any(use.is_polled for use in task.uses.values())


class _Attempt:
    def __init__(self, task: Task, plan: Plan, code: MachineCode, stack: ExitStack) -> None:
        self._task, self._code = task, code
        self.doubt = self.doubted_slot = 0
        uses = {slot: task.uses[slot] for slot in task.outputs}
        self._can_defer = {
            slot
            for slot, use in uses.items()
            if not (use.loads or use.stores or use.is_polled) and task.memory[slot].written is None
        }
        # Blocks that may talk to one another must go in order.
        talked = {s for s, use in uses.items() if use.atomics or use.is_polled} - self._can_defer
        cores = 1 if talked or plan.one_core else min(available_cores(), task.blocks)
        self._stamped, self._talked = plan.stamped | talked, talked
        # If nothing that is written is read, running a block again writes just the same again.
        self._may_forget = not any(use.loads or use.atomics for use in uses.values())

        self._backups = stack.enter_context(Backups(task))
        self._setups = [stack.enter_context(Setup(task)) for _ in range(cores)]
        self._machines = np.array([ctypes.addressof(each.machine) for each in self._setups])
        self._shared = np.zeros(_STOP + 1, np.int64)
        most = _THREADS_IN_A_BATCH // math.prod(task.settings.block)
        self._team = Team(
            kernel=self._code.address,
            machines=self._machines.ctypes.data,
            cores=cores,
            batch=max(min(task.blocks // (cores * _BATCHES_FOR_A_CORE), most), 1),
            order_matters=_order_matters(task),
            pause_at_copy=self._backups.start + _BACKUP_BYTES if self._may_forget else 1 << 62,
            next_block=self._shared[_NEXT_BLOCK:].ctypes.data,
            pausing=self._shared[_PAUSING:].ctypes.data,
            stop=self._shared[_STOP:].ctypes.data,
        )
        self._shares = [self._equip(setup) for setup in self._setups]

    def _equip(self, setup: Setup) -> merging.Share:
        task, m, size = self._task, setup.machine, len(self._task.code.instructions)
        share = merging.Share(setup, np.zeros((size, 2), np.int64))
        self._backups.attach(setup)
        m.team, m.frame_size = ctypes.addressof(self._team), self._code.frame_size
        m.tallies = setup.address(share.tallies)
        m.rows = setup.address(aligned_zeros(5 * ROW_BYTES))
        m.shortcuts = setup.address(aligned_zeros(size * ctypes.sizeof(Shortcut)))
        m.uses = setup.address(np.zeros(size * LINE, np.int64))
        for slot, array in enumerate(task.program.arrays, 1):
            buffer, needs_stamps = setup.buffer(slot), slot in self._stamped
            if array.space == "shared" and buffer.checked and not task.uses[slot].is_polled:
                buffer.checked, buffer.uses_bits = needs_stamps, not needs_stamps
        for slot in task.outputs.keys() - self._talked:
            buffer, use = setup.buffer(slot), task.uses[slot]
            if slot in self._can_defer:
                buffer.defers = self._team.cores > 1
                continue
            words = (buffer.size >> buffer.grain >> 6) + 2
            buffer.checked, buffer.uses_bits = slot in self._stamped, True
            buffer.bits_written = setup.address(written := np.zeros(words, np.uint64))
            share.written[slot] = written
            if use.loads:
                buffer.bits_read = setup.address(read := np.zeros(words, np.uint64))
                share.read[slot] = read
            else:
                buffer.written = 0  # the bits say as much, in far less memory
        if self._can_defer and self._team.cores > 1:
            m.deferred = setup.address(np.empty(deferred.ROOM * ctypes.sizeof(Deferred), np.uint8))
        return share

    def run(self, progress: Progress) -> Outcome | None:
        """With a doubt, memory is put back as the next attempt needs it."""
        machines, first = [setup.machine for setup in self._setups], self._setups[0]

        def tick() -> None:
            progress.update(sum(m.blocks_finished for m in machines) / self._task.blocks)

        try:
            while self._shared[_NEXT_BLOCK] < self._task.blocks:
                if self._may_forget:
                    self._backups.forget()
                self._shared[_PAUSING] = 0
                jobs = [partial(setup.do, layout.WORK) for setup in self._setups]
                _in_threads(jobs, tick, stop=lambda: self._shared.put(_STOP, 1))
                if doubter := next((m for m in machines if m.doubt), None):
                    self.doubt, self.doubted_slot = doubter.doubt, doubter.doubted_slot
                    break
                first.do(layout.APPLY_DEFERRED)
                for m in machines:
                    m.deferred_count = m.deferred_done = 0
                tick()
        except KeyboardInterrupt:
            merging.note_written(self._task, self._shares)
            raise
        self.doubt = self.doubt or merging.doubt_about(self._shares)
        if self.doubt:
            first.do(layout.UNDO)
            return None
        merging.note_written(self._task, self._shares)
        return merging.merge(self._task, self._code.runs, self._shares)
