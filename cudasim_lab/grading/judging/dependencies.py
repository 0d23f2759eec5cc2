"""The global names that an answer uses, itself or through the functions that it calls."""

from collections.abc import Iterator, Mapping
from functools import partial
from types import CodeType, FunctionType
from typing import Any


def used_by(answer: object, names: Mapping[str, Any]) -> dict[str, Any]:
    """The part of `names` that decides what `answer` does."""
    used: dict[str, Any] = {}
    pending, seen = [answer], set()
    while pending:
        if id(value := pending.pop()) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, FunctionType):
            found = {name: names[name] for name in _names_in(value.__code__) if name in names}
            used |= found
            pending += found.values()
        elif isinstance(value, partial):
            pending += [value.func, *value.args]
        elif isinstance(value, type) and value.__module__ == "__main__":
            pending += vars(value).values()
        if callable(value):  # a kernel, or anything else that decorates a function
            pending.append(getattr(value, "__dict__", {}).get("__wrapped__"))
    return used


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
