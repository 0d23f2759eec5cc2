"""Programs as plain data: a faithful copy comes back, and nothing else gets to the engine."""

import json
import pickle
import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

import cudasim_lab as lab
from cudasim_lab import cuda, ir, runtime
from cudasim_lab.grading.judging.answers import MODEL
from cudasim_lab.ir import serialization as plain
from cudasim_lab.ir.types import F32, I64
from cudasim_lab.ir.verify import MalformedProgramError

TABLE = np.arange(4, dtype=np.float32)


@cuda.jit(device=True)
def triangle(n):
    return 0 if n <= 0 else n + triangle(n - 1)


@cuda.jit(debug=True, opt=False)
def everything(x, pair, records):
    tile, own = cuda.shared.array(64, np.float32), cuda.local.array(2, np.int16)
    t = cuda.threadIdx.x
    tile[t], own[t % 2] = x[t] + cuda.const.array_like(TABLE)[t % 4], t
    cuda.syncthreads()
    for k in range(pair[0]):
        cuda.atomic.add(records["sum"], k, cuda.shfl_xor_sync(-1, tile[63 - t], 1))
    cuda.threadfence()
    if t > 100:
        raise IndexError("no such thread")
    if t < 2:
        print("é", triangle(t + own[t]), pair[1])


@pytest.fixture(scope="module")
def prepared():
    records = np.zeros(3, np.dtype([("tag", "u1"), ("sum", "f4")], align=True))
    return everything[2, 64].prepare(np.ones(64, np.float32), (3, 0.5), records)


def test_a_program_comes_back_the_same(prepared):
    program, config, arguments = prepared
    twin = plain.loads(plain.dumps(program), ir.Program)
    assert vars(twin) == vars(program)
    before, after = (runtime.simulate(p, config, arguments, MODEL) for p in (program, twin))
    assert after.output == before.output != "" and after.counters == before.counters


@pytest.mark.parametrize(
    "value",
    [
        np.asfortranarray(np.arange(6, dtype=np.int16).reshape(2, 3)),
        np.zeros((0, 3)),
        np.float32(0.1),
        np.float64(2),
        np.str_("text"),
        np.ones(2, [("a", "f4", 3), ("b", "u1")]),
        {"a": (1, [2.5, None, True]), (1, 2): 3j, "nan": float("nan"), "odd": "\udc80"},
    ],
    ids=repr,
)
def test_values_come_back_the_same(value):
    twin = plain.loads(plain.dumps(value), type(value))
    assert repr(twin) == repr(value)
    assert not isinstance(value, np.ndarray) or np.isfortran(twin) == np.isfortran(value)


@pytest.mark.parametrize(
    "data",
    [
        b"",
        pickle.dumps(1),
        b"[" * 100_000,
        b'["dtype","O"]',
        b'["array",["dtype","<f8"],["tuple",1000000000000],["bytes",""],"C"]',
        b'["exception","eval"]',
        b'["Popen",["list","ls"]]',
        b'["Span",1,2,3,4]',
        b'["source",0]',
        b'{"a":1}',
    ],
    ids=lambda data: repr(data[:20]),
)
def test_anything_else_is_refused(data):
    with pytest.raises(plain.MalformedDataError):
        plain.loads(data, object)


def test_an_access_cannot_hide_from_the_counters_as_part_of_a_vector():
    def reading(*parts):
        b = ir.Builder("reads", "cpp", [ir.Parameter("x", ir.PointerType(F32))])
        for offset, components in parts:
            address = b.emit("add", b.parameter(0)[0], b.constant(offset), dtype=I64)
            b.emit("load", address, dtype=F32, detail=ir.Access(components=components))
        b.emit("exit")
        return b.finish()

    assert plain.loads(plain.dumps(reading((8, 2), (12, 0), (0, 1))), ir.Program)
    for parts in ([(0, 0)], [(0, 1), (4, 0)], [(0, 2), (400, 0)], [(0, 4), (4, 0)]):
        with pytest.raises(MalformedProgramError, match="side by side"):
            reading(*parts)


def leaves(plain):
    for position, part in enumerate(plain):
        if not isinstance(part, list):
            yield plain, position
        elif part[0] != "Span":
            yield from leaves(part)


def mutants(program, seed, count):
    """Copies with a few values changed, mostly to others that could stand in the same place."""
    rng, data = random.Random(seed), plain.dumps(program)
    for _ in range(count):
        tree = json.loads(data)
        places = list(leaves(tree))
        for owner, position in rng.sample(places, rng.randint(1, 3)):
            peers = [o[p] for o, p in places if p == position and o[0] == owner[0]]
            odd = [0, -1, 2**31, 2**32 + 1, -(2**63), 2**63 - 1, None, *ir.OPERATIONS]
            owner[position] = rng.choice(peers if rng.random() < 0.7 else odd)
        with suppress(plain.MalformedDataError):
            yield plain.loads(json.dumps(tree).encode(), ir.Program)


def test_whatever_is_accepted_runs_or_is_refused_cleanly(prepared):
    program, config, arguments = prepared
    lab.limits.steps, ran = 100_000, 0
    for mutant in mutants(replace(program, notes=[]), seed=0, count=200):
        with suppress(lab.CudaError):
            str(runtime.simulate(mutant, config, arguments, MODEL, schedule=1))
            ran += 1
    assert ran > 40
