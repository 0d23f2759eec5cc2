"""`lab.simulate` and `lab.timeline`: two ways to watch, on either backend."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .. import runtime
from ..diagnostics import LaunchError
from ..runtime import Launch, simulator
from ..runtime.device.timeline import Timeline
from . import tracebacks
from .gpu import backends


def simulate(configured: Any, *args: Any, schedule: int = 0) -> Launch:
    """Trace `kernel[grid, block]` on the simulator, on copies of its arguments.

    A fault does not raise: it is in the findings. Another `schedule` runs the blocks and warps in
    another order.
    """
    __tracebackhide__ = True
    if not hasattr(configured, "prepare"):
        note = "\nnote: a kernel that has been called gives None" * (configured is None)
        raise LaunchError.also(TypeError)(
            f"`lab.simulate` takes a kernel with its grid and block, not {configured!r}{note}\n"
            "help: write `lab.simulate(kernel[blocks, threads], first_argument, ...)`"
        )
    program, config, arguments = configured.prepare(*args)
    try:
        model = simulator.current_device().model
        return runtime.simulate(program, config, arguments, model, schedule=schedule)
    except KeyboardInterrupt:
        raise tracebacks.interrupted(program.name) from None


@contextmanager
def timeline() -> Iterator[Timeline]:
    """An estimated timeline of the copies and kernels in the `with` block.

    The block runs on the simulator, whichever backend is in use outside it.
    """
    with backends.simulator("lab.timeline"), simulator.timelines.capture() as captured:
        yield captured
