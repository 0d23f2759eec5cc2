"""Tries one answer on every size of its exercise, and gives the verdict."""

import hashlib
from dataclasses import replace

import numpy as np

from ..errors import Failure, GradingError
from .answers import Answers, Compiled, Conditions
from .exercises import Exercise, declaration_error
from .trial import Trial, on_the_host
from .verdict import Verdict

SCHEDULES = 3
_LONGEST_EXPLANATION = 4000
_WRONG_RESULTS = ("wrong-result", "never-written", "wrong-output")
_WHATEVER_THE_SIZE = ("missing", "not-defined", "not-a-kernel", "does-not-compile")


def judge(exercise: Exercise, answers: Answers, seed: object = None) -> Verdict:
    """The same `seed` gives the same inputs and schedules. None gives fresh ones."""
    # Hashed, since host code sees its inputs and must learn nothing of other exercises' from them.
    digest = hashlib.sha256(f"{seed} {exercise.name}".encode()).digest()
    rng = np.random.default_rng(None if seed is None else list(digest))
    passed = Verdict(exercise.name, exercise.points, hints=exercise.hints)
    compiled: dict[object, Compiled] = {}
    try:
        for size in exercise.sizes:
            trials = []
            for schedule in (0, *rng.integers(1, 10_000, SCHEDULES - 1).tolist()):
                conditions = Conditions(schedule, exercise.gpus, exercise.steps)
                trials.append(trial := Trial(exercise, answers, rng, conditions, compiled))
                _run(exercise, trial, size)
                if not trial.launches:  # then there is no schedule to vary
                    break
        # Counters are those of the first schedule, which is the one that students see.
        trial = trials[0]
        if trial._calls and trial._expectations:
            _require_kernels_to_matter(exercise, trial._dry_twin(rng), size)
        trial._judge_method()
    except Failure as failure:
        return _failed(passed, failure, exercise.describe(size), trial, answers)
    return passed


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
    except Failure as failure:
        if failure.fault == "on-the-host":
            raise
    else:
        raise on_the_host("the result is the same when the kernels do nothing")


def _failed(
    passed: Verdict, failure: Failure, size: str, trial: Trial, answers: Answers
) -> Verdict:
    if answers.is_blank(passed.name):
        advice = "put your code in place of `YOUR CODE HERE` and any `raise` below it"
        return replace(passed, fault="not-started", explanation=f"help: {advice}")
    case = [size] * bool(size and failure.fault not in _WHATEVER_THE_SIZE)
    if trial.launches:
        launch = next((each for each in trial.launches if each.findings), trial.launches[-1])
        if launch.findings or len({each.name for each in trial.launches}) == 1:
            case.append(f"launched as {launch.name}{launch.config}")
        if schedule := trial._conditions.schedule:
            case.append(f"schedule {schedule}")
    explanation = failure.explanation
    if failure.fault in _WRONG_RESULTS:
        explanation = "\n\n".join([explanation, *trial._clues()[:1]])
    elif failure.fault == "runaway":
        explanation += "\nnote: a check has its own limit, which `lab.limits` does not change"
    return replace(
        passed,
        fault=failure.fault,
        case=", ".join(case),
        explanation=explanation[:_LONGEST_EXPLANATION],
        picture=failure.picture,
        _replay=failure.replay or (trial._history[-1][1] if trial._history else None),
    )
