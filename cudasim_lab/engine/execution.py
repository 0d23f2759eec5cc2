"""Runs a launch: compiled if it is long, and else interpreted in slices that can be interrupted."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack

import numpy as np

from ..diagnostics.progress import Progress
from ..ir import Instruction, Program
from . import results
from .backups import Backups
from .compiler import policy, team
from .jit.structs import words_at
from .machine.assembler import assemble
from .machine.idioms import mark_harmless_races
from .outcome import Memory, Outcome, Settings
from .setup import Setup, Task
from .state import layout
from .state.layout import Machine

SLICE = 4_000_000  # of fuel: some tens of milliseconds
_FIRST_SLICE = 200_000  # enough to tell whether a launch will be long

# Takes a print instruction and one thread's words. Returns False once it wants no more.
Printer = Callable[[Instruction, list[int]], bool]


def execute(
    program: Program,
    arguments: Sequence[int],
    memory: Mapping[int, Memory],
    settings: Settings,
    printer: Printer,
) -> Outcome:
    """Run a verified program on the words of its arguments, and on `memory`, by slot."""
    code = assemble(program, bool(settings.traced_blocks))
    task = Task(program, code, arguments, memory, settings)
    plan, outcome = policy.plan_for(task), None
    try:
        with Progress(f"Simulating {program.name}") as progress:
            if plan and not plan.compiles_at_once(task):
                outcome = _interpret(task, printer, progress, plan)
            if plan and not outcome:
                outcome = team.run(task, plan, progress)
            outcome = outcome or _interpret(task, printer, progress)
    finally:
        for allocation in task.outputs.values():
            if (written := allocation.written) is not None and written.view(np.bool_).all():
                allocation.written = None
    assert outcome
    if plan:
        plan.learn_from(task, outcome)
    return outcome


def _interpret(
    task: Task, printer: Printer, progress: Progress, plan: policy.Plan | None = None
) -> Outcome | None:
    """If the `plan` comes to prefer compiling, this leaves memory as it was, and returns None."""
    with Setup(task) as setup, ExitStack() as stack:
        m = setup.machine
        m.fuel = min(SLICE, _FIRST_SLICE)
        if plan:
            Backups(task, stack).attach(setup)
        while True:
            setup.do(layout.INTERPRET)
            if plan and (m.printed or results.needs_interpreter(m)):
                plan = None  # compiled code would only hand it back
                for slot in task.outputs:
                    setup.buffer(slot).saved = 0
            if m.printed_count:
                _drain(m, task, printer)
            if m.status != layout.RUNNING:
                outcome = results.collect(m, task.code, task.settings, list(task.memory))
                return mark_harmless_races(task.program, task.code.roots, task.arguments, outcome)
            if plan and plan.compiles_after(task, m.cycles, m.blocks_finished):
                setup.do(layout.UNDO)
                return None
            progress.update(m.blocks_finished / m.blocks)
            m.fuel = SLICE


def _drain(m: Machine, task: Task, printer: Printer) -> None:
    queue, position = words_at(m.printed, m.printed_count).tolist(), 0
    m.printed_count = 0
    while position < len(queue):
        instruction = task.code.instructions[queue[position]]
        end = position + 1 + len(instruction.operands)
        if m.muted or not printer(instruction, queue[position + 1 : end]):
            m.muted = 1
            m.prints_dropped += 1
        position = end
