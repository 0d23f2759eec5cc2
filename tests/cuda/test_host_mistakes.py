"""Mistakes with reductions and generalized ufuncs that a GPU passes over in silence."""

import warnings

import numpy as np
import pytest

import cudasim_lab as lab
from cudasim_lab import cuda

VALUES = np.random.default_rng(1).uniform(-50, 50, 200)


@pytest.mark.parametrize("dtype", [np.int32, np.float32, np.float64])
def test_a_reduction_that_depends_on_grouping_is_warned_of(dtype):
    scope = {}
    for body in ("a + b * b", "a - b", "(a + b) / 2", "a + (b > 0)"):
        exec(f"def f_{dtype.__name__}(a, b):\n    return {body}", scope)
        with pytest.warns(lab.KernelWarning, match="not-associative") as caught:
            cuda.reduce(scope[f"f_{dtype.__name__}"])(VALUES.astype(dtype))
        assert f"return {body}" in str(caught[0].message)


@pytest.mark.parametrize("dtype", [np.int8, np.float32, np.float64])
def test_rounding_and_overflow_are_not_taken_for_that(dtype):
    with warnings.catch_warnings(action="error"), lab.record() as launches:
        cuda.reduce(lambda a, b: a + b)(VALUES.astype(dtype))
        cuda.reduce(lambda a, b: a * b)(VALUES.astype(dtype))
        cuda.reduce(lambda a, b: max(a, b))(VALUES.astype(dtype))
    assert {launch.name for launch in launches} == {"reduce"}


def test_a_write_to_a_gufuncs_host_input_is_warned_of():
    @cuda.guvectorize(["void(int64[:], int64[:])"], "(n)->(n)")
    def bump(x, out):
        for k in range(x.size):
            x[k] += 1
            out[k] = x[k]

    x = np.zeros((2, 3), np.int64)
    with pytest.warns(lab.KernelWarning, match=r"(?s)lost-write.*x\[k\] \+= 1"):
        bump(x)
    assert not x.any()
    with warnings.catch_warnings(action="error"):
        bump(cuda.to_device(x))
        bump(x, out=x)
