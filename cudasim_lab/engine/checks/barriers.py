"""Whether the threads that are at one barrier came to it alike.

A loop that can go round without meeting a barrier has a few bits in each lane's `laps`, which count
its turns. In any other loop, threads cannot get out of step.
"""

from ..jit.decorators import inlined
from ..jit.lanes import read, write
from ..state.layout import BARRIERS_IN_A_WORD, Machine, Op, Warp


@inlined
def count_lap(warp: Warp, jump: Op, lanes: int) -> None:
    """At a jump back. The loops inside this one will start again from 0."""
    laps = read(warp.laps)
    counted = laps + (jump.laps & -jump.laps) & jump.laps
    write(warp.laps, laps & ~jump.laps_within | counted, lanes)


@inlined
def out_of_step(warp: Warp, barrier: Op, laps: int) -> int:
    """The lanes that are not in the turns that `laps` has, of the loops around the barrier."""
    return warp.live & ((read(warp.laps) ^ laps) & barrier.laps != 0)


@inlined
def lies_beyond(m: Machine, store: Op, barrier: Op) -> bool:
    word = m.operand_lists[store.barriers + barrier.barriers // BARRIERS_IN_A_WORD]
    return word >> barrier.barriers % BARRIERS_IN_A_WORD & 1 != 0
