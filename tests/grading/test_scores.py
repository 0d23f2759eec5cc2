"""`cudasim-lab check` gives each chapter's score and the total, and leaves nothing out."""

import pytest
from classroom import CHECKS, DOUBLE, IMPORTS, SOLVED, WARPS, make_course, notebook, run, write

from cudasim_lab.grading.errors import GradingError
from cudasim_lab.grading.scores import score

OTHER_WARPS = WARPS.replace("warps", "other_warps")


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "exercises/checks/week2.py": CHECKS.replace("def ", "def other_"),
        "exercises/week1.ipynb": notebook([IMPORTS, DOUBLE]),
        "exercises/week2.ipynb": notebook([OTHER_WARPS]),
        "exercises/.ipynb_checkpoints/week1-checkpoint.ipynb": notebook(),
    }
    return write(make_course(tmp_path), files)


def totals(scores):
    return {name: sum(v.score for v in verdicts) for name, verdicts in scores.chapters.items()}


def test_the_command_scores_every_notebook(course):
    done = run(course, "check", "exercises/*.ipynb")
    assert done.stdout.endswith("week1: 1 of 7\nweek2: 4 of 7\nScore: 5 of 14\n"), done.stderr
    assert done.returncode == 1


@pytest.mark.parametrize("folder", [".", "exercises"])
def test_a_folder_counts_only_the_students_own_work(course, folder):
    assert totals(score([course / folder])) == {"week1": 1, "week2": 4}


def test_a_notebook_that_mixes_chapters_is_judged_whole(course):
    write(course, {"week1.ipynb": notebook([*SOLVED, OTHER_WARPS])})
    assert totals(score([course / "week1.ipynb"])) == {"week1": 7, "week2": 4}
    assert totals(score([course / "week1.ipynb"], ["week2"])) == {"week2": 4}


def test_files_with_one_name_and_a_damaged_one(course):
    write(course, {"a/x.py": WARPS, "b/x.py": OTHER_WARPS, "b/y.ipynb": "{"})
    scores = score([course / "a", course / "b"])
    assert totals(scores) == {"week1": 4, "week2": 4} and "b/y.ipynb is damaged" in repr(scores)


def test_a_helper_beside_the_notebook_is_used_and_named(course):
    write(course, {"mine.py": "from kit.a import N\n" + WARPS.replace("32", "N")})
    write(course, {"kit/a.py": "from size import N", "size.py": "N = 32", "old.py": DOUBLE})
    scores = score([course / "mine.py"])
    assert totals(scores) == {"week1": 4}
    assert scores.notes[0] == "your code uses kit/a.py, so hand that in too"


def test_a_missing_file_of_checks_is_not_a_misspelt_name(course, monkeypatch):
    import cudasim_lab as lab

    marks = {"nbgrader": {"grade": True, "grade_id": "check_doubled"}}
    cells = ["def doubled(): pass", {"source": "lab.check(doubled)", "metadata": marks}]
    write(course, {"exercises/week3.ipynb": notebook(cells)})
    monkeypatch.chdir(course / "exercises")
    for attempt in (
        lambda: lab.check("doubled"),
        lambda: score([course / "exercises/week3.ipynb"]),
    ):
        with pytest.raises(GradingError, match=r"checks for week3.ipynb are missing") as caught:
            attempt()
        assert "did you mean" not in str(caught.value)
