"""A launch that repeats an earlier one is not simulated again, and nobody can tell."""

import contextlib
import gc
import io
import random
import threading
import warnings
import weakref

import numpy as np
import pytest

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.diagnostics.progress import Progress
from cudasim_lab.runtime.launch import launcher
from cudasim_lab.runtime.launch import repeats as module

N = 256


@pytest.fixture(autouse=True)
def repeats(monkeypatch):
    """A fresh memory, for which even these small launches are worth every effort."""
    monkeypatch.setattr(module, "_WORTH_REMEMBERING", 0)
    monkeypatch.setattr(module, "_LEAST_EFFORT", 2**20)
    monkeypatch.setattr(launcher, "repeats", fresh := module.Repeats())
    return fresh


@pytest.fixture
def no_effort(monkeypatch):
    """As for a quick kernel on huge arrays, where any digest or copy would cost too much."""
    for name in ("_FIRST_EFFORT", "_LEAST_EFFORT", "_BYTES_A_SECOND"):
        monkeypatch.setattr(module, name, 0)


@cuda.jit
def add(a, b, out):
    i = cuda.grid(1)
    if i < min(a.size, b.size, out.size):
        out[i] = a[i] + b[i]


@cuda.jit
def scale(a, beta, out):
    i = cuda.grid(1)
    if i < min(a.size, out.size):
        out[i] = a[i] + beta * out[i]


@cuda.jit
def total(a, out):
    i = cuda.grid(1)
    if i < a.size:
        cuda.atomic.add(out, 0, a[i])


@cuda.jit
def where_odd(a, out):
    i = cuda.grid(1)
    if i < min(a.size, out.size) and a[i] % 2 == 1:
        out[i] = 1


@cuda.jit
def racy(a, out):
    i = cuda.grid(1)
    if i < a.size and a[i] > 2:
        out[0] = a[i]


@cuda.jit
def show(a):
    if cuda.grid(1) == 0:
        print(a[0], a[a.size - 1])


@cuda.jit
def mark(a, out):
    if cuda.grid(1) == 0:
        out[1] = 3
        out[int(a[0] == 2) * out.size] = 1  # out of bounds, after a first write


def inputs():
    return np.arange(N, dtype=np.float32), np.ones(N, np.float32)


def on_device():
    return *map(cuda.to_device, inputs()), cuda.device_array(N, np.float32)


@pytest.mark.parametrize("in_stream", [False, True])
@pytest.mark.parametrize("between", ["nothing", "wait", "event", "copy back", "upload"])
def test_a_timing_loop_runs_once_without_reading_its_arrays(repeats, no_effort, between, in_stream):
    a, b, out = on_device()
    stream = cuda.stream() if in_stream else 0
    action = {
        "nothing": lambda: None,
        "wait": cuda.synchronize,
        "event": lambda: cuda.event().record(stream),
        "copy back": lambda: out.copy_to_host(stream=stream),
        "upload": lambda: a.copy_to_device(inputs()[0], stream),
    }[between]
    with lab.record() as launches:
        for _ in range(5):
            add[2, 128, stream](a, b, out)
            action()
    assert repeats.count == 4
    assert len({str(launch) for launch in launches}) == 1 and len(set(launches)) == 5
    np.testing.assert_array_equal(out.copy_to_host(), np.arange(N) + 1)


@pytest.mark.parametrize("zeros", [0, np.zeros(N, np.float32)], ids=["assigned", "uploaded"])
def test_clearing_the_output_each_turn_needs_no_copy(repeats, no_effort, zeros):
    a, _, out = on_device()
    for _ in range(5):
        out[:] = zeros
        total[2, 128](a, out)
    assert repeats.count == 4
    assert out[0] == N * (N - 1) / 2
    out[:] = zeros
    assert not out.copy_to_host().any()


def test_kernels_in_turn_run_once_each(repeats, no_effort):
    a, b, out = on_device()
    last = cuda.device_array_like(out)
    for _ in range(5):
        add[2, 128](a, b, out)
        add[2, 128](out, b, last)
    assert repeats.count == 8
    np.testing.assert_array_equal(last.copy_to_host(), np.arange(N) + 2)


