"""Builds an autograder for Gradescope and, run as a program, is that autograder.

The zip carries this very package, without the course, so Gradescope marks as its maker does.
"""

import json
import os
import subprocess
import sys
import threading
import time
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from ...cpp.compiler import toolchain
from ...locations import PACKAGE
from ..classroom import submissions
from ..classroom.marking import Result, best, build_ahead, mark, prepared
from ..isolation.clock import Deadline
from ..isolation.sandbox import Confinement, Sandbox
from ..judging.exercises import Exercise, load
from ..judging.judge import failure
from ..judging.verdict import Verdict

_HERE = Path(__file__).resolve().parent
_PRIVATE = "private"
_NOT_NEEDED = ("jupyterlab", "nbval", "pytest")
_USER = "nobody"
# Of Gradescope's time limit: when the checks aim to end, and when they are ended.
_AIM, _STOP = 0.8, 0.9


def build(
    target: Path,
    checks: Sequence[Path],
    seed: str,
    seconds: float,
    megabytes: int,
    minutes: float,
    cpp: bool,
) -> None:
    requirements = [
        line.partition(";")[0]
        for line in metadata.requires("cudasim-lab") or []
        if not line.startswith(_NOT_NEEDED) and ("extra" not in line or (cpp and "cpp" in line))
    ]
    names = [path.name for path in checks]
    settings = {"checks": names, "seed": seed, "seconds": seconds, "megabytes": megabytes}
    settings["minutes"] = minutes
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


class _Report:
    """Keeps results.json whole and up to date, so that grading can be ended at any moment."""

    def __init__(self, path: Path, exercises: Sequence[Exercise]) -> None:
        self._path, self._exercises = path, exercises
        self._found: dict[str, list[Verdict]] = {each.name: [] for each in exercises}
        self._write_so_far()

    def add(self, verdict: Verdict) -> None:
        self._found[verdict.name].append(verdict)
        self._write_so_far()

    def _write_so_far(self) -> None:
        late = "the time limit came before this could be checked\nhelp: remove any code that hangs"
        verdicts = [
            best(each, self._found[each.name] or [failure(each, "out-of-time", late)])
            for each in self._exercises
        ]
        self.write(Result(verdicts))

    def write(self, result: Result) -> None:
        draft = self._path.with_suffix(".draft")
        draft.write_text(json.dumps(results(result, self._exercises), indent=1), "utf-8")
        draft.replace(self._path)


def _stop_at_once() -> None:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    os._exit(0)


def _grade(root: Path, started: float) -> None:
    private, out = root / "source" / _PRIVATE, root / "results"
    settings = json.loads((private / "settings.json").read_bytes())
    exercises = [each for name in settings["checks"] for each in load(private / name)]
    out.mkdir(exist_ok=True)
    report = _Report(out / "results.json", exercises)

    def seconds_until(share: float) -> float:
        return started + share * 60 * settings["minutes"] - time.time()

    watchdog = threading.Timer(seconds_until(_STOP), _stop_at_once)
    watchdog.daemon = True
    watchdog.start()

    submission = submissions.of_folder(root / "submission")
    confinement = Confinement((private, out), settings["seconds"], settings["megabytes"])
    confinement = prepared(confinement, [submission]).strongest()
    if not confinement.bubblewrap and os.geteuid() == 0:
        confinement = _as_another_user(confinement, [private, out])
    with Sandbox(confinement) as sandbox:

        def attempt(chosen: Sequence[Exercise]) -> Result:
            deadline = Deadline(seconds_until(_AIM))
            return mark(submission, chosen, sandbox, settings["seed"], deadline, report.add)

        result = attempt(exercises)
        # What the others have left of their shares goes to those that used all of theirs.
        cut = {verdict.name for verdict in result.verdicts if verdict.fault == "out-of-time"}
        if cut:
            again = {v.name: v for v in attempt([e for e in exercises if e.name in cut]).verdicts}
            result = replace(result, verdicts=[again.get(v.name, v) for v in result.verdicts])
        report.write(result)
    print(confinement.describe())


if __name__ == "__main__":
    if sys.argv[1:]:
        _grade(Path(sys.argv[1]), float(sys.argv[2]))
    else:
        build_ahead(with_cpp=True)
