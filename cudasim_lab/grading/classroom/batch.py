"""Marks a class in parallel, keeping each result as it comes so that a run can be resumed."""

import hashlib
import multiprocessing
import re
import secrets
import signal
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from ...locations import PACKAGE
from ..isolation.sandbox import Confinement, Sandbox
from ..judging.exercises import Exercise, load
from .marking import Result, mark
from .submissions import Submission

SEED_FILE = ".grading-seed"


@dataclass(frozen=True)
class Plan:
    checks: tuple[Path, ...]  # a file for each assignment
    seed: str
    confinement: Confinement

    @property
    def exercises(self) -> list[Exercise]:
        return [exercise for path in self.checks for exercise in load(path)]

    @cached_property
    def _digest(self) -> bytes:
        code = [path.read_bytes() for path in (*self.checks, *sorted(PACKAGE.rglob("*.py")))]
        limits = self.confinement
        settings = self.seed, limits.seconds, limits.megabytes, bool(limits.bubblewrap)
        return hashlib.sha256(repr((code, settings)).encode()).digest()

    def fingerprint(self, submission: Submission) -> str:
        """Differs whenever the result could."""
        return hashlib.sha256(self._digest + repr(submission).encode()).hexdigest()


def private_seed(course: Path) -> str:
    """Made at random the first time, and the same from then on."""
    path = course / SEED_FILE
    if not path.is_file() or not path.read_bytes().strip():
        path.touch(0o600)
        path.write_text(secrets.token_hex(16), encoding="utf-8")
    return path.read_text(encoding="utf-8").strip()


def file_stems(submissions: Sequence[Submission]) -> list[str]:
    """A name for each student's files that is safe on any system, and is theirs alone."""
    stems: dict[str, str] = {}
    for submission in submissions:
        stem = re.sub(r"[^\w-]+", "_", submission.student).strip("_-")[:60] or "student"
        stem += "_" * bool(re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", stem, re.I))  # Windows
        if stem.casefold() in stems:
            stem += "_" + hashlib.sha256(repr(submission).encode()).hexdigest()[:8]
        stems[stem.casefold()] = stem
    return list(stems.values())


def mark_all(
    plan: Plan, submissions: Sequence[Submission], store: Path, jobs: int
) -> Generator[tuple[int, Result, bool], None, None]:
    """Each submission's position and result, as they come, and whether it was in `store`."""
    store.mkdir(parents=True, exist_ok=True)
    paths = [store / f"{stem}.json" for stem in file_stems(submissions)]
    pending = {}
    for position, (submission, path) in enumerate(zip(submissions, paths, strict=True)):
        text = path.read_text("utf-8", "replace") if path.is_file() else ""
        result = Result.from_json(text, plan.fingerprint(submission))
        # A time limit is the one thing that another run might not meet.
        if result and not result.timed_out:
            yield position, result, True
        else:
            pending[position] = submission
    for position, result in _in_parallel(plan, pending, jobs):
        if not result.reason:  # by the next run, that may have been put right
            text = result.to_json(plan.fingerprint(submissions[position]))
            paths[position].write_text(text, encoding="utf-8")
        yield position, result, False


def _in_parallel(
    plan: Plan, submissions: dict[int, Submission], jobs: int
) -> Iterator[tuple[int, Result]]:
    """Not a pool from the standard library, in which one worker's crash ends all the work."""
    context, waiting = multiprocessing.get_context("spawn"), list(submissions)
    workers: dict[Any, Any] = {}
    busy: dict[Any, int] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                if (pipe := next((each for each in workers if each not in busy), None)) is None:
                    pipe, theirs = context.Pipe()
                    workers[pipe] = context.Process(target=_work, args=(plan, theirs), daemon=True)
                    workers[pipe].start()
                    theirs.close()
                busy[pipe] = waiting.pop(0)
                with suppress(OSError):  # if it has gone, receiving will say so
                    pipe.send(submissions[busy[pipe]])
            finished: list[Any] = wait(list(busy))
            for pipe in finished:
                try:
                    result = pipe.recv()
                except (EOFError, OSError):
                    workers.pop(pipe).join()
                    result = Result(reason="the grader itself crashed on this submission")
                yield busy.pop(pipe), result
    finally:
        for pipe, worker in workers.items():
            pipe.close()
            if pipe in busy:
                worker.terminate()
        for worker in workers.values():
            worker.join()


def _work(plan: Plan, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process to act on
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Sandbox(plan.confinement) as sandbox, suppress(EOFError, ConnectionError):
        exercises = plan.exercises
        while True:
            pipe.send(mark(pipe.recv(), exercises, sandbox, plan.seed))
