"""A launch in, a Launch out."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ...diagnostics import KernelError, KernelWarning, LaunchError, LimitError
from ...engine.execution import execute
from ...engine.machine.assembler import assemble
from ...engine.outcome import Settings
from ...engine.state import layout
from ...hardware import GpuModel, occupancy
from ...ir import Program, Trap
from ..device.footprints import Footprint
from ..device.memory import Allocation
from ..explain.incidents import explain
from ..explain.wording import Wording
from ..limits import limits
from ..results.launch import GUESSED_REGISTERS, Arrays, Launch
from ..results.trace import Trace
from .arguments import Binding, copy_arguments, named_views
from .configuration import Config, check_launch, refusal
from .printing import Printer

_TRACED_THREADS = 1024
_TRACED_BLOCKS = 8
_recorders: dict[object, list[Launch]] = {}
_warned: WeakKeyDictionary[Program, set[object]] = WeakKeyDictionary()


@contextmanager
def record() -> Iterator[list[Launch]]:
    """Collect every simulated launch made inside the `with`, one that raised included."""
    key = object()
    _recorders[key] = []
    try:
        yield _recorders[key]
    finally:
        del _recorders[key]


def recording() -> bool:
    return bool(_recorders)


def _recorded(launch: Launch) -> Launch:
    for launches in list(_recorders.values()):
        launches.append(launch)
    return launch


def run(
    program: Program,
    config: Config,
    arguments: Sequence[Any],
    model: GpuModel,
    *,
    schedule: int = 0,
    memory: Mapping[int, Allocation] | None = None,
    trace: bool = False,
    in_stream: bool = False,
) -> Launch:
    """Run in place. A kernel's fault does not raise: it is in the findings."""
    blocks = None if trace else ()
    return _recorded(
        _run(program, config, arguments, model, schedule, memory or {}, blocks, in_stream)
    )


def simulate(
    program: Program,
    config: Config,
    arguments: Sequence[Any],
    model: GpuModel,
    *,
    schedule: int = 0,
    memory: Mapping[int, Allocation] | None = None,
    trace: bool = True,
) -> Launch:
    """Run on copies, and keep the inputs so that the launch can be run again."""
    check_launch(program, config, model)
    inputs = copy_arguments(arguments, memory or {})
    blocks = None if trace else ()
    return _recorded(_run_on_copies(program, model, inputs, config, schedule, blocks=blocks))


def _run_on_copies(
    program: Program,
    model: GpuModel,
    inputs: tuple[list[Any], dict[int, Allocation]],
    config: Config,
    schedule: int,
    **options: Any,
) -> Launch:
    arguments, memory = copy_arguments(*inputs)
    launch = _run(program, config, arguments, model, schedule, memory, **options)
    launch.arrays = Arrays((name, view.values) for name, view in named_views(program, arguments))
    launch.inputs = Arrays((name, view.values) for name, view in named_views(program, inputs[0]))
    names = (parameter.name for parameter in program.parameters)
    named = zip(names, arguments, strict=True)
    launch.scalars = {name: value for name, value in named if np.isscalar(value)}
    for array in launch.inputs.values():
        array.flags.writeable = False
    launch._regions = partial(Binding(program, *inputs).regions, config.shared_bytes)
    launch._again = partial(_run_on_copies, program, model, inputs)
    return launch


