"""Fills in Moodle's offline grading worksheet."""

import bisect
import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..classroom.marking import Result
from ..classroom.names import is_team
from ..classroom.submissions import Submission
from ..errors import GradingError
from .gradebooks import Marked, Rows, as_text, figure, save

_PARTICIPANT = re.compile(r"\D*(\d+)\s*")
# Moodle stores these as they are uploaded, so a quote before a `-` would reach the student.
_IMPORTED = ("identifier", "grade", "scale", "last modified (grade)", "feedback comments")
STALE = (
    "Moodle skips every mark that has changed there since this worksheet was downloaded. Before a "
    'second upload, download the worksheet again, or tick "Allow updating records that have been '
    'modified more recently in Moodle than in the spreadsheet".'
)


@dataclass
class Worksheet:
    """As downloaded, or as a spreadsheet has saved it again."""

    header: list[str]
    rows: Rows

    @classmethod
    def read(cls, path: Path) -> "Worksheet":
        # Excel's plain "CSV" is in the local code page. Such bytes are written back as they came.
        text = path.read_bytes().decode("utf-8-sig", "surrogateescape")
        csv.field_size_limit(max(len(text), csv.field_size_limit()))  # online text can be long
        for delimiter in ",;\t":
            try:
                rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
            except csv.Error:
                continue
            for number, row in enumerate(rows):
                if {"identifier", "grade"} <= {_heading(cell) for cell in row}:
                    body = [each for each in rows[number + 1 :] if "".join(each).strip()]
                    padded = [each + [""] * (len(row) - len(each)) for each in body]
                    return cls([cell.strip() for cell in row], padded)
        raise GradingError(
            f"{path} has no columns called Identifier and Grade\n"
            'help: in Moodle, in English, choose "Download grading worksheet", and keep it as CSV '
            "in UTF-8"
        )

    def save(self, path: Path) -> None:
        kept = {self._column(name) for name in _IMPORTED}
        rows = [[c if n in kept else as_text(c) for n, c in enumerate(row)] for row in self.rows]
        save(path, [self.header, *rows], errors="surrogateescape")

    def _column(self, name: str) -> int | None:
        names = [_heading(each) for each in self.header]
        return names.index(name) if name in names else None

    def _cell(self, row: list[str], name: str) -> str:
        return "" if (column := self._column(name)) is None else row[column].strip()

    def _enter(self, row: list[str], name: str, text: str) -> None:
        if (column := self._column(name)) is not None:
            row[column] = text

    def maximum(self) -> float | None:
        numbers = (_number(self._cell(row, "maximum grade")) for row in self.rows)
        return next(filter(None, numbers), None)

    def labels(self) -> list[str]:
        """The assignment's scale, from the lowest up, if it has one. Moodle keeps their spaces."""
        column = self._column("scale")
        return self.rows[0][column].splitlines() if column is not None and self.rows else []

    def cutoffs(self, text: str) -> list[float]:
        """The points that each label but the lowest needs, from the option that gives them."""
        if not (labels := self.labels()):
            raise GradingError("--cutoffs is for a worksheet with a scale, and this one has none")
        points = [n for part in text.split(",") if (n := _number(part.strip())) is not None]
        if not len(points) == text.count(",") + 1 == len(labels) - 1 or points != sorted(points):
            raise GradingError(
                f"--cutoffs {text} does not fit the scale\nhelp: give {_cutoffs_for(labels)}"
            )
        return points

    def fill(
        self, marked: Marked, possible: float, scale: float = 1, cutoffs: Sequence[float] = ()
    ) -> list[str]:
        """Enter the marks, leaving every other cell as it is. Returns warnings."""
        labels, teams = self.labels(), self._teams([submission for submission, _ in marked])
        unlisted, locked, replaced, between = [], [], [], []
        for submission, result in marked:
            if not (rows := teams.get(submission.student) or self._participant(submission)):
                unlisted.append(submission.student)
            if result.total is None or not rows:
                continue
            points, out_of = result.total * scale, possible * scale
            grade = _label(points, out_of, labels, cutoffs) if labels else figure(points)
            between += [submission.student] * (not grade)
            for row in rows:
                who, before = self._cell(row, "full name"), self._cell(row, "grade")
                if self._cell(row, "grade can be changed").casefold() == "no":
                    locked.append(who or submission.student)
                elif grade and before and grade.strip() not in (before, figure(_number(before))):
                    replaced.append(f"{who or submission.student} ({before} by {grade})")
                if grade:
                    self._enter(row, "grade", grade)
                total = f" ({figure(points)} of {figure(out_of)} points)" * bool(labels)
                comment = _comment(self._cell(row, "feedback comments"), result) + total
                self._enter(row, "feedback comments", comment)
        warnings = {
            "the worksheet has no row for {}": unlisted,
            "Moodle has locked the marks of {}, and will skip them": locked,
            "marks that were in the worksheet are replaced: {}": replaced,
            "Moodle takes only the labels of this assignment's scale, so there is no mark for {}"
            "\nhelp: add --cutoffs with {cutoffs}": between,
        }
        said = [
            text.format(", ".join(whom), cutoffs=_cutoffs_for(labels))
            for text, whom in warnings.items()
            if whom
        ]
        if (maximum := self.maximum()) and figure(maximum) != figure(possible * scale):
            said.append(
                f"these marks are out of {possible * scale:g}, and Moodle's maximum is {maximum:g}"
                f"{': it skips any mark above that' * (maximum < possible * scale)}\n"
                f"help: to scale them, add --out-of {maximum:g}"
            )
        return said

    def _teams(self, submissions: Sequence[Submission]) -> dict[str, Rows]:
        """Each team's members. The number in a team's folder is the group's, and no member's."""
        groups: dict[str, Rows] = {}
        for row in self.rows:
            if group := self._cell(row, "group"):
                groups.setdefault(group, []).append(row)
        folders = [each for each in submissions if each.system == "moodle"]
        teams: dict[str, Rows] = {}
        for key in (_as_in_a_file_name, _ascii):
            counts = Counter(key(_name(each)) for each in folders)
            for each in folders:
                same = [group for group in groups if key(group) == key(_name(each))]
                # Outside UTF-8, only a group's ASCII letters can be compared.
                is_sure = key is _as_in_a_file_name or not any(map(_is_utf8, same))
                if len(same) == counts[key(_name(each))] == 1 and is_sure:
                    teams.setdefault(each.student, groups[same[0]])
        return teams

    def _participant(self, submission: Submission) -> Rows:
        """The row with this number, unless it is plainly somebody else's."""
        rows, name = [], _name(submission)
        for row in self.rows if submission.system == "moodle" else []:
            number = _PARTICIPANT.fullmatch(self._cell(row, "identifier"))
            if not number or number[1] != submission.id:
                continue
            ours, theirs = _words(name), _words(self._cell(row, "full name"))
            is_hidden = not ours or not theirs or "participant" in ours | theirs
            if group := _as_in_a_file_name(self._cell(row, "group")):
                # Older versions give each member a copy of the team's work, as `Group-Full Name`.
                is_copy = _as_in_a_file_name(name).startswith(f"{group}-")
                is_same = ours == theirs if ours else name == self._cell(row, "full name")
                is_theirs = is_copy or is_same or name == "Participant"
            else:
                is_theirs = (is_hidden and not is_team(name)) or bool(ours & theirs)
            rows += [row] * is_theirs
        return rows


