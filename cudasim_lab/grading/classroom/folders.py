"""Finds the students in folders that were put together by hand.

A folder is one student's, or it holds several. The evidence is what its files define and how they
are named: `ann.py` and `bob.py` that answer the same exercise are two people's, and `draft.py` and
`final.py` are one's.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from ..errors import GradingError
from ..notebooks import SUFFIXES
from . import names
from .entries import Entry, is_zip, with_zips_opened
from .submissions import Submission, read

# Stricter than `notebooks.defines`: to import an answer is not to be its author.
_DEFINITION = re.compile(
    r"\b(?:def|void)\s+(?:__launch_bounds__\([^()]*\)\s*)?(\w+)|^(\w+) *=", re.M
)
_IMPORT = re.compile(
    r"""^\s*(?:from |import |%run |%%writefile |#\s*include\s*")\s*([\w-]+)""", re.M
)
_CODE = re.compile(r"[A-Z]?\d{0,3}[A-Z]?")  # such as B, 02 or L01
_DEEPEST = 20  # a zip can hold itself


class Evidence:
    """What can be told from a file's name and code, given the course's exercises."""

    def __init__(self, course: dict[str, list[str]]) -> None:
        self._exercises = {name for exercises in course.values() for name in exercises}
        self.vocabulary = names.Vocabulary([*course, *self._exercises])
        self._seen: dict[object, tuple[set[str], set[str]]] = {}

    def answers_and_imports(self, entry: Entry) -> tuple[set[str], set[str]]:
        if not entry.parts[-1].lower().endswith(SUFFIXES):
            return set(), set()
        if entry.open not in self._seen:
            files = read(Submission(""), [entry]).files
            code = "\n".join(cell.source for cells in files.values() for cell in cells)
            defined = {function or variable for function, variable in _DEFINITION.findall(code)}
            self._seen[entry.open] = defined & self._exercises, set(_IMPORT.findall(code))
        return self._seen[entry.open]


@dataclass(eq=False)
class Item:
    """Whatever goes by one name in a folder: `ada/`, `ada.zip`, `ada.py` and `ada.ipynb`."""

    name: str
    within: tuple[str, ...]
    entries: list[Entry]
    evidence: Evidence

    @property
    def path(self) -> str:
        return "/".join((*self.within, self.name))

    @cached_property
    def owner(self) -> str:
        return self.evidence.vocabulary.owner(self.name)

    @cached_property
    def answers(self) -> set[str]:
        return {name for e in self.entries for name in self.evidence.answers_and_imports(e)[0]}

    @cached_property
    def imports(self) -> set[str]:
        return {name for e in self.entries for name in self.evidence.answers_and_imports(e)[1]}

    @cached_property
    def is_folder(self) -> bool:
        return any(e.parts[1:] or not (e.open or e.is_litter) for e in self.entries)

    @property
    def could_be_a_student(self) -> bool:
        files = [entry.parts[-1].lower() for entry in self.entries if not entry.is_litter]
        if self.answers or any(file.endswith((".ipynb", ".zip")) for file in files):
            return True
        has_work = self.is_folder or any(file.endswith(SUFFIXES) for file in files)
        return has_work and bool(self.owner or names.is_team(self.name))

    @cached_property
    def children(self) -> list["Item"]:
        inside = [entry.at(*entry.parts[1:]) for entry in self.entries if entry.parts[1:]]
        if any(is_zip(entry.parts[0]) for entry in self.entries) and len(self.within) < _DEEPEST:
            inside = list(with_zips_opened(inside))
        return _items(inside, (*self.within, self.name), self.evidence)

    @cached_property
    def people(self) -> list["Item"]:
        """The children whose names could be students'."""
        return [each for each in _without_helpers(self.children) if each.owner]

    @property
    def is_label(self) -> bool:
        """Whether its name is no person's."""
        is_group = names.is_section(self.name) or names.is_team(self.name)
        return is_group or not self.owner or bool(_CODE.fullmatch(self.name))

    def rivals(self, discounting: frozenset[str] = frozenset()) -> tuple["Item", "Item"] | None:
        """Two things in it that answer the same exercise, and seem to be named after two people."""
        own = set() if self.is_label else set(self.owner.split())
        named = {}
        for each in self.people:
            rest = " ".join(word for word in each.owner.split() if word not in own)
            is_version = rest != each.owner and re.fullmatch(r"\d{0,2}", rest)
            if each.answers and each.owner not in discounting and not is_version:
                named[each] = rest
        for one, other in combinations(named, 2):
            short, long = sorted([named[one], named[other]], key=len)
            is_copy = re.fullmatch(rf"{re.escape(short)}( \d)?", long)
            are_linked = one.name in other.imports or other.name in one.imports
            if one.answers & other.answers and not is_copy and not are_linked:
                return one, other
        deeper = (each.rivals(discounting) for each in self.children if each.answers)
        return next(filter(None, deeper), None)

    def opened(self) -> list["Item"]:
        beside = [entry for entry in self.entries if entry.open and not entry.parts[1:]]
        return self.children + _items(beside, self.within, self.evidence)

    def files(self) -> list[Entry]:
        """Under the names that they have in the student's submission."""
        return [
            entry.at(*entry.parts[1:]) if entry.parts[1:] and not is_zip(entry.parts[0]) else entry
            for entry in self.entries
        ]


