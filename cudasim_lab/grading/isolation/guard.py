"""What protects the instructor's computer from inside a student's process.

The audit hook is for systems with no sandbox. It stops accidents and ordinary Python, but not a
student who sets out to get round it.
"""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...cpp.compiler import toolchain

_NETWORK = (
    "socket.connect",
    "socket.bind",
    "socket.send",
    "socket.getaddrinfo",
    "socket.gethostby",
)
_PROGRAMS = ("os.system", "os.exec", "os.spawn", "os.startfile", "os.fork")
_READS = ("open", "os.listdir", "os.scandir")
# How many of each event's first arguments are paths that it changes.
_CHANGES = dict.fromkeys(("os.rename", "os.link", "os.symlink"), 2) | dict.fromkeys(
    ("os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.truncate", "shutil.rmtree"), 1
)
_PR_SET_DUMPABLE = 4


def volunteer() -> None:
    """If Linux runs out of memory, this is the process for it to end."""
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_bytes(b"1000")


def shield() -> None:
    """On Linux, keep the fork server's children from tracing or interrupting it."""
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a namespace's first process then ignores it


def install(scratch: Path, private: list[str]) -> None:
    writable = [path.resolve() for path in (scratch, toolchain.cache_folder(), Path(os.devnull))]
    compiler = str(toolchain.zig_folder() / "zig") if toolchain.is_installed() else None

    def within(path: Any, folders: list[Any]) -> bool:
        return any(map(Path(os.fsdecode(path or ".")).resolve().is_relative_to, folders))

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event.startswith(_NETWORK):
            raise PermissionError("the network cannot be used during grading")
        if event in ("subprocess.Popen", "os.posix_spawn"):  # the first may go on to the second
            command = args[1] if isinstance(args[1], str) else args[1][0]
            allowed = compiler and str(command).lstrip('"').startswith(compiler)
        else:
            allowed = not event.startswith(_PROGRAMS) and not (
                event.startswith("os.kill") and args[0] != os.getpid()
            )
        if not allowed:
            raise PermissionError("other programs cannot be run or stopped during grading")
        changed = args[: _CHANGES.get(event, 0)]
        if event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR):
            changed = args[:1]
        if any(not isinstance(path, int) and not within(path, writable) for path in changed):
            raise PermissionError("only the current folder can be written to during grading")
        if event in _READS and not isinstance(args[0], int) and within(args[0], private):
            raise PermissionError("the instructor's files cannot be read during grading")

    sys.addaudithook(hook)
