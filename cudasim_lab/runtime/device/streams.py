"""Streams and events, and the copies and launches that are queued in them."""

import itertools
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from ...diagnostics import DriverError, Finding, KernelWarning, LaunchError
from ...engine.state.layout import READ, WRITE
from . import timeline
from .contexts import Context, Effect, Reach, current_device, devices, extend, includes
from .footprints import Footprint
from .memory import View

if TYPE_CHECKING:
    from asyncio import Future

    from .. import Launch

_PRINT_HINT = (
    "note: the kernel's output was still waiting on the GPU when the {} ended\n"
    "help: a launch returns at once; call `cuda.synchronize()` after it to see what it printed"
)
_COPY_HINT = (
    "note: a copy to pinned memory had not arrived when the {} ended\n"
    "help: a copy in a stream returns at once; call `stream.synchronize()` before using the array"
)

# The addresses of pinned host memory, by the id of what keeps it pinned.
_pinned: dict[int, range] = {}


def addresses(array: np.ndarray) -> range:
    """From the first byte of `array` to its last."""
    low = high = array.__array_interface__["data"][0]
    for length, stride in zip(array.shape, array.strides, strict=True):
        low, high = low + min(0, (length - 1) * stride), high + max(0, (length - 1) * stride)
    return range(low, high + array.itemsize if array.size else low)


def pin(array: np.ndarray, owner: object) -> Callable[[], object]:
    """Count `array` as pinned until `owner` is gone, or the function returned is called."""
    _pinned[id(owner)] = addresses(array)
    return weakref.finalize(owner, _pinned.pop, id(owner), None)


def is_pinned(array: np.ndarray) -> bool:
    if not _pinned:
        return False
    first = addresses(array).start
    return any(first in span for span in list(_pinned.values()))


def settle(array: np.ndarray) -> None:
    """Deliver the copies that are on their way to `array`, since something else now needs it."""
    for device in devices:
        if device.context.waiting:
            span = addresses(array)

            def overlaps(effect: Effect, span: range = span) -> bool:
                return effect.addresses.start < span.stop and span.start < effect.addresses.stop

            device.context.apply(overlaps)


class Copy(NamedTuple):
    """The ends of a copy that are on the device."""

    target: View | None
    source: View | None


