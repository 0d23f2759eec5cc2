"""`cuda.devicearray`: the array classes of whichever backend is in use, for `isinstance`."""

from typing import Any

from .arrays import device_arrays as arrays
from .arrays import managed
from .gpu import backends

_SIMULATED = {
    "DeviceNDArray": arrays.DeviceNDArray,
    "DeviceNDArrayBase": arrays.DeviceNDArrayBase,
    "DeviceRecord": arrays.DeviceRecord,
    "ManagedNDArray": managed.ManagedNDArray,
    "MappedNDArray": managed.MappedNDArray,
    "auto_device": arrays.auto_device,
    "is_cuda_ndarray": arrays.is_cuda_ndarray,
}


def __getattr__(name: str) -> Any:
    if not name.startswith("__") and (real := backends.real()):
        return getattr(real.devicearray, name)
    if name not in _SIMULATED:
        raise AttributeError(f"the simulator's `cuda.devicearray` has no attribute {name!r}")
    return _SIMULATED[name]
