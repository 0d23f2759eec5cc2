"""The engine and the reference interpreter agree on results, and on what each warp runs."""

import generate
import numpy as np
import pytest
from tutorial_kernels import CASES, check

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.engine import reference
from cudasim_lab.ir import OPERATIONS
from cudasim_lab.runtime.launch import launcher

LANGUAGES = ["python", "cpp"]


@pytest.fixture
def compared(monkeypatch):
    """Runs every launch both ways, and lists the programs on which the two have agreed."""
    execute, agreed = launcher.execute, []

    def both(program, words, memory, settings, printer):
        copies = {slot: allocation.data.copy() for slot, allocation in memory.items()}
        counts = reference.launch(program, words, copies, settings.grid, settings.block)
        outcome = execute(program, words, memory, settings, printer)
        for slot, allocation in memory.items():
            np.testing.assert_array_equal(allocation.data, copies[slot])

        totals = (np.cumsum(outcome.sites[name]).tolist() for name in ("issued", "lanes"))
        ours = dict(zip(map(id, outcome.instructions), zip(*totals, strict=True), strict=True))
        for i in program.instructions():
            # The engine leaves out jumps to the next instruction, and what only a trace needs.
            if id(i) in ours or (i.op != "jump" and OPERATIONS[i.op].family != "trace"):
                assert ours[id(i)] == (counts.issued[id(i)], counts.lanes[id(i)]), i
        agreed.append(program)
        return outcome

    monkeypatch.setattr(launcher, "execute", both)
    return agreed


def run(case, language, n):
    if language == "cpp":
        pytest.importorskip("ziglang")
    arrays, expected = case.problem(n)
    launch = lab.simulate(case.kernel(language)[case.shape(n)], *arrays, n)
    check(launch.arrays["out"], expected)
    return launch


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_generated_kernels(compared, seed, mixed):
    generate.launch(generate.program(seed, mixed), seed, cuda)
    assert len(compared) == 1


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("name", "n"),
    [
        *[("stencil", 18), ("tiled_matmul", 5), ("tree_sum", 300), ("histogram", 400)],
        *[("all_pairs", 20), ("collatz", 10), ("transpose", 18), ("shuffle_sum", 70)],
    ],
)
def test_kernels_with_barriers_atomics_and_shuffles(compared, name, n, language):
    run(CASES[name], language, n)
    assert len(compared) == 1


def test_an_operation_that_the_reference_lacks_is_named(compared):
    @cuda.jit
    def chatter():
        print("hello")

    with pytest.raises(NotImplementedError, match="`print`"):
        chatter[1, 1]()


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_benchmarks_kernels_are_right_and_have_no_findings(case, language):
    assert run(case, language, case.small).findings == []
