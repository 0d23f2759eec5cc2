"""What one warp's request costs: sectors and lines of global memory, passes over shared memory.

Global memory moves in 32-byte sectors, four to a 128-byte cache line. Shared memory has 32 banks,
each of which serves one 4-byte word in a pass, or wavefront. Constant memory serves one address in
a pass.
"""

import ctypes

from ..jit.decorators import compiled
from ..jit.lanes import (
    ALL_LANES,
    FIRST_HALF,
    HALF_WARP,
    any_bits,
    choose,
    count,
    each,
    first,
    highest,
    lane_numbers,
    lowest,
    read,
    write,
)
from ..jit.structs import WARP_SIZE, Words, words
from ..ops.opcodes import LOAD
from ..state.heap import allocate
from ..state.layout import GLOBAL, SHARED, Machine, Op, Pattern, Site

LINE = 128
_PATTERN_SIZE = ctypes.sizeof(Pattern)


@compiled
def distinct(keys: Words, mask: int) -> int:
    """The lanes of `mask` whose key no earlier lane has."""
    firsts, greatest, previous = 0, -(2**63), -(2**63)
    for lane in each(mask):
        key = keys[lane]
        # Keys mostly rise with the lane, and then there is no need to search.
        if key > greatest or (key != previous and not (read(keys) == key) & firsts):
            firsts |= 1 << lane
        greatest, previous = max(greatest, key), key
    return firsts


@compiled
def study(m: Machine, op: Op, site: Site, mask: int, addresses: Words, space: int) -> None:
    """Make these addresses the site's pattern."""
    if not site.pattern:
        site.pattern = allocate(m, _PATTERN_SIZE)
        site.pattern.costs = allocate(m, 8 * LINE)
    pattern = site.pattern
    deltas = choose(mask, read(addresses) - addresses[first(mask)], 0)
    write(pattern.deltas, deltas, ALL_LANES)
    pattern.mask, pattern.space = mask, space
    pattern.low, pattern.high, pattern.bits = lowest(deltas), highest(deltas), any_bits(deltas)
    pattern.contiguous = (deltas == lane_numbers() * op.size) == ALL_LANES
    # Blocks that are 16 threads wide put one row of a matrix or a tile in each half of a warp.
    step, starts = pattern.deltas[1], choose(FIRST_HALF, 0, pattern.deltas[HALF_WARP])
    regular = (deltas == (lane_numbers() & HALF_WARP - 1) * step + starts) == ALL_LANES
    pattern.step = step if regular else -1
    pattern.firsts = distinct(pattern.deltas, mask)
    # Of many lanes that read one address, at least one of any two differs from a later writer.
    seconds = distinct(pattern.deltas, mask & ~pattern.firsts)
    pattern.witnesses = mask if m.remembers_all else pattern.firsts | seconds
    for position in range(0, LINE, WARP_SIZE):
        write(words(int(pattern.costs) + 8 * position), 0, ALL_LANES)
    m.work += 30


@compiled
def _partners_agree(pattern: Pattern, distance: int) -> bool:
    for lane in each(pattern.mask):
        partner = lane ^ distance
        if pattern.mask >> partner & 1 and pattern.deltas[partner] != pattern.deltas[lane]:
            return False
    return True


@compiled
def price(m: Machine, op: Op, pattern: Pattern, start: int) -> int:
    """Two counts, as low | high << 16: sectors and lines, or wavefronts and bank conflicts."""
    offsets = read(pattern.deltas) + start
    if pattern.space == GLOBAL:
        write(m.keys, offsets >> 5, ALL_LANES)
        sectors = distinct(m.keys, pattern.firsts)
        write(m.keys, offsets >> 7, ALL_LANES)
        return count(sectors) | count(distinct(m.keys, sectors)) << 16
    if pattern.space != SHARED:
        return count(pattern.firsts)

    # A wide element fills several banks, so fewer lanes are served together: half a warp for 8
    # bytes, a quarter for 16. A load serves twice as many if neighbouring lanes pair up.
    width = max(op.request, 4)
    places = group = LINE // width
    wide_load = width > 4 and op.opcode == LOAD
    if wide_load and (_partners_agree(pattern, 1) or _partners_agree(pattern, 2)):
        group *= 2
    write(m.keys, offsets >> first(width), ALL_LANES)
    wavefronts = conflicts = 0
    for lane_0 in range(0, WARP_SIZE, group):
        depth = 0
        write(m.scratch, 0, ALL_LANES)
        for lane in each(distinct(m.keys, pattern.mask & ((1 << group) - 1) << lane_0)):
            bank = m.keys[lane] & places - 1
            m.scratch[bank] += 1
            depth = max(depth, m.scratch[bank])
        wavefronts += depth
        conflicts += max(depth - 1, 0)
    return wavefronts | conflicts << 16
