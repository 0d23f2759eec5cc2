"""`lab.check` in a running Jupyter kernel, whose cells are edited as a student edits them."""

import itertools
import json
import os
import time

import pytest
from classroom import DOUBLE, IMPORTS, NEGATE, SOLVED, UNGUARDED, make_course, notebook, write
from jupyter_client.manager import start_new_kernel

CHECK = "lab.check(double)"
BROKEN = DOUBLE.replace("x.size:", "x.size")
RENAMED = DOUBLE.replace("double", "twice")
_ids = itertools.count()


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def client(course):
    environment = os.environ | {"JPY_SESSION_NAME": str(course / "exercises/week1.ipynb")}
    manager, client = start_new_kernel(cwd=course / "exercises", env=environment)
    yield client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def run(client):
    """Runs a cell as JupyterLab does, and gives the text of its value."""
    prefix = next(_ids)

    def run(code, cell=None, deleted=()):
        metadata = {"cellId": f"{prefix}{cell}"} if cell else {}
        metadata["deletedCells"] = [f"{prefix}{each}" for each in deleted]
        content = {"code": code, "silent": False, "stop_on_error": False}
        request = client.session.msg("execute_request", content, metadata=metadata)
        client.shell_channel.send(request)
        text = ""
        while True:
            reply = client.get_iopub_msg(timeout=300)
            if reply["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                text += reply["content"].get("data", {}).get("text/plain", "")
                if reply["content"].get("execution_state") == "idle":
                    return text

    run.prefix = prefix
    run(IMPORTS, "imports")
    return run


@pytest.mark.parametrize(
    ("edited", "says"),
    [
        (BROKEN, "failed when it last ran: SyntaxError"),
        ("undefined_name\n" + DOUBLE, "failed when it last ran: NameError"),
        (DOUBLE.replace("cuda.jit", "cuda.jti"), "failed when it last ran"),
        (RENAMED, "now defines `twice` in its place"),
        ("# " + DOUBLE.replace("\n", "\n# "), "no longer does"),
    ],
    ids=range(5),
)
def test_the_old_code_does_not_pass_for_a_changed_cell(run, edited, says):
    run(DOUBLE, "a")
    assert "double: passed" in run(CHECK, "check")
    run(edited, "a")
    verdict = run(CHECK, "check")
    assert "double: failed (0 of 1" in verdict and says in verdict
    run(DOUBLE, "a")
    assert run(CHECK, "check") == "double: passed (1 of 1 points)"


def test_other_cells_and_later_errors_raise_no_alarm(run):
    run(DOUBLE + "1 / 0", "a")
    run(RENAMED, "copy")
    run("1 / 0", "other")
    assert run(CHECK, "check") == "double: passed (1 of 1 points)"
    run(BROKEN, "copy")
    assert "passed" in (verdict := run(CHECK, "check")) and "the earlier `double`" in verdict


def test_an_editor_that_sends_no_cell_ids(run):
    run(DOUBLE), run(BROKEN)
    assert "failed when it last ran" in run(CHECK)
    run(DOUBLE), run(RENAMED)
    assert "now defines `twice`" in run(CHECK)


def test_a_deleted_cell(run):
    run(DOUBLE, "a")
    assert "has been deleted" in run(CHECK, "check", deleted=["a"])


def test_a_cell_that_was_edited_and_saved_but_not_run(run, course):
    run(DOUBLE, "a")
    for source, says in ((DOUBLE, "passed"), (UNGUARDED, "changed since it ran")):
        path = course / "exercises/week1.ipynb"
        path.write_text(json.dumps({"cells": [{"id": f"{run.prefix}a", "source": source}]}))
        os.utime(path, (time.time() + 5,) * 2)
        assert says in run(CHECK, "check")


def test_what_an_answer_uses_must_be_current_too(run):
    flip, negate = NEGATE.split("\n\n")
    run(flip, "a"), run(negate, "b"), run(flip.replace("x.size:", "x.size"), "a")
    assert "the cell of `flip` failed" in run("lab.check(negate)", "check")

    twice = "K = 2\n@cuda.jit(device=True)\ndef twice(v):\n    return K * v"
    run(twice, "c"), run(DOUBLE.replace("x[i] + x[i]", "twice(x[i])"), "d")
    assert "passed" in run(CHECK, "check")
    run("K = 3", "e")
    assert "should be" in run(CHECK, "check")
    run("K = 2; double[1, 1](*np.ones((2, 1), 'f'))", "e"), run(twice.replace("K * v", "v"), "c")
    assert "should be" in run(CHECK, "check")


def test_progress_gives_the_saved_notebooks_scores(run, course):
    write(course, {"exercises/week1.ipynb": notebook(SOLVED[:3])})
    assert run("lab.progress()", "p") == "week1: 3 of 7\nScore: 3 of 7"
    assert "<code>warps</code>" in run("lab.progress()._repr_html_()", "p")
