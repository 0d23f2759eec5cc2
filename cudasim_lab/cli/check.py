"""`cudasim-lab check FILES_OR_FOLDERS...`: verdicts and scores, as the grader would give them."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cudasim_lab.cli.assignments import Assignments, Timeout, printable, reporting_errors
from cudasim_lab.cli.messages import say


def check(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILES_OR_FOLDERS...", help="Notebooks, or .py and .cu files."),
    ],
    assignments: Assignments = None,
    timeout: Timeout = 30,
) -> None:
    """Check every answer, and give each chapter's score. The exit status is 0 if they all pass."""
    from cudasim_lab.grading.scores import score

    # Windows' shells leave `*` to the program.
    paths = [each for path in paths for each in _matching(path)]
    with reporting_errors():
        scores = score(paths, assignments or (), timeout)
    for note in scores.notes:
        say(printable(f"note: {note}\n"))
    verdicts = [verdict for each in scores.chapters.values() for verdict in each]
    for verdict in verdicts:
        # Among many chapters, the advice for each blank would bury the rest.
        is_brief = verdict or (verdict.fault == "not-started" and len(scores.chapters) > 1)
        print(printable(str(verdict).partition("\n")[0] if is_brief else f"{verdict}\n"))
    for error in scores.errors:
        say(printable(f"error: {error}"))
    print(printable(scores._table()))
    sys.exit(0 if all(verdicts) and not scores.errors else 1)


def _matching(path: Path) -> list[Path]:
    return ([] if path.exists() else sorted(path.parent.glob(path.name))) or [path]
