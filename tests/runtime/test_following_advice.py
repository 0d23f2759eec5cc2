"""Advice is tested by taking it: with the barrier or guard that it names, the finding must go."""

import re
import runpy
import warnings
from contextlib import suppress
from pathlib import Path

import pytest

import cudasim_lab as lab

CORPUS = Path(__file__).parents[1] / "corpus"
OURS = "from cudasim_lab import cuda; from numba import float32"
# The corpus's other races need an atomic, another index or another launch.
CURED_BY_A_LINE = [
    "faults/race_missing_first_barrier",
    "faults/race_missing_second_barrier",
    "faults/race_warp_without_syncwarp",
    "faults/oob_global_read",
    "faults/oob_global_write",
    "faults/oob_one_axis",
    "reports/tile_reloaded_too_early",
]


def indent_of(line):
    return line[: len(line) - len(line.lstrip())]


def follow(text, finding, cpp):
    """The program, changed as the finding's help says."""
    lines, help = ["", *text.split("\n")], finding.help
    assert "must reach it" not in help
    if guard := re.search(r"`(if [^`]*)`$", help):
        at = finding.lines[0]
        lines[at] = f"{indent_of(lines[at])}{guard[1]} {lines[at].lstrip()}"
        return "\n".join(lines[1:])
    call = re.search(r"call `(.*?)`", help)[1] + ";" * cpp
    above = {
        int(n): indent_of(lines[int(n)]) for n in re.findall(r"between lines \d+ and (\d+)", help)
    }
    for last, loop in re.findall(r"after line (\d+)[^,]*, before the loop on line (\d+)", help):
        above[int(last) + 1] = indent_of(lines[int(loop) + 1])
    assert above, help
    for at, indent in sorted(above.items(), reverse=True):
        lines.insert(at, indent + call)
    return "\n".join(lines[1:])


@pytest.fixture
def findings(tmp_path):
    paths = (tmp_path / f"take{k}.py" for k in range(9))

    def run(text, cpp=False):
        if cpp:
            pytest.importorskip("ziglang", reason="needs the cpp extra")
            return list(lab.cpp.compile(text).run(quiet=True).findings)
        (path := next(paths)).write_text(text.replace("from numba import cuda", OURS), "utf-8")
        with lab.record() as launches, warnings.catch_warnings(action="ignore"):  # noqa: SIM117
            with suppress(lab.KernelError):
                runpy.run_path(str(path))["main"]()
        assert launches
        return [f for launch in launches for f in launch.findings if f.severity != "note"]

    return run


@pytest.mark.parametrize("name", CURED_BY_A_LINE)
def test_one_line_cures_a_fault_of_the_corpus(findings, name):
    text = (CORPUS / f"{name}.py").read_text("utf-8").replace("import cuda, float32", "import cuda")
    (finding,) = findings(text)
    assert findings(follow(text, finding, False)) == []


PYTHON = """\
import numpy as np
from numba import cuda

@cuda.jit(device=True)
def mirrored(s, v):
    s[cuda.threadIdx.x] = v
    cuda.syncthreads()
    return s[63 - cuda.threadIdx.x]

@cuda.jit(device=True)
def put(s, v):
    s[cuda.threadIdx.x] = v

@cuda.jit
def kernel(x):
    s = cuda.shared.array(64, float32)
    t = cuda.threadIdx.x
{}

def main():
    kernel[1, 64](np.arange(64, dtype=np.float32))
"""
CPP = """\
__device__ float mirrored(float *s, float v) {{
    s[threadIdx.x] = v;
    __syncthreads();
    return s[63 - threadIdx.x];
}}
__device__ void put(float *s, float v) {{ s[threadIdx.x] = v; }}
__global__ void kernel(float *x)
{{
    __shared__ float s[64];
    int t = threadIdx.x;
{}
}}
int main() {{
    float *x;
    cudaMallocManaged(&x, 64 * sizeof(float));
    for (int i = 0; i < 64; i++) x[i] = i;
    kernel<<<1, 64>>>(x);
    cudaDeviceSynchronize();
}}
"""
# A kernel's body in Python, and in C++
SHAPES = {
    "two calls": (
        "a = mirrored(s, x[t])\nx[t] = mirrored(s, a + 1)",
        "float a = mirrored(s, x[t]);\nx[t] = mirrored(s, a + 1);",
    ),
    "a call in a loop": (
        "for k in range(3):\n    x[t] = mirrored(s, x[t] + 1)",
        "for (int k = 0; k < 3; k++) {\n    x[t] = mirrored(s, x[t] + 1);\n}",
    ),
    "a write in a call": ("put(s, x[t])\nx[t] = s[63 - t]", "put(s, x[t]);\nx[t] = s[63 - t];"),
    "both under an if": (
        "if t < 8:\n    s[t] = 1\nif t >= 56:\n    x[t] = s[63 - t]",
        "if (t < 8)\n    s[t] = 1;\nif (t >= 56) {\n    x[t] =\n        s[63 - t];\n}",
    ),
    "neither barrier of a tile": (
        "for k in range(3):\n    s[t] = x[t] + k\n    for j in range(t):\n        x[t] += s[j]",
        "for (int k = 0; k < 3; k++) {\n    s[t] = x[t] + k;\n"
        "    for (int j = 0; j < t; j++)\n        x[t] += s[j];\n}",
    ),
    "a tree": (
        "s[t] = x[t]\ncuda.syncthreads()\nd = 32\nwhile d:\n    if t < d:\n"
        "        s[t] += s[t + d]\n    d //= 2",
        "s[t] = x[t];\n__syncthreads();\nfor (int d = 32; d; d /= 2) {\n"
        "    if (t < d) s[t] += s[t + d];\n}",
    ),
    "an interleaved tree": (
        "s[t] = x[t]\ncuda.syncthreads()\nd = 1\nwhile d < 64:\n    i = 2 * d * t\n"
        "    if i < 64:\n        s[i] += s[i + d]\n    d *= 2",
        "s[t] = x[t];\n__syncthreads();\nfor (int d = 1; d < 64; d *= 2) {\n"
        "    int i = 2 * d * t;\n    if (i < 64) s[i] += s[i + d];\n}",
    ),
    "an unrolled tree": (
        "s[t] = x[t]\n" + "\n".join(f"if t < {d}:\n    s[t] += s[t + {d}]" for d in (32, 16, 8, 4)),
        "s[t] = x[t];\n" + "\n".join(f"if (t < {d}) s[t] += s[t + {d}];" for d in (32, 16, 8, 4)),
    ),
    "one warp's own": (
        "if t < 32:\n    s[t] = x[t]\n    x[t] = s[31 - t]\ncuda.syncthreads()\nx[t] += 1",
        "if (t < 32) {\n    s[t] = x[t];\n    x[t] = s[31 - t];\n}\n__syncthreads();\nx[t] += 1;",
    ),
}


