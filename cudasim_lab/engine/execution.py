"""Sets a launch up, and runs it in slices so that it can be interrupted and its progress shown."""

import ctypes
import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..diagnostics.progress import Progress
from ..hardware.cycles import STEP
from ..ir import Instruction, Program
from ..ir.types import OFFSET_BITS
from . import results
from .build import load_engine
from .jit.structs import WARP_SIZE, words_at
from .machine.analysis import ANYWHERE, Use
from .machine.assembler import Code, assemble
from .outcome import Memory, Outcome, Settings
from .state import layout
from .state.layout import Buffer, Machine

SLICE = 4_000_000  # of fuel: some tens of milliseconds
_ROOM = 1 << 22  # facts and remembered accesses, of 64 bytes each
_SHUFFLED_RESIDENTS = 4
_BLOCKS_TIMED = 1 << 14
_FOR_EVER = 1 << 62  # cycles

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
    advance = load_engine()
    launch = _Launch(program, assemble(program, bool(settings.traced_blocks)), settings)
    launch.bind(arguments, memory)
    m = launch.machine
    try:
        with Progress(f"Simulating {program.name}") as progress:
            launch.run(advance, printer, progress)
        return results.collect(m, launch.code, settings, launch.slots)
    finally:
        m.status = layout.DISCARDED
        advance(ctypes.addressof(m))
        for allocation in launch.filling:
            if (written := allocation.written) is not None and written.view(np.bool_).all():
                allocation.written = None


class _Launch:
    def __init__(self, program: Program, code: Code, settings: Settings) -> None:
        self.program, self.code, self.settings = program, code, settings
        self.slots: list[int] = []
        self.filling: list[Memory] = []  # not wholly initialized, and written by this launch
        self._kept: list[np.ndarray] = []

        blocks, threads = math.prod(settings.grid), math.prod(settings.block)
        thread_bits = (max(threads, WARP_SIZE) - 1).bit_length()
        id_shift = len(code.instructions).bit_length()
        m = self.machine = Machine(
            code=ctypes.addressof(code.ops),
            code_size=len(code.instructions),
            operand_lists=self._address(code.operand_lists),
            frame_size=code.frame_size,
            max_depth=settings.call_depth + 1 if code.has_calls else 1,
            array_count=len(program.arrays),
            dimensions=(*settings.block, *settings.grid, settings.shared_bytes),
            blocks=blocks,
            threads_per_block=threads,
            warps_per_block=-(-threads // WARP_SIZE),
            keep_going=settings.keep_going,
            resident_goal=1,
            resident_limit=min(settings.resident_blocks, blocks),
            thread_bits=thread_bits,
            id_shift=id_shift,
            clock_shift=id_shift + thread_bits + (blocks - 1).bit_length(),
            grid_clock=1,
            has_barriers=code.has_barriers,
            has_fences=code.has_fences,
            remembers_all=code.has_fences or code.has_partial_syncwarps,
            room=_ROOM,
            room_for_facts=_ROOM // 2,
            allowance=min(settings.steps * STEP, _FOR_EVER),
            blocks_timed=min(blocks, _BLOCKS_TIMED),
        )
        if settings.schedule:
            # RandomState's numbers are the same in every version of NumPy.
            generator = np.random.RandomState(settings.schedule % 2**32)
            m.random = int(generator.randint(2**62, dtype=np.int64)) | 1
            m.resident_goal = min(_SHUFFLED_RESIDENTS, m.resident_limit)
            self._point("block_order", generator.permutation(blocks))
        if traced := settings.traced_blocks:
            m.traced_count = len(traced)
            m.records_per_block = max(1, settings.trace_events // len(traced))
            self._point("traced_blocks", traced)

    def _address(self, array: np.ndarray) -> int:
        self._kept.append(array)
        return array.ctypes.data

    def _point(self, field: str, words: Sequence[int] | np.ndarray) -> None:
        setattr(self.machine, field, self._address(np.asarray(words, np.int64)))

    def bind(self, arguments: Sequence[int], memory: Mapping[int, Memory]) -> None:
        m, arrays = self.machine, self.program.arrays
        self._point("arguments", [*arguments, *self.program.constants])
        m.argument_count = len(arguments) + len(self.program.constants)
        m.buffer_count = max(memory, default=len(arrays)) + 1
        self._point("buffers", np.zeros(m.buffer_count * ctypes.sizeof(Buffer) // 8, np.int64))
        self.slots = list(memory)

        uses = {slot: Use() for slot in (*range(1, len(arrays) + 1), *memory)}
        for roots, use in self.code.uses.items():
            slots = {arguments[~root] >> OFFSET_BITS if root < 0 else root for root in roots}
            for slot in uses if ANYWHERE in roots else slots & uses.keys() or uses:
                uses[slot].include(use)

        for slot, use in uses.items():
            buffer = Buffer.at(m.buffers, slot)
            if slot in memory:
                allocation = memory[slot]
                space, buffer.size = allocation.space, allocation.data.size
                buffer.data = self._address(allocation.data)
                if (written := allocation.written) is not None:
                    buffer.written = self._address(written)
                    self.filling += [allocation] * (use.stores or use.atomics)
                # With fences, kernels in two streams may take turns in ways that marks cannot show.
                if self.settings.footprints and not self.code.has_fences:
                    buffer.marks = self._address(np.zeros(buffer.size, np.uint8))
                    buffer.marked_from = buffer.size
            else:
                array = arrays[slot - 1]
                space = array.space
                buffer.size = self.settings.shared_bytes if array.shape is None else array.nbytes
                if array.data is not None:
                    buffer.data = self._address(np.frombuffer(array.data, np.uint8))
            buffer.slot, buffer.space = slot, layout.SPACES.index(space)
            buffer.grain = use.narrowest.bit_length() - 1
            buffer.writable = space != "constant" and (use.stores or use.atomics)
            # Atomics cannot race with one another, but they carry what fences publish.
            may_race = use.stores or use.loads or self.code.has_fences or self.settings.probe
            buffer.checked = bool(buffer.writable and may_race and space != "local")

    def run(self, advance: Callable[[int], None], printer: Printer, progress: Progress) -> None:
        m = self.machine
        while True:
            m.fuel = SLICE
            advance(ctypes.addressof(m))
            if m.printed_count:
                self._drain(printer)
            if m.status != layout.RUNNING:
                return
            progress.update(m.blocks_finished / m.blocks)

    def _drain(self, printer: Printer) -> None:
        m = self.machine
        queue, position = words_at(m.printed, m.printed_count).tolist(), 0
        m.printed_count = 0
        while position < len(queue):
            instruction = self.code.instructions[queue[position]]
            end = position + 1 + len(instruction.operands)
            if m.muted or not printer(instruction, queue[position + 1 : end]):
                m.muted = 1
                m.prints_dropped += 1
            position = end
