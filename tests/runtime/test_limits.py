"""Past each limit comes a clear refusal, the next launch works, and the limit can be raised."""

import _thread
import threading
import time

import numpy as np
import pytest
from numba import float32

import cudasim_lab as lab
from cudasim_lab import cuda


@cuda.jit
def count(out, turns):
    for _ in range(turns):
        out[cuda.grid(1)] += 1


def assert_the_next_launch_works():
    out = cuda.to_device(np.zeros(4))
    count[2, 2](out, 3)
    assert out.copy_to_host().tolist() == [3] * 4


def test_steps_are_counted_for_a_block_and_not_for_the_launch():
    lab.limits.steps = 100_000
    out = cuda.to_device(np.zeros(32_000))
    count[1000, 32](out, 100)
    with pytest.raises(lab.KernelError, match=r"lab\.limits\.steps"):
        count[1, 32](out, 100_000)
    assert_the_next_launch_works()
    lab.limits.steps = 10_000_000
    count[1, 32](out, 100_000)


def test_threads_in_a_launch():
    with pytest.raises(lab.LimitError, match=r"lab\.limits\.threads = "):
        count[2**30, 1024](cuda.device_array(1), 0)
    assert_the_next_launch_works()


def test_device_memory():
    with pytest.raises(lab.CudaError, match=r"lab\.limits\.device_memory"):
        cuda.device_array(2**33, np.uint8)
    assert_the_next_launch_works()


def test_local_memory():
    @cuda.jit
    def hoard(out):
        mine = cuda.local.array(100_000, float32)
        mine[0] = 1
        out[0] = mine[0]

    with pytest.raises(lab.LimitError, match=r"lab\.limits\.local_memory"):
        hoard[1, 1024](cuda.device_array(1))
    assert lab.simulate(hoard[1, 32], np.zeros(1)).arrays["out"][0] == 1


def test_output_is_cut_with_a_line_that_says_so():
    @cuda.jit
    def chatter():
        print("hello from", cuda.grid(1))

    launch = lab.simulate(chatter[1024, 256])
    *kept, last = launch.output.splitlines()
    assert kept == [f"hello from {i}" for i in range(len(kept))]
    assert 0.99 < len(launch.output) / lab.limits.output < 1.01
    assert f"{1024 * 256 - len(kept):,}" in last
    assert "lab.limits.output" in last


def test_findings_are_cut_with_a_note():
    @cuda.jit
    def sloppy(a, b, c):
        a[0] = cuda.grid(1)
        b[0] = cuda.grid(1)
        c[0] = cuda.grid(1)

    lab.limits.findings = 2
    findings = lab.simulate(sloppy[1, 2], np.zeros(1), np.zeros(1), np.zeros(1)).findings
    assert len(findings) == 2
    assert "1 more warning not shown" in findings[-1].message


def test_a_cut_trace_says_so_and_changes_no_result():
    assert not lab.simulate(count[1, 32], np.zeros(32), 50).trace.cut
    lab.limits.trace_events = 20
    launch = lab.simulate(count[1, 32], np.zeros(32), 50)
    assert launch.trace.cut
    assert len(launch.trace.events) == 20
    assert (launch.arrays["out"] == 50).all()


@pytest.mark.parametrize("value", [0, -1, 1.5, "many", None, True])
def test_a_limit_must_be_a_count(value):
    with pytest.raises(lab.CudaError, match="whole number"):
        lab.limits.steps = value


def test_a_misspelt_limit_is_refused():
    with pytest.raises(AttributeError):
        lab.limits.step = 5


def test_an_interrupt_ends_an_endless_launch():
    assert_the_next_launch_works()
    lab.limits.steps = 2**60
    out = cuda.to_device(np.zeros(4))

    def interrupt_once_it_runs():
        while not out._view.values[0]:
            time.sleep(0.01)
        _thread.interrupt_main()

    watcher = threading.Thread(target=interrupt_once_it_runs)
    with pytest.raises(KeyboardInterrupt):
        watcher.start()
        count[1, 4](out, 2**60)
    watcher.join()
    assert_the_next_launch_works()
