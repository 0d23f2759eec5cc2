"""A program that will take minutes says so. The clock here is made up, so no test waits."""

import nbclient
import nbformat
import numpy as np
import pytest

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.diagnostics.progress import Progress
from cudasim_lab.runtime import simulator
from cudasim_lab.runtime.launch import launcher, pace


@cuda.jit
def step(x):
    x[0] += cuda.grid(1) == -1


@cuda.jit
def other(x):
    pass


@pytest.fixture
def engine(monkeypatch):
    """Each launch takes a tenth of a second for each share in `engine[name]`, and reports it."""
    clock, shares, execute = [0.0], {}, launcher.execute

    def slowly(program, *rest):
        with Progress("", delay=1e9) as progress:
            for share in shares.get(program.name, ()):
                clock[0] += 0.1
                progress.update(share)
        return execute(program, *rest)

    monkeypatch.setattr(pace, "monotonic", lambda: clock[0])
    monkeypatch.setattr(launcher, "execute", slowly)
    monkeypatch.setattr(launcher.repeats, "enabled", False)
    pace.pace.reset()
    return shares


def steady(seconds, watched=None):
    return [k / (10 * seconds) for k in range(1, int(10 * (watched or seconds)))]


def launch(blocks=1000, kernel=other):
    kernel[blocks, 1](np.zeros(4))


def test_a_long_launch_is_named_once_with_what_to_shrink(engine, capsys):
    engine["other"] = steady(240, watched=3.5)
    launch(10_000)
    launch(10_000)
    headline, _, _, _, advice = capsys.readouterr().err.splitlines()
    assert "note: `other[10000, 1]` will take about 4 minutes to simulate (an estimate" in headline
    assert advice.endswith("fewer blocks: 200 of these 10,000 would take about 5 s")


@cuda.jit
def spin(x):
    for _ in range(2_000_000):
        x[cuda.grid(1)] = x[cuda.grid(1)] * 0.5 + 1


def test_the_engine_s_own_progress_leads_to_the_line_that_launched(monkeypatch, capsys):
    for name in ("_WATCHED", "_WATCHED_IN_VAIN", "_SURE", "_TOO_LONG"):
        monkeypatch.setattr(pace, name, 1e-9)
    launch(4, spin)
    _, where, quoted, *_ = capsys.readouterr().err.splitlines()
    assert where == f" --> test_pace.py, line {launch.__code__.co_firstlineno + 1}"
    assert quoted.endswith("| kernel[blocks, 1](np.zeros(4))")


@pytest.mark.parametrize(
    ("shares", "words"),
    [
        ([0] * 55, "may take 8 minutes or more"),
        ([0] * 20 + [0.01] * 20, "will take about 5 minutes"),
    ],
)
def test_slow_first_blocks_blame_the_work_in_each_thread(engine, capsys, shares, words):
    engine["other"] = shares
    launch(100)
    note = capsys.readouterr().err
    assert words in note and "give each thread less work" in note


@pytest.mark.parametrize(
    "shares",
    [
        steady(20),
        steady(1000, watched=1) + steady(10),
        [0.001] * 12 + steady(10),
        [0] * 40 + steady(2),
    ],
    ids=["twenty seconds", "started again", "slow at first", "one slow block"],
)
def test_a_launch_of_seconds_says_nothing(engine, capsys, shares):
    engine["other"] = shares
    launch()
    assert capsys.readouterr().err == ""


def test_a_loop_blames_its_slowest_kernel(engine, capsys):
    engine.update(other=[0.2, 0.4, 0.6, 0.8], step=[0.5])
    for turn in range(40):
        launch(1, step)
        launch()
        if turn == 12:
            assert capsys.readouterr().err == ""
    note = capsys.readouterr().err
    assert note.count("note: ") == 1 and "`other[1000, 1]` is launched again and again" in note
    assert "400 ms to simulate each time" in note and "1,000 more would take about 7 min" in note


def test_a_check_says_nothing(engine, capsys):
    engine["other"] = steady(240, watched=4)
    with simulator.watched_by(lambda request, run: run(request)):
        launch()
    assert capsys.readouterr().err == ""


def test_a_cpp_launch_is_told_in_its_own_words(engine, capsys):
    pytest.importorskip("ziglang", reason="needs the cpp extra")
    engine["idle"] = steady(240, watched=4)
    source = "__global__ void idle() {}\nint main() {\n    idle<<<dim3(50, 2), 32>>>();\n}\n"
    lab.cpp.compile(source).run()
    note = capsys.readouterr().err
    assert "`idle<<<dim3(50, 2), 32>>>` will take about 4 minutes" in note
    assert " --> host code, line 3\n3 | idle<<<dim3(50, 2), 32>>>();" in note


def test_a_notebook_shows_the_note_as_text_in_a_widget_which_nbval_does_not_compare():
    cell = "from cudasim_lab.diagnostics import progress\nprogress.note('`k<<<1, 1>>>` is slow')"
    book = nbclient.execute(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)]))
    (output,) = book.cells[0].outputs
    assert list(output.data) == ["application/vnd.jupyter.widget-view+json"]
    assert "`k&lt;&lt;&lt;1, 1&gt;&gt;&gt;` is slow" in str(book.metadata.widgets)
