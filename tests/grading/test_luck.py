"""No verdict depends on how threads happen to run, or on time that was not the student's."""

import json
import queue
import subprocess
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from multiprocessing.pool import ThreadPool

import numpy as np
import pytest
from classroom import CHECKS, IMPORTS, SOLVED, make_course, notebook, run, write

from cudasim_lab import cuda
from cudasim_lab.grading import Verdict
from cudasim_lab.grading.classroom import batch
from cudasim_lab.grading.classroom.marking import Result, mark, prepared
from cudasim_lab.grading.classroom.submissions import of_folder
from cudasim_lab.grading.isolation import clock
from cudasim_lab.grading.isolation.sandbox import Confinement, Sandbox
from cudasim_lab.grading.judging.answers import Conditions, Namespace
from cudasim_lab.grading.judging.exercises import load


@cuda.jit
def square(x):
    x[cuda.grid(1)] **= 2


def work(gpu):
    with cuda.gpus[gpu]:
        square[256, 256](part := cuda.to_device(np.ones(2**16, np.float32)))
        part.copy_to_host()


def executor(workers, pause=0.0):
    with ThreadPoolExecutor(workers) as pool:
        # After a pause, the first worker is free to take the next task too.
        futures = [time.sleep(pause) or pool.submit(work, gpu) for gpu in range(3)]
        list(as_completed(futures))


def results_in_turn():
    with ThreadPoolExecutor(3) as pool:
        for gpu in range(3):
            pool.submit(work, gpu).result()


def threads(gpus=range(3), join_at_once=False, meanwhile=lambda: None):
    started = [threading.Thread(target=work, args=[gpu]) for gpu in gpus]
    for thread in started:
        thread.start()
        if join_at_once:
            thread.join()
    meanwhile()
    for thread in started:
        thread.join()


def pool():
    with ThreadPool(3) as workers:
        workers.map(work, range(3))


def one_quick_worker_of_three():
    tasks = queue.SimpleQueue()
    quick = threading.Thread(target=lambda: list(map(work, iter(tasks.get, None))))
    for thread in (workers := [quick, threading.Thread(), threading.Thread()]):
        thread.start()
    for task in (0, 1, 2, None):
        tasks.put(task)
    for thread in workers:
        thread.join()


def one_thread():
    (thread := threading.Thread(target=lambda: list(map(work, range(3))))).start()
    thread.join()


def seconds(answer):
    call = Namespace({"f": answer}).call("f", [], Conditions(0, 3, 10**7))
    assert not call.error
    return call.seconds


@pytest.mark.parametrize(
    ("answer", "turns"),
    [
        (lambda: executor(3), 1),
        (lambda: executor(3, pause=0.05), 1),
        (lambda: executor(2), 2),
        (lambda: executor(1), 3),
        (results_in_turn, 3),
        (threads, 1),
        (lambda: threads([1, 2], meanwhile=lambda: time.sleep(0.05) or work(0)), 1),
        (lambda: threads(join_at_once=True), 3),
        (lambda: threads([0, 1]) or work(2), 2),
        (pool, 1),
        (one_quick_worker_of_three, 1),
        (one_thread, 3),
    ],
    ids=range(12),
)
def test_threads_are_timed_by_what_the_code_says(answer, turns):
    expected = turns * seconds(lambda: work(0))
    assert [seconds(answer) for _ in range(3)] == pytest.approx([expected] * 3)


@pytest.mark.parametrize(
    ("passed", "used", "counted"),
    [
        (0.2, 0.2, 0.2),
        (0.2, 0.4, 0.2),
        (0.2, 0.05, 0.05),
        (0.2, 0, 0.2),
        (60, 0, 0.5),
        (60, 60, 0.5),
    ],
    ids=["running", "on two cores", "on a busy computer", "waiting", "asleep", "grader stopped"],
)
def test_the_clock_counts_only_the_time_that_was_had(monkeypatch, passed, used, counted):
    monkeypatch.setattr(clock.time, "monotonic", lambda: 0)
    timed = clock.Clock(lambda: used)
    monkeypatch.setattr(clock.time, "monotonic", lambda: passed)
    assert timed.now() == counted


