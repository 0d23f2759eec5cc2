"""Each finding leads to the very events that caused it, in whichever turn of a loop they are."""

import numpy as np
import pytest
from view_kernels import empty, late_race, launch_of, ramp

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.views.recording import with_moment


def events_of(launch, number=0):
    """For each witness: its event, its lane, and the value of `turn` in that lane by then."""
    found = []
    for which, witness in enumerate(launch.findings[number].witnesses):
        again, _ = with_moment(launch, number, which)
        position = again.trace.moments(again.findings[number])[which]
        warp, lane = divmod(witness.thread, 32)
        own = [e for e in again.trace.events[: position + 1] if e.warp == warp and lane in e.lanes]
        turns = [e.values[lane] for e in own if e.name == "turn"]
        assert own[-1] is again.trace.events[position] and own[-1].span == witness.span
        found.append((own[-1], lane, turns[-1] if turns else None))
    return found


@pytest.mark.parametrize("schedule", range(4))
def test_no_barrier_lies_between_the_accesses_of_a_race(schedule):
    launch = launch_of("one_barrier").rerun(schedule=schedule, blocks=range(4))
    assert launch.findings
    for finding in launch.findings:
        first, last = sorted(launch.trace.moments(finding))
        block = finding.witnesses[0].block
        between = [e for e in launch.trace.events[first : last + 1] if e.block == block]
        assert {between[0].kind, between[-1].kind} == {"load", "store"}
        assert "release" not in [event.kind for event in between]


@cuda.jit(device=True)
def put(x, i, value):
    x[i] = value


@cuda.jit
def second_call(x, out):
    t = cuda.threadIdx.x
    put(x, t, 1)
    cuda.syncthreads()
    put(x, t, 2)
    out[t] = x[63 - t]


def test_a_race_is_in_the_call_that_has_no_barrier():
    found = events_of(lab.simulate(second_call[1, 64], ramp(64), empty(64)))
    assert [e.values[lane] for e, lane, _ in found if e.kind == "store"] == [2]


@cuda.jit
def wraps(x, out, bad):
    for turn in range(bad + 3):
        out[0] = x[-1 if turn == bad else 0]


@cuda.jit
def reads_unwritten(x, out, bad):
    tile = cuda.shared.array(2, np.float32)
    tile[0] = 1
    for turn in range(bad + 3):
        out[0] += tile[int(turn >= bad)]


@cuda.jit
def overruns(x, out, bad):
    for turn in range(bad + 3):
        out[0] = x[9 * (turn == bad)]


@pytest.mark.parametrize("bad", [5, 900])
@pytest.mark.parametrize("kernel", [wraps, reads_unwritten, overruns])
def test_a_fault_is_in_its_own_turn_even_past_the_cut(kernel, bad):
    lab.limits.trace_events = 400
    launch = lab.simulate(kernel[1, 1], ramp(4), ramp(1), bad)
    assert (launch.trace.moments(launch.findings[0]) == [None]) == (bad == 900)
    assert events_of(launch)[0][2] == bad


@pytest.mark.parametrize("threads", [32, 64])  # lanes that part, and whole warps
@pytest.mark.parametrize("bad", [2, 300])
def test_threads_at_different_barriers_are_at_their_last_arrival(bad, threads):
    @cuda.jit
    def parts(bad):
        for turn in range(bad + 1):
            if turn == bad and cuda.threadIdx.x < cuda.blockDim.x // 2:
                cuda.syncthreads()
            else:
                cuda.syncthreads()

    lab.limits.trace_events = 400
    found = events_of(lab.simulate(parts[1, threads], bad))
    assert [turn for _, _, turn in found] == [bad, bad]


def test_a_race_between_blocks_is_found_past_the_cut_in_both():
    lab.limits.trace_events = 2000
    found = events_of(lab.simulate(late_race[40, 1], ramp(40), 1000))
    assert {event.block: turn for event, _, turn in found} == {20: 980, 30: 970}
