"""Finds a use of a function's local array after the function has returned.

A front end marks where each such array begins and ends, with `lifetime` instructions. They are
taken out here, so the engine never sees them.
"""

from collections import defaultdict

from ..diagnostics import Finding, Label
from .program import Instruction, Operand, Program
from .types import OFFSET_BITS

_ACCESSES = ("load", "store", "atomic")
# The operands that each operation may pass an address on from.
_CARRIERS = {
    **dict.fromkeys(("move", "convert", "index", "sub"), slice(0, 1)),
    **dict.fromkeys(("add", "and", "or"), slice(0, 2)),
    "select": slice(1, 3),
}


def check_lifetimes(program: Program) -> None:
    marks = (i for i in program.instructions() if i.op == "lifetime")
    if ends := {i.operands[0]: i for i in reversed(list(marks)) if i.detail == "end"}:
        users = defaultdict(list)
        for i in program.instructions():
            for operand in set(i.operands):
                users[operand].append(i)
        for address, end in ends.items():
            slot = (program.constant(address) or 0) >> OFFSET_BITS
            if use := _use_after_end(program, address, _pointers_into(program, slot, users)):
                finding = _dangling(program, slot, end, use)
                if not any(finding.labels[:1] == other.labels[:1] for other in program.notes):
                    program.notes.append(finding)
    for block in program.blocks:
        block[:] = [i for i in block if i.op != "lifetime"]


def _pointers_into(
    program: Program, slot: int, users: dict[Operand, list[Instruction]]
) -> set[Operand]:
    words = {operand: program.constant(operand) for operand in users if operand < 0}
    starts = {operand for operand, word in words.items() if (word or 0) >> OFFSET_BITS == slot}

    def spread(distances: set[int]) -> set[Operand]:
        found, pending = set(), list(starts)
        while pending:
            if (operand := pending.pop()) not in found:
                found.add(operand)
                for i in users.get(operand, ()):
                    carried = i.operands[_CARRIERS.get(i.op, slice(0))]
                    if operand in carried and i.result is not None and id(i) not in distances:
                        pending.append(i.result)
        return found

    # One pointer less another is only a number.
    subtractions = (i for r in spread(set()) for i in users.get(r, ()) if i.operands[1:] == (r,))
    return spread({id(i) for i in subtractions if i.op == "sub"})


def _use_after_end(
    program: Program, address: Operand, pointers: set[Operand]
) -> Instruction | None:
    seen, pending = set(), [(0, False)]
    uses = []
    while pending:
        if (entry := pending.pop()) in seen:
            continue
        seen.add(entry)
        number, has_ended = entry
        for k, i in enumerate(block := program.blocks[number]):
            if i.op == "lifetime" and i.operands[0] == address:
                has_ended = i.detail == "end"
            elif has_ended and i.op in _ACCESSES and i.operands[0] in pointers:
                uses.append((number, k))
        pending += [(target, has_ended) for target in block[-1].targets]
    return program.blocks[min(uses)[0]][min(uses)[1]] if uses else None


def _dangling(program: Program, slot: int, end: Instruction, use: Instruction) -> Finding:
    array = program.arrays[slot - 1]
    places = (array.span, "declared here"), (end.span, "it ends here"), (use.span, "used here")
    name = f"`{array.name}`" if array.name.isidentifier() else "a local array"
    owner = "function or block" if program.language == "cpp" else "function"
    return Finding(
        "use-after-return",
        "warning",
        f"{name} is used after the {owner} that declares it has ended",
        f"kernel `{program.name}`",
        tuple(Label(span, text) for span, text in places if span),
        (
            "what got out is a reference into the array, and not a copy of its contents",
            "on a GPU, that memory may by now belong to another call or another variable",
        ),
        "declare the array in the caller and pass it in to be filled, or return the values "
        + ("in a struct" if program.language == "cpp" else "in a tuple"),
        array=array.name,
    )
