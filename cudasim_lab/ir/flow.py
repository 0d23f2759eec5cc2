"""Questions about a program's control flow."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain

from .program import Instruction, Operand, Program


def reachable(
    program: Program, starts: Iterable[int], passable: Callable[[int], bool] = lambda _: True
) -> set[int]:
    """The blocks that can be entered from `starts`, leaving only those that are `passable`."""
    reached, pending = set(), list(starts)
    while pending:
        if (block := pending.pop()) not in reached:
            reached.add(block)
            if passable(block):
                pending += program.blocks[block][-1].targets
    return reached


def reads(i: Instruction) -> list[Operand]:
    """The registers of the running call that `i` reads."""
    return [] if i.op == "fetch" else [operand for operand in i.operands if operand >= 0]


def writes(i: Instruction) -> Operand | None:
    return None if i.op == "pass" else i.result


def live_on_entry(program: Program) -> list[set[Operand]]:
    """For each block, the registers that may be read from there on before they are written."""
    live: list[set[Operand]] = []
    written: list[set[Operand | None]] = []
    for block in program.blocks:
        live.append(set())
        written.append(set())
        for i in block:
            live[-1].update(r for r in reads(i) if r not in written[-1])
            written[-1].add(writes(i))
    changed = True
    while changed:
        changed = False
        for number in reversed(range(len(live))):
            last = program.blocks[number][-1]
            size = len(live[number])
            for target in last.targets[last.op == "call" :]:
                live[number] |= live[target] - written[number]
            changed |= len(live[number]) != size
    return live


def shared_between_blocks(program: Program) -> set[Operand]:
    """The registers whose values outlive a block. The rest are temporaries."""
    shared: set[Operand] = set()
    for block in program.blocks:
        written = set()
        for i in block:
            shared.update(r for r in reads(i) if r not in written)
            written.add(writes(i))
            if i.op == "fetch":
                shared.update(i.operands)
            elif i.op == "pass" and i.result is not None:
                shared.add(i.result)
    return shared


def loops(program: Program) -> list[range]:
    """Each loop's blocks, from its head to the last block that jumps back to it."""
    ends = {
        target: number
        for number, block in enumerate(program.blocks)
        for target in block[-1].targets
        if target <= number and block[-1].op != "call"
    }
    return [range(head, end + 1) for head, end in ends.items()]


def depends_on(program: Program, instructions: Iterable[Instruction]) -> set[Operand]:
    """Every operand that may go into computing those of `instructions`."""
    return sources_of(program, (operand for i in instructions for operand in i.operands))


def sources_of(program: Program, operands: Iterable[Operand]) -> set[Operand]:
    """These operands, and every one that may go into computing them."""
    sources = defaultdict(list)
    for i in program.instructions():
        sources[i.result].append(i.operands)
    found: set[Operand] = set()
    pending = list(operands)
    while pending:
        if (operand := pending.pop()) not in found:
            found.add(operand)
            pending += chain.from_iterable(sources[operand])
    return found
