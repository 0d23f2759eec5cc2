"""The shape of a warp's addresses, which lets one test or one count stand for all its lanes."""

import ctypes

from ..jit.decorators import compiled, inlined
from ..jit.lanes import (
    ALL_LANES,
    FIRST_HALF,
    HALF_WARP,
    any_bits,
    choose,
    count,
    first,
    highest,
    lane_numbers,
    lowest,
    outside,
    read,
    repeats,
    write,
)
from ..jit.structs import Words, pointer_to
from ..state.heap import allocate
from ..state.layout import Cost, Machine, Op, Pattern
from .bounds import OFFSET_MASK

LINE = 128  # bytes in a cache line
_KEPT = 13  # patterns for each instruction. Halving the lanes gives another remainder each time.
_ENDS_OF_HALVES = 0x80018001
_as_pattern = pointer_to(Pattern)
_PATTERN_SIZE, _COST_SIZE = ctypes.sizeof(Pattern), ctypes.sizeof(Cost)


@compiled
def distinct(keys: Words, mask: int) -> int:
    """The lanes of `mask` whose key no earlier lane has. Keys differ by less than 2**32."""
    if mask & mask - 1 == 0:
        return mask
    # The other lanes are given the first one's key, so that they hide no lane but that one.
    return mask & ~repeats(choose(mask, read(keys), keys[first(mask)])) | mask & -mask


@compiled
def study(m: Machine, op: Op, pattern: Pattern, mask: int, addresses: Words, space: int) -> None:
    """Make `pattern` that of these addresses."""
    deltas = choose(mask, read(addresses) - addresses[first(mask)], 0)
    write(pattern.deltas, deltas, ALL_LANES)
    pattern.mask, pattern.space = mask, space
    pattern.low, pattern.high, pattern.bits = lowest(deltas), highest(deltas), any_bits(deltas)
    pattern.in_line = not mask & (deltas != (lane_numbers() - first(mask)) * op.size)
    pattern.contiguous = pattern.in_line and mask == ALL_LANES
    # Blocks that are 16 threads wide put one row of a matrix or a tile in each half of a warp.
    step, starts = pattern.deltas[1], choose(FIRST_HALF, 0, pattern.deltas[HALF_WARP])
    regular = (deltas == (lane_numbers() & HALF_WARP - 1) * step + starts) == ALL_LANES
    pattern.step = step if regular else -1
    pattern.firsts = mask if pattern.in_line else distinct(pattern.deltas, mask)
    is_in_halves = mask == ALL_LANES and 0 <= pattern.step <= LINE
    pattern.edges = _ENDS_OF_HALVES if is_in_halves else pattern.firsts
    # Of many lanes that read one address, at least one of any two differs from a later writer.
    seconds = distinct(pattern.deltas, mask & ~pattern.firsts)
    pattern.witnesses = mask if m.remembers_all else pattern.firsts | seconds
    pattern.version += 1
    m.fuel -= 30


@inlined
def pattern_of(m: Machine, op: Op, mask: int, addresses: Words, space: int) -> Pattern:
    """The pattern of those lanes of `mask` that point into the same buffer as the first."""
    site, address = m.sites[op.pc], addresses[first(mask)]
    if not site.patterns:
        site.patterns = allocate(m, 8 * _KEPT)
    pattern = _as_pattern(site.patterns[count(mask) % _KEPT])
    if not pattern:
        pattern = _as_pattern(allocate(m, _PATTERN_SIZE))
        pattern.costs = allocate(m, LINE * _COST_SIZE)
        site.patterns[count(mask) % _KEPT] = int(pattern)
    pattern.is_repeated = (
        pattern.mask == mask
        and pattern.space == space
        and not (read(addresses) - address != read(pattern.deltas)) & mask
    )
    if not pattern.is_repeated:
        elsewhere = outside(read(addresses) - (address & ~OFFSET_MASK), OFFSET_MASK + 1)
        study(m, op, pattern, mask & ~elsewhere, addresses, space)
    return pattern
