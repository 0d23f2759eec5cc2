"""A load that takes its shortcut when it can, and else has the engine do it. See `shortcuts.py`."""

from functools import reduce
from typing import Any

from llvmlite import ir

from ..checks.patterns import LINE
from ..jit.lanes import HALF_WARP, ROW, call, splat, vector
from ..jit.native import fetch_early
from ..jit.structs import WARP_SIZE, WORD
from ..ops.arithmetic import constant, shaped
from ..state.layout import COPIES, POISON, Op, Shortcut, Warp
from .values import BIT, MASK, Fields, Kernel, is_row, pointer

_HALF_WORD = ir.IntType(32)
_IN_ORDER = vector(_HALF_WORD)([*range(WARP_SIZE)])
_FIRST_OF_EACH_HALF = vector(_HALF_WORD)([0] * HALF_WARP + [HALF_WARP] * HALF_WARP)


def load(k: Kernel, op: Op, mask: Any, address: Any) -> Any:
    """The words at an address, which is a row or is the same for all the lanes."""
    b, element = k.b, ir.IntType(8 * op.size)
    shortcut = Fields(b, Shortcut, k.m["shortcuts"], op.pc)
    first = b.extract_element(address, WORD(0)) if is_row(address) else address
    position = b.add(b.and_(first, WORD(LINE - 1)), WORD(LINE * op.pc))
    counter = pointer(b, k.m["uses"], b.shl(position, WORD(3)))
    uses = b.load(counter, align=8)
    # Only positions that are aligned are ever opened.
    tests = [
        b.icmp_unsigned("!=", uses, WORD(0)),
        b.icmp_unsigned("==", shortcut["mask"], b.zext(mask, WORD)),
        b.icmp_unsigned("<=", b.sub(first, shortcut["lowest"]), shortcut["span"]),
    ]
    if is_row(address):
        expected = b.add(shortcut.row("deltas"), splat(b, first))
        differ = b.bitcast(b.icmp_unsigned("!=", address, expected), MASK)
        tests.append(b.icmp_unsigned("==", b.and_(differ, mask), MASK(0)))

    quick, clean, slow, done = (b.append_basic_block() for _ in range(4))
    b.cbranch(reduce(b.and_, tests), quick, slow).set_weights([999, 1])
    b.position_at_end(quick)
    host = b.add(first, shortcut["to_host"])
    warp = Fields(b, Warp, k.warp_address)
    if is_row(address):
        _look_ahead(b, shortcut, warp, host)
    value = _row(b, shortcut, host, element) if is_row(address) else _at(b, host, element)
    is_suspect = _has_poison(b, value) if op.size >= 4 and not op.flags & COPIES else BIT(0)
    b.cbranch(is_suspect, slow, clean).set_weights([1, 999])

    b.position_at_end(clean)
    b.store(b.add(uses, WORD(1)), counter, align=8)
    warp.add("waits", shortcut["waits"])
    b.branch(done)

    b.position_at_end(slow)
    assisted = b.trunc(k.assist(op.pc, mask, [address], address.type), value.type)
    slow = b.block
    b.branch(done)

    b.position_at_end(done)
    either = b.phi(value.type)
    either.add_incoming(value, clean)
    either.add_incoming(assisted, slow)
    return (b.sext if op.spare_bits else b.zext)(either, ROW if is_row(address) else WORD)


def _look_ahead(b: Any, shortcut: Fields, warp: Fields, host: Any) -> None:
    """As `ops.memory` does: this warp of a later block will most likely move on as far again."""
    previous = shortcut.place_in("previous", warp["number"])
    later = b.add(host, b.shl(b.sub(host, b.load(previous, align=8)), WORD(1)))
    b.store(host, previous, align=8)
    fetch_early(b, later)
    fetch_early(b, b.add(later, shortcut["second_half"]))


def _at(b: Any, host: Any, kind: Any) -> Any:
    return b.load(b.inttoptr(host, kind.as_pointer()), align=1)


def _row(b: Any, shortcut: Fields, host: Any, element: Any) -> Any:
    """Mostly, each half of the warp reads one element, or sixteen neighbouring ones."""
    places, half = (host, b.add(host, shortcut["second_half"])), ir.VectorType(element, HALF_WARP)
    step, found = shortcut["step"], []
    ways = same, scattered, neighbours = [b.append_basic_block() for _ in range(3)]
    done = b.append_basic_block()
    switch = b.switch(step, neighbours)
    switch.add_case(WORD(0), same)
    switch.add_case(WORD(-1), scattered)
    for way in ways:
        b.position_at_end(way)
        if way is scattered:
            row = _gather(b, b.add(splat(b, host), shortcut.row("deltas")), element)
        elif way is same:
            ones = [b.insert_element(half(None), _at(b, at, element), WORD(0)) for at in places]
            row = b.shuffle_vector(*ones, _FIRST_OF_EACH_HALF)
        else:
            row = b.shuffle_vector(*(_at(b, at, half) for at in places), _IN_ORDER)
        found.append((row, way))
        b.branch(done)
    b.position_at_end(done)
    value = b.phi(vector(element))
    for incoming in found:
        value.add_incoming(*incoming)
    return value


def _gather(b: Any, hosts: Any, element: Any) -> Any:
    """An inactive lane has the first one's address, so all of them may be read."""
    pointers, every = b.inttoptr(hosts, vector(element.as_pointer())), vector(BIT)([1] * WARP_SIZE)
    name = f"llvm.masked.gather.v{WARP_SIZE}i{element.width}.v{WARP_SIZE}p0"
    return call(b, name, vector(element), pointers, _HALF_WORD(1), every, vector(element)(None))


def _has_poison(b: Any, value: Any) -> Any:
    parts = [value]
    if value.type == shaped(value, WORD):
        parts.append(b.lshr(value, constant(value, 32)))
    halves = [b.trunc(part, shaped(part, _HALF_WORD)) for part in parts]
    found = reduce(b.or_, (b.icmp_unsigned("==", half, constant(half, POISON)) for half in halves))
    return b.icmp_unsigned("!=", b.bitcast(found, MASK), MASK(0)) if is_row(value) else found
