"""numba.cuda.random: a xoroshiro128+ generator for each thread, with the same numbers as on a GPU.

Each state is its neighbour, jumped 2**64 draws ahead. A jump is linear over the state's 128 bits,
so it is a matrix, and squaring the matrix doubles the number of states made at each step.
"""

import operator
from functools import cache
from typing import Any

import numpy as np

from ..diagnostics import LaunchError
from ..frontends.python import to_numba_type
from ..frontends.python.library.random import (
    init_xoroshiro128p_state,
    rotl,
    uint64_to_unit_float32,
    uint64_to_unit_float64,
    xoroshiro128p_dtype,
    xoroshiro128p_jump,
    xoroshiro128p_next,
    xoroshiro128p_normal_float32,
    xoroshiro128p_normal_float64,
    xoroshiro128p_uniform_float32,
    xoroshiro128p_uniform_float64,
)
from .arrays.allocation import device_array

__all__ = [
    "create_xoroshiro128p_states",
    "init_xoroshiro128p_state",
    "init_xoroshiro128p_states",
    "rotl",
    "uint64_to_unit_float32",
    "uint64_to_unit_float64",
    "xoroshiro128p_dtype",
    "xoroshiro128p_jump",
    "xoroshiro128p_next",
    "xoroshiro128p_normal_float32",
    "xoroshiro128p_normal_float64",
    "xoroshiro128p_type",
    "xoroshiro128p_uniform_float32",
    "xoroshiro128p_uniform_float64",
]

xoroshiro128p_type = to_numba_type(xoroshiro128p_dtype)

_JUMP = 0xD86B048B86AA9922_BEAC0467EBA5FACB

# Below, states are rows of two uint64, and a matrix is the 128 states that single bits become.


def _apply(matrix: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Each state's image is the XOR of its bits' images, looked up here a byte at a time."""
    tables = np.zeros((16, 256, 2), np.uint64)
    for bit in range(8):
        tables[:, 2**bit : 2 ** (bit + 1)] = tables[:, : 2**bit] ^ matrix[bit::8, np.newaxis]
    images = np.zeros_like(states)
    for table, byte in zip(tables, states.view(np.uint8).T, strict=True):
        images ^= table.take(byte, axis=0)
    return images


@cache
def _jump_matrix(doublings: int) -> np.ndarray:
    """2**doublings jumps."""
    if doublings:
        half = _jump_matrix(doublings - 1)
        return _apply(half, half)
    single_bits = np.packbits(np.eye(128, dtype=np.uint8), axis=1, bitorder="little")
    s0, s1 = single_bits.view(np.uint64).T
    matrix = np.zeros((128, 2), np.uint64)
    for bit in range(128):
        if _JUMP >> bit & 1:
            matrix ^= np.stack([s0, s1], axis=1)
        mixed = s0 ^ s1
        s0, s1 = (s0 << 55 | s0 >> 9) ^ mixed ^ mixed << 14, mixed << 36 | mixed >> 28
    return matrix


def _whole(name: str, value: Any) -> int:
    try:
        return operator.index(int(value) if isinstance(value, float) else value)
    except (TypeError, ValueError, OverflowError):
        raise LaunchError.also(TypeError)(f"{name} must be an integer, not {value!r}") from None


def _states(count: int, seed: int, skipped: int) -> np.ndarray:
    states = np.zeros(max(count, 1), xoroshiro128p_dtype)
    init_xoroshiro128p_state(states, 0, seed)
    words = states.view(np.uint64).reshape(-1, 2)
    for bit in range(skipped.bit_length()):
        if skipped >> bit & 1:
            words[:1] = _apply(_jump_matrix(bit), words[:1])
    for doublings in range(max(count - 1, 0).bit_length()):
        new = words[2**doublings : 2 ** (doublings + 1)]
        new[:] = _apply(_jump_matrix(doublings), words[: len(new)])
    return states[:count]


def init_xoroshiro128p_states(
    states: Any, seed: int, subsequence_start: int = 0, stream: Any = 0
) -> None:
    """Seed a 1-D device array of `xoroshiro128p_dtype`, with states 2**64 draws apart."""
    if not hasattr(states, "copy_to_device"):
        raise LaunchError.also(TypeError)(
            f"the states must be a device array, not a {type(states).__name__}\n"
            "help: `create_xoroshiro128p_states(n, seed)` makes and seeds one"
        )
    seed, skipped = _whole("seed", seed), _whole("subsequence_start", subsequence_start)
    states.copy_to_device(_states(len(states), seed % 2**64, skipped % 2**64), stream=stream)


def create_xoroshiro128p_states(
    n: int, seed: int, subsequence_start: int = 0, stream: Any = 0
) -> Any:
    """A device array of `n` seeded states. Give each thread its own."""
    if isinstance(n, tuple) and len(n) != 1:
        raise LaunchError.also(ValueError)(
            f"the states are a 1-D array, so they cannot have the shape {n}\n"
            "help: make one for each thread, and index them as in `y * width + x`"
        )
    states = device_array(n, xoroshiro128p_dtype, stream=stream)
    init_xoroshiro128p_states(states, seed, subsequence_start, stream)
    return states
