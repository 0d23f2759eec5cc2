"""Exercises: declaring them, checking an answer, and grading a class."""

from .checking import check
from .judging.exercises import exercise
from .judging.trial import Trial
from .judging.verdict import Verdict

__all__ = ["Trial", "Verdict", "check", "exercise"]
