"""Marks as spreadsheets: our own, Canvas's import file, and Moodle's grading worksheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..classroom.marking import Result
from ..classroom.submissions import Submission
from ..errors import GradingError
from ..judging.exercises import Exercise

Marked = Sequence[tuple[Submission, Result]]
Rows = list[list[str]]
_PARTICIPANT = re.compile(r"\D*(\d+)\s*")


def figure(points: float | None) -> str:
    return "" if points is None else f"{points:.2f}".rstrip("0").rstrip(".")


def status(submission: Submission, result: Result) -> str:
    if result.reason:
        return f"not graded: {' '.join(result.reason.split())}"
    return "graded (late)" if submission.late else "graded"


def write(path: Path, rows: Iterable[Sequence[str]], errors: str = "replace") -> None:
    with path.open("w", encoding="utf-8", errors=errors, newline="") as file:
        csv.writer(file).writerows([_as_text(cell) for cell in row] for row in rows)


def _as_text(cell: str) -> str:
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


def canvas(marked: Marked, title: str, possible: float, scale: float) -> Rows:
    rows = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title],
        ["Points Possible", "", "", "", "", figure(possible * scale)],
    ]
    for submission, result in marked:
        if submission.system == "canvas":
            total = figure(result.total and result.total * scale)
            rows.append([submission.student, submission.id, "", "", "", total])
    return rows


@dataclass
class Worksheet:
    """Moodle's offline grading worksheet, as downloaded or as a spreadsheet has saved it again."""

    header: list[str]
    rows: Rows

    @classmethod
    def read(cls, path: Path) -> "Worksheet":
        # Excel's plain "CSV" is in the local code page. Such bytes are written back as they came.
        text = path.read_bytes().decode("utf-8-sig", "surrogateescape")
        for delimiter in ",;\t":
            try:
                rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
            except csv.Error:
                continue
            for number, row in enumerate(rows):
                if {"identifier", "grade"} <= {cell.strip().casefold() for cell in row}:
                    body = [each for each in rows[number + 1 :] if "".join(each).strip()]
                    return cls([cell.strip() for cell in row], body)
        raise GradingError(
            f"{path} has no columns called Identifier and Grade\n"
            'help: in Moodle, in English, choose "Download grading worksheet", and keep it as CSV'
        )

    def save(self, path: Path) -> None:
        write(path, [self.header, *self.rows], "surrogateescape")

    def _column(self, name: str) -> int | None:
        names = [each.casefold() for each in self.header]
        return names.index(name) if name in names else None

    def maximum(self) -> float | None:
        column = self._column("maximum grade")
        for row in self.rows:
            cell = "".join(row[column : column + 1]).strip() if column is not None else ""
            if re.fullmatch(r"\d+([.,]\d\d?)?", cell):
                return float(cell.replace(",", "."))
        return None

    def fill(self, marked: Marked, scale: float) -> list[str]:
        """Enter the marks, leaving every other cell as it is. Returns the students with no row."""
        identifier, grade = self._column("identifier"), self._column("grade")
        assert identifier is not None and grade is not None
        by_id = {}
        for row in self.rows:
            row += [""] * (len(self.header) - len(row))
            if match := _PARTICIPANT.fullmatch(row[identifier]):
                by_id[match[1]] = row
        unlisted = []
        for submission, result in marked:
            if submission.system != "moodle" or submission.id not in by_id:
                unlisted.append(submission.student)
            elif result.total is not None:
                row = by_id[submission.id]
                row[grade] = figure(result.total * scale)
                comments = self._column("feedback comments")
                if comments is not None:
                    said = "; ".join(f"{each.name}: {each.status}" for each in result.verdicts)
                    row[comments] = f"{row[comments]} {said}".strip()
        return unlisted
