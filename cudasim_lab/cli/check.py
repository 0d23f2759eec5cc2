"""`cudasim-lab check NOTEBOOK`: a notebook's verdicts and score, as the grader would give them."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cudasim_lab.cli.assignments import Assignments, Timeout, choose, printable, reporting_errors
from cudasim_lab.cli.messages import fail, say


def check(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="NOTEBOOK...", help="Or .py and .cu files, all together."),
    ],
    assignments: Assignments = None,
    timeout: Timeout = 30,
) -> None:
    """Check every exercise in a notebook. The exit status is 0 if they all pass."""
    from cudasim_lab.grading.classroom import submissions
    from cudasim_lab.grading.classroom.marking import mark, prepared
    from cudasim_lab.grading.isolation.sandbox import Confinement, Sandbox
    from cudasim_lab.grading.judging.exercises import assignment_files, check_folders, load

    with reporting_errors():
        submission = submissions.of_files(files)
        if submission.unreadable:
            fail(submission.unreadable[0])
        if not submission.files:
            fail(f"{files[0]} is not a notebook (.ipynb), or a .py or .cu file")
        *near, installed = check_folders(files[0].resolve().parent)
        for folder in (*near, *check_folders(Path.cwd()), installed):
            known = not assignments and files[0].stem in assignment_files(folder)
            if paths := choose(folder, [files[0].stem] if known else assignments, [submission]):
                break
        else:
            fail(f"{files[0]} defines no exercise's answer\nhelp: answers must keep their names")
        exercises = [exercise for path in paths for exercise in load(path)]
        confinement = prepared(Confinement(seconds=timeout), [submission]).strongest()
        with Sandbox(confinement) as sandbox:
            result = mark(submission, exercises, sandbox, seed=None)
    if result.reason:
        fail(result.reason)
    for problem in result.problems:
        say(printable(f"note: {problem}\n"))
    for verdict in result.verdicts:
        print(printable(str(verdict)), end="\n" if verdict else "\n\n")
    print(f"Score: {result.total:g} of {sum(exercise.points for exercise in exercises):g}")
    sys.exit(0 if all(result.verdicts) else 1)
