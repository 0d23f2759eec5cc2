"""`cudasim-lab grade SUBMISSIONS --out DIR`: grade a class."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cudasim_lab.cli.assignments import (
    Assignments,
    Memory,
    Timeout,
    choose,
    instructors_checks,
    printable,
    reporting_errors,
)
from cudasim_lab.cli.messages import fail, say

if TYPE_CHECKING:
    from cudasim_lab.grading.classroom.batch import Plan
    from cudasim_lab.grading.classroom.submissions import Submission
    from cudasim_lab.grading.formats.gradebooks import Marked, Worksheet


def grade(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SUBMISSIONS",
            help="A folder with one for each student, or a Canvas or Moodle download.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where marks and feedback go.")],
    assignments: Assignments = None,
    worksheet: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Moodle's grading worksheet, to fill in.")
    ] = None,
    out_of: Annotated[
        float | None,
        typer.Option(min=0, metavar="POINTS", help="Scale Canvas's or Moodle's marks to this."),
    ] = None,
    timeout: Timeout = 30,
    memory: Memory = 1024,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="How many at once. One a core, if memory allows.")
    ] = None,
    seed: Annotated[
        str | None, typer.Option(help="In place of the private one in .grading-seed.")
    ] = None,
    sandbox: Annotated[
        bool | None,
        typer.Option(help="Insist on bubblewrap, or do without. It is used if it works."),
    ] = None,
) -> None:
    """Grade a class with the checks in this course folder. Run it again to resume."""
    from cudasim_lab.grading.classroom import submissions
    from cudasim_lab.grading.classroom.batch import SEED_FILE, Plan, private_seed
    from cudasim_lab.grading.classroom.marking import prepared
    from cudasim_lab.grading.formats import gradebooks, reports
    from cudasim_lab.grading.isolation.sandbox import Confinement

    with reporting_errors():
        checks = instructors_checks()
        course, out = checks.parents[1], out.resolve()
        if out == source.resolve():
            fail("--out must be another folder than the submissions'")
        sheet = gradebooks.Worksheet.read(worksheet) if worksheet else None
        found = submissions.find(source, skipping=out)
        if not (paths := choose(checks, assignments, found)):
            fail(
                f"no submission in {source} answers any exercise\n"
                "help: to see why for each student, name the assignment with --assignment"
            )
        out.mkdir(parents=True, exist_ok=True)
        seed = seed or private_seed(course if os.access(course, os.W_OK) else out)
        private = (course, course / "solutions", checks, course / SEED_FILE, source, out)
        confinement = prepared(Confinement(private, timeout, memory), found)
        if sandbox is not False:
            confinement = confinement.strongest()
        if sandbox and not confinement.bubblewrap:
            fail(f"there is no sandbox: {confinement.why_not}")

        plan, title = Plan(tuple(paths), seed, confinement), ", ".join(path.stem for path in paths)
        say(f"Grading {len(found):,} submissions of {title}")
        marked = _mark(plan, found, out, jobs or _jobs(memory))
        gradebooks.write(out / "grades.csv", gradebooks.grades(marked, plan.exercises))
        reports.write(out, title, marked, plan.exercises, confinement.describe())
        possible = sum(exercise.points for exercise in plan.exercises)
        written = ["grades.csv", "summary.html", "feedback/"]
        written += _export(marked, out, title, possible, out_of, sheet)

    ungraded = [(submission, result) for submission, result in marked if result.reason]
    for submission, result in ungraded:
        say(printable(f"{submission.student}: {gradebooks.status(submission, result)}"))
    print(f"Graded {len(marked) - len(ungraded):,} of {len(marked):,} submissions.")
    print(confinement.describe())
    print(printable(f"In {out}: {', '.join(written)}"))


def _jobs(megabytes: int) -> int:
    import psutil

    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(min(cores, psutil.virtual_memory().total // ((megabytes + 512) * 2**20)), 1)


def _mark(plan: "Plan", found: list["Submission"], out: Path, jobs: int) -> "Marked":
    from rich import console, progress

    from cudasim_lab.grading.classroom.batch import mark_all

    results, kept = {}, 0
    terminal = console.Console(stderr=True)
    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    try:
        with (
            progress.Progress(*columns, console=terminal, disable=not terminal.is_terminal) as bar,
            closing(mark_all(plan, found, out / "results", jobs)) as marks,
        ):
            for position, result, was_kept in bar.track(marks, total=len(found)):
                results[position], kept = result, kept + was_kept
    except KeyboardInterrupt:
        say(f"Stopped after {len(results):,} of {len(found):,}. The same command will resume.")
        sys.exit(130)
    if kept:
        say(f"Kept {kept:,} results from an earlier run, since nothing about them has changed.")
    return [(submission, results[position]) for position, submission in enumerate(found)]


def _export(
    marked: "Marked",
    out: Path,
    title: str,
    possible: float,
    out_of: float | None,
    sheet: "Worksheet | None",
) -> list[str]:
    """Write what the course system takes, and give the files' names."""
    from cudasim_lab.grading.formats import gradebooks

    scale = out_of / possible if out_of and possible else 1
    systems, written = {submission.system for submission, _ in marked}, []
    if "canvas" in systems:
        gradebooks.write(out / "canvas.csv", gradebooks.canvas(marked, title, possible, scale))
        written.append("canvas.csv")
    if sheet:
        if unlisted := sheet.fill(marked, scale):
            say(printable(f"warning: the worksheet has no row for {', '.join(unlisted)}"))
        if (maximum := sheet.maximum()) and maximum != (out_of or possible):
            say(
                f"warning: these marks are out of {out_of or possible:g}, and Moodle's maximum is "
                f"{maximum:g}\nhelp: to scale them, add --out-of {maximum:g}"
            )
        sheet.save(out / "moodle.csv")
        written.append("moodle.csv")
    elif "moodle" in systems:
        say("For a file that Moodle can take, run this again with --worksheet and its worksheet.")
    return written
