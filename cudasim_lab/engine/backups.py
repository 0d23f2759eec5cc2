"""The room for the copies that let a run be undone. `ops/backup.py` makes them."""

from contextlib import ExitStack

import numpy as np

from .jit.structs import aligned_zeros
from .ops.backup import PAGE
from .setup import Setup, Task
from .spare import borrowed


class Backups:
    def __init__(self, task: Task, stack: ExitStack) -> None:
        self._pages = {
            slot: np.zeros(-(-memory.data.size // PAGE), np.int64)
            for slot, memory in task.outputs.items()
        }
        size = sum(
            PAGE * self._pages[slot].size * (1 if memory.written is None else 2)
            for slot, memory in task.outputs.items()
        )
        self.start = stack.enter_context(borrowed(size)).ctypes.data
        self._next = aligned_zeros(8).view(np.int64)
        self._next[0] = self.start

    def attach(self, setup: Setup) -> None:
        setup.machine.next_copy = setup.address(self._next)
        for slot, pages in self._pages.items():
            setup.buffer(slot).saved = setup.address(pages)

    def forget(self) -> None:
        """From now on, a run can be undone only as far as this."""
        self._next[0] = self.start
        for pages in self._pages.values():
            pages.fill(0)