def test_kernels_that_overwrite_one_another_get_their_results_back(repeats):
    a, b, out = on_device()
    for _ in range(5):
        add[2, 128](a, b, out)
        assert out[7] == 8
        scale[2, 128](a, 2, out)
        assert out[7] == 23
    assert repeats.count >= 7


def test_host_arrays_are_known_by_their_bytes(repeats):
    a, b = inputs()
    for _ in range(5):
        add[2, 128](a, b, out := np.zeros(N, np.float32))
        np.testing.assert_array_equal(out, a + b)
    assert repeats.count == 4
    a[101] = -5
    add[2, 128](a, b, out := np.zeros(N, np.float32))
    assert out[101] == -4


@pytest.mark.parametrize(("beta", "spared", "result"), [(0, 3, 7), (1, 0, 36)])
def test_an_update_in_place_runs_until_it_changes_nothing(repeats, beta, spared, result):
    a, out, _ = on_device()
    for _ in range(5):
        scale[2, 128](a, beta, out)
    assert (repeats.count, out[7]) == (spared, result)


def test_memory_that_the_host_can_write_is_always_read_again():
    a, (_, b, out) = cuda.managed_array(N, np.float32), on_device()
    with cuda.mapped(plain := np.zeros(N, np.float32)) as mapped:
        for value in range(3):
            a[:] = plain[:] = value
            for source in (a, mapped):
                add[2, 128](source, b, out)
                assert out[9] == value + 1


def test_nothing_can_write_to_an_allocation_unseen():
    view = cuda.device_array(N).memory
    for array in (view.values, view.written, view.allocation.data, view.allocation.written):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_a_freed_array_is_not_kept_alive(repeats):
    a, b, out = on_device()
    stream = cuda.stream()
    for _ in range(3):
        add[2, 128, stream](a, b, out)
    memory = [weakref.ref(array.memory.allocation.data.base) for array in (a, b, out)]
    del a, b, out
    gc.collect()
    assert repeats.count == 2 and not any(each() is not None for each in memory)


def test_what_is_remembered_is_bounded(repeats, monkeypatch):
    monkeypatch.setattr(module, "_BYTES", 50_000)
    a, out, _ = on_device()
    for beta in range(100):
        scale[2, 128](a, beta % 50, out)
    kept = [run.nbytes for history in repeats._histories.values() for run in history.runs]
    assert 0 < sum(kept) == repeats._nbytes <= 50_000


def test_a_lower_limit_is_heeded(capsys):
    a, _, _ = on_device()
    for lab.limits.output in (100, 100, 3):
        show[1, 1](a)
    cuda.synchronize()
    assert capsys.readouterr().out.count("255") == 2


@cuda.jit
def count_up(out, turns):
    for k in range(turns):
        out[0] = k


def test_an_interrupted_launch_counts_as_a_write(monkeypatch):
    def press_ctrl_c(self, fraction):
        raise KeyboardInterrupt

    a, b, out = on_device()
    add[2, 128](a, b, out)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Progress, "update", press_ctrl_c)
        count_up[1, 1](out, 10**12)
    assert out[0] > 1
    add[2, 128](a, b, out)
    assert out[0] == 1


def test_a_run_that_another_host_thread_disturbed_is_not_remembered(repeats, monkeypatch):
    a, b, out = on_device()
    execute = launcher.execute

    def disturbed(*arguments):
        outcome = execute(*arguments)
        other = threading.Thread(target=out.setitem, args=(3, -1))
        other.start()
        other.join()
        return outcome

    with monkeypatch.context() as patch:
        patch.setattr(launcher, "execute", disturbed)
        add[2, 128](a, b, out)
    add[2, 128](a, b, out)
    assert (repeats.count, out[3]) == (0, 4)


@cuda.jit
def narrow_then_wide(as_bytes, as_words):
    if cuda.blockIdx.x == 0:
        as_bytes[0] = 1
    else:
        as_words[0] = 0x0101


