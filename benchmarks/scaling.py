"""The memory that checking adds to a vector add of 2^26 elements, each case in a new process."""

import json
import resource
import sys

import numpy as np
import psutil
from common import in_new_process, verdict
from tutorial_kernels import CASES

import cudasim_lab as lab
from cudasim_lab import cuda

N = 2**26
OUTPUTS = ("uninitialized", "zeros", "an earlier result")


def filled(value):
    """With no host array, which would set the peak by itself."""
    array = cuda.device_array(N, np.float32)
    array[:] = value
    return array


def measure(output):
    lab.use_backend("sim")
    case = CASES["vector_add"]
    kernel = case.kernel("python")
    kernel[1, 1](*np.ones((3, 1), np.float32), 1)  # loads the engine
    a, b = filled(1), filled(2)
    out = cuda.device_array_like(a) if output == OUTPUTS[0] else filled(7 * (output != "zeros"))
    before = psutil.Process().memory_info().rss
    kernel[case.shape(N)](a, b, out, N)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert out[0] == out[N - 1] == 3
    return (peak * (1 if sys.platform == "darwin" else 1024) - before) / (3 * a.nbytes)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(measure(sys.argv[1])))
    else:
        for output in OUTPUTS:
            share = in_new_process(__file__, output)
            verdict(f"into {output}: {share:.0%} more than the arrays", "under 25%", share < 0.25)
