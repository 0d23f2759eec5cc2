"""The room for the copies that let a run be undone. `ops/backup.py` makes them."""

from typing import Self

import numpy as np

from .ops.backup import PAGE
from .setup import Setup, Task

_MOST_KEPT = 256 * 2**20
# Memory that has been touched before is ten times as quick to fill, so one area is used again.
_spare: list[np.ndarray] = []


class Backups:
    def __init__(self, task: Task) -> None:
        self._pages = {
            slot: np.zeros(-(-memory.data.size // PAGE), np.int64)
            for slot, memory in task.outputs.items()
        }
        size = sum(
            PAGE * self._pages[slot].size * (1 if memory.written is None else 2)
            for slot, memory in task.outputs.items()
        )
        try:
            self._area = _spare.pop()
        except IndexError:
            self._area = np.empty(0, np.uint8)
        if self._area.size < size:
            self._area = np.empty(size, np.uint8)
        self.start = self._area.ctypes.data
        self._next = np.array([self.start], np.int64)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._next[0] - self.start <= _MOST_KEPT:
            _spare[:] = [self._area]

    def attach(self, setup: Setup) -> None:
        setup.machine.next_copy = self._next.ctypes.data
        for slot, pages in self._pages.items():
            setup.buffer(slot).saved = pages.ctypes.data

    def forget(self) -> None:
        """From now on, a run can be undone only as far as this."""
        self._next[0] = self.start
        for pages in self._pages.values():
            pages.fill(0)
