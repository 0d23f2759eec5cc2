"""How a warp runs a program, in plain Python. Read this before the engine that it stands beside.

A warp is 32 threads, its lanes. Each lane has its own place in the program, but the warp runs one
instruction at a time, for all the lanes that are at the lowest place. That one rule gives both
divergence, when a branch sends lanes to different places, and reconvergence, when those behind
catch up with those that wait.

This is slow, checks nothing, and knows only the common operations. Tests compare the engine to it.
"""

import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from ..ir import Access, Instruction, Program
from ..ir.types import OFFSET_BITS, from_words

WARP_SIZE = 32
Dim3 = tuple[int, int, int]
Memory = Mapping[int, np.ndarray]  # the bytes in each slot


@dataclass
class Counts:
    """By the id of each instruction: how often a warp ran it, and with how many lanes in all."""

    issued: Counter[int] = field(default_factory=Counter)
    lanes: Counter[int] = field(default_factory=Counter)


@dataclass
class Thread:
    specials: dict[str, int]  # threadIdx.x and the like
    memory: Memory
    registers: dict[int, int]  # 64-bit words. Those below 0 hold the arguments and constants.
    place: tuple[int, int] = (0, 0)  # a basic block of the program, and a position in it
    exited: bool = False
    at_barrier: bool = False


def launch(
    program: Program, arguments: Sequence[int], memory: Memory, grid: Dim3, block: Dim3
) -> Counts:
    """Run every block in turn, on the words of the arguments. Results are left in `memory`."""
    counts = Counts()
    fixed = {~k: word for k, word in enumerate([*arguments, *program.constants])}
    sizes = _xyz("gridDim", grid) | _xyz("blockDim", block)
    for block_index in _indices(grid):
        in_block = {**memory, **_arrays(program, "constant"), **_arrays(program, "shared")}
        threads = []
        for number, thread_index in enumerate(_indices(block)):
            specials = sizes | _xyz("blockIdx", block_index) | _xyz("threadIdx", thread_index)
            specials["warpid"], specials["laneid"] = divmod(number, WARP_SIZE)
            threads.append(Thread(specials, in_block | _arrays(program, "local"), dict(fixed)))
        run_block(program, threads, counts)
    return counts


def run_block(program: Program, threads: list[Thread], counts: Counts) -> None:
    while not all(thread.exited for thread in threads):
        for first in range(0, len(threads), WARP_SIZE):
            run_warp(program, threads[first : first + WARP_SIZE], counts)
        # Every thread has now exited or reached the barrier, so the barrier opens.
        for thread in threads:
            thread.at_barrier = False


def run_warp(program: Program, warp: list[Thread], counts: Counts) -> None:
    while ready := [lane for lane in warp if not lane.exited and not lane.at_barrier]:
        basic_block, position = place = min(lane.place for lane in ready)
        active = [lane for lane in ready if lane.place == place]
        i = program.blocks[basic_block][position]
        counts.issued[id(i)] += 1
        counts.lanes[id(i)] += len(active)

        # All lanes read before any writes, which lets a shuffle see its neighbours' values.
        operands = {
            lane.specials["laneid"]: [lane.registers.get(r, 0) for r in i.operands]
            for lane in active
        }
        for lane in active:
            words = operands[lane.specials["laneid"]]
            lane.place = (basic_block, position + 1)
            if i.op == "jump":
                lane.place = (i.targets[0], 0)
            elif i.op == "branch":  # each lane goes its own way
                lane.place = (i.targets[0] if words[0] else i.targets[1], 0)
            elif i.op == "exit":
                lane.exited = True
            elif i.op == "barrier" and not words[0]:  # one that counts no votes
                lane.at_barrier = True
            elif i.op not in ("step", "watch"):  # which are there for the trace
                result = _execute(i, lane, words, operands)
                if i.result is not None:
                    lane.registers[i.result] = result


