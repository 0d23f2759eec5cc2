"""The device functions of numba.cuda.random: xoroshiro128+, bit for bit."""

import inspect
import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from numpy import float32, float64, int64, uint32, uint64

from ....diagnostics import LaunchError
from ..syntax.source import DeviceFunction

xoroshiro128p_dtype = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)

_JUMP = (uint64(0xBEAC0467EBA5FACB), uint64(0xD86B048B86AA9922))
_TWO_PI_32 = float32(2 * math.pi)


def are_states(dtype: np.dtype, ndim: int) -> bool:
    return ndim == 1 and {"s0", "s1"} <= set(dtype.names or ())


class RandomFunction(DeviceFunction):
    """Stands for `cuda.<path>`. Called on the host, it works on a NumPy array of states."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, device=True)
        self.__name__, self.__doc__ = function.__name__, function.__doc__
        self.path = f"random.{function.__name__}"
        self._signature = inspect.signature(function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            given = self._signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            names = ", ".join(self._signature.parameters)
            raise LaunchError.also(TypeError)(f"`{self.__name__}({names})`: {error}") from None
        for name, value in given.items():
            if name == "states":
                self._check_states(value)
            elif not isinstance(value, Real):
                raise LaunchError.also(TypeError)(f"`{name}` must be an integer, not {value!r}")
        if "index" in given and not -(count := len(given["states"])) <= given["index"] < count:
            raise LaunchError.also(IndexError)(f"there is no state {given['index']} among {count}")
        with np.errstate(over="ignore"):
            return self.py_func(*args, **kwargs)

    def _check_states(self, states: Any) -> None:
        if not (isinstance(states, np.ndarray) and are_states(states.dtype, states.ndim)):
            raise LaunchError.also(TypeError)(
                f"on the host, `{self.__name__}` needs a NumPy array of states first, and this "
                f"{type(states).__name__} is not one\n"
                "help: draw in a kernel, or pass `states.copy_to_host()`"
            )


@RandomFunction
def init_xoroshiro128p_state(states: Any, index: Any, seed: Any) -> None:
    """Seed one state, by a round of SplitMix64."""
    z = uint64(seed) + uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> uint32(30))) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> uint32(27))) * uint64(0x94D049BB133111EB)
    state = states[int64(index)]
    state["s0"] = state["s1"] = z ^ (z >> uint32(31))


@RandomFunction
def rotl(x: Any, k: Any) -> Any:
    """64 bits, rotated left by k."""
    return (uint64(x) << uint32(k)) | (uint64(x) >> uint32(64 - k))


@RandomFunction
def xoroshiro128p_next(states: Any, index: Any) -> Any:
    """The next uint64 from states[index], which moves on."""
    state = states[int64(index)]
    s0, s1 = state["s0"], state["s1"]
    mixed = s0 ^ s1
    state["s0"] = rotl(s0, 55) ^ mixed ^ (mixed << uint32(14))
    state["s1"] = rotl(mixed, 36)
    return s0 + s1


@RandomFunction
def xoroshiro128p_jump(states: Any, index: Any) -> None:
    """Move states[index] on by 2**64 draws."""
    state = states[int64(index)]
    s0 = s1 = uint64(0)
    for word in _JUMP:
        for bit in range(64):
            if word & (uint64(1) << uint32(bit)):
                s0 ^= state["s0"]
                s1 ^= state["s1"]
            xoroshiro128p_next(states, index)
    state["s0"], state["s1"] = s0, s1


@RandomFunction
def uint64_to_unit_float64(x: Any) -> Any:
    """The top 53 bits, as a fraction."""
    return float64(uint64(x) >> uint32(11)) * 2.0**-53


@RandomFunction
def uint64_to_unit_float32(x: Any) -> Any:
    """The top 53 bits, as a fraction rounded to float32."""
    return float32(uint64_to_unit_float64(x))


@RandomFunction
def xoroshiro128p_uniform_float32(states: Any, index: Any) -> Any:
    """A float32 between 0 and 1."""
    return uint64_to_unit_float32(xoroshiro128p_next(states, index))


@RandomFunction
def xoroshiro128p_uniform_float64(states: Any, index: Any) -> Any:
    """A float64 between 0 and 1."""
    return uint64_to_unit_float64(xoroshiro128p_next(states, index))


@RandomFunction
def xoroshiro128p_normal_float32(states: Any, index: Any) -> Any:
    """A float32 of mean 0 and variance 1, from two draws by the Box-Muller transform."""
    radius = xoroshiro128p_uniform_float32(states, index)
    angle = xoroshiro128p_uniform_float32(states, index)
    return math.sqrt(float32(-2) * math.log(radius)) * math.cos(_TWO_PI_32 * angle)


@RandomFunction
def xoroshiro128p_normal_float64(states: Any, index: Any) -> Any:
    """A float64 of mean 0 and variance 1. As in Numba, its two draws are float32."""
    radius = xoroshiro128p_uniform_float32(states, index)
    angle = xoroshiro128p_uniform_float32(states, index)
    return math.sqrt(-2.0 * math.log(radius)) * math.cos(2 * math.pi * angle)
