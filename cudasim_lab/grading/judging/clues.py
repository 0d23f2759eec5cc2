"""What the student most likely did, where a failure by itself would not tell them."""

from collections.abc import Sequence
from dataclasses import replace

from ...diagnostics import Finding
from ...runtime.device.timeline import Activity
from ...runtime.results.counters import WARP_SIZE
from .budgets import Launched

_OWN_LIMIT = "a check has its own limit on work, which `lab.limits` does not change"
_COPY_BACK = "help: return what `.copy_to_host()` gives, or pass it the host array to fill"


def left_on_the_device(kernel_array: str) -> str:
    return (
        f"note: the right values are on the GPU, in the kernel's {kernel_array}, but what is "
        f"returned is not a copy of that array\n{_COPY_BACK}"
    )


def never_copied_back(activities: Sequence[Activity]) -> str:
    work = [each for each in activities if each.kind in ("kernel", "to_host")]
    if not work or work[-1].kind != "kernel":
        return ""
    return (
        f"note: nothing was copied back to the host after `{work[-1].name}` ran, and a kernel "
        f"changes only arrays on the GPU\n{_COPY_BACK}"
    )


def too_much_work(launch: Launched, finding: Finding, passed_with: str) -> tuple[str, str]:
    """The fault and the message for a launch that ran out of steps.

    `passed_with` is a smaller size at which the answer was right, if there is one.
    """
    is_finite = finding.cause == "long-loop"
    if not is_finite and not passed_with:
        advice = finding.help.partition("; if it is only long")[0]
        return "runaway", replace(finding, notes=(*finding.notes, _OWN_LIMIT), help=advice).message
    notes = (*[f"it ends with {passed_with}"] * bool(passed_with), _OWN_LIMIT)
    c = launch.counters
    requests = c.global_load_requests + c.global_store_requests + c.global_atomic_requests
    # Whole warps ask for memory, and each time all their lanes want the same sector.
    if requests and c.global_sectors < 1.5 * requests and c.global_bytes > 2 * WARP_SIZE * requests:
        return "not-parallel", replace(
            finding,
            kind="not-parallel",
            headline="every thread goes through the same elements, which takes too long",
            notes=notes,
            help="give each thread its own share of the data, chosen by its index",
        ).message
    headline = "this loop does far more work than the exercise needs"
    return "runaway", replace(
        finding,
        headline=headline + ", or never ends at this size" * (not is_finite),
        notes=notes,
        help="count the turns that one thread makes, and share them among all the threads",
    ).message
