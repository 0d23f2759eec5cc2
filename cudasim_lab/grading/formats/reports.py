"""The pages that grading writes: feedback for each student, and a summary of the class."""

import statistics
from collections.abc import Sequence
from pathlib import Path

from ..classroom.batch import file_stems
from ..judging.exercises import Exercise
from ..judging.verdict import Verdict
from ..pages import render
from .gradebooks import Marked, status


def write(
    out: Path, title: str, marked: Marked, exercises: Sequence[Exercise], isolation: str
) -> None:
    def save(path: Path, template: str, **values: object) -> None:
        page = render(template, title=title, possible=possible, **values)
        path.write_text(page, encoding="utf-8", errors="replace")

    possible = sum(exercise.points for exercise in exercises)
    (out / "feedback").mkdir(exist_ok=True)
    students = []
    stems = file_stems([submission for submission, _ in marked])
    for stem, (submission, result) in zip(stems, marked, strict=True):
        link = f"feedback/{stem}.html"
        save(out / link, "feedback.html", student=submission.student, result=result)
        students.append((submission.student, link, status(submission, result), result))

    graded = [(name, link, result) for name, link, _, result in students if not result.reason]
    rows = []
    for position, exercise in enumerate(exercises):
        by_fault: dict[str, list[tuple[str, str, Verdict]]] = {}
        for name, link, result in graded:
            verdict = result.verdicts[position]
            by_fault.setdefault(verdict.fault, []).append((name, link, verdict))
        passed = len(by_fault.pop("", []))
        rows.append((exercise, passed, sorted(by_fault.items(), key=lambda pair: -len(pair[1]))))
    save(
        out / "summary.html",
        "summary.html",
        students=students,
        graded=len(graded),
        median=statistics.median([result.total or 0 for _, _, result in graded] or [0]),
        exercises=rows,
        isolation=isolation,
    )
