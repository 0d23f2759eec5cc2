"""What goes between the brackets in `kernel[grid, block, stream, shared_bytes]`."""

from numbers import Integral
from typing import Any

from ...diagnostics import LaunchError

Dim3 = tuple[int, int, int]

_MEANING = {"griddim": "blocks in the grid", "blockdim": "threads in a block"}


def missing(name: str) -> LaunchError:
    return LaunchError.also(ValueError)(
        f"kernel launch configuration was not specified for `{name}`\n"
        f"help: say how many threads to run: `{name}[blocks, threads_per_block](...)`"
    )


def dimensions(given: Any, name: str) -> Dim3:
    """A count, or a tuple of up to three, as (x, y, z). `name` is "griddim" or "blockdim"."""
    # The usual forms come first, since a launch on a real GPU takes only microseconds.
    if type(given) is int and given > 0:
        return given, 1, 1
    if type(given) is tuple and len(given) == 2:
        x, y = given
        if type(x) is type(y) is int and x > 0 and y > 0:
            return x, y, 1
    counts = given if isinstance(given, tuple) else (given,)
    for count in counts:
        if not isinstance(count, int) or count < 1:
            raise _refusal(given, count, name)
    if not 1 <= len(counts) <= 3:
        raise LaunchError.also(ValueError)(
            f"{name} must be a sequence of 1, 2 or 3 integers, got {list(counts)}\n"
            f"help: the {_MEANING[name]} have at most three axes: x, y and z"
        )
    return (*counts, 1, 1)[:3]  # type: ignore[return-value]


def _refusal(given: Any, count: Any, name: str) -> LaunchError:
    what = _MEANING[name]
    if isinstance(count, list):
        return LaunchError.also(TypeError)(
            f"the shape of the {what} must be a tuple, not the list {count}\n"
            f"help: write it with round brackets: {tuple(count)}"
        )
    if isinstance(count, int):
        return LaunchError.also(ValueError)(
            f"the number of {what} must be at least 1 on each axis, not {given}\n"
            "help: `n // threads` rounds down; `(n + threads - 1) // threads` rounds up"
        )
    if isinstance(count, Integral):
        return LaunchError.also(ValueError)(
            f"the number of {what} must be a Python int, and {count} is a NumPy "
            f"{type(count).__name__}\nhelp: wrap it in `int(...)`"
        )
    shown = list(given) if isinstance(given, tuple) else [given]
    fix = (
        "`/` and `np.ceil` give floats; use `(n + threads - 1) // threads` or `math.ceil`"
        if isinstance(count, float)
        else "the brackets take counts and the arguments follow: `kernel[blocks, threads](...)`"
    )
    return LaunchError.also(TypeError)(
        f"{name} must be a sequence of integers, got {shown}\n"
        f"note: it counts the {what}\nhelp: {fix}"
    )


def shared_bytes(given: Any) -> int:
    if isinstance(given, float) and given.is_integer():
        given = int(given)
    if not isinstance(given, Integral) or int(given) < 0:
        raise LaunchError.also(ValueError if isinstance(given, Integral) else TypeError)(
            f"dynamic shared memory is a whole number of bytes, 0 or more, not {given!r}\n"
            "help: the order is `kernel[blocks, threads, stream, shared_bytes]`, "
            "with 0 for the default stream"
        )
    return int(given)
