"""Reading what students hand in and what course systems send."""

import json
import unicodedata
import zipfile

import pytest
from classroom import SOLVED, WARPS, notebook, write

from cudasim_lab.grading.classroom import downloads, entries
from cudasim_lab.grading.classroom.batch import file_stems
from cudasim_lab.grading.classroom.submissions import Submission
from cudasim_lab.grading.errors import GradingError
from cudasim_lab.grading.notebooks import read_cells

BOM = b"\xef\xbb\xbf"
BOOK = notebook()


def find(source):
    return downloads.find(source, {"week1": ["double", "negate", "warps"]}).submissions


def zipped(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return path


@pytest.fixture(params=["folder", "zip", "zip of the folder"])
def found(request, tmp_path):
    def run(files):
        if request.param == "folder":
            return find(write(tmp_path, files))
        top = "" if request.param == "zip" else "week 1/"
        return find(zipped(tmp_path / "all.zip", {top + k: v for k, v in files.items()}))

    return run


def version_3(cells):
    cells = [{"cell_type": "code", "input": cell.splitlines(True)} for cell in cells]
    return json.dumps({"nbformat": 3, "worksheets": [{"cells": cells}]})


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.ipynb", BOM + BOOK.encode()),
        ("a.ipynb", BOOK.encode("utf-16")),
        ("A.IPYNB", notebook([cell.replace("\n", "\r\n") for cell in SOLVED]).encode()),
        ("a.ipynb", version_3(SOLVED).encode()),
        ("a.ipynb.py", BOOK.encode()),
        ("a.py", BOM + "".join(SOLVED).replace("\n", "\r\n").encode()),
    ],
    ids=["BOM", "UTF-16", "CRLF", "version 3", "renamed", "script"],
)
def test_a_file_gives_the_same_code_however_it_was_saved(name, contents):
    assert "".join(cell.source for cell in read_cells(name, contents)) == "".join(SOLVED)


@pytest.mark.parametrize(
    ("name", "contents", "says"),
    [
        ("a.ipynb", b" \n", "is empty"),
        ("a.ipynb", BOOK.encode()[:100], "is damaged"),
        ("a.ipynb", b"<!doctype html>", "is not a notebook"),
        ("a.ipynb", b'{"cells": 3}', "not laid out"),
        ("a.ipynb", b"[" * 100_000, "not laid out"),
        ("a.py", WARPS.encode("utf-16"), "not in UTF-8"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_read_says_why(name, contents, says):
    with pytest.raises(GradingError, match=says):
        read_cells(name, contents)


def test_a_folder_for_each_student(found):
    people = found(
        {
            unicodedata.normalize("NFD", "Zoë Müller/my work/Untitled (1).ipynb"): BOOK,
            "ada/answers.py": WARPS,
            "ada/.ipynb_checkpoints/answers-checkpoint.py": "old",
            "ada/._answers.py": b"\0\5",
            "ada/more.ipynb.txt": BOOK,
            "bo/essay.pdf": b"%PDF",
            "__MACOSX/ada/._answers.py": b"\0\5",
            ".DS_Store": b"\0",
        }
    )
    assert [(s.student, list(s.files), s.unreadable, s.ignored) for s in people] == [
        ("ada", ["answers.py", "more.ipynb.txt"], [], []),
        ("bo", [], [], ["essay.pdf"]),
        ("Zoë Müller", ["my work/Untitled (1).ipynb"], [], []),
    ]


def test_a_canvas_download(found):
    people = found(
        {
            "leeann_11_900_04_vector_add-1.ipynb": BOOK,
            "leeann_11_899_04_vector_add.ipynb": BOOK,
            "leeann_11_901_helpers.py": WARPS,
            "leeann_LATE_12_902_04_vector_add.ipynb": BOOK,
            "de_la_cruz_13_903_1_2_x.ipynb": BOOK,
            "LATE_anon_14_904_x.ipynb": BOOK,
        }
    )
    assert [(s.student, s.id, s.late, sorted(s.files), s.unreadable) for s in people] == [
        ("anon_14", "", True, ["x.ipynb"], []),
        ("de_la_cruz", "13", False, ["1_2_x.ipynb"], []),
        (
            "leeann (11)",
            "11",
            False,
            ["04_vector_add-1.ipynb", "04_vector_add.ipynb", "helpers.py"],
            [],
        ),
        ("leeann (12)", "12", True, ["04_vector_add.ipynb"], []),
    ]


def test_a_moodle_download(found):
    people = found(
        {
            "José O'Neil_21_assignsubmission_file_/a.ipynb": BOOK,
            "José O'Neil_21_assignsubmission_onlinetext_/onlinetext.html": "",
            "Li Wei_22_assignsubmission_file/b.py": WARPS,
            "Sam Roe_23_assignsubmission_file_04_05_c.ipynb": BOOK,
            "Grades-CUDA-Week 1--7.csv": "",
        }
    )
    assert [(s.student, s.system, s.id, list(s.files)) for s in people] == [
        ("José O'Neil", "moodle", "21", ["a.ipynb"]),
        ("Li Wei", "moodle", "22", ["b.py"]),
        ("Sam Roe", "moodle", "23", ["04_05_c.ipynb"]),
    ]


def test_a_zip_inside_a_submission_is_opened_but_no_deeper(tmp_path):
    deep = zipped(tmp_path / "deep.zip", {"c.py": WARPS}).read_bytes()
    inner = zipped(tmp_path / "inner.zip", {"week1\\a.ipynb": BOOK, "deep.zip": deep}).read_bytes()
    (ada,) = find(write(tmp_path / "all", {"ada/w.zip": inner}))
    assert (list(ada.files), ada.ignored) == (["w.zip/week1/a.ipynb"], ["w.zip/deep.zip"])


def test_an_archive_writes_nothing_and_unpacks_within_bounds(tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "LARGEST_FILE", 2**20)
    files = {"../../ada/a.py": WARPS, "/bo/a.py": WARPS, "cy/bomb.ipynb": b" " * 2**22}
    files |= {f"di/week1 ({k}).py": WARPS for k in range(201)}
    (tmp_path / "a/b").mkdir(parents=True)
    ada, bo, cy, di = find(archive := zipped(tmp_path / "a/b/all.zip", files))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [archive]
    assert list(ada.files) == list(bo.files) == ["a.py"]
    assert cy.unreadable == ["bomb.ipynb cannot be read: it is larger than 1 MB"]
    assert "more than 200 files" in di.unreadable[0] and not di.files
    (ada,) = find(zipped(archive, {"ada/a.py": WARPS}, zipfile.ZIP_BZIP2))
    assert "zip it again" in ada.unreadable[0]


def test_a_link_to_the_solutions_is_not_followed(tmp_path):
    write(tmp_path, {"solution.ipynb": BOOK, "all/ada/.keep": ""})
    try:
        (tmp_path / "all/ada/a.ipynb").symlink_to(tmp_path / "solution.ipynb")
    except OSError:
        pytest.skip("this user cannot make links")
    (ada,) = find(tmp_path / "all")
    assert not ada.files and "is a link" in ada.unreadable[0]


def test_every_student_gets_a_safe_file_name_of_their_own():
    names = ["../x", "X", "x?", "CON", "李雷", "", "a" * 300]
    stems = file_stems([Submission(name) for name in names])
    assert len({stem.casefold() for stem in stems}) == len(names)
    assert stems[0] == "x" and stems[3:6] == ["CON_", "李雷", "student"] and len(stems[6]) == 60
