"""The source of functions that are in no file: those from `exec`, `python -c` and `%%time`.

Python keeps no such text, but it shows an audit hook everything that it compiles.
"""

import __future__

import sys
import warnings
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from types import CodeType
from typing import Any

_ANNOTATIONS = __future__.annotations.compiler_flag  # `exec` inherits this from its caller
_recent: deque[bytes] = deque(maxlen=1000)


def _remember(event: str, details: tuple[Any, ...]) -> None:
    if event == "compile" and isinstance(details[0], bytes) and str(details[1]).startswith("<"):
        _recent.append(details[0])


sys.addaudithook(_remember)


def compiled_functions(text: str, like: CodeType) -> list[CodeType]:
    return _compiled(text, like.co_flags & _ANNOTATIONS)


@lru_cache(maxsize=8)
def _compiled(text: str, flags: int) -> list[CodeType]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(_functions_in(compile(text, "", "exec", flags)))
    except (SyntaxError, ValueError):
        return []


def _functions_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _functions_in(constant)


def lines_of(code: CodeType) -> list[str]:
    """The lines of a recent text that compiles to this very code, if there is one."""
    compiled = (each.decode(errors="replace") for each in reversed(_recent.copy()))
    for text in chain(compiled, sys.orig_argv):
        if code.co_name.strip("<>") in text and code in compiled_functions(text, code):
            return text.splitlines(keepends=True)
    return []
