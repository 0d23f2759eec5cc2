"""From a course system's download to the file that returns the marks, under that system's rules."""

import codecs
import csv
import io
import re

import pytest
from classroom import DOUBLE, IMPORTS, NEGATE, WARPS, make_course, notebook, run, table, write

from cudasim_lab.grading import Verdict
from cudasim_lab.grading.classroom.marking import Result
from cudasim_lab.grading.classroom.submissions import Submission
from cudasim_lab.grading.errors import GradingError
from cudasim_lab.grading.formats.moodle import Worksheet


def grade(course, *options):
    done = run(course, "grade", "in", "--out", "out", "--jobs", "1", *options)
    assert done.returncode == 0, done.stderr
    return done.stderr


def import_into_canvas(gradebook, path):
    """Rows are matched by ID. An empty grade erases the mark."""
    header, *rows = csv.reader(io.StringIO(path.read_text("utf-8"), newline=""))
    assert header == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "week1"]
    for name, user, *_, mark in rows:
        if name != "Points Possible":
            assert int(user) in gradebook, "Canvas would ask who this is"
            gradebook[int(user)] = float(mark) if mark else None


def test_a_canvas_download_becomes_marks_in_its_gradebook(tmp_path):
    download = {
        "müllerzoë_11_9001_part-1.ipynb": notebook([IMPORTS, DOUBLE]),
        "müllerzoë_11_9002_part-2.ipynb": notebook([IMPORTS, NEGATE]),
        "team_1_LATE_12_9003_a.py": WARPS,
        "lab_1_13_9004_a.ipynb": notebook(),
        "di_14_9005_a.ipynb": notebook()[:-9],
        "ed_15_link.html": "<a href='https://example.org'>my work</a>",
        "flo_16_text.html": "<p>I was ill.</p>",
        "=notes.txt": "",
    }
    write(make_course(tmp_path) / "in", download)
    said = grade(tmp_path, "--out-of", "14")
    gradebook = {1: 9, 11: None, 12: None, 13: 2, 14: 5, 15: 6, 16: None}
    import_into_canvas(gradebook, tmp_path / "out/canvas.csv")
    assert gradebook == {1: 9, 11: 6, 12: 8, 13: 14, 14: 5, 15: 6, 16: None}

    assert (tmp_path / "out/grades.csv").read_bytes().startswith(codecs.BOM_UTF8)
    statuses = {row["student"]: row["status"] for row in table(tmp_path / "out/grades.csv")}
    assert list(statuses) == ["di", "ed", "flo", "lab_1", "müllerzoë", "team_1"]
    assert "link.html" in statuses["ed"] and statuses["team_1"] == "graded (late)"
    files = table(tmp_path / "out/files.csv")
    assert sorted(row["file"].lstrip("'") for row in files) == sorted(download)
    assert files[-1]["file"] == "'=notes.txt"
    summary = (tmp_path / "out/summary.html").read_text("utf-8")
    assert all(name in said and name in summary for name in download)
    assert "links are not followed" in (tmp_path / "out/feedback/ed.html").read_text("utf-8")


def test_anonymous_codes_are_no_ids_and_an_earlier_run_leaves_nothing_behind(tmp_path):
    write(make_course(tmp_path), {"in/ann_11_9001_a.py": WARPS})
    grade(tmp_path)
    (tmp_path / "in/ann_11_9001_a.py").rename(tmp_path / "in/anon_12345_9001_a.py")
    write(tmp_path, {"out/feedback/mine.html": "The instructor's own"})
    said = grade(tmp_path)
    assert "anonymous code" in said and "canvas.csv, feedback/ann.html, results/ann.json" in said
    assert {path.name for path in (tmp_path / "out").rglob("*.*")} == {
        *["grades.csv", "files.csv", "summary.html"],
        *["anon_12345.html", "anon_12345.json", "mine.html"],
    }


