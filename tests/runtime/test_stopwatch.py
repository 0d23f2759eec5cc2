"""A program that times a launch by the host's clock is told so once, and no other is."""

import runpy

import pytest

import cudasim_lab as lab
from cudasim_lab.runtime.launch.stopwatch import stopwatch

START = """\
import contextlib, datetime, time, timeit
from time import perf_counter as now
from cudasim_lab import cuda
@cuda.jit
def idle():
    pass
def go():
    idle[1, 1]()
"""
TIMED = {
    "perf_counter": "t = time.perf_counter()\ngo()\ngo()\nprint(time.perf_counter() - t)",
    "two readings": "def f():\n a = now()\n idle[1, 1]()\n b = now()\n return (b - a) * 1e3\nf()",
    "a local import": "def f():\n import time as c\n a = c.time()\n go()\n c.time() - a\nf()",
    "datetime": "a = datetime.datetime.now()\ngo()\ndatetime.datetime.now() - a",
    "timeit": "timeit.timeit(go, number=2)",
    "a helper": "def tick():\n return time.time()\na = tick()\ngo()\ntick() - a",
    "a with": "@contextlib.contextmanager\ndef timer():\n a = now()\n yield\n now() - a\n"
    "with timer():\n go()",
}
UNTIMED = {
    "the host's work": "a = now()\nsum(range(9))\nb = now()\ngo()\nprint(b - a)",
    "before and after": "a = now()\nnow() - a\ngo()\na = now()\nnow() - a",
    "a seed": "seed = time.time()\ngo()\nprint(9 - seed)",
    "events": "a, b = cuda.event(), cuda.event()\na.record()\ngo()\nb.record()",
}


@pytest.fixture(autouse=True)
def untold(monkeypatch):
    monkeypatch.setattr(stopwatch, "has_told", False)


@pytest.mark.parametrize("name", TIMED | UNTIMED)
def test_python(name, tmp_path, capsys):
    (path := tmp_path / "script.py").write_text(START + (TIMED | UNTIMED)[name], "utf-8")
    runpy.run_path(str(path))
    assert capsys.readouterr().err.count("timing the simulator") == (name in TIMED)


@pytest.mark.parametrize(
    ("steps", "notes"),
    [("cKc", 1), ("cKccKc", 1), ("ccKc", 1), ("ccKcc", 0), ("cK", 0), ("Kcc", 0)],
)
def test_cpp(steps, notes, capsys):
    pytest.importorskip("ziglang", reason="needs the cpp extra")
    body = steps.replace("c", "clock();").replace("K", "idle<<<1, 1>>>();")
    lab.cpp.compile(
        f"#include <time.h>\n__global__ void idle() {{}}\nint main() {{ {body} }}"
    ).run()
    assert capsys.readouterr().err.count("timing the simulator") == notes


def test_chrono(capsys):
    pytest.importorskip("ziglang", reason="needs the cpp extra")
    lab.cpp.compile("""#include <chrono>
        __global__ void idle() {}
        int main() {
            auto start = std::chrono::high_resolution_clock::now();
            idle<<<1, 1>>>();
            return std::chrono::high_resolution_clock::now() < start;
        }""").run()
    assert "cudaEventElapsedTime" in capsys.readouterr().err
