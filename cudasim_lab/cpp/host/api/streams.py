"""Streams, events, and graphs that are captured from streams.

Work is done as soon as it is queued. What the host may see of it, and when it is estimated to end,
are kept by the runtime's streams, as they are for Python.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ....diagnostics import LaunchError, NotSimulatedError
from ....runtime.device import streams, timeline
from ....runtime.device.contexts import Reach, includes
from ..codes import Error
from .problems import Refusal
from .session import Context, Session, api

_NON_BLOCKING = 1
_DISABLE_TIMING, _INTERPROCESS, _EVENT_FLAGS = 2, 4, 7


class Stream(streams.Stream):
    """A program has contexts of its own, and so its default streams are not Python's."""

    _default_follows_device = False

    def enqueue(self, kind: str, **details: Any) -> int:
        seconds = timeline.CPP_LAUNCH_SECONDS if kind == "kernel" else timeline.CPP_COPY_SECONDS
        return self._enqueue(kind, call_seconds=seconds, **details)


Work = Callable[[Stream], None]


@dataclass(eq=False)
class Graph:
    work: list[Work] = field(default_factory=list)


@dataclass(eq=False)
class Queue:
    context: Context
    stream: Stream
    flags: int = 0
    priority: int = 0
    capture: Graph | None = None

    def add(self, work: Work) -> None:
        if self.capture:
            self.capture.work.append(work)
        else:
            work(self.stream)


@dataclass(eq=False)
class Event:
    context: Context
    event: streams.Event
    reach: Reach = field(default_factory=dict)
    host_seconds: float = 0
    capture: Graph | None = None


def queue_for(s: Session, handle: int) -> Queue:
    if handle in (0, 1, 2):  # the default stream, by any of its names
        return Queue(s.context, Stream(s.context.device.context, default=True))
    return s.look_up(handle, Queue, "stream")


def _not_capturing(queue: Queue) -> Queue:
    if queue.capture:
        raise Refusal(
            Error.StreamCaptureUnsupported, "a stream that is being captured runs nothing"
        )
    return queue


def _is_done(context: Context, reach: Reach) -> bool:
    return all(includes(context.device.context.finished, *work) for work in reach.items())


@api("cuStreamCreateWithPriority")
def cudaStreamCreateWithPriority(s: Session, stream: int, flags: int, priority: int) -> None:
    if flags & ~_NON_BLOCKING:
        headline = "a stream's flags must be `cudaStreamDefault` or `cudaStreamNonBlocking`"
        raise Refusal(Error.InvalidValue, headline)
    made = Stream(s.context.device.context, blocking=not flags & _NON_BLOCKING)
    queue = Queue(s.context, made, flags, min(max(priority, -5), 0))
    s.give(stream, "q", s.handle_for(queue, s.context))


@api()
def cudaStreamGetFlags(s: Session, stream: int, flags: int) -> None:
    s.give(flags, "i", queue_for(s, stream).flags)


@api()
def cudaStreamGetPriority(s: Session, stream: int, priority: int) -> None:
    s.give(priority, "i", queue_for(s, stream).priority)


@api("cuStreamDestroy")
def cudaStreamDestroy(s: Session, stream: int) -> None:
    s.look_up(stream, Queue, "stream")
    s.forget(stream)


@api("cuStreamSynchronize")
def cudaStreamSynchronize(s: Session, stream: int) -> None:
    queue = _not_capturing(queue_for(s, stream))
    queue.stream.synchronize()
    s.require_no_fault(queue.context)


@api()
def cudasimReachCallback(s: Session, stream: int) -> None:
    if queue_for(s, stream).capture:
        raise NotSimulatedError("capturing a host function in a graph is not simulated")
    cudaStreamSynchronize(s, stream)


@api("cuStreamQuery")
def cudaStreamQuery(s: Session, stream: int) -> int | None:
    """As on a GPU, work is not ready when it is first asked about. By the second time, it is."""
    queue = _not_capturing(queue_for(s, stream))
    question = queue.context, queue.stream.number, queue.stream.reach
    if not _is_done(queue.context, queue.stream.reach) and s.is_first_asking(question):
        return Error.NotReady
    cudaStreamSynchronize(s, stream)
    return None


