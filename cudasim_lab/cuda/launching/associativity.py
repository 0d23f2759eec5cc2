"""Tries the function of a reduction on its data, since only some functions give one answer."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...diagnostics import Finding, Label
from ...frontends.python import api as cuda
from ...runtime import View, simulator
from ...runtime.launch.launcher import Request, run_unseen
from .kernel import jit

_TRIPLES = 32


class Associativity:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._combine = combine = jit(function, device=True)

        def both_ways(x: Any) -> None:
            t = cuda.threadIdx.x
            x[t, 3] = combine(x[t, 0], x[t, 1])
            x[t, 3] = combine(x[t, 3], x[t, 2])
            x[t, 4] = combine(x[t, 1], x[t, 2])
            x[t, 4] = combine(x[t, 0], x[t, 4])

        self._kernel = jit(both_ways)

    def counterexample(self, values: np.ndarray) -> Finding | None:
        """Three of the values for which the grouping matters by more than rounding."""
        if values.size < 3 or values.dtype.kind not in "biufc":
            return None
        starts = np.linspace(0, values.size - 3, _TRIPLES).astype(int)
        table = np.zeros((_TRIPLES, 5), values.dtype)
        table[:, :3] = values[starts[:, None] + np.arange(3)]
        program, config, (_, *others) = self._kernel[1, _TRIPLES].prepare(table)
        view, model = View.of(table), simulator.current_device().model
        if not run_unseen(Request(program, config, (view, *others), model)):
            return None
        table = view.values
        differ = table[:, 3] != table[:, 4]
        if values.dtype.kind in "fc":
            with np.errstate(all="ignore"):
                rounding = np.sqrt(np.finfo(values.dtype).eps) * np.abs(table).sum(axis=1)
                # Never tighter than float32's rounding, which the function may use inside.
                rounding = np.maximum(rounding, 1e-5 * np.abs(table).sum(axis=1))
                differ = np.abs(table[:, 3] - table[:, 4]) > rounding
        if not differ.any():
            return None
        a, b, c, left, right = (f"{x:.6g}" if x.dtype.kind in "fc" else x for x in table[differ][0])
        captured = self._combine.captured
        body = captured.node.body
        return Finding(
            "not-associative",
            "warning",
            "the answer of this reduction depends on how its values are grouped",
            "the function given to `cuda.reduce`",
            (Label(captured.span(body[-1] if isinstance(body, list) else body)),),
            (
                f"f(f({a}, {b}), {c}) is {left}, but f({a}, f({b}, {c})) is {right}",
                "a GPU combines in a tree, so either argument may be a partial result",
            ),
            "do what concerns one element first, in a kernel or a ufunc, and then reduce with a "
            "function such as `a + b` or `max(a, b)`",
        )
