"""Runs a notebook's cells without Jupyter, a statement at a time."""

import __future__

import ast
import linecache
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from ... import cpp
from ...cpp import magic
from ..judging.answers import describe_error, is_blank
from ..notebooks import Cell

_WRAPPERS = re.compile(r"\A(\s*)%%(time|capture)\b.*")  # they run the rest of the cell as it is
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
# Calls that make a constant or a kernel, and run none of the student's code.
_QUICK = re.compile(r"(np|numpy|math|numba)\.|(cuda\.)?jit\b|(u?int|float)\d*$")
# Where a script can be cut so that a syntax error in one part leaves the others whole.
_PART = re.compile(r"(?:^@.*\n)*^(?:def|class|import|from|if|for|while|with|\w+ *=)\W", re.M)


@dataclass(frozen=True)
class Statement:
    line: int
    is_definition: bool  # or an import, or a constant
    text: str


class Session:
    """The names that a student's cells define. Shell escapes, and most magics, do nothing."""

    def __init__(self, answers: Collection[str] = ()) -> None:
        self.module = ModuleType("__main__")
        self.names: dict[str, Any] = vars(self.module)
        self.names |= {"get_ipython": lambda: _Shell(self), "display": _nothing}
        self._answers, self._flags = answers, 0
        self._actions: list[Callable[[], object]] = []

    def split(self, cell: Cell) -> list[Statement]:
        """Make `cell` the one whose statements `run` counts."""
        if cell.is_cpp_file:
            self._actions = [lambda: self.names.update(cpp.compile(cell.source).kernels)]
            return [Statement(1, True, cell.source)]
        statements, self._actions = [], []
        source = _python(cell.source)
        lines, path = source.splitlines(keepends=True), f"<{cell.label}>"
        linecache.cache[path] = (len(source), None, [f"{x}\n" for x in source.split("\n")], path)
        for node in _parse(source, path):
            if isinstance(node, ast.stmt):
                text = "".join(lines[node.lineno - 1 : node.end_lineno])
                statements.append(Statement(node.lineno, _is_definition(node, text), text))
                self._actions.append(partial(self._execute, node, path))
            else:
                error, text = node
                statements.append(Statement(getattr(error, "lineno", None) or 1, True, text))
                self._actions.append(partial(_raise, error))
        return statements

    def run(self, number: int) -> str:
        """Run one statement, and describe its error if it has one."""
        before = {name: self.names[name] for name in self._answers if name in self.names}
        try:
            self._actions[number]()
        except (MemoryError, cpp.ToolchainError):  # these are about more than one statement
            raise
        except BaseException as error:  # `sys.exit()` too ends only its own statement
            return describe_error(error)
        finally:
            # A leftover copy of the blank cell does not undo an answer.
            for name, answer in before.items():
                if (now := self.names.get(name)) is not answer and is_blank(now):
                    self.names[name] = answer
        return ""

    def _execute(self, node: ast.stmt, path: str) -> None:
        code = compile(ast.Module([node], []), path, "exec", self._flags, dont_inherit=True)
        self._flags |= code.co_flags & __future__.annotations.compiler_flag
        exec(code, self.names)


def _python(source: str) -> str:
    """The cell with IPython's syntax turned into calls, and with its line numbers kept."""
    source = _WRAPPERS.sub(r"\1", source.removeprefix("\ufeff"))
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        ast.parse(source)
        return source
    with suppress(Exception):
        dropped = source[: len(source) - len(source.lstrip())].count("\n")
        return "\n" * dropped + TransformerManager().transform_cell(source)
    return source


def _parse(source: str, path: str) -> Iterator[ast.stmt | tuple[Exception, str]]:
    try:
        yield from ast.parse(source, path).body
        return
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    starts = sorted({0, *(match.start() for match in _PART.finditer(source))})
    for start, end in zip(starts, [*starts[1:], len(source)], strict=True):
        above = source.count("\n", 0, start)
        part = "\n" * above + source[start:end]
        try:
            yield from ast.parse(part, path).body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            yield error, source[start:end]
        else:
            continue
        # Kernels are compiled from their cell's text, which must parse.
        lines = linecache.cache[path][2]  # type: ignore[misc]
        count = source.count("\n", start, end) + (end == len(source))
        lines[above : above + count] = ["\n"] * count


def _is_definition(node: ast.stmt, text: str) -> bool:
    if isinstance(node, ast.Assign | ast.AnnAssign):
        calls = (part.func for part in ast.walk(node) if isinstance(part, ast.Call))
        return all(_QUICK.match(ast.unparse(function)) for function in calls)
    return isinstance(node, _DEFINITIONS) or "run_cell_magic('cuda'" in text


def _raise(error: Exception) -> None:
    raise error


def _nothing(*args: object, **kwargs: object) -> None:
    pass


class _Shell:
    """What IPython's syntax turns into calls of."""

    def __init__(self, session: Session) -> None:
        self._names = session.names

    system = getoutput = staticmethod(_nothing)

    def run_line_magic(self, name: str, line: str) -> None:
        if name == "time":
            exec(line, self._names)

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        if name == "cuda":
            magic.define(line, cell, self._names)
        elif name == "writefile":
            Path(line.split()[-1]).write_text(cell, encoding="utf-8")
