"""Tells the races that correct programs have on purpose from those that look like them.

A race is let off only if the program's text shows that the read's value cannot change the result.

    dependence    which values are equal, and what each one can affect
    peeks         a plain read, and then an atomic that decides
    same_value    threads that all store the same
    signals       volatile flags
"""

from collections.abc import Sequence
from dataclasses import replace

from ....ir import Instruction, Operand, Program
from ...outcome import Incident, Outcome
from ...state.layout import RACE
from ..analysis import BARRIERS, Roots
from . import peeks, same_value, signals
from .dependence import Dependence, atomic_of, is_volatile


def accesses_like_atomics(program: Program, roots: dict[Operand, Roots]) -> set[int]:
    """The ids of the loads and stores that race neither with atomics nor with one another."""
    instructions = list(program.instructions())
    signalling = any(i.op == "fence" for i in instructions) and any(map(is_volatile, instructions))
    if not signalling and not any(atomic_of(i) == "cas" for i in instructions):
        return set()
    d = Dependence(program, roots)
    found = [i for i in d.accesses if i.op == "load" and peeks.is_guess(d, i)]
    if signalling:
        polls = signals.find_polls(d)
        listeners = polls + [i for i in d.accesses if i.op == "atomic" and d.users[i.result]]
        stores = (i for i in d.accesses if i.op == "store" and is_volatile(i))
        found += polls + [i for i in stores if any(d.may_alias(i, j) for j in listeners)]
    return set(map(id, found))


def mark_harmless_races(
    program: Program, roots: dict[Operand, Roots], arguments: Sequence[int], outcome: Outcome
) -> Outcome:
    """Give each race that is part of an idiom the idiom's name."""
    races = [incident for incident in outcome.incidents if incident.kind == RACE]
    if not races:
        return outcome
    d = Dependence(program, roots, arguments)
    ran = {id(outcome.instructions[pc]) for pc in outcome.sites["issued"].cumsum().nonzero()[0]}
    polls = set(map(id, signals.find_polls(d)))
    pairs = [(race.instruction, race.other_instruction or race.instruction) for race in races]
    overwritten = [i for pair in pairs if all(i.op != "load" for i in pair) for i in pair]

    def idiom(load: Instruction, write: Instruction, across: bool) -> str:
        if id(load) in polls and (write.op == "atomic" or is_volatile(write)):
            return "one-word"
        if write.op == "atomic" and peeks.is_peek(d, load, write, across):
            return "peek"
        if write.op == "atomic" and peeks.relaxes(d, load, write):
            return "next-round"
        if any(d.may_alias(write, other) for other in overwritten):
            return ""
        is_same = (
            (write.op == "store" and same_value.reads_its_own_store(d, load, write))
            or same_value.only_saves_a_store(d, load, write, across)
            or same_value.cannot_tell(d, load, write, across)
        )
        return "same-value" * is_same

    def marked(race: Incident) -> Incident:
        if race.kind != RACE or not race.other_instruction:
            return race
        load, write = sorted(
            (race.instruction, race.other_instruction), key=lambda i: i.op != "load"
        )
        for one, other in ((load, write), (write, load)):
            if signals.is_atomic_poll(d, one) and is_volatile(other):
                return replace(race, harmless="one-word")
        across = race.distance == 2
        found = idiom(load, write, across) if load.op == "load" else ""
        # The race check keeps few reads of an element, so this one may have hidden its neighbours.
        neighbours = (
            i
            for i in d.accesses
            if i.op == "load" and id(i) in ran and i is not load and d.same_element(i, load)
            if not any(j.op in BARRIERS for j in d.between(i, load))
        )
        is_harmless = found and all(idiom(i, write, across) for i in neighbours)
        return replace(race, harmless=found) if is_harmless else race

    return replace(outcome, incidents=list(map(marked, outcome.incidents)))
