"""Thread indexing: which thread touches which element, and which threads touch none."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ..diagnostics import LimitError, plural
from ..runtime import Config, Launch
from ..runtime.results.counters import WARP_SIZE
from ..runtime.results.regions import Region
from . import sketch as s
from . import stills
from .arguments import require_trace
from .recording import Recording
from .sketch import LEFT, RIGHT, Sketch
from .summary import title
from .view import View

MAX_SHOWN_THREADS, MAX_SHOWN_BLOCKS = 4096, 512
MAX_TRIED_THREADS = 1 << 22  # so that a slip of the keyboard does not keep Python busy


def _record(launch: Launch, config: Config) -> Recording:
    """Trace every block or, of many, the first and last few. A bad index ends only its thread."""

    def trace(blocks: Iterable[int]) -> Launch:
        return launch.rerun(config=config, blocks=blocks, keep_going=True)

    blocks = range(config.blocks)
    room = min(MAX_SHOWN_THREADS // max(config.threads_per_block, 1), MAX_SHOWN_BLOCKS)
    if config.blocks <= room:
        return Recording(trace(blocks))
    few = min(max(512 // config.threads_per_block, 1), 8)
    ends = {*blocks[:few], *blocks[-few:]}
    again = trace(ends)
    assert again.trace is not None
    arrays = [region for region in again.trace.regions if region.space == "global"]
    if any(math.prod(region.shape) <= MAX_SHOWN_THREADS for region in arrays):
        # In a grid that is far too large for its array, the few blocks at work are anywhere.
        work = again.block_work
        busiest = np.argsort(-work, kind="stable")[: max(room - len(ends), 0)]
        if busy := set(busiest[work[busiest] > np.median(work)].tolist()) - ends:
            again = trace(ends | busy)
    return Recording(again)


class Coverage:
    """The writes to one array or, if it has none, the reads. Threads count through the grid."""

    def __init__(self, recording: Recording, region: Region | None) -> None:
        per_block = recording.launch.config.threads_per_block
        events = recording.accesses.get(region, []) if region else []
        writes = [event for event in events if event.kind != "load"]
        self.verb, events = ("written", writes) if writes else ("read", events)
        self.threads = len(recording.trace.blocks) * per_block
        self.complete = self.threads == recording.launch.config.threads and not recording.trace.cut
        self.pairs = np.empty((0, 2), int)  # of an element and a thread
        if region and events:
            firsts = np.array([e.block * per_block + e.warp * WARP_SIZE for e in events])
            elements = Recording.elements(region, events)
            threads = firsts[:, None] + np.arange(WARP_SIZE)
            self.pairs = np.unique(np.stack([elements, threads], -1)[elements >= 0], axis=0)
        self.outside = {
            event.block * per_block + event.warp * WARP_SIZE + lane
            for step in recording.steps
            for event in step.events
            if event.kind == "fault"
            for lane in event.lanes
        }
        self.working = set(self.pairs[:, 1].tolist()) - self.outside
        self.unstarted = self.threads - len({step.block for step in recording.steps}) * per_block
        self.idle = self.threads - len(self.working) - len(self.outside) - self.unstarted


def _describe(recording: Recording, region: Region | None, coverage: Coverage) -> list[str]:
    config = recording.launch.config
    whole = coverage.threads == config.threads
    scope = "" if whole else f"of the {coverage.threads:,} in the blocks shown, "
    rows = [
        f"{title(recording.launch)}: {plural(config.threads, 'thread')}",
        f"  {scope}{len(coverage.working):,} at work, {coverage.idle:,} idle, "
        f"{len(coverage.outside):,} out of range",
    ]
    if coverage.unstarted:
        rows.append(f"  {coverage.unstarted:,} never ran: an error stopped the launch first")
    if region:
        counts = np.unique(coverage.pairs[:, 0], return_counts=True)[1]
        elements = plural(math.prod(region.shape), "element")
        shared = f", {several:,} by several threads" if (several := (counts > 1).sum()) else ""
        rows.append(f"  {region.name}: {len(counts):,} of {elements} {coverage.verb}{shared}")
    return rows + ["  the trace is cut short"] * recording.trace.cut


def _draw_threads(sketch: Sketch, recording: Recording, coverage: Coverage) -> None:
    config, blocks = recording.launch.config, recording.trace.blocks
    per_block = config.threads_per_block
    columns = config.block[0] if config.block[0] < per_block else min(per_block, WARP_SIZE)
    rows = -(-per_block // columns)
    across = config.grid[0] if config.grid[1] > 1 and len(blocks) == config.blocks else 0
    side = min(max(math.sqrt(90_000 / coverage.threads), 4), 19.5)
    side = min(side, ((RIGHT - LEFT) / max(across, 1) - 8) / columns if across < 40 else side)
    width = max(columns * side + 8, 0 if across else 56)
    across = min(across or len(blocks), max(int((RIGHT - LEFT + 8) // width), 1))
    for position, block in enumerate(blocks):
        x, y = LEFT + position % across * width, sketch.y + position // across * (rows * side + 20)
        name = config.name_block(block)
        label = f"block {name}" if width > 50 + 6 * len(name) else name
        sketch.text(x, y + 7, label, s.SOFT, 9, room=width)
        for thread in range(per_block):
            number = block * per_block + thread
            box = (
                x + thread % columns * side,
                y + 14 + thread // columns * side,
                side - 1,
                side - 1,
            )
            if number in coverage.outside:
                sketch.cross(*box)
                continue
            busy = number in coverage.working
            sketch.box(*box, _colour(config, block) if busy else s.PAPER, "" if busy else s.RULE)
            if side > 17 and config.block[0] == per_block <= 100:
                sketch.text(box[0] + side / 2, box[1] + side / 2, thread, size=9, align="m")
    sketch.y += -(-len(blocks) // across) * (rows * side + 20) + 4


def _colour(config: Config, block: int) -> str:
    x, y, z = config.block_index(block)
    return s.SERIES[(x + 2 * y + 3 * z) % len(s.SERIES)]


def _draw_elements(sketch: Sketch, config: Config, region: Region, coverage: Coverage) -> None:
    owners = dict(coverage.pairs[::-1].tolist())
    flat = len(region.shape) < 2

    def paint(element: int, x: float, y: float, side: float) -> None:
        if element not in owners:
            sketch.box(x, y, side, side, *((s.PAPER, s.RULE) if coverage.complete else (s.RULE,)))
            return
        block, thread = divmod(owners[element], config.threads_per_block)
        sketch.box(x, y, side, side, _colour(config, block))
        if side > 16 and thread < 100 and len(owners) <= 256:
            sketch.text(x + side / 2, y + side / 2, thread, size=9, align="m")

    stills.array_heading(sketch, LEFT, region, RIGHT - LEFT)
    size = 19.5 if flat else min(max(300 / max(*region.shape, 1), 5), 19.5)
    most = (10, WARP_SIZE) if flat else (64, 120)
    sketch.y = 8 + stills.cells(sketch, LEFT, region, list(owners), paint, most, size)


def indexing(launch: Launch, array: str | None = None) -> View:
    """Each thread's index worked out, and the element that it touches, for any grid and block."""
    require_trace(launch)
    recording = _record(launch, launch.config)
    if array is None:
        ranked = sorted(
            recording.accesses.items(),
            key=lambda item: (item[0].space != "global", all(e.kind == "load" for e in item[1])),
        )
        region = ranked[0][0] if ranked else None
    else:
        region = recording.named(array)
    chosen = recording.trace.regions.index(region) if region else -1
    coverage = Coverage(recording, region)
    rows = _describe(recording, region, coverage)

    def answer(question: dict[str, Any]) -> bytes:
        config = replace(
            launch.config, grid=tuple(question["grid"]), block=tuple(question["block"])
        )
        if config.threads > (most := max(MAX_TRIED_THREADS, launch.config.threads)):
            raise LimitError(f"this widget tries up to {most:,} threads, not {config.threads:,}")
        return _record(launch, config).pack(chosen=chosen)

    def draw(sketch: Sketch) -> None:
        sketch.title(rows[0])
        sketch.say(";".join(rows[1:]))
        _draw_threads(sketch, recording, coverage)
        if region:
            _draw_elements(sketch, launch.config, region, coverage)
        sketch.legend(
            ("idle, or untouched", s.PAPER, s.RULE),
            *[("not traced", s.RULE, "")] * (not coverage.complete),
            ("out of range", s.BAD_PALE, s.BAD),
            note="Colours are blocks, and numbers are threads.",
        )

    return View("indexing", "\n".join(rows), lambda: recording.pack(chosen=chosen), draw, answer)