def _items(entries: Iterable[Entry], within: tuple[str, ...], evidence: Evidence) -> list[Item]:
    by_name = defaultdict(list)
    for entry in entries:
        top = entry.parts[0]
        is_file = is_zip(top) or (entry.open and not entry.parts[1:] and not entry.is_litter)
        by_name[names.stem(top) if is_file else top].append(entry)
    return [Item(name, within, each, evidence) for name, each in by_name.items()]


def _without_helpers(items: list[Item]) -> list[Item]:
    imported = {
        (each.within, name) for each in items if not each.is_folder for name in each.imports
    }
    return [
        each
        for each in items
        if each.could_be_a_student and (each.answers or (each.within, each.name) not in imported)
    ]


def students(
    entries: list[Entry], evidence: Evidence, layout: str | None
) -> tuple[list[tuple[Item, list[Entry]]], list[Entry]]:
    """Each student with their files, and the files that are nobody's."""
    items = _items(entries, (), evidence)
    while True:
        candidates = _without_helpers(items)
        if not (shared := _shared(candidates, layout)):
            break
        if layout == "sections" and not (len(candidates) == 1 and _holds_folders(shared[0])):
            layout = "folders"
        items = [new for each in items for new in (each.opened() if each in shared else [each])]

    others, found, lent = [each for each in items if each not in candidates], [], set()
    for student, parts in _joined(candidates, evidence):
        imported = {(part.within, name) for part in parts for name in part.imports}
        helpers = [each for each in others if (each.within, each.name) in imported]
        files = [entry for part in parts for entry in part.files()]
        found.append((student, files + [entry for each in helpers for entry in each.entries]))
        lent.update(helpers)
    return found, [entry for each in others if each not in lent for entry in each.entries]


def _shared(items: list[Item], layout: str | None) -> list[Item]:
    """The folders, among these, that hold several students' work."""
    folders = [each for each in items if _without_helpers(each.children)]
    is_alone = len(items) == 1
    if layout == "files":
        return [each for each in folders if not all(is_zip(e.parts[0]) for e in each.entries)]
    if layout == "sections":
        return [each for each in folders if is_alone or each.people or each.rivals()]
    if layout == "folders":
        wrappers = [each for each in folders if is_alone or names.is_section(each.name)]
        return [each for each in wrappers if _holds_folders(each)]

    if is_alone:
        return [each for each in folders if _is_wrapper(each)]
    return _sections_by_name(folders) or _sections_by_contents(folders, len(items))


def _sections_by_name(folders: list[Item]) -> list[Item]:
    if sections := [each for each in folders if names.is_section(each.name) and each.people]:
        return sections
    # `lab1`, `group 2` and `S01` may be sections, but may be teams or students too.
    labelled = [each for each in folders if each.is_label and (each.people or each.rivals())]
    crowded = [each for each in labelled if each.rivals()]
    are_alike = len(labelled) > 1 and _have_one_roster(labelled) and all(e.owner for e in labelled)
    return labelled if crowded and 2 * len(crowded) >= len(labelled) and not are_alike else []