def _execute(i: Instruction, lane: Thread, words: list[int], warp: dict[int, list[int]]) -> int:
    """What one lane does. `warp` has the operands of all the active lanes."""
    if i.op == "special" and i.detail in lane.specials:
        return lane.specials[str(i.detail)]
    if i.op == "move":
        return words[0]
    if i.op == "select":
        return words[1] if words[0] else words[2]
    if i.op == "index":
        base, index, length, stride = words
        return base + (index + length if index < 0 else index) * stride
    if i.op in _SHUFFLES and words[3] == WARP_SIZE:
        source = _SHUFFLES[i.op](lane.specials["laneid"], words[2])
        return warp.get(source, words)[1]  # a lane that reaches out of the warp keeps its value
    if isinstance(i.detail, Access) and i.detail.atomic in ("", *_ARITHMETIC):
        slot, offset = divmod(words[0], 1 << OFFSET_BITS)
        element = lane.memory[slot][offset : offset + i.dtype.itemsize].view(i.dtype)
        old = element[0]
        if i.op != "load":
            value = from_words(words[1], i.dtype)
            element[0] = value if i.op == "store" else _ARITHMETIC[i.detail.atomic](old, value)
        return _word(old)
    with np.errstate(all="ignore"):  # a GPU raises nothing, and integers divided by 0 give 0
        if i.op == "convert" and isinstance(i.detail, np.dtype):
            value = from_words(words[0], i.detail)
            converted = value.astype(i.dtype)
            # A GPU saturates a float that is too large for an integer, which NumPy does not.
            if value.dtype.kind != "f" or i.dtype.kind in "bf" or converted == np.trunc(value):
                return _word(converted)
        if i.op in _ARITHMETIC:
            return _word(_ARITHMETIC[i.op](*from_words(words, i.dtype)))
    raise NotImplementedError(f"the reference interpreter does not run this `{i.op}`")


def _word(value: Any) -> int:
    """A NumPy number as a register holds it."""
    bits = value.view(f"u{value.itemsize}") if value.dtype.kind == "f" else value
    return int(bits.astype(np.int64))


def _fma(x: Any, y: Any, z: Any) -> Any:
    """The product is not rounded before it is added."""
    if not math.isfinite(x * y + z):
        return x * y + z
    return x.dtype.type(Fraction(float(x)) * Fraction(float(y)) + Fraction(float(z)))


_SHUFFLES: dict[str, Callable[[int, int], int]] = {
    "shuffle": lambda lane, source: source % WARP_SIZE,
    "shuffle_up": operator.sub,
    "shuffle_down": operator.add,
    "shuffle_xor": operator.xor,
}
_OPERATORS = "add sub mul floordiv mod neg abs eq ne lt le gt ge and or xor"
_FUNCTIONS = "sqrt floor ceil trunc rint copysign sin cos tanh exp log"
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, f"__{name}__") for name in _OPERATORS.split()},
    **{name: getattr(np, name) for name in _FUNCTIONS.split()},
    **{"min": np.fmin, "max": np.fmax, "rem": np.fmod, "fmod": np.fmod, "fma": _fma},
    **{"not": np.invert, "shl": np.left_shift, "shr": np.right_shift},
    "div": lambda x, y: x / y if x.dtype.kind == "f" else (x - np.fmod(x, y)) // y,
}


def _indices(size: Dim3) -> Iterator[tuple[int, ...]]:
    """x changes fastest."""
    return (index[::-1] for index in itertools.product(*map(range, size[::-1])))


def _xyz(name: str, values: Sequence[int]) -> dict[str, int]:
    return {f"{name}.{axis}": value for axis, value in zip("xyz", values, strict=True)}


def _arrays(program: Program, space: str) -> dict[int, np.ndarray]:
    """New copies of the arrays that the program declares in this space."""
    return {
        slot: np.frombuffer(bytearray(array.data or array.nbytes), np.uint8)
        for slot, array in enumerate(program.arrays, 1)
        if array.space == space
    }
