"""A playground for access patterns. Its costs come from the simulator, which tries them all."""

from functools import cache
from typing import Any

import numpy as np

from .. import cuda, runtime
from ..hardware import MODELS
from ..hardware.models import require_count
from ..runtime.device.limits import Limits
from ..runtime.results.counters import WARP_SIZE
from . import bundle, stills
from . import sketch as s
from .arguments import require_choice
from .sketch import Sketch
from .view import View

MAX_STRIDE, MAX_OFFSET = 64, 32
_LENGTH = MAX_OFFSET + MAX_STRIDE * WARP_SIZE
_SPACES = ("global", "shared")


def _read_every_pattern(x: Any, out: Any) -> None:
    tile = cuda.shared.array(_LENGTH, x.dtype)
    lane = cuda.threadIdx.x
    for i in range(lane, _LENGTH, WARP_SIZE):
        tile[i] = 0
    cuda.syncthreads()
    for stride in range(MAX_STRIDE + 1):
        for offset in range(MAX_OFFSET + 1):
            out[lane] = x[offset + stride * lane] + tile[offset + stride * lane]


@cache
def _costs(itemsize: int) -> np.ndarray:
    """Sectors and wavefronts, by stride and offset."""
    x = np.zeros(_LENGTH, f"f{itemsize}")
    kernel: Any = cuda.jit(_read_every_pattern)
    program, config, arguments = kernel[1, WARP_SIZE].prepare(x, x.copy())
    # The student may have set too low a limit for this.
    limit, runtime.limits.trace_events = runtime.limits.trace_events, Limits().trace_events
    try:
        launch = runtime.simulate(program, config, arguments, MODELS["h100"])
    finally:
        runtime.limits.trace_events = limit
    assert launch.trace is not None
    costs = [event.cost[0] for event in launch.trace.events if event.kind == "load"]
    return np.array(costs, np.uint8).reshape(MAX_STRIDE + 1, MAX_OFFSET + 1, len(_SPACES))


def strides(stride: int = 1, offset: int = 0, *, space: str = "both", itemsize: int = 4) -> View:
    """The sectors and wavefronts that a warp needs to read `x[offset + stride * lane]`."""
    stride = require_count("stride", stride, 0, MAX_STRIDE)
    offset = require_count("offset", offset, 0, MAX_OFFSET)
    require_choice("space", space, (*_SPACES, "both"))
    require_choice("itemsize", itemsize, (4, 8))
    itemsize = int(itemsize)
    offsets = itemsize * (offset + stride * np.arange(WARP_SIZE))
    heading = f"One warp reads x[{offset} + {stride} * lane], {itemsize} bytes each"
    rows = {
        name: f"{name} memory: {stills.describe_request(name, offsets, itemsize, cost)}"
        for name, cost in zip(_SPACES, _costs(itemsize)[stride, offset].tolist(), strict=True)
        if space in ("both", name)
    }

    def packet() -> bytes:
        settings = {"stride": stride, "offset": offset, "itemsize": itemsize, "spaces": list(rows)}
        return bundle.pack(settings | {"costs": {n: _costs(n).tolist() for n in (4, 8)}})

    def draw(sketch: Sketch) -> None:
        sketch.title(heading)
        for name, row in rows.items():
            sketch.say(row)
            stills.request(sketch, name, list(range(WARP_SIZE)), offsets, itemsize, s.READ)

    return View("strides", "\n  ".join([heading, *rows.values()]), packet, draw)