@api("cuStreamWaitEvent")
def cudaStreamWaitEvent(s: Session, stream: int, handle: int) -> None:
    queue, event = queue_for(s, stream), s.look_up(handle, Event, "event")
    if event.capture:
        queue.capture = event.capture
    else:
        event.event.wait(queue.stream)


@api("cuEventCreate")
def cudaEventCreateWithFlags(s: Session, handle: int, flags: int) -> None:
    if flags & ~_EVENT_FLAGS or (flags & _INTERPROCESS and not flags & _DISABLE_TIMING):
        raise Refusal(Error.InvalidValue, f"an event cannot have the flags {flags:#x}")
    event = streams.Event(s.context.device.context, timing=not flags & _DISABLE_TIMING)
    s.give(handle, "q", s.handle_for(Event(s.context, event), s.context))


@api("cuEventDestroy")
def cudaEventDestroy(s: Session, handle: int) -> None:
    s.look_up(handle, Event, "event")
    s.forget(handle)


@api("cuEventRecord")
def cudaEventRecord(s: Session, handle: int, stream: int) -> None:
    queue, event = queue_for(s, stream), s.look_up(handle, Event, "event")
    if queue.context is not event.context:
        headline = "an event can be recorded only on the GPU that it was created for"
        raise Refusal(
            Error.InvalidResourceHandle, headline, "call `cudaSetDevice` before creating it"
        )
    event.capture = queue.capture
    if not queue.capture:
        event.event.record(queue.stream)
        event.reach, event.host_seconds = queue.stream.reach, s.host_seconds


@api("cuEventSynchronize")
def cudaEventSynchronize(s: Session, handle: int) -> None:
    event = s.look_up(handle, Event, "event")
    event.event.synchronize()
    s.require_no_fault(event.context)


@api("cuEventQuery")
def cudaEventQuery(s: Session, handle: int) -> int | None:
    event = s.look_up(handle, Event, "event")
    if not _is_done(event.context, event.reach) and s.is_first_asking((event, event.reach)):
        return Error.NotReady
    cudaEventSynchronize(s, handle)
    return None


@api("cuEventElapsedTime")
def cudaEventElapsedTime(s: Session, milliseconds: int, first: int, second: int) -> None:
    start, end = (s.look_up(handle, Event, "event") for handle in (first, second))
    if not all(_is_done(event.context, event.reach) for event in (start, end)):
        raise Refusal(
            Error.NotReady,
            "the GPU may not have reached these events yet, so there is no time to give",
            "call `cudaEventSynchronize` on the later event first",
            kind="missing-synchronize",
        )
    try:
        estimate = start.event.elapsed_time(end.event)
    except LaunchError:
        headline = "both events must be for one GPU, have been recorded, and have timing enabled"
        raise Refusal(Error.InvalidResourceHandle, headline) from None
    on_host = 1000 * (end.host_seconds - start.host_seconds)  # events are used to time it, too
    s.give(milliseconds, "f", max(estimate, on_host, key=abs) or 0.001)


@api()
def cudaStreamBeginCapture(s: Session, stream: int) -> None:
    if stream in (0, 1):
        raise Refusal(Error.StreamCaptureUnsupported, "the default stream cannot be captured")
    _not_capturing(s.look_up(stream, Queue, "stream")).capture = Graph()


@api()
def cudaStreamIsCapturing(s: Session, stream: int, status: int) -> None:
    s.give(status, "i", queue_for(s, stream).capture is not None)


@api()
def cudaStreamEndCapture(s: Session, stream: int, handle: int) -> None:
    if (graph := queue_for(s, stream).capture) is None:
        raise Refusal(Error.IllegalState, "this stream is not being captured")
    members: list[Queue | Event] = [*s.all_of(Queue), *s.all_of(Event)]
    for member in members:
        member.capture = None if member.capture is graph else member.capture
    s.give(handle, "q", s.handle_for(graph, s.context))


@api()
def cudaGraphInstantiate(s: Session, ready: int, graph: int) -> None:
    s.give(ready, "q", s.handle_for(s.look_up(graph, Graph, "graph"), s.context))


@api()
def cudaGraphLaunch(s: Session, ready: int, stream: int) -> None:
    queue = queue_for(s, stream)
    for work in s.look_up(ready, Graph, "graph").work:
        queue.add(work)


@api()
def cudaGraphDestroy(s: Session, graph: int) -> None:
    s.look_up(graph, Graph, "graph")
    s.forget(graph)
