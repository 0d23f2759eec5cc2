"""Every deliberate error, and how it is shown without the simulator's own stack frames."""

import site
import traceback
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NoReturn, Self, cast

from .findings import Finding, Source

# This package, Python's own library, and whatever else is installed.
_LIBRARIES: list[Path | str] = [Path(__file__).parents[1], Path(traceback.__file__).parent]
_LIBRARIES += [*site.getsitepackages(), site.getusersitepackages()]


class CudaError(Exception):
    """The base of every error that cudasim-lab raises on purpose."""

    def __init__(self, *reasons: str | Finding) -> None:
        super().__init__("\n\n".join(map(str, reasons)))
        self.findings = [reason for reason in reasons if isinstance(reason, Finding)]

    @classmethod
    def also(cls, builtin: type[BaseException]) -> type[Self]:
        """This error, made catchable as the `builtin` that numba.cuda raises in its place."""
        return cast(type[Self], _combined(cast(type, cls), cast(type, builtin)))

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of a traceback."""
        return format_error(self).splitlines()


class CompileError(CudaError):
    """A kernel that the real compiler refuses too."""


class LaunchError(CudaError):
    """A launch or another host call that a real GPU refuses too."""


class KernelError(CudaError):
    """A kernel that was stopped while it ran. `findings` says why."""


class LimitError(CudaError):
    """More than the simulator is set to allow. The message says how to raise the limit."""


class NotSimulatedError(CudaError):
    """Valid CUDA that the simulator does not run."""


class DriverError(Exception):
    """Stands for numba.cuda's `CudaAPIError`, which a bad launch does not raise."""


class KernelWarning(UserWarning):
    """A kernel that finished, but whose answer cannot be trusted on a GPU."""


def needs_a_gpu(name: str, why: str) -> Callable[..., NoReturn]:
    """Stands in for a function, so that a program may import it and fail only if it is called."""

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotSimulatedError(
            f"`{name}` is not simulated, since {why}\nnote: it needs a real GPU"
        )

    return refuse


@cache
def _combined(ours: type[CudaError], builtin: type[BaseException]) -> type:
    if issubclass(ours, builtin):
        return ours
    # KeyError's own __str__ would quote the message.
    namespace = {"__module__": ours.__module__, "__str__": Exception.__str__}
    return type(ours.__name__, (ours, builtin), namespace)


@cache
def is_users_file(filename: str) -> bool:
    path = Path(filename)
    return "_materials" in path.parts or not any(map(path.is_relative_to, _LIBRARIES))


def _is_users(frame: traceback.FrameSummary) -> bool:
    is_magic = (frame.line or "").startswith("get_ipython().run_cell_magic(")
    return is_users_file(frame.filename) and not is_magic


def _of_file(frame: traceback.FrameSummary, main: traceback.FrameSummary) -> str:
    file = Source(frame.filename, frame.name, 1, ()).file
    return f" of {file}" if file and frame.filename != main.filename else ""


def format_error(error: BaseException) -> str:
    """The error's message, then the user's own calls that led to it."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame)]
    calls = [
        f"from line {frame.lineno}{_of_file(frame, frames[0])}: {frame.line}"
        for frame in reversed(frames)
        if frame.line
    ]
    rows = [f"{type(error).__name__}: {error}"]
    for finding in getattr(error, "findings", ())[:1]:
        source = finding.labels[0].span.source if finding.labels else None
        if source and frames and source.path != frames[0].filename and source.file not in rows[0]:
            rows.append(f"note: line {finding.labels[0].span.line} is in {source.file}")
    return "\n".join([*rows, *list(dict.fromkeys(calls))[:5]])
