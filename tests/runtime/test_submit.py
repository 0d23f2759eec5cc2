"""Every launch in a stream goes through `submit`, where it can be watched."""

from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.runtime import simulator


@cuda.jit
def number(x):
    x[cuda.grid(1)] = cuda.grid(1)


def halving(seen):
    def watch(request, run):
        seen.append(run(replace(request, config=replace(request.config, block=(2, 1, 1)))))
        return seen[-1]

    return watch


def test_a_watcher_can_change_a_launch_until_its_block_ends():
    x, seen = np.zeros(4), []
    with simulator.watched_by(halving(seen)), lab.record() as launches:
        number[1, 4](x)
    assert seen == launches and list(x) == [0, 1, 0, 0]
    number[1, 4](x)
    assert len(seen) == 1 and list(x) == [0, 1, 2, 3]


def test_a_watcher_sees_the_launches_of_a_cpp_program():
    pytest.importorskip("ziglang", reason="needs the cpp extra")
    module = lab.cpp.compile("""
        __global__ void say() { printf("%d", threadIdx.x); }
        int main() { say<<<1, 4>>>(); cudaDeviceSynchronize(); }""")
    with simulator.watched_by(halving(seen := [])):
        assert module.run(quiet=True).stdout == "01"
    assert [launch.name for launch in seen] == ["say"]


def test_a_launch_is_complete_when_it_is_first_seen():
    x, kinds = cuda.device_array(4), []

    def watch(request, run):
        launch = run(request)
        kinds.append([(finding.kind, finding.cause) for finding in launch.findings])
        return launch

    with simulator.watched_by(watch), pytest.warns(lab.KernelWarning, match="another stream"):
        number[1, 4, cuda.stream()](x)
        number[1, 3, cuda.stream()](x[1:])
    assert kinds == [[], [("race", "streams")]]


def test_a_launch_cannot_be_changed():
    launch = lab.simulate(number[1, 4], np.zeros(4))
    with pytest.raises(FrozenInstanceError):
        launch.findings = []
