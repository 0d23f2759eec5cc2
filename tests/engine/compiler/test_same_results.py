"""Results, findings and counters are the same interpreted or compiled, on one core or several."""

import contextlib
import linecache
import random

import generate
import numpy as np
import pytest
from tutorial_kernels import CASES, check

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.engine.compiler import policy, team

pytestmark = pytest.mark.filterwarnings("ignore::cudasim_lab.KernelWarning")


@pytest.mark.parametrize("language", ["python", "cpp"])
@pytest.mark.parametrize("name", CASES)
def test_tutorial_kernels(compared, name, language):
    if language == "cpp":
        pytest.importorskip("ziglang")
    case = CASES[name]
    arrays, expected = case.problem(case.small)
    case.kernel(language)[case.shape(case.small)](*arrays, case.small)
    check(arrays[-1], expected)
    assert compared == {1: 1, 3: 1}


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_generated_arithmetic_and_control_flow(compared, seed, mixed):
    generate.launch(generate.program(seed, mixed), seed, cuda)
    assert compared == {1: 1, 3: 1}


# Mostly each thread's own element, so that a good share of the kernels have no race.
OWN = ["i"] * 12 + ["n - 1 - i", "i ^ 1", "(i * 7) % n", "(i + 32) % n", "i // 2", "b", "0"]
ANY = ["i", "t", "b", "t % 16", "t // 16", "(i * 5) % n", "i + 1", "i - 1", "int(v) % n", "k"]
GUARDS = ["t < 16", "t % 3 == 0", "b % 2", "v > 3", "i < n - 5", "t == 0", "b == 2", "t >= 32"]


def statement(rng, depth):
    own, index, guard = rng.choice(OWN), rng.choice(ANY), rng.choice(GUARDS)
    in_tile = rng.choice(["t", "t", "t", "(t + 1) % 64", "t // 2", "0", "63 - t"])
    simple = [
        *[f"v += x[{index}]", f"out[{own}] = v", f"v += y[{own}]", f"y[{own}] += v"] * 2,
        *[f"tile[{in_tile}] = v", f"v += tile[{in_tile}]", "cuda.syncthreads()"],
        f"tile[t] = v; cuda.syncthreads(); v += tile[{in_tile}]; cuda.syncthreads()",
        f"cuda.atomic.add(sums, {rng.choice(['0', 't % 4', 'b'])}, v / 7)",
        f"v += cuda.atomic.{rng.choice(['add', 'max'])}(sums, t % 2, 1) % 3",
        f"cuda.atomic.add(tile, {in_tile}, 1)",
        f"v += cuda.shfl_{rng.choice(['down', 'xor'])}_sync(cuda.activemask(), v, 1) * 0",
        f"mine[{rng.choice(['0', 't % 2', 'k % 2'])}] = v; v += mine[0]",
        f"v += cuda.syncthreads_count(int({guard}))",
        f"cuda.atomic.add(sums.view(np.int32), {in_tile} % 40, t)",
        f"for _ in range(4): y[{own}] += x[{index}]",
        f"y.view(np.uint8)[{own}] = 1",
        "cuda.syncwarp(cuda.activemask())",
        f"if {guard}: return",
    ]
    if depth == 2 or rng.random() < 0.75:
        return [rng.choice(simple)]
    head = rng.choice(
        [f"if {guard}:", f"if {guard}:", "for k in range(3):", "for k in range(t % 3):"]
    )
    body = [line for _ in range(rng.randint(1, 2)) for line in statement(rng, depth + 1)]
    return [head, *(f"    {line}" for line in body)]


