"""`cudasim-lab release`: generate exercises/ from solutions/."""

from pathlib import Path
from typing import Annotated

import typer

from cudasim_lab.cli.assignments import reporting_errors
from cudasim_lab.cli.messages import fail


def release(
    assignments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Such as 04_vector_add. All, if left out."),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and fail if anything is out of date.")
    ] = False,
) -> None:
    """Generate the notebooks in exercises/ from those in solutions/.

    Both get nbgrader's metadata.
    """
    from cudasim_lab.grading.formats.release import generate

    course = Path.cwd()
    with reporting_errors():
        files = dict(generate(course, [Path(name).stem for name in assignments or []]))
        stale = [
            path
            for path, text in files.items()
            if not path.is_file() or path.read_text("utf-8", "replace") != text
        ]
        names = [path.relative_to(course).as_posix() for path in stale]
        if check and stale:
            fail(f"out of date: {', '.join(names)}\nhelp: run `cudasim-lab release`")
        for path, name in zip(stale, names, strict=True):
            path.parent.mkdir(exist_ok=True)
            path.write_text(files[path], encoding="utf-8", newline="\n")
            print(f"Wrote {name}")
    if not stale:
        print("The exercises are up to date.")
