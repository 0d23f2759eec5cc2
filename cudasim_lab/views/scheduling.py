"""Two schedulers: a GPU gives blocks to its SMs, and an SM gives cycles to its warps."""

import numpy as np

from ..diagnostics import plural
from ..hardware import place_blocks
from ..hardware.models import require_count
from ..runtime import Launch
from . import bundle
from . import sketch as s
from .arguments import BadValue, require_launch
from .sketch import LEFT, RIGHT, Sketch
from .summary import title
from .view import View

MAX_BLOCKS, MAX_SMS = 2048, 256
_SM_COUNTS = (1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 40, 64, 108, 132)
MAX_WARPS = MAX_WORK = 16


def blocks(
    launch: Launch | None = None, sms: int = 4, *, count: int = 24, blocks_per_sm: int = 1
) -> View:
    """The same blocks flowing onto a GPU with few SMs, or with many."""
    sms = require_count("sms", sms, 1, MAX_SMS)
    slots = require_count("blocks_per_sm", blocks_per_sm, 1, 32)
    if launch is None:
        work, name, total = np.ones(require_count("count", count, 1, MAX_BLOCKS)), "", count
    else:
        require_launch(launch)
        if launch.failed:
            raise BadValue(f"an error stopped `{title(launch)}`, so not all of its blocks ran")
        work = np.maximum(launch.block_work[:MAX_BLOCKS], 1)
        name, total = f"{title(launch)}: ", launch.config.blocks
    # Whole numbers are placed, so that ties are broken alike everywhere.
    unit = float(work.mean())
    plans = {n: np.array(place_blocks(work.tolist(), n, slots)) for n in sorted({*_SM_COUNTS, sms})}
    ends = {n: float(plan[:, 4].max()) / unit for n, plan in plans.items()}
    # As far as it leaves blocks legible, the time axis stays that of one SM, so that gains show.
    axes = {n: max(end, min(ends[1], 32)) for n, end in ends.items()}
    which = plural(len(work), "block") if total == len(work) else f"the first {len(work):,} blocks"
    equal = bool(work.min() == work.max())
    took = (
        plural(round(ends[sms]), "wave")
        if equal
        else f"{ends[sms]:.1f} times an average block's time"
    )
    rows = [
        f"{name}{which} on {plural(sms, 'SM')}, {slots} at a time on each",
        f"  done in {took}",
        f"  {ends[1] / ends[sms]:.1f} times as fast as on 1 SM",
    ]

    def packet() -> bytes:
        return bundle.pack(
            {
                "title": name + which,
                "sms": sms,
                "slots": slots,
                "equal": equal,
                "durations": work / unit,
                "plans": [
                    {
                        "sms": n,
                        "end": ends[n],
                        "axis": axes[n],
                        "rows": (plan[:, 1] * slots + plan[:, 2]).astype(np.int32),
                        "starts": plan[:, 3] / unit,
                    }
                    for n, plan in plans.items()
                ],
            }
        )

    def draw(sketch: Sketch) -> None:
        sketch.title(rows[0])
        sketch.say(",".join(rows[1:]))
        used = min(sms, len(work))
        left, height = LEFT + 52, min(26, 300 / (used * slots))
        scale = (RIGHT - left) / (axes[sms] * unit)
        for sm in range(used):
            y = sketch.y + sm * slots * height
            sketch.box(left, y, RIGHT - left, slots * height - (height > 4), s.PANEL)
            if sm % int(np.ceil(12 / (height * slots))) == 0:
                sketch.text(left - 6, y + slots * height / 2, f"SM {sm}", s.SOFT, 10, align="r")
        for block, sm, slot, start, end in plans[sms].tolist():
            x, y = left + start * scale, sketch.y + (sm * slots + slot) * height
            width, colour = (end - start) * scale, s.SERIES[int(block) % len(s.SERIES)]
            sketch.box(x, y, width - (width > 4), height - (height > 4), colour)
            if width > 7 * len(str(int(block))) + 4 and height > 11:
                sketch.text(x + width / 2, y + height / 2, int(block), size=10, align="m")
        sketch.y += used * slots * height + 18
        if sms > used:
            sketch.text(left, sketch.y - 8, f"and {plural(sms - used, 'idle SM')}", s.SOFT, 11)
        sketch.text(RIGHT, sketch.y - 8, "time →", s.SOFT, 11, align="r")

    return View("blocks", "\n".join(rows), packet, draw)


def issue_turns(warps: int, work: int, wait: int, cycles: int) -> list[tuple[int, int]]:
    """Each (warp, first cycle) of one scheduler that takes the warp that has been ready longest.

    >>> issue_turns(2, work=2, wait=5, cycles=10)
    [(0, 0), (1, 2), (0, 7), (1, 9)]
    """
    ready, now, turns = [0] * warps, 0, []
    while (now := max(now, min(ready))) < cycles:
        warp = ready.index(min(ready))
        turns.append((warp, now))
        now += work
        ready[warp] = now + wait
    return turns


def latency(warps: int = 2, work: int = 4, wait: int = 28) -> View:
    """Warps that take turns on one scheduler, each working while the others wait for memory."""
    warps = require_count("warps", warps, 1, MAX_WARPS)
    work = require_count("work", work, 1, MAX_WORK)
    wait = require_count("wait", wait, 1, 500)
    cycles = 3 * (wait + max(work, 4))

    def busy(warps: int, work: int) -> float:
        return min(warps * work / (work + wait), 1)

    def enough(work: int) -> int:
        return 1 - (-wait // work)

    rows = [
        f"{plural(warps, 'warp')}, each with {plural(work, 'instruction')} to issue and then "
        f"{plural(wait, 'cycle')} to wait",
        f"  the scheduler is busy {busy(warps, work):.0%} of the time",
        f"  {enough(work)} warps would keep it busy",
    ]

    def packet() -> bytes:
        plans = [
            [
                {"turns": issue_turns(n, k, wait, cycles), "busy": busy(n, k), "enough": enough(k)}
                for k in range(1, MAX_WORK + 1)
            ]
            for n in range(1, MAX_WARPS + 1)
        ]
        return bundle.pack(
            {"warps": warps, "work": work, "wait": wait, "cycles": cycles, "plans": plans}
        )

    def draw(sketch: Sketch) -> None:
        sketch.title(rows[0])
        sketch.say(";".join(rows[1:]))
        left = LEFT + 64
        scale, bottom = (RIGHT - left) / cycles, sketch.y + 16 * warps + 8
        sketch.box(left, bottom, RIGHT - left, 14, s.BAD_PALE)
        sketch.text(left - 6, bottom + 7, "scheduler", s.SOFT, 10, align="r")
        for warp in range(warps):
            sketch.text(left - 6, sketch.y + 16 * warp + 7, f"warp {warp}", s.SOFT, 10, align="r")
        for warp, start in issue_turns(warps, work, wait, cycles):
            x, y = left + start * scale, sketch.y + 16 * warp
            sketch.box(x, y + 5, min((work + wait) * scale, RIGHT - x), 4, s.READ)
            for top in (y, bottom):
                sketch.box(x, top, min(work * scale - 1, RIGHT - x), 14, s.ACTIVE)
        sketch.y = bottom + 22
        sketch.legend(
            ("issuing", s.ACTIVE, ""), ("waiting for memory", s.READ, ""), ("idle", s.BAD_PALE, "")
        )

    return View("latency", "\n".join(rows), packet, draw)
