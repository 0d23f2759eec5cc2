"""Gives up a launch in which no block has finished for too long.

Time here is the cycles of the instructions that have run, which no tuning of the simulator changes.
It is looked at only where code can repeat: at a jump back, and at a call.
"""

from ..jit.decorators import compiled, inlined
from ..state.layout import RUNAWAY, STOPPED, WAITING_FOR_EVER, Machine


@inlined
def restart_deadline(m: Machine) -> None:
    m.deadline, m.second_half = m.cycles + m.allowance // 2, 0


@compiled
def pass_deadline(m: Machine) -> None:
    """The first half of the allowance is for getting stuck, and the second for seeing where."""
    if m.second_half:
        m.status, m.given_up = STOPPED, WAITING_FOR_EVER if m.polls else RUNAWAY
    else:
        # Whichever loop is outermost from here on is the one that does not end.
        m.outermost_loop = m.polls = 0
        m.deadline, m.second_half = m.deadline + m.allowance // 2, 1


@inlined
def check_loop(m: Machine, pc: int, thread_id: int) -> None:
    """At a jump back. The outermost loop is the one to name, with the first thread in it."""
    if m.cycles > m.deadline:
        pass_deadline(m)
    if pc > m.outermost_loop or (pc == m.outermost_loop and thread_id < m.looping_thread):
        m.outermost_loop, m.looping_thread = pc, thread_id
