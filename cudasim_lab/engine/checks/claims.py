"""The quick race check of compiled launches: a bit for each element, read and written.

In most kernels, no element that is written is touched by any other thread, and then there can be
no race. That takes two bits to prove, where `races.py` takes a stamp of 64 or more. If it is not
so, the launch starts again with the stamps. The bits also show whether two cores have met.

Shared memory's bits are cleared at each barrier, since that orders all the threads that reach it.
"""

import ctypes

from ..jit.decorators import compiled, inlined
from ..jit.lanes import ALL_LANES, FIRST_HALF, HALF_WARP, each, first, read, write
from ..jit.structs import Words, pointer_to
from ..state.heap import allocate
from ..state.layout import (
    NEEDS_STAMPS,
    RACE_FREE,
    SHARED,
    Buffer,
    Claim,
    Machine,
    Op,
    Pattern,
    Warp,
)
from ..state.opcodes import ATOMIC_OP, LOAD

_as_claim = pointer_to(Claim)
_CLAIM_SIZE = ctypes.sizeof(Claim)
_RECENT = 4  # claims of each warp: enough to load a float4 and then store it
_WAS_READ, _WAS_WRITTEN = 1, 2


@inlined
def _has_any(bits: Words, word: int, low: int, high: int) -> bool:
    return int(bits) != 0 and (bits[word] & low | bits[word + 1] & high) != 0


@inlined
def _mark(op: Op, buffer: Buffer, offset: int, run: int) -> int:
    """Set a `run` of up to 32 bits. Returns what had been done to those elements before."""
    cell = offset >> buffer.grain
    word, low, high = cell >> 6, run << (cell & 63), run >> 1 >> 63 - (cell & 63)
    before = _WAS_READ if _has_any(buffer.bits_read, word, low, high) else 0
    before |= _WAS_WRITTEN if _has_any(buffer.bits_written, word, low, high) else 0
    bits = buffer.bits_read if op.opcode == LOAD else buffer.bits_written
    bits[word] |= low
    bits[word + 1] |= high
    return before


@compiled
def _mark_lanes(op: Op, buffer: Buffer, pattern: Pattern, start: int) -> int:
    """As `_mark`, for each lane's element. Aligned ones never straddle two words."""
    grain, run, deltas = buffer.grain, (1 << (op.size >> buffer.grain)) - 1, pattern.deltas
    before = 0
    if op.alignment < op.size - 1:
        for lane in each(pattern.firsts):
            before |= _mark(op, buffer, start + deltas[lane], run)
        return before
    is_load = op.opcode == LOAD
    own = buffer.bits_read if is_load else buffer.bits_written
    other = buffer.bits_written if is_load or not buffer.bits_read else buffer.bits_read
    in_own = in_other = 0
    for lane in each(pattern.firsts):
        cell = start + deltas[lane] >> grain
        word, bits = cell >> 6, run << (cell & 63)
        in_own, in_other = in_own | own[word] & bits, in_other | other[word] & bits
        own[word] |= bits
    before = (_WAS_READ if is_load else _WAS_WRITTEN) if in_own else 0
    return before | ((_WAS_WRITTEN if is_load else _WAS_READ) if in_other else 0)


@compiled
def _own_claim(warp: Warp, op: Op, buffer: Buffer, pattern: Pattern, start: int) -> Claim:
    """Null unless each lane has lately claimed this very element, and nobody else has used it."""
    for k in range(_RECENT if buffer.claims else 0):
        claim = buffer.claims[_RECENT * warp.number + k]
        if claim.thread_id == warp.thread_id and claim.era == buffer.era and op.size <= claim.size:
            same = claim.mask & (read(claim.offsets) == read(pattern.deltas) + start)
            if not pattern.mask & ~same:
                return claim
    return _as_claim(0)


@inlined
def must_claim(op: Op, buffer: Buffer) -> bool:
    return buffer.uses_bits != 0 and not (op.flags & RACE_FREE and buffer.space == SHARED)


@inlined
def clear_claims(m: Machine, buffer: Buffer) -> None:
    """For a block's shared array."""
    count = (buffer.size >> buffer.grain >> 6) + 2
    if not buffer.bits_read:
        buffer.bits_read, buffer.bits_written = allocate(m, 8 * count), allocate(m, 8 * count)
    for word in range(count):
        buffer.bits_read[word] = buffer.bits_written[word] = 0
    buffer.era += 1


@compiled
def claim(m: Machine, warp: Warp, op: Op, buffer: Buffer, pattern: Pattern, start: int) -> bool:
    """Mark an access. Returns False if the bits cannot rule out a race."""
    if op.opcode == LOAD and not buffer.bits_read:  # a wild pointer has come from another array
        return False
    kind = _WAS_READ if op.opcode == LOAD else _WAS_WRITTEN
    if pattern.was_own:  # as in a loop that adds to one element
        own = _own_claim(warp, op, buffer, pattern, start)
        if own and own.marked & kind:
            return True
        pattern.was_own = 0
    cells, before = op.size >> buffer.grain, 0
    if cells == 1 and pattern.in_line:
        before = _mark(op, buffer, start, pattern.mask >> first(pattern.mask))
    elif cells == 1 and pattern.step == op.size and pattern.firsts == ALL_LANES:
        before = _mark(op, buffer, start, FIRST_HALF)
        before |= _mark(op, buffer, start + pattern.deltas[HALF_WARP], FIRST_HALF)
    else:
        before = _mark_lanes(op, buffer, pattern, start)
    if buffer.checked:  # by stamps, as well
        return True

    is_plain = op.opcode != ATOMIC_OP
    if is_plain and not before and pattern.firsts == pattern.mask:
        if not buffer.claims:
            buffer.claims = allocate(m, _RECENT * m.warps_per_block * _CLAIM_SIZE)
        warp.claims_made += 1
        new = buffer.claims[_RECENT * warp.number + (warp.claims_made & _RECENT - 1)]
        new.thread_id, new.era, new.marked = warp.thread_id, buffer.era, kind
        new.mask, new.size = pattern.mask, op.size
        write(new.offsets, read(pattern.deltas) + start, ALL_LANES)
        return True
    own = _own_claim(warp, op, buffer, pattern, start)
    if is_plain and own:
        pattern.was_own = own.marked & kind
        own.marked |= kind if pattern.mask == own.mask and op.size == own.size else 0
    elif op.opcode == LOAD and not before & _WAS_WRITTEN:
        buffer.era += 1  # threads share an element, and it may be one that a claim names
    else:
        m.doubt, m.doubted_slot = NEEDS_STAMPS, buffer.slot
        return False
    return True
