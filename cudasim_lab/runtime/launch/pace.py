"""Tells of a program that will take minutes, within seconds, and of what to make smaller."""

import linecache
import sys
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from weakref import WeakKeyDictionary

from ...diagnostics import Finding, Label, Source, Span, progress
from ...diagnostics.findings import plural
from ...ir import Program
from ..explain.caller import Caller
from ..results.config import Config

# All in seconds.
_WATCHED = 2.5  # before a launch is judged by the blocks that have finished
_WATCHED_IN_VAIN = 4.5  # or by there being none
_SURE = 0.5  # for which the forecast must stay bad
_TOO_LONG = 30  # for one launch
_TOO_LONG_SO_FAR, _SHARE_OF_BLAME = 8, 1.5  # for many launches, and for one kernel among them
_PAUSE = 5  # with no launch, after which the next begins something new
_LONGEST_SLICE = 0.5  # any more was not simulating, but compiling or sleeping
_BEARABLE = 5
_SLOW_BLOCK = 0.05

_PACKAGE = __name__.partition(".")[0]


@dataclass(frozen=True)
class Suspect:
    """A launch that may turn out to be slow."""

    program: Program
    config: Config
    language: str
    caller: Caller

    def __str__(self) -> str:
        if self.language == "python":
            return f"`{self.program.name}{self.config}`"
        shape = Config(self.config.grid, self.config.block)
        return f"`{self.program.name}<<<{str(shape)[1:-1].replace('(', 'dim3(')}>>>`"

    def tell(self, headline: str, help: str) -> None:
        caller = _python_caller() if self.language == "python" else self.caller
        labels = (Label(caller.span),) if caller.span else ()
        progress.note(Finding("note", "note", headline, caller.where, labels, help=help).message)

    def what_to_shrink(self, seconds: float) -> str:
        """If the whole launch takes `seconds`."""
        blocks = self.config.blocks
        if seconds / blocks >= _SLOW_BLOCK:
            fewer = f", or launch fewer than {blocks:,} blocks" * (blocks > 1)
            return f"give each thread less work, with shorter loops or smaller arrays{fewer}"
        advice = "make the arrays smaller, and launch fewer blocks"
        if seconds > 2 * _BEARABLE:
            few = int(float(f"{blocks * _BEARABLE / seconds:.1g}"))
            advice += f": {few:,} of these {blocks:,} would take about {_BEARABLE} s"
        return advice


class Forecast:
    """How long one launch will take, from the share of its blocks that have finished."""

    def __init__(self, blocks: int) -> None:
        self._blocks = blocks
        self._last = monotonic()
        self._points = deque([(0.0, 0.0)])  # seconds of simulating, and the share by then
        self._last_good = 0.0

    def too_long(self, fraction: float) -> float | None:
        """The seconds that it will take, once those are surely too many."""
        seconds, elapsed = self._update(fraction), self._points[-1][0]
        if seconds < _TOO_LONG:
            self._last_good = elapsed
        return seconds if elapsed - self._last_good >= _SURE else None

    def _update(self, fraction: float) -> float:
        """0 while it is too early to say."""
        points, now = self._points, monotonic()
        if fraction < points[-1][1]:  # it has been started again
            points = self._points = deque([(0.0, 0.0)])
        elapsed = points[-1][0] + min(now - self._last, _LONGEST_SLICE)
        self._last = now
        if len(points) > 1 and points[-1][1] == points[-2][1] == fraction:
            points.pop()
        points.append((elapsed, fraction))
        if not fraction:
            return elapsed * self._blocks if elapsed >= _WATCHED_IN_VAIN else 0
        if elapsed < _WATCHED:
            return 0
        # A launch starts slowly, so its pace is that of the latter half, if blocks finished in it.
        while points[1][0] <= elapsed / 2 and points[1][1] < fraction:
            points.popleft()
        since, done_then = points[0]
        return elapsed + (1 - fraction) * (elapsed - since) / (fraction - done_then)


