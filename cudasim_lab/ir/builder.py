"""What a front end writes a program with."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from ..diagnostics import Finding, Span
from .lifetimes import check_lifetimes
from .operations import OPERATIONS
from .optimize import drop_unreachable, optimize
from .program import Access, Detail, Instruction, Operand, Parameter, Program, StaticArray
from .types import BOOL, F16, F32, F64, I64, OFFSET_BITS, U64, to_word, word_count
from .verify import verify

# On extended operands, these already give an extended result.
_STAY_IN_RANGE = {"min", "max", "rem", "mod", "and", "or", "xor", "shr"}


@dataclass(eq=False)
class Block:
    number: int
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def ended(self) -> bool:
        last = self.instructions[-1] if self.instructions else None
        return last is not None and OPERATIONS[last.op].family == "control"


class Builder:
    """Appends instructions to `current`, which may be set back to any block that has not ended.

    Every instruction is attributed to `span`. Blocks are laid out in the order of `place`.
    """

    def __init__(
        self, name: str, language: Literal["python", "cpp"], parameters: Sequence[Parameter]
    ) -> None:
        self.program = Program(name, language, tuple(parameters), [], [], 0, [])
        self.span: Span | None = None
        self.calls: tuple[Span, ...] = ()
        self._constants: dict[int, Operand] = {}
        self._block_count = 0
        self._layout: list[Block] = []
        self.current = self.place(self.block())

    # Operands

    def parameter(self, position: int) -> list[Operand]:
        """The words of one parameter, in the order that its type describes."""
        counts = [word_count(parameter.type) for parameter in self.program.parameters]
        first = sum(counts[:position])
        return [~word for word in range(first, first + counts[position])]

    def constant(self, value: Any, dtype: np.dtype = I64) -> Operand:
        word = to_word(value, dtype)
        if word not in self._constants:
            self._constants[word] = ~(self.program.parameter_words + len(self.program.constants))
            self.program.constants.append(word)
        return self._constants[word]

    def register(self) -> Operand:
        """A new register. One that is read before it is written holds 0."""
        self.program.registers += 1
        return self.program.registers - 1

    def declare(self, array: StaticArray) -> Operand:
        """The address of a new array."""
        arrays = self.program.arrays
        dynamic = [k for k, other in enumerate(arrays) if other.shape is None]
        if array.shape is None and dynamic:
            return self.constant((dynamic[0] + 1) << OFFSET_BITS)
        arrays.append(array)
        return self.constant(len(arrays) << OFFSET_BITS)

    # Instructions

    def emit(
        self, op: str, *operands: Operand, dtype: np.dtype = I64, detail: Detail = None
    ) -> Operand:
        """One instruction, exactly as the table has it. Returns its result, if it has one."""
        result = self.register() if OPERATIONS[op].has_result else None
        self.current.instructions.append(
            Instruction(op, dtype, result, operands, detail, self.span, calls=self.calls)
        )
        return self.constant(0) if result is None else result

    def move(self, register: Operand, value: Operand) -> None:
        self.current.instructions.append(
            Instruction("move", I64, register, (value,), None, self.span)
        )

    def compute(self, op: str, dtype: np.dtype, *operands: Operand) -> Operand:
        """Arithmetic, a comparison or a math function on operands of any one scalar type."""
        if dtype in OPERATIONS[op].dtypes or op == "select":
            return self.emit(op, *operands, dtype=I64 if op == "select" else dtype)
        if dtype == F16:
            # float64 holds a float16 product and sum exactly enough to round only once.
            wide = F64 if op == "fma" else F32
            operands = tuple(self.convert(operand, F16, wide) for operand in operands)
        elif op in ("popc", "clz", "brev", "mulhi"):
            return self._narrow_bits(op, dtype, operands)
        else:
            wide = I64 if dtype.kind == "i" else U64
        result = self.emit(op, *operands, dtype=wide)
        if OPERATIONS[op].family == "compare" or (dtype != F16 and op in _STAY_IN_RANGE):
            return result
        if dtype == BOOL:
            return self.emit("and", result, self.constant(1))
        return self.convert(result, wide, dtype)

    def _narrow_bits(self, op: str, dtype: np.dtype, operands: tuple[Operand, ...]) -> Operand:
        bits = 8 * dtype.itemsize
        if op == "mulhi":
            wide = I64 if dtype.kind == "i" else U64
            return self.emit("shr", self.emit("mul", *operands), self.constant(bits), dtype=wide)
        result = self.emit(op, self.convert(operands[0], dtype, np.dtype(f"u{dtype.itemsize}")))
        if op == "clz":
            return self.emit("sub", result, self.constant(64 - bits))
        if op == "brev":
            result = self.emit("shr", result, self.constant(64 - bits), dtype=U64)
            return self.convert(result, U64, dtype)
        return result

    def convert(self, value: Operand, source: np.dtype, target: np.dtype) -> Operand:
        """The same number in another type. Integers wrap, and anything but 0 is true."""
        integers = source.kind in "biu" and target.kind in "iu"
        if source == target or (integers and (target.itemsize == 8 or np.can_cast(source, target))):
            return value
        return self.emit("convert", value, dtype=target, detail=source)

    def bitcast(self, value: Operand, source: np.dtype, target: np.dtype) -> Operand:
        """The same bits in another type of the same size."""

        def held_as(dtype: np.dtype) -> np.dtype:
            return dtype if dtype.kind == "i" else np.dtype(f"u{dtype.itemsize}")

        return self.convert(value, held_as(source), held_as(target))

    def load_vector(
        self, dtype: np.dtype, address: Operand, count: int, access: Access
    ) -> list[Operand]:
        return [
            self.emit("load", place, dtype=dtype, detail=part)
            for place, part in self._components(dtype, address, count, access)
        ]

    def store_vector(
        self, dtype: np.dtype, address: Operand, values: Sequence[Operand], access: Access
    ) -> None:
        components = self._components(dtype, address, len(values), access)
        for (place, part), value in zip(components, values, strict=True):
            self.emit("store", place, value, dtype=dtype, detail=part)

    def _components(
        self, dtype: np.dtype, address: Operand, count: int, access: Access
    ) -> list[tuple[Operand, Access]]:
        rest = replace(access, components=0)
        offsets = (self.constant(k * dtype.itemsize) for k in range(1, count))
        places = [(self.emit("add", address, offset), rest) for offset in offsets]
        return [(address, replace(access, components=count)), *places]

    def note(self, finding: Finding) -> None:
        if finding not in self.program.notes:
            self.program.notes.append(finding)

    # Control flow

    def block(self) -> Block:
        self._block_count += 1
        return Block(self._block_count - 1)

    def place(self, block: Block) -> Block:
        """Lay `block` out next, and go on in it."""
        self._layout.append(block)
        self.current = block
        return block

    def _end(self, op: str, operands: tuple[Operand, ...], *targets: Block) -> None:
        numbers = tuple(target.number for target in targets)
        self.current.instructions.append(
            Instruction(op, I64, None, operands, None, self.span, numbers, self.calls)
        )

    def jump(self, target: Block) -> None:
        self._end("jump", (), target)

    def branch(self, condition: Operand, then: Block, otherwise: Block) -> None:
        self._end("branch", (condition,), then, otherwise)

    def call(
        self, entry: Block, arguments: dict[Operand, Operand], results: Sequence[Operand]
    ) -> list[Operand]:
        """Call a function that is not inlined. It sees none of its caller's registers.

        `arguments` maps the registers that it reads to their values. It leaves its results in the
        registers `results`, and ends in a return instruction.
        """
        for register, value in arguments.items():
            passing = Instruction("pass", I64, register, (value,), None, self.span)
            self.current.instructions.append(passing)
        after = self.block()
        self._end("call", (), entry, after)
        self._layout.insert(self._layout.index(self.current) + 1, after)
        self.current = after
        return [self.emit("fetch", register) for register in results]

    # Trying again, when the types in a loop turn out wider than was assumed

    def checkpoint(self) -> tuple[Any, ...]:
        program = self.program
        sizes = [(block, len(block.instructions)) for block in self._layout]
        return sizes, self.current, len(program.arrays), len(program.notes)

    def rewind(self, checkpoint: tuple[Any, ...]) -> None:
        """Forget the instructions, blocks, arrays and notes added since `checkpoint`."""
        sizes, self.current, arrays, notes = checkpoint
        self._layout = [block for block, _ in sizes]
        for block, size in sizes:
            del block.instructions[size:]
        del self.program.arrays[arrays:], self.program.notes[notes:]

    def finish(self, fuse: bool = False) -> Program:
        """The verified program. With `fuse`, a * b + c is rounded once, as on a GPU."""
        position = {block.number: k for k, block in enumerate(self._layout)}
        nowhere = len(self._layout)
        self.place(self.block())
        for block in self._layout:
            # A block that was left open or never placed must be unreachable, as verify checks.
            if not block.ended:
                block.instructions.append(Instruction("unreachable"))
            last = block.instructions[-1]
            last.targets = tuple(position.get(target, nowhere) for target in last.targets)
        self.program.blocks = [block.instructions for block in self._layout]
        drop_unreachable(self.program)
        check_lifetimes(self.program)
        verify(self.program)
        optimize(self.program, self.constant, fuse)
        return self.program
