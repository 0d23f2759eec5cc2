"""Recognises the names that Canvas and Moodle give to the files in a download."""

import math
import re
import statistics
from collections import Counter
from dataclasses import dataclass

from ..errors import GradingError
from ..notebooks import SUFFIXES
from . import names
from .entries import Entry, is_zip
from .submissions import Submission

# Moodle gives no number to the team of those who are in no group.
_MOODLE = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)", re.S)
_ID = r"[1-9]\d*"
_UPLOAD = rf"(?P<late>_LATE)?_(?P<id>{_ID})_(?P<attachment>{_ID})_(?P<file>.+)"
_TYPED_IN = r"(?:link|text)\.html"
_ANONYMOUS = re.compile(
    rf"(?P<late>LATE_)?(?P<name>anon_[A-Za-z0-9]+)_(?:\d+_|(?={_TYPED_IN}$))(?P<file>.+)", re.S
)
_LINK = re.compile(rf"(?P<name>.*?)(?P<late>_LATE)?_(?P<id>{_ID})_(?P<file>{_TYPED_IN})", re.S)
# Canvas takes `_1_` out of the middle of a name, but a group's name can end in `_1`.
_NAME = r"(?:(?!_\d+_).)*?"
_PERSON = re.compile(rf"(?P<name>{_NAME}){_UPLOAD}", re.S)
_GROUP = re.compile(rf"(?P<name>{_NAME}_\d+){_UPLOAD}", re.S)
CHOOSE = (
    "help: if this is Canvas's download, add `--layout canvas`, or `--layout canvas-groups` for a "
    "group assignment; if each file is named after its student, add `--layout files`"
)


@dataclass(frozen=True)
class Claim:
    who: Submission
    file: Entry  # under the name that the student gave it
    download: tuple[str, ...]  # the folder or zip that the system made


@dataclass(frozen=True)
class _Reading:
    """One way to read the name of a file from Canvas."""

    name: str
    file: str
    id: int = 0  # none, if grading is anonymous
    attachment: int = 0
    late: bool = False


def from_moodle(entries: list[Entry]) -> dict[Entry, Claim]:
    claims = {}
    for entry in entries:
        for depth, part in enumerate(entry.parts, 1):
            if match := _MOODLE.fullmatch(part):
                inside = [*filter(None, [match["file"]]), *entry.parts[depth:]]
                who = Submission(match["name"], "moodle", match["id"] or "")
                claims[entry] = Claim(who, entry.at(*inside or [part]), entry.parts[: depth - 1])
                break
    return claims


def from_canvas(entries: list[Entry], layout: str | None) -> dict[Entry, Claim]:
    """Nothing, unless the download as a whole looks like Canvas's. Many a name does by chance."""
    uploads = {entry: upload for entry in entries if (upload := _upload(entry, bool(layout)))}
    # An instructor may have unpacked a student's zip where it lay.
    homes = {upload[:-1] for upload in uploads.values()}
    for entry in entries:
        for depth, part in enumerate(entry.parts[:-1]):
            if entry.parts[:depth] in homes and _readings(part, bool(layout)):
                uploads[entry] = entry.parts[: depth + 1]
                break
    options = {upload: _readings(upload[-1], bool(layout)) for upload in uploads.values()}
    others = {
        entry.parts[: min(map(len, options), default=1)]
        for entry in entries
        if entry not in uploads and entry.parts[-1].lower().endswith(SUFFIXES)
    }
    is_marked = any(r.late or not r.attachment for each in options.values() for r in each)
    is_likely = len(others) <= len(options) or any(
        each[-1].attachment >= 1000 for each in options.values()
    )
    if not options or not (layout or is_marked or (is_likely and not _is_chance(options))):
        return {}

    settled = [each[0] for each in options.values() if len(each) == 1]
    chosen = {
        upload: each[0] if len(each) == 1 else _choose(upload[-1], each, settled, layout)
        for upload, each in options.items()
    }
    owners: dict[int, str] = {}
    for each in chosen.values():
        if each.id and owners.setdefault(each.id, each.name) != each.name and not layout:
            raise GradingError(
                f"the names look like Canvas's, but {owners[each.id]} and {each.name} would both "
                f"have the ID {each.id}\n{CHOOSE}"
            )
    claims = {}
    for entry, upload in uploads.items():
        each = chosen[upload]
        who = Submission(each.name or str(each.id), "canvas", str(each.id or ""), each.late)
        claims[entry] = Claim(who, entry.at(each.file, *entry.parts[len(upload) :]), upload[:-1])
    return claims


