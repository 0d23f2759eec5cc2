"""What users keep must go on working. The files in stored/ are added to, and never changed."""

import json
import shutil
from pathlib import Path

import pytest
from classroom import run, table

from cudasim_lab.grading.classroom.marking import FORMAT, Result

STORED = sorted(Path(__file__).with_name("stored").iterdir())
each_course = pytest.mark.parametrize("course", STORED, ids=lambda path: path.name)


def kept_result(course):
    text = (course / "marks/results/ada.json").read_text("utf-8")
    return Result.from_json(text, json.loads(text)["fingerprint"])


@each_course
def test_stored_checks_answers_and_seed_give_the_stored_marks(course, tmp_path):
    copy = shutil.copytree(course, tmp_path / "course")
    shutil.rmtree(copy / "marks")
    (copy / ".grading-seed").write_bytes(b"0123")
    done = run(copy, "grade", "submissions", "--out", "marks")
    assert done.returncode == 0, done.stderr
    assert table(copy / "marks/grades.csv") == table(course / "marks/grades.csv")
    # This explanation starts with the call that was made, whose argument comes from the seed.
    now, then = (kept_result(each).verdicts[-1].explanation.split()[0] for each in (copy, course))
    assert now == then


@each_course
def test_a_stored_result_is_used_only_if_it_is_whole_and_current(course):
    assert kept_result(course).total == float(table(course / "marks/grades.csv")[0]["total"])
    text = (course / "marks/results/ada.json").read_text("utf-8")
    assert Result.from_json(text, "another fingerprint") is None
    assert Result.from_json(text[:-9], json.loads(text)["fingerprint"]) is None


def test_the_samples_are_one_of_each_format():
    results = [json.loads((each / "marks/results/ada.json").read_bytes()) for each in STORED]
    assert [each["format"] for each in results] == list(range(1, FORMAT + 1))
