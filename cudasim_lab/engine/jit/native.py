"""What compiled code needs to share memory between cores, and to call and be called by kernels."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .lanes import call, primitive
from .structs import WORD, Pointer, Words, word_pointer

_INT, _WORDS = types.int64, Pointer(Words)


def _word(builder: Any, address: Any) -> Any:
    return word_pointer(builder, address, WORD(0))


@primitive(_INT(_WORDS, _INT))
def fetch_add(builder: Any, address: Any, amount: Any) -> Any:
    return builder.atomic_rmw("add", _word(builder, address), amount, "monotonic")


@primitive(_INT(_WORDS, _INT, _INT))
def compare_and_swap(builder: Any, address: Any, expected: Any, value: Any) -> Any:
    swapped = builder.cmpxchg(_word(builder, address), expected, value, "acquire", "acquire")
    return builder.extract_value(swapped, 0)


@primitive(_INT(_WORDS))
def acquire(builder: Any, address: Any) -> Any:
    return builder.load_atomic(_word(builder, address), "acquire", 8)


@primitive(types.none(_WORDS, _INT))
def release(builder: Any, address: Any, value: Any) -> None:
    builder.store_atomic(value, _word(builder, address), "release", 8)


@primitive(types.none(_INT, _INT, _INT))
def copy_bytes(builder: Any, target: Any, source: Any, size: Any) -> None:
    cgutils.raw_memcpy(builder, _word(builder, target), _word(builder, source), size, 1)


def fetch_early(builder: Any, address: Any) -> None:
    """Start to bring a cache line in. Any address will do."""
    half = ir.IntType(32)
    place = builder.inttoptr(address, ir.IntType(8).as_pointer())
    call(builder, "llvm.prefetch.p0", ir.VoidType(), place, half(0), half(3), half(1))


prefetch = primitive(types.none(_INT))(fetch_early)


def call_address(builder: Any, address: Any, *arguments: Any) -> Any:
    """Call the C function at an address, which takes words and returns one."""
    kind = ir.FunctionType(WORD, [WORD] * len(arguments))
    return builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)


call_kernel = primitive(_INT(_INT, _INT, _INT, _INT))(call_address)
