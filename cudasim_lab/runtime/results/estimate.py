"""An estimate of a launch's time on a real GPU. It is a model, never a measurement.

A GPU's parts all work at once, so the model asks how long each would need alone, and takes the
slowest. docs/estimate.md says where each constant comes from, and how far off the result is.
"""

import math
from dataclasses import dataclass

from ...engine.outcome import Outcome, Traffic
from ...hardware import GpuModel, Occupancy
from ...ir import OPERATIONS, Instruction
from .config import Config
from .counters import SECTOR_BYTES, WARP_SIZE, Counters, Executed

LAUNCH_SECONDS = 3.1e-6
DRAM_EFFICIENCY = 0.90  # of the peak bandwidth
DRAM_BURST_BYTES = 64  # the least that is fetched for a cache line
L2_STRETCH_BYTES = 512  # neighbouring bytes that one part of the L2 cache looks after

# In clock cycles
BLOCK_START = 157  # between two blocks on one SM
INSTRUCTION_LATENCY = 4
L1_LATENCY, L2_LATENCY = 59, 311
STORE_SECTOR = 4.1  # for one SM to write a sector through to the L2 cache
SAME_ADDRESS_ATOMIC = 3.5
ATOMIC_SECTOR = 1.2  # for one part of the L2 cache to update a sector


@dataclass(frozen=True)
class Estimate:
    """`terms` holds the seconds that each part of the GPU would need by itself."""

    gpu: str
    terms: dict[str, float]

    @property
    def duration(self) -> str:
        return f"an estimated {format_seconds(self.seconds)} on {self.gpu}"

    @property
    def bound(self) -> str:
        """The term that sets the time."""
        return max(self.terms, key=self.terms.__getitem__)

    @property
    def seconds(self) -> float:
        working = (seconds for name, seconds in self.terms.items() if name != "launch overhead")
        return self.terms["launch overhead"] + max(working)

    def __repr__(self) -> str:
        return f"{self.duration}, bound by {self.bound}"


def format_seconds(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def issue_slots(i: Instruction, model: GpuModel) -> float:
    """For how many cycles one warp's instruction occupies one of an SM's schedulers."""
    family = OPERATIONS[i.op].family
    if family not in ("arithmetic", "compare", "math"):
        return 1
    if i.dtype.kind != "f":
        # Integer units are 32 bits wide and half as many, and division is a subroutine.
        return 40 if i.op in ("div", "rem", "floordiv", "mod") else 2
    lanes = model.fp64_lanes_per_sm if i.dtype.itemsize == 8 else model.fp32_lanes_per_sm
    steps = 20 if family == "math" else 8 if i.op in ("div", "sqrt") else 1
    return steps * max(1, WARP_SIZE * model.schedulers_per_sm / lanes)


def dram_bytes(traffic: Traffic, model: GpuModel) -> float:
    """Reads and writes of one allocation that get past the L2 cache."""
    read = max(traffic.sectors_read * SECTOR_BYTES, traffic.lines_read * DRAM_BURST_BYTES)
    written = traffic.sectors_written * SECTOR_BYTES
    # Whatever is used again is taken to be still in the cache.
    return min(read, traffic.size) + min(written, traffic.size)


def load_latency(traffic: list[Traffic], model: GpuModel) -> float:
    """The mean wait for a load. An array that fits in an SM's L1 cache is taken to stay there."""
    lines = sum(each.lines_read for each in traffic)
    near = sum(each.lines_read for each in traffic if each.size <= model.shared_per_sm)
    return (near * L1_LATENCY + (lines - near) * L2_LATENCY) / max(lines, 1)


def atomic_cycles(outcome: Outcome) -> float:
    """Atomics queue for one address, and also for the part of the L2 cache that holds it."""
    sectors = (t.sectors_updated / (t.size // L2_STRETCH_BYTES or 1) for t in outcome.traffic)
    busiest = max(sectors, default=0)
    return max(outcome.hottest_atomic * SAME_ADDRESS_ATOMIC, busiest * ATOMIC_SECTOR)


def estimate(
    model: GpuModel,
    config: Config,
    fit: Occupancy,
    outcome: Outcome,
    executed: list[Executed],
    c: Counters,
) -> Estimate:
    # The busiest SM gets this share of the blocks, and so of everything that SMs do.
    blocks_per_sm = math.ceil(config.blocks / model.sms)
    share = blocks_per_sm / config.blocks
    warps_per_block = math.ceil(config.threads_per_block / WARP_SIZE)
    resident_warps = min(blocks_per_sm, max(fit.blocks_per_sm, 1)) * warps_per_block

    slots = sum(each.issued * issue_slots(each.instruction, model) for each in executed)
    lines = c.global_load_lines + c.global_atomic_lines + c.local_requests
    wavefronts = c.shared_load_wavefronts + c.shared_store_wavefronts + c.shared_atomic_wavefronts
    # While one warp waits, the others can run: Little's law. But no warp can overtake itself.
    latency = load_latency(outcome.traffic, model)
    waiting = slots * INSTRUCTION_LATENCY + c.global_load_requests * latency
    slowest_warp = outcome.longest_cycles + outcome.most_waits * latency
    cycles = {
        "instruction issue": share * slots / model.schedulers_per_sm,
        "memory requests": share * (lines + c.global_store_sectors * STORE_SECTOR),
        "shared memory": share * wavefronts,
        "constant memory": share * c.constant_passes,
        "atomics": atomic_cycles(outcome),
        "latency": max(share * waiting / resident_warps, slowest_warp),
        "starting blocks": blocks_per_sm * BLOCK_START,
    }
    moved = sum(dram_bytes(traffic, model) for traffic in outcome.traffic)
    terms = {
        "launch overhead": LAUNCH_SECONDS,
        "memory traffic": moved / (model.memory_bandwidth * DRAM_EFFICIENCY),
        **{name: count / model.clock_hz for name, count in cycles.items()},
    }
    return Estimate(model.name, terms)
