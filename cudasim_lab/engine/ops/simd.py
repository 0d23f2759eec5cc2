"""Formulas in ordinary Python that emit SIMD code for all 32 lanes.

A formula takes `Vector`s of words. It returns the result's words, and flags for the lanes that it
is sure of. It has no branches, so no lane can affect another. Nothing here is fused or approximate,
so every processor gets the same bits.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..jit.lanes import ROW, call, load_row, primitive, splat, store_row, vector
from ..jit.structs import WARP_SIZE, WORD, Pointer, Words

DOUBLE, SINGLE, HALF_WORD, FLAG = ir.DoubleType(), ir.FloatType(), ir.IntType(32), ir.IntType(1)
# Adding this to a float below 2**51 rounds it to an integer, which is then the sum's lowest bits.
ROUNDER = 1.5 * 2**52
_ROUNDER_BITS = 0x4338 << 48
_B = ir.IRBuilder


def _operator(on_integers: Any, on_floats: Any = None, reflected: bool = False) -> Any:
    def apply(self: "Vector", other: "Vector | float") -> "Vector":
        x, y = self.value, self.like(other).value
        emit = on_integers if isinstance(self.element, ir.IntType) else on_floats
        return Vector(self.builder, emit(self.builder, *((y, x) if reflected else (x, y))))

    return apply


def _comparison(sign: str) -> Any:
    return _operator(
        lambda b, x, y: b.icmp_signed(sign, x, y), lambda b, x, y: b.fcmp_ordered(sign, x, y)
    )


class Vector:
    """Floats, integers or flags. Comparisons with NaN are false, and `>>` brings in zeros."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value, self.element = builder, value, value.type.element

    __add__ = __radd__ = _operator(_B.add, _B.fadd)
    __mul__ = __rmul__ = _operator(_B.mul, _B.fmul)
    __sub__, __rsub__ = _operator(_B.sub, _B.fsub), _operator(_B.sub, _B.fsub, reflected=True)
    __truediv__, __rtruediv__ = _operator(None, _B.fdiv), _operator(None, _B.fdiv, reflected=True)
    __and__, __or__, __xor__ = _operator(_B.and_), _operator(_B.or_), _operator(_B.xor)
    __lshift__, __rshift__ = _operator(_B.shl), _operator(_B.lshr)
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = (
        _comparison(sign) for sign in ("<", "<=", ">", ">=", "==", "!=")
    )

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch: use `where`")

    def __neg__(self) -> "Vector":
        return self * -1

    def __abs__(self) -> "Vector":
        return self.llvm("fabs")

    def like(self, other: "Vector | float") -> "Vector":
        """A Python number becomes a vector of this one's type."""
        if isinstance(other, Vector):
            return other
        number = other if isinstance(self.element, ir.IntType) else float(other)
        return Vector(self.builder, self.value.type([number] * WARP_SIZE))

    def llvm(self, name: str, *more: Any) -> "Vector":
        name = f"llvm.{name}.v{WARP_SIZE}{self.element.intrinsic_name}"
        return Vector(self.builder, call(self.builder, name, self.value.type, self.value, *more))

    def cast(self, instruction: str, element: Any) -> "Vector":
        emit = getattr(self.builder, instruction)
        return Vector(self.builder, emit(self.value, vector(element)))

    def bits(self) -> "Vector":
        """Floats of either size, as a register holds them."""
        if self.element == SINGLE:
            return self.cast("bitcast", HALF_WORD).cast("zext", WORD)
        return self.cast("bitcast", WORD)

    def as_float64(self) -> "Vector":
        return self.cast("bitcast", DOUBLE)

    def as_float32(self) -> "Vector":
        """The float32 in each word, widened to a float64."""
        return self.cast("trunc", HALF_WORD).cast("bitcast", SINGLE).cast("fpext", DOUBLE)


Answer = tuple[Vector, Vector]  # words, and whether each is right
Formula = Callable[[Vector, Vector, Vector], Answer]  # of x, y, and the operation's variant


def where(flags: Vector, chosen: Vector | float, otherwise: Vector) -> Vector:
    value = flags.builder.select(flags.value, otherwise.like(chosen).value, otherwise.value)
    return Vector(flags.builder, value)


def clamp(x: Vector, low: Vector | float, high: Vector | float) -> Vector:
    """NaN stays NaN."""
    x = where(x < low, low, x)
    return where(x > high, high, x)


def copysign(x: Vector, sign: Vector) -> Vector:
    return x.llvm("copysign", sign.value)


def nearest(x: Vector) -> tuple[Vector, Vector]:
    """The nearest integer to a float below 2**51: as a float, and as a word."""
    total = x + ROUNDER
    return total - ROUNDER, total.bits() - _ROUNDER_BITS


def to_float(n: Vector) -> Vector:
    """For integers below 2**51. Many processors have no SIMD instruction for all 64 bits."""
    return (n + _ROUNDER_BITS).as_float64() - ROUNDER


def power_of_two(n: Vector) -> Vector:
    return ((n + 1023) << 52).as_float64()


def polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    """The constant comes first. Terms are summed in pairs, so that few wait for one another."""
    terms = [x.like(c) for c in coefficients]
    while len(terms) > 1:
        pairs = [terms[k] + terms[k + 1] * x for k in range(0, len(terms) - 1, 2)]
        terms, x = pairs + terms[2 * len(pairs) :], x * x
    return terms[0]


def _emit_cases(function: Any, formulas: Mapping[int, Formula]) -> None:
    which, variant, mask, result, xs, ys = function.args
    start, unknown, done = (function.append_basic_block() for _ in range(3))
    b = ir.IRBuilder(start)
    switch = b.switch(which, unknown)
    b.position_at_end(unknown)
    b.ret(mask)

    b.position_at_end(done)
    words, sure = b.phi(ROW), b.phi(ir.IntType(WARP_SIZE))
    settled = b.and_(mask, b.zext(sure, WORD))
    # The lanes that are left keep their words, since the result's row may be an operand's too.
    store_row(b, result, words, settled)
    b.ret(b.xor(mask, settled))

    for key, formula in formulas.items():
        b.position_at_end(b.append_basic_block())
        switch.add_case(WORD(key), b.block)
        operands = load_row(b, xs), load_row(b, ys), splat(b, variant)
        value, flags = formula(*(Vector(b, row) for row in operands))
        words.add_incoming(value.value, b.block)
        sure.add_incoming(b.bitcast(flags.value, sure.type), b.block)
        b.branch(done)


def vectorized(name: str, formulas: Mapping[int, Formula]) -> Any:
    """A compiled function of (which formula, variant, mask, result, xs, ys).

    It returns the lanes of the mask that are left to do: all of them, if there is no such formula.
    """

    def emit(builder: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(WORD, [WORD] * len(arguments))
        function = cgutils.get_or_insert_function(builder.module, kind, f"vectorized.{name}")
        if function.is_declaration:
            function.linkage = "internal"
            function.attributes.add("noinline")
            _emit_cases(function, formulas)
        return builder.call(function, arguments)

    integer, row = types.int64, Pointer(Words)
    return primitive(integer(integer, integer, integer, row, row, row))(emit)
