"""Builds an autograder for Gradescope and, run as a program, is that autograder.

The zip carries this very package, without the course, so Gradescope marks as its maker does.
"""

import json
import os
import subprocess
import sys
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from ...cpp.compiler import toolchain
from ...locations import PACKAGE
from ..classroom import submissions
from ..classroom.marking import Result, build_ahead, mark, prepared
from ..isolation.sandbox import Confinement, Sandbox
from ..judging.exercises import Exercise, load

_HERE = Path(__file__).resolve().parent
_PRIVATE = "private"
_NOT_NEEDED = ("jupyterlab", "nbval", "pytest")
_USER = "nobody"


def build(
    target: Path, checks: Sequence[Path], seed: str, seconds: float, megabytes: int, cpp: bool
) -> None:
    requirements = [
        line.partition(";")[0]
        for line in metadata.requires("cudasim-lab") or []
        if not line.startswith(_NOT_NEEDED) and ("extra" not in line or (cpp and "cpp" in line))
    ]
    names = [path.name for path in checks]
    settings = {"checks": names, "seed": seed, "seconds": seconds, "megabytes": megabytes}
    files = {
        "requirements.txt": "\n".join(requirements).encode() + b"\n",
        f"{_PRIVATE}/settings.json": json.dumps(settings).encode(),
        **{f"{_PRIVATE}/{path.name}": path.read_bytes() for path in checks},
    }
    for path in sorted(PACKAGE.rglob("*")):
        name = path.relative_to(PACKAGE.parent)
        if path.is_file() and not {"_materials", "__pycache__"} & set(name.parts):
            files[name.as_posix()] = path.read_bytes()
    # Git on Windows may have given the scripts line ends that bash does not take.
    scripts = {p.name: p.read_text("utf-8").encode() for p in (_HERE / "autograder").iterdir()}
    with zipfile.ZipFile(target, "w") as archive:
        for member, contents in (scripts | files).items():
            info = zipfile.ZipInfo(member)
            info.create_system = 3  # Unix, so that the mode is believed
            info.external_attr = (0o100755 if member in scripts else 0o100644) << 16
            archive.writestr(info, contents, zipfile.ZIP_DEFLATED)


def results(result: Result, exercises: Sequence[Exercise]) -> dict[str, Any]:
    """What goes in results.json. Gradescope has no way to say that there is no mark."""
    outputs = [
        "\n".join([str(v), *(f"hint: {hint}" for hint in v.hints[:1] if not v)])
        for v in result.verdicts
    ]
    excuse = f"This could not be graded: {result.reason}\nPut that right, and submit again."
    tests = [
        {
            "name": exercise.name,
            "score": result.verdicts[k].score if outputs else 0,
            "max_score": exercise.points,
            "status": "passed" if outputs and result.verdicts[k] else "failed",
            "output": outputs[k] if outputs else excuse,
            "visibility": "visible",
        }
        for k, exercise in enumerate(exercises)
    ]
    return {
        "output": excuse if result.reason else "\n\n".join(result.problems),
        "output_format": "text",
        "test_output_format": "text",
        "tests": tests,
    }


def _as_another_user(confinement: Confinement, secrets: Sequence[Path]) -> Confinement:
    """Bubblewrap seldom works in a container, but there this runs as root, and can do without."""
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        probe = [sys.executable, "-c", f"open({__file__!r}).close(); import psutil"]
        subprocess.run(probe, user=_USER, check=True, capture_output=True, cwd="/")
        for folder in secrets:
            folder.chmod(0o700)
        for path in toolchain.cache_folder().glob("*"):  # where more headers get precompiled
            path.chmod(0o777)
        return replace(confinement, user=_USER)
    return confinement


def _grade(root: Path) -> None:
    private, out = root / "source" / _PRIVATE, root / "results"
    settings = json.loads((private / "settings.json").read_bytes())
    exercises = [each for name in settings["checks"] for each in load(private / name)]
    submission = submissions.of_folder(root / "submission")
    out.mkdir(exist_ok=True)
    confinement = Confinement((private, out), settings["seconds"], settings["megabytes"])
    confinement = prepared(confinement, [submission]).strongest()
    if not confinement.bubblewrap and os.geteuid() == 0:
        confinement = _as_another_user(confinement, [private, out])
    with Sandbox(confinement) as sandbox:
        result = mark(submission, exercises, sandbox, settings["seed"])
    (out / "results.json").write_text(json.dumps(results(result, exercises), indent=1), "utf-8")
    print(confinement.describe())


if __name__ == "__main__":
    if sys.argv[1:]:
        _grade(Path(sys.argv[1]))
    else:
        build_ahead(with_cpp=True)
