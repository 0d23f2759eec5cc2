"""Finds who submitted what, in a folder or in a Canvas or Moodle download."""

import zipfile
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ..errors import GradingError
from ..notebooks import SUFFIXES
from . import folders, systems
from .entries import Entry, in_archive, in_folder, with_handouts_closed, with_zips_opened
from .submissions import HEADERS, NOT_CODE, Receipt, Submission, read, why_litter

_Sorted = list[tuple[Submission, list[Entry]]]


@dataclass(frozen=True)
class Download:
    """Every file is among one of the submissions' receipts, or is a stray."""

    submissions: list[Submission]
    strays: list[Receipt]
    doubts: list[str]  # students whose files might be several people's


def find(
    source: Path,
    course: dict[str, list[str]],
    layout: str | None = None,
    skipping: Path | None = None,
) -> Download:
    """`course` has each assignment's exercises, and `skipping` is a folder that is no student's."""
    with ExitStack() as stack:
        if source.is_dir():
            entries = in_folder(source, skipping)
        else:
            try:
                archive = stack.enter_context(zipfile.ZipFile(source))
            except zipfile.BadZipFile:
                raise GradingError(f"{source} is neither a folder nor a whole zip file") from None
            entries = in_archive(lambda: archive)
        evidence = folders.Evidence(course)
        entries = with_handouts_closed(with_zips_opened(entries))
        owned, strays = _sort(list(entries), evidence, layout)
        doubts = [] if layout else _doubts(owned, evidence)
        submissions = [read(*pair) for pair in owned]
    if not submissions:
        only = f", only {', '.join(each.path for each in strays[:3])}" * bool(strays)
        raise GradingError(f"there are no submissions in {source}{only}")
    return Download(sorted(submissions, key=lambda each: each.student.casefold()), strays, doubts)


def _sort(
    entries: list[Entry], evidence: folders.Evidence, layout: str | None
) -> tuple[_Sorted, list[Receipt]]:
    claims = systems.from_moodle(entries)
    if not layout or layout.startswith("canvas"):
        claims |= systems.from_canvas([each for each in entries if each not in claims], layout)
        layout = None
    owned = _by_user(claims.values())
    places = [submission.id for submission, _ in owned]

    rest = [each for each in entries if each not in claims]
    system = owned[0][0].system.title() if owned else ""
    if downloads := {claim.download for claim in claims.values()}:
        rest = [_beside(downloads, each) for each in rest if each.open or each.is_litter]
    students, strays = folders.students(rest, evidence, layout)
    for item, files in students:
        # Work that came by email and was put with the download counts. A handout does not.
        if not system or (item.owner and any(evidence.answers_and_imports(f)[0] for f in files)):
            owned.append((Submission(item.name), files))
            places.append("/".join(item.within))
        else:
            strays += files

    _tell_apart([submission for submission, _ in owned], places)
    files = [each for each in strays if each.open or each.is_litter]
    return owned, [Receipt(each.path, unused=_why_stray(each, system)) for each in files]


def _doubts(owned: _Sorted, evidence: folders.Evidence) -> list[str]:
    doubts = []
    for who, files in owned:
        inside = [file.at(who.student, *file.parts) for file in files]
        is_lone_user = who.system == "canvas" and len(owned) == 1
        if is_lone_user or not who.system:
            pair = folders.Item(who.student, (), inside, evidence).rivals()
            if pair and is_lone_user:  # such as `cs_101_20231234_ann.py`
                raise GradingError(
                    f"the names look like Canvas's, but then {pair[0].name} and {pair[1].name} "
                    f"would both be {who.student}'s\n{systems.CHOOSE}"
                )
            doubts += [who.student] * bool(pair)
    return doubts


def _beside(downloads: set[tuple[str, ...]], entry: Entry) -> Entry:
    """The file as seen from the nearest download, since the folders above that are nobody's."""
    above = {download[:depth] for download in downloads for depth in range(len(download) + 1)}
    depth = max(n for n in range(len(entry.parts)) if entry.parts[:n] in above)
    return entry.at(*entry.parts[depth:])


def _by_user(claims: Iterable[systems.Claim]) -> _Sorted:
    found: dict[object, tuple[systems.Claim, list[Entry]]] = {}
    for claim in claims:
        who = claim.who
        # The name matters too: in Moodle, a team and a person can have one number.
        first, files = found.setdefault((who.system, who.id, who.student), (claim, []))
        if claim.download != first.download:
            raise GradingError(
                f"{who.student} is in two downloads, as {first.file.path} and {claim.file.path}\n"
                "help: grade one download at a time"
            )
        first.who.late |= who.late
        files.append(claim.file)
    return [(first.who, files) for first, files in found.values()]


def _tell_apart(submissions: list[Submission], places: list[str]) -> None:
    """Namesakes get their IDs, or their folders, after their names."""
    counts = Counter(each.student for each in submissions)
    for each, place in zip(submissions, places, strict=True):
        if counts[each.student] > 1 and place:
            each.student += f" ({place})"


def _why_stray(entry: Entry, system: str) -> str:
    if entry.is_litter:
        return why_litter(entry)
    if system:
        return f"its name is not one that {system} gives, so it is nobody's"
    if entry.parts[-1].lower().endswith((*SUFFIXES, *HEADERS)):
        return "it is in no student's folder, and it answers no exercise"
    return f"it is in no student's folder, and {NOT_CODE}"
