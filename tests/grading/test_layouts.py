"""Whose work is whose: each student is found once, with their own files, or the grader asks."""

import io
import random
import re
import unicodedata
import zipfile

import pytest
from classroom import (
    CHECKS,
    DOUBLE,
    IMPORTS,
    NEGATE,
    SOLVED,
    WARPS,
    make_course,
    notebook,
    run,
    table,
    write,
)

from cudasim_lab.grading.classroom import accounts, downloads
from cudasim_lab.grading.errors import GradingError

EXERCISES = ["double", "negate", "warps"]
SCRIPT = "".join(SOLVED)


def as_zip(files):
    with zipfile.ZipFile(contents := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return contents.getvalue()


def find(tmp_path, files, layout=None, zipped=True):
    source = write(tmp_path, {"all.zip": as_zip(files)}) / "all.zip"
    source = source if zipped else write(tmp_path / "all", files)
    return downloads.find(source, {"week1": EXERCISES}, layout)


def files_in(listing):
    """Each file answers everything, unless its name says otherwise."""

    def contents(name):
        if name.endswith(".zip"):
            return as_zip({"week1.py": SCRIPT})
        special = {"part1": DOUBLE, "part2": NEGATE, "notes": "x = 1", "shared": "x = 1"}
        code = next((code for word, code in special.items() if word in name), None)
        code = code or f"import shared\n{SCRIPT}"
        return notebook([code]) if ".ipynb" in name else code

    return {name: contents(name) for name in listing.split()}


@pytest.mark.parametrize("zipped", [False, True], ids=["folder", "zip"])
@pytest.mark.parametrize(
    ("listing", "expected"),
    [
        # A file for each student
        ("a_2026_10_05.ipynb b_2026_10_05.ipynb", {"a_2026_10_05": 1, "b_2026_10_05": 1}),
        ("a_5_10_2026.py b_6_11_2026.py", {"a_5_10_2026": 1, "b_6_11_2026": 1}),
        ("a_20261005_1432_x.py", {"a_20261005_1432_x": 1}),
        ("a_hw_4_1_x.py b_hw_4_2_x.py", {"a_hw_4_1_x": 1, "b_hw_4_2_x": 1}),
        ("a_101_4_x.py b_102_4_x.py", {"a_101_4_x": 1, "b_102_4_x": 1}),
        ("a_801_2026_10_05.py b_802_2026_11_06.py", {"a_801_2026_10_05": 1, "b_802_2026_11_06": 1}),
        ("hw_4_801_a.py hw_4_802_b.py", {"hw_4_801_a": 1, "hw_4_802_b": 1}),
        ("ann.py bo.py cy_12_34_x.py", {"ann": 1, "bo": 1, "cy_12_34_x": 1}),
        ("a.py a.ipynb b.ipynb.txt j.r.py j.s.py", {"a": 2, "b": 1, "j.r": 1, "j.s": 1}),
        ("ann.py ann_2.py", {"ann": 1, "ann_2": 1}),
        ("ann_part1.py ann_part2.py bo_part1.py", {"ann": 2, "bo_part1": 1}),
        ("ann.py bo.py shared.py notes.py", {"ann": 2, "bo": 2}),
        # Wrappers
        ("hw4/a.py hw4/b.py", {"a": 1, "b": 1}),
        ("hw4/a.py", {"a": 1}),
        ("hw4/1001.py hw4/1002.py", {"1001": 1, "1002": 1}),
        ("hw4/ann_part1.py hw4/bo_part2.py", {"ann_part1": 1, "bo_part2": 1}),
        ("cs101/cs101_ann.py cs101/cs101_bo.py", {"cs101_ann": 1, "cs101_bo": 1}),
        ("x/y/z/ann/week1.py x/y/z/bo/week1.py README.md", {"ann": 1, "bo": 1}),
        ("autumn/ann/part1.py autumn/bo/part2.py", {"ann": 1, "bo": 1}),
        ("hw4/ann.py hw4/bo/week1.py hw4/cy.zip", {"ann": 1, "bo": 1, "cy": 1}),
        ("hw4/team_1/week1.py hw4/team_2/week1.py", {"team_1": 1, "team_2": 1}),
        (
            "export/submission_801/a.py export/submission_802/a.py",
            {"submission_801": 1, "submission_802": 1},
        ),
        ("submitted/ann/week1/a.py submitted/bo/week1/a.py", {"ann": 1, "bo": 1}),
        # A folder for each student
        ("ann/draft.py ann/final.py", {"ann": 2}),
        ("ann/foo_part1.py ann/bar_part2.py", {"ann": 2}),
        ("ann/course/week1.py ann/exercises/week1.py", {"ann": 1}),
        ("ann/a.py ann/b.py bo/a.py bo/b.py", {"ann": 2, "bo": 2}),
        ("ann/a.py ann/b.py bo/a.py cy/a.py", {"ann": 2, "bo": 1, "cy": 1}),
        ("ann/week1.py ann/foo.py ann/bar.py bo/week1.py", {"ann": 3, "bo": 1}),
        ("team_1/a.py team_1/b.py team_2/a.py team_2/b.py", {"team_1": 2, "team_2": 2}),
        ("ann/ann_1.py ann/ann_2.py bo/foo.py bo/foo-Copy1.py", {"ann": 2, "bo": 2}),
        ("ann/old/x.py ann/new/x.py bo/v1.py bo/v2.py", {"ann": 2, "bo": 2}),
        ("ann/week1.py ann/oops.py bo/week1.py", {"ann": 2, "bo": 1}),
        ("S01/a.py S01/b.py S02/a.py S02/b.py", {"S01": 2, "S02": 2}),
        ("ann/hw_4_12_x.py bo/hw_4_12_x.py", {"ann": 1, "bo": 1}),
        ("ann/ann_12_345_x.py bo/week1.py cy/week1.py", {"ann": 1, "bo": 1, "cy": 1}),
        ("team_1/x.py team_2/y.py lab_1/z.py", {"team_1": 1, "team_2": 1, "lab_1": 1}),
        # Sections
        ("secA/ann.py secA/bo.py secB/cy.py", {"ann": 1, "bo": 1, "cy": 1}),
        ("A/ann.py A/bo.py B/cy.py", {"ann": 1, "bo": 1, "cy": 1}),
        ("red/ann.py red/bo.py blue/cy.py blue/di.py", {"ann": 1, "bo": 1, "cy": 1, "di": 1}),
        (
            "red/ann/a.py red/bo/a.py blue/cy/a.py blue/di/a.py",
            {"ann": 1, "bo": 1, "cy": 1, "di": 1},
        ),
        ("red/ann/week1.py red/bo/week1.py blue/cy/week1.py", {"ann": 1, "bo": 1, "cy": 1}),
        ("lab1/ann.py lab1/bo.py lab2/ann.py", {"ann (lab1)": 1, "ann (lab2)": 1, "bo": 1}),
        ("ann/week1.py late/bo/week1.py", {"ann": 1, "bo": 1}),
        ("part1/ann.py part1/bo.py part2/ann.py", {"ann": 2, "bo": 1}),
        # Canvas
        ("team_1_501_9001_a.py lab_1_502_9002_a.py", {"team_1": 1, "lab_1": 1}),
        ("owls_1_501_9001_a.py owls_2_502_9002_1_a.py", {"owls_1": 1, "owls_2": 1}),
        ("owls_12_501_9001_a.py cats_502_9002_a.py", {"owls_12": 1, "cats": 1}),
        ("ann_501_9001_part-1.py ann_501_9002_part-2.py", {"ann": 2}),
        ("ann_501_9001_2026_10_05.py bo_502_9002_1_a.py", {"ann": 1, "bo": 1}),
        ("ann_1_10_2026_10_05.py bo_2_11_a.py", {"ann": 1, "bo": 1}),
        ("_501_9001_a.py _502_9002_a.py", {"501": 1, "502": 1}),
        ("lab1_501_9001_a.py", {"lab1": 1}),
        ("ann_501_link.html team_1_LATE_502_text.html", {"ann": 0, "team_1": 0}),
        ("ann_1_10_a.py solution.py", {"ann": 1}),
        ("x/ann_1_10_a.py x/bo_2_11_a.py x/notes.py x/zoe.py", {"ann": 1, "bo": 1, "zoe": 1}),
        ("ann_501_9001_a.zip ann_501_9001_a/week1.py", {"ann": 2}),
        ("cs_179_2026_x/ann_501_9001_a.py cs_179_2026_x/bo_502_9002_a.py", {"ann": 1, "bo": 1}),
        ("anon_aB3x9_9001_a.py LATE_anon_12345_link.html", {"anon_aB3x9": 1, "anon_12345": 0}),
        # Moodle
        ("A_7_assignsubmission_file/a.py B_7_assignsubmission_file/a.py", {"A": 1, "B": 1}),
        ("x/Default_assignsubmission_file/ann_1_20_a.py", {"Default": 1}),
    ],
)
def test_a_layout_is_read_from_the_whole_download(tmp_path, listing, expected, zipped):
    found = find(tmp_path, files_in(listing), zipped=zipped).submissions
    assert {each.student: len(each.files) for each in found} == expected


@pytest.mark.parametrize(
    ("listing", "choices"),
    [
        ("red/ann.py red/bo.py blue/cy.py", {"folders": "blue red", "sections": "ann bo cy"}),
        ("x/red/ann.py x/red/bo.py x/blue/cy.py", {"folders": "blue red", "sections": "ann bo cy"}),
        (
            "red/ann.py red/bo.py blue/ann.py blue/cy.py",
            {"folders": "blue red", "sections": "ann (blue) ann (red) bo cy"},
        ),
        ("red/ann.py red/bo.py blue/ann.py", {"folders": "blue red"}),
        ("cs_101_801_a.py cs_101_802_b.py", {"canvas": "cs", "files": "cs_101_801_a cs_101_802_b"}),
        ("hw4/try_1.py hw4/try_2.py", {"folders": "hw4", "sections": "try_1 try_2"}),
        ("owls_12_501_9001_a.py", {"canvas": "owls", "canvas-groups": "owls_12"}),
        (
            "h/a_7_10_x.py h/b_7_11_x.py h/c_8_12_x.py",
            {"canvas": "a b c", "files": "a_7_10_x b_7_11_x c_8_12_x"},
        ),
    ],
)
def test_two_readings_stop_the_grader_and_each_can_be_chosen(tmp_path, listing, choices):
    with pytest.raises(GradingError) as raised:
        find(tmp_path, files_in(listing))
    for layout, expected in choices.items():
        assert f"`--layout {layout}`" in str(raised.value)
        found = find(tmp_path, files_in(listing), layout).submissions
        assert " ".join(each.student for each in found) == expected


def test_two_odd_names_among_students_folders_are_one_students_with_a_doubt(tmp_path):
    files = files_in("ann/foo.py ann/bar.py bo/week1.py cy/draft.py cy/final.py")
    download = find(tmp_path, files)
    assert [each.student for each in download.submissions] == ["ann", "bo", "cy"]
    assert download.doubts == ["ann"] and not find(tmp_path, files, "folders").doubts
    found = find(tmp_path, files, "sections").submissions
    assert [each.student for each in found] == ["bar", "bo", "cy", "foo"]


def test_a_file_that_a_notebook_wrote_is_no_second_student(tmp_path):
    files = {"ann/foo.ipynb": notebook([f"%%writefile bar.py\n{WARPS}"]), "ann/bar.py": WARPS}
    assert [each.student for each in find(tmp_path, files).submissions] == ["ann"]


def test_two_downloads_are_not_mixed(tmp_path):
    with pytest.raises(GradingError, match="ann is in two downloads"):
        find(tmp_path, files_in("old/ann_501_9001_a.py new/ann_501_9002_a.py"))


def test_a_download_may_be_zipped_again(tmp_path):
    inner = as_zip(files_in("ann_501_9001_a.zip bo_502_9002_a.py"))
    found = find(tmp_path, {"submissions.zip": inner}).submissions
    assert [(s.id, *s.files) for s in found] == [("501", "a.zip/week1.py"), ("502", "a.py")]


def test_every_file_that_is_not_used_has_its_reason(tmp_path):
    files = {
        "ann/week1.py": "from pkg import (\n tools)\n" + SCRIPT,
        "ann/pkg/__init__.py": "",
        "ann/pkg/tools-1.py": "x = 1",
        "ann/main.py": "from week1 import *",
        "ann/scratch.py": "x = 1",
        "ann/checks/week1.py": SCRIPT,
        "ann/.git/HEAD": "",
        "ann/essay.pdf": "",
        "bo/week1.ipynb": "{",
        "bo/work.zip": "PK",
        "roster.csv": "",
    }
    found = accounts.of_download(find(tmp_path, files), EXERCISES, {})
    assert {each.path for each in found if each.is_used} == set(list(files)[:4])
    unused = {each.path: f"{each.student}: {each.note}" for each in found if not each.is_used}
    expected = {
        "ann/scratch.py": "ann: it answers none",
        "ann/checks/week1.py": "ann: it is in a folder of checks",
        "ann/.git": "ann: it is hidden",
        "ann/essay.pdf": "ann: it is not a notebook",
        "bo/week1.ipynb": "bo: week1.ipynb is damaged",
        "bo/work.zip": "bo: work.zip cannot be read",
        "roster.csv": ": it is in no student's folder",
    }
    assert {path: note[: len(expected[path])] for path, note in unused.items()} == expected


# Classes made at random

NAMES = [
    *["Zoë Müller", "José O'Neil", "李雷", "Иван Петров", "de_la_cruz", "ann-marie", "j.r.smith"],
    *["s1234567", "20231234", "li_2", "user_7_b", "a_2026_10_05", "b_2026_10_05", "=cmd", "a", "b"],
    *["Max Mustermann", "Sunday Adebayo", "Anna New", "ann", "bo (exchange)", "Nguyễn Văn An"],
]
GROUPS = ["team_1", "lab_1", "team_2", "owls_3", "team_12", "cats"]
TITLES = ["week1", "Untitled (1)", "04_vector_add", "2026_10_05", "part-1", "1_2_x", "answers-2"]
RIGHT = {"double": (DOUBLE, 1), "negate": (NEGATE, 2), "warps": (WARPS, 4)}


def work(rng, number):
    """A file's suffix and contents, with its author's number in it, and the mark that it earns."""
    solved = [name for name in RIGHT if rng.random() < 0.5]
    cells = [RIGHT[name][0] if name in solved else f"def {name}(*_): pass\n" for name in RIGHT]
    cells, mark = [f"# author {number}\n", IMPORTS, *cells], sum(RIGHT[n][1] for n in solved)
    return *rng.choice([(".py", "".join(cells)), (".ipynb", notebook(cells))]), mark


def place(rng, layout, name, number):
    """What a student's row is called, their ID, and their file's path without its suffix."""
    title, user = rng.choice(TITLES), 500 + 37 * number
    section = ["Section A", "Section B", "Friday 10"][number % 3]
    if layout.startswith("canvas"):
        name = re.sub(r"\W", "", re.sub(r"_(\d+)_", r"\1", name).lower())
        late = rng.choice(["", "", "_LATE"])
        return name, str(user), f"{name}{late}_{user}_{90_000 + number}_{title}"
    if layout.startswith("moodle"):
        name = name.replace("_", " ").replace("'", "")
        joint = "_" if layout == "moodle, flat" else rng.choice(["/", "_/"])
        return name, str(user), f"{name}_{user}_assignsubmission_file{joint}{title}"
    paths = {
        "files": name,
        "folders": f"{name}/{rng.choice(['', 'my work/'])}{title}",
        "zips": f"{name}.zip/{title}",
        "sections of files": f"{section}/{name}",
        "sections of folders": f"{section}/{name}/{title}",
    }
    mixed = rng.choice(["files", "folders", "zips"])
    return name, "", paths.get(layout, paths[mixed])


LAYOUTS = [
    *["files", "folders", "zips", "mixed", "sections of files", "sections of folders"],
    *["canvas", "canvas groups", "moodle", "moodle, flat"],
]


def make_class(rng, layout, size):
    """The files, and each author's name, ID and mark."""
    names = rng.sample(GROUPS if layout == "canvas groups" else NAMES, size)
    if layout.startswith(("canvas", "moodle", "sections")):
        names[1] = names[0]
    wrapper = rng.choice(["", "hw4/", "Downloads/CUDA 101/", "submissions (1)/submissions/"])
    files, authors = {f"{wrapper}.DS_Store": "", f"{wrapper}roster.csv": ""}, {}
    for number, name in enumerate(names):
        suffix, contents, mark = work(rng, number)
        name, user, path = place(rng, layout, name, number)
        archive, is_zipped, member = f"{path}{suffix}".partition(".zip/")
        path = unicodedata.normalize(rng.choice(["NFC", "NFD"]), archive + is_zipped[:-1])
        files[wrapper + path] = as_zip({member: contents}) if is_zipped else contents
        authors[number] = name, user, mark
    return files, authors


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_student_is_found_once_with_their_own_work(tmp_path, layout):
    for seed in range(25):
        rng = random.Random(f"{layout} {seed}")
        files, authors = make_class(rng, layout, rng.randint(2, 6))
        download = find(tmp_path / str(seed), files, zipped=rng.random() < 0.5)
        found = {}
        for each in download.submissions:
            (cells,) = each.files.values()
            found[int(re.match(r"# author (\d+)", cells[0].source)[1])] = each
        assert sorted(found) == sorted(authors), list(files)
        assert len({each.student for each in download.submissions}) == len(authors)
        for number, (name, user, _) in authors.items():
            assert re.fullmatch(rf"{re.escape(name)}( \(.*\))?", found[number].student), list(files)
            assert found[number].id == user, list(files)
        paths = [each.path for each in accounts.of_download(download, EXERCISES, {})]
        listed = sorted(re.sub(r"(?<=\.zip)/.*", "", path) for path in paths)
        assert listed == sorted(unicodedata.normalize("NFC", path) for path in files)


@pytest.mark.parametrize("layout", ["mixed", "sections of files", "canvas groups"])
def test_each_student_gets_their_own_mark(tmp_path, layout):
    files, authors = make_class(random.Random(layout), layout, 4)
    write(make_course(tmp_path), {"all.zip": as_zip(files)})
    done = run(tmp_path, "grade", "all.zip", "--out", "out", "--jobs", "1")
    assert done.returncode == 0, done.stderr
    marks = {row["student"].lstrip("'"): row["total"] for row in table(tmp_path / "out/grades.csv")}
    used = [row for row in table(tmp_path / "out/files.csv") if row["used"] == "yes"]
    owners = {re.sub(r"(?<=\.zip)/.*", "", row["file"]): row["student"] for row in used}
    paths = [unicodedata.normalize("NFC", path) for path in list(files)[2:]]
    assert len(marks) == len(authors)
    assert [marks[owners[path]] for path in paths] == [str(mark) for *_, mark in authors.values()]


@pytest.mark.parametrize("home", ["ann/", "ann/cuda-course/", "ann.zip", "ann_11_9001_a.zip"])
def test_a_whole_course_that_is_handed_in_gives_only_the_students_work(tmp_path, home):
    given = ["course/week1.ipynb", "solutions/week1.ipynb", "exercises/checks/week1.py"]
    given += [f"tests/answers/{name}.ipynb" for name in ("ada", "cy", *range(300))]
    course = dict.fromkeys(given, notebook()) | {"exercises/week1.ipynb": notebook([DOUBLE])}
    files = {home + name: text for name, text in course.items()}
    files = {home: as_zip(course)} if home.endswith(".zip") else files
    # Her own folder of that name is in no course.
    download = find(tmp_path, files | {"bo/solutions/week1.py": SCRIPT})
    ann, bo = download.submissions
    assert [name.split("/")[-2] for name in ann.files] == ["exercises"] and len(bo.files) == 1
    unused = [each.path.split("/")[-1] for each in ann.receipts if "the course" in each.unused]
    assert unused == ["course", "solutions", "checks", "tests"]


def test_answers_to_an_assignment_that_is_not_being_graded_are_noted(tmp_path):
    week2 = CHECKS.replace("double", "triple").replace("negate", "flop").replace("warps", "lanes")
    triple = DOUBLE.replace("double", "triple")
    files = {"in/ann/a.py": SCRIPT + triple, "in/bo/a.py": SCRIPT, "in/bo/b.py": triple}
    checks = {"exercises/checks/week2.py": week2, "exercises/checks/week3.py": "cudasim_lab ("}
    write(make_course(tmp_path), files | checks)
    done = run(tmp_path, "grade", "in", "--out", "out", "--assignment", "week1")
    assert "note: ann/a.py also has exercises of week2" in done.stderr
    noted = [row["file"] for row in table(tmp_path / "out/files.csv") if "week2" in row["note"]]
    assert noted == ["ann/a.py", "bo/b.py"]
