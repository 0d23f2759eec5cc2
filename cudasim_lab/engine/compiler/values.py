"""Where a compiled kernel keeps things: its registers, and the fields of the engine's structs."""

import ctypes
from typing import Any

from llvmlite import ir

from ...ir import Operand, Program
from ..jit.lanes import ROW, splat, vector
from ..jit.native import call_address
from ..jit.structs import ROW_BYTES, WARP_SIZE, WORD, Struct
from ..ops.arithmetic import shaped
from ..state.layout import Machine
from .flow import Flow
from .widths import Fits, find_widths

MASK, BIT = ir.IntType(WARP_SIZE), ir.IntType(1)


class Fields:
    """One of the engine's structs, at an address that is known when the kernel runs."""

    def __init__(self, b: Any, struct: type[Struct], address: Any, index: int = 0) -> None:
        self._b, self._struct, self.address = b, struct, address
        self._start = index * ctypes.sizeof(struct)

    def _pointer(self, name: str, kind: Any = WORD) -> Any:
        return pointer(
            self._b, self.address, self._start + getattr(self._struct, name).offset, kind
        )

    def __getitem__(self, name: str) -> Any:
        return self._b.load(self._pointer(name), align=8)

    def __setitem__(self, name: str, value: Any) -> None:
        self._b.store(value, self._pointer(name), align=8)

    def add(self, name: str, amount: Any) -> Any:
        self[name] = total = self._b.add(self[name], amount)
        return total

    def row(self, name: str) -> Any:
        return self._b.load(self._pointer(name, ROW), align=8)

    def set_row(self, name: str, row: Any) -> None:
        self._b.store(row, self._pointer(name, ROW), align=8)

    def place_in(self, name: str, index: Any) -> Any:
        return self._b.gep(self._pointer(name), [index])

    def item(self, name: str, index: int) -> Any:
        return self._b.load(self.place_in(name, WORD(index)), align=8)


def pointer(b: Any, address: Any, offset: Any, kind: Any = WORD) -> Any:
    """To the `kind` that lies `offset` bytes past an address."""
    start = b.inttoptr(address, ir.IntType(8).as_pointer())
    offset = WORD(offset) if isinstance(offset, int) else offset
    return b.bitcast(b.gep(start, [offset]), kind.as_pointer())


def is_row(value: Any) -> bool:
    return isinstance(value.type, ir.VectorType)


def as_row(b: Any, value: Any) -> Any:
    return value if is_row(value) else splat(b, value)


class Registers:
    """Reads and writes words. A register that is the same in every lane holds just one."""

    def __init__(self, b: Any, program: Program, flow: Flow, m: Fields) -> None:
        self._b, self._program, self._m = b, program, m
        self._fits = find_widths(program, flow.code)
        self._places = {}
        for register, fits in self._fits.items():
            kind = BIT if Fits.BIT in fits else ir.IntType(32) if fits else WORD
            kind = vector(kind) if register in flow.varying else kind
            self._places[register] = b.alloca(kind)
            b.store(kind(None), self._places[register])
        self._arguments = m["arguments"]

    def read(self, operand: Operand) -> Any:
        b = self._b
        if operand < 0:
            if (word := self._program.constant(operand)) is not None:
                return WORD(word)
            argument = b.load(pointer(b, self._arguments, 8 * ~operand), align=8)
            argument.set_metadata("invariant.load", b.module.add_metadata([]))
            return argument
        value, fits = b.load(self._places[operand]), self._fits[operand]
        widen = b.sext if Fits.SIGNED in fits and Fits.BIT not in fits else b.zext
        return widen(value, shaped(value, WORD))

    def write(self, register: Operand, word: Any, only: Any = None) -> None:
        """`only` is a mask, if the other lanes must keep what they have."""
        b, place = self._b, self._places[register]
        kind = place.allocated_type
        value = b.trunc(as_row(b, word) if isinstance(kind, ir.VectorType) else word, kind)
        if only is not None:
            value = b.select(b.bitcast(only, vector(BIT)), value, b.load(place))
        b.store(value, place)

    def save(self, registers: set[Operand], frame: Any) -> None:
        for place, kept in self._in_frame(registers, frame):
            self._b.store(self._b.load(place), kept, align=8)

    def restore(self, registers: set[Operand], frame: Any) -> None:
        for place, kept in self._in_frame(registers, frame):
            self._b.store(self._b.load(kept, align=8), place)

    def _in_frame(self, registers: set[Operand], frame: Any) -> list[tuple[Any, Any]]:
        places = [self._places[register] for register in sorted(registers)]
        return [
            (place, pointer(self._b, frame, ROW_BYTES * k, place.allocated_type))
            for k, place in enumerate(places)
        ]


class Kernel:
    """The function that is being written, and what every part of it uses."""

    NAME = "kernel"

    def __init__(self, program: Program, flow: Flow) -> None:
        self.module = ir.Module()
        function = ir.Function(self.module, ir.FunctionType(WORD, [WORD] * 3), self.NAME)
        function.attributes.add("nounwind")
        self.b = b = ir.IRBuilder(function.append_basic_block())
        machine, self.warp_address, self.first_pc = function.args
        self.m = Fields(b, Machine, machine)
        self.registers = Registers(b, program, flow, self.m)
        self._rows, self._doubt = self.m["rows"], b.alloca(WORD)
        self._doubted = b.append_basic_block("doubted")
        with b.goto_block(self._doubted):
            b.ret(b.load(self._doubt))

    def give_up(self, doubt: Any) -> None:
        self.b.store(doubt, self._doubt)
        self.b.branch(self._doubted)

    def give_up_if(self, condition: Any, doubt: Any) -> None:
        with self.b.if_then(condition, likely=False):
            self.give_up(doubt)

    def assist(self, pc: int, mask: Any, operands: list[Any], result: Any = None) -> Any:
        """Have the engine do an instruction. The `result` is a ROW, or one WORD for all."""
        b = self.b
        for k, operand in enumerate(operands):
            b.store(as_row(b, operand), pointer(b, self._rows, ROW_BYTES * k, ROW), align=64)
        arguments = self.m.address, self.warp_address, WORD(pc), b.zext(mask, WORD)
        doubt = call_address(b, self.m["assist"], *arguments)
        self.give_up_if(b.icmp_unsigned("!=", doubt, WORD(0)), doubt)
        if result is None:
            return None
        lane = b.zext(b.cttz(mask, BIT(1)), WORD) if result == WORD else WORD(0)
        offset = b.add(WORD(4 * ROW_BYTES), b.shl(lane, WORD(3)))
        return b.load(pointer(b, self._rows, offset, result), align=8)
