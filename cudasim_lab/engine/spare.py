"""Large arrays that launches borrow. Memory that has been touched before is far quicker to fill."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

_SMALLEST, _MOST_KEPT = 2**17, 2**28  # bytes in one, and in all
_kept: list[np.ndarray] = []
_lock = threading.Lock()


@contextmanager
def borrowed(size: int) -> Iterator[np.ndarray]:
    """So many bytes, which may hold anything."""
    with _lock:
        found = next((k for k, each in enumerate(_kept) if size <= each.size <= 2 * size), None)
        array = np.empty(size, np.uint8) if found is None else _kept.pop(found)
    try:
        yield array[:size]
    finally:
        with _lock:
            _kept.extend([array] * (_SMALLEST <= array.size <= _MOST_KEPT // 2))
            while sum(each.size for each in _kept) > _MOST_KEPT:
                del _kept[0]
