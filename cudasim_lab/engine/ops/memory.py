"""Loads, stores and atomics: each is checked, counted and then done, for a whole warp."""

from ...ir.types import OFFSET_BITS
from ..checks.costs import LINE, price, study
from ..checks.races import check_lane, check_warp, exchange_facts
from ..checks.reports import report, trace
from ..jit.decorators import compiled, inlined
from ..jit.lanes import (
    ALL_LANES,
    FIRST_HALF,
    HALF_WARP,
    choose,
    count,
    each,
    first,
    gather,
    lane_numbers,
    outside,
    peek,
    peek_halves,
    poke,
    poke_row,
    read,
    write,
)
from ..jit.structs import WARP_SIZE, Words
from ..state.heap import allocate
from ..state.layout import (
    ATOMIC,
    BAD_ADDRESS,
    CONSTANT,
    COPIES,
    EXECUTED,
    GLOBAL,
    LOCAL,
    MISALIGNED,
    POISON,
    RACE_FREE,
    READ_ONLY,
    RESULT_USED,
    SHARED,
    UNINITIALIZED,
    VOLATILE,
    Buffer,
    Machine,
    Op,
    Pattern,
    Warp,
)
from .atomics import ADD, EXCH, FLOAT, IN_GLOBAL, combine
from .opcodes import LOAD, STORE

# A warp lets others run after this many turns round its loops. Looking at memory in vain, as a
# thread does that waits for a lock, counts as a good part of that.
TURNS = 1 << 16
POLL = TURNS // 4

ATOMIC_BUCKETS = 1024
_ALL_WRITTEN = 0x0101010101010101
_OFFSET = (1 << OFFSET_BITS) - 1


@inlined
def poll(m: Machine, warp: Warp) -> None:
    warp.turns += POLL
    warp.turns_apart += POLL
    m.polls += 1


@compiled
def _check_initialized(
    m: Machine, warp: Warp, op: Op, buffer: Buffer, lanes: int, deltas: Words, start: int, home: int
) -> None:
    wanted = _ALL_WRITTEN >> 64 - 8 * op.size
    for lane in each(lanes):
        if peek(buffer.written + start + deltas[lane], op.size) != wanted:
            offset = start + deltas[lane] - home * (warp.number * WARP_SIZE + lane)
            report(
                m, warp, UNINITIALIZED, op.pc, 0, 1 << lane, buffer.slot << OFFSET_BITS | offset, 0
            )


@inlined
def _load(
    m: Machine,
    warp: Warp,
    op: Op,
    buffer: Buffer,
    pattern: Pattern,
    deltas: Words,
    start: int,
    result: Words,
) -> None:
    local = buffer.space == LOCAL
    address = buffer.data + start
    if pattern.step == op.size and not local:
        values = peek_halves(address, address + deltas[HALF_WARP], op.size)
    elif pattern.step == 0 and not local:
        second = peek(address + deltas[HALF_WARP], op.size)
        values = choose(FIRST_HALF, peek(address, op.size), second)
    else:
        values = gather(address, deltas, op.size)
    if buffer.written and not op.flags & COPIES:
        suspects = pattern.mask
        # Whole words that were never written still hold the poison, so the rest need no look.
        if buffer.grain >= 2:
            suspects &= ((values & 0xFFFFFFFF) == POISON) | ((values >> 32) == POISON)
        if suspects:
            home = buffer.size if local else 0
            _check_initialized(m, warp, op, buffer, suspects, deltas, start, home)
    if op.spare_bits:
        values = values << op.spare_bits >> op.spare_bits
    write(result, values, pattern.mask)

    if buffer.checked and not (op.flags & RACE_FREE and buffer.space == SHARED):
        m.watched |= buffer.space == GLOBAL
        warp.exposed = 1
        for lane in each(check_warp(m, warp, op, buffer, pattern, start) & pattern.witnesses):
            check_lane(m, warp, op, buffer, lane, start + deltas[lane], False)
        if op.flags & VOLATILE:
            poll(m, warp)
            for lane in each(pattern.mask if m.has_fences else 0):
                exchange_facts(m, warp, buffer, lane, start + deltas[lane], True, False)


