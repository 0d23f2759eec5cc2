"""Choosing and querying GPUs, and making streams and events."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from ..diagnostics import LaunchError
from ..runtime import simulator
from ..runtime.device.contexts import Context, Device
from ..runtime.device.streams import Event, Stream
from .gpu import backends, clone
from .gpu.backends import or_real

CudaSupportError = LaunchError


class _DeviceList:
    """`cuda.gpus`. Inside `with cuda.gpus[1]:`, this host thread uses GPU 1."""

    def __getitem__(self, number: Any) -> Any:
        if real := backends.real():
            return real.gpus[number]
        return self.lst[number] if isinstance(number, slice) else simulator.find_device(number)

    @property
    def lst(self) -> list[Any]:
        real = backends.real()
        return list(real.gpus if real else simulator.devices)

    @property
    def current(self) -> Any:
        real = backends.real()
        return real.gpus.current if real else simulator.current_device()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.lst)

    def __len__(self) -> int:
        return len(self.lst)

    def __repr__(self) -> str:
        return ", ".join(map(str, self))


gpus = _DeviceList()


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.streams: dict[int, Stream] = {}


_per_thread = _PerThread()


def list_devices() -> _DeviceList:
    """Every GPU."""
    return gpus


@or_real
def get_current_device() -> Device:
    """The GPU that this host thread uses."""
    return simulator.current_device()


@or_real
def select_device(device_id: int) -> Device:
    """Use this GPU from now on, in this host thread."""
    return simulator.select_device(device_id)


@or_real
def current_context(devnum: int | None = None) -> Context:
    """What this program has on the current GPU. `get_memory_info()` gives (free, total) bytes."""
    return (
        simulator.current_device() if devnum is None else simulator.select_device(devnum)
    ).context


def close() -> None:
    """Let go of this thread's GPU. In the main thread, destroy every array, stream and event."""
    if not (real := backends.real()):
        simulator.close()
    elif threading.current_thread() is not threading.main_thread():
        real.close()
    else:
        # After its own `close`, numba-cuda 0.30 can never use the GPU again.
        for gpu in real.gpus:
            if gpu.primary_context:
                with gpu:
                    real.synchronize()
                    gpu.primary_context.reset()
        clone.forget_all()


@or_real
def detect() -> bool:
    """Print a summary of each GPU."""
    count = len(simulator.devices)
    print(f"Found {count} simulated CUDA device{'s' * (count > 1)}")
    for device in simulator.devices:
        major, minor = device.compute_capability
        print(
            f"id {device.id}: {device.name}, compute capability {major}.{minor}, "
            f"{device.model.sms} SMs, {device.model.memory_bytes / 2**30:.1f} GiB"
        )
    return True


@or_real
def synchronize() -> None:
    """Wait for all the work on the current GPU."""
    simulator.current_device().context.synchronize()


@or_real
def stream() -> Stream:
    """A new stream, whose work may overlap with that of other streams."""
    return Stream(simulator.current_device().context)


@or_real
def default_stream() -> Stream:
    """The stream that is used when none is named."""
    return Stream.of(0)


@or_real
def legacy_default_stream() -> Stream:
    """The default stream, which overlaps with no other."""
    return Stream.of(0)


@or_real
def per_thread_default_stream() -> Stream:
    """An ordinary stream that this host thread has to itself."""
    device = simulator.current_device()
    stream = _per_thread.streams.get(device.id)
    if stream is None or stream.context is not device.context:
        stream = _per_thread.streams[device.id] = Stream(device.context)
    return stream


@or_real
def event(timing: bool = True) -> Event:
    """A new event, to record in a stream."""
    return Event(simulator.current_device().context, timing)


def event_elapsed_time(evtstart: Event, evtend: Event) -> float:
    """Milliseconds between two events. On the simulator it is an estimate."""
    if not hasattr(evtstart, "elapsed_time"):
        raise LaunchError.also(AttributeError)(f"expected an event, not {evtstart!r}")
    return evtstart.elapsed_time(evtend)


def is_available() -> bool:
    """True, since the simulator is there when no GPU is."""
    return True


@or_real
def is_supported_version() -> bool:
    return True


@or_real
def is_float16_supported() -> bool:
    return True


@or_real
def is_bfloat16_supported() -> bool:
    return simulator.current_device().supports_bfloat16


@or_real
def is_fp8_supported() -> bool:
    return simulator.current_device().compute_capability >= (8, 9)


@or_real
def cuda_error() -> None:
    """What stopped the driver from starting. The simulator always starts."""


# The simulator needs no context made ready, frees memory at no cost and has no profiler to signal.


@or_real
def require_context(fn: Callable[..., Any]) -> Callable[..., Any]:
    return fn


@or_real
def defer_cleanup() -> AbstractContextManager[None]:
    return nullcontext()


@or_real
def profiling() -> AbstractContextManager[None]:
    return nullcontext()


@or_real
def profile_start() -> None:
    pass


@or_real
def profile_stop() -> None:
    pass
