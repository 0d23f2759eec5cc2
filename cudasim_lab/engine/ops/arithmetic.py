"""Arithmetic on all 32 lanes at once. One table generates every operation's SIMD code.

Inactive lanes are computed too, and thrown away, so nothing here may trap. Integer division can,
and is in lanewise.py.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types

from ..jit.lanes import ROW, call, load_row, primitive, splat, store_row, vector
from ..jit.structs import WARP_SIZE, Pointer, Words
from ..state.opcodes import SIMD_OPCODES

_B = ir.IRBuilder
_FLOATS = {"f32": vector(ir.FloatType()), "f64": vector(ir.DoubleType())}
_HALF_ROW = vector(ir.IntType(32))
_SIGNS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def _row(value: int) -> Any:
    return ROW([value] * WARP_SIZE)


def _decode(b: Any, row: Any, kind: str) -> Any:
    if kind not in _FLOATS:
        return row
    return b.bitcast(b.trunc(row, _HALF_ROW) if kind == "f32" else row, _FLOATS[kind])


def _encode(b: Any, value: Any) -> Any:
    if value.type == _FLOATS["f64"]:
        return b.bitcast(value, ROW)
    if value.type == _FLOATS["f32"]:
        value = b.bitcast(value, _HALF_ROW)
    return b.zext(value, ROW)


def _llvm(name: str, kind: str) -> Callable[..., Any]:
    return lambda b, *values: call(b, f"llvm.{name}.v32{kind}", values[0].type, *values)


def _extreme(name: str, kind: str, merge: Callable[..., Any]) -> Callable[..., Any]:
    """A GPU has -0.0 below 0.0, where LLVM may give either."""

    def emit(b: Any, x: Any, y: Any) -> Any:
        tied = merge(b, _encode(b, x), _encode(b, y))
        return b.select(b.fcmp_ordered("==", x, y), tied, _encode(b, _llvm(name, kind)(b, x, y)))

    return emit


def _shift(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda b, x, n: b.select(b.icmp_unsigned("<", n, _row(64)), emit(b, x, n), _row(0))


def _compare(method: Callable[..., Any], sign: str) -> Callable[..., Any]:
    return lambda b, x, y: method(b, sign, x, y)


def _build_table() -> dict[tuple[str, str], Callable[..., Any]]:
    """(operation, operands' kind): a function of the LLVM builder and the operands."""
    table: dict[tuple[str, str], Callable[..., Any]] = {}

    def add(kind: str, **operations: Callable[..., Any]) -> None:
        table.update({(name.rstrip("_"), kind): emit for name, emit in operations.items()})

    add("i64", move=lambda b, x: x, add=_B.add, sub=_B.sub, mul=_B.mul)
    add("i64", and_=_B.and_, or_=_B.or_, xor=_B.xor, not_=lambda b, x: b.xor(x, _row(-1)))
    add("i64", neg=lambda b, x: b.sub(_row(0), x))
    add("i64", abs=lambda b, x: _llvm("smax", "i64")(b, x, b.sub(_row(0), x)))
    add("i64", select=lambda b, c, x, y: b.select(b.icmp_signed("!=", c, _row(0)), x, y))
    add("i64", min=_llvm("smin", "i64"), max=_llvm("smax", "i64"), shl=_shift(_B.shl))
    add("i64", shr=lambda b, x, n: b.ashr(x, _llvm("umin", "i64")(b, n, _row(63))))
    add("i64", **{name: _compare(_B.icmp_signed, sign) for name, sign in _SIGNS.items()})
    add("u64", min=_llvm("umin", "i64"), max=_llvm("umax", "i64"), shr=_shift(_B.lshr))
    add("u64", abs=lambda b, x: x)
    add("u64", **{n: _compare(_B.icmp_unsigned, _SIGNS[n]) for n in ("lt", "le", "gt", "ge")})
    # To a narrower integer, which leaves n bits of the word spare.
    add("i64", wrap=lambda b, x, n: b.ashr(b.shl(x, n), n))
    add("u64", wrap=lambda b, x, n: b.lshr(b.shl(x, n), n))
    add("i64", to_bool=lambda b, x, n: b.icmp_signed("!=", b.shl(x, n), _row(0)))

    for kind, floats in _FLOATS.items():
        add(kind, add=_B.fadd, sub=_B.fsub, mul=_B.fmul, div=_B.fdiv, neg=_B.fneg)
        add(kind, abs=_llvm("fabs", kind), min=_extreme("minnum", kind, _B.or_))
        add(kind, max=_extreme("maxnum", kind, _B.and_))
        for name in ("fma", "sqrt", "floor", "ceil", "trunc", "rint", "copysign"):
            table[name, kind] = _llvm(name, kind)
        for name, sign in _SIGNS.items():
            table[name, kind] = _compare(
                _B.fcmp_unordered if name == "ne" else _B.fcmp_ordered, sign
            )
        table[f"to_{kind}", "i64"] = partial(_B.sitofp, typ=floats)
        table[f"to_{kind}", "u64"] = partial(_B.uitofp, typ=floats)
    add("f32", to_f64=partial(_B.fpext, typ=_FLOATS["f64"]))
    add("f64", to_f32=partial(_B.fptrunc, typ=_FLOATS["f32"]))
    return table


_TABLE = _build_table()
OPCODES = {key: opcode for opcode, key in enumerate(_TABLE)}
assert len(OPCODES) <= SIMD_OPCODES
_WITH_VARIANT = {"wrap", "to_bool"}
_UNARY = {"move", "not", "neg", "abs", "sqrt", "floor", "ceil", "trunc", "rint", "to_f32", "to_f64"}
_INT, _WORDS = types.int64, Pointer(Words)


@primitive(types.none(_INT, _WORDS, _WORDS, _WORDS, _WORDS, _INT, _INT))
def compute(b: Any, opcode: Any, result: Any, *arguments: Any) -> None:
    """Apply an operation to rows x, y and z, and `variant`, in the lanes of `mask`."""
    *operands, variant, mask = arguments
    never, done = b.append_basic_block(), b.append_basic_block()
    switch = b.switch(opcode, never)
    b.position_at_end(never)
    b.unreachable()
    b.position_at_end(done)
    value = b.phi(ROW)
    for (name, kind), emit in _TABLE.items():
        b.position_at_end(b.append_basic_block(f"{name}.{kind}"))
        switch.add_case(opcode.type(OPCODES[name, kind]), b.block)
        used = 1 if name in _UNARY | _WITH_VARIANT else 3 if name in ("fma", "select") else 2
        values = [_decode(b, load_row(b, operand), kind) for operand in operands[:used]]
        if name in _WITH_VARIANT:
            values.append(splat(b, variant))
        value.add_incoming(_encode(b, emit(b, *values)), b.block)
        b.branch(done)
    b.position_at_end(done)
    store_row(b, result, value, mask)
