"""A kernel's arguments: their types, and the words and memory that the engine is given for them."""

import enum
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...diagnostics import LaunchError
from ...ir import ArrayType, BytesType, NoneType, PointerType, Program, TupleType, Type
from ...ir.types import BOOL, F64, I64, OFFSET_BITS, U64, EnumType, to_word
from ..device.allocations import Allocation
from ..device.memory import Record, View
from ..results.regions import Region, c_strides

_C128 = np.dtype(np.complex128)
_SCALAR_SIZES = {"b": 1, "i": 8, "u": 8, "f": 8, "c": 16}  # the widest of each kind


def _layout(view: View) -> str:
    if 0 in view.shape:
        return "C"
    for layout, order in (("C", -1), ("F", 1)):
        expected = view.dtype.itemsize
        for length, stride in zip(view.shape[::order], view.strides[::order], strict=True):
            if length > 1 and stride != expected:
                break
            expected *= length
        else:
            return layout
    return "A"


def type_of(argument: Any) -> Type:
    if isinstance(argument, Record):
        return argument.dtype
    if isinstance(argument, View):
        return ArrayType(argument.dtype, len(argument.shape), _layout(argument), argument.readonly)
    if isinstance(argument, enum.Enum):
        return EnumType(type_of(argument.value), type(argument))
    if isinstance(argument, np.generic):
        kind = argument.dtype.kind
        if kind in "mM" or argument.itemsize <= _SCALAR_SIZES.get(kind, -1):
            return argument.dtype
    elif isinstance(argument, bool):
        return BOOL
    elif isinstance(argument, int):
        if not -(2**63) <= argument < 2**64:
            raise LaunchError.also(OverflowError)(
                f"the argument {argument} does not fit in 64 bits"
            )
        return I64 if argument < 2**63 else U64
    elif isinstance(argument, float | complex):
        return F64 if isinstance(argument, float) else _C128
    elif isinstance(argument, tuple):
        return TupleType(tuple(map(type_of, argument)), getattr(argument, "_fields", ()))
    elif argument is None:
        return NoneType()
    advice = "make it an array with `np.array(...)`" if isinstance(argument, list | range) else ""
    raise LaunchError.also(TypeError)(
        f"a kernel cannot take a {type(argument).__name__} as an argument\n"
        f"help: {advice or 'kernels take arrays, numbers, and tuples of those'}"
    )


def named_views(program: Program, arguments: Sequence[Any]) -> Iterator[tuple[str, View]]:
    """Each array among the arguments, under its parameter's name: `pair[0]` within a tuple."""

    def walk(name: str, value: Any) -> Iterator[tuple[str, View]]:
        if isinstance(value, View):
            yield name, value
        elif isinstance(value, tuple):
            for position, item in enumerate(value):
                yield from walk(f"{name}[{position}]", item)

    for parameter, argument in zip(program.parameters, arguments, strict=True):
        yield from walk(parameter.name, argument)


def copy_arguments(arguments: Sequence[Any]) -> list[Any]:
    """Copies in which arrays that shared an allocation still do."""
    twins: dict[Allocation, Allocation] = {}

    def twin(allocation: Allocation) -> Allocation:
        if allocation not in twins:
            twins[allocation] = allocation.copy()
        return twins[allocation]

    def copy(value: Any) -> Any:
        if isinstance(value, View):
            return replace(value, allocation=twin(value.allocation))
        return tuple(map(copy, value)) if isinstance(value, tuple) else value

    copies = list(map(copy, arguments))
    twins.clear()  # `copy` refers to itself, so it would keep them until the next collection
    return copies


class Binding:
    """Arguments laid out for one launch. All the views of an allocation share its slot."""

    def __init__(
        self, program: Program, arguments: Sequence[Any], memory: Mapping[int, Allocation]
    ) -> None:
        if len(arguments) != len(program.parameters):
            names = ", ".join(parameter.name for parameter in program.parameters)
            raise LaunchError.also(TypeError)(
                f"`{program.name}({names})` was launched with {len(arguments)} arguments"
            )
        self.program, self.arguments = program, arguments
        self.memory = dict(memory)
        self._slots = {allocation: slot for slot, allocation in memory.items()}
        self._next_slot = max(memory, default=len(program.arrays)) + 1
        self.words: list[int] = []
        for parameter, argument in zip(program.parameters, arguments, strict=True):
            try:
                self._add(parameter.type, argument)
            except (TypeError, ValueError, OverflowError) as error:
                message = f"`{program.name}` cannot take this value as `{parameter.name}`: {error}"
                raise LaunchError.also(TypeError)(message) from None

    def _address(self, view: Any) -> int:
        if not isinstance(view, View):
            raise TypeError("it must be an array")
        if view.allocation not in self._slots:
            self._slots[view.allocation] = self._next_slot
            self.memory[self._next_slot] = view.allocation
            self._next_slot += 1
        return (self._slots[view.allocation] << OFFSET_BITS) + view.offset

    def _add(self, kind: Type, value: Any) -> None:
        value = value.value if isinstance(value, enum.Enum) else value
        if isinstance(kind, ArrayType):
            address = self._address(value)
            if len(value.shape) != kind.ndim:
                raise TypeError(f"it must have {kind.ndim} dimensions")
            self.words += (address, *value.shape, *value.strides)
        elif isinstance(kind, TupleType):
            for item_type, item in zip(kind.items, value, strict=True):
                self._add(item_type, item)
        elif isinstance(kind, PointerType):
            self.words.append(
                self._address(value) if isinstance(value, View) else to_word(value or 0, U64)
            )
        elif isinstance(kind, BytesType):
            if len(value) != kind.size:
                raise ValueError(f"it must be {kind.size} bytes long")
            self.words += np.frombuffer(bytes(value) + bytes(-kind.size % 8), "<i8").tolist()
        elif isinstance(kind, np.dtype):
            self._add_scalar(kind, value)

    def _add_scalar(self, dtype: np.dtype, value: Any) -> None:
        if dtype.kind == "V":
            self.words.append(self._address(value))
        elif dtype.kind == "c":
            part = np.dtype(f"f{dtype.itemsize // 2}")
            self.words += (to_word(complex(value).real, part), to_word(complex(value).imag, part))
        elif dtype.kind in "mM":
            self.words.append(int(np.array(value, dtype).view(I64)))
        elif isinstance(value, View | np.complexfloating):
            raise TypeError("it must be a real number")
        else:
            self.words.append(to_word(value, dtype))

    def regions(self, shared_bytes: int) -> list[Region]:
        found = []
        for name, v in named_views(self.program, self.arguments):
            slot, space, size = (
                self._slots[v.allocation],
                v.allocation.space,
                v.allocation.size,
            )
            found.append(Region(name, space, slot, v.dtype, v.shape, v.strides, v.offset, size))
        for slot, array in enumerate(self.program.arrays, 1):
            size = shared_bytes if array.shape is None else array.nbytes
            shape = (size // array.dtype.itemsize,) if array.shape is None else array.shape
            strides = c_strides(shape, array.dtype.itemsize)
            found.append(
                Region(array.name, array.space, slot, array.dtype, shape, strides, 0, size)
            )
        for slot, allocation in self.memory.items():
            if all(region.slot != slot for region in found):
                size, dtype = allocation.size, allocation.dtype
                shape, strides = (size // dtype.itemsize,), (dtype.itemsize,)
                name = allocation.name or "memory"
                found.append(Region(name, allocation.space, slot, dtype, shape, strides, 0, size))
        return found
