"""What the name of a file or a folder suggests: a person, a piece of work, or part of a class."""

import re
from collections.abc import Iterable

from ..notebooks import SUFFIXES

_WORK = """
    answers? assignments? attempts? backups? bad bak best blank broken build chapters? checkpoint
    checks code common copy corrected course cpp cuda data docs downloads? drafts? edited example
    exercises? export figures files? final finished first fixed folder good gpu handout helpers?
    homework hw images include kernels? labs? last latest lib main mine more my new notebooks? notes
    of old one original other practice problems? project pset python questions? report resubmission
    revised right scratch scripts? second sheet solutions? solved src starter submissions? submit
    submitted tasks? temp template tests? third three tmp tools try two untitled updated utils?
    version week wip work wrong
"""
_NUMBERED = r"(?:v|q|ex|ch|ps)(?= \d)|part(?: [a-f]\b)?"
_SECTION = """
    sections? sec class cohort tutorial tut seminar recitation period campus semester morning
    afternoon evening monday tuesday wednesday thursday friday late ontime students extensions?
    makeup emailed
"""
_TEAM = "groups? teams? labs? gruppe groupe grupo equipo"
_YEAR, _DAY = r"20[0-4]\d", r"(?:[0-2]?\d|3[01])"
_MONTH = r"(?:0?[1-9]|1[0-2])"
DATE = re.compile(
    rf"(?:{_YEAR}[-_. ]{_MONTH}(?:[-_. ]{_DAY})?|{_DAY}[-_. ]{_DAY}[-_. ](?:{_YEAR}|\d\d(?=\.|$))"
    rf"|{_YEAR}(?:0[1-9]|1[0-2])[0-3]\d(?:[-_ T]\d{{4}}(?:\d\d)?)?)(?!\d)"
)


def stem(file: str) -> str:
    known = [len(suffix) for suffix in SUFFIXES if file.lower().endswith(suffix)]
    return file[: -max(known)] if known else file.rpartition(".")[0] or file


def words(name: str) -> str:
    """
    >>> words("AdaLovelace_hw4")
    'ada lovelace hw 4'
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


def _is_only(vocabulary: str, name: str) -> bool:
    """Whether a name is made of these words, with nothing else but a code such as `B2`."""
    rest, count = re.subn(rf"\b(?:{'|'.join(vocabulary.split())})\b", "", words(name))
    return count > 0 and all(len(word) == 1 or word.isdigit() for word in rest.split())


def is_section(name: str) -> bool:
    return _is_only(_SECTION, name)


def is_team(name: str) -> bool:
    return _is_only(_TEAM, name)


class Vocabulary:
    """The words that describe work, among them the names of a course's chapters and exercises."""

    def __init__(self, titles: Iterable[str] = ()) -> None:
        phrases = {words(form) for title in titles for form in (title, title.lstrip("0123456789"))}
        terms = [*sorted(filter(None, phrases), key=len, reverse=True), *_WORK.split(), _NUMBERED]
        self._work = re.compile(rf"\b(?:{'|'.join(terms)})\b(?: \d\d?\b)*")

    def without_work(self, name: str) -> str:
        return " ".join(self._work.sub("", words(name)).split())

    def owner(self, name: str) -> str:
        """The part of a name that could tell whose it is.

        >>> [Vocabulary().owner(name) for name in ["ada_hw4 (1)", "final draft 2026-10-05", "s12"]]
        ['ada', '', 's 12']
        """
        # Eight digits together may be a student's number.
        rest = self.without_work(re.sub(rf"(?<!\d)(?!\d{{8}}){DATE.pattern}|\(\d+\)", " ", name))
        return "" if rest != words(name) and re.fullmatch(r"\d\d?", rest) else rest
