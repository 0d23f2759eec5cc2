"""Where device memory is, in the program's own address space.

A device address is its allocation's slot above an offset. These slots lie where no system puts a
program's code, stack or heap. So the host faults if it follows a device pointer, and managed memory
can be mapped at the very address that kernels know it by.
"""

from ...ir.types import OFFSET_BITS

SLOTS = range(0x1000, 0x5000)


def managed_address(number: int) -> int:
    """`__managed__` variables take the first slots, so that host code can be compiled for them."""
    return SLOTS[number] << OFFSET_BITS


def nearest_slot(address: int) -> int:
    """An address just below an allocation has the slot before it."""
    return address + (1 << OFFSET_BITS - 1) >> OFFSET_BITS
