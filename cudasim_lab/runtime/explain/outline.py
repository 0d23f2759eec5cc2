"""A function's statements, in either language, so that advice can say where a line should go."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from ...diagnostics import Source, Span
from ...diagnostics.tokens import Token, tokens
from ...ir import Instruction

Position = tuple[int, int]  # a line and a column
Kind = Literal["if", "loop", "function", "plain"]


@dataclass(frozen=True)
class Statement:
    source: Source
    start: Position
    end: Position
    kind: Kind = "plain"
    head: range = range(0)  # the lines of its condition
    inner: tuple["Statement", ...] = field(default=(), compare=False)

    @property
    def first(self) -> int:
        return self.start[0]

    @property
    def last(self) -> int:
        return self.end[0]


Trail = tuple[Statement, ...]


def trail(i: Instruction, cpp: bool) -> Trail:
    """The statements around an instruction, from the kernel's own inwards through each call."""
    found: list[Statement] = []
    for span in (*i.calls, i.span):
        # A library function's instructions belong to the line that calls it.
        if span and (around := _around(span, cpp)) != found[len(found) - len(around) :]:
            found += around
    return tuple(found)


def _around(span: Span, cpp: bool) -> list[Statement]:
    at = span.line, span.start
    found: list[Statement] = []
    statements = _cpp_outline(span.source) if cpp else _python_outline(span.source)
    while inside := next((s for s in statements if s.start <= at < s.end), None):
        found = [] if inside.kind == "function" else [*found, inside]
        statements = inside.inner
    if not found or span.line not in (found[-1].head or (found[-1].first, found[-1].last)):
        # In a lambda, say, the line is all that is known.
        found.append(Statement(span.source, (span.line, 0), (span.line, 2**16)))
    return found


@lru_cache(maxsize=64)
def _python_outline(source: Source) -> tuple[Statement, ...]:
    shift = source.first_line - 2

    def statements(node: ast.AST) -> Iterator[Statement]:
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.stmt):
                yield from statements(child)
                continue
            start = child.lineno + shift, child.col_offset
            end = (child.end_lineno or 0) + shift, child.end_col_offset or 0
            kind: Kind = "function" if isinstance(child, ast.FunctionDef) else "plain"
            last = end[0]
            if isinstance(child, ast.If | ast.While | ast.For):
                kind = "if" if isinstance(child, ast.If) else "loop"
                test = child.iter if isinstance(child, ast.For) else child.test
                last = (test.end_lineno or 0) + shift
            head = range(start[0], last + 1)
            yield Statement(source, start, end, kind, head, tuple(statements(child)))

    is_indented = source.line(source.first_line)[:1].isspace()
    try:
        tree = ast.parse("\n".join(["if 1:" if is_indented else "", *source.lines]))
    except SyntaxError:  # a lambda, in the middle of something else
        return ()
    return tuple(statements(tree.body[0] if is_indented and tree.body else tree))


@lru_cache(maxsize=64)
def _cpp_outline(source: Source) -> tuple[Statement, ...]:
    return _CppReader(source).body()


class _CppReader:
    """Knows only brackets, semicolons and the keywords of control flow."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._text = "\n".join("" if x.lstrip().startswith("#") else x for x in source.lines)
        self._ahead = [token for token in tokens(self._text) if token.kind != "comment"][::-1]
        self._taken = Token("mark", "", 0)

    def body(self) -> tuple[Statement, ...]:
        while self._next not in ("{", ""):
            self._skip()
        return self._statements()

    @property
    def _next(self) -> str:
        return self._ahead[-1].text if self._ahead else ""

    def _position(self, offset: int) -> Position:
        line = self._source.first_line + self._text.count("\n", 0, offset)
        return line, offset - self._text.rfind("\n", 0, offset) - 1

    def _take(self) -> str:
        self._taken = self._ahead.pop() if self._ahead else self._taken
        return self._taken.text

    def _skip(self) -> None:
        """One token or, if it opens a bracket, all up to the one that closes it."""
        depth = int(self._take() in ("(", "[", "{"))
        while depth and self._ahead:
            text = self._take()
            depth += (text in ("(", "[", "{")) - (text in (")", "]", "}"))

    def _statements(self) -> tuple[Statement, ...]:
        """One statement, or all those in a pair of braces."""
        if self._next != "{":
            return (self._statement(),) if self._ahead else ()
        self._take()
        found: list[Statement] = []
        while self._next not in ("}", ""):
            found += self._statements()
        self._take()
        return tuple(found)

    def _statement(self) -> Statement:
        start, word = self._position(self._ahead[-1].start), self._next
        kind: Kind = "loop" if word in ("for", "while", "do") else "if"
        inner: tuple[Statement, ...] = ()
        if word in ("if", "switch", "for", "while"):
            while self._next not in ("(", ""):
                self._take()
            self._skip()
            head = range(start[0], self._position(self._taken.start)[0] + 1)
            inner = self._statements()
            if word == "if" and self._next == "else":
                self._take()
                inner += self._statements()
        else:
            if word == "do":
                self._take()
                inner = self._statements()
            else:
                kind = "plain"
            first = self._position(self._ahead[-1].start)[0] if self._ahead else start[0]
            while self._next not in (";", "}", ""):
                self._skip()
            if self._next == ";" or word == "}":
                self._take()
            head = range(first, self._position(self._taken.start)[0] + 1)
        return Statement(self._source, start, self._position(self._taken.end), kind, head, inner)
