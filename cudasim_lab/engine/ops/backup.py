"""Keeps each page of global memory as it was before its first write, so that a run can be undone.

`Buffer.saved` has a word for each page, which all cores share: one of the states below, or else the
address of the copy. A copy is of the page's bytes, and then of their `Buffer.written`.
"""

from ..jit.decorators import compiled, inlined
from ..jit.lanes import ALL_LANES, each, peek, poke, read
from ..jit.native import acquire, compare_and_swap, copy_bytes, fetch_add, release
from ..jit.structs import WARP_SIZE, words
from ..state.layout import POISON, Buffer, Machine, Op, Pattern

PAGE_BITS = 12
PAGE = 1 << PAGE_BITS
# New arrays are all zeros or all poison, and need no copy.
_UNTOUCHED, _BEING_SAVED, _WAS_ZERO, _WAS_POISON = range(4)
_POISON_WORD = POISON << 32 | POISON


@compiled
def _is_filled(address: int, word: int) -> bool:
    for offset in range(0, PAGE, 8 * WARP_SIZE):
        if (read(words(address + offset)) == word) != ALL_LANES:
            return False
    return True


@compiled
def _save(m: Machine, buffer: Buffer, page: int) -> None:
    state = words(int(buffer.saved) + 8 * page)
    if compare_and_swap(state, _UNTOUCHED, _BEING_SAVED) != _UNTOUCHED:
        while acquire(state) == _BEING_SAVED:  # by another core
            pass
        return
    start = page << PAGE_BITS
    size, data = min(PAGE, buffer.size - start), buffer.data + start
    if size == PAGE and (not buffer.written or _is_filled(buffer.written + start, 0)):
        word = peek(data, 8)
        if (word == 0 or word == _POISON_WORD) and _is_filled(data, word):
            release(state, _WAS_POISON if word else _WAS_ZERO)
            return
    copy = fetch_add(m.next_copy, PAGE * (2 if buffer.written else 1))
    copy_bytes(copy, data, size)
    if buffer.written:
        copy_bytes(copy + PAGE, buffer.written + start, size)
    release(state, copy)


@inlined
def _keep(m: Machine, buffer: Buffer, offset: int) -> None:
    if acquire(words(int(buffer.saved) + 8 * (offset >> PAGE_BITS))) <= _BEING_SAVED:
        _save(m, buffer, offset >> PAGE_BITS)


@inlined
def back_up(m: Machine, op: Op, buffer: Buffer, pattern: Pattern, start: int) -> None:
    """Before a store or an atomic."""
    last = op.size - 1
    if pattern.high + last - pattern.low <= PAGE:
        _keep(m, buffer, start + pattern.low)
        _keep(m, buffer, start + pattern.high + last)
    else:
        for lane in each(pattern.edges):
            _keep(m, buffer, start + pattern.deltas[lane])
            if op.alignment < last:
                _keep(m, buffer, start + pattern.deltas[lane] + last)


@compiled
def undo(m: Machine) -> None:
    for slot in range(m.buffer_count):
        buffer = m.buffers[slot]
        for start in range(0, buffer.size if buffer.saved else 0, PAGE):
            state, size = buffer.saved[start >> PAGE_BITS], min(PAGE, buffer.size - start)
            if state > _WAS_POISON:
                copy_bytes(buffer.data + start, state, size)
                if buffer.written:
                    copy_bytes(buffer.written + start, state + PAGE, size)
            elif state != _UNTOUCHED:
                for offset in range(start, start + PAGE, 8):
                    poke(buffer.data + offset, 8, _POISON_WORD if state == _WAS_POISON else 0)
                    if buffer.written:
                        poke(buffer.written + offset, 8, 0)
