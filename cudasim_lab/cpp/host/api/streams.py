"""Streams, events, and graphs that are captured from streams.

Work is done as soon as it is queued. What the host may see of it, and when it is estimated to end,
are kept by the runtime's streams, as they are for Python.
"""

from ....diagnostics import LaunchError, NotSimulatedError
from ....runtime.device.streams import Event, Graph, Stream
from ..codes import Error
from .contexts import ProgramContext
from .problems import Refusal
from .session import Session, api

_NON_BLOCKING = 1
_DISABLE_TIMING, _INTERPROCESS, _EVENT_FLAGS = 2, 4, 7


def stream_for(s: Session, handle: int) -> Stream[ProgramContext]:
    if handle in (0, 1, 2):  # the default stream, by any of its names
        return Stream(s.context, default=True)
    return s.look_up(handle, Stream, "stream")


def _not_capturing(stream: Stream[ProgramContext]) -> Stream[ProgramContext]:
    if stream.capture:
        raise Refusal(
            Error.StreamCaptureUnsupported, "a stream that is being captured runs nothing"
        )
    return stream


@api("cuStreamCreateWithPriority")
def cudaStreamCreateWithPriority(s: Session, stream: int, flags: int, priority: int) -> None:
    if flags & ~_NON_BLOCKING:
        headline = "a stream's flags must be `cudaStreamDefault` or `cudaStreamNonBlocking`"
        raise Refusal(Error.InvalidValue, headline)
    queue = Stream(s.context, blocking=not flags, priority=min(max(priority, -5), 0))
    s.give(stream, "q", s.handle_for(queue, s.context))


@api()
def cudaStreamGetFlags(s: Session, stream: int, flags: int) -> None:
    s.give(flags, "i", _NON_BLOCKING if stream_for(s, stream).number < 0 else 0)


@api()
def cudaStreamGetPriority(s: Session, stream: int, priority: int) -> None:
    s.give(priority, "i", stream_for(s, stream).priority)


@api("cuStreamDestroy")
def cudaStreamDestroy(s: Session, stream: int) -> None:
    s.look_up(stream, Stream, "stream")
    s.forget(stream)


@api("cuStreamSynchronize")
def cudaStreamSynchronize(s: Session, stream: int) -> None:
    queue = _not_capturing(stream_for(s, stream))
    queue.synchronize()
    s.require_no_fault(queue.context)


@api()
def cudasimReachCallback(s: Session, stream: int) -> None:
    if stream_for(s, stream).capture:
        raise NotSimulatedError("capturing a host function in a graph is not simulated")
    cudaStreamSynchronize(s, stream)


@api("cuStreamQuery")
def cudaStreamQuery(s: Session, stream: int) -> int | None:
    """As on a GPU, work is not ready when it is first asked about. By the second time, it is."""
    queue = _not_capturing(stream_for(s, stream))
    question = queue.context, queue.number, queue.reach
    if not queue.context.has_finished(queue.reach) and s.is_first_asking(question):
        return Error.NotReady
    cudaStreamSynchronize(s, stream)
    return None


@api("cuStreamWaitEvent")
def cudaStreamWaitEvent(s: Session, stream: int, handle: int) -> None:
    queue, event = stream_for(s, stream), s.look_up(handle, Event, "event")
    if event.capture:
        queue.capture = event.capture
    else:
        event.wait(queue)


@api("cuEventCreate")
def cudaEventCreateWithFlags(s: Session, handle: int, flags: int) -> None:
    if flags & ~_EVENT_FLAGS or (flags & _INTERPROCESS and not flags & _DISABLE_TIMING):
        raise Refusal(Error.InvalidValue, f"an event cannot have the flags {flags:#x}")
    event = Event(s.context, timing=not flags & _DISABLE_TIMING)
    s.give(handle, "q", s.handle_for(event, s.context))


@api("cuEventDestroy")
def cudaEventDestroy(s: Session, handle: int) -> None:
    s.look_up(handle, Event, "event")
    s.forget(handle)


@api("cuEventRecord")
def cudaEventRecord(s: Session, handle: int, stream: int) -> None:
    queue, event = stream_for(s, stream), s.look_up(handle, Event, "event")
    if queue.context is not event.context:
        headline = "an event can be recorded only on the GPU that it was created for"
        raise Refusal(
            Error.InvalidResourceHandle, headline, "call `cudaSetDevice` before creating it"
        )
    event.capture = queue.capture
    if not queue.capture:
        event.record(queue)
        s.recorded_at[event] = s.host_seconds


@api("cuEventSynchronize")
def cudaEventSynchronize(s: Session, handle: int) -> None:
    event = s.look_up(handle, Event, "event")
    event.synchronize()
    s.require_no_fault(event.context)


@api("cuEventQuery")
def cudaEventQuery(s: Session, handle: int) -> int | None:
    event = s.look_up(handle, Event, "event")
    if not event.context.has_finished(event.reach) and s.is_first_asking((event, event.reach)):
        return Error.NotReady
    cudaEventSynchronize(s, handle)
    return None


@api("cuEventElapsedTime")
def cudaEventElapsedTime(s: Session, milliseconds: int, first: int, second: int) -> None:
    start, end = (s.look_up(handle, Event, "event") for handle in (first, second))
    if not all(event.context.has_finished(event.reach) for event in (start, end)):
        raise Refusal(
            Error.NotReady,
            "the GPU may not have reached these events yet, so there is no time to give",
            "call `cudaEventSynchronize` on the later event first",
            kind="missing-synchronize",
        )
    try:
        estimate = start.elapsed_time(end)
    except LaunchError:
        headline = "both events must be for one GPU, have been recorded, and have timing enabled"
        raise Refusal(Error.InvalidResourceHandle, headline) from None
    on_host = 1000 * (s.recorded_at[end] - s.recorded_at[start])  # events are used to time it, too
    s.give(milliseconds, "f", max(estimate, on_host, key=abs) or 0.001)


@api()
def cudaStreamBeginCapture(s: Session, stream: int) -> None:
    if stream in (0, 1):
        raise Refusal(Error.StreamCaptureUnsupported, "the default stream cannot be captured")
    _not_capturing(s.look_up(stream, Stream, "stream")).capture = Graph()


@api()
def cudaStreamIsCapturing(s: Session, stream: int, status: int) -> None:
    s.give(status, "i", stream_for(s, stream).capture is not None)


@api()
def cudaStreamEndCapture(s: Session, stream: int, handle: int) -> None:
    if (graph := stream_for(s, stream).capture) is None:
        raise Refusal(Error.IllegalState, "this stream is not being captured")
    members: list[Stream | Event] = [*s.all_of(Stream), *s.all_of(Event)]
    for member in members:
        member.capture = None if member.capture is graph else member.capture
    s.give(handle, "q", s.handle_for(graph, s.context))


@api()
def cudaGraphInstantiate(s: Session, ready: int, graph: int) -> None:
    s.give(ready, "q", s.handle_for(s.look_up(graph, Graph, "graph"), s.context))


@api()
def cudaGraphLaunch(s: Session, ready: int, stream: int) -> None:
    queue = stream_for(s, stream)
    for work in s.look_up(ready, Graph, "graph").work:
        queue.add(work)


@api()
def cudaGraphDestroy(s: Session, graph: int) -> None:
    s.look_up(graph, Graph, "graph")
    s.forget(graph)
