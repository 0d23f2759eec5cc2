"""Which elements of a result are wrong, in words and as a picture."""

from collections import Counter
from typing import Any

import numpy as np

from ...engine.state.layout import POISON

# In rising order of what a square of the picture shows when it stands for several elements.
RIGHT, UNWRITTEN, WRONG = MARKS = ".?x"
_COLUMNS, _ROWS = 64, 32
_TOLERANCES = {2: (1e-2, 1e-3), 4: (1e-4, 1e-5), 8: (1e-9, 1e-10)}  # rtol and atol, by bytes


def differs(
    got: np.ndarray, expected: np.ndarray, rtol: float | None, atol: float | None
) -> np.ndarray:
    """True where the two disagree. Floats may round as the less precise of the two does."""
    if got.dtype.names and expected.dtype.names:
        fields = [differs(got[name], expected[name], rtol, atol) for name in expected.dtype.names]
        return np.any([field.reshape(*got.shape, -1).any(-1) for field in fields], axis=0)
    kinds = {got.dtype.kind, expected.dtype.kind}
    if not kinds <= set("biufc"):
        return np.asarray(got != expected) if len(kinds) == 1 else np.ones(got.shape, bool)
    if expected.dtype.kind not in "fc" and rtol is None and atol is None:
        return np.asarray(got != expected)
    sizes = [np.finfo(a.dtype).dtype.itemsize for a in (got, expected) if a.dtype.kind in "fc"]
    usual = _TOLERANCES[min([*sizes, 8])]
    rtol, atol = usual[0] if rtol is None else rtol, usual[1] if atol is None else atol
    with np.errstate(all="ignore"):
        return ~np.asarray(np.isclose(got, expected, rtol, atol, equal_nan=True))


def poisoned(values: np.ndarray) -> np.ndarray:
    """True where a copy from the device still holds what new memory is filled with."""
    if values.dtype.kind not in "iuf" or values.itemsize % 4:
        return np.zeros(values.shape, bool)
    words = np.ascontiguousarray(values).view(np.uint32)
    return (words.reshape(*values.shape, values.itemsize // 4) == POISON).all(axis=-1)


def aligned(got: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """`expected`, put in the order that agrees best with `got`."""
    arranged = np.empty(expected.size, expected.dtype)
    spare = Counter(expected.ravel().tolist())
    unmatched = []
    for position, value in enumerate(got.ravel().tolist()):
        if spare[value] > 0:
            spare[value] -= 1
            arranged[position] = value
        else:
            unmatched.append(position)
    # Floats that differ only by rounding pair up in sorted order.
    order = np.argsort(got.ravel()[unmatched])
    arranged[np.array(unmatched, int)[order]] = sorted(spare.elements())
    return arranged.reshape(expected.shape)


def element(name: str, index: tuple[int, ...]) -> str:
    return f"{name}[{', '.join(map(str, index))}]" if index else name


def shown(value: Any) -> str:
    text = repr(str(value)) if isinstance(value, str) else str(value)
    return text if len(text) <= 200 else text[:200] + "..."


def picture(name: str, wrong: np.ndarray, unwritten: np.ndarray) -> tuple[str, ...]:
    """A caption, then rows of MARKS."""
    if wrong.size < 2:
        return ()
    levels = np.where(wrong, np.where(unwritten, 1, 2), 0)
    if levels.ndim == 1:
        each = -(-levels.size // (_COLUMNS * _ROWS // 2))
        line = "".join(MARKS[level] for level in _pool(levels, each, 0))
        rows = [line[start : start + _COLUMNS] for start in range(0, len(line), _COLUMNS)]
        layout = f", {_COLUMNS * each:,} elements to a row" * (len(rows) > 1)
        return f"{name}{layout}", *rows
    levels = levels.reshape(-1, levels.shape[-1])
    down, across = -(-levels.shape[0] // _ROWS), -(-levels.shape[1] // _COLUMNS)
    pooled = _pool(_pool(levels, down, 0), across, 1)
    scale = f", {down} x {across} elements to a square" * (down * across > 1)
    caption = f"{name}, of shape {wrong.shape}{scale}"
    return caption, *("".join(MARKS[level] for level in row) for row in pooled)


def _pool(levels: np.ndarray, each: int, axis: int) -> np.ndarray:
    return np.maximum.reduceat(levels, np.arange(0, levels.shape[axis], each), axis)
