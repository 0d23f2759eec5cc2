"""Checks of what a view is given. A notebook shows their errors without our stack frames."""

from collections.abc import Collection

from ..diagnostics import CudaError
from ..hardware import GpuModel, find_model
from ..runtime import Launch, simulator

BadType, BadValue = CudaError.also(TypeError), CudaError.also(ValueError)
_HELP = "help: make one with `launch = lab.simulate(kernel[blocks, threads], ...)`"


def require_launch(launch: object) -> None:
    if not isinstance(launch, Launch):
        raise BadType(f"a view takes a Launch, not {type(launch).__name__}\n{_HELP}")


def require_trace(launch: Launch) -> None:
    require_launch(launch)
    if launch.trace is None:
        raise BadValue(f"this view needs a traced launch, and `{launch.name}` was not\n{_HELP}")


def require_choice(what: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise BadValue(f"`{what}` is one of {', '.join(map(repr, choices))}, not {value!r}")


def choose_model(gpu: str | None, launch: Launch | None) -> GpuModel:
    if gpu is not None:
        return find_model(gpu)
    return launch.model if launch else simulator.current_device().model
