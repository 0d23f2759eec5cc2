"""The estimated timeline: what overlaps, and what has to wait."""

import threading
from itertools import combinations

import numpy as np
import pytest

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.runtime.device import timeline as model

N = 2**20  # 4 MiB, whose copy takes far longer than the call that queues it


@cuda.jit
def spin(out):
    x = np.float32(cuda.threadIdx.x)
    for _ in range(20_000):
        x = x * x + x
    out[cuda.grid(1)] = x


def bars(timeline, *kinds):
    return [activity for activity in timeline.activities if activity.kind in kinds]


def overlap(a, b):
    return a.start < b.end and b.start < a.end


def test_copy_times_are_those_measured_on_an_h100():
    h100, size = cuda.get_current_device().model, 256 * 2**20
    assert model.copy_seconds(h100, size, pinned=True) == pytest.approx(6.748e-3, rel=0.01)
    assert model.copy_seconds(h100, size, pinned=False) == pytest.approx(58.05e-3, rel=0.01)


@pytest.mark.parametrize(
    ("allocate", "own_streams", "overlaps"),
    [(cuda.pinned_array, True, True), (np.zeros, True, False), (cuda.pinned_array, False, False)],
)
def test_copies_overlap_only_if_pinned_and_in_streams(allocate, own_streams, overlaps):
    host, device = allocate((3, N), np.float32), cuda.device_array((3, N), np.float32)
    streams = [cuda.stream() if own_streams else cuda.default_stream() for _ in range(3)]
    with lab.timeline() as timeline:
        device[0].copy_to_host(host[0], streams[0])
        device[1].copy_to_device(host[1], streams[1])
        device[2].copy_to_device(host[2], streams[2])
        cuda.synchronize()
    down, up, up_again = bars(timeline, "to_host", "to_device")
    assert overlap(down, up) == overlaps
    assert not overlap(up, up_again)
    assert timeline.seconds == up_again.end == bars(timeline, "wait")[-1].end
    assert (down.nbytes, down.pinned) == (4 * N, allocate is cuda.pinned_array)


@pytest.mark.parametrize(("sms", "overlaps"), [(2, True), (1, False)])
def test_kernels_overlap_if_there_are_sms_for_both(sms, overlaps):
    lab.use_device("h100", sms=sms)
    with lab.timeline() as timeline, lab.record() as launches:
        for _ in range(2):
            spin[1, 32, cuda.stream()](cuda.device_array(32))
    first, second = bars(timeline, "kernel")
    assert overlap(first, second) == overlaps
    assert (first.name, first.stream, second.stream) == ("spin", 1, 2)
    assert first.end - first.start == pytest.approx(launches[0].estimate.seconds)


def test_the_default_stream_and_events_put_work_in_order():
    first, second, handover = cuda.stream(), cuda.stream(), cuda.event()
    out = cuda.device_array(32)
    with lab.timeline() as timeline:
        spin[1, 32, first](out)
        spin[1, 32](out)
        spin[1, 32, second](out)
        handover.record(second)
        handover.wait(first)
        spin[1, 32, first](out)
    kernels = bars(timeline, "kernel")
    assert not any(overlap(*pair) for pair in combinations(kernels, 2))
    assert bars(timeline, "event")[0].start == kernels[2].end == kernels[3].start
    assert not bars(timeline, "wait")


def test_host_threads_keep_their_gpus_busy_at_once():
    lab.use_device("h100", count=2)

    def work(number):
        with cuda.gpus[number]:
            cuda.to_device(np.zeros(N, np.float32))

    with lab.timeline() as timeline:
        for number in range(2):
            thread = threading.Thread(target=work, args=[number])
            thread.start()
            thread.join()
        work(0)
    first, second, last = bars(timeline, "to_device")
    assert [(bar.device, bar.thread) for bar in (first, second, last)] == [(0, 1), (1, 2), (0, 0)]
    assert overlap(first, second) and last.start > second.end


def test_a_long_timeline_is_truncated_but_keeps_its_total():
    device, host = cuda.device_array(1), np.zeros(1)
    with lab.timeline() as timeline:
        for _ in range(2000):
            device.copy_to_device(host)
    device.copy_to_device(host)
    assert timeline.truncated and len(timeline.activities) == model.MAX_ACTIVITIES
    assert timeline.seconds == pytest.approx(2000 * model.CALL_SECONDS, rel=1e-3)
    assert "Estimated" in str(timeline) and "only the first 5,000" in str(timeline)
