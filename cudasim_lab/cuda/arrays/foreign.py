"""Simulating a launch whose arrays are on a real GPU, by copying their memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...diagnostics import LaunchError
from ...runtime import Record, limits
from ...runtime.device.allocations import Allocation
from ...runtime.device.memory import View
from ..gpu import connection as gpu
from . import layout

_ALIGNMENT = 256  # of an allocation, so that the copy touches the same sectors as the original


def is_on_a_gpu(value: Any) -> bool:
    """True of numba.cuda's device arrays, and of CuPy's and PyTorch's."""
    return hasattr(value, "__cuda_array_interface__")


def _arrays_in(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for item in value:
            yield from _arrays_in(item)
    elif is_on_a_gpu(value := getattr(value, "value", value)):
        yield value


def _describe(array: Any) -> tuple[int, layout.Layout, range]:
    """The address of its first element, its layout, and the addresses that it spans."""
    interface = array.__cuda_array_interface__
    dtype = array.dtype if isinstance(array.dtype, np.dtype) else np.dtype(interface["typestr"])
    form = layout.requested(interface["shape"], dtype, None, "C")
    # numba.cuda leaves the strides of a broadcast array out of its interface.
    if strides := interface["strides"] or getattr(array, "strides", None):
        form = form._replace(strides=tuple(strides))
    first = interface["data"][0]
    if 0 in form.shape:
        return first, form, range(first, first)
    reaches = [(n - 1) * stride for n, stride in zip(form.shape, form.strides, strict=True)]
    low = first + sum(min(0, reach) for reach in reaches)
    return first, form, range(low, low + sum(map(abs, reaches)) + dtype.itemsize)


class Mirror:
    """Copies of the real device arrays among `args`. Those that overlap still do in the copy."""

    def __init__(self, args: tuple[Any, ...]) -> None:
        self._args = args
        self._regions: list[tuple[range, Allocation]] = []

    def view_of(self, array: Any) -> View:
        if not self._regions:
            self._fetch()
        first, form, span = _describe(array)
        region, allocation = next(
            each
            for each in self._regions
            if each[0].start <= span.start <= span.stop <= each[0].stop
        )
        offset = first - region.start + region.start % _ALIGNMENT
        kind = Record if type(array).__name__ == "DeviceRecord" else View
        return kind(allocation, *form, offset)

    def _fetch(self) -> None:
        try:
            gpu.connect()[0].synchronize()
        except gpu.Unusable as why:
            raise LaunchError(f"an argument is on a real GPU, but {why}") from None
        regions: list[range] = []
        spans = [_describe(array)[2] for array in _arrays_in(self._args)]
        for span in sorted(spans, key=lambda span: span.start):
            if regions and span.start < regions[-1].stop:
                regions[-1] = range(regions[-1].start, max(regions[-1].stop, span.stop))
            else:
                regions.append(span)
        limits.require("device_memory", sum(map(len, regions)), "the arrays to copy take {} bytes")
        for region in regions:
            data = np.zeros(region.start % _ALIGNMENT + len(region), np.uint8)
            if region:
                _bytes_at(region).copy_to_host(data[-len(region) :])
            self._regions.append((region, Allocation(data)))

    def copy_back(self) -> None:
        for region, allocation in self._regions:
            if region:
                _bytes_at(region).copy_to_device(allocation.data[-len(region) :])


def _bytes_at(region: range) -> Any:
    interface = {"shape": (len(region),), "typestr": "|u1", "data": (region.start, False)}
    return gpu.module.from_cuda_array_interface({**interface, "version": 3})