class Moodle:
    """An assignment's grading worksheet, and what Moodle does with one that is uploaded."""

    def __init__(self, people, scale=()):
        self.people, self.scale, self.clock = people, scale, 0
        self.marks, self.comments, self.modified = {}, {}, {}

    def worksheet(self):
        rows = [
            {
                "Identifier": f"Participant {number}",
                "Full name": name,
                **({"Group": group[0]} if group else {}),
                "Grade": self.marks.get(number, ""),
                **({"Scale": "\n".join(self.scale)} if self.scale else {"Maximum Grade": "7.00"}),
                "Last modified (grade)": self.modified.get(number, "-"),
                "Feedback comments": self.comments.get(number, ""),
            }
            for number, (name, *group) in self.people.items()
        ]
        writer = csv.DictWriter(text := io.StringIO(), rows[0])
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue().encode("utf-8-sig")

    def upload(self, path):
        self.clock += 1
        for row in table(path):
            number = int(row["Identifier"].removeprefix("Participant "))
            if self.modified.get(number, 0) > int(row["Last modified (grade)"].strip("-") or 0):
                continue
            before, mark = (self.marks.get(number), self.comments.get(number, "")), row["Grade"]
            if mark in self.scale if self.scale else mark and 0 <= float(mark) <= 7:
                self.marks[number] = mark
            self.comments[number] = row["Feedback comments"]
            if before != (self.marks.get(number), self.comments[number]):
                self.modified[number] = self.clock


def test_a_moodle_download_becomes_marks_and_a_regrade_replaces_them(tmp_path):
    moodle = Moodle({21: ["José O'Neil"], 22: ["Li Wei"], 23: ["Li Wei"], 24: ["Absent"]})
    moodle.marks[23], moodle.comments = "3", {21: "- see me", 23: "+1 for effort"}
    download = {
        "in/José ONeil_21_assignsubmission_file/a.py": WARPS,
        "in/Li Wei_22_assignsubmission_file_a.ipynb": notebook(),
        "in/Li Wei_23_assignsubmission_onlinetext/onlinetext.html": "<p>Sorry</p>",
    }
    write(make_course(tmp_path), download | {"sheet.csv": moodle.worksheet()})
    said = grade(tmp_path, "--worksheet", "sheet.csv")
    assert "download the worksheet again" in said and "online text" in said
    moodle.upload(tmp_path / "out/moodle.csv")
    assert moodle.marks == {21: "4", 22: "7", 23: "3"}

    download["in/José ONeil_21_assignsubmission_file/a.py"] = IMPORTS + DOUBLE + WARPS
    write(tmp_path, download | {"sheet.csv": moodle.worksheet()})
    assert "José O'Neil (4 by 5)" in grade(tmp_path, "--worksheet", "sheet.csv")
    moodle.upload(tmp_path / "out/moodle.csv")
    assert moodle.marks == {21: "5", 22: "7", 23: "3"}
    assert moodle.comments[21] == "- see me double: passed; negate: not found; warps: passed"
    assert moodle.comments[23] == "+1 for effort"


def test_moodle_teams_get_the_labels_of_a_scale(tmp_path):
    people = {1: ["Ann", "R&D_1"], 2: ["Bo", "R&D_1"], 3: ["Cy", "Owls"], 4: ["Di", "Cats"]}
    moodle = Moodle(people | {5: ["Ed", "Default group"]}, ["Fail", " Pass", " Merit"])
    download = {
        "in/RD 1_3_assignsubmission_file/a.ipynb": notebook(),
        "in/Owls_4_assignsubmission_file/a.py": WARPS,
        "in/Default group_assignsubmission_file/a.py": IMPORTS + DOUBLE,
    }
    write(make_course(tmp_path), download | {"sheet.csv": moodle.worksheet()})
    grade(tmp_path, "--worksheet", "sheet.csv", "--cutoffs", "4,6.5")
    moodle.upload(tmp_path / "out/moodle.csv")
    assert moodle.marks == {1: " Merit", 2: " Merit", 3: " Pass", 5: "Fail"}


def marked(name, number, points=7):
    verdicts = [Verdict("a", points), Verdict("b", 7 - points, "race")]
    return Submission(name, "moodle", str(number)), Result(verdicts)


def filled(tmp_path, contents, students):
    sheet = Worksheet.read(write(tmp_path, {"sheet.csv": contents}) / "sheet.csv")
    warnings = "\n".join(sheet.fill(students, 7))
    sheet.save(tmp_path / "out.csv")
    return [row["Grade"] for row in table(tmp_path / "out.csv", "latin-1")], warnings


