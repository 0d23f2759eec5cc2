"""Which definitions of an answer count, when a file gives its name to more than one.

They are the one in the cell that was handed out, those that were checked, and the last. If nothing
in the file says which is meant, they all do. Each is kept with what it used at the time.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ..judging.answers import is_blank
from ..judging.dependencies import used_by

MOST_VERSIONS = 5
# Why a definition was kept, the strongest reason first
HANDED_OUT, CHECKED, LAST, REPLACED = range(4)


@dataclass(frozen=True)
class _Version:
    reason: int
    place: str
    names: dict[str, Any]

    def is_like(self, other: "_Version") -> bool:
        return all(other.names.get(name) is value for name, value in self.names.items())


class Versions:
    def __init__(self, names: dict[str, Any], answers: Collection[str]) -> None:
        self._names = names
        self._kept: dict[str, list[_Version]] = {name: [] for name in answers}
        self._places: dict[str, str] = {}
        self._bound: dict[str, Any] = {}
        self._at_the_end: dict[str, Any] | None = None
        self._here = ""

    def before_statement(self, place: str) -> None:
        self._here = place

    def after_statement(self, is_handed_out: bool) -> None:
        for name in self._kept:
            before, now = self._bound.get(name), self._names.get(name)
            if now is before:
                continue
            if before is not None:
                if is_blank(now):  # a leftover copy of the blank cell does not undo an answer
                    self._names[name] = before
                    continue
                self._keep(name, before, REPLACED)
            self._bound[name], self._places[name] = now, self._here
            if is_handed_out and now is not None:
                self._keep(name, now, HANDED_OUT)

    def checked(self, name: str, answer: object) -> None:
        if name in self._kept and answer is not None:
            self._keep(name, answer, CHECKED)

    def _keep(self, name: str, answer: object, reason: int) -> None:
        place = self._places[name] if answer is self._bound.get(name) else self._here
        names = used_by(answer, self._names) | {name: answer}
        self._kept[name].append(_Version(reason, place, names))

    def places(self, name: str) -> list[str]:
        """Where each version that counts was defined, once the whole file has run."""
        if self._at_the_end is None:
            self._at_the_end = dict(self._names)
            for each, answer in self._bound.items():
                if answer is not None:
                    self._keep(each, answer, LAST)
            self._kept = {each: _counting(kept) for each, kept in self._kept.items()}
        return [version.place for version in self._kept[name]]

    def restore(self, name: str, number: int) -> None:
        """Make that version the one to be judged."""
        self._names.update(self._at_the_end or {})
        self._names.update(self._kept[name][number].names)


def _counting(kept: list[_Version]) -> list[_Version]:
    if any(version.reason < LAST for version in kept):
        kept = [version for version in kept if version.reason != REPLACED]
    distinct: list[_Version] = []
    for version in sorted(reversed(kept), key=lambda version: version.reason):
        # One that lacks a name will find it as the file left it.
        if not any(other.is_like(version) for other in distinct):
            distinct.append(version)
    return distinct[:MOST_VERSIONS]
