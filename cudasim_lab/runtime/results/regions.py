"""The arrays of a launch, so that an address can be told in the student's own terms."""

from dataclasses import dataclass

import numpy as np

from ...ir import Space
from ...ir.types import OFFSET_BITS


@dataclass(frozen=True)
class Region:
    """An array argument, or one that the kernel declares. Offsets and strides are in bytes."""

    name: str
    space: Space
    slot: int
    dtype: np.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    buffer_bytes: int  # of the whole allocation

    def address(self, element: tuple[int, ...]) -> int:
        steps = sum(index * stride for index, stride in zip(element, self.strides, strict=True))
        return (self.slot << OFFSET_BITS) + self.offset + steps

    def elements(self, addresses: np.ndarray) -> np.ndarray:
        """For each address, the position in C order of the element that holds it, or -1."""
        if 0 in self.shape:
            return np.full(np.shape(addresses), -1)
        # Counted from the lowest address, which with a negative stride is an axis's last element.
        corner = tuple(n - 1 if s < 0 else 0 for n, s in zip(self.shape, self.strides, strict=True))
        rest = np.asarray(addresses, np.int64) - self.address(corner)
        inside, flat = rest >= 0, np.zeros_like(rest)
        for axis in sorted(range(len(self.shape)), key=lambda axis: -abs(self.strides[axis])):
            length, stride = self.shape[axis], self.strides[axis]
            if length > 1 and stride:
                index, rest = np.divmod(rest, abs(stride))
                inside &= index < length
                index = length - 1 - index if stride < 0 else index
                flat += index * int(np.prod(self.shape[axis + 1 :]))
        return np.where(inside & (rest < self.dtype.itemsize), flat, -1)

    def element(self, address: int) -> tuple[int, ...] | None:
        (flat,) = self.elements(np.array([address]))
        return None if flat < 0 else tuple(map(int, np.unravel_index(flat, self.shape)))


def c_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    return tuple(itemsize * int(np.prod(shape[axis + 1 :])) for axis in range(len(shape)))


def locate(
    regions: list[Region], address: int, name: str = ""
) -> tuple[Region | None, tuple[int, ...] | None]:
    """The array and element at an address. Of arrays that overlap, the one called `name` wins."""
    candidates = [region for region in regions if region.slot == address >> OFFSET_BITS]
    candidates.sort(key=lambda region: region.name != name)
    for region in candidates:
        if (element := region.element(address)) is not None:
            return region, element
    return (candidates[0] if candidates else None), None
