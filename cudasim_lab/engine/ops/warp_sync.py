"""Shuffles, votes, matches and syncwarp: each lane waits for the lanes that its mask names.

As on Volta and later, partners may come from different branches, and a mask may name lanes that
have exited or never existed.
"""

from ..checks.ordering import syncwarp
from ..checks.reports import report
from ..checks.taint import follow_exchange
from ..jit.decorators import compiled, inlined
from ..jit.lanes import ALL_LANES, Row, choose, each, first, gather, lane_numbers, read, write
from ..jit.structs import Words, words
from ..state.layout import ABSENT_LANE, MASKS_DIFFER, NOT_IN_MASK, POISON, Machine, Op, Warp
from ..state.opcodes import (
    BALLOT,
    MATCH_ANY,
    SHUFFLE,
    SHUFFLE_DOWN,
    SHUFFLE_UP,
    SHUFFLE_XOR,
    SYNCWARP,
    VOTE_ALL,
    VOTE_ANY,
    VOTE_SAME,
)


@compiled
def arrive(
    m: Machine, warp: Warp, op: Op, mask: int, named: Words, values: Words, operands: Words,
    widths: Words, result: Words,
) -> None:  # fmt: skip
    """The lanes of `mask` leave their operands with the warp, and start to wait."""
    lanes = lane_numbers()
    left_out = mask & ((read(named) >> lanes & 1) == 0)
    if left_out:
        report(m, warp, NOT_IN_MASK, op.pc, 0, left_out, named[first(left_out)] & ALL_LANES, 0)
        return
    unchecked = mask
    while unchecked:
        own = named[first(unchecked)] & ALL_LANES
        agreed = (read(named) ^ own) & warp.live == 0
        others = mask & own & ~agreed
        if others:
            theirs = named[first(others)] & ALL_LANES
            report(m, warp, MASKS_DIFFER, op.pc, 0, others, theirs, own)
            return
        unchecked &= ~agreed
    write(warp.sync_variants, op.variant, mask)
    write(warp.sync_masks, read(named) & warp.present, mask)
    write(warp.sync_values, read(values), mask)
    write(warp.sync_results, lanes * 8 + int(result), mask)
    warp.at_sync |= mask

    if SHUFFLE <= op.variant <= SHUFFLE_XOR:
        write(warp.sync_sources, _sources(op, operands, widths), mask)


@inlined
def _sources(op: Op, operands: Words, widths: Words) -> Row:
    """A width splits the warp into segments. A lane that reaches out of its own keeps its value."""
    lanes, operand, span = lane_numbers(), read(operands) & 31, read(widths) - 1 & 31
    low = lanes & (span ^ 31)
    if op.variant == SHUFFLE:
        return low | operand & span
    if op.variant == SHUFFLE_UP:
        return choose(lanes - operand < low, lanes, lanes - operand)
    sources = lanes + operand if op.variant == SHUFFLE_DOWN else lanes ^ operand
    return choose(sources > (low | span), lanes, sources)


@inlined
def shuffle_at_once(
    op: Op, mask: int, named: Words, values: Words, operands: Words, widths: Words, result: Words
) -> bool:
    """A whole warp that names all its lanes waits for nobody. `result` is a row of its own."""
    is_whole = mask == ALL_LANES and ((read(named) & ALL_LANES) == ALL_LANES) == ALL_LANES
    if not is_whole or not SHUFFLE <= op.variant <= SHUFFLE_XOR:
        return False
    write(result, _sources(op, operands, widths) << 3, ALL_LANES)
    write(result, gather(int(values), result, 8), ALL_LANES)
    return True


@compiled
def release(m: Machine, warp: Warp) -> None:
    """Finish the operation for each group of lanes that is now complete."""
    unchecked = warp.at_sync
    while unchecked:
        leader = first(unchecked)
        variant, group = warp.sync_variants[leader], warp.sync_masks[leader] & warp.live
        agreed = (read(warp.sync_variants) == variant) & (
            (read(warp.sync_masks) & warp.live) == group
        )
        unchecked &= ~agreed
        if group & ~(agreed & warp.at_sync):
            continue
        warp.at_sync &= ~group
        if variant == SYNCWARP:
            syncwarp(m, warp, warp.sync_masks[leader])
            continue

        values = warp.sync_values
        ballot = group & (read(values) != 0)
        for lane in each(group):
            if variant <= SHUFFLE_XOR:
                source = warp.sync_sources[lane]
                result = values[source]
                if not group >> source & 1:
                    pc = (warp.places[lane] & ALL_LANES) - 1
                    result = POISON << 32 | POISON if m.code[pc].size == 8 else POISON
                    report(m, warp, ABSENT_LANE, pc, 0, 1 << lane, source, 0)
            elif variant == VOTE_ALL:
                result = int(ballot == group)
            elif variant == VOTE_ANY:
                result = int(ballot != 0)
            elif variant == VOTE_SAME:
                result = int(ballot == group or ballot == 0)
            elif variant == BALLOT:
                result = ballot
            else:
                peers = group & (read(values) == values[lane])
                result = peers if variant == MATCH_ANY or peers == group else 0
            words(warp.sync_results[lane])[0] = result
            if m.contained:
                sources = 1 << warp.sync_sources[lane] if variant <= SHUFFLE_XOR else ALL_LANES
                follow_exchange(m, warp, lane, sources & group)
