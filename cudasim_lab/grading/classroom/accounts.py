"""Says, for each file of a download, whose it is and whether it was used."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..notebooks import defines
from .downloads import Download
from .submissions import Submission
from .workspace import COPY_NUMBER, Workspace

_FUNCTION = re.compile(r"\b(?:def|void)\s+(\w+)")


@dataclass(frozen=True)
class Account:
    path: str  # in the whole download
    name: str  # in the submission
    student: str  # empty, if it is nobody's
    is_used: bool
    note: str  # what it was used for, or why it was not
    ungraded: tuple[str, ...] = ()  # the other assignments that it has answers to


def of_download(
    download: Download, exercises: Sequence[str], course: Mapping[str, Sequence[str]]
) -> list[Account]:
    """`exercises` are those being graded, and `course` has every assignment's."""
    homes = {
        name: each for each, names in course.items() for name in names if name not in exercises
    }
    strays = [Account(each.path, each.path, "", False, each.unused) for each in download.strays]
    return [file for each in download.submissions for file in _of(each, exercises, homes)] + strays


def _of(
    submission: Submission, exercises: Sequence[str], homes: dict[str, str]
) -> Iterator[Account]:
    code = {name: "\n".join(c.source for c in cells) for name, cells in submission.files.items()}
    headers = {name: text.decode(errors="replace") for name, text in submission.headers.items()}
    workspace = Workspace(submission)
    run = {p.path for p in workspace.programs if any(workspace.may_answer(p, e) for e in exercises)}
    for each in submission.receipts:
        functions = _FUNCTION.findall("" if each.unused else code.get(each.name, ""))
        ungraded = tuple(sorted({homes[name] for name in functions if name in homes}))
        if each.unused:
            is_used, note = False, each.unused
        elif answers := [name for name in exercises if defines(code.get(each.name, ""), name)]:
            is_used, note = True, f"it answers {', '.join(answers)}"
        elif each.name in run:
            is_used, note = True, "it may take answers from another file"
        elif _is_needed(each.name, code | headers):
            is_used, note = True, "another file may need it"
        else:
            is_used, note = False, "it answers none of the exercises, and no other file names it"
        if ungraded:
            other = f"exercises of {', '.join(ungraded)}, not graded in this run"
            note = f"{note}; it also has {other}" if is_used else f"it has {other}"
        yield Account(each.path, each.name, submission.student, is_used, note, ungraded)


def _is_needed(name: str, code: dict[str, str]) -> bool:
    path = PurePosixPath(COPY_NUMBER.sub("", name))
    module = path.parent.name if path.stem == "__init__" else path.stem
    mention = re.compile(
        rf"\b(?:import|from|include|run)\b(?:.*|\s*\([\w\s,]*)\b{re.escape(module)}\b"
    )
    return any(mention.search(text) for other, text in code.items() if other != name)
