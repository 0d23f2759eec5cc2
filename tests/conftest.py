"""Tests run on a simulated H100 with the default limits, unless they are marked `gpu`."""

import os
import subprocess
import sys
import textwrap
from dataclasses import asdict

import pytest
from comparing import compare_every_launch

import cudasim_lab as lab
from cudasim_lab.runtime.launch.pace import pace


@pytest.fixture(autouse=True)
def backend(request, monkeypatch):
    name = "gpu" if request.node.get_closest_marker("gpu") else "sim"
    lab.use_backend("auto" if name == "gpu" else "sim")
    if lab.backend() != name:
        pytest.skip(f"needs a GPU: {lab.backend().reason}")
    monkeypatch.setenv("CUDASIM_LAB_BACKEND", name)  # for the programs that a test starts
    limits = asdict(lab.limits)
    pace.reset()  # or many tests would pass for one slow program
    yield
    for limit, value in limits.items():
        setattr(lab.limits, limit, value)
    lab.use_backend("sim")
    lab.use_device("h100")
    for device in lab.cuda.gpus:
        device.context.finish()


@pytest.fixture
def compared(monkeypatch):
    """Every launch is also compiled, and must come out the same."""
    return compare_every_launch(monkeypatch)


@pytest.fixture(autouse=bool(os.environ.get("CUDASIM_LAB_COMPARE_ENGINES")))
def always_compared(monkeypatch):
    """Too slow for every run, but worth doing after a change to the engine."""
    compare_every_launch(monkeypatch)


def pytest_configure(config):
    # Test modules make kernels as they are imported.
    lab.use_backend("sim")


@pytest.fixture
def python(tmp_path):
    """Run `python ARGS` in an empty folder. `script` is saved there first, as script.py."""

    def run(*args, script=None, cwd=tmp_path, timeout=300, **variables):
        if script is not None:
            (tmp_path / "script.py").write_text(textwrap.dedent(script), encoding="utf-8")
        return subprocess.run(
            [sys.executable, *map(str, args or ["script.py"])],
            cwd=cwd,
            env=os.environ | {"PYTHONUTF8": "1"} | {k: str(v) for k, v in variables.items()},
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )

    return run
