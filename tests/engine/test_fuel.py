"""Fuel only slices time: tuning it changes nothing that a student or a grader can see."""

import math

import numpy as np
import pytest
from numba import float32

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.engine import execution
from cudasim_lab.engine.checks.races import MOST_RACES
from cudasim_lab.engine.machine import assembler
from cudasim_lab.engine.state import opcodes
from cudasim_lab.hardware.cycles import CYCLES
from cudasim_lab.ir import OPERATIONS


def loses_updates(x):
    for turn in range(20):
        x[(cuda.grid(1) * turn) % 7] += 1


def prints_and_takes_tickets(x):
    for _ in range(20):
        print(cuda.grid(1), cuda.atomic.add(x, 0, 1))


def diverges_between_barriers(x):
    tile = cuda.shared.array(64, float32)
    t = cuda.threadIdx.x
    for turn in range(5):
        tile[t] = math.sin(t)
        cuda.syncthreads()
        for k in range(t % 5 + turn):
            x[cuda.grid(1)] += 100 * tile[k * 8 % 64]
        cuda.syncthreads()


def takes_a_lock(x):
    while cuda.atomic.cas(x, 0, 0, 1) != 0:
        pass
    x[1] = x[1] * 3 + cuda.grid(1)
    cuda.threadfence()
    cuda.atomic.exch(x, 0, 0)


def runs_away(x):
    while True:
        for k in range(3):
            x[cuda.grid(1) * k % 100] += 1


def waits_for_ever(x):
    while cuda.atomic.add(x, 0, 0) == 0:
        x[cuda.grid(1) + 1] += 1


def observe(function, schedule):
    launch = lab.simulate(cuda.jit(function)[3, 64], np.zeros(200, np.int64), schedule=schedule)
    return {
        "result": launch.arrays["x"].tolist(),
        "output": launch.output,
        "findings": [finding.message for finding in launch.findings],
        "counters": launch.counters,
        "estimate": launch.estimate.terms,
        "work": (launch.block_work.tolist(), launch._outcome.longest_cycles),
        "order": launch._outcome.events[["block", "warp", "pc", "mask"]].tolist(),
    }


@pytest.mark.parametrize("schedule", [0, 3])
@pytest.mark.parametrize(
    ("function", "kinds"),
    [
        (loses_updates, ["race"]),
        (prints_and_takes_tickets, []),
        (diverges_between_barriers, ["float64-arithmetic"]),
        (takes_a_lock, []),
        (runs_away, ["runaway", "race"]),
        (waits_for_ever, ["deadlock"]),
    ],
)
def test_fuel_and_slices_change_nothing(function, kinds, schedule, monkeypatch):
    lab.limits.steps = 200_000
    usual = observe(function, schedule)
    assert list(dict.fromkeys(text.split(":")[0] for text in usual["findings"])) == kinds
    weights = {opcodes.LOAD: 900, opcodes.JUMP: 1, opcodes.ATOMIC_OP: 0, opcodes.STEP: 50}
    for fuel, size in [(weights, execution.SLICE), (assembler.FUEL, 1), (weights, 1237)]:
        monkeypatch.setattr(assembler, "FUEL", fuel)
        monkeypatch.setattr(execution, "SLICE", size)
        assert observe(function, schedule) == usual


def test_the_clock_does_not_depend_on_fuel(monkeypatch):
    pytest.importorskip("ziglang")
    source = """__global__ void timed(long long* x) {
        long long start = clock64();
        for (int k = 0; k < x[32] + 9; k++) x[threadIdx.x] += k;
        x[threadIdx.x] = clock64() - start;
    }"""

    def ticks(name):
        kernel = lab.cpp.compile(source.replace("timed", name))[name]
        return lab.simulate(kernel[1, 32], np.zeros(33, np.int64)).arrays["x"][0]

    usual = ticks("timed")
    monkeypatch.setattr(assembler, "FUEL", {opcodes.STORE: 900})
    assert ticks("again") == usual > 9 * (CYCLES["load"] + CYCLES["store"])


@pytest.mark.parametrize("scatter", [0, 1])
def test_the_limit_counts_instructions_however_hard_they_are_to_simulate(scatter):
    @cuda.jit
    def visit(x, turns, scatter):
        for turn in range(turns):
            x[(cuda.threadIdx.x * (1 + scatter * turn)) & 255] += 1

    def run(turns):
        return lab.simulate(visit[1, 32], np.zeros(256), turns, scatter)

    lab.limits.steps = int(run(1000).block_work[0])
    assert not run(1000).failed
    assert run(1002).findings[0].kind == "runaway"


def test_recursion_with_no_loop_runs_away():
    @cuda.jit("int64(int64)", device=True)
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    @cuda.jit
    def kernel(x):
        x[0] = fibonacci(90)

    lab.limits.steps = 100_000
    assert lab.simulate(kernel[1, 1], np.zeros(1)).findings[0].kind == "runaway"


def test_a_flood_of_races_says_that_counting_stopped_and_hides_no_other_line():
    @cuda.jit
    def flood(x, y, turns):
        for _ in range(turns):
            x[0] += 1
        y[0] = cuda.threadIdx.x

    for turns, cut in [(100, False), (MOST_RACES // 16, True)]:
        findings = lab.simulate(flood[1, 32], np.zeros(1), np.zeros(1), turns).findings
        assert [finding.array for finding in findings] == ["x", "y"]
        assert ("at least" in findings[0].message) == cut


def test_the_table_of_cycles_names_real_operations():
    assert set(CYCLES) - set(OPERATIONS) == {"integer_div", "slow_convert"}
    assert {name for name, op in OPERATIONS.items() if op.family == "math"} <= set(CYCLES)
