"""Tries one answer on every size of its exercise, and gives the verdict."""

import hashlib
from dataclasses import replace

import numpy as np

from ..errors import Failure, GradingError
from . import clues
from .answers import Answers, Compiled, Conditions
from .exercises import PARALLEL, RESULT, Exercise, declaration_error
from .trial import Trial, on_the_host
from .verdict import Verdict

SCHEDULES = 3
_LONGEST_EXPLANATION = 4000
_WRONG_RESULTS = ("wrong-result", "never-written", "wrong-output")
_WHATEVER_THE_SIZE = ("missing", "not-defined", "not-a-kernel", "does-not-compile")
_PARTS = {RESULT: "the right result", PARALLEL: "sharing out the work"}


def judge(exercise: Exercise, answers: Answers, seed: object = None) -> Verdict:
    """The same `seed` gives the same inputs and schedules. None gives fresh ones."""
    # Hashed, since host code sees its inputs and must learn nothing of other exercises' from them.
    digest = hashlib.sha256(f"{seed} {exercise.name}".encode()).digest()
    rng = np.random.default_rng(None if seed is None else list(digest))
    passed = Verdict(exercise.name, exercise.points, hints=exercise.hints)
    compiled: dict[object, Compiled] = {}
    passed_with = ""  # the last size at which it was right
    try:
        for size in exercise.sizes:
            trials = []
            for schedule in (0, *rng.integers(1, 10_000, SCHEDULES - 1).tolist()):
                conditions = Conditions(schedule, exercise.gpus, exercise.steps)
                trials.append(trial := Trial(exercise, answers, rng, conditions, compiled))
                _run(exercise, trial, size)
                if size is not exercise.sizes[-1]:
                    trial._refuse_to_go_on_serially()
                if not trial.launches:  # then there is no schedule to vary
                    break
            passed_with = exercise.describe(size)
        # Counters are those of the first schedule, which is the one that students see.
        trial = trials[0]
        if trial._calls and trial._expectations:
            _require_kernels_to_matter(exercise, trial._dry_twin(rng), size)
        shortcomings = trial._shortcomings()
    except Failure as error:
        cause = _reworded(error, trial, passed_with)
        return _failed(passed, cause, exercise.describe(size), trial, answers)
    if not shortcomings:
        return passed
    cause, earned = _in_part(exercise, shortcomings)
    return _failed(replace(passed, earned=earned), cause, passed_with, trial, answers)


def failure(exercise: Exercise, fault: str, explanation: str) -> Verdict:
    """The verdict on an answer that could not be tried."""
    return Verdict(exercise.name, exercise.points, fault, "", explanation, hints=exercise.hints)


def _in_part(exercise: Exercise, shortcomings: dict[str, Failure]) -> tuple[Failure, float]:
    """What a right result earns. A demand that has no points of its own must be met for any."""
    for name, each in shortcomings.items():
        if name not in exercise.parts:
            return each, 0
    kept = {name: points for name, points in exercise.parts.items() if name not in shortcomings}
    gains = (f"{points:g} for {_PARTS.get(name, f'`{name}`')}" for name, points in kept.items())
    explanation = "\n\n".join(each.explanation for each in shortcomings.values())
    fault = next(iter(shortcomings.values())).fault
    earned = round(sum(kept.values()), 9)
    return Failure(fault, f"points: {', '.join(gains)}\n{explanation}"), earned


def _reworded(cause: Failure, trial: Trial, passed_with: str) -> Failure:
    for launch in trial.launches if cause.fault == "runaway" else ():
        for finding in launch.findings:
            if finding.kind == "runaway":
                return Failure(*clues.too_much_work(launch, finding, passed_with))
    return cause


def _run(exercise: Exercise, trial: Trial, size: tuple[object, ...]) -> None:
    try:
        exercise.declaration(trial, *size)
    except Failure:
        raise
    except Exception as error:
        if trial._surprise and not isinstance(error, GradingError):
            # Such as `total, count = trial.call(x)`, when the answer returns a single value.
            raise Failure("wrong-result", f"{trial._surprise}: {error}") from None
        raise declaration_error(exercise.declaration.__code__.co_filename, error) from None
    if not trial._expectations + trial._requirements:
        raise GradingError(f"the check of `{exercise.name}` expects nothing, so it cannot fail")


def _require_kernels_to_matter(exercise: Exercise, dry: Trial, size: tuple[object, ...]) -> None:
    """Host code must go wrong when its launches do nothing."""
    try:
        _run(exercise, dry, size)
    except Failure as cause:
        if cause.fault == "on-the-host":
            raise
    else:
        raise on_the_host("the result is the same when the kernels do nothing")


def _failed(passed: Verdict, cause: Failure, size: str, trial: Trial, answers: Answers) -> Verdict:
    if answers.is_blank(passed.name):
        advice = "put your code in place of `YOUR CODE HERE` and any `raise` below it"
        return replace(passed, fault="not-started", explanation=f"help: {advice}")
    case = [size] * bool(size and cause.fault not in _WHATEVER_THE_SIZE)
    if trial.launches:
        launch = next((each for each in trial.launches if each.findings), trial.launches[-1])
        if launch.findings or len({each.name for each in trial.launches}) == 1:
            case.append(f"launched as {launch.name}{launch.config}")
        if schedule := trial._conditions.schedule:
            case.append(f"schedule {schedule}")
    explanation = cause.explanation
    if cause.fault in _WRONG_RESULTS:
        explanation = "\n\n".join([explanation, *trial._clues()[:1]])
    return replace(
        passed,
        fault=cause.fault,
        case=", ".join(case),
        explanation=explanation[:_LONGEST_EXPLANATION],
        picture=cause.picture,
        _replay=cause.replay or (trial._history[-1][1] if trial._history else None),
    )