def _heading(cell: str) -> str:
    return " ".join(cell.split()).casefold()


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", text) else None


def _name(submission: Submission) -> str:
    return submission.student.removesuffix(f" ({submission.id})")


def _as_in_a_file_name(name: str) -> str:
    kept = re.sub(r"""&amp;|[&<>"`|':\\/*?]""", "", unicodedata.normalize("NFC", name))
    return " ".join(kept.replace("_", " ").split())


def _ascii(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _is_utf8(text: str) -> bool:
    return not re.search("[\udc80-\udcff]", text)


def _words(name: str) -> set[str]:
    """Each both without its accents and without its accented letters."""
    words = re.split(r"[\s_,-]+", f"{name} {unicodedata.normalize('NFKD', name)}")
    return set(filter(None, map(_ascii, words)))


def _label(points: float, possible: float, labels: list[str], cutoffs: Sequence[float]) -> str:
    """Without cutoffs, only the two ends of a scale are certain."""
    points = round(points, 2)
    if cutoffs:
        return labels[bisect.bisect_right(cutoffs, points)]
    numbers = [_number(label.strip()) for label in labels]
    if numbers[-1] == round(possible, 2) and points in numbers:
        return labels[numbers.index(points)]
    return labels[-1] if points == round(possible, 2) else "" if points else labels[0]


def _cutoffs_for(labels: list[str]) -> str:
    needing = ", ".join(label.strip() for label in labels[1:])
    return f"the fewest points that earn each of these, with commas between: {needing}"


def _comment(before: str, result: Result) -> str:
    """The instructor's words stay. What an earlier upload said about the exercises is replaced."""
    status = r"(?:not |partly )?[a-z]+"
    earlier = "; ".join(f"{each.name}: {status}" for each in result.verdicts)
    kept = re.sub(rf" ?\b{earlier}(?: \([\d.]+ of [\d.]+ points\))?", "", before)
    said = "; ".join(f"{each.name}: {each.status}" for each in result.verdicts)
    return f"{kept} {said}".strip()
