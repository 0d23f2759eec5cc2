"""Whether the function that Python holds is still the one in the student's notebook."""

import difflib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..cuda.launching.kernel import Kernel
from ..history import Run, history
from .judging.dependencies import used_by
from .notebooks import defines

_IN_PYTHON = r"^(?:def|class) +(\w+)"
_IN_CPP = r"^[\w ()<>,]*\b__global__\b[^{;]*?(\w+)\s*\([^{;()]*\)\s*\{"
_FUNCTION = re.compile(f"{_IN_PYTHON}|{_IN_CPP}", re.M)
_ALIKE = 0.9


class Doubt(NamedTuple):
    message: str
    is_certain: bool


def doubts(name: str, names: Mapping[str, Any]) -> list[Doubt]:
    """About the answer, and about each of the notebook's functions that it uses."""
    if name not in names:
        return []
    found = []
    for each, value in ({name: names[name]} | used_by(names[name], names)).items():
        number = history.origin(each, value)
        if number is not None and each in _written_in(history.runs[number].source):
            found.append(_doubt(each, number))
    return sorted(filter(None, found), key=lambda doubt: not doubt.is_certain)


def _written_in(source: str) -> list[str]:
    return [python or cpp for python, cpp in _FUNCTION.findall(source)]


def _doubt(name: str, number: int) -> Doubt | None:
    origin, *later = history.runs[number:]
    old = f"note: Python still holds the `{name}` from before, which is not judged"
    reruns = [run for run in later if origin.cell_id and run.cell_id == origin.cell_id]
    if reruns and (last := reruns[-1]).source != origin.source:
        if last.error and (defines(last.source, name) or not _new_names(origin, last)):
            return Doubt(_broken(name, last, old), True)
        return Doubt(
            f"the cell that defined `{name}` {_renamed(origin, last)}\n{old}\n"
            f"help: an answer is found by its name, so call it `{name}` and run its cell again",
            True,
        )
    if not reruns and history.was_deleted(number):
        advice = "help: run the cell that defines it now"
        return Doubt(f"the cell that defined `{name}` has been deleted\n{old}\n{advice}", True)
    if _was_edited(name, (reruns or [origin])[-1]):
        advice = "help: run that cell, and then this check"
        return Doubt(f"the cell of `{name}` has been changed since it ran\n{old}\n{advice}", True)

    for run in reversed([run for run in later if run not in reruns]):
        if run.error and name in _written_in(run.source) and run.source != origin.source:
            if not run.cell_id:
                return Doubt(_broken(name, run, old), True)
            return Doubt(f"note: this is the earlier `{name}`: another cell of it failed", False)
        # With no ids, a cell that was changed cannot be told from a copy of it.
        if not run.cell_id and not defines(run.source, name) and _new_names(origin, run):
            matcher = difflib.SequenceMatcher(None, origin.source, run.source, autojunk=False)
            if matcher.quick_ratio() > _ALIKE and matcher.ratio() > _ALIKE:
                return Doubt(
                    f"note: this is the earlier `{name}`, and a cell like its own "
                    f"{_renamed(origin, run)}; if you renamed it, change the name back",
                    False,
                )
    return None


def _broken(name: str, run: Run, old: str) -> str:
    return (
        f"the cell of `{name}` failed when it last ran: {run.error}\n{old}\n"
        "help: put that cell right, and run it again"
    )


def _new_names(before: Run, after: Run) -> list[str]:
    return [name for name in _written_in(after.source) if name not in _written_in(before.source)]


def _renamed(before: Run, after: Run) -> str:
    new = _new_names(before, after)
    return f"now defines `{new[0]}` in its place" if new else "no longer does"


def _was_edited(name: str, run: Run) -> bool:
    """Only the saved notebook can show this, and only if it was saved after the cell ran."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        path = Path(os.environ["JPY_SESSION_NAME"])
        if run.cell_id and path.stat().st_mtime > run.started + 1:  # saving takes a moment
            for cell in json.loads(path.read_bytes())["cells"]:
                if cell["id"] == run.cell_id:
                    return "".join(cell["source"]).split() != run.source.split()
    return False


@contextmanager
def compiling_afresh(name: str, names: Mapping[str, Any]) -> Iterator[None]:
    """A kernel keeps the globals that it was compiled with, but the grader will see today's.

    So a check leaves nothing compiled, and does not use what was compiled with an older function.
    """
    answer = names.get(name)
    with ExitStack() as stack:
        for each, kernel in ({name: answer} | used_by(answer, names)).items():
            if isinstance(kernel, Kernel):
                own = history.origin(each, kernel)
                theirs = (history.origin(*pair) for pair in used_by(kernel, names).items())
                is_old = own is not None and any(run is not None and run > own for run in theirs)
                stack.enter_context(kernel._compiling_apart(afresh=is_old))
        yield
