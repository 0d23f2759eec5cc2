"""numba.cuda's API, on the simulator or on a real GPU."""

from typing import Any

from ..frontends.python import api as _api
from . import cudadrv, devicearray, random, tracebacks
from .arrays.allocation import (
    as_cuda_array,
    device_array,
    device_array_like,
    is_cuda_array,
    managed_array,
    mapped,
    mapped_array,
    mapped_array_like,
    pinned,
    pinned_array,
    pinned_array_like,
    to_device,
)
from .compat import unsimulated
from .devices import (
    CudaSupportError,
    close,
    cuda_error,
    current_context,
    default_stream,
    defer_cleanup,
    detect,
    event,
    event_elapsed_time,
    get_current_device,
    gpus,
    is_available,
    is_bfloat16_supported,
    is_float16_supported,
    is_fp8_supported,
    is_supported_version,
    legacy_default_stream,
    list_devices,
    per_thread_default_stream,
    profile_start,
    profile_stop,
    profiling,
    require_context,
    select_device,
    stream,
    synchronize,
)
from .gpu import backends
from .launching.arguments import In, InOut, Out
from .launching.kernel import jit
from .launching.reduction import Reduce, reduce
from .launching.ufuncs import guvectorize, vectorize

__all__ = [
    "CudaSupportError",
    "In",
    "InOut",
    "Out",
    "Reduce",
    "as_cuda_array",
    "close",
    "cuda_error",
    "cudadrv",
    "current_context",
    "default_stream",
    "defer_cleanup",
    "detect",
    "device_array",
    "device_array_like",
    "devicearray",
    "event",
    "event_elapsed_time",
    "get_current_device",
    "gpus",
    "guvectorize",
    "is_available",
    "is_bfloat16_supported",
    "is_cuda_array",
    "is_float16_supported",
    "is_fp8_supported",
    "is_supported_version",
    "jit",
    "legacy_default_stream",
    "list_devices",
    "managed_array",
    "mapped",
    "mapped_array",
    "mapped_array_like",
    "per_thread_default_stream",
    "pinned",
    "pinned_array",
    "pinned_array_like",
    "profile_start",
    "profile_stop",
    "profiling",
    "random",
    "reduce",
    "require_context",
    "select_device",
    "stream",
    "synchronize",
    "to_device",
    "vectorize",
]

# threadIdx, shared, atomic, syncthreads and the other names that are used inside kernels.
__all__ += _api.__all__
globals().update({name: getattr(_api, name) for name in _api.__all__})

tracebacks.install()


def __getattr__(name: str) -> Any:
    if name.startswith("__") and name != "__version__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if real := backends.real():
        return getattr(real, name)
    if name in ("driver", "runtime"):
        return getattr(cudadrv, name)
    return unsimulated.look_up(name, __all__)


def __dir__() -> list[str]:
    return sorted(__all__)
