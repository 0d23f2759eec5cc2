"""Refuses what clang accepts and nvcc does not, so that it is no surprise on a GPU.

Clang does not say whether the program or clang itself put something on the device, so the source is
read. Where a macro could be hiding the answer, the program is let through.
"""

import re
from collections.abc import Iterator

from ...diagnostics import CompileError, Finding, Label, Span
from ...diagnostics.tokens import code_only
from ...frontends.ptx import character_at
from .compile_errors import where
from .debug_info import DebugInfo, unescape

_UNMARKED_LAMBDA = re.compile(r"\[[^][]*\](?=\s*(?:\([^()]*\)\s*)?(?:mutable\s*)?(?:\{|->))")
_PLAIN_CONSTANT = re.compile(
    r"(?:\s|\b(?:static|const|constexpr|unsigned|char|short|int|long|float|double|\w+_t)\b)+"
)
# A run-time index into a file's own constant, which clang has copied to the device.
_INDEXED_CONSTANT = re.compile(
    r"= getelementptr .*@_ZL\d+(\w+)(?:\.const)?\b.*, i\d\d %.*!dbg (!\d+)"
)


def check(llvm: str, debug: DebugInfo) -> None:
    if findings := list(dict.fromkeys([*_host_lambdas(llvm, debug), *_host_arrays(llvm, debug)])):
        raise CompileError(*findings[:3])


def _error(span: Span, headline: str, advice: str) -> Finding:
    return Finding("compile-error", "error", headline, where(span), (Label(span),), help=advice)


def _host_lambdas(llvm: str, debug: DebugInfo) -> Iterator[Finding]:
    for node in re.findall(r"(?m)^define .* ptx_kernel .*!dbg (!\d+)", llvm):
        name = unescape(debug.fields(node).get("name", ""))
        for path, line, column in re.findall(r"\(lambda at (.+?):(\d+):(\d+)\)", name):
            if (source := debug.unit.source(path)) is None:
                continue
            text = source.line(int(line))
            if found := _UNMARKED_LAMBDA.match(text, character_at(text, int(column))):
                yield _error(
                    Span(source, int(line), *found.span()),
                    "a kernel is given a lambda that only the host can call",
                    f"write `{found[0]} __device__ (...)`; nvcc then needs `--extended-lambda`",
                )


def _host_arrays(llvm: str, debug: DebugInfo) -> Iterator[Finding]:
    first_uses = dict(reversed(_INDEXED_CONSTANT.findall(llvm)))
    for name, place in first_uses.items():
        if (span := debug.span(place)) is None:
            continue
        code = re.sub(r"(?m)^\s*#\s*(?:include|define|pragma).*", "", code_only(debug.unit.text))
        declarations = re.findall(
            rf"(?:^|(?<=[;{{}}]))([^;{{}}=]*\bconst[^;{{}}=]*)\b{name}\s*\[", code
        )
        if declarations and all(map(_PLAIN_CONSTANT.fullmatch, declarations)):
            yield _error(
                span,
                f"the array `{name}` is the host's, and so a kernel cannot index it",
                "write `__constant__` before its declaration",
            )
