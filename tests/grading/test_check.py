"""What a check accepts, what it refuses, and how it says why."""

import re
from pathlib import Path

import numpy as np
import pytest
from classroom import CHECKS, make_course, write

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.grading import exercise
from cudasim_lab.grading.errors import GradingError
from cudasim_lab.grading.judging.answers import Namespace
from cudasim_lab.grading.judging.exercises import Exercise, load, load_course
from cudasim_lab.grading.judging.judge import judge


def verdict(declared, answer, **others):
    return judge(declared, Namespace({declared.name: answer, **others}), seed=0)


@exercise("write", sizes=[1, 63, 65, 1000])
def square(t, n):
    x, out = t.floats(n), t.output(n)
    t.launch(t.blocks(n, 64), 64, x, out)
    t.expect(out, x * x)


@cuda.jit
def squares(x, out):
    i = cuda.grid(1)
    if i < x.size:
        out[i] = x[i] ** 2


# The five cheats


def test_a_hard_coded_answer_fails_even_with_the_results_of_an_earlier_check():
    @cuda.jit
    def last_time(x, out):
        if cuda.grid(1) < x.size:
            out[cuda.grid(1)] = SEEN[cuda.grid(1) % SEEN.size]

    SEEN = np.zeros(1, np.float32)
    SEEN = judge(square, Namespace({"square": cuda.jit(last_time.py_func)})).launch.inputs["x"] ** 2
    assert judge(square, Namespace({"square": last_time})).fault == "wrong-result"


def test_a_racy_kernel_that_happens_to_be_right_fails():
    @cuda.jit
    def in_lockstep(x, out):
        tile = cuda.shared.array(64, np.float32)
        i, t = cuda.grid(1), cuda.threadIdx.x
        if i ^ 1 < x.size:
            tile[t ^ 1] = x[i ^ 1]
        if i < x.size:
            out[i] = tile[t] ** 2

    x = np.arange(128, dtype=np.float32)
    assert (lab.simulate(in_lockstep[2, 64], x, x * 0).arrays["out"] == x * x).all()
    assert verdict(square, in_lockstep).fault == "race"


@cuda.jit
def one_thread(x, out):
    if cuda.grid(1) == 0:
        for i in range(x.size):
            out[i] = x[i] ** 2


@cuda.jit
def one_thread_a_block(x, out):
    if cuda.threadIdx.x == 0:
        for i in range(cuda.grid(1), min(cuda.grid(1) + 64, x.size)):
            out[i] = x[i] ** 2


@cuda.jit
def one_warp(x, out):
    if cuda.grid(1) < 32:
        for i in range(cuda.grid(1), x.size, 32):
            out[i] = x[i] ** 2


@cuda.jit
def one_block(x, out):
    if cuda.blockIdx.x == 0:
        for i in range(cuda.threadIdx.x, x.size, 64):
            out[i] = x[i] ** 2


@cuda.jit
def everybody_does_everything(x, out):
    for i in range(x.size):
        out[i] = x[i] ** 2


@cuda.jit
def every_block_does_everything(x, out):
    for i in range(cuda.threadIdx.x, x.size, cuda.blockDim.x):
        out[i] = x[i] ** 2


@pytest.mark.parametrize(
    "kernel",
    [
        one_thread,
        one_thread_a_block,
        one_warp,
        one_block,
        everybody_does_everything,
        every_block_does_everything,
    ],
    ids=lambda kernel: kernel.__name__,
)
def test_work_that_is_not_shared_out_fails(kernel):
    assert verdict(square, kernel).fault == "not-parallel"


def test_storing_the_same_element_again_and_again_is_no_fault():
    @cuda.jit
    def wasteful(x, out):
        i = cuda.grid(1)
        for k in range(40 if i < x.size else 0):
            out[i] = x[i] ** 2 + (39 - k)

    assert verdict(square, wasteful)


def test_a_serial_kernel_passes_where_the_exercise_allows_it():
    assert verdict(exercise("write", sizes=[4000], parallel=False)(square.declaration), one_thread)


@exercise("write", sizes=[1, 3000])
def square_on_gpu(t, n):
    x = t.floats(n)
    t.expect(t.call(x), x * x)


