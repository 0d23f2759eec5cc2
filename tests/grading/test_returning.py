"""From a course system's download to the file that returns the marks to it."""

from classroom import SOLVED, UNGUARDED, make_course, notebook, run, table, write


def test_the_canvas_file_is_matched_by_id(tmp_path):
    write(make_course(tmp_path), {"in/bo_LATE_2_11_a.ipynb": notebook([*SOLVED[:1], UNGUARDED])})
    run(tmp_path, "grade", "in", "--out", "out")
    rows = table(tmp_path / "out/canvas.csv")
    assert list(rows[0]) == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "week1"]
    assert [(row["ID"], row["week1"]) for row in rows] == [("", "7"), ("2", "0")]


def test_a_worksheet_gets_scaled_marks(tmp_path):
    folder = "in/{}_{}_assignsubmission_file/a.ipynb".format
    write(make_course(tmp_path), {folder("Ada", 1): notebook(), folder("Bo", 2): notebook()})
    write(tmp_path, {"sheet.csv": "Identifier,Grade,Maximum Grade\nParticipant 1,,100\n"})
    done = run(
        tmp_path, *["grade", "in", "--out", "out", "--worksheet", "sheet.csv", "--out-of", "14"]
    )
    assert "no row for Bo" in done.stderr and "--out-of 100" in done.stderr
    assert table(tmp_path / "out/moodle.csv")[0]["Grade"] == "14"