def _sections_by_contents(folders: list[Item], neighbours: int) -> list[Item]:
    """Among folders that are plainly students', one with two odd names in it is a student's too."""
    usual = _usual_names(folders)
    crowded = [each for each in folders if each.rivals(usual)]
    are_all_deep = all(_holds_folders(each, only=True) for each in folders)
    if len(crowded) == neighbours or (are_all_deep and 2 * len(crowded) >= neighbours):
        return [each for each in folders if each.people or each.rivals()]
    if neighbours == 2 and not _have_one_roster(folders):
        usual = frozenset()  # a name that both have may be namesakes'
    plain = [each for each in folders if _has_the_usual_file(each, usual)]
    for each in folders:
        if 2 * len(plain) < neighbours and (pair := each.rivals(usual)):
            raise _cannot_tell(each, *pair)
    return []


def _have_one_roster(folders: list[Item]) -> bool:
    return len({frozenset(_owners_within(each)) for each in folders}) == 1


def _has_the_usual_file(folder: Item, usual: frozenset[str]) -> bool:
    return any(each.answers and each.owner in {"", *usual} for each in folder.children)


def _holds_folders(item: Item, only: bool = False) -> bool:
    """Whether students' folders are in it, at any depth."""
    verdicts = [
        each.is_folder and bool(each.owner or each.people or names.is_team(each.name))
        for each in item.children
        if each.answers
    ]
    return all(verdicts) if only else any(verdicts)


def _is_wrapper(item: Item) -> bool:
    """Zipping a folder of submissions puts them all one level down, and so may unzipping it."""
    inside = _without_helpers(item.children)
    if item.rivals() or (item.is_label and not _CODE.fullmatch(item.name) and item.people):
        return True
    if len(inside) == 1:
        return not item.owner and _is_wrapper(inside[0])
    if all(each.is_folder and (each.owner or names.is_team(each.name)) for each in inside):
        return bool(inside)
    if not item.owner or names.is_section(item.name):
        for one, other in combinations(inside, 2):
            if one.answers & other.answers:
                raise _cannot_tell(item, one, other)
    return False


def _usual_names(folders: list[Item]) -> frozenset[str]:
    """A name that most folders have in them is the work's, and no student's."""
    counts = Counter(name for each in folders for name in set(_owners_within(each)))
    return frozenset(name for name, count in counts.items() if count > max(len(folders) / 2, 1))


def _owners_within(item: Item) -> Iterator[str]:
    for each in item.children:
        if each.answers:
            yield each.owner
            yield from _owners_within(each)


def _cannot_tell(folder: Item, one: Item, other: Item) -> GradingError:
    return GradingError(
        f"{folder.path} could be one student's folder, or hold several students' work: "
        f"{one.path} and {other.path} both answer `{min(one.answers & other.answers)}`\n"
        "help: if each folder is one student's, add `--layout folders`; "
        "if the folders are sections of the class, add `--layout sections`"
    )


def _joined(items: list[Item], evidence: Evidence) -> Iterator[tuple[Item, list[Item]]]:
    """`ada_part1.py` and `ada_part2.py` are one student's, if no exercise is answered in both."""
    alike = defaultdict(list)
    for each in items:
        alike[evidence.vocabulary.without_work(each.path) if each.owner else each].append(each)
    for parts in alike.values():
        if parts[1:] and all(_complement(*pair) for pair in combinations(parts, 2)):
            yield Item(_shared_name(parts), parts[0].within, [], evidence), parts
        else:
            yield from ((each, [each]) for each in parts)


def _complement(one: Item, other: Item) -> bool:
    if names.words(one.path) == names.words(other.path) or one.answers & other.answers:
        return False
    return one.within == other.within or bool(one.answers and other.answers)


def _shared_name(parts: list[Item]) -> str:
    first, *others = (re.split(r"([\W_]+)", each.name) for each in parts)
    shared = [piece for piece in first if all(piece in pieces for pieces in others)]
    return "".join(shared).strip(" _-.") or parts[0].owner