@dataclass
class _Tally:
    launches: int = 0
    seconds: float = 0.0


class Pace:
    """Watches a script, or one cell after another. Each gets a note of either kind at most once."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._cell = _cell()
        self._told_of_loop = self._told_of_launch = False
        self._tallies: WeakKeyDictionary[Program, _Tally] = WeakKeyDictionary()
        self._seconds, self._last_end = 0.0, monotonic()

    @contextmanager
    def watching(self, suspect: Suspect) -> Iterator[None]:
        started = monotonic()
        if self._cell != _cell():
            self.reset()
        if started - self._last_end > _PAUSE:
            self._tallies, self._seconds = WeakKeyDictionary(), 0.0
        tally = self._tallies.setdefault(suspect.program, _Tally())
        self._judge_loop(suspect, tally)
        forecast = Forecast(suspect.config.blocks)
        with progress.followed_by(lambda done: self._judge_launch(suspect, forecast, done)):
            yield
        self._last_end = monotonic()
        tally.launches += 1
        tally.seconds += self._last_end - started
        self._seconds += self._last_end - started

    def _judge_launch(self, suspect: Suspect, forecast: Forecast, fraction: float) -> None:
        if self._told_of_launch or not (seconds := forecast.too_long(fraction)):
            return
        self._told_of_launch = True
        if fraction:
            done = f"{round(fraction * suspect.config.blocks):,} of its {suspect.config.blocks:,}"
            headline = f"will take about {_duration(seconds)} to simulate"
            headline += f" (an estimate, from the first {done} blocks)"
        else:
            waited = seconds / suspect.config.blocks
            headline = f"may take {_duration(seconds)} or more to simulate"
            headline += f" (an estimate: no block has finished in {_duration(waited)})"
        suspect.tell(f"{suspect} {headline}", suspect.what_to_shrink(seconds))

    def _judge_loop(self, suspect: Suspect, tally: _Tally) -> None:
        """How many turns are left cannot be known, so this says what each one takes."""
        if self._told_of_loop or self._told_of_launch or self._seconds < _TOO_LONG_SO_FAR:
            return
        if tally.seconds < max(_SHARE_OF_BLAME, *(t.seconds for t in self._tallies.values())):
            return
        self._told_of_loop = True
        each, more = tally.seconds / tally.launches, 10
        while more * each < 60:
            more *= 10
        shrink = f"; or {suspect.what_to_shrink(each)}" * (each > 0.005)
        suspect.tell(
            f"{suspect} is launched again and again, and takes {_duration(each)} to simulate each "
            f"time ({plural(tally.launches, 'launch', 'launches')} so far). {more:,} more would "
            f"take about {_duration(more * each)} (an estimate)",
            f"give the loop fewer turns{shrink}",
        )


def _duration(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 1.5 * length:
            return plural(round(seconds / length), unit)
    amount, unit = (seconds, "s") if seconds >= 1 else (1000 * seconds, "ms")
    return f"{float(f'{amount:.2g}'):g} {unit}"


def _cell() -> int | None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell.execution_count if shell else None


def _python_caller() -> Caller:
    """The user's line that is being run."""
    for frame, line in traceback.walk_stack(None):
        if str(frame.f_globals.get("__name__")).partition(".")[0] in (_PACKAGE, "contextlib"):
            continue
        path = frame.f_code.co_filename
        # A cell has a temporary path, which means nothing to the reader.
        is_cell = Path(path).parent.name.startswith("ipykernel")
        where = f"{'host code' if is_cell else Path(path).name}, line {line}"
        text = linecache.getline(path, line).rstrip()
        source = Source(path, frame.f_code.co_name, line, (text,))
        span = Span(source, line, len(text) - len(text.lstrip()), len(text))
        return Caller(where, span if text else None)
    return Caller()


pace = Pace()
