"""One mistake gives one finding, which is headed by its cause and says which file it is in."""

import numpy as np
import pytest
from numba import int32

import cudasim_lab as lab
from cudasim_lab import cuda


def unwritten_index(x, fresh):
    k = fresh[cuda.grid(1)]
    x[k + 1] = 1


def by_way_of_shared_memory(x, fresh):
    s = cuda.shared.array(32, int32)
    s[cuda.grid(1)] = fresh[cuda.grid(1)]
    cuda.syncthreads()
    x[s[31 - cuda.grid(1)]] = 1


def absent_lane(x, fresh):
    if cuda.grid(1) < 16:
        k = cuda.shfl_down_sync(0xFFFF, int32(cuda.grid(1)), 1)
        x[k] = 1


def lock_never_cleared(x, fresh):
    while cuda.atomic.cas(fresh, 0, 0, 1) != 0:
        pass


@pytest.mark.parametrize(
    ("function", "kind", "made", "used"),
    [
        (unwritten_index, "uninitialized-read", 1, 2),
        (by_way_of_shared_memory, "uninitialized-read", 2, 4),
        (absent_lane, "absent-lane", 2, 3),
        (lock_never_cleared, "uninitialized-read", 1, 1),
    ],
)
def test_poison_is_traced_to_where_it_was_made(function, kind, made, used):
    lab.limits.steps = 100_000
    with pytest.raises(lab.KernelError) as error:
        cuda.jit(function)[1, 32](np.zeros(32), cuda.device_array(32, np.int32))
    (finding,) = error.value.findings
    lines = [label.span.line - function.__code__.co_firstlineno for label in finding.labels]
    assert (finding.kind, finding.severity, lines) == (kind, "error", [made, used])


def test_an_error_that_owes_nothing_to_the_poison_is_not_blamed_on_it():
    @cuda.jit
    def two_mistakes(x, fresh):
        x[cuda.grid(1)] = fresh[0]
        x[cuda.grid(1) + 1] = 0

    launch = lab.simulate(two_mistakes[1, 32], np.zeros(32), cuda.device_array(1))
    assert [finding.kind for finding in launch.findings] == ["out-of-bounds", "uninitialized-read"]


def test_poison_from_before_the_launch_is_named():
    stale = cuda.device_array(32, np.int32).copy_to_host()
    (finding,) = lab.simulate(cuda.jit(unwritten_index)[1, 32], np.zeros(32), stale).findings
    assert "never set" in finding.headline and "guard" not in finding.help


def test_reads_of_one_unwritten_array_are_one_finding():
    @cuda.jit
    def blur(x, fresh):
        x[0] = fresh[0]
        x[1] = fresh[1]
        x[2] = fresh[2]

    (finding,) = lab.simulate(blur[1, 1], np.zeros(3), cuda.device_array(3)).findings
    (line,) = finding.lines
    assert f"the same happens on lines {line + 1} and {line + 2}" in finding.notes


@pytest.mark.parametrize(
    ("body", "words"), [("x[9] = 0", "in `clear`, in helpers.py"), ("x.nope", "in helpers.py")]
)
def test_a_finding_in_another_module_names_it(python, tmp_path, body, words):
    (tmp_path / "helpers.py").write_text(
        f"from numba import cuda\n@cuda.jit(device=True)\ndef clear(x):\n    {body}\n", "utf-8"
    )
    script = """
        from numba import cuda
        from helpers import clear
        @cuda.jit
        def kernel(x):
            clear(x)
        kernel[1, 1](cuda.device_array(1))
    """
    done = python("-m", "cudasim_lab", "run", "script.py", script=script)
    assert words in done.stderr and "script.py" not in done.stderr.partition("\n4 |")[0]
