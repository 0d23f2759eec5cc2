"""Runs a launch interpreted, and compiled on one core and on three, and demands the same of all."""

from collections import Counter
from dataclasses import fields, replace

import numpy as np

from cudasim_lab.engine.compiler import policy, team
from cudasim_lab.engine.execution import execute
from cudasim_lab.engine.outcome import Outcome
from cudasim_lab.runtime.device.limits import Limits
from cudasim_lab.runtime.launch import launcher
from cudasim_lab.runtime.launch.repeats import repeats

POINTERS = ("patterns", "reports")


def compare_every_launch(monkeypatch):
    """Returns a count, by the number of cores, of the launches that compiled code finished."""
    finished, run = Counter(), team.run

    def counted(*arguments):
        outcome = run(*arguments)
        finished[policy.cores] += outcome is not None
        return outcome

    def every_way(program, words, memory, settings, printer):
        if settings.steps > Limits().steps:  # it is there to be interrupted
            return execute(program, words, memory, settings, printer)
        plain = replace(settings, traced_blocks=(), schedule=0)
        ways = []
        for compiling, cores in (("never", 1), ("always", 3), ("always", 1)):
            copies = {slot: allocation.copy() for slot, allocation in memory.items()}
            with monkeypatch.context() as patch:
                patch.setattr(policy, "compiling", compiling)
                patch.setattr(policy, "cores", cores)
                patch.setattr(team, "run", counted)
                ways.append((execute(program, words, copies, plain, lambda *_: True), copies))
        for way in ways[1:]:
            assert_same(*way, *ways[0])
        return execute(program, words, memory, settings, printer)

    monkeypatch.setattr(repeats, "enabled", False)
    monkeypatch.setattr(launcher, "execute", every_way)
    return finished


def assert_same(outcome, memory, expected, expected_memory):
    for name in (field.name for field in fields(Outcome)):
        got, wanted = getattr(outcome, name), getattr(expected, name)
        if name == "sites":
            counts = [each for each in got.dtype.names if each not in POINTERS]
            got, wanted = ({each: sites[each] for each in counts} for sites in (got, wanted))
        if name in ("instructions", "incidents", "traffic"):
            assert got == wanted, name
        else:
            np.testing.assert_equal(got, wanted, err_msg=name)
    for slot, allocation in memory.items():
        assert_same_bytes(allocation.data, expected_memory[slot].data)
        np.testing.assert_array_equal(allocation.written, expected_memory[slot].written)


def assert_same_bytes(got, wanted):
    """Bar the sign and payload of a NaN, which depend on the order in which LLVM puts operands."""
    differ = got != wanted
    for dtype in map(np.dtype, "fd"):
        whole = got.size // dtype.itemsize * dtype.itemsize
        both = np.isnan(got[:whole].view(dtype)) & np.isnan(wanted[:whole].view(dtype))
        differ[:whole] &= ~both.repeat(dtype.itemsize)
    assert not differ.any(), np.flatnonzero(differ)
