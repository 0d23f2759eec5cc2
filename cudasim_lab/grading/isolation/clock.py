"""Time limits that count only the time which a student's code has really had.

A laptop that sleeps, a grader stopped with Ctrl-Z and a busy computer all take time that is not
the student's.
"""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

TICK = 0.1
_LONGEST_TICK = 0.5  # a longer one means that the clock itself was not running
_IDLE = 0.2  # with a smaller share of a core, code is taken to be waiting by its own choice


class Clock:
    """It must be read about once a `TICK`, while it is timing anything."""

    def __init__(self, processor_seconds: Callable[[], float]) -> None:
        self._processor_seconds = processor_seconds
        self._lock = threading.Lock()
        self._seconds, self._wall, self._processor = 0.0, time.monotonic(), 0.0

    def now(self) -> float:
        with self._lock:
            if (passed := time.monotonic() - self._wall) >= TICK:
                processor = self._processor_seconds()
                used = processor - self._processor
                self._wall, self._processor = self._wall + passed, processor
                is_idle = used < _IDLE * passed
                self._seconds += min(passed, _LONGEST_TICK, math.inf if is_idle else used)
            return self._seconds


@dataclass(frozen=True)
class Allowance:
    """So many seconds from now, unless a time on the wall clock comes first."""

    clock: Clock
    seconds: float
    start: float
    cut_off: float = math.inf

    @property
    def is_cut_short(self) -> bool:
        return time.monotonic() > self.cut_off

    @property
    def is_over(self) -> bool:
        return self.clock.now() - self.start > self.seconds or self.is_cut_short

    def __str__(self) -> str:
        return "its share of the time limit" if self.is_cut_short else f"{self.seconds:g} s"


class Deadline:
    """When all must be done, by the wall clock. Half of the time is kept for the checks."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._end, self._half = time.monotonic() + seconds, time.monotonic() + seconds / 2

    @property
    def is_near(self) -> bool:
        return time.monotonic() > self._half

    def share(self, parts: int) -> float:
        """When one of so many equal parts of the time that is left would end."""
        now = time.monotonic()
        return now + (self._end - now) / parts
