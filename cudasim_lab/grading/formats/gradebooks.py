"""Marks as spreadsheets."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..classroom.accounts import Account
from ..classroom.marking import Result
from ..classroom.submissions import Submission
from ..judging.exercises import Exercise

Marked = Sequence[tuple[Submission, Result]]
Rows = list[list[str]]


def figure(points: float | None) -> str:
    return "" if points is None else f"{points:.2f}".rstrip("0").rstrip(".")


def status(submission: Submission, result: Result) -> str:
    if result.reason:
        return f"not graded: {' '.join(result.reason.split())}"
    return "graded (late)" if submission.late else "graded"


def write(path: Path, rows: Rows) -> None:
    """For a spreadsheet. Excel takes a file for UTF-8 only if it starts with a byte-order mark."""
    save(path, [[as_text(cell) for cell in row] for row in rows], "utf-8-sig")


def save(path: Path, rows: Rows, encoding: str = "utf-8", errors: str = "replace") -> None:
    with path.open("w", encoding=encoding, errors=errors, newline="") as file:
        csv.writer(file).writerows(rows)


def as_text(cell: str) -> str:
    """A spreadsheet would run a name such as `=HYPERLINK(...)`."""
    return f"'{cell}" if re.match(r"\s*[=+@-](?![\d.]*$)|[\t\r]", cell) else cell


def grades(marked: Marked, exercises: Sequence[Exercise]) -> Rows:
    possible = figure(sum(exercise.points for exercise in exercises))
    rows = [["student", "status", *(exercise.name for exercise in exercises), "total", "possible"]]
    for submission, result in marked:
        scores = [figure(verdict.score) for verdict in result.verdicts] or [""] * len(exercises)
        row = [submission.student, status(submission, result), *scores, figure(result.total)]
        rows.append([*row, possible])
    return rows


def files(accounts: Iterable[Account]) -> Rows:
    rows = [
        [each.path, each.student, "yes" if each.is_used else "no", each.note] for each in accounts
    ]
    return [["file", "student", "used", "note"], *rows]
