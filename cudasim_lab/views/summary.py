"""What every view of a launch knows, traced or not: its source, counters and findings."""

import re
from collections.abc import Callable
from typing import Any

from ..runtime import Counters, Launch
from ..runtime.results.counters import WARP_SIZE
from .listing import Listing

_MAX_OUTPUT = 20_000  # characters


def _wavefronts(c: Counters) -> int:
    return c.shared_load_wavefronts + c.shared_store_wavefronts + c.shared_atomic_wavefronts


# The costs that a line can be measured by
METRICS: dict[str, Callable[[Counters], int]] = {
    "instructions": lambda c: c.instructions,
    "idle lanes": lambda c: WARP_SIZE * c.instructions - c.active_lanes,
    "sectors": lambda c: c.global_sectors,
    "wavefronts": _wavefronts,
    "atomics": lambda c: c.atomics,
}


def title(launch: Launch) -> str:
    return f"{launch.name}{launch.config}"


def line_costs(c: Counters) -> dict[str, int]:
    return {name: measure(c) for name, measure in METRICS.items()} | {
        "passes": c.constant_passes,
        "global requests": c.global_load_requests
        + c.global_store_requests
        + c.global_atomic_requests,
        "shared requests": c.shared_load_requests
        + c.shared_store_requests
        + c.shared_atomic_requests,
    }


def summarize(launch: Launch, listing: Listing) -> dict[str, Any]:
    config, output = launch.config, launch.output
    if len(output) > _MAX_OUTPUT:
        output = f"{output[:_MAX_OUTPUT]}\n… `launch.output` has the rest."
    profile = str(launch).partition("\n\n")[0].splitlines()[1:]
    return {
        "name": launch.name,
        "title": title(launch),
        "cpp": listing.cpp,
        "grid": list(map(int, config.grid)),
        "block": list(map(int, config.block)),
        "listing": [
            {
                "number": row.number,
                "function": row.function,
                "tokens": tokens,
                "costs": line_costs(row.counters),
            }
            for row, tokens in zip(listing.rows, listing.tokens(), strict=True)
        ],
        "metrics": list(METRICS),
        "profile": [re.split(r"\s{2,}", row.strip(), maxsplit=1) for row in profile],
        "efficiency": launch.counters.warp_efficiency,
        "scalars": {name: str(value) for name, value in launch.scalars.items()},
        "output": output,
        "failed": launch.failed,
        "findings": [
            {
                "kind": finding.kind,
                "severity": finding.severity,
                "headline": finding.headline,
                "notes": finding.notes,
                "help": finding.help,
                "labels": [
                    {"text": label.text, **listing.locate(label.span)} for label in finding.labels
                ],
                "array": finding.array,
                "element": finding.element,
                "witnesses": [
                    {"block": w.block, "thread": w.thread, "row": listing.position(w.span)}
                    for w in finding.witnesses
                ],
            }
            for finding in launch.findings
        ],
    }
