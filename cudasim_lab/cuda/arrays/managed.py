"""NumPy arrays that kernels use in place: mapped and managed memory."""

from collections.abc import Callable
from typing import Any, NoReturn, Self

import numpy as np

from ...diagnostics import LaunchError
from ...runtime.device.streams import Stream
from .. import tracebacks
from .device_arrays import DeviceNDArray


class _Shared:
    """What an array and all the NumPy views of it know."""

    def __init__(self, device: DeviceNDArray) -> None:
        self.device = device
        self.writers: list[str] = []  # kernels that changed it, and that nobody has waited for


class MappedNDArray(np.ndarray):
    """Host memory that kernels can reach. Wait for them before the host uses it."""

    __cuda_ndarray__ = True
    _shared: _Shared | None = None
    # As in numba.cuda, a slice or a reshape is only a host view, with no address on the device.
    on_device: DeviceNDArray | None = None

    @classmethod
    def over(cls, device: DeviceNDArray) -> Self:
        array = device.memory.values.view(cls)
        array._shared, array.on_device = _Shared(device), device
        return array

    def __array_finalize__(self, parent: Any) -> None:
        if self.base is not None:
            self._shared = getattr(parent, "_shared", None)

    def changed_by(self, kernel: str, stream: Stream) -> None:
        if shared := self._shared:
            shared.writers.append(kernel)
            stream.defer(lambda: shared.writers.pop(0))

    def _on_host(self) -> np.ndarray:
        if self._shared and (writers := self._shared.writers[-1:]):
            tracebacks.warn(
                f"race: the host uses this array while kernel `{writers[0]}` may still be writing "
                "it\nhelp: a launch returns at once; call `cuda.synchronize()` first"
            )
        return self.view(np.ndarray)

    def __getitem__(self, key: Any) -> Any:
        item = super().__getitem__(key)
        if not isinstance(item, np.ndarray):
            self._on_host()
        return item

    def __setitem__(self, key: Any, value: Any) -> None:
        self._on_host()[key] = _plain(value)

    def __repr__(self) -> str:
        return repr(self._on_host())

    def __str__(self) -> str:
        return str(self._on_host())

    def tolist(self) -> Any:
        return self._on_host().tolist()

    def copy(self, order: Any = "C") -> Any:
        return self._on_host().copy(order)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        plain = {name: _plain(value) for name, value in options.items()}
        result = getattr(ufunc, method)(*_plain(inputs), **plain)
        # After `array += 1`, the name must still mean this array.
        return options["out"][0] if len(options.get("out", ())) == 1 else result

    def __array_function__(
        self, func: Callable[..., Any], types: Any, args: Any, kwargs: Any
    ) -> Any:
        self._on_host()
        return super().__array_function__(func, types, args, kwargs)

    def copy_to_host(self, ary: Any = None, stream: Any = 0) -> NoReturn:
        raise LaunchError.also(AttributeError)(
            "a mapped or managed array is not copied, since the host and the GPU share it\n"
            "help: call `cuda.synchronize()`, and then use it as any NumPy array"
        )

    copy_to_device = copy_to_host

    def require_whole(self, what: str) -> DeviceNDArray:
        if self.on_device is None:
            raise LaunchError.also(ValueError)(
                f"{what} is a view of a mapped or managed array, and numba.cuda gives only the "
                "whole array an address on the GPU\nhelp: pass the whole array, and slice it in "
                "the kernel"
            )
        return self.on_device


class ManagedNDArray(MappedNDArray):
    """Memory that moves to whichever of the host and the GPU uses it."""


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    return value._on_host() if isinstance(value, MappedNDArray) else value
