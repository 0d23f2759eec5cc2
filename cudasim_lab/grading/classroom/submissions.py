"""Finds who submitted what, in a folder or a Canvas or Moodle download.

Archives are read in memory and never unpacked, so their names can reach no folder.
"""

import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from ..errors import GradingError
from ..notebooks import SUFFIXES, Cell, read_cells

LARGEST_FILE = 64 * 2**20
_MOST_BYTES = 4 * LARGEST_FILE  # that one student's files may unpack to
_MOST_CODE = 4 * 2**20
_MOST_FILES = 200
HEADERS = (".cuh", ".h", ".hpp", ".hh", ".inc", ".inl")
_LITTER = {"__MACOSX", "__pycache__", "site-packages", "Thumbs.db", "desktop.ini"}
_UTF8_FLAG = 0x800

_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)", re.S)
_CANVAS = [
    re.compile(r"(?P<late>LATE_)?(?P<name>anon_(?P<id>[^_]+))_(?:(?P<n>\d+)_)?(?P<file>.+)", re.S),
    re.compile(r"(?P<name>.*?)(?P<late>_LATE)?_(?P<id>\d+)_(?P<n>\d+)_(?P<file>.+)", re.S),
]


@dataclass
class Submission:
    student: str
    system: str = ""  # "canvas" or "moodle"
    id: str = ""  # in that system
    late: bool = False
    files: dict[str, list[Cell]] = field(default_factory=dict)
    headers: dict[str, bytes] = field(default_factory=dict)  # what C++ code may include
    unreadable: list[str] = field(default_factory=list)  # why, for each
    ignored: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Entry:
    """A file or, with nothing to open, a folder."""

    parts: tuple[str, ...]
    open: Callable[[], IO[Any]] | None = None


def find(source: Path, skipping: Path | None = None) -> list[Submission]:
    """Everybody's submission, by name. `skipping` is a folder that is no student's."""
    with ExitStack() as stack:
        if source.is_dir():
            entries = list(_in_folder(source, skipping))
        else:
            try:
                entries = list(_in_archive(stack.enter_context(zipfile.ZipFile(source))))
            except zipfile.BadZipFile:
                raise GradingError(f"{source} is neither a folder nor a whole zip file") from None
        submissions = [_read(*pair) for pair in _by_student(_unwrapped(entries))]
    if not submissions:
        raise GradingError(f"there are no submissions in {source}")
    namesakes = Counter(each.student for each in submissions)
    for each in submissions:
        if namesakes[each.student] > 1 and each.id:
            each.student += f" ({each.id})"
    return sorted(submissions, key=lambda each: each.student.casefold())


def of_folder(folder: Path) -> Submission:
    return _read(Submission(folder.name), list(_in_folder(folder, None)))


def of_files(paths: list[Path]) -> Submission:
    entries = [Entry((_tidy(path.name),), partial(path.open, "rb")) for path in paths]
    return _read(Submission(paths[0].stem), entries)