@compiled
def _store(
    m: Machine,
    warp: Warp,
    op: Op,
    buffer: Buffer,
    pattern: Pattern,
    deltas: Words,
    start: int,
    values: Words,
) -> None:
    unsettled = check_warp(m, warp, op, buffer, pattern, start) if buffer.checked else 0
    if pattern.contiguous and buffer.space != LOCAL and not unsettled:
        poke_row(buffer.data + start, op.size, read(values))
        if buffer.written:
            poke_row(buffer.written + start, op.size, _ALL_WRITTEN)
    else:
        for lane in each(pattern.mask):
            offset = start + deltas[lane]
            if unsettled >> lane & 1:
                unchanged = (
                    peek(buffer.data + offset, op.size) ^ values[lane]
                ) << 64 - 8 * op.size == 0
                check_lane(m, warp, op, buffer, lane, offset, unchanged)
            poke(buffer.data + offset, op.size, values[lane])
            if buffer.written:
                poke(buffer.written + offset, op.size, _ALL_WRITTEN)
    if op.access == ATOMIC and buffer.checked:  # a volatile store, as a flag after a fence is
        for lane in each(pattern.mask):
            exchange_facts(m, warp, buffer, lane, start + deltas[lane], False, True)
    m.changed |= buffer.space != LOCAL


@compiled
def _atomic(
    m: Machine,
    warp: Warp,
    op: Op,
    buffer: Buffer,
    pattern: Pattern,
    deltas: Words,
    start: int,
    values: Words,
    expected: Words,
    result: Words,
) -> None:
    used, changed = op.flags & RESULT_USED != 0, False
    home = buffer.size if buffer.space == LOCAL else 0
    variant = op.variant | (IN_GLOBAL if buffer.space == GLOBAL else 0)
    for lane in each(pattern.mask):
        offset = start + deltas[lane]
        if buffer.written:
            if used or op.variant & 15 != EXCH:
                _check_initialized(m, warp, op, buffer, 1 << lane, deltas, start, home)
            poke(buffer.written + offset, op.size, _ALL_WRITTEN)
        old = peek(buffer.data + offset, op.size) << op.spare_bits >> op.spare_bits
        new = combine(variant, op.size, old, values[lane], expected[lane])
        poke(buffer.data + offset, op.size, new)
        result[lane] = old
        changed |= new != old
        if buffer.checked:
            if m.has_fences:
                exchange_facts(m, warp, buffer, lane, offset, used, new != old)
            check_lane(m, warp, op, buffer, lane, offset, False)
    m.changed |= changed
    m.watched |= used and buffer.space == GLOBAL
    if used and not changed:
        poll(m, warp)

    m.sites[op.pc].collisions += count(pattern.mask & ~pattern.firsts)
    if buffer.space == GLOBAL:
        if not m.atomic_counts:
            m.atomic_counts = allocate(m, 8 * ATOMIC_BUCKETS)
        # The compiler adds up a warp's integers first, when they all go to one address.
        merged = op.variant & (15 | FLOAT) == ADD and count(pattern.firsts) == 1
        for lane in each(pattern.firsts if merged else pattern.mask):
            element = (start + deltas[lane] >> first(op.size)) + 257 * buffer.slot
            m.atomic_counts[element % ATOMIC_BUCKETS] += 1


@compiled
def _mark(op: Op, buffer: Buffer, pattern: Pattern, start: int) -> None:
    """Leave the footprint that work in other streams is checked against."""
    for lane in each(pattern.firsts):
        address = buffer.marks + start + pattern.deltas[lane]
        poke(address, op.size, peek(address, op.size) | _ALL_WRITTEN << op.access)
    buffer.marked_from = min(buffer.marked_from, start + pattern.low)
    buffer.marked_to = max(buffer.marked_to, start + pattern.high + op.size)


@compiled
def _refuse(m: Machine, warp: Warp, op: Op, buffer: Buffer, lanes: int, addresses: Words) -> int:
    """Report why an access cannot be made. Returns the lanes at fault."""
    offsets = read(addresses) & _OFFSET
    kind, bad = BAD_ADDRESS, lanes & (offsets > buffer.size - op.size)
    if not bad:
        kind, bad = MISALIGNED, lanes & ((offsets & op.alignment) != 0)
    if not bad:
        kind, bad = READ_ONLY, lanes
    report(m, warp, kind, op.pc, 0, bad, addresses[first(bad)], 0)
    return bad