def program(body, cpp):
    return (CPP if cpp else PYTHON).format("    " + body.replace("\n", "\n    "))


@pytest.mark.parametrize("cpp", [False, True], ids=["python", "cpp"])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_missing_barrier_is_told_once_and_cured(findings, shape, cpp):
    text = program(SHAPES[shape][cpp], cpp)
    (finding,) = findings(text, cpp)
    assert findings(follow(text, finding, cpp), cpp) == [], finding


def test_a_barrier_is_not_put_where_only_some_threads_would_reach_it(findings):
    (race,) = findings(program("if t < 48:\n    s[t] = 1\n    x[t] = s[47 - t]\nx[t] += 1", False))
    assert race.help.endswith("end the `if` on line 18 before it, and begin another after it")
    cured = "if t < 48:\n    s[t] = 1\ncuda.syncthreads()\nif t < 48:\n    x[t] = s[47 - t]"
    assert findings(program(cured, False)) == []


def test_two_mistakes_stay_two_findings(findings):
    body = "s[t] = 1\nv = s[63 - t]\ncuda.syncthreads()\nx[t] = v\ns[t] = x[63 - t]"
    assert [race.array for race in findings(program(body, False))] == ["s", "x"]


@pytest.mark.parametrize("cpp", [False, True], ids=["python", "cpp"])
def test_an_index_that_is_off_by_one_is_not_blamed_on_spare_threads(findings, cpp):
    (finding,) = findings(program("s[t] = x[t + 1]" + ";" * cpp, cpp), cpp)
    assert "no spare threads" in finding.help and "`t + 1`" in finding.help
    assert "off by one" in finding.help and "guard" not in finding.help


@pytest.mark.parametrize("cpp", [False, True], ids=["python", "cpp"])
def test_a_guard_that_is_off_by_one_is_not_told_to_add_another(findings, cpp):
    body = "if (t > 0 && t <= 64)\n    x[t] = 0;" if cpp else "if t > 0 and t <= 64:\n    x[t] = 0"
    text = program(body, cpp).replace("1, 64", "1, 96")
    (finding,) = findings(text, cpp)
    assert f"the test on line {finding.lines[0] - 1} lets `t` reach 64" in finding.help
    assert findings(text.replace("<= 64", "< 64"), cpp) == []


def test_a_warps_unrolled_tail_is_one_finding_and_is_cured(findings):
    start = "s[t] = x[t];\n__syncthreads();\nif (t >= 32) return;\n"
    (race,) = findings(program(start + "s[t] += s[t + 16];\ns[t] += s[t + 8];", True), True)
    assert race.help == (
        "on each of lines 14 and 15, read into a variable, call `__syncwarp()`, then write, "
        "and call it again"
    )
    step = "{{ float v = s[t + {}]; __syncwarp(); s[t] += v; __syncwarp(); }}\n"
    assert findings(program(start + step.format(16) + step.format(8), True), True) == []
