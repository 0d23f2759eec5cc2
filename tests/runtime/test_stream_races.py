"""Work in two streams races if it shares bytes and nothing orders it, and only then."""

import warnings

import numpy as np
import pytest

import cudasim_lab as lab
from cudasim_lab import cuda


@cuda.jit
def fill(x, start, stop, step, value):
    for i in range(start + step * cuda.grid(1), stop, step * cuda.gridsize(1)):
        x[i] = value


@cuda.jit
def look(x, start, stop, step, out):
    for i in range(start + step * cuda.grid(1), stop, step * cuda.gridsize(1)):
        out[i] = x[i]


@cuda.jit
def count(x, start, stop, step):
    for i in range(start + step * cuda.grid(1), stop, step * cuda.gridsize(1)):
        cuda.atomic.add(x, i, 1)


def races(action):
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        with lab.record() as launches:
            action()
        cuda.synchronize()
    found = [finding.message for launch in launches for finding in launch.findings]
    return [each for each in found + [str(each.message) for each in shown] if "race:" in each]


ORDERS = {
    "one stream": lambda first, second: first,
    "the default stream": lambda first, second: 0,
    "the host waits for the stream": lambda first, second: first.synchronize() or second,
    "the host waits for the device": lambda first, second: cuda.synchronize() or second,
    "an event": lambda first, second: recorded(first).wait(second) or second,
    "the host waits for an event": lambda first, second: recorded(first).synchronize() or second,
    "work in the default stream": lambda first, second: (
        fill[1, 1](np.zeros(1), 0, 1, 1, 1) or second
    ),
}


def recorded(stream):
    event = cuda.event()
    event.record(stream)
    return event


def write_then_read(order):
    x, out = cuda.to_device(np.zeros(64)), cuda.to_device(np.zeros(64))
    first, second = cuda.stream(), cuda.stream()
    fill[1, 32, first](x, 0, 64, 1, 1)
    look[1, 32, order(first, second)](x, 5, 64, 1, out)


@pytest.mark.parametrize("order", ORDERS)
def test_ordered_work_does_not_race(order):
    assert races(lambda: write_then_read(ORDERS[order])) == []


def test_a_race_names_the_element_both_kernels_and_their_lines():
    message = races(lambda: write_then_read(lambda first, second: second))[0]
    assert message.startswith("race: `x[5]` is written by `fill`, and read by `look` in another")
    assert "^ `fill` writes" in message and "^ `look` reads" in message


def test_an_event_recorded_too_early_orders_nothing():
    early = recorded(cuda.stream())
    assert races(lambda: write_then_read(lambda first, second: early.wait(second) or second))


def test_a_copy_goes_in_the_stream_that_its_array_was_made_in():
    first, second = cuda.stream(), cuda.stream()
    x = cuda.to_device(np.zeros(64), first)
    first.synchronize()
    fill[1, 32, second](x, 0, 64, 1, 1)
    with pytest.warns(lab.KernelWarning, match="written by `fill`, and read by a copy"):
        x.copy_to_host()


def test_a_kernel_must_wait_for_the_copy_of_its_input():
    def program():
        out = cuda.to_device(np.zeros(64))
        look[1, 32, cuda.stream()](cuda.to_device(np.ones(64), cuda.stream()), 0, 64, 1, out)

    assert "written by a copy" in races(program)[0]


def test_two_writes_of_the_same_value_are_no_race():
    def program(second):
        x = cuda.to_device(np.zeros(64))
        for value in (1, second):
            fill[1, 32, cuda.stream()](x, 0, 64, 1, value)

    assert races(lambda: program(2)) and not races(lambda: program(1))


def test_random_pairs_race_just_when_they_share_an_element_and_clash():
    rng = np.random.default_rng(0)
    kinds = dict(fill="write", upload="write", look="read", download="read", count="atomic")

    def use(x, how, part, value):
        stream = cuda.stream()
        if how == "upload":
            x[part].copy_to_device(np.full(len(x[part]), value, x.dtype), stream)
        elif how == "download":
            x[part].copy_to_host(cuda.pinned_array(len(x[part]), x.dtype), stream)
        else:
            rest = {"fill": [value], "look": [cuda.device_array_like(x)], "count": []}[how]
            globals()[how][2, 32, stream](x, part.start, part.stop, part.step, *rest)

    verdicts = []
    for _ in range(150):
        hows = rng.choice(list(kinds), 2).tolist()
        dtype = np.int32 if "count" in hows else rng.choice([np.uint8, np.float32, np.float64])
        x, parts = cuda.to_device(np.zeros(200, dtype)), []
        for how in hows:
            start, step = int(rng.integers(100)), 1 if "load" in how else int(rng.integers(1, 4))
            parts.append(slice(start, start + int(rng.integers(1, 100)), step))
        shared = set(range(200)[parts[0]]) & set(range(200)[parts[1]])
        clash = {kinds[how] for how in hows} not in ({"read"}, {"atomic"})
        steps = [(x, *each) for each in zip(hows, parts, (7, 9), strict=True)]
        found = races(lambda steps=steps: [use(*each) for each in steps])
        assert bool(found) == bool(shared and clash), (hows, parts, dtype)
        verdicts.append(bool(found))
    assert 30 < sum(verdicts) < 120
