"""`cudasim-lab gradescope`: build an autograder to upload."""

from pathlib import Path
from typing import Annotated

import typer

from cudasim_lab.cli.assignments import (
    Assignments,
    Memory,
    Timeout,
    choose,
    instructors_checks,
    reporting_errors,
)


def gradescope(
    assignments: Assignments = None,
    out: Annotated[Path, typer.Option(metavar="ZIP", help="Or a folder to put it in.")] = Path(
        "autograder.zip"
    ),
    timeout: Timeout = 30,
    memory: Memory = 300,
    time_limit: Annotated[
        float,
        typer.Option(min=0.1, metavar="MINUTES", help="The autograder's timeout on Gradescope."),
    ] = 10,
) -> None:
    """Build a Gradescope autograder from this course's checks: all, unless some are named."""
    from cudasim_lab.grading.classroom.batch import private_seed
    from cudasim_lab.grading.formats.gradescope import build
    from cudasim_lab.grading.judging.exercises import load, load_course

    with reporting_errors():
        checks = instructors_checks()
        paths = choose(checks, assignments or list(load_course(checks)), [])
        notebooks = [checks.with_name(f"{path.stem}.ipynb") for path in paths]
        cpp = any(b"%%cuda" in path.read_bytes() for path in notebooks if path.is_file())
        target = out if out.suffix.lower() == ".zip" else out / "autograder.zip"
        target.parent.mkdir(parents=True, exist_ok=True)
        build(target, paths, private_seed(checks.parents[1]), timeout, memory, time_limit, cpp)
        points = sum(exercise.points for path in paths for exercise in load(path))
    print(f"Wrote {target}, for {', '.join(path.stem for path in paths)}.")
    print(f"Set the autograder's points to {points:g}. The zip holds your seed: keep it private.")
