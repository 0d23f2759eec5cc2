"""Arrays in simulated memory, which are views of allocations."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from .allocations import Allocation, still

_PIECE = 2**17  # bytes that are compared at once, so that a difference is soon found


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
        """The elements themselves, not a copy. Only `write` can change them."""
        return self._over(self.allocation.data, self.dtype)

    def shared_values(self) -> np.ndarray:
        """The elements, for the host to assign to whenever it likes."""
        self.allocation.share_with_host()
        return self.values

    @property
    def written(self) -> np.ndarray | None:
        """Which bytes of each element are initialized, on a last axis. None if all are."""
        written = self.allocation.written
        if written is None:
            return None
        return self._over(written, written.dtype, self.dtype.itemsize)

    def write(self, source: "View | np.ndarray | complex") -> None:
        """Copy in values, with broadcasting. Uninitialized bytes of a view stay so in the copy."""
        with still:
            marks = source.written if isinstance(source, View) else None
            values = source.values if isinstance(source, View) else source
            if marks is None and isinstance(values, np.ndarray):
                if self._is_whole and (element := self._only_element(values)):
                    return self.allocation.fill(element)
                if self.allocation.has_version and self._holds(values):
                    return
            with self.allocation.changing() as own:
                self._over(own.data, self.dtype)[...] = values
                if marks is not None and own.written is None:
                    own.written = np.ones(self.allocation.size, np.uint8)
                if own.written is None:
                    return
                written = self._over(own.written, own.written.dtype, self.dtype.itemsize)
                if marks is None:
                    written[...] = 1
                else:
                    same_size = marks.shape[-1] == written.shape[-1]
                    written[...] = marks if same_size else marks.all(axis=-1, keepdims=True)

    @property
    def _is_whole(self) -> bool:
        """Whether its elements are plain numbers that cover the allocation, each byte once."""
        if self.dtype.kind not in "biufc" or self.dtype.itemsize > 8 or 0 in self.shape:
            return False
        covered = self.dtype.itemsize
        for stride, length in sorted(zip(self.strides, self.shape, strict=True)):
            if length > 1 and stride != covered:
                return False
            covered *= length
        return covered == self.allocation.size

    def _only_element(self, values: np.ndarray) -> bytes | None:
        """What every element is to be, if `values` is one number or all zeros."""
        if values.size == 1:
            element = np.empty(1, self.dtype)
            element[...] = values
            return element.tobytes()
        if self.allocation.has_version and self._is_like(values):
            is_zero = not any(piece.max() for piece in _pieces(values))
            return b"\0" if is_zero else None
        return None

    def _is_like(self, values: np.ndarray) -> bool:
        return (values.dtype, values.shape) == (self.dtype, self.shape) and values.flags.forc

    def _holds(self, values: np.ndarray) -> bool:
        """Whether writing `values` would change nothing. That is no slower to see than to do."""
        if not self._is_like(values):
            return False
        own = self.values
        if not (own.flags.c_contiguous if values.flags.c_contiguous else own.flags.f_contiguous):
            return False
        pairs = zip(_pieces(own), _pieces(values), strict=True)
        return all((a == b).all() for a, b in pairs) and (
            (written := self.written) is None or bool(written.all())
        )


def _pieces(array: np.ndarray) -> Iterator[np.ndarray]:
    """The bytes of a contiguous array."""
    data = np.asarray(array).ravel("A").view(np.uint8)
    return (data[start : start + _PIECE] for start in range(0, data.size, _PIECE))


class Record(View):
    """One element of a record array, passed to a kernel as a value rather than as an array."""
