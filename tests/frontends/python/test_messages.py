"""What a refusal or a note says: the place, the cause and the fix."""

import numpy as np
import pytest
import verdicts
from snippets import define

import cudasim_lab as lab
from cudasim_lab import cuda


@pytest.mark.parametrize(
    ("code", "place", "cause", "fix"),
    [
        ("a[i / 2] = 1", "i / 2", "index must be an integer", "`//`"),
        ("x = i / 2\na[x + 1] = 1", "x + 1", "line 2 gives `x` a float", "int(x + 1)"),
        ("a[math.floor(f)] = 1", "math.floor(f)", "give floats", "int(math.floor(f))"),
        ("k[i] /= 2", "k[i] /= 2", "between two integers", "`//=`"),
        ("s = cuda.shared.array(TILE + 1, float32)", "TILE + 1", "no arithmetic", "SIZE = 5"),
        ("s = cuda.shared.array(i, float32)", "i", "must be a constant", "0, nbytes]"),
        ("x, y = cuda.grid(1)", "cuda.grid(1)", "into 2 names", "ask for 2"),
        ("a[cuda.threadIdx] = 1", "cuda.threadIdx", "three numbers", "cuda.threadIdx.x"),
        ("a[threadIdx.x] = 1", "threadIdx", "not defined", "cuda.threadIdx"),
        ("cuda.syncthread()", "syncthread", "has no", "cuda.syncthreads"),
        ("cuda.synchronize()", "cuda.synchronize", "on the host", "cuda.syncthreads()"),
        ("cuda.atomic.add(a[i], 0, 1)", "a[i]", "needs an array first", "`a, i`"),
        ("a[0] = np.sqrt(f)", "np.sqrt", "cannot call", "math.sqrt(x)"),
        ("a[0] = math.log(f, 2)", "2", "no base", "math.log(f) / math.log(2)"),
        ("a[0] = math.abs(f)", "math.abs", "has no `abs`", "`abs(...)`"),
        ("x = np.zeros(4)", "np.zeros", "cannot allocate", "cuda.local.array"),
        ("a[0] = plain(f)", "plain", "ordinary Python", "device=True"),
        ('print(f"at {i}: {a[i]}")', 'f"at {i}: {a[i]}"', "f-string", '"at", i, ":", a[i]'),
        ("return a[0]", "a[0]", "cannot return", "out[i] = "),
        ("if f < 1 & f > 0:\n    pass", "f", "bits of integers", "`and`"),
        ("if i < a.shape:\n    pass", "a.shape", "tuple of 1", "a.shape[0]"),
        ("a[0] = math.sign(f)", "math.sign", "has no `sign`", "(x > 0) - (x < 0)"),
        ("a[0] = sqrtf(f)", "sqrtf", "not defined", "`math.sqrt`"),
        ("a[0] = f.sqrt()", "f", "not an array", "math.sqrt(f)"),
        ("a[0] = f(d + 1)", "f", "not a function", "to multiply"),
        ("a[0] = m[i] * 2", "m[i]", "1-D array", "each of the array's axes"),
        ("a[0] = a.size[0]", "a.size", "no elements", "leave out the `[0]`"),
        ("a[cuda.grid.x] = 0", "cuda.grid.x", "is a function", "cuda.grid(1)"),
        ("cuda.sync()", "cuda.sync", "has no", "cuda.syncthreads"),
        ("cuda.random.xoroshiro128p_next(i, a)", "i", "states first", "create_xoroshiro"),
        ("größe = a[größe_]", "größe_", "not defined", "`größe`"),
    ],
)
def test_a_refusal_has_its_place_cause_and_fix(code, place, cause, fix):
    with pytest.raises(lab.CompileError) as refusal:
        verdicts.program(code)
    (finding,) = refusal.value.findings
    assert finding.labels[0].span.text == place
    assert cause in " ".join([finding.headline, *finding.notes])
    assert fix in finding.help


def test_a_refusal_in_a_device_function_shows_the_call_too():
    cell = """\
@cuda.jit(device=True)
def middle(row):
    return row[len(row) / 2]

@cuda.jit
def kernel(m, out):
    out[0] = middle(m[0])
"""
    with pytest.raises(lab.CompileError) as refusal:
        define(cell, {"cuda": cuda})["kernel"][1, 1](np.zeros((2, 2)), np.zeros(1))
    assert str(refusal.value).splitlines() == [
        "refused: an index must be an integer, and this is a float64",
        " --> function `middle`, called from kernel `kernel`",
        "  : in `middle`",
        "3 | return row[len(row) / 2]",
        "  |            ^^^^^^^^^^^^",
        "  : in `kernel`",
        "7 | out[0] = middle(m[0])",
        "  |          ^^^^^^^^^^^^ called here",
        "note: `/` always gives a float",
        "help: divide with `//`, which gives an integer",
    ]


@pytest.mark.parametrize(
    ("kind", "doubtful", "sound"),
    [
        ("float64-arithmetic", "a[i] *= 0.5", "a[i] *= np.float32(0.5)"),
        ("float64-arithmetic", "a[i] = sum(a, 0.0) + a[i]", "a[i] = sum(a, a[i])"),
        ("not-called", "cuda.syncthreads", "cuda.syncthreads()"),
        ("maybe-unassigned", "if i: x = 1\n    a[i] = x", "x = 0\n    if i: x = 1\n    a[i] = x"),
        ("bad-shift", "a[i] = i << 64", "a[i] = i << 63"),
    ],
)
def test_a_note_and_its_quiet_twin(kind, doubtful, sound):
    def notes(code):
        names = define(f"def kernel(a, i):\n    {code}\n", {"cuda": cuda, "np": np})
        launch = lab.simulate(cuda.jit(names["kernel"])[1, 1], np.ones(1, np.float32), 0)
        return [(finding.kind, finding.severity) for finding in launch.findings]

    assert notes(doubtful) == [(kind, "note")]
    assert notes(sound) == []


def test_a_race_comes_with_the_barrier_that_was_not_called():
    @cuda.jit
    def kernel(a):
        a[cuda.threadIdx.x] = 1
        cuda.syncthreads  # noqa: B018
        a[cuda.threadIdx.x] += a[0]

    with pytest.warns(lab.KernelWarning, match="(?s)race.*add the brackets"):
        kernel[1, 2](np.zeros(2))


@pytest.mark.parametrize(
    "code",
    [
        "a[0] = " + " + ".join(["f"] * 900),
        "if t == 0: pass\n" + "".join(f"elif t == {k}: a[0] = {k}\n" for k in range(1, 600)),
        "g0 = lambda x: x + x\n"
        + "".join(f"g{k + 1} = lambda x: g{k}(x) + g{k}(x + 1)\n" for k in range(30))
        + "a[0] = g30(f)",
    ],
    ids=["long sum", "many branches", "doubling calls"],
)
def test_past_the_limits_comes_a_refusal(code, monkeypatch):
    monkeypatch.setattr("cudasim_lab.frontends.python.lowering.functions.MOST_REGISTERS", 2000)
    with pytest.raises(lab.NotSimulatedError, match="too large or too deeply nested"):
        verdicts.program(code)
