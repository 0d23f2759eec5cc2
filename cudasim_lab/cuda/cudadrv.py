"""`cuda.cudadrv`: the few names that programs reach through numba.cuda's driver package."""

from types import SimpleNamespace
from typing import Any

from ..diagnostics import DriverError, LaunchError
from ..runtime import simulator
from ..runtime.device.streams import Event, Stream
from . import devicearray
from .gpu import backends

_VERSION = (13, 0)  # of the CUDA that the simulator was checked against
_DRIVER = SimpleNamespace(
    get_version=lambda: _VERSION, get_device_count=lambda: len(simulator.devices)
)
_SIMULATED = {
    "devicearray": devicearray,
    "driver": SimpleNamespace(CudaAPIError=DriverError, Event=Event, Stream=Stream, driver=_DRIVER),
    "runtime": SimpleNamespace(get_version=lambda: _VERSION),
    "error": SimpleNamespace(CudaDriverError=DriverError, CudaSupportError=LaunchError),
}


def __getattr__(name: str) -> Any:
    if not name.startswith("__") and (real := backends.real()):
        return getattr(real.cudadrv, name)
    if name not in _SIMULATED:
        raise LaunchError.also(AttributeError)(
            f"the simulator's `cuda.cudadrv` has no attribute {name!r}"
        )
    return _SIMULATED[name]