class Stream:
    """A queue of work on one GPU. The default stream, 0, overlaps only with non-blocking ones."""

    _numbers = itertools.count(1)
    _default_follows_device = True  # it stands for that of whichever GPU is selected

    def __init__(self, context: Context, default: bool = False, blocking: bool = True) -> None:
        self.context = context
        self.number = 0 if default else next(self._numbers)
        if not blocking:
            self.number = -self.number
            with context.lock:
                context.non_blocking.add(self.number)
        self._reach: Reach = {}
        self._warned: set[str] = set()

    def __repr__(self) -> str:
        return f"<CUDA stream {self.number}>" if self.number else "<Default CUDA stream>"

    def __int__(self) -> int:
        return self.number

    @classmethod
    def of(cls, stream: Any, context: Context | None = None) -> Self:
        """What a `stream=` argument means, where 0 is the default stream."""
        if isinstance(stream, cls) and (stream.number or not stream._default_follows_device):
            stream.context.require_open("stream")
            return stream
        if isinstance(stream, cls) or stream is None or (isinstance(stream, int) and not stream):
            return cls(context or current_device().context, default=True)
        raise LaunchError.also(TypeError)(
            f"expected a stream or 0, not {stream!r}\nhelp: make one with `stream = cuda.stream()`"
        )

    @property
    def reach(self) -> Reach:
        """The work that comes before whatever is queued here next."""
        with self.context.lock:
            if not self.number:
                return {0: self.context.issued, **self.context.awaited}
            if self.number > 0:
                extend(self._reach, self.context.last_in_default_stream)
            return dict(self._reach)

    @property
    def may_race(self) -> bool:
        """Whether other work can run beside this stream's."""
        return bool(self.number or self.context.non_blocking)

    def _wait_for(self, reach: Reach) -> None:
        with self.context.lock:
            extend(self._reach, reach)
            if self.number >= 0:
                extend(self.context.awaited, {k: last for k, last in reach.items() if k < 0})
            if not self.number:
                self.context.last_in_default_stream = self.reach

    def _enqueue(self, kind: str, **details: Any) -> int:
        context = self.context
        with context.lock:
            timeline.log(kind, context.device, self.number, **details)
            context.issued += 1
            if self.number:
                self._reach[self.number] = context.issued
            else:
                context.last_in_default_stream = self.reach
            return context.issued

    def find_race(self, work: "Launch | Copy", cpp: bool = False) -> Finding | None:
        """Between the work that has just been queued here, and that of other streams."""
        if not self.may_race:
            return None
        if isinstance(work, Copy):
            ends = ((work.source, READ), (work.target, WRITE))
            footprints = [Footprint.of_copy(view, access) for view, access in ends if view]
        else:
            footprints, work._footprints = work._footprints, []
        with self.context.lock:
            reach = self.reach
            return self.context.unfinished.add(
                self.number, reach[self.number], footprints, partial(includes, reach), cpp
            )

    def _warn_of_race(self, copy: Copy) -> None:
        if (race := self.find_race(copy)) and race.headline not in self._warned:
            self._warned.add(race.headline)
            warnings.warn_explicit(KernelWarning(race.message), KernelWarning, "<copy>", 0)

    def launched(self, launch: "Launch", arrays: int) -> int:
        """Queue a launch that has been simulated, and return its number."""
        number = self._enqueue("kernel", name=launch.program.name, launch=launch, arrays=arrays)
        if race := self.find_race(launch):
            launch.findings.insert(sum(f.severity != "note" for f in launch.findings), race)
        if text := launch.output:
            effect = Effect(
                self.number, number, lambda: sys.stdout.write(text), _PRINT_HINT, len(text)
            )
            self.context.defer(effect)
        return number

    def upload(self, target: View, source: np.ndarray, wait: bool) -> None:
        settle(source)
        target.write(source)
        self.uploaded(source, wait, target)

    def uploaded(self, source: np.ndarray, wait: bool, target: View | None = None) -> None:
        pinned = is_pinned(source)
        self._enqueue("to_device", nbytes=source.nbytes, pinned=pinned, waits=wait or not pinned)
        self._warn_of_race(Copy(target, None))
        if wait:
            self.context.finish(self.reach)

    def download(self, target: np.ndarray, source: View, wait: bool) -> None:
        """Only a copy to pinned memory can return before it has arrived."""
        pinned = is_pinned(target)
        wait = wait or not pinned
        number = self._enqueue("to_host", nbytes=target.nbytes, pinned=pinned, waits=wait)
        self._warn_of_race(Copy(None, source))
        if wait:
            self.context.finish(self.reach)
            settle(target)
            target[...] = source.values
            return
        values = source.values.copy()
        self.context.defer(
            Effect(
                self.number,
                number,
                lambda: np.copyto(target, values),
                _COPY_HINT,
                values.nbytes,
                addresses(target),
            )
        )

    def copy(self, target: View, source: View) -> None:
        target.write(source)
        self._enqueue("on_device", nbytes=target.values.nbytes)
        self._warn_of_race(Copy(target, source))

    def synchronize(self) -> None:
        """Wait for everything that has been queued in this stream."""
        stream = self.of(self)
        device = stream.context.device
        timeline.log("synchronize", device, stream.number, name="stream.synchronize")
        stream.context.finish(stream.reach)

    @contextmanager
    def auto_synchronize(self) -> Iterator[Self]:
        """Synchronize at the end of the `with` block."""
        yield self
        self.synchronize()

    def add_callback(self, callback: Callable[..., object], arg: object = None) -> None:
        """Call `callback(stream, status, arg)` once the work queued so far is done."""
        self.context.finish(self.of(self).reach)
        try:
            callback(self, 0, arg)
        except Exception as error:  # on a GPU it runs in the driver's thread, and cannot raise
            warnings.warn(f"Exception in stream callback: {error}", stacklevel=2)

    def async_done(self) -> "Future[Self]":
        """Something to `await` in place of synchronizing."""
        import asyncio  # slow to import, and seldom wanted

        future = asyncio.get_running_loop().create_future()
        self.add_callback(lambda *_: future.set_result(self))
        return future


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.streams: dict[int, Stream] = {}