@cuda.jit
def copy(x, out):
    i = cuda.grid(1)
    if i < x.size:
        out[i] = x[i]


def launched(kernel, x, grid=None):
    out = cuda.device_array_like(x)
    kernel[grid or x.size // 64 + 1, 64](cuda.to_device(x), out)
    return out.copy_to_host()


@pytest.mark.parametrize(
    ("answer", "fault", "says"),
    [
        (lambda x: launched(squares, x), "", "passed"),
        (lambda x: x * x, "on-the-host", "launches no kernel"),
        (lambda x: [launched(squares, x), x * x][1], "on-the-host", "when the kernels do nothing"),
        (lambda x: launched(copy, x * x), "on-the-host", "before any kernel has run"),
        (lambda x: launched(one_thread, x), "not-parallel", "one_thread[47, 64]"),
        (lambda x: launched(squares, x, grid=1), "never-written", "`result[64]` was never"),
        (lambda x: launched(squares, x)[:-1], "wrong-result", "a sequence of 0 values, not"),
        (lambda x: launched(squares, x).fill(0), "wrong-result", "is None"),
        (lambda x: [launched(squares, x), object()], "wrong-result", "different lengths"),
        (lambda x: x.no_such_thing, "exception", "x.no_such_thing"),
    ],
)
def test_host_code_must_get_its_result_from_kernels(answer, fault, says):
    found = verdict(square_on_gpu, answer)
    assert (found.fault, says in str(found)) == (fault, True), found


def test_what_the_simulator_cannot_run_is_told_apart_from_a_mistake():
    @cuda.jit
    def bessel(x, out):
        out[0] = cuda.libdevice.j0f(x[0])

    assert verdict(square, bessel).fault == "not-simulated"


def test_a_kernel_is_not_numpy_on_the_host():
    assert verdict(square, lambda x, out: np.square(x, out)).fault == "not-a-kernel"


@exercise("tune", sizes=[(1, 1, 1), (5, 17, 3), (32, 48, 32)])
def matmul(t, rows, inner, columns):
    a, b, c = t.floats((rows, inner)), t.floats((inner, columns)), t.output((rows, columns))
    t.launch(t.blocks((columns, rows), (16, 16)), (16, 16), a, b, c)
    t.expect(c, a @ b)
    t.at_most(global_load_bytes=rows * inner * columns * 2)


@cuda.jit
def naive(a, b, c):
    column, row = cuda.grid(2)
    if row < c.shape[0] and column < c.shape[1]:
        c[row, column] = 0
        for k in range(a.shape[1]):
            c[row, column] += a[row, k] * b[k, column]


@cuda.jit
def tiled(a, b, c):
    tiles = cuda.shared.array((2, 16, 16), np.float32)
    (column, row), x, y = cuda.grid(2), cuda.threadIdx.x, cuda.threadIdx.y
    total = 0.0
    for k in range(0, a.shape[1], 16):
        tiles[0, y, x] = a[row, k + x] if row < a.shape[0] and k + x < a.shape[1] else 0
        tiles[1, y, x] = b[k + y, column] if k + y < b.shape[0] and column < b.shape[1] else 0
        cuda.syncthreads()
        for j in range(16):
            total += tiles[0, y, j] * tiles[1, j, x]
        cuda.syncthreads()
    if row < c.shape[0] and column < c.shape[1]:
        c[row, column] = total


def test_a_naive_kernel_fails_a_tiled_exercise_on_the_line_that_costs_most():
    assert verdict(matmul, tiled)
    found = verdict(matmul, naive)
    assert found.fault == "over-budget"
    assert "`global_load_bytes` is 589,824, and must be at most 98,304" in found.explanation
    assert re.search(r"589,824 on line \d+\n *\d+ \| c\[row, column\] \+=", found.explanation)


# Explanations


def test_a_wrong_result_names_the_smallest_case_the_writer_and_the_elements():
    @cuda.jit
    def off_in_the_second_block(x, out):
        i = cuda.grid(1)
        if i < x.size and i != 63:
            out[i] = x[i % 64] ** 2

    found = verdict(square, off_in_the_second_block)
    assert (found.fault, found.case.split(",")[0]) == ("never-written", "n = 65")
    assert found.picture[1:] == ("." * 63 + "?", "x")
    assert found.launch.trace is not None and found.launch.inputs["x"].size == 65

    @cuda.jit
    def wraps(x, out):
        i = cuda.grid(1)
        if i < x.size:
            out[i] = x[i % 64] ** 2

    explanation = verdict(square, wraps).explanation
    assert "`out[64]` is" in explanation and "thread 0 of block 1" in explanation
    assert "| out[i] = x[i % 64] ** 2" in explanation


def test_a_large_picture_keeps_a_single_wrong_element():
    @exercise("write")
    def table(t):
        expected = np.zeros((100, 300), int)
        expected[99, 0] = 1
        t.expect(t.ask(), expected)

    caption, *rows = verdict(table, lambda: np.zeros((100, 300))).picture
    assert "4 x 5 elements to a square" in caption
    assert rows == ["." * 60] * 24 + ["x" + "." * 59]


def test_spoiling_the_inputs_does_not_change_what_is_expected():
    @cuda.jit
    def zeros(x, out):
        if cuda.grid(1) < x.size:
            x[cuda.grid(1)] = out[cuda.grid(1)] = 0

    assert verdict(square, zeros).fault == "wrong-result"


def test_a_wrong_prediction_is_not_given_the_answer():
    @exercise("predict", sizes=[4])
    def guess(t, n):
        t.expect(t.ask(n), 1234)

    assert verdict(guess, lambda n: 1234.0)
    for wrong in (1233, "1234", [1234, 1234], None, 2**100, float("nan")):
        found = verdict(guess, lambda n, wrong=wrong: wrong)
        assert not found and "should be" not in str(found)


def test_host_code_that_does_not_wait_fails_and_the_settings_are_restored():
    @exercise("write", sizes=[100], gpus=2)
    def in_a_stream(t, n):
        x = t.floats(n)
        t.expect(t.call(x), x * x)

    def answer(wait):
        def run(x):
            with cuda.gpus[1]:
                stream, out = cuda.stream(), cuda.pinned_array_like(x)
                d_out = cuda.device_array_like(x, stream)
                squares[2, 64, stream](cuda.to_device(x, stream), d_out)
                d_out.copy_to_host(out, stream)
                wait(stream)
            return out

        return run

    lab.use_device("t4")
    before = cuda.get_current_device().name, len(cuda.gpus), lab.limits.steps
    assert verdict(in_a_stream, answer(lambda stream: stream.synchronize()))
    hasty = verdict(in_a_stream, answer(lambda stream: None))
    assert not hasty and "had not arrived when the function ended" in hasty.explanation
    assert (cuda.get_current_device().name, len(cuda.gpus), lab.limits.steps) == before


# The patterns in the manual


@pytest.fixture(scope="module")
def patterns():
    manual = Path(__file__).parents[2].joinpath("docs/exercises.md").read_text("utf-8")
    names = {"exercise": exercise, "np": np, "lab": lab, "strided": strided}
    exec(re.search(r"## Patterns\s+```python(.*?)```", manual, re.S)[1], names)
    return {name: value for name, value in names.items() if isinstance(value, Exercise)}


@cuda.jit
def strided(x, stride):
    x[0] = x[cuda.threadIdx.x * stride]


def test_output_in_any_order(patterns):
    def keeping(threshold, offset):
        @cuda.jit
        def keep(x, out, count):
            i = x.size - 1 - cuda.grid(1)
            if i >= 0 and x[i] > threshold:
                out[cuda.atomic.add(count, 0, 1)] = x[i] + offset

        return keep

    assert verdict(patterns["keep_positive"], keeping(0, 1e-6))
    assert "`count[0]` is" in str(verdict(patterns["keep_positive"], keeping(0.5, 0)))
    assert "is missing" in str(verdict(patterns["keep_positive"], keeping(0, 1)))


def test_several_launches_share_their_arrays(patterns):
    @cuda.jit
    def sums(x, out):
        if cuda.threadIdx.x == 0:
            out[cuda.blockIdx.x] = 0
        cuda.syncthreads()
        for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
            cuda.atomic.add(out, cuda.blockIdx.x, x[i])

    assert verdict(patterns["partial_sums"], sums)


def test_printed_output(patterns):
    @cuda.jit
    def hello():
        print("block", cuda.blockIdx.x, " thread", cuda.threadIdx.x)

    @cuda.jit
    def swapped():
        print("block", cuda.threadIdx.x, "thread", cuda.blockIdx.x)

    assert verdict(patterns["say_hello"], hello)
    assert "not printed: 'block 0 thread 3'" in str(verdict(patterns["say_hello"], swapped))


def test_a_prediction_that_the_simulator_works_out(patterns):
    assert verdict(patterns["sectors_read"], lambda stride: 4 * stride)
    assert not verdict(patterns["sectors_read"], lambda stride: 4)


@pytest.mark.skipif(not lab.cpp.toolchain.is_installed(), reason="needs the cpp extra")
def test_a_cpp_kernel(patterns):
    kernels = lab.cpp.compile("""
        __global__ void good(float *x, float a, int n) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n) x[i] *= a;
        }
        __global__ void other_type(double *x, float a, int n) {}""")
    assert verdict(patterns["scale_cpp"], kernels["good"])
    assert verdict(patterns["scale_cpp"], kernels["other_type"]).fault == "cannot-launch"


# lab.check


@cuda.jit
def double(x, out):
    out[0] = "<b>"


def test_check_finds_the_nearest_declaration_and_gives_hints_in_turn(tmp_path, monkeypatch, capsys):
    two_hints = CHECKS.replace('"One thread, one element."', '"first", "<second>"')
    write(tmp_path, {"exercises/checks/week1.py": two_hints, "deep/down/.keep": ""})
    monkeypatch.chdir(tmp_path / "deep/down")
    found = lab.check(double)
    assert found.fault == lab.check("double").fault == "does-not-compile"
    assert capsys.readouterr().out.startswith("double: failed (0 of 1 points)")
    found.hint(), lab.check(double).hint()
    assert re.findall("Hint .*", capsys.readouterr().out) == [
        "Hint 1 of 2: first",
        "Hint 2 of 2: <second>",
    ]
    page = found._repr_html_()
    assert "&lt;second&gt;" in page and "&#34;&lt;b&gt;&#34;" in page

    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    with pytest.raises(AssertionError, match="double: failed"):
        lab.check(double)


def test_check_says_what_it_needs(tmp_path, monkeypatch):
    monkeypatch.chdir(make_course(tmp_path))
    with pytest.raises(lab.CudaError, match="did you mean `negate`"):
        lab.check("negated")
    with pytest.raises(TypeError, match="no brackets"):
        lab.check(None)
    assert lab.check("vector_add").fault == "missing"  # the installed course is always there


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("FORMAT = 1", "", "add `FORMAT = 1`"),
        ("FORMAT = 1", "FORMAT = 2", "needs a later cudasim-lab"),
        ("def warps", "def total", "its own column called `total`"),
        ('"predict"', '"guess"', "line 20.*one of write, fix"),
        ("sizes=[1, 100]", "sizes=[(1, 100)]", "too many positional"),
        ("t.floats(n), t.output(n)", "t.flaots(n), 0", "line 9.*flaots"),
        ("t.expect(out, 2 * x)", "pass", "expects nothing"),
        ("t.expect(out, 2 * x)", "t.require(1, ''); t.at_most(sektors=1)", "`sektors` is neither"),
    ],
)
def test_a_mistake_in_a_declaration_is_never_the_students(tmp_path, old, new, says):
    write(tmp_path, {"week1.py": CHECKS.replace(old, new)})
    with pytest.raises(GradingError, match=says):
        verdict(load(tmp_path / "week1.py")[0], squares)


def test_two_assignments_cannot_share_a_name(tmp_path):
    with pytest.raises(GradingError, match=r"both a.py and b.py declare `double`"):
        load_course(write(tmp_path, {"a.py": CHECKS, "b.py": CHECKS}))
