"""The real numba.cuda. No other module imports it, and the simulator never does."""

import ctypes
import importlib
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np

# Set once a kernel has run on it.
module: Any = None
_device_name = ""
# Once `lab.patch_numba()` has made numba.cuda our module, this lifts the patch for a while.
unpatched: Callable[[], AbstractContextManager[None]] = nullcontext


class Unusable(Exception):
    """Why kernels cannot run on a GPU here, worded to follow "but"."""


def connect() -> tuple[ModuleType, str]:
    """numba.cuda and the name of its GPU, once they have run a kernel together."""
    global module, _device_name
    if module is None:
        if os.environ.get("NUMBA_ENABLE_CUDASIM", "0") not in ("", "0"):
            raise Unusable("NUMBA_ENABLE_CUDASIM is set, which keeps Numba off the GPU")
        if find_spec("numba_cuda") is None:
            raise Unusable("the gpu extra, numba-cuda, is not installed")
        with unpatched():
            module, _device_name = _try_out()
        _flush_prints_by_line()
    return module, _device_name


def _flush_prints_by_line() -> None:
    """The driver prints through C's stdout, which in a notebook would keep its text until full."""
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.setlinebuf(ctypes.c_void_p.in_dll(libc, "stdout"))


def _try_out() -> tuple[ModuleType, str]:
    doing = "numba-cuda cannot be imported"
    try:
        cuda = importlib.import_module("numba.cuda")
        importlib.import_module("numba.cuda.random")
        doing = "no NVIDIA GPU and driver were found"
        name = cuda.get_current_device().name
        doing = f"numba-cuda cannot run a kernel on the {name}"
        # Lessons use small grids and host arrays on purpose. The user's own filters come first.
        warnings.filterwarnings("ignore", ".*Grid size .* under-utilization", append=True)
        warnings.filterwarnings("ignore", ".*Host array used in CUDA kernel", append=True)
        out = cuda.to_device(np.zeros(128, np.int32))
        cuda.jit(_numbering(cuda))[out.size, 1](out)
        if (out.copy_to_host() != np.arange(out.size)).any():
            raise RuntimeError("it gave a wrong answer")
    except Exception as error:
        detail = " ".join(str(error).split())[:200].rstrip(" :.")
        raise Unusable(f"{doing} ({type(error).__name__}: {detail})") from error
    return cuda, name


def _numbering(cuda: Any) -> Any:
    def number(out: Any) -> None:
        out[cuda.grid(1)] = cuda.grid(1)

    return number