def _tidy(name: str) -> str:
    """macOS writes an accent as a character of its own, and Linux allows bytes that are no text."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _LITTER


def _in_folder(root: Path, skipping: Path | None) -> Iterator[Entry]:
    for folder, subfolders, files in os.walk(root):
        here = Path(folder)
        subfolders[:] = sorted(
            name
            for name in subfolders
            if not _is_litter(name) and (here / name).resolve() != skipping
        )
        parts = tuple(map(_tidy, here.relative_to(root).parts))
        yield from (Entry((*parts, _tidy(name))) for name in subfolders)
        for path in (here / name for name in sorted(files) if not _is_litter(name)):
            # A link could lead to the solutions, and a pipe would never end.
            is_plain = path.is_file() and not path.is_symlink()
            opener = partial(path.open, "rb") if is_plain else _refuse_link
            yield Entry((*parts, _tidy(path.name)), opener)


def _refuse_link() -> IO[bytes]:
    raise OSError("it is a link, not a file")


def _in_archive(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & _UTF8_FLAG:  # macOS writes UTF-8 without saying so
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        parts = tuple(_tidy(part) for part in re.split(r"[/\\]", name) if part.strip("."))
        if parts and not any(map(_is_litter, parts)):
            yield Entry(parts, None if member.is_dir() else partial(_open_member, archive, member))


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # Python unpacks the other methods with no bound on their size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise OSError("it is compressed in an unusual way; zip it again")
    return archive.open(member)


def _recognised(name: str) -> re.Match[str] | None:
    return next(filter(None, (form.fullmatch(name) for form in (_MOODLE, *_CANVAS))), None)


def _unwrapped(entries: list[Entry]) -> list[Entry]:
    """Zipping a folder of submissions puts them all one level down."""
    tops = {entry.parts[0] for entry in entries}
    inside = [Entry(entry.parts[1:], entry.open) for entry in entries if entry.parts[1:]]
    if len(tops) != 1 or _recognised(tops.pop()):
        return entries
    names = {entry.parts[0] for entry in inside}
    has_code = any(len(e.parts) == 1 and e.parts[0].endswith(SUFFIXES) for e in inside)
    is_class = len(names) > 1 and not has_code and not names & {"course", "exercises"}
    return inside if is_class or any(map(_recognised, names)) else entries


def _by_student(entries: list[Entry]) -> list[tuple[Submission, list[Entry]]]:
    found: dict[object, tuple[Submission, dict[object, Entry]]] = {}
    attachments: dict[object, int] = {}
    for entry in entries:
        top, *rest = entry.parts
        is_loose = not rest and entry.open is not None
        place: object = entry.parts
        if match := _MOODLE.fullmatch(top):
            who, rest = Submission(match["name"], "moodle", match["id"]), rest or [match["file"]]
        elif is_loose and (match := _recognised(top)):
            who = Submission(match["name"], "canvas", match["id"], bool(match["late"]))
            # Of a file and its resubmission, "answers-1.ipynb", the later attachment counts.
            rest = [re.sub(r"-\d+(?=\.\w+$)", "", match["file"])]
            place, number = (who.id, *rest), int(match["n"] or 0)
            if number < attachments.get(place, 0):
                continue
            attachments[place] = number
        elif not is_loose:
            who = Submission(top)
        elif top.lower().endswith((*SUFFIXES, ".zip")):
            who, rest = Submission(Path(top).stem), [top]
        else:
            continue  # such as the instructor's own worksheet
        submission, files = found.setdefault((who.system, who.id or who.student), (who, {}))
        submission.late |= who.late
        if entry.open:
            files[place] = Entry(tuple(rest), entry.open)
    return [(submission, list(files.values())) for submission, files in found.values()]


def _read(submission: Submission, entries: list[Entry]) -> Submission:
    pending = [(entry, False) for entry in entries]
    read = count = code = 0
    while pending:
        entry, is_nested = pending.pop(0)
        name = "/".join(entry.parts)
        is_archive = name.lower().endswith(".zip") and not is_nested
        if entry.open is None or "checks" in entry.parts[:-1]:
            continue
        if not is_archive and not name.lower().endswith((*SUFFIXES, *HEADERS)):
            submission.ignored.append(name)
            continue
        try:
            with entry.open() as file:
                contents = file.read(LARGEST_FILE + 1)
            read, count = read + len(contents), count + 1
            if len(contents) > LARGEST_FILE:
                raise OSError(f"it is larger than {LARGEST_FILE >> 20} MB")
            if is_archive:
                members = _in_archive(zipfile.ZipFile(io.BytesIO(contents)))
                pending += [(Entry((name, *each.parts), each.open), True) for each in members]
            elif name.lower().endswith(HEADERS):
                submission.headers[name] = contents
                code += len(contents)
            elif contents.strip() or not name.endswith("__init__.py"):
                submission.files[name] = cells = read_cells(name, contents)
                code += sum(len(cell.source) for cell in cells)
        except GradingError as error:
            submission.unreadable.append(str(error))
        except (
            OSError,
            EOFError,
            RuntimeError,
            ValueError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            reason = getattr(error, "strerror", None) or error
            submission.unreadable.append(f"{name} cannot be read: {reason}")
        if read > _MOST_BYTES or count > _MOST_FILES or code > _MOST_CODE:
            submission.files.clear()
            submission.unreadable[:] = [
                f"it has more than {_MOST_FILES} files, {_MOST_BYTES >> 20} MB in all, "
                f"or {_MOST_CODE >> 20} MB of code"
            ]
            break
    return submission