def memory_kernel(rng):
    lines = [
        "tile, mine = cuda.shared.array(64, np.float32), cuda.local.array(2, np.float32)",
        "t, b = cuda.threadIdx.x + cuda.threadIdx.y * cuda.blockDim.x, cuda.blockIdx.x",
        "i, v, k = b * cuda.blockDim.x * cuda.blockDim.y + t, np.float32(t), 0",
        *(line for _ in range(rng.randint(2, 6)) for line in statement(rng, 0)),
        "out[i] = v" if rng.random() < 0.5 else "pass",
    ]
    source = "\n    ".join(["def kernel(x, y, out, sums, n):", *lines]) + "\n"
    path = f"<{rng.random()}>"
    linecache.cache[path] = (0, None, source.splitlines(True), path)
    exec(compile(source, path, "exec"), names := {"cuda": cuda, "np": np})
    return cuda.jit(names["kernel"]), source


def launch_memory_kernel(seed):
    rng = random.Random(seed)
    kernel, source = memory_kernel(rng)
    print(source)
    blocks, block = rng.choice([3, 40]), rng.choice([(64, 1), (16, 4), (8, 5), (64, 1)])
    n, dtype = blocks * block[0] * block[1], rng.choice([np.float32, np.float64, np.int16])
    stream = cuda.stream() if rng.random() < 0.2 else 0

    def array(size, kinds):
        values = np.random.default_rng(seed).integers(0, 9, size).astype(dtype)
        kind = rng.choice(kinds)
        return cuda.to_device(kind * values) if kind < 2 else cuda.device_array_like(values)

    x, y, out = array(n + 1, [1]), array(n, [0, 1, 1, 2]), array(n + rng.randint(0, 1), [0, 1, 2])
    with lab.record() as launches, contextlib.suppress(lab.KernelError):
        kernel[blocks, block, stream](x, y, out, cuda.to_device(np.zeros(40, np.float32)), n)
    return launches[0]


def test_generated_uses_of_memory(compared):
    launches = [launch_memory_kernel(seed) for seed in range(90)]
    kinds = {finding.kind for launch in launches for finding in launch.findings}
    assert {"race", "uninitialized-read", "negative-index"} <= kinds
    assert compared[1] == compared[3] > 30


def test_what_compiled_code_cannot_do_is_handed_back(compared):
    """Each block but the last has written its part by then."""

    def overruns(x, out):
        out[cuda.grid(1) + 1] = x[cuda.grid(1)]

    def overruns_in_place(x, out):
        x[cuda.grid(1) + 1 - cuda.threadIdx.x % 2] += out[cuda.grid(1) + 1]

    def prints(x, out):
        out[cuda.grid(1)] += 1
        if cuda.grid(1) == x.size - 1:
            print(x[0])

    def blocks_race(x, out):
        out[cuda.grid(1) % (x.size - 1)] = x[cuda.grid(1)]

    for kernel in (overruns, overruns_in_place, prints, blocks_race):
        with contextlib.suppress(lab.KernelError):
            cuda.jit(kernel)[200, 256](*np.random.default_rng(0).random((2, 200 * 256)))
    assert not compared.total()


def test_backups_that_are_forgotten_on_the_way_change_nothing(compared, monkeypatch):
    monkeypatch.setattr(team, "_BACKUP_BYTES", 2**14)

    @cuda.jit
    def copy(x, out, last):
        out[cuda.grid(1) + (cuda.grid(1) == last) * x.size] = x[cuda.grid(1)]

    x, out = np.random.default_rng(0).random((2, 400 * 256))
    copy[400, 256](x, out, -1)
    with pytest.raises(lab.KernelError):
        copy[400, 256](x + 1, out, 300 * 256)
    assert compared == {1: 1, 3: 1}


def test_a_long_launch_is_compiled_unasked_and_a_short_one_is_not():
    @cuda.jit
    def add_one(x):
        x[cuda.grid(1)] += 1

    for blocks, is_compiled in ((64, False), (2**16, True)):
        with lab.record() as launches:
            add_one[blocks, 256](x := np.arange(blocks * 256, dtype=np.int32))
        assert (x == np.arange(1, x.size + 1)).all()  # what was interpreted first has been undone
        plan = policy._plans.get(launches[0].program)
        assert bool(plan and plan.machine_code) == is_compiled
