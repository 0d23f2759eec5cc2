"""The pages that grading writes: feedback for each student, and a summary of the class."""

import statistics
from collections.abc import Sequence
from pathlib import Path

from ..classroom.accounts import Account
from ..classroom.batch import file_stems
from ..classroom.entries import tidy
from ..judging.exercises import Exercise
from ..judging.verdict import Verdict
from ..pages import render
from .gradebooks import Marked, status


def remove_stale(out: Path, marked: Marked, imports: Sequence[str]) -> list[str]:
    """Delete what an earlier run wrote and this one will not replace, and give those names.

    `imports` are the files for course systems that this run writes.
    """
    stems = file_stems([submission for submission, _ in marked])
    graded = [stem for stem, (_, result) in zip(stems, marked, strict=True) if not result.reason]
    stale = []
    for folder, suffix, current, sign in [
        ("feedback", ".html", stems, b"default-src 'none'; style-src 'unsafe-inline'"),
        ("results", ".json", graded, b'"fingerprint": '),
    ]:
        others = [
            path for path in out.glob(f"{folder}/*{suffix}") if tidy(path.stem) not in current
        ]
        stale += [path for path in others if sign in path.read_bytes()]  # not the instructor's own
    if (out / "summary.html").exists():
        others = [out / name for name in ("canvas.csv", "moodle.csv") if name not in imports]
        stale += filter(Path.exists, others)
    for path in stale:
        path.unlink()
    return sorted(path.relative_to(out).as_posix() for path in stale)


def write(
    out: Path,
    title: str,
    marked: Marked,
    accounts: Sequence[Account],
    exercises: Sequence[Exercise],
    isolation: str,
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
        files = [each for each in accounts if each.student == submission.student]
        save(out / link, "feedback.html", student=submission.student, result=result, files=files)
        students.append((submission.student, link, status(submission, result), result, files))

    graded = [(name, link, result) for name, link, _, result, _ in students if not result.reason]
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
        unused=[each for each in accounts if not each.is_used],
        isolation=isolation,
    )
