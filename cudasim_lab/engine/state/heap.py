"""Zeroed memory that lasts as long as a launch. Pages that are never touched cost nothing."""

from typing import Any

from numba import types

from ..jit.decorators import compiled
from ..jit.lanes import call, primitive
from ..jit.structs import CACHE_LINE, WORD, words
from .layout import Machine

CHUNK = 1 << 16


@primitive(types.int64(types.int64))
def _calloc(builder: Any, size: Any) -> Any:
    return call(builder, "PyMem_RawCalloc", WORD, size, WORD(1))


@primitive(types.none(types.int64))
def _free(builder: Any, address: Any) -> None:
    call(builder, "PyMem_RawFree", WORD, address)


@compiled
def allocate(m: Machine, size: int) -> Any:
    size = (size + CACHE_LINE - 1) & -CACHE_LINE
    if size > m.spare_size:
        chunk_size = max(size, CHUNK)
        chunk = _calloc(chunk_size + 2 * CACHE_LINE)
        if chunk == 0:
            raise MemoryError
        words(chunk)[0] = int(m.allocations)
        m.allocations = chunk
        start = (chunk + 2 * CACHE_LINE - 1) & -CACHE_LINE
        if size >= CHUNK:
            return start
        m.spare, m.spare_size = start, CHUNK
    m.spare += size
    m.spare_size -= size
    return m.spare - size


@compiled
def free_all(m: Machine) -> None:
    while m.allocations:
        chunk = m.allocations
        m.allocations = chunk[0]
        _free(int(chunk))