_per_thread = _PerThread()


def stream_of_this_thread() -> Stream:
    device = current_device()
    stream = _per_thread.streams.get(device.id)
    if stream is None or stream.context is not device.context:
        stream = _per_thread.streams[device.id] = Stream(device.context)
    return stream


class Event:
    """A marker in a stream, for waiting and for timing."""

    def __init__(self, context: Context, timing: bool = True) -> None:
        self.context = context
        self.timing = timing
        self._reach: Reach = {}
        self._marker: timeline.Marker | None = None

    def __repr__(self) -> str:
        return "<CUDA event>"

    def record(self, stream: Any = 0) -> None:
        """Mark the point that `stream` has been queued up to."""
        self.context.require_open("event")
        queue = Stream.of(stream)
        if queue.context is not self.context:
            raise LaunchError.also(DriverError)(
                f"an event made on GPU {self.context.device.id} cannot be recorded in a stream of "
                f"GPU {queue.context.device.id}\nhelp: make the event after selecting its GPU"
            )
        self._reach, self._marker = queue.reach, timeline.Marker()
        if not queue.number:
            self.context.last_in_default_stream = self._reach
        if self.timing:
            timeline.keep_time_for(self)
        timeline.log("record", self.context.device, queue.number, marker=self._marker)

    def wait(self, stream: Any = 0) -> None:
        """Make later work in `stream` wait for this event. The host does not wait."""
        self.context.require_open("event")
        queue = Stream.of(stream)
        timeline.log("wait", queue.context.device, queue.number, marker=self._marker)
        if queue.context is self.context:
            queue._wait_for(self._reach)
        else:
            self.context.finish(self._reach)

    def synchronize(self) -> None:
        """Wait for the work that was queued before this event."""
        self.context.require_open("event")
        if self._marker:
            device = self.context.device
            timeline.log("synchronize", device, 0, name="event.synchronize", marker=self._marker)
        self.context.finish(self._reach)

    def query(self) -> bool:
        """Whether the event has happened. The simulated GPU catches up when it is asked."""
        self.synchronize()
        return True

    def elapsed_time(self, evtend: "Event") -> float:
        """Milliseconds from this event to `evtend`: an estimate, not the simulator's own time."""
        if not isinstance(evtend, Event):
            raise LaunchError.also(TypeError)(f"expected an event, not {evtend!r}")
        if evtend.context.device is not self.context.device:
            raise LaunchError.also(DriverError)(
                "events on different GPUs have different clocks, and cannot be timed"
            )
        return 1000 * timeline.seconds_between(self._passed("start"), evtend._passed("end"))

    def _passed(self, role: str) -> timeline.Marker:
        self.context.require_open("event")
        if not self.timing:
            raise LaunchError.also(DriverError)(
                f"the {role} event was made with `timing=False`, so it has no time"
            )
        if self._marker is None:
            raise LaunchError.also(DriverError)(
                f"the {role} event was never recorded\nhelp: call `{role}.record()` first"
            )
        if not all(includes(self.context.finished, *work) for work in self._reach.items()):
            raise LaunchError.also(DriverError)(
                f"the GPU may not have reached the {role} event yet, so it has no time\n"
                f"help: call `{role}.synchronize()` before asking for the elapsed time"
            )
        return self._marker
