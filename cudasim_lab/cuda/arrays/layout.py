"""Shapes, strides and dtypes: what may be allocated, and what may be copied in one piece."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from ...diagnostics import LaunchError


class Layout(NamedTuple):
    dtype: np.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def nbytes(self) -> int:
        """From the first element to the end of the last, gaps included."""
        if 0 in self.shape:
            return 0
        steps = zip(self.shape, self.strides, strict=True)
        return self.dtype.itemsize + sum((length - 1) * stride for length, stride in steps)


def _packed(dtype: np.dtype, shape: tuple[int, ...], fastest_first: list[int]) -> Layout:
    strides, stride = [0] * len(shape), dtype.itemsize
    for axis in fastest_first:
        strides[axis] = stride
        stride *= shape[axis]
    return Layout(dtype, shape, tuple(strides))


def _whole_numbers(name: str, given: Any) -> tuple[int, ...]:
    if isinstance(given, np.integer):
        raise LaunchError.also(TypeError)(
            f"numba.cuda does not take a lone NumPy integer as {name}\nhelp: wrap it in `int(...)`"
        )
    try:
        numbers = (given,) if isinstance(given, int) else tuple(map(operator.index, given))
    except TypeError:
        raise LaunchError.also(TypeError)(
            f"{name} must be an integer or tuple of integers, not {given!r}\n"
            "help: divide with `//`, as `/` gives a float; to copy an array, use `cuda.to_device`"
        ) from None
    if any(number < 0 for number in numbers):
        kind = LaunchError.also(ValueError).also(OverflowError)
        raise kind(f"{name} cannot be negative, but is {given!r}")
    return numbers


def require_plain(dtype: np.dtype) -> None:
    if dtype.hasobject:
        raise LaunchError.also(TypeError)(
            "a GPU cannot hold Python objects, and this array's dtype is `object`\n"
            "help: make an array of numbers, as in `np.array(values, dtype=np.float32)`"
        )


def requested(shape: Any, dtype: Any, strides: Any, order: str) -> Layout:
    """The layout that `device_array`'s arguments ask for."""
    lengths = _whole_numbers("shape", shape)
    try:
        dtype = np.dtype(dtype)
    except TypeError:
        if type(dtype).__module__.startswith("numba."):
            raise LaunchError.also(TypeError)(
                f"this `{dtype}` is Numba's type, and an array that the host makes needs NumPy's\n"
                f"help: write `np.{dtype}`"
            ) from None
        raise LaunchError.also(TypeError)(
            f"{dtype!r} is not a NumPy dtype\nhelp: give the shape as one tuple and then a dtype, "
            "as in `cuda.device_array((rows, columns), np.float32)`"
        ) from None
    require_plain(dtype)
    if strides:
        steps = _whole_numbers("strides", strides)
        if len(steps) != len(lengths):
            raise LaunchError.also(ValueError)(
                f"the strides {steps} do not fit the shape {lengths}"
            )
        return Layout(dtype, lengths, steps)
    if order not in ("C", "F"):
        raise LaunchError.also(ValueError)(f'order must be "C" or "F", not {order!r}')
    axes = list(range(len(lengths)))
    return _packed(dtype, lengths, axes if order == "F" else axes[::-1])


def like(array: Any) -> Layout:
    """With no gaps, and with the axes in the order that they have in `array`."""
    if not all(hasattr(array, name) for name in ("shape", "strides", "dtype", "flags")):
        raise LaunchError.also(AttributeError)(
            f"expected an array to imitate, not a {type(array).__name__}\n"
            "help: to give a shape, use `cuda.device_array(shape, dtype)`"
        )
    require_plain(array.dtype)
    axes = list(range(len(array.shape)))
    if array.flags["C_CONTIGUOUS"]:
        axes.reverse()
    elif not array.flags["F_CONTIGUOUS"]:
        axes.sort(key=lambda axis: array.strides[axis])
    return _packed(array.dtype, array.shape, axes)


def core(array: np.ndarray) -> np.ndarray:
    """Without the repeats along any axis that has been broadcast."""
    if 0 not in array.strides:
        return array
    return array[tuple(slice(None) if stride else slice(1) for stride in array.strides)]


def is_contiguous(array: np.ndarray) -> bool:
    return core(array).flags.forc


def is_dense(array: np.ndarray) -> bool:
    """Contiguous, if its axes were put in the right order."""
    if array.flags.forc:
        return True
    return is_contiguous(array.transpose(np.argsort(array.strides)[::-1]))


def not_contiguous(what: str) -> LaunchError:
    return LaunchError.also(ValueError)(
        f"{what} is a non-contiguous buffer, and a copy moves one unbroken run of bytes\n"
        "note: a column, a slice with a step and a reversed array all have this trouble\n"
        "help: use `np.ascontiguousarray(...)`, or copy the whole array and slice it on the device"
    )


def require_compatible(device: np.ndarray, other: np.ndarray, strides: bool = True) -> None:
    """A copy moves bytes: it does not convert, reshape or reorder them."""
    if device.dtype != other.dtype:
        raise LaunchError.also(TypeError)(
            f"incompatible dtype: {device.dtype} vs. {other.dtype}\n"
            "help: a copy does not convert, so give both arrays the same dtype"
        )
    if device.squeeze().shape != other.squeeze().shape:
        raise LaunchError.also(ValueError)(
            f"incompatible shape: {device.shape} vs. {other.shape}\n"
            "help: a copy fills one whole array from another, so slice the larger one to fit"
        )
    if strides and math.prod(device.shape) and device.squeeze().strides != other.squeeze().strides:
        raise LaunchError.also(ValueError)(
            f"incompatible strides: {device.strides} vs. {other.strides}\n"
            "help: a copy does not reorder, so both arrays must be contiguous and in the same "
            "order (C or F); `copy_to_host()` with no argument makes an array that fits"
        )
