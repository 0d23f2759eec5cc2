"""Marks one submission. This process runs the checks, and never any of the student's code."""

import _thread
import itertools
import json
import signal
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

from ... import cpp
from ...engine.build import load_engine
from ..errors import Failure, GradingError
from ..isolation.clock import TICK, Allowance, Deadline
from ..isolation.remote import Remote
from ..isolation.sandbox import Confinement, Sandbox
from ..judging.exercises import Exercise
from ..judging.judge import failure, judge
from ..judging.verdict import Verdict
from ..notebooks import defines
from .submissions import Submission
from .workspace import Workspace

FORMAT = 2
_SIMULATING_SECONDS = 30  # that a check gets on top of a cell's time
_TIMEOUTS = ("timeout", "out-of-time")


@dataclass(frozen=True)
class Result:
    """If there is a `reason` why it could not be graded, it has no verdicts and no total."""

    verdicts: list[Verdict] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # with cells and files
    reason: str = ""
    timed_out: bool = False  # whether points may have been lost to a time limit
    is_unanswered: bool = False  # whether the reason is only that nothing in it is an answer

    @property
    def total(self) -> float | None:
        return None if self.reason else sum(verdict.score for verdict in self.verdicts)

    def to_json(self, fingerprint: str) -> str:
        header = {"format": FORMAT, "fingerprint": fingerprint}
        verdicts = [verdict._stored() for verdict in self.verdicts]
        rest = {"verdicts": verdicts, "problems": self.problems, "timed_out": self.timed_out}
        return json.dumps(header | rest, indent=1)

    @classmethod
    def from_json(cls, text: str, fingerprint: str) -> Self | None:
        """None unless it is whole, and of the same files, checks and settings."""
        try:
            stored = json.loads(text)
            if stored["format"] not in (1, FORMAT) or stored["fingerprint"] != fingerprint:
                return None
            verdicts = [Verdict(**verdict) for verdict in stored["verdicts"]]
            return cls(verdicts, stored["problems"], timed_out=stored.get("timed_out", False))
        except (ValueError, KeyError, TypeError):
            return None


def answered(submissions: Sequence[Submission], course: dict[str, list[Exercise]]) -> list[str]:
    """The assignments that these are answers to. A stray file or a chance name adds none."""
    votes: Counter[str] = Counter()
    for submission in submissions:
        text = Workspace(submission).text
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
    texts = [Workspace(each).text for each in submissions]
    build_ahead(with_cpp=any("__global__" in text for text in texts))
    plots = any("matplotlib" in text or "lab.views" in text for text in texts)
    return replace(confinement, modules=("matplotlib.pyplot",) * (plots and len(submissions) > 1))


def mark(
    submission: Submission,
    exercises: Sequence[Exercise],
    sandbox: Sandbox,
    seed: object,
    deadline: Deadline | None = None,
    on_verdict: Callable[[Verdict], object] = lambda verdict: None,
) -> Result:
    """Each file is run by itself. If several answer an exercise, the best counts."""
    names, deadline = [exercise.name for exercise in exercises], deadline or Deadline()
    workspace = Workspace(submission)
    found: dict[str, list[Verdict]] = {name: [] for name in names}
    problems, timed_out = list(submission.unreadable), False
    wanted = [[e for e in exercises if workspace.may_answer(p, e.name)] for p in workspace.programs]
    left = sum(map(len, wanted))
    try:
        for program, its_exercises in zip(workspace.programs, wanted, strict=True):
            remote = Remote(sandbox, program.path, program.cells, workspace.files, names, deadline)
            with closing(remote):
                for exercise in its_exercises:
                    if not any(found[exercise.name]):
                        cut_off = partial(deadline.share, left)
                        for verdict in _verdicts(exercise, remote, sandbox, seed, cut_off):
                            found[exercise.name].append(verdict)
                            on_verdict(verdict)
                    left -= 1
            problems += remote.problems
            timed_out |= remote.has_timed_out
    except GradingError as error:
        return Result(problems=problems, reason=str(error))

    if submission.unreadable and not all(found.values()):  # the rest may be in that file
        return Result(problems=problems, reason=submission.unreadable[0])
    if not submission.files:
        others = f", only {', '.join(submission.ignored[:3])}" * bool(submission.ignored)
        return Result(reason=f"there is no notebook, .py or .cu file{others}")
    if not any(found.values()):
        files = ", ".join(list(submission.files)[:3])
        reason = f"no answer, such as `{names[0]}`, is defined in {files}"
        return Result([], problems, reason, is_unanswered=True)
    verdicts = [best(each, found[each.name]) for each in exercises]
    timed_out |= any(v.fault in _TIMEOUTS for tried in found.values() for v in tried)
    return Result(verdicts, list(dict.fromkeys(problems)), "", timed_out and not all(verdicts))


def best(exercise: Exercise, verdicts: list[Verdict]) -> Verdict:
    missing = failure(exercise, "missing", f"there is no function called `{exercise.name}`")
    order = ["passed", "partly passed", "failed", "not started", "not found"]
    return min([*verdicts, missing], key=lambda each: (-each.score, order.index(each.status)))


def _verdicts(
    exercise: Exercise, remote: Remote, sandbox: Sandbox, seed: object, cut_off: Callable[[], float]
) -> Iterator[Verdict]:
    """On each definition that counts, until one passes."""
    for number in itertools.count():
        remote.load()
        try:
            if number >= len(places := remote.places(exercise.name)):
                return
            remote.restore(exercise.name, number)
        except Failure as error:
            yield failure(exercise, error.fault, error.explanation)
            return
        time = sandbox.allow(sandbox.confinement.seconds + _SIMULATING_SECONDS, cut_off())
        yield (verdict := replace(_judge(exercise, remote, seed, time), cell=places[number]))
        if verdict or number + 1 == len(places):
            return


def _judge(exercise: Exercise, remote: Remote, seed: object, time: Allowance) -> Verdict:
    try:
        with _time_limit(time):
            return replace(judge(exercise, remote, seed), _replay=None)
    except _OutOfTime:
        remote.close()
        fault = "out-of-time" if time.is_cut_short else "timeout"
        return failure(exercise, fault, f"its check did not finish in {time}")


class _OutOfTime(BaseException):
    pass


@contextmanager
def _time_limit(time: Allowance) -> Iterator[None]:
    """The engine returns to Python between slices, so a signal's handler can stop a launch."""

    def expire(*_: object) -> None:
        raise _OutOfTime

    if sys.platform == "win32":
        number = signal.SIGBREAK
    else:
        number = signal.SIGALRM
    before, done = signal.signal(number, expire), threading.Event()

    def watch() -> None:
        while not done.wait(TICK):
            if time.is_over:
                _thread.interrupt_main(number)
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        signal.signal(number, before)