@pytest.mark.parametrize(
    ("people", "folders", "expected"),
    [
        ({1: ["Ann", "Owls"], 2: ["Bo", "Cats"]}, [("Owls-Ann", 1)], ["7", ""]),
        ({1: ["Ann", "Owls"], 2: ["Bo", "Cats"]}, [("Renamed", 2)], ["", ""]),
        ({1: ["Ann", "A/B"], 2: ["Bo", "AB"]}, [("AB (1)", 1), ("AB (2)", 2)], ["", ""]),
        ({1: ["Ann", "Team 1.1"], 2: ["Bo", "Team 11"]}, [("Team 11", 1)], ["", "7"]),
        ({1: ["Ann", "Группа 1"]}, [("Отряд 1", 1)], [""]),
        ({1: ["Ann"], 2: ["Bo"]}, [("Owls", 2)], ["", ""]),
        ({1: [""], 2: [""]}, [("Team 1", 2)], ["", ""]),
        ({1: ["李雷", "Owls"]}, [("李雷", 1)], ["7"]),
        ({1: ["Ann"], 2: ["Bo"]}, [("Participant", 2)], ["", "7"]),
        ({1: ["李雷"], 2: ["Éloïse"]}, [("李雷", 1), ("Eloise", 2)], ["7", "7"]),
    ],
)
def test_a_row_gets_a_mark_only_if_it_is_surely_theirs(tmp_path, people, folders, expected):
    students = [marked(*folder) for folder in folders]
    grades, warnings = filled(tmp_path, Moodle(people).worksheet(), students)
    assert grades == expected and ("no row for" in warnings) == (not any(expected))


@pytest.mark.parametrize(
    ("scale", "expected"),
    [(["Fail", "Pass", "Merit"], ["Fail", "", "Merit"]), (list("01234567"), ["0", "4", "7"])],
)
def test_without_cutoffs_only_certain_labels_are_given(tmp_path, scale, expected):
    moodle = Moodle({0: ["Ann"], 4: ["Bo"], 7: ["Cy"]}, scale)
    students = [marked(name, number, number) for number, (name,) in moodle.people.items()]
    grades, warnings = filled(tmp_path, moodle.worksheet(), students)
    assert grades == expected
    assert bool(re.search("no mark for Bo\n.*--cutoffs", warnings)) == ("" in expected)


@pytest.mark.parametrize("cutoffs", ["4", "6,4", "4,x", "1,2,3"])
def test_cutoffs_must_fit_the_scale(tmp_path, cutoffs):
    write(tmp_path, {"w": Moodle({1: ["Ann"]}, ["Fail", "Pass", "Merit"]).worksheet()})
    with pytest.raises(GradingError, match="Pass, Merit"):
        Worksheet.read(tmp_path / "w").cutoffs(cutoffs)


WORKSHEET = [
    ["Identifier", "Full name", "Grade", "Maximum Grade", "Last modified", "Feedback comments"],
    ["Participant 21", "José Núñez", "", "10.00", "-", ""],
    ["Participant 22", "=1+1", "3", "10.00", "-", "- Seen in class"],
    ["Participant 23", "Absent", "", "10.00", "-", ""],
]


@pytest.mark.parametrize(
    ("delimiter", "encoding", "before"),
    [
        (",", "utf-8-sig", ""),
        (";", "cp1252", ""),
        (",", "mac-roman", ""),
        ("\t", "utf-8", ""),
        (";", "utf-8", "sep=;\r\n"),
    ],
)
def test_a_worksheet_is_filled_in_however_excel_saved_it(tmp_path, delimiter, encoding, before):
    text = before + "".join(delimiter.join(row) + "\r\n" for row in [*WORKSHEET, [""] * 6])
    damaged = Submission("=1+1", "moodle", "22"), Result(reason="a.ipynb is damaged")
    students = [marked("José Núñez", 21, 2.5), damaged, marked("Stranger", 99)]
    _, warnings = filled(tmp_path, text.encode(encoding), students)
    assert "no row for Stranger\n" in warnings and "--out-of 10" in warnings
    assert [list(row.values()) for row in table(tmp_path / "out.csv", encoding)] == [
        ["Participant 21", "José Núñez", "2.5", "10.00", "-", "a: passed; b: failed"],
        ["Participant 22", "'=1+1", "3", "10.00", "-", "- Seen in class"],
        WORKSHEET[3],
    ]


def test_something_else_is_not_taken_for_a_worksheet(tmp_path):
    with pytest.raises(GradingError, match="no columns called Identifier and Grade"):
        Worksheet.read(write(tmp_path, {"w.xlsx": b"PK\3\4\0\0"}) / "w.xlsx")
