"""What one warp's request costs: sectors and lines of global memory, passes over shared memory.

Global memory moves in 32-byte sectors, four to a 128-byte cache line. Shared memory has 32 banks,
each of which serves one 4-byte word in a pass, or wavefront. Constant memory serves one address in
a pass.
"""

from ..jit.decorators import compiled, inlined
from ..jit.lanes import (
    ALL_LANES,
    count,
    each,
    first,
    read,
    write,
)
from ..jit.structs import WARP_SIZE
from ..state.layout import GLOBAL, SHARED, Cost, Machine, Op, Pattern
from ..state.opcodes import LOAD
from .patterns import LINE, distinct


@compiled
def _partners_agree(pattern: Pattern, distance: int) -> bool:
    for lane in each(pattern.mask):
        partner = lane ^ distance
        if pattern.mask >> partner & 1 and pattern.deltas[partner] != pattern.deltas[lane]:
            return False
    return True


@compiled
def _price_global(m: Machine, pattern: Pattern, start: int, cost: Cost) -> None:
    offsets = read(pattern.deltas) + start
    write(m.keys, offsets >> 5, ALL_LANES)
    sectors = distinct(m.keys, pattern.firsts)
    write(m.keys, offsets >> 7, ALL_LANES)
    cost.sectors, cost.lines = count(sectors), count(distinct(m.keys, sectors))


@compiled
def _price_shared(m: Machine, op: Op, pattern: Pattern, start: int, cost: Cost) -> None:
    # A wide element fills several banks, so fewer lanes are served together: half a warp for 8
    # bytes, a quarter for 16. A load serves twice as many if neighbouring lanes pair up.
    width = max(op.request, 4)
    places = group = LINE // width
    wide_load = width > 4 and op.opcode == LOAD
    if wide_load and (_partners_agree(pattern, 1) or _partners_agree(pattern, 2)):
        group *= 2
    write(m.keys, read(pattern.deltas) + start >> first(width), ALL_LANES)
    for lane_0 in range(0, WARP_SIZE, group):
        depth = 0
        write(m.scratch, 0, ALL_LANES)
        for lane in each(distinct(m.keys, pattern.mask & ((1 << group) - 1) << lane_0)):
            bank = m.keys[lane] & places - 1
            m.scratch[bank] += 1
            depth = max(depth, m.scratch[bank])
        cost.wavefronts += depth
        cost.conflicts += max(depth - 1, 0)


@compiled
def price(m: Machine, op: Op, pattern: Pattern, start: int, cost: Cost) -> None:
    cost.version = pattern.version
    cost.sectors = cost.lines = cost.wavefronts = cost.conflicts = cost.passes = 0
    if pattern.space == GLOBAL:
        _price_global(m, pattern, start, cost)
    elif pattern.space == SHARED:
        _price_shared(m, op, pattern, start, cost)
    else:
        cost.passes = count(pattern.firsts)


@inlined
def cost_of(m: Machine, op: Op, pattern: Pattern, start: int) -> Cost:
    """Moving a pattern by whole cache lines changes no cost, so each is worked out only once."""
    cost = pattern.costs[start & LINE - 1]
    if cost.version != pattern.version:
        price(m, op, pattern, start, cost)
    return cost
