"""What our front end says of a snippet, in the words of snippets.txt."""

from functools import cache

import snippets

from cudasim_lab import cuda, ir
from cudasim_lab.frontends.python import DeviceFunction, compile_kernel, parse_signature
from cudasim_lab.frontends.python.library.registry import implements, never_none
from cudasim_lab.frontends.python.types.values import Number

_seen = []


def probe(value):
    """Notes the type of its argument."""


@implements(probe)
@never_none
def _probe(e, value):
    _seen.append(value)


@cache
def surroundings():
    names = snippets.surroundings(cuda, probe)
    _, kinds = parse_signature(f"void({', '.join(snippets.PARAMETERS.values())})")
    return names, (*kinds, ir.ArrayType(names["RECORD"], 1))


def program(code):
    names, kinds = surroundings()
    return compile_kernel(DeviceFunction(snippets.kernel_of(code, names)), kinds)


def verdict(code):
    """Raises if the snippet is refused or not simulated."""
    _seen.clear()
    program(code)
    return _seen[-1].dtype.name if _seen and isinstance(_seen[-1], Number) else "ok"
