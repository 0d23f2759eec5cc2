"""C-like structs that Python and Numba-compiled code both use.

The engine's whole state is structs that point to one another, so its functions pass one pointer
rather than a dozen arrays. Every field is a 64-bit word, or an inline row of 32 of them.

In compiled code a pointer has attributes and can be indexed, and a null pointer is false. In Python
a pointer field is a plain address, to be followed with `Struct.at` or `words_at`.
"""

import ctypes
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, get_type_hints

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import imputils
from numba.core.typing import templates
from numba.extending import intrinsic, lower_builtin, models, register_model

WARP_SIZE = 32
ROW_BYTES = 8 * WARP_SIZE
CACHE_LINE = 64  # the host's
WORD = ir.IntType(64)

if TYPE_CHECKING:
    Words = Any
    Lanes = Any
else:

    class Words:
        """A pointer to words."""

    class Lanes:
        """One word for each lane of a warp, held in the struct itself."""


class Struct(ctypes.Structure):
    @classmethod
    def at(cls, address: Any, index: int = 0) -> Self:
        return cls.from_address(address + index * ctypes.sizeof(cls))

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> Self: ...


def words_at(address: Any, count: int) -> np.ndarray:
    """A copy of the words at an address."""
    return np.frombuffer(ctypes.string_at(address, 8 * count), np.int64)


class Pointer(types.Type):
    """Numba's type for the address of a struct, or of words. Any integer converts to one."""

    def __init__(self, target: type) -> None:
        self.target = target
        super().__init__(f"{target.__name__}*")

    def can_convert_from(self, context: Any, other: Any) -> Any:
        from numba.core.typeconv import Conversion

        return Conversion.safe if isinstance(other, types.Integer) else None


_FIELDS: dict[type, dict[str, Any]] = {}


def lay_out(*structs: type[Struct]) -> None:
    """Turn the annotations of structs, which may point to one another, into their fields."""
    row = ctypes.c_int64 * WARP_SIZE
    for struct in structs:
        hints = _FIELDS[struct] = get_type_hints(struct)
        rows = [(name, row) for name, hint in hints.items() if hint is Lanes]
        others = [(name, ctypes.c_int64) for name, hint in hints.items() if hint is not Lanes]
        # SIMD is far slower across the edge of a cache line, so every row starts on one.
        spare = -len(others) % (CACHE_LINE // 8) if rows else 0
        struct._fields_ = [*rows, *others, *((f"_{k}", ctypes.c_int64) for k in range(spare))]


def aligned_zeros(size: int) -> np.ndarray:
    """Bytes that start on a cache line, and share none with what another core may be writing."""
    room = np.zeros(size + 4 * CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % (2 * CACHE_LINE) :][:size]


def _field_type(pointer: Pointer, name: str) -> Any:
    hint = _FIELDS.get(pointer.target, {}).get(name)
    if hint is None:
        return None
    return types.int64 if hint is int else Pointer(Words if hint is Lanes else hint)


def word_pointer(builder: Any, address: Any, offset: Any, kind: Any = WORD) -> Any:
    """LLVM's pointer to the `kind` that lies `offset` words past an address."""
    element = builder.gep(builder.inttoptr(address, WORD.as_pointer()), [offset])
    return builder.bitcast(element, kind.as_pointer())


@register_model(Pointer)
class _PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Pointer) -> None:
        super().__init__(manager, kind, WORD)


@templates.infer_getattr
class _FieldTypes(templates.AttributeTemplate):
    key = Pointer

    def generic_resolve(self, pointer: Pointer, name: str) -> Any:
        return _field_type(pointer, name)


@imputils.lower_getattr_generic(Pointer)
def _get_field(context: Any, builder: Any, pointer: Pointer, address: Any, name: str) -> Any:
    offset = getattr(pointer.target, name).offset
    if _FIELDS[pointer.target][name] is Lanes:
        return builder.add(address, WORD(offset))
    return builder.load(word_pointer(builder, address, WORD(offset // 8)))


@imputils.lower_setattr_generic(Pointer)
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    offset = getattr(signature.args[0].target, name).offset
    builder.store(args[1], word_pointer(builder, args[0], WORD(offset // 8)))


@imputils.lower_cast(types.Integer, Pointer)
def _from_integer(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return context.cast(builder, value, source, types.int64)


def define(function: Any, typer: Callable[..., Any]) -> None:
    """Teach Numba a built-in or an operator. `typer` gives a signature, or None."""

    class Template(templates.AbstractTemplate):
        key = function

        def generic(self, args: Any, kwargs: Any) -> Any:
            return typer(*args) if len(args) == typer.__code__.co_argcount else None

    templates.infer_global(function)(Template)


def _element(pointer: Any, index: Any) -> Any:
    if isinstance(pointer, Pointer):
        return (types.int64 if pointer.target is Words else pointer)(pointer, types.int64)
    return None


define(operator.getitem, _element)
define(
    operator.setitem,
    lambda p, i, v: types.none(p, types.int64, types.int64) if p == Pointer(Words) else None,
)
define(bool, lambda p: types.boolean(p) if isinstance(p, Pointer) else None)
define(operator.not_, lambda p: types.boolean(p) if isinstance(p, Pointer) else None)
define(int, lambda p: types.int64(p) if isinstance(p, Pointer) else None)


@lower_builtin(operator.getitem, Pointer, types.Integer)
def _get_element(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    target = signature.args[0].target
    if target is Words:
        return builder.load(word_pointer(builder, *args))
    return builder.add(args[0], builder.mul(args[1], WORD(ctypes.sizeof(target))))


@lower_builtin(operator.setitem, Pointer, types.Integer, types.Integer)
def _set_element(context: Any, builder: Any, signature: Any, args: Any) -> None:
    builder.store(args[2], word_pointer(builder, args[0], args[1]))


lower_builtin(bool, Pointer)(lambda c, builder, s, a: builder.icmp_signed("!=", a[0], WORD(0)))
lower_builtin(operator.not_, Pointer)(lambda c, b, s, a: b.icmp_signed("==", a[0], WORD(0)))
lower_builtin(int, Pointer)(lambda c, builder, s, a: a[0])


def pointer_to(target: type) -> Any:
    """A compiled function that takes an address as a pointer to `target`."""

    @intrinsic
    def cast(context: Any, address: Any) -> Any:
        return Pointer(target)(types.int64), lambda c, builder, s, args: args[0]

    return cast


words = pointer_to(Words)
