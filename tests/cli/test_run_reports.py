"""What `cudasim-lab run` adds after a program's own output."""

import re

import pytest

PYTHON = """
    import numpy as np
    from numba import cuda
    @cuda.jit
    def shift(x, y):
        y[cuda.grid(1)] = x[cuda.grid(1) - 1] * 0.5
    x, y = cuda.to_device(np.ones(32, np.float32)), cuda.device_array(32, np.float32)
    for _ in range(3):
        shift[1, 32](x, y)
    print(y.copy_to_host()[0])
"""
CPP = """
__global__ void shift(float *x) { if (threadIdx.x) x[threadIdx.x] = __shfl_sync(~1u, .5f, 0); }
int main() {
    float host[32] = {.5f}, *x;
    cudaMalloc(&x, sizeof host);
    cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);
    for (int k = 0; k < 3; k++) shift<<<1, 32>>>(x);
    cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost);
    printf("%g\\n", host[0]);
}"""


@pytest.mark.parametrize(
    ("file", "kind"), [("script.py", "negative-index"), ("program.cu", "absent-lane")]
)
def test_a_note_is_shown_once_and_then_the_profile(python, tmp_path, file, kind):
    if file.endswith(".cu"):
        pytest.importorskip("ziglang", reason="needs the cpp extra")
        (tmp_path / file).write_text(CPP, "utf-8")
    done = python("-m", "cudasim_lab", "run", "--profile", file, script=PYTHON)
    assert (done.returncode, done.stdout) == (0, "0.5\n")
    notes, table = done.stderr.split("Profile: estimates for")
    assert notes.startswith(f"note: {kind}:") and notes.count(" --> ") == 1
    rows = {
        row[0]: row[1:]
        for row in map(re.compile(r"\s\s+").split, map(str.strip, table.splitlines()))
    }
    calls, total, each, cost = rows["shift"]
    assert (calls, cost) == ("3", "launch overhead")
    assert float(total.split()[0]) == pytest.approx(3 * float(each.split()[0]), rel=0.01)
    assert rows["copy to host"][0] == "1" and "128 bytes" in rows["copy to host"][-1]