def _blocks_to_trace(config: Config, blocks: Iterable[int] | None) -> tuple[int, ...]:
    if blocks is None:
        # The last block is where guards matter.
        first = min(max(_TRACED_THREADS // config.threads_per_block, 1), _TRACED_BLOCKS)
        blocks = [*range(min(first, config.blocks)), config.blocks - 1]
    chosen = tuple(sorted(set(blocks)))
    if chosen and not 0 <= chosen[0] <= chosen[-1] < config.blocks:
        raise LaunchError.also(ValueError)(f"blocks are numbered from 0 to {config.blocks - 1}")
    return chosen


def _resident_blocks(program: Program, config: Config, model: GpuModel) -> int:
    """How many blocks may be running at once. A grid barrier needs them all."""
    threads, shared = config.threads_per_block, program.bytes_in("shared") + config.shared_bytes
    room = model.sms * max(occupancy(model, threads, GUESSED_REGISTERS, shared).blocks_per_sm, 1)
    if assemble(program, False).has_grid_barriers:
        if config.blocks > room:
            error = refusal(
                program,
                config,
                f"a grid barrier needs every block resident at once, and {room:,} of these fit",
                "launch fewer blocks, and cover the data with a grid-stride loop",
            )
            raise error.also(ValueError)(*error.findings)
        limits.require(
            "resident_threads", config.threads, "{} threads would wait at a grid barrier"
        )
    return min(room, max(limits.resident_threads // threads, 1))


def _run(
    program: Program,
    config: Config,
    arguments: Sequence[Any],
    model: GpuModel,
    schedule: int,
    memory: Mapping[int, Allocation],
    blocks: Iterable[int] | None,
    footprints: bool = False,
    keep_going: bool = False,
    probe: int | None = None,
) -> Launch:
    check_launch(program, config, model)
    if not isinstance(schedule, Integral) or schedule < 0:
        raise LaunchError.also(ValueError)(
            f"a schedule is a whole number from 0 up, not {schedule!r}"
        )
    binding = Binding(program, arguments, memory)
    traced = _blocks_to_trace(config, blocks)
    settings = Settings(
        grid=config.grid,
        block=config.block,
        shared_bytes=config.shared_bytes,
        schedule=int(schedule),
        resident_blocks=_resident_blocks(program, config, model) if config.blocks > 1 else 1,
        steps=limits.steps,
        call_depth=limits.call_depth,
        traced_blocks=traced,
        trace_events=limits.trace_events,
        keep_going=keep_going,
        footprints=footprints,
        probe=probe,
    )
    printer = Printer(program, binding.memory, limits.output)
    try:
        outcome = execute(program, binding.words, binding.memory, settings, printer)
    except MemoryError:
        message = f"this computer has too little memory to check `{program.name}{config}`"
        raise LimitError.also(MemoryError)(f"{message}\nhelp: use a smaller size") from None

    # Most launches have nothing to explain and nothing to show, and are spared the time.
    needs_names = outcome.incidents or traced or footprints
    regions = binding.regions(config.shared_bytes) if needs_names else []
    wording = Wording(program, config, regions)
    return Launch(
        program=program,
        config=config,
        model=model,
        schedule=int(schedule),
        output=printer.text(outcome.prints_dropped),
        findings=explain(wording, outcome),
        trace=Trace(outcome, traced, regions) if traced else None,
        _outcome=replace(outcome, footprints={}) if footprints else outcome,
        _footprints=[
            Footprint(binding.memory[slot], low, marks, wording, slot)
            for slot, (low, marks) in outcome.footprints.items()
        ],
    )


def report(launch: Launch) -> None:
    """End an ordinary launch: raise for an error, and show each warning once for its kernel."""
    if not launch.findings:
        return
    if launch.failed:
        error: type[KernelError] = KernelError
        for incident in launch._outcome.incidents:
            trap = incident.instruction.detail
            if incident.kind == layout.TRAPPED and isinstance(trap, Trap) and trap.exception:
                error = KernelError.also(trap.exception)
        raise error(*(finding for finding in launch.findings if finding.severity != "note"))

    seen = _warned.setdefault(launch.program, set())
    # A `cuda.syncthreads` with no brackets is the likely cause of any race.
    slips = [finding.message for finding in launch.findings if finding.kind == "not-called"]
    for finding in launch.findings:
        key = (finding.kind, tuple(label.span for label in finding.labels))
        if finding.severity == "warning" and key not in seen:
            # Naming the kernel in place of a file keeps a notebook's temporary paths out of it.
            line = launch.program.span.line if launch.program.span else 0
            warnings.warn_explicit(
                KernelWarning("\n\n".join([finding.message, *slips])),
                KernelWarning,
                f"<{launch.name}>",
                line,
            )
            seen.add(key)
