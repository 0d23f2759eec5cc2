"""An exercise's verdict, as data, as text and as HTML."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...runtime import Launch
from ..pages import render
from .comparing import RIGHT, UNWRITTEN, WRONG

_STORED = ("name", "points", "fault", "case", "explanation", "picture", "hints", "earned", "cell")
_hints_given: dict[str, int] = {}


@dataclass(frozen=True, repr=False)
class Verdict:
    """True if the answer passed. Otherwise `fault` names the kind of mistake."""

    name: str
    points: float
    fault: str = ""
    case: str = ""  # the smallest that fails
    explanation: str = ""
    picture: tuple[str, ...] = ()  # a caption, then rows of marks
    hints: tuple[str, ...] = ()
    earned: float = 0  # of the points, if it did not pass
    cell: str = ""  # where the code that was judged is
    _replay: Callable[[], Launch] | None = field(default=None, compare=False)

    @property
    def passed(self) -> bool:
        return not self.fault

    def __bool__(self) -> bool:
        return self.passed

    @property
    def score(self) -> float:
        return self.points if self.passed else self.earned

    @property
    def status(self) -> str:
        special = {"": "passed", "not-started": "not started", "missing": "not found"}
        return special.get(self.fault, "partly passed" if self.earned else "failed")

    @cached_property
    def launch(self) -> Launch | None:
        """The launch that failed, traced. Display it to step through it."""
        return self._replay() if self._replay else None

    def hint(self) -> None:
        """Print the next hint for this exercise."""
        if not self.hints:
            print("This exercise has no hints.")
            return
        number = _hints_given.get(self.name, 0) % len(self.hints)
        _hints_given[self.name] = number + 1
        print(f"Hint {number + 1} of {len(self.hints)}: {self.hints[number]}")

    def __str__(self) -> str:
        rows = [f"{self.name}: {self.status} ({self.score:g} of {self.points:g} points)"]
        rows[0] += f", in {self.cell}" * bool(self.cell)
        rows += filter(None, [self.case and f"with {self.case}", self.explanation])
        if self.picture:
            key = f"({RIGHT} right, {WRONG} wrong, {UNWRITTEN} never written)"
            rows += [f"{self.picture[0]} {key}", *self.picture[1:]]
        return "\n".join(rows)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return render("notebook.html", verdict=self, can_replay=self._replay is not None)

    def _stored(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _STORED}
