"""What the grading commands share: which checks to use, and the options for limits."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from cudasim_lab.cli.messages import fail
from cudasim_lab.diagnostics import CudaError

Assignments = Annotated[
    list[str] | None,
    typer.Option("--assignment", metavar="NAME", help="Such as 04_vector_add. May be repeated."),
]
Timeout = Annotated[
    float, typer.Option(min=0.1, max=86_400, metavar="SECONDS", help="The time that a cell gets.")
]
Memory = Annotated[
    int, typer.Option(min=64, metavar="MB", help="The memory that a submission gets.")
]


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        yield
    except CudaError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def instructors_checks() -> Path:
    """The nearest exercises/checks. Grading never falls back on the installed ones unasked."""
    from cudasim_lab.grading.judging.exercises import CHECKS

    for course in (Path.cwd(), *Path.cwd().parents):
        if (course / CHECKS).is_dir():
            return course / CHECKS
    fail(
        f"there is no {CHECKS.as_posix()} here\n"
        "help: run this in your course folder; `cudasim-lab init DIR --with-solutions` makes one"
    )


def choose(folder: Path, names: Sequence[str] | None, submissions: Sequence[Any]) -> list[Path]:
    """The files of the assignments that are named or, if none is, of those that are answered."""
    from cudasim_lab.grading.classroom.marking import answered
    from cudasim_lab.grading.judging.exercises import assignment_files, load, load_course, named

    files = assignment_files(folder)
    if not names:
        return [files[name] for name in answered(submissions, load_course(folder))]
    chosen = list(dict.fromkeys(files[named(name, files)] for name in names))
    for path in chosen:
        if not load(path):
            fail(f"{path.name} declares no exercise")
    return chosen


def printable(text: str) -> str:
    """A student's text, with nothing in it that a terminal would act on or could not show."""
    shown = "".join(c if c.isprintable() or c == "\n" else "?" for c in text)
    return shown.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding)
