"""Times host code that uses threads, by what it says and not by how they happened to run.

The simulator is so quick beside a GPU that one thread of a pool may finish a task and take the
next before another has woken. So each thread's and each task's calls are kept apart, with the
starts and joins between them, and are placed in time afterwards.
"""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple
from unittest import mock

from ...runtime.device.timeline import HostCall, Timeline


@dataclass(eq=False)
class _Strand:
    """What one thread, or one task of an executor, does in order."""

    steps: "deque[HostCall | _Start | _Join]" = field(default_factory=deque)
    now: float = 0.0


class _Start(NamedTuple):
    strand: _Strand


class _Join(NamedTuple):
    strand: _Strand


class HostThreads:
    def __init__(self) -> None:
        self._timeline, self._main = Timeline(), _Strand()
        self._threads = {threading.current_thread(): self._main}
        self._running = threading.local()  # the task that a thread is doing
        self._tasks: dict[Future[Any], _Strand] = {}
        self._executors: dict[ThreadPoolExecutor, list[_Strand]] = defaultdict(list)

    def note(self, call: HostCall) -> None:
        if (strand := self._current()) is self._main and not strand.steps:
            strand.now = self._timeline.place(call, 0, strand.now)  # there is nothing to wait for
        else:
            strand.steps.append(call)

    def _current(self) -> _Strand:
        if task := getattr(self._running, "task", None):
            return task
        if (thread := threading.current_thread()) not in self._threads:  # from before the check
            self._threads[thread] = _Strand()
            self._main.steps.append(_Start(self._threads[thread]))
        return self._threads[thread]

    @contextmanager
    def followed(self) -> Iterator[None]:
        """Note every start and join inside the `with`."""
        with ExitStack() as stack:
            for owner, name, follow in (
                (threading.Thread, "start", self._start),
                (threading.Thread, "join", self._join),
                (ThreadPoolExecutor, "submit", self._submit),
                (ThreadPoolExecutor, "shutdown", self._shutdown),
                (Future, "result", self._result),
            ):
                stack.enter_context(mock.patch.object(owner, name, _around(follow, owner, name)))
            yield

    def _start(self, start: Any, thread: threading.Thread) -> None:
        self._threads[thread] = _Strand()
        self._current().steps.append(_Start(self._threads[thread]))
        start(thread)

    def _join(self, join: Any, thread: threading.Thread, timeout: float | None = None) -> None:
        join(thread, timeout)
        if thread in self._threads and not thread.is_alive():
            self._current().steps.append(_Join(self._threads[thread]))

    def _submit(
        self, submit: Any, executor: Any, function: Any, /, *args: Any, **kwargs: Any
    ) -> Any:
        task, earlier = _Strand(), self._executors[executor]
        if len(earlier) >= executor._max_workers:  # its workers take turns
            task.steps.append(_Join(earlier[-executor._max_workers]))
        earlier.append(task)
        self._current().steps.append(_Start(task))

        def run() -> Any:
            self._running.task = task
            try:
                return function(*args, **kwargs)
            finally:
                self._running.task = None

        self._tasks[future := submit(executor, run)] = task
        return future

    def _shutdown(self, shutdown: Any, executor: Any, wait: bool = True, **kwargs: Any) -> None:
        shutdown(executor, wait, **kwargs)
        if wait:
            self._current().steps.extend(map(_Join, self._executors[executor]))

    def _result(self, result: Any, future: Future[Any], timeout: float | None = None) -> Any:
        value = result(future, timeout)
        if future in self._tasks:
            self._current().steps.append(_Join(self._tasks[future]))
        return value

    def timeline(self) -> Timeline:
        """Place the calls, always taking the strand that is furthest behind."""
        self._share_with_idle_threads()
        started, numbers = [self._main], {self._main: 0}

        def is_waiting(strand: _Strand) -> bool:
            step = strand.steps[0]
            return isinstance(step, _Join) and bool(step.strand.steps or step.strand not in started)

        while unfinished := [strand for strand in started if strand.steps]:
            strand = min(unfinished, key=lambda each: (is_waiting(each), each.now))
            step = strand.steps.popleft()
            if isinstance(step, _Start):
                step.strand.now = strand.now
                started.append(step.strand)
            elif isinstance(step, _Join):
                strand.now = max(strand.now, step.strand.now)
            else:
                number = numbers.setdefault(strand, len(numbers))
                strand.now = self._timeline.place(step, number, strand.now)
        return self._timeline

    def _share_with_idle_threads(self) -> None:
        """In other pools, a thread that went on to another GPU took an idle thread's task."""
        workers = [strand for strand in self._threads.values() if strand is not self._main]
        idle = sum(not strand.steps for strand in workers)
        for strand in workers:
            by_gpu = groupby(strand.steps, lambda step: getattr(step, "device", None))
            parts = [(gpu, _Strand(deque(steps))) for gpu, steps in by_gpu]
            if 1 < len(parts) <= idle + 1 and all(gpu is not None for gpu, _ in parts):
                idle -= len(parts) - 1
                strand.steps = deque(step(part) for step in (_Start, _Join) for _, part in parts)


def _around(follow: Callable[..., Any], owner: type, name: str) -> Callable[..., Any]:
    original = getattr(owner, name)
    return lambda *args, **kwargs: follow(original, *args, **kwargs)
