"""Declaring exercises, and finding their declarations."""

import difflib
import inspect
import linecache
import math
import traceback
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from ...locations import ORIGINALS
from ..errors import GradingError

FORMAT = 1
KINDS = ("write", "fix", "tune", "predict")
_COLUMNS = ("student", "status", "total", "possible")
RESULT, PARALLEL = "result", "parallel"  # beside budgets, the parts that can have points
CHECKS = Path("exercises", "checks")


@dataclass(frozen=True)
class Exercise:
    declaration: Callable[..., object]
    kind: str
    sizes: tuple[tuple[Any, ...], ...]
    parts: Mapping[str, float]  # the points for the result, and for whatever has its own
    hints: tuple[str, ...]
    parallel: bool
    gpus: int
    steps: int

    @property
    def name(self) -> str:
        return self.declaration.__name__

    @property
    def points(self) -> float:
        return round(sum(self.parts.values()), 9)  # 0.7 + 0.1 is not quite 0.8

    def describe(self, size: tuple[Any, ...]) -> str:
        """Such as `rows = 3, columns = 5`."""
        names = list(inspect.signature(self.declaration).parameters)[1:]
        return ", ".join(f"{name} = {value}" for name, value in zip(names, size, strict=False))


def exercise(
    kind: str,
    *,
    sizes: Iterable[Any] = ((),),
    points: float | Mapping[str, float] = 1,
    hints: Sequence[str] = (),
    parallel: bool = True,
    gpus: int = 1,
    steps: int = 20_000_000,
) -> Callable[[Callable[..., object]], Exercise]:
    """Declare the exercise whose answer has the decorated function's name.

    The function is called with a `Trial` and each of the `sizes`, which go from small to large.
    `points` may be in parts, as in `{"result": 2, "bank_conflicts": 1}`.
    """
    cases = tuple(size if isinstance(size, tuple) else (size,) for size in sizes)
    if kind not in KINDS:
        raise GradingError(f'write `@exercise("write", ...)`, with one of {", ".join(KINDS)}')
    if not cases:
        raise GradingError("`sizes` is empty, so nothing would be tried")
    parts = dict(points) if isinstance(points, Mapping) else {RESULT: points}
    for part in parts.values():
        if not isinstance(part, int | float) or not 0 <= part < math.inf:
            raise GradingError(f"`points` is a number from 0 up, not {part!r}")
    if RESULT not in parts:
        raise GradingError(f'`points` in parts must have those for a right "{RESULT}", if only 0')
    if isinstance(hints, str):
        raise GradingError("`hints` is a list of strings")

    def declare(declaration: Callable[..., object]) -> Exercise:
        if (name := declaration.__name__) in _COLUMNS:
            raise GradingError(f"grades.csv has its own column called `{name}`: use another name")
        for size in cases:
            inspect.signature(declaration).bind("trial", *size)
        return Exercise(declaration, kind, cases, parts, tuple(hints), parallel, gpus, steps)

    return declare


def load(path: Path) -> list[Exercise]:
    """One assignment's exercises, in the order in which its file declares them."""
    return _load(path, path.read_bytes())


@lru_cache(maxsize=64)
def _load(path: Path, source: bytes) -> list[Exercise]:
    namespace: dict[str, Any] = {"__name__": path.stem, "__file__": str(path)}
    linecache.checkcache(str(path))
    try:
        exec(compile(decode_source(source), str(path), "exec", dont_inherit=True), namespace)
    except Exception as error:
        raise declaration_error(str(path), error) from None
    if (version := namespace.get("FORMAT")) != FORMAT:
        if version is None:
            raise GradingError(f"{path} must say which format it is in: add `FORMAT = {FORMAT}`")
        raise GradingError(f"{path} is in format {version!r}, which needs a later cudasim-lab")
    return [value for value in namespace.values() if isinstance(value, Exercise)]


def declaration_error(path: str, error: Exception) -> GradingError:
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
    where = f"{path}, line {lines[-1]}" if lines else path
    return GradingError(f"the check itself is at fault ({where}): {type(error).__name__}: {error}")


def assignment_files(folder: Path) -> dict[str, Path]:
    """The files of declarations in `folder`, by the name of their assignment."""
    paths = sorted(folder.glob("[!_.]*.py"))
    return {path.stem: path for path in paths if b"cudasim_lab" in path.read_bytes()}


def load_course(folder: Path) -> dict[str, list[Exercise]]:
    """Every assignment that `folder` declares."""
    course = {name: load(path) for name, path in assignment_files(folder).items()}
    homes: dict[str, str] = {}
    for assignment, exercises in course.items():
        for each in exercises:
            if homes.setdefault(each.name, assignment) != assignment:
                raise GradingError(
                    f"both {homes[each.name]}.py and {assignment}.py declare `{each.name}`, "
                    "and answers are found by name\nhelp: rename one of them"
                )
    return {name: exercises for name, exercises in course.items() if exercises}


def named(name: str, assignments: Collection[str]) -> str:
    """The assignment that a user means by its name, its file's, or the start of either."""
    name = Path(name).stem
    matches = [name] if name in assignments else [a for a in assignments if a.startswith(name)]
    if len(matches) != 1:
        raise GradingError(
            f"there is no assignment called {name}\n"
            f"help: add {CHECKS.as_posix()}/{name}.py, or choose from {', '.join(assignments)}"
        )
    return matches[0]


def check_folders(start: Path) -> list[Path]:
    """Where the checks for a notebook in the folder `start` may be, nearest first."""
    courses = [start, *start.parents, ORIGINALS]
    folders = dict.fromkeys([start / CHECKS.name, *(course / CHECKS for course in courses)])
    return [folder for folder in folders if assignment_files(folder)]


def find(name: str, start: Path) -> Exercise:
    paths = [path for folder in check_folders(start) for path in assignment_files(folder).values()]
    # Most files need not be run, and then a mistake in one of them does not matter here.
    paths.sort(key=lambda path: name.encode() not in path.read_bytes())
    names = []
    for path in paths:
        for each in load(path):
            if each.name == name:
                return each
            names.append(each.name)
    raise GradingError(undeclared(name, names, start))


def undeclared(name: str, known: Sequence[str], start: Path) -> str:
    """Why no exercise has this name: a notebook in `start` lacks its checks, or it is misspelt."""
    declared = {stem for folder in check_folders(start) for stem in assignment_files(folder)}
    similar = difflib.get_close_matches(name, known, 1)
    for path in sorted(start.glob("*.ipynb")):
        # A check that was handed out has this id, so its name is not the student's slip.
        if path.stem not in declared and f'"check_{name}"'.encode() in path.read_bytes():
            return (
                f"the checks for {path.name} are missing, so `{name}` cannot be judged\n"
                f"help: get {path.stem}.py from your instructor, and put it in "
                f"{start / CHECKS.name}; your answer's name is right"
            )
    advice = f"did you mean `{similar[0]}`?" if similar else "keep the name that it was given"
    return (
        f"there is no exercise called `{name}`\n"
        f"help: an answer is known by its function's name; {advice}\n"
        "help: if that is its name, its file of checks is missing: your instructor's go in "
        f"a folder called `{CHECKS.name}`, beside the notebook"
    )