@pytest.mark.skipif(sys.platform != "linux", reason="there is no Ctrl-Z on Windows")
def test_a_grader_that_is_stopped_for_longer_than_its_limits_loses_no_marks(tmp_path):
    import signal

    import psutil
    from classroom import command, table

    slow = "import time\ndef warps(threads):\n    for _ in range(9): time.sleep(0.05)\n"
    write(make_course(tmp_path), {"in/ada.py": slow + "    return (threads + 31) // 32"})
    arguments = command("grade", "in", "--out", "out", "--timeout", "3", "--no-sandbox")
    with subprocess.Popen(arguments, cwd=tmp_path) as grader:
        top = psutil.Process(grader.pid)
        # The student's process is forked from the server, which a worker starts.
        while not any(p.parents()[2:3] == [top] for p in top.children(recursive=True)):
            time.sleep(0.02)
        time.sleep(0.3)
        for number in (signal.SIGSTOP, signal.SIGCONT):
            for member in (top, *top.children(recursive=True)):
                member.send_signal(number)
                time.sleep(0.15 * (number == signal.SIGCONT))
            time.sleep(4 * (number == signal.SIGSTOP))
    assert table(tmp_path / "out/grades.csv", "utf-8-sig")[0]["total"] == "4"


def test_a_result_that_met_a_time_limit_is_graded_again(tmp_path):
    checks = make_course(tmp_path) / "exercises/checks/week1.py"
    plan = batch.Plan((checks,), "seed", prepared(Confinement(), []))
    ada = of_folder(write(tmp_path / "ada", {"a.ipynb": notebook()}))
    late = Result([Verdict("double", 1, "timeout")], timed_out=True)
    write(tmp_path, {"results/ada.json": late.to_json(plan.fingerprint(ada))})
    ((_, result, was_kept),) = batch.mark_all(plan, [ada], tmp_path / "results", 1)
    assert (result.total, was_kept) == (7, False)


def test_before_a_deadline_whatever_hangs_leaves_time_for_the_rest(tmp_path):
    hang = "while True: pass"
    cells = [*[hang] * 12, IMPORTS, SOLVED[1], f"def negate(x):\n    {hang}", SOLVED[3]]
    ada = of_folder(write(tmp_path / "ada", {"a.ipynb": notebook(cells)}))
    week = load(make_course(tmp_path) / "exercises/checks/week1.py")
    with Sandbox(prepared(Confinement(seconds=3600), [])) as sandbox:
        mark(of_folder(tmp_path / "solutions"), week, sandbox, 1)  # so that it has started
        result = mark(ada, week, sandbox, 1, clock.Deadline(12))
    assert [verdict.fault for verdict in result.verdicts] == ["", "out-of-time", ""]
    assert result.timed_out and "to leave time for the checks" in result.problems[-1]


@pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")
@pytest.mark.parametrize(
    ("seconds_gone", "scores"), [(0, [0.5, 0, 4]), (20, [0, 0, 0])], ids=["in time", "too late"]
)
def test_gradescope_gets_whole_results_whatever_hangs(tmp_path, seconds_gone, scores):
    checks = CHECKS.replace("3000], ", '3000], points={"result": 0.5, "flops": 1}, ')
    checks = checks.replace("(out, 2 * x)", "(out, 2 * x)\n    t.at_most(flops=0)")
    hang = "import time; time.sleep(3600)"
    cells = [hang, IMPORTS, SOLVED[1], hang, f"def negate(x):\n    {hang}", hang, SOLVED[3], hang]
    write(tmp_path, {"exercises/checks/week1.py": checks, "submission/a.ipynb": notebook(cells)})
    assert run(tmp_path, "gradescope", "--time-limit", 0.3, "--timeout", 3600).returncode == 0
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        archive.extractall(tmp_path / "source")
    prepared(Confinement(), [])  # as setup.sh does
    autograder = [sys.executable, "-m", "cudasim_lab.grading.formats.gradescope", tmp_path]
    subprocess.run([*autograder, str(time.time() - seconds_gone)], check=True, timeout=120)
    tests = json.loads((tmp_path / "results/results.json").read_bytes())["tests"]
    assert [test["score"] for test in tests] == scores
    assert [test["max_score"] for test in tests] == [1.5, 2, 4]
    assert "time limit" in tests[1]["output"]
