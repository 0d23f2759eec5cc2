"""Which cell of a running notebook defined each function, and what has been run since.

Python keeps a function after its cell has been changed, so only this can tell that it is old.
"""

import time
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False)
class Run:
    """One run of one cell."""

    cell_id: str | None  # not every editor sends one
    source: str
    error: str
    started: float
    deleted: tuple[str, ...] = ()  # the cells that the editor had deleted just before


@dataclass
class History:
    runs: list[Run] = field(default_factory=list)
    # For each name that holds a function or a kernel: that object, and its run's place in `runs`.
    origins: dict[str, tuple[object, int]] = field(default_factory=dict)
    _shell: Any = None
    _started: float = 0.0

    def follow(self, shell: Any) -> None:
        if shell is not self._shell:
            self._shell, self._started = shell, time.time()
            shell.events.register("pre_run_cell", self._before_cell)
            shell.events.register("post_run_cell", self._after_cell)

    def _before_cell(self, info: Any) -> None:
        self._started = time.time()

    def _after_cell(self, result: Any) -> None:
        if result is None:  # an interrupt can come before the cell starts
            return
        error = result.error_before_exec or result.error_in_exec
        # A syntax error's own text names a file that the student has never seen.
        text = f"{error.msg} (line {error.lineno})" if isinstance(error, SyntaxError) else error
        said = f"{type(error).__name__}: {text}".partition("\n")[0] if error else ""
        cell_id = getattr(result.info, "cell_id", None)
        self.runs.append(Run(cell_id, result.info.raw_cell, said, self._started, self._deleted()))
        before, self.origins = self.origins, {}
        for name, value in list(self._shell.user_ns.items()):
            if callable(value) and not name.startswith("_"):
                is_new = name not in before or before[name][0] is not value
                self.origins[name] = (value, len(self.runs) - 1) if is_new else before[name]

    def _deleted(self) -> tuple[str, ...]:
        request = self._shell.get_parent() if hasattr(self._shell, "get_parent") else {}
        return tuple(request.get("metadata", {}).get("deletedCells") or ())

    def origin(self, name: str, value: object) -> int | None:
        """The run that gave `name` this value, unless that is the one now going on."""
        known, number = self.origins.get(name, (None, None))
        return number if known is value else None

    def when_deleted(self, number: int) -> float | None:
        """When the editor last said that it had deleted, or cut, that run's cell."""
        reports = [(run.started, run.deleted) for run in self.runs[number + 1 :]]
        reports.append((self._started, self._deleted()))
        cell = self.runs[number].cell_id
        return max((when for when, cells in reports if cell in cells), default=None)


history = History()
