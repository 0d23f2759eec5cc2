"""A launch's shape, and whether a GPU accepts it."""

import math
from dataclasses import dataclass

from ...diagnostics import Finding, Label, LaunchError
from ...hardware import GpuModel
from ...ir import Program
from ..limits import limits

Dim3 = tuple[int, int, int]
MAX_LOCAL_BYTES = 512 * 1024  # for one thread, on every CUDA GPU


def _unravel(number: int, shape: Dim3) -> Dim3:
    return number % shape[0], number // shape[0] % shape[1], number // (shape[0] * shape[1])


def _rank(shape: Dim3) -> int:
    return 3 if shape[2] > 1 else 2 if shape[1] > 1 else 1


def _brief(values: Dim3, shape: Dim3) -> str:
    rank = _rank(shape)
    return str(values[0] if rank == 1 else values[:rank])


@dataclass(frozen=True)
class Config:
    """Blocks in the grid and threads in a block, as (x, y, z), and dynamic shared memory."""

    grid: Dim3
    block: Dim3
    shared_bytes: int = 0

    @property
    def blocks(self) -> int:
        return math.prod(self.grid)

    @property
    def threads_per_block(self) -> int:
        return math.prod(self.block)

    @property
    def threads(self) -> int:
        return self.blocks * self.threads_per_block

    def block_index(self, number: int) -> Dim3:
        """blockIdx of the block with that number. x varies fastest."""
        return _unravel(number, self.grid)

    def thread_index(self, number: int) -> Dim3:
        return _unravel(number, self.block)

    def name_block(self, number: int) -> str:
        return _brief(self.block_index(number), self.grid)

    def name_thread(self, number: int) -> str:
        return _brief(self.thread_index(number), self.block)

    def __str__(self) -> str:
        shared = f", 0, {self.shared_bytes}" if self.shared_bytes else ""
        return f"[{_brief(self.grid, self.grid)}, {_brief(self.block, self.block)}{shared}]"


def refusal(
    program: Program, config: Config, headline: str, help: str, *labels: Label
) -> LaunchError:
    where = f"launch of `{program.name}{config}`"
    return LaunchError(Finding("launch", "error", headline, where, labels, help=help))


def check_launch(program: Program, config: Config, model: GpuModel) -> None:
    """Raise LaunchError if a GPU would refuse this launch, or LimitError if only we must."""
    if min(*config.grid, *config.block) < 1:
        raise refusal(
            program,
            config,
            "a launch needs at least one block and one thread along every axis",
            "round the number of blocks up: `(n + threads - 1) // threads`",
        )
    if config.threads_per_block > model.max_threads_per_block:
        sides = " x ".join(map(str, config.block[: _rank(config.block)]))
        total = f" = {config.threads_per_block:,}" if _rank(config.block) > 1 else ""
        swapped = config.blocks <= model.max_threads_per_block and config.blocks > 1
        raise refusal(
            program,
            config,
            f"a block of {sides}{total} threads is too large: "
            f"the most is {model.max_threads_per_block:,}",
            "use more blocks of fewer threads, such as 256 or (16, 16)"
            + ("; the number of blocks comes first, then the threads in each" if swapped else ""),
        )
    for what, unit, sizes, most in (
        ("block", "threads", config.block, model.max_block_dim),
        ("grid", "blocks", config.grid, model.max_grid_dim),
    ):
        for axis, size, limit in zip("xyz", sizes, most, strict=True):
            if size > limit:
                headline = f"a {what} can have {limit:,} {unit} along {axis}, not {size:,}"
                advice = "put the longest side on x" if axis != "x" else "use a grid-stride loop"
                raise refusal(program, config, headline, advice)
    _check_memory(program, config, model)
    limits.require("threads", config.threads, "this launch has {} threads")


def _check_memory(program: Program, config: Config, model: GpuModel) -> None:
    if config.shared_bytes < 0:
        headline = f"dynamic shared memory cannot be {config.shared_bytes} bytes"
        raise refusal(program, config, headline, "give its size in bytes, 0 or more")
    if not program.arrays and config.shared_bytes <= model.shared_per_block:
        return
    for space, owner, extra, most, advice in (
        ("shared", "a block", config.shared_bytes, model.shared_per_block, "use smaller tiles"),
        ("local", "a thread", 0, MAX_LOCAL_BYTES, "pass a device array in as scratch space"),
        ("constant", "a kernel", 0, model.constant_bytes, "pass the array as an argument instead"),
    ):
        if (needed := program.bytes_in(space) + extra) > most:  # type: ignore[arg-type]
            arrays = (a for a in program.arrays if a.space == space and a.nbytes)
            labels = [Label(a.span, f"{a.nbytes:,} bytes") for a in arrays if a.span]
            headline = f"{owner} can have {most:,} bytes of {space} memory, not {needed:,}"
            raise refusal(program, config, headline, advice, *labels)
    local = program.bytes_in("local") * config.threads_per_block
    limits.require("local_memory", local, "one block's local arrays take {} bytes")
