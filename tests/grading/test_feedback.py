"""A failure says what the student did, and a right but costly answer can earn some points."""

import re

import numpy as np
import pytest

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.grading import Verdict, exercise
from cudasim_lab.grading.errors import GradingError
from cudasim_lab.grading.judging.answers import Namespace
from cudasim_lab.grading.judging.judge import judge


def verdict(declared, answer):
    return judge(declared, Namespace({declared.name: answer}), seed=0)


@exercise("write", sizes=[1, 100])
def on_gpu(t, n):
    x = t.floats(n)
    t.expect(t.call(x), 2 * x)
    t.at_most(bytes_to_device=x.nbytes, copies_to_host=1)


@cuda.jit
def double(x, out):
    i = cuda.grid(1)
    if i < x.size:
        out[i] = 2 * x[i]


def never_copies(x):
    result = np.zeros_like(x)
    double[2, 64](cuda.to_device(x), cuda.to_device(result))
    return result


def drops_the_copy(x):
    d_out = cuda.device_array_like(x)
    double[2, 64](cuda.to_device(x), d_out)
    d_out.copy_to_host()
    return np.zeros_like(x)


def copies_too_early(x):
    d_out = cuda.to_device(x)
    result = d_out.copy_to_host()
    double[2, 64](cuda.to_device(x + 1), d_out)
    return result


def wrong_in_mapped_memory(x, make=cuda.mapped_array):
    result = make(x.shape, x.dtype)
    double[2, 64](cuda.to_device(x + 1), result)
    cuda.synchronize()
    return result


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (never_copies, "the right values are on the GPU, in the kernel's `out`"),
        (drops_the_copy, "the right values are on the GPU"),
        (copies_too_early, "nothing was copied back to the host after `double` ran"),
        (wrong_in_mapped_memory, ""),
        (lambda x: wrong_in_mapped_memory(x, cuda.managed_array), ""),
    ],
)
def test_a_result_that_never_left_the_gpu(answer, says):
    found = verdict(on_gpu, answer)
    assert found.fault == "wrong-result" and says in found.explanation
    assert ("copy_to_host" in found.explanation) == bool(says)


def test_a_needless_copy_is_named():
    def explicit(x):
        result = np.zeros_like(x)
        d_x, d_result = cuda.to_device(x), cuda.to_device(result)
        double[2, 64](d_x, d_result)
        return d_result.copy_to_host()

    def implicit(x):
        d_out = cuda.device_array_like(x)
        double[2, 64](x, d_out)
        return d_out.copy_to_host()

    said = verdict(on_gpu, explicit).explanation
    assert re.search(r"`result` goes to the device: 400 bytes\n *\d+ \| d_x, d_result = ", said)
    said = verdict(on_gpu, implicit).explanation
    assert "`x` goes to the host" in said and "`d_out` goes" in said and "both ways" in said


@exercise("write", sizes=[1, 30, 20_000], steps=100_000)
def doubled(t, n):
    x, out = t.floats(n), t.output(n)
    t.launch(t.blocks(n, 256), 256, x, out)
    t.expect(out, 2 * x)


@cuda.jit
def all_do_all(x, out):
    for i in range(x.size):
        out[i] = 2 * x[i]


@cuda.jit
def all_do_all_in_a_while(x, out):
    i = 0
    while i < x.size:
        out[i] = 2 * x[i]
        i += 1


@cuda.jit
def one_does_all(x, out):
    for i in range(x.size if cuda.grid(1) == 0 else 0):
        out[i] = 2 * x[i]


@cuda.jit
def never_moves_on(x, out):
    i = cuda.grid(1)
    while i < x.size:
        out[i] = 2 * x[i]


@pytest.mark.parametrize(
    ("kernel", "fault", "says"),
    [
        (all_do_all, "not-parallel", "every thread goes through the same elements"),
        (all_do_all_in_a_while, "not-parallel", "it ends with n = 30"),
        (one_does_all, "runaway", "far more work than the exercise needs\n"),
        (never_moves_on, "runaway", "does not seem to end"),
    ],
)
def test_a_long_loop_is_not_called_endless(kernel, fault, says):
    found = verdict(doubled, kernel)
    assert found.fault == fault and says in found.explanation, found
    assert ("seem to end" in found.explanation) == (kernel is never_moves_on)
    assert "raise the limit" not in found.explanation


