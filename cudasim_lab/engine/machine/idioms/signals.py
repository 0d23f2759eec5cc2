"""Which volatile reads wait for a signal. The others read data, and race as plain reads do."""

from ....ir import OPERATIONS, Instruction
from ....ir.flow import reachable
from .dependence import Dependence, Term, atomic_of, is_volatile


def find_polls(d: Dependence) -> list[Instruction]:
    """Each read that a loop repeats until it changes, and the other reads of that word."""
    loads = [i for i in d.accesses if i.op == "load" and is_volatile(i)]
    waits = [i for i in loads if (_spins(d, i) and not _is_a_lock(d, i)) or _guards_a_fence(d, i)]
    return [i for i in loads if any(d.same_element(i, wait) for wait in waits)]


def is_atomic_poll(d: Dependence, i: Instruction) -> bool:
    """`atomicAdd(p, 0)` is another way to read a word afresh."""
    return atomic_of(i) in ("add", "or") and d.term(i.operands[1]) == Term(0) and _spins(d, i)


def _spins(d: Dependence, load: Instruction) -> bool:
    """Whether its value can bring a thread back to the same address, having stored nothing."""
    own, loop = d.block(load), d.innermost_loop(load)
    if loop is None:
        return False
    steps = {d.block(i) for i in _steps(d, load, loop)}
    idle = set(loop) - steps - {d.block(i) for i in _public_stores(d)}
    round_trip = reachable(d.program, d.program.blocks[own][-1].targets, idle.__contains__)
    return own in idle & round_trip and not d.decided_by(load).isdisjoint({loop[-1], *steps})


def _public_stores(d: Dependence) -> list[Instruction]:
    local = {k for k, array in enumerate(d.program.arrays, 1) if array.space == "local"}
    return [i for i in d.accesses if i.op == "store" and not d.slots(i) & local]


def _steps(d: Dependence, load: Instruction, loop: range) -> list[Instruction]:
    """What moves the load's address on, from one turn of the loop to the next."""
    found, seen, pending = [], set(), [(load.operands[0], False)]
    while pending:
        if (entry := pending.pop()) in seen:
            continue
        seen.add(entry)
        register, is_carried = entry
        is_carried |= d.is_variable(register)
        for i in d.writers[register] if register >= 0 else ():
            if d.block(i) in loop:
                if is_carried and i.op != "move":
                    found.append(i)
                else:
                    pending += [(operand, is_carried) for operand in i.operands]
    return found


def _is_a_lock(d: Dependence, load: Instruction) -> bool:
    """`while (*lock); *lock = 1; ...; *lock = 0;` lets two threads in at once."""
    stores = [
        i
        for i in d.accesses
        if i.op == "store" and d.same_element(i, load) and d.dominates(load, i)
    ]
    values = [d.term(i.operands[1]) for i in stores]
    is_taken_and_freed = len({value for value in values if not value.unknown}) > 1
    return is_taken_and_freed and d.dominates(stores[0], stores[-1])


def _guards_a_fence(d: Dependence, load: Instruction) -> bool:
    """`if (*ready) { __threadfence(); ... }` looks at a flag just once."""
    takers = d.flows_from(load).values()
    if not all(i.op == "branch" or OPERATIONS[i.op].pure for i in takers):
        return False
    return any(i.op == "fence" for k in d.decided_by(load) for i in d.program.blocks[k])
