"""Errors, interrupts and warnings point at the user's own lines, and never at ours."""

import linecache
import sys
import threading
import traceback
import warnings
from dataclasses import replace
from pathlib import Path
from types import FrameType, TracebackType

from ..diagnostics import CudaError, Finding, KernelWarning, Label, Source, Span, format_error

_PACKAGE = __name__.partition(".")[0]


def _package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def hide_our_frames(error: BaseException | None, seen: tuple[object, ...] = ()) -> None:
    """Take them out of the traceback of `error`, and of the errors that led to it."""
    if error is None or error in seen:
        return
    kept = None
    for entry in reversed(_entries(error.__traceback__)):
        if _package_of(entry.tb_frame) != _PACKAGE:
            kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    error.__traceback__ = kept
    for earlier in (error.__cause__, error.__context__):
        hide_our_frames(earlier, (*seen, error))


def _entries(entry: TracebackType | None) -> list[TracebackType]:
    entries = []
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def interrupted(kernel: str) -> KeyboardInterrupt:
    """What to raise in place of an interrupt that came from deep inside the simulator."""
    return stopped(f"the launch of `{kernel}` was stopped before it finished")


def stopped(message: str) -> KeyboardInterrupt:
    interrupt = KeyboardInterrupt(message)
    # IPython shows these lines in place of a traceback.
    vars(interrupt)["_render_traceback_"] = lambda: format_error(interrupt).splitlines()
    return interrupt


def _users_frame() -> tuple[FrameType, int]:
    frames = traceback.walk_stack(sys._getframe())
    return next(each for each in frames if _package_of(each[0]) not in (_PACKAGE, "numpy"))


def warn(message: str) -> None:
    """A KernelWarning about the user's line that is being run, once for that line."""
    frame, line = _users_frame()
    file = frame.f_code.co_filename
    # A notebook's cell has a temporary path, which means nothing to the reader.
    place = "<cell>" if Path(file).parent.name.startswith("ipykernel") else file
    shown = frame.f_globals.setdefault("__warningregistry__", {})
    warnings.warn_explicit(message, KernelWarning, place, line, registry=shown)


def warn_of(finding: Finding) -> None:
    """The same for a finding, which also quotes that line."""
    frame, line = _users_frame()
    text = linecache.getline(frame.f_code.co_filename, line).rstrip()
    source = Source(frame.f_code.co_filename, frame.f_code.co_name, line, (text,))
    call = Label(Span(source, line, len(text) - len(text.lstrip()), len(text)), "called here")
    message = replace(finding, labels=(*finding.labels, *[call] * bool(text))).message
    shown = frame.f_globals.setdefault("__warningregistry__", {})
    # With a file's name here, Python would quote the line again.
    warnings.warn_explicit(message, KernelWarning, "<call>", line, registry=shown)


def _show(error: BaseException, heading: str = "") -> None:
    sys.stdout.flush()
    print(heading + format_error(error), file=sys.stderr)


def install() -> None:
    """Show our errors in a script as in a notebook. The rest go to the hooks that were there."""
    main_hook, thread_hook = sys.excepthook, threading.excepthook

    def in_main(kind: type[BaseException], error: BaseException, at: TracebackType | None) -> None:
        if isinstance(error, CudaError):
            return _show(error)
        if isinstance(error, KeyboardInterrupt):
            hide_our_frames(error)
            at = error.__traceback__
        main_hook(kind, error, at)

    def in_thread(failure: threading.ExceptHookArgs) -> None:
        if isinstance(failure.exc_value, CudaError) and failure.thread:
            _show(failure.exc_value, f"In host thread {failure.thread.name}:\n")
        else:
            thread_hook(failure)

    sys.excepthook = in_main
    if thread_hook is threading.__excepthook__:  # a test runner's own hook must hear of it
        threading.excepthook = in_thread
