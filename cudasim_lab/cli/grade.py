"""`cudasim-lab grade SUBMISSIONS --out DIR`: grade a class."""

import os
import sys
from contextlib import closing, suppress
from enum import StrEnum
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
    from cudasim_lab.grading.classroom.accounts import Account
    from cudasim_lab.grading.classroom.batch import Plan
    from cudasim_lab.grading.classroom.submissions import Submission
    from cudasim_lab.grading.formats.gradebooks import Marked


class Layout(StrEnum):
    FILES = "files"
    FOLDERS = "folders"
    SECTIONS = "sections"
    CANVAS = "canvas"
    CANVAS_GROUPS = "canvas-groups"


def grade(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SUBMISSIONS",
            help="A folder or zip of the students' work, or a Canvas or Moodle download.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where marks and feedback go.")],
    assignments: Assignments = None,
    layout: Annotated[
        Layout | None, typer.Option(help="How to read the submissions, if the command asks.")
    ] = None,
    worksheet: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Moodle's grading worksheet, to fill in.")
    ] = None,
    out_of: Annotated[
        float | None,
        typer.Option(min=0, metavar="POINTS", help="Scale Canvas's or Moodle's marks to this."),
    ] = None,
    cutoffs: Annotated[
        str | None,
        typer.Option(metavar="POINTS,...", help="Where each label of a Moodle scale begins."),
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
    from cudasim_lab.grading.classroom import accounts, downloads
    from cudasim_lab.grading.classroom.batch import SEED_FILE, Plan, private_seed
    from cudasim_lab.grading.classroom.marking import prepared
    from cudasim_lab.grading.formats import canvas, gradebooks, moodle, reports
    from cudasim_lab.grading.isolation.sandbox import Confinement

    with reporting_errors():
        checks = instructors_checks()
        course, out = checks.parents[1], out.resolve()
        if out == source.resolve():
            fail("--out must be another folder than the submissions'")
        sheet = moodle.Worksheet.read(worksheet) if worksheet else None
        if cutoffs and not sheet:
            fail("--cutoffs is for the scale in a Moodle worksheet: add --worksheet")
        steps = sheet.cutoffs(cutoffs) if sheet and cutoffs else []
        names = _names(checks)
        download = downloads.find(source, names, layout, skipping=out)
        found = download.submissions
        if not (paths := choose(checks, assignments, found)):
            fail(
                f"no submission in {source} answers any exercise\n"
                f"help: is the assignment's file of checks missing from {checks}?\n"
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
        files = accounts.of_download(download, [each.name for each in plan.exercises], names)
        say(f"Grading {len(found):,} submissions of {title}")
        _show(found, files)
        if doubts := printable(", ".join(download.doubts)):
            say(
                f"warning: two files answer one exercise for {doubts}, and the best counts\n"
                "help: if those folders hold several students' work, add `--layout sections`"
            )
        marked = _mark(plan, found, out, jobs or _jobs(memory))

        possible = sum(exercise.points for exercise in plan.exercises)
        scale = out_of / possible if out_of and possible else 1
        for_canvas = canvas.rows(marked, title, possible, scale)
        imports = ["canvas.csv"] * bool(for_canvas) + ["moodle.csv"] * bool(sheet)
        if stale := reports.remove_stale(out, marked, imports):
            say(printable(f"Removed what is out of date from an earlier run: {', '.join(stale)}"))
        gradebooks.write(out / "grades.csv", gradebooks.grades(marked, plan.exercises))
        gradebooks.write(out / "files.csv", gradebooks.files(files))
        reports.write(out, title, marked, files, plan.exercises, confinement.describe())

        systems = {submission.system for submission in found}
        warnings = canvas.warnings(marked) if "canvas" in systems else []
        if for_canvas:
            gradebooks.save(out / "canvas.csv", for_canvas)
        if sheet:
            warnings += sheet.fill(marked, possible, scale, steps)
            sheet.save(out / "moodle.csv")
            say(moodle.STALE)
        elif "moodle" in systems:
            say("For a file that Moodle can take, run this again with its --worksheet.")

    for each in files:
        if each.is_used and each.ungraded:
            others = ", ".join(each.ungraded)
            say(printable(f"note: {each.path} also has exercises of {others}, not graded here"))
    for warning in warnings:
        say(printable(f"warning: {warning}"))
    ungraded = [(submission, result) for submission, result in marked if result.reason]
    for submission, result in ungraded:
        say(printable(f"{submission.student}: {gradebooks.status(submission, result)}"))
    print(f"Graded {len(marked) - len(ungraded):,} of {len(marked):,} submissions.")
    print(confinement.describe())
    written = ["grades.csv", "files.csv", "summary.html", "feedback/", *imports]
    print(printable(f"In {out}: {', '.join(written)}"))


def _names(checks: Path) -> dict[str, list[str]]:
    """The names of each assignment's exercises."""
    from cudasim_lab.grading.errors import GradingError
    from cudasim_lab.grading.judging.exercises import assignment_files, load

    names: dict[str, list[str]] = {}
    for assignment, path in assignment_files(checks).items():
        names[assignment] = []
        with suppress(GradingError):  # next week's checks may be unfinished
            names[assignment] = [each.name for each in load(path)]
    return names


def _show(found: list["Submission"], files: list["Account"]) -> None:
    """Before the marking, so that a wrong reading of the download costs no time."""
    from cudasim_lab.grading.classroom.submissions import LITTER

    for submission in found:
        used = [each.path for each in files if each.student == submission.student and each.is_used]
        say(
            printable(f"  {submission.student} has {', '.join(used) or 'no file that can be used'}")
        )
    if unused := [each for each in files if not each.is_used]:
        say("Not used:")
    for each in unused:
        if each.note != LITTER:
            say(printable(f"  {each.path}: {each.note}"))
    if litter := sum(each.note == LITTER for each in unused):
        say(f"  {litter:,} hidden or made by programs, such as checkpoints: see files.csv")


def _jobs(megabytes: int) -> int:
    import psutil

    from cudasim_lab.engine.compiler.policy import usable_cores

    cores = usable_cores()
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
        if (out / "grades.csv").exists():
            say(printable(f"Until it ends, the marks and pages in {out} are an earlier run's."))
        sys.exit(130)
    if kept:
        say(f"Kept {kept:,} results from an earlier run, since nothing about them has changed.")
    return [(submission, results[position]) for position, submission in enumerate(found)]
