"""How Python hears of a launch's findings: as an exception, or as warnings."""

import warnings
from weakref import WeakKeyDictionary

from ...diagnostics import KernelError, KernelWarning
from ...engine.state import layout
from ...ir import Program, Trap
from ..results.launch import Launch

_warned: WeakKeyDictionary[Program, set[object]] = WeakKeyDictionary()


def report(launch: Launch) -> None:
    """End an ordinary launch: raise for an error, and show each warning once for its kernel."""
    if not launch.findings:
        return
    if launch.failed:
        error: type[KernelError] = KernelError
        for incident in launch._outcome.incidents:
            trap = incident.instruction.detail
            if incident.kind == layout.TRAPPED and isinstance(trap, Trap) and trap.exception:
                error = KernelError.also(trap.exception)
        raise error(*(finding for finding in launch.findings if finding.severity != "note"))

    seen = _warned.setdefault(launch.program, set())
    # A `cuda.syncthreads` with no brackets is the likely cause of any race.
    slips = [finding.message for finding in launch.findings if finding.kind == "not-called"]
    for finding in launch.findings:
        key = (finding.kind, tuple(label.span for label in finding.labels))
        if finding.severity == "warning" and key not in seen:
            # Naming the kernel in place of a file keeps a notebook's temporary paths out of it.
            line = launch.program.span.line if launch.program.span else 0
            warnings.warn_explicit(
                KernelWarning("\n\n".join([finding.message, *slips])),
                KernelWarning,
                f"<{launch.name}>",
                line,
            )
            seen.add(key)
