"""Simulated memory: allocations, and the arrays that are views of them."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from ...diagnostics import LimitError
from ...engine.state.layout import POISON
from ...ir.types import OFFSET_BITS


class Allocation:
    """Bytes that a kernel can reach. For the counters, each starts on an aligned address."""

    def __init__(self, data: np.ndarray, space: Literal["global", "constant"] = "global") -> None:
        """Use `data`, a contiguous array of uint8, in place. All of it counts as initialized."""
        _require_addressable(data.size)
        self.data = data
        self.space = space
        # How messages speak of it, if no parameter does.
        self.name, self.dtype = "", np.dtype(np.uint8)
        self.is_on_host = False  # pinned, mapped or managed: the host reads it with no copy
        # For each byte, 1 if it has been written. None once they all have.
        self.written: np.ndarray | None = None

    @classmethod
    def uninitialized(cls, nbytes: int) -> Self:
        _require_addressable(nbytes)
        allocation = cls(np.empty(nbytes, np.uint8))
        allocation.poison()
        return allocation

    def poison(self) -> None:
        """Make every byte uninitialized: a NaN as a float, and 2147147437 as an int32."""
        whole = self.data.size // 4 * 4
        self.data[:whole].view(np.uint32)[:] = POISON
        self.data[whole:] = POISON & 0xFF
        self.written = np.zeros(self.data.size, np.uint8)

    def copy(self) -> Self:
        twin = type(self)(self.data.copy(), self.space)
        twin.name, twin.dtype = self.name, self.dtype
        twin.written = None if self.written is None else self.written.copy()
        return twin


def _require_addressable(nbytes: int) -> None:
    if nbytes >= 1 << OFFSET_BITS:
        raise LimitError(f"one simulated allocation must be under 4 GiB, not {nbytes:,} bytes")


@dataclass(frozen=True, slots=True)
class View:
    """An array in an allocation. The offset and strides are in bytes."""

    allocation: Allocation
    dtype: np.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0
    readonly: bool = False

    @classmethod
    def of(cls, array: np.ndarray) -> Self:
        """A new allocation that holds a copy of `array`, in Fortran order if `array` is."""
        fortran = array.flags.f_contiguous and not array.flags.c_contiguous
        copy = np.array(array, order="F" if fortran else "C")
        data = copy.reshape(-1, order="A").view(np.uint8)
        return cls(Allocation(data), copy.dtype, copy.shape, copy.strides)

    def _over(self, data: np.ndarray, dtype: np.dtype, *byte_axis: int) -> np.ndarray:
        shape = self.shape + byte_axis
        if 0 in shape:
            return np.empty(shape, dtype)
        return np.ndarray(shape, dtype, data, self.offset, self.strides + (1,) * len(byte_axis))

    @property
    def values(self) -> np.ndarray:
        """The elements themselves, not a copy. Assign through `write`, which initializes them."""
        return self._over(self.allocation.data, self.dtype)

    @property
    def written(self) -> np.ndarray | None:
        """Which bytes of each element are initialized, on a last axis. None if all are."""
        written = self.allocation.written
        if written is None:
            return None
        return self._over(written, written.dtype, self.dtype.itemsize)

    def write(self, source: "View | np.ndarray | complex") -> None:
        """Copy in values, with broadcasting. Uninitialized bytes of a view stay so in the copy."""
        marks = source.written if isinstance(source, View) else None
        self.values[...] = source.values if isinstance(source, View) else source
        if marks is not None and self.allocation.written is None:
            self.allocation.written = np.ones(self.allocation.data.size, np.uint8)
        if (written := self.written) is None:
            return
        if marks is None:
            written[...] = 1
        else:
            same_size = marks.shape[-1] == written.shape[-1]
            written[...] = marks if same_size else marks.all(axis=-1, keepdims=True)


class Record(View):
    """One element of a record array, passed to a kernel as a value rather than as an array."""
