"""Marks one submission. This process runs the checks, and never any of the student's code."""

import _thread
import json
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Self

from ... import cpp
from ...engine.build import load_engine
from ..errors import GradingError
from ..isolation.remote import Remote
from ..isolation.sandbox import Confinement, Sandbox
from ..judging.exercises import Exercise
from ..judging.judge import judge
from ..judging.verdict import Verdict
from ..notebooks import Cell, defines
from .submissions import Submission

FORMAT = 1
_SIMULATING_SECONDS = 30  # that a check gets on top of a cell's time


@dataclass(frozen=True)
class Result:
    """If there is a `reason` why it could not be graded, it has no verdicts and no total."""

    verdicts: list[Verdict] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # with cells and files
    reason: str = ""

    @property
    def total(self) -> float | None:
        return None if self.reason else sum(verdict.score for verdict in self.verdicts)

    def to_json(self, fingerprint: str) -> str:
        header = {"format": FORMAT, "fingerprint": fingerprint}
        verdicts = [verdict._stored() for verdict in self.verdicts]
        return json.dumps(header | {"verdicts": verdicts, "problems": self.problems}, indent=1)

    @classmethod
    def from_json(cls, text: str, fingerprint: str) -> Self | None:
        """None unless it is whole, and of the same files, checks and settings."""
        try:
            stored = json.loads(text)
            if (stored["format"], stored["fingerprint"]) != (FORMAT, fingerprint):
                return None
            verdicts = [Verdict(**verdict) for verdict in stored["verdicts"]]
            return cls(verdicts, stored["problems"])
        except (ValueError, KeyError, TypeError):
            return None


def _text(cells: list[Cell]) -> str:
    return "\n".join(cell.source for cell in cells)


def answered(submissions: Sequence[Submission], course: dict[str, list[Exercise]]) -> list[str]:
    """The assignments that these are answers to. A stray file or a chance name adds none."""
    votes: Counter[str] = Counter()
    for submission in submissions:
        text = "\n".join(map(_text, submission.files.values()))
        shares = {
            assignment: sum(defines(text, each.name) for each in exercises) / len(exercises)
            for assignment, exercises in course.items()
        }
        enough = min(max(shares.values(), default=0), 0.5)
        votes.update(name for name, share in shares.items() if share and share >= enough)
    return [name for name in course if votes[name] and 2 * votes[name] >= max(votes.values())]


def build_ahead(with_cpp: bool) -> None:
    load_engine()
    if with_cpp and cpp.toolchain.is_installed():
        cpp.compile("__global__ void nothing() {}")


def prepared(confinement: Confinement, submissions: Sequence[Submission]) -> Confinement:
    """Build here what children would each have to, and name what they should import early."""
    cells = [cell for each in submissions for cells in each.files.values() for cell in cells]
    build_ahead(with_cpp=any("__global__" in cell.source for cell in cells))
    plots = any("matplotlib" in cell.source or "lab.views" in cell.source for cell in cells)
    return replace(confinement, modules=("matplotlib.pyplot",) * (plots and len(submissions) > 1))


def mark(
    submission: Submission, exercises: Sequence[Exercise], sandbox: Sandbox, seed: object
) -> Result:
    """Each file is run by itself. If several answer an exercise, the best counts."""
    names = [exercise.name for exercise in exercises]
    helpers = {
        PurePosixPath(name).name: _text(cells)
        for name, cells in submission.files.items()
        if name.endswith(".py") and ":" not in name
    }
    found: dict[str, list[Verdict]] = {name: [] for name in names}
    problems = list(submission.unreadable)
    try:
        for cells in submission.files.values():
            text = _text(cells)
            unsolved = [each for each in exercises if not any(found[each.name])]
            if not (wanted := [each for each in unsolved if defines(text, each.name)]):
                continue
            with closing(Remote(sandbox, cells, helpers, names)) as remote:
                for exercise in wanted:
                    remote.load()
                    found[exercise.name].append(_judge(exercise, remote, sandbox, seed))
                problems += remote.problems
    except GradingError as error:
        return Result(problems=problems, reason=str(error))

    if submission.unreadable and not all(found.values()):  # the rest may be in that file
        return Result(problems=problems, reason=submission.unreadable[0])
    if not submission.files:
        others = f", only {', '.join(submission.ignored[:3])}" * bool(submission.ignored)
        return Result(reason=f"there is no notebook, .py or .cu file{others}")
    if not any(found.values()):
        files = ", ".join(list(submission.files)[:3])
        return Result(reason=f"no answer, such as `{names[0]}`, is defined in {files}")
    return Result([_best(each, found[each.name]) for each in exercises], problems)


def _best(exercise: Exercise, verdicts: list[Verdict]) -> Verdict:
    missing = _failure(exercise, "missing", f"there is no function called `{exercise.name}`")
    order = ["passed", "failed", "not started", "not found"]
    return min([*verdicts, missing], key=lambda verdict: order.index(verdict.status))


def _failure(exercise: Exercise, fault: str, explanation: str) -> Verdict:
    return Verdict(exercise.name, exercise.points, fault, "", explanation, hints=exercise.hints)


def _judge(exercise: Exercise, remote: Remote, sandbox: Sandbox, seed: object) -> Verdict:
    seconds = sandbox.confinement.seconds + _SIMULATING_SECONDS
    try:
        with _time_limit(seconds):
            return replace(judge(exercise, remote, seed), _replay=None)
    except _OutOfTime:
        remote.close()
        return _failure(exercise, "timeout", f"its check did not finish in {seconds:g} s")


class _OutOfTime(BaseException):
    pass


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """The engine returns to Python between slices, so a signal's handler can stop a launch."""

    def expire(*_: object) -> None:
        raise _OutOfTime

    if sys.platform == "win32":
        number = signal.SIGBREAK
    else:
        number = signal.SIGALRM
    before = signal.signal(number, expire)
    timer = threading.Timer(seconds, _thread.interrupt_main, [number])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        signal.signal(number, before)
