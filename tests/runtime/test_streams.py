"""What the host sees, and when: prints, pinned copies, events, and several GPUs."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.runtime import simulator


@cuda.jit
def say(number):
    print(number)


@cuda.jit
def double(array):
    i = cuda.grid(1)
    if i < array.size:
        array[i] *= 2


def printed(capsys):
    return capsys.readouterr().out.split()


@pytest.mark.parametrize(
    "wait",
    [
        lambda array: cuda.synchronize(),
        lambda array: array.copy_to_host(),
        lambda array: array[0],
        lambda array: double[1, 1](np.ones(1)),
        lambda array: cuda.close(),
    ],
)
def test_prints_appear_at_the_next_synchronization(wait, capsys):
    array = cuda.to_device(np.ones(1))
    say[1, 1](1)
    double[1, 1](array)
    say[1, 1](2)
    assert printed(capsys) == []
    wait(array)
    assert printed(capsys) == ["1", "2"]


def test_a_stream_waits_for_its_own_work_and_the_default_streams(capsys):
    first, second = cuda.stream(), cuda.stream()
    say[1, 1](0)
    say[1, 1, first](1)
    say[1, 1, second](2)
    second.synchronize()
    assert printed(capsys) == ["0", "2"]
    say[1, 1](3)
    second.synchronize()
    assert printed(capsys) == ["1", "3"]


def test_an_event_covers_the_work_before_it(capsys):
    first, second, event = cuda.stream(), cuda.stream(), cuda.event()
    say[1, 1, first](1)
    event.record(first)
    say[1, 1, first](2)
    event.wait(second)
    assert printed(capsys) == []
    second.synchronize()
    assert printed(capsys) == ["1"]


def test_prints_come_before_an_error(capsys):
    @cuda.jit
    def kernel(array):
        print(7)
        array[5] = 1

    with pytest.raises(lab.KernelError):
        kernel[1, 1](cuda.device_array(1))
    assert printed(capsys) == ["7"]


def test_waiting_output_is_bounded(capsys):
    for number in range(1100):
        say[1, 1](number)
    assert printed(capsys) == [str(number) for number in range(100)]


def test_a_copy_to_pinned_memory_arrives_when_it_is_waited_for(capsys):
    stream, device = cuda.stream(), cuda.to_device(np.ones(4))
    pinned, pageable = cuda.pinned_array(4), np.zeros(4)
    pinned[:] = 0
    device[:2].copy_to_host(pinned[2:], stream)
    double[1, 4, stream](device)
    assert pinned.tolist() == [0, 0, 0, 0]
    stream.synchronize()
    assert pinned.tolist() == [0, 0, 1, 1]

    assert device.copy_to_host(pageable, stream).tolist() == [2] * 4
    device.copy_to_host(pinned, stream)
    simulator.finish_unawaited()
    assert pinned.tolist() == [2] * 4
    assert "stream.synchronize()" in capsys.readouterr().err


def test_later_work_in_a_stream_sees_a_copy_that_the_host_has_not():
    stream, pinned = cuda.stream(), cuda.pinned_array(4)
    cuda.to_device(np.ones(4), stream).copy_to_host(pinned)
    again = cuda.to_device(pinned, stream)
    double[1, 4, stream](again)
    again.copy_to_host(pinned, stream)
    again = cuda.to_device(pinned, stream)
    assert again.copy_to_host().tolist() == [2] * 4


def test_callbacks_and_awaiting(capsys):
    stream, calls = cuda.stream(), []
    say[1, 1, stream](1)
    stream.add_callback(lambda *args: calls.append((*args, printed(capsys))), "data")
    assert calls == [(stream, 0, "data", ["1"])]

    async def wait():
        return await stream.async_done()

    with ThreadPoolExecutor(1) as pool:  # another test's event loop may be running in this thread
        assert pool.submit(asyncio.run, wait()).result() is stream


def test_elapsed_time_is_the_estimate_and_needs_a_wait():
    array, start, end = cuda.to_device(np.ones(4096)), cuda.event(), cuda.event()
    with pytest.raises(lab.LaunchError, match="never recorded"):
        start.elapsed_time(end)
    start.record()
    with lab.record() as launches:
        double[16, 256](array)
    end.record()
    with pytest.raises(lab.LaunchError, match=r"end.synchronize\(\)"):
        start.elapsed_time(end)
    end.synchronize()
    call = 23e-6
    assert start.elapsed_time(end) == pytest.approx(1000 * (call + launches[0].estimate.seconds))

    untimed = cuda.event(timing=False)
    untimed.record()
    with pytest.raises(lab.LaunchError, match="timing=False"):
        cuda.event_elapsed_time(start, untimed)


def test_device_queries(capsys):
    lab.use_device("t4", count=2, sms=4)
    device = cuda.get_current_device()
    assert (device.id, device.MULTIPROCESSOR_COUNT, device.compute_capability) == (0, 4, (7, 5))
    assert [gpu.id for gpu in cuda.list_devices()] == [0, 1]
    assert cuda.detect() and "id 1: Made-up GPU" in capsys.readouterr().out
    assert not hasattr(device, "MAX_THREADS")
    with cuda.gpus[1]:
        assert cuda.gpus.current.id == cuda.current_context().device.id == 1
    assert cuda.get_current_device().id == 0
    with pytest.raises(IndexError, match="no GPU 2"):
        cuda.select_device(2)


@pytest.mark.parametrize("options", [{"name": "g80"}, {"count": 0}, {"count": 17}, {"sms": 0.5}])
def test_a_bad_device_changes_nothing(options):
    with pytest.raises(lab.CudaError):
        lab.use_device(**{"name": "t4", **options})
    assert [gpu.MULTIPROCESSOR_COUNT for gpu in cuda.gpus] == [132]


def test_arrays_survive_a_change_of_model():
    array = cuda.to_device(np.ones(2))
    lab.use_device("a100")
    assert lab.simulate(double[1, 2], array).model.key == "a100"


def test_a_host_thread_for_each_gpu():
    lab.use_device("h100", count=3)

    def work(number):
        cuda.select_device(number)
        array = cuda.to_device(np.full(4, number))
        double[1, 4](array)
        cuda.close()  # not the main thread, so the others' arrays live on
        return array

    with ThreadPoolExecutor(3) as pool:
        arrays = list(pool.map(work, range(3)))
    assert [array[0] for array in arrays] == [0, 2, 4]
    assert cuda.get_current_device().id == 0

    with pytest.raises(lab.LaunchError, match="`array` is in the memory of GPU 2"):
        double[1, 4](arrays[2])
    arrays[0].copy_to_device(arrays[2])
    assert arrays[0][0] == 4
    with cuda.gpus[1]:
        stream = cuda.stream()
    with pytest.raises(lab.LaunchError, match="stream belongs to GPU 1"):
        double[1, 4, stream](arrays[0])
