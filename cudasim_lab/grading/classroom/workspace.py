"""A submission as it stood on the student's computer: its files, and the programs among them."""

import json
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..notebooks import Cell, checked_names, defines, written_file
from .submissions import Submission

# Canvas numbers a file that is handed in again, and a browser one that is downloaded again.
COPY_NUMBER = re.compile(r"(-\d+| ?\(\d+\))(?=\.\w+$)")
_BORROWS = re.compile(r'\bimport\s+[*(]|^\s*%run\b|#\s*include\s*"', re.M)


@dataclass(frozen=True)
class Program:
    """Cells that run by themselves, in the folder of the file at `path`."""

    path: str
    cells: list[Cell]

    @property
    def text(self) -> str:
        return "\n".join(cell.source for cell in self.cells if not written_file(cell.source))


class Workspace:
    def __init__(self, submission: Submission) -> None:
        self.files = dict(submission.headers)
        self.programs: list[Program] = []
        for path, cells in submission.files.items():
            self.files[path] = _contents(path, cells)
            self.programs.append(Program(path, cells))
        for path, cells in submission.files.items():
            self.programs += _written_by(path, cells)
        for path in sorted(self.files, key=lambda path: (len(path), path), reverse=True):
            self.files.setdefault(COPY_NUMBER.sub("", path), self.files[path])
        sources = [cell.source for cells in submission.files.values() for cell in cells]
        sources += [data.decode(errors="replace") for data in submission.headers.values()]
        self.text = "\n".join(sources)

    def may_answer(self, program: Program, name: str) -> bool:
        """Whether it is worth running for this exercise."""
        if name not in self.text:
            return False
        text = program.text
        borrows = _BORROWS.search(text) or name in checked_names(text)
        return defines(text, name) or bool(borrows and defines(self.text, name))


def _contents(path: str, cells: list[Cell]) -> bytes:
    if [cell.label for cell in cells] == [path]:
        return cells[0].source.encode(errors="replace")
    listed = [{"cell_type": "code", "source": cell.source} for cell in cells]
    return json.dumps({"cells": listed}).encode()


def _written_by(path: str, cells: list[Cell]) -> list[Program]:
    """What `%%writefile` makes. The other files that it makes by then are there for each."""
    programs, writes = [], [cell for cell in cells if written_file(cell.source)]
    for number, cell in enumerate(writes):
        written = written_file(cell.source)
        assert written
        suffix = PurePosixPath(written.path).suffix.lower()
        is_whole = not written.appends
        folder = PurePosixPath(written.path).parent
        # The first line stands for the magic's own, so that the others keep their numbers.
        if suffix == ".cu":
            body = written.text if is_whole else f'#include "{PurePosixPath(written.path).name}"'
            source = f'%%cuda -I"{folder}"\n{body}'
        elif suffix == ".py":
            source = f"\n{written.text}" if is_whole else f'%run "{written.path}"'
        else:
            continue
        # A header may come after the file that includes it.
        setup = [*writes[number + 1 :], *writes[: number + 1]] if is_whole else writes
        programs.append(Program(path, [*setup, Cell(cell.label, source)]))
    return programs
