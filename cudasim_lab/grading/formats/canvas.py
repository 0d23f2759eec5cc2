"""The file that Canvas's gradebook imports."""

from .gradebooks import Marked, Rows, as_text, figure


def rows(marked: Marked, title: str, possible: float, scale: float) -> Rows:
    """Empty, if there is nothing to import. An empty grade would erase a mark given by hand."""
    students = [
        [as_text(submission.student), submission.id, "", "", "", figure(result.total * scale)]
        for submission, result in marked
        if submission.system == "canvas" and submission.id and result.total is not None
    ]
    header = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title],
        ["Points Possible", "", "", "", "", figure(possible * scale)],
    ]
    return header + students if students else []


def warnings(marked: Marked) -> list[str]:
    """About those who have a mark that Canvas will not get."""
    left_out = [
        submission
        for submission, result in marked
        if result.total is not None and not (submission.system == "canvas" and submission.id)
    ]
    said = []
    if anonymous := [each for each in left_out if each.system == "canvas"]:
        said.append(
            f"{len(anonymous):,} submissions have an anonymous code and no user ID, so Canvas "
            "cannot import their marks\nhelp: enter them in SpeedGrader from grades.csv, or "
            "download the submissions again when the students' names are shown"
        )
    if others := [each.student for each in left_out if each.system != "canvas"]:
        said.append(f"there is no Canvas ID for {', '.join(others)}: enter those marks by hand")
    return said
