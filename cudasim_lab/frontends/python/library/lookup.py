"""Finds the handler for a Python object, or says why a kernel cannot call it."""

import math
from collections.abc import Callable
from enum import EnumType
from functools import partial
from types import FunctionType
from typing import Any, NoReturn

import numpy as np

from ..api import Stub
from ..operations import prelude
from ..operations.constants import as_dtype
from ..operations.emitter import Emitter
from ..syntax.source import overloads_of
from ..types.values import Value
from . import builtin, complex_prelude
from .registry import HANDLERS, Handler

_ALLOCATORS = {"zeros", "ones", "empty", "full", "array", "arange", "linspace", "eye", "copy"}
_NUMPY_SCALARS = {
    "absolute": "abs(x)",
    "power": "x ** y",
    "square": "x * x",
    "add": "x + y",
    "subtract": "x - y",
    "multiply": "x * y",
    "remainder": "x % y",
    "floor_divide": "x // y",
    "negative": "-x",
    "rint": "round(x)",
    "round": "round(x)",
    "clip": "min(max(x, low), high)",
    "where": "a if test else b",
    "max": "max(x, y)` or `max(row)",
    "min": "min(x, y)` or `min(row)",
    "sign": "(x > 0) - (x < 0)",
    "cbrt": "cuda.cbrt(x)",
}
_BUILTINS = {
    "str": 'to print, pass the pieces one by one: `print("thread", i)`',
    "format": 'to print, pass the pieces one by one: `print("thread", i)`',
    "list": "use `cuda.local.array(size, dtype)`, or loop over the values directly",
    "reversed": "count down with `range(n - 1, -1, -1)`, or loop over `a[::-1]`",
    "sorted": "copy to a `cuda.local.array`, and sort it with loops",
    "any": "for an array write `a.any()`; otherwise use `or`",
    "all": "for an array write `a.all()`; otherwise use `and`",
    "breakpoint": "use `print`, or step through the threads with `lab.simulate`",
}
_MATH = {
    "cbrt": "write `cuda.cbrt(x)`",
    "isclose": "write `abs(a - b) <= tolerance`",
    "isqrt": "write `int(math.sqrt(n))`",
    "fma": "write `cuda.fma(a, b, c)`",
}
# numba.cuda happens to compile these, though its documentation does not promise it.
_NOT_SIMULATED: tuple[Any, ...] = (
    *(iter, next, hasattr, np.array_equal, np.average, np.digitize, np.trace, np.sinc, np.angle),
    *(np.nanmean, np.nanprod, np.nanstd, np.nansum, np.nanvar),
    *(np.iscomplexobj, np.isrealobj, np.isscalar),
)


def is_prelude(function: Callable[..., Any]) -> bool:
    return function.__module__ in (prelude.__name__, complex_prelude.__name__)


def is_unroll(thing: Any) -> bool:
    """Whether it is numba.cuda's `literal_unroll`, which is not Numba's function of that name."""
    named = isinstance(thing, FunctionType) and thing.__name__ == "literal_unroll"
    return named and thing.__module__.startswith(("numba.cuda", "cudasim_lab"))


def _unchanged(e: Emitter, container: Value) -> Value:
    return container


def handler_for(e: Emitter, thing: Any) -> Handler:
    if id(thing) in HANDLERS:
        return HANDLERS[id(thing)]
    if is_unroll(thing):
        return _unchanged
    if isinstance(thing, FunctionType) and is_prelude(thing):

        def in_place(e: Emitter, *values: Value) -> Value:
            return e.call_library(thing, *values)

        return in_place
    if not isinstance(thing, np.dtype) and (dtype := as_dtype(thing)) is not None:
        return builtin.caster(dtype)
    if isinstance(thing, type) and issubclass(thing, tuple) and hasattr(thing, "_fields"):
        return builtin.named_tuple_maker(thing)
    _refuse(e, thing)


def _extends_numba(thing: Any) -> bool:
    families = {base.__name__ for base in type(thing).__mro__}
    return bool(overloads_of(thing) or families & {"_Intrinsic", "ExternFunction"})


def _refuse(e: Emitter, thing: Any) -> NoReturn:
    text = e.quote(0)
    name = str(getattr(thing, "__name__", ""))
    module = str(getattr(thing, "__module__", None) or type(thing).__module__)
    refuse = partial(e.refuse, at=0)
    cannot = f"a kernel cannot call `{text}`"
    if isinstance(thing, Stub):
        members = ", ".join(f"`{text}.{member}`" for member in thing.members[:3])
        refuse(f"`{text}` is not a function", f"use one of its members, such as {members}")
    if any(thing is other for other in _NOT_SIMULATED):
        e.not_simulated(f"`{text}`", "write it out, with a loop if need be", 0)
    if module.startswith("numba.") and name == "prange":
        refuse(cannot, "use a plain `range`: a kernel's parallelism comes from its threads")
    if name == "literal_unroll":
        refuse(cannot, "use the one for kernels: `from numba.cuda import literal_unroll`")
    if _extends_numba(thing):
        e.not_simulated(f"`{text}`, an extension of Numba,", "write it as a device function", 0)
    owner = type(getattr(thing, "__self__", None)).__module__
    on_host = module.startswith(("cudasim_lab", "numba."))
    if ("random" in module or "random" in owner) and not on_host:
        refuse(cannot, "draw with `xoroshiro128p_uniform_float32(states, i)`, from `cuda.random`")
    if module.split(".")[0] == "numpy":
        if name.removesuffix("_like") in _ALLOCATORS:
            refuse(
                f"`{text}` makes a new array, and a kernel cannot allocate memory",
                "make it on the host and pass it in, or use `cuda.local.array(size, dtype)` for "
                "one thread or `cuda.shared.array(size, dtype)` for a block",
            )
        form = _NUMPY_SCALARS.get(name) or (f"math.{name}(x)" if name in vars(math) else "")
        refuse(
            cannot,
            f"write `{form}`" if form else "write a loop over the elements, or do it on the host",
            note="most of NumPy works on whole arrays, and a thread works on single numbers",
        )
    if on_host and not isinstance(thing, type):
        help = "to wait for the other threads in the block, call `cuda.syncthreads()`"
        refuse(
            f"`{text}` runs on the host, not in a kernel",
            help if name == "synchronize" else "call it before or after the launch",
        )
    if isinstance(thing, FunctionType):
        refuse(
            f"`{text}` is an ordinary Python function, which a GPU cannot run",
            f"if it is yours, put `@cuda.jit(device=True)` above `def {name}`",
        )
    if isinstance(thing, EnumType):
        refuse(cannot, f"name a member, or compare with `{text}.NAME.value`")
    if isinstance(thing, type) and module != "builtins":
        refuse(f"a kernel cannot make a `{name}` object", "use a tuple or a named tuple")
    help = {"builtins": _BUILTINS, "math": _MATH}.get(module, {}).get(name, "")
    refuse(cannot, help or "do it on the host, or write it yourself as a device function")
    raise AssertionError