@inlined
def _count(
    m: Machine, warp: Warp, op: Op, buffer: Buffer, pattern: Pattern, start: int, new: bool
) -> int:
    cost = pattern.costs[start & LINE - 1]
    if cost == 0:
        cost = pattern.costs[start & LINE - 1] = price(m, op, pattern, start)
    site, low, high = m.sites[op.pc], cost & 0xFFFF, cost >> 16
    if buffer.space == GLOBAL:
        site.global_requests += new
        site.global_lanes += count(pattern.mask)
        site.sectors += low
        site.lines += high
        if op.opcode == LOAD:
            warp.waits += 1
            buffer.sectors_read += low
            buffer.lines_read += high
        else:
            buffer.sectors_written += low
            buffer.sectors_updated += 0 if op.opcode == STORE else low
    elif buffer.space == SHARED:
        site.shared_requests += new
        site.shared_lanes += count(pattern.mask)
        site.wavefronts += low
        site.conflicts += high
    elif buffer.space == CONSTANT:
        site.constant_requests += new
        site.constant_passes += low
    else:
        site.local_requests += new
    return cost


@inlined
def access(
    m: Machine,
    warp: Warp,
    op: Op,
    mask: int,
    addresses: Words,
    values: Words,
    expected: Words,
    result: Words,
) -> int:
    """Carry out a load, store or atomic. Returns the lanes that could not, if any."""
    site, block = m.sites[op.pc], warp.block
    pending = mask
    while pending:  # once, unless lanes point into different buffers
        address = addresses[first(pending)]
        slot, start = address >> OFFSET_BITS, address & _OFFSET
        if 0 <= slot <= m.array_count:
            buffer = block.buffers[slot]
        else:
            buffer = m.buffers[slot if 0 < slot < m.buffer_count else 0]

        pattern = site.pattern
        if not (
            pattern
            and pattern.mask == pending
            and pattern.space == buffer.space
            and not (read(addresses) - address != read(pattern.deltas)) & pending
        ):
            together = pending & ~outside(read(addresses) - (address - start), _OFFSET + 1)
            study(m, op, site, together, addresses, buffer.space)
            pattern = site.pattern
        lanes = pattern.mask
        if (
            start + pattern.low < 0
            or start + pattern.high + op.size > buffer.size
            or (start | pattern.bits) & op.alignment
            or (op.opcode != LOAD and not buffer.writable)
        ):
            return _refuse(m, warp, op, buffer, lanes, addresses)
        cost = _count(m, warp, op, buffer, pattern, start, pending == mask) if op.request else 0
        if buffer.marks:
            _mark(op, buffer, pattern, start)

        deltas = pattern.deltas
        if buffer.space == LOCAL:
            homes = (lane_numbers() + warp.number * WARP_SIZE) * buffer.size
            write(m.scratch, choose(lanes, read(deltas) + homes, 0), ALL_LANES)
            deltas = m.scratch
        if op.opcode == LOAD:
            _load(m, warp, op, buffer, pattern, deltas, start, result)
        elif op.opcode == STORE:
            _store(m, warp, op, buffer, pattern, deltas, start, values)
        else:
            _atomic(m, warp, op, buffer, pattern, deltas, start, values, expected, result)
        if op.opcode != LOAD and buffer.space != LOCAL and m.has_barriers:
            write(warp.last_stores, op.pc + 1, lanes)

        if block.traced:
            shown = result if op.opcode == LOAD else values
            if op.opcode != LOAD and op.opcode != STORE:  # what the atomics have left
                write(m.scratch, gather(buffer.data + start, deltas, op.size), ALL_LANES)
                shown = m.scratch
            write(m.keys, read(pattern.deltas) + address, ALL_LANES)
            trace(m, warp, EXECUTED, op.pc, lanes, shown, m.keys, cost)
        pending &= ~lanes
    return 0
