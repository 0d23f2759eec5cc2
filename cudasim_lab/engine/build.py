"""Compiles the engine once for each installation, and loads it from Numba's cache after that."""

import hashlib
import math
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from ..diagnostics.progress import Progress
from .machine.scheduler import advance

_PACKAGE = Path(__file__).parents[1]
_SIGNATURE = numba.void(numba.int64)
_TYPICAL_SECONDS = 12
_lock = threading.Lock()


def _dispatcher() -> Any:
    # Numba's cache watches this file alone, but its key covers what a function closes over.
    sources = [*sorted(_PACKAGE.glob("engine/**/*.py")), _PACKAGE / "ir/operations.py"]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()
    version = int.from_bytes(digest[:7], "little")

    def engine(address: int) -> None:
        if address != -version:
            advance(address)

    return numba.njit(engine, cache=True, nogil=True, _nrt=False, no_cfunc_wrapper=True)


class _NotCachedError(Exception):
    pass


class _RefuseToCompile(event.Listener):
    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher = dispatcher

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"] is self.dispatcher:
            raise _NotCachedError

    def on_end(self, compilation: Any) -> None:
        pass


def cache_folder() -> Path:
    return Path(_dispatcher().stats.cache_path)


def fill_cache() -> None:
    _dispatcher().compile(_SIGNATURE)


def _fill_cache_in_child() -> None:
    """LLVM cannot be interrupted, but a process can be."""
    script = (
        "import sys; sys.path[:] = sys.argv[1:];"
        "from cudasim_lab.engine.build import fill_cache; fill_cache()"
    )
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-c", script, *map(str, sys.path)]
    started = time.monotonic()
    with (
        Progress("Compiling the simulator. This happens only once.", delay=0) as progress,
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as child,
    ):
        try:
            while child.poll() is None:
                progress.update(1 - math.exp((started - time.monotonic()) / _TYPICAL_SECONDS))
                time.sleep(0.05)
        finally:
            child.kill()


@cache
def _load() -> Callable[[int], None]:
    dispatcher = _dispatcher()
    with (
        suppress(_NotCachedError),
        event.install_listener("numba:compile", _RefuseToCompile(dispatcher)),
    ):
        return dispatcher.compile(_SIGNATURE)
    _fill_cache_in_child()
    # If the child failed, this compiles here instead, and any error is seen.
    return dispatcher.compile(_SIGNATURE)


def load_engine() -> Callable[[int], None]:
    """The compiled `scheduler.advance`."""
    with _lock:
        return _load()
