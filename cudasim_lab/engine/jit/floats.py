"""Floats of 2, 4 and 8 bytes, between their bits and float64."""

import math
from typing import Any

from llvmlite import ir
from numba import types

from .decorators import compiled
from .lanes import call, primitive
from .structs import WORD

_SINGLE, _DOUBLE, _HALF_WORD = ir.FloatType(), ir.DoubleType(), ir.IntType(32)
_INT, _FLOAT = types.int64, types.float64


@primitive(_FLOAT(_INT))
def _from_bits64(builder: Any, word: Any) -> Any:
    return builder.bitcast(word, _DOUBLE)


@primitive(_INT(_FLOAT))
def _to_bits64(builder: Any, value: Any) -> Any:
    return builder.bitcast(value, WORD)


@primitive(_FLOAT(_INT))
def _from_bits32(builder: Any, word: Any) -> Any:
    return builder.fpext(builder.bitcast(builder.trunc(word, _HALF_WORD), _SINGLE), _DOUBLE)


@primitive(_INT(_FLOAT))
def _to_bits32(builder: Any, value: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fptrunc(value, _SINGLE), _HALF_WORD), WORD)


@primitive(_FLOAT(_FLOAT))
def rint(builder: Any, value: Any) -> Any:
    return call(builder, "llvm.rint.f64", _DOUBLE, value)


@primitive(_FLOAT(_FLOAT))
def trunc(builder: Any, value: Any) -> Any:
    return call(builder, "llvm.trunc.f64", _DOUBLE, value)


@primitive(_FLOAT(_FLOAT, _FLOAT))
def fmod(builder: Any, x: Any, y: Any) -> Any:
    return builder.frem(x, y)


@primitive(_FLOAT(_INT))
def _power_of_two(builder: Any, exponent: Any) -> Any:
    return builder.bitcast(builder.shl(builder.add(exponent, WORD(1023)), WORD(52)), _DOUBLE)


@compiled
def decode(word: int, size: int) -> float:
    if size == 8:
        return _from_bits64(word)
    if size == 4:
        return _from_bits32(word)
    # Not every processor has float16, so its 1 + 5 + 10 bits are taken apart by hand.
    exponent, fraction = word >> 10 & 31, word & 1023
    if exponent == 31:
        magnitude = math.nan if fraction else math.inf
    elif exponent == 0:
        magnitude = fraction * _power_of_two(-24)
    else:
        magnitude = (1024 + fraction) * _power_of_two(exponent - 25)
    return -magnitude if word & 0x8000 else magnitude


@compiled
def encode(value: float, size: int) -> int:
    """The bits of the nearest float of that size, with a tie going to the even one."""
    bits = _to_bits64(value)
    if size == 8:
        return bits
    if size == 4:
        return _to_bits32(value)
    if value != value:
        return 0x7FFF
    sign, exponent = bits >> 48 & 0x8000, max((bits >> 52 & 2047) - 1023, -14)
    if exponent > 15:
        return sign | 0x7C00
    # A fraction that rounds up to 2048 carries into the exponent, as it should.
    return sign | ((exponent + 14) << 10) + int(rint(abs(value) * _power_of_two(10 - exponent)))