@pytest.mark.parametrize("kernel", [all_do_all, all_do_all_in_a_while])
def test_repeated_work_is_refused_before_a_size_that_would_take_minutes(kernel):
    # Each block ends within the usual limit on steps, so that limit never stops the launch.
    declared = exercise("write", sizes=[1, 5000, 70_000])(doubled.declaration)
    found = verdict(declared, kernel)
    assert found.fault == "not-parallel" and "n = 5000" in found.case


def test_quoted_code_does_not_wrap_and_sentences_do():
    page = Verdict("a", 1, "race", "", "race: a sentence\n4 | x[i] = 1\n  | ^^^^")._repr_html_()
    styles = {text: style for style, text in re.findall(r"<pre ([^>]*)>\n(.*?)</pre>", page, re.S)}
    assert "pre-wrap" in styles["race: a sentence"]
    assert "white-space:pre;" in styles["4 | x[i] = 1\n  | ^^^^"]


# Partial credit


def total(t, n):
    x, out = t.integers(n), np.zeros(1, np.int32)
    t.launch(t.blocks(n, 64), 64, x, out)
    t.expect(out, x.sum())
    t.at_most(global_atomics=n // 32, global_load_bytes=x.nbytes)


total.__name__ = "summed"


def summing(every, reads=1, extra=0):
    @cuda.jit
    def kernel(x, out):
        i, value = cuda.grid(1), extra
        for k in range(reads):
            value += x[i] * (k == 0)
        for step in (1, 2, 4, 8, 16):
            value += cuda.shfl_down_sync(0xFFFFFFFF, value, step) * (step < every)
        if i % every == 0:
            cuda.atomic.add(out, 0, value)

    return kernel


PARTS = {"result": 2, "global_atomics": 1, "global_load_bytes": 0.5}


@pytest.mark.parametrize(
    ("points", "answer", "score", "status"),
    [
        (PARTS, summing(32), 3.5, "passed"),
        (PARTS, summing(1), 2.5, "partly passed"),
        (PARTS, summing(32, reads=2), 3, "partly passed"),
        (PARTS, summing(1, reads=2), 2, "partly passed"),
        (PARTS, summing(32, extra=1), 0, "failed"),
        ({"result": 2, "global_atomics": 1}, summing(32, reads=2), 0, "failed"),
        ({"result": 0.7, "global_atomics": 0.1}, summing(32), 0.8, "passed"),
        (PARTS | {"result": 0.7, "global_load_bytes": 0.1}, summing(1), 0.8, "partly passed"),
        (3, summing(1), 0, "failed"),
    ],
    ids=range(9),
)
def test_points_in_parts(points, answer, score, status):
    found = verdict(exercise("tune", sizes=[2048], points=points)(total), answer)
    assert (found.score, found.status, bool(found)) == (score, status, status == "passed"), found
    assert Verdict(**found._stored()).score == score


def test_each_missed_budget_is_explained_in_its_own_unit():
    said = str(verdict(exercise("tune", sizes=[2048], points=PARTS)(total), summing(1, reads=2)))
    assert "(2 of 3.5 points)" in said and "points: 2 for the right result" in said
    assert "`global_atomics` is 2,048, and must be at most 64" in said and "load_bytes` is" in said


def test_sharing_the_work_can_have_points_of_its_own():
    for points, score in (({"result": 1, "parallel": 2}, 1), ({"result": 1}, 0)):
        declared = exercise("write", sizes=[4000], points=points)(doubled.declaration)
        assert verdict(declared, one_does_all).score == score


def test_points_for_a_budget_that_is_not_set_are_the_checks_fault():
    with pytest.raises(GradingError, match="points for `atomic`, and no such budget"):
        verdict(exercise("tune", sizes=[64], points={"result": 1, "atomic": 1})(total), summing(32))
    with pytest.raises(GradingError, match='those for a right "result"'):
        exercise("tune", points={"atomics": 1})


def test_nbgrader_is_given_partial_credit_as_a_number(monkeypatch):
    declared = exercise("tune", sizes=[2048], points=PARTS)(total)
    monkeypatch.setattr("cudasim_lab.grading.checking.find", lambda *_: declared)
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    (answer := summing(1)).__name__ = "summed"
    assert repr(lab.check(answer)) == "2.5"