def test_a_race_that_depends_on_the_old_bytes_is_looked_for_again():
    words = cuda.to_device(np.zeros(1, np.int32))
    with lab.record() as launches, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for _ in range(2):
            with contextlib.suppress(lab.KernelError):
                narrow_then_wide[2, 1](words.view(np.uint8), words)
    assert [len(launch.findings) for launch in launches] == [1, 0]


def play(seed):
    """All that can be seen of a random program: a few steps in a loop, and now and then another."""
    rng = random.Random(seed)
    hosts = [np.float32([rng.randrange(4) for _ in range(N)]) for _ in range(2)]
    hosts.append(np.zeros(N, np.float32))
    arrays = [*map(cuda.to_device, hosts), cuda.device_array(N, np.float32)]
    managed = cuda.managed_array(N, np.float32)
    managed[:] = 1
    streams = [0, 0, cuda.stream(), cuda.stream()] if seed % 3 == 0 else [0]
    seen = []

    def new_step():
        x, y, z = (rng.randrange(len(arrays)) for _ in range(3))
        host, stream, value = rng.choice(hosts), rng.choice(streams), rng.randrange(4)
        part = rng.choice([slice(None)] * 3 + [slice(0, N // 2), slice(5, 6), slice(0, N, 2)])
        shape = (*rng.choice([(2, 128), (2, 128), (1, 100)]), stream)
        return rng.choice(
            [
                *[lambda: add[shape](arrays[x], arrays[y], arrays[z][part])] * 4,
                lambda: scale[shape](arrays[x], value % 2, arrays[z]),
                lambda: total[shape](arrays[x][part], arrays[z]),
                lambda: where_odd[shape](arrays[x], arrays[z]),
                lambda: racy[shape](arrays[x], arrays[z]),
                lambda: mark[shape](arrays[x], arrays[z]),
                lambda: show[shape](arrays[x][part]),
                lambda: add[2, 128](host, arrays[y], hosts[2]),
                lambda: where_odd[2, 128](host, cuda.Out(hosts[2])),
                lambda: add[shape](managed, arrays[y], arrays[z]),
                lambda: (cuda.synchronize(), managed.__setitem__(part, value)),
                lambda: host.__setitem__(slice(y * 50 + 1, y * 50 + 2), value),
                *[lambda: arrays[z].setitem(part, value, stream)] * 2,
                lambda: arrays[z].copy_to_device(host, stream),
                lambda: arrays[z].setitem(part, arrays[x][part], stream),
                lambda: arrays.__setitem__(z, cuda.device_array(N, np.float32)),
                lambda: arrays.__setitem__(z, cuda.to_device(host)),
                lambda: seen.append(arrays[x].copy_to_host(stream=stream).tobytes()),
                cuda.synchronize,
            ]
        )

    start, end = cuda.event(), cuda.event()
    with lab.record() as launches, contextlib.redirect_stdout(io.StringIO()) as printed:
        start.record()
        body = [new_step() for _ in range(rng.randrange(2, 6))]
        for _ in range(7):
            for step in body + [new_step()] * (rng.random() < 0.4):
                try:
                    step()
                except lab.KernelError as error:
                    seen.append(str(error))
        end.record()
        cuda.synchronize()
    for view in (array.memory for array in arrays):
        marks = np.ones((N, 4), np.uint8) if view.written is None else view.written
        seen += [view.values.tobytes(), marks.tobytes()]
    seen += [(each.findings, each.output, each.counters, each.estimate) for each in launches]
    elapsed = pytest.approx(start.elapsed_time(end))
    return [*seen, *(host.tobytes() for host in hosts), printed.getvalue(), elapsed]


@pytest.mark.filterwarnings("ignore::cudasim_lab.KernelWarning")
@pytest.mark.parametrize("effort", ["every", "no"])
def test_random_programs_cannot_tell(repeats, request, effort):
    if effort == "no":
        request.getfixturevalue("no_effort")
    for seed in range(60):
        repeats.enabled = False
        expected = play(seed)
        repeats.enabled = True
        assert play(seed) == expected, f"seed {seed}"
    assert repeats.count > 100
