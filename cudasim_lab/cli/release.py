"""`cudasim-lab release`: generate exercises/ from solutions/."""

from pathlib import Path
from typing import Annotated

import typer

from cudasim_lab.cli.assignments import reporting_errors
from cudasim_lab.cli.messages import fail, say


def release(
    assignments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...", help="Such as 04_vector_add. By default, all that have checks."
        ),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and fail if anything is out of date.")
    ] = False,
) -> None:
    """Generate the notebooks in exercises/ from those in solutions/.

    Both get nbgrader's metadata.
    """
    from cudasim_lab.grading.formats.release import drafts, generate, is_left_over, strays

    course = Path.cwd()
    with reporting_errors():
        files = dict(generate(course, [Path(name).stem for name in assignments or []]))
        stale = [
            path
            for path, text in files.items()
            if not path.is_file() or path.read_text("utf-8", "replace") != text
        ]
        doubtful = [] if assignments else strays(course)
        left_over = [path for path in doubtful if is_left_over(course, path)]

        def name(path: Path) -> str:
            return path.relative_to(course).as_posix()

        for path in [] if assignments else drafts(course):
            say(f"Skipped {name(path)}, which has no exercises/checks/{path.stem}.py")
        for path in (path for path in doubtful if path not in left_over):
            say(f"warning: students will get {name(path)}, which has no checks; is it a draft?")
        if check and (stale or left_over):
            names = ", ".join(map(name, [*stale, *left_over]))
            fail(f"out of date: {names}\nhelp: run `cudasim-lab release`")
        for path in stale:
            path.parent.mkdir(exist_ok=True)
            path.write_text(files[path], encoding="utf-8", newline="\n")
            print(f"Wrote {name(path)}")
        for path in left_over:
            # It may be the only copy that is left.
            (withdrawn := course / "solutions" / "withdrawn").mkdir(exist_ok=True)
            moved = path.replace(withdrawn / path.name)
            print(f"Moved {name(path)} to {name(moved)}, since its solution has been deleted")
    if not stale and not left_over:
        print("The exercises are up to date.")