def _upload(entry: Entry, is_certain: bool) -> tuple[str, ...]:
    """The path to the file or the zip that Canvas may have named."""
    for depth, part in enumerate(entry.parts, 1):
        is_file = is_zip(part) or (depth == len(entry.parts) and entry.open)
        if is_file and not entry.at(part).is_litter and _readings(part, is_certain):
            return entry.parts[:depth]
    return ()


def _readings(name: str, is_certain: bool) -> list[_Reading]:
    """At most two: as a person's file, then as that of a group whose name ends in a number."""
    if match := _ANONYMOUS.fullmatch(name):
        return [_Reading(match["name"], match["file"], late=bool(match["late"]))]
    if match := _LINK.fullmatch(name):
        return [_Reading(match["name"], match["file"], int(match["id"]), 0, bool(match["late"]))]
    matches = list(filter(None, (form.fullmatch(name) for form in (_PERSON, _GROUP))))
    if matches and not is_certain and _is_ordinary(matches[0], len(matches) == 1):
        return []
    return [
        _Reading(m["name"], m["file"], int(m["id"]), int(m["attachment"]), bool(m["late"]))
        for m in matches
    ]


def _is_ordinary(match: re.Match[str], is_only_reading: bool) -> bool:
    """Such as `ada_2026_10_05.py` or `hw_4_1_final.py`."""
    if match["late"] or re.match(r"20\d\d[-_]\d\d[-_]\d\d", match["file"]):
        return False
    date = names.DATE.search(match.string, match.end("name"))
    if date and date.start() <= match.start("id") and date.end() >= match.end("attachment"):
        return True
    is_small = is_only_reading and int(match["attachment"]) < 10
    return is_small and not names.Vocabulary().owner(match["name"].rpartition("_")[2] or "?")


def _is_chance(options: dict[tuple[str, ...], list[_Reading]]) -> bool:
    """Canvas gives each user, and each file, a number of its own."""

    def clash(readings: list[_Reading]) -> bool:
        users = Counter(user for user, _ in {(each.id, each.name) for each in readings})
        files = Counter(each.attachment for each in readings)
        clashes = [users[each.id] > 1 or files[each.attachment] > 1 for each in readings]
        return all(clashes)

    name, *others = {each.name for both in options.values() for each in both}
    if not others and name.isalpha() and not names.Vocabulary().owner(name):
        return True  # such as `hw_4_20231234_ann.py`
    files = {upload[-1].removesuffix(".zip"): each for upload, each in options.items()}.values()
    if len(files) == 1 < len({upload[:-1] for upload in options}):
        return True  # everybody's folder has a file of this name
    return clash([each[0] for each in files]) and clash([each[-1] for each in files])


def _choose(name: str, both: list[_Reading], known: list[_Reading], layout: str | None) -> _Reading:
    """`team_1_501_9001_a.py` is a group's, and `ada_501_9001_1_a.py` is a person's."""
    person, group = both
    users = {each.id: each.name for each in known}
    for one, other in (both, both[::-1]):
        if users.get(one.id) == one.name:
            return one
        if other.id in users and users[other.id] != other.name and one.id not in users:
            return one
    if layout == "canvas":
        return person

    # Files that were handed in for one assignment have numbers that are close together.
    if uploads := [each for each in known if each.attachment]:
        user = statistics.median(each.id for each in uploads)
        attachment = statistics.median(each.attachment for each in uploads)
        as_person, as_group = (
            abs(math.log(each.attachment / attachment)) + abs(math.log(each.id / user)) / 2
            for each in both
        )
        if abs(as_person - as_group) > 1:
            return person if as_person < as_group else group

    grows = person.id < group.id < group.attachment
    if names.is_team(person.name):
        return group if grows or person.id < 100 else person
    if names.DATE.match(person.file) or not (grows or group.attachment >= 100 > person.id):
        return person
    if layout == "canvas-groups" or person.id < 10:
        return group
    if person.id >= 100:
        return person
    raise GradingError(
        f"{name} could be from {person.name}, whose ID is {person.id}, "
        f"or from the group {group.name}, with the ID {group.id}\n{CHOOSE}"
    )
