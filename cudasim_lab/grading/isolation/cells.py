"""Runs a notebook's cells without Jupyter, a statement at a time."""

import __future__

import ast
import linecache
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from ... import cpp
from ...cell_text import cuda_magic_first
from ..judging.answers import answer_name, describe_error
from ..judging.verdict import Verdict
from ..notebooks import Cell
from .shell import Shell
from .versions import Versions

_WRAPPERS = re.compile(r"\A(\s*)%%(time|capture)\b.*")  # they run the rest of the cell as it is
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
# Calls that make a constant or a kernel, and run none of the student's code.
_QUICK = re.compile(r"(np|numpy|math|numba)\.|(cuda\.)?jit\b|(u?int|float)\d*$")
_CHECK = re.compile(r"(\w+ *= *)?(lab|cudasim_lab)\.check\(")
_DEFINING_MAGIC = re.compile(r"run_cell_magic\('(cuda|writefile|file)'|run_line_magic\('run'")
# Where a script can be cut so that a syntax error in one part leaves the others whole.
_PART = re.compile(r"(?:^@.*\n)*^(?:def|class|import|from|if|for|while|with|\w+ *=)\W", re.M)


@dataclass(frozen=True)
class Statement:
    line: int
    is_definition: bool  # or an import, a constant or a check
    text: str


class Session:
    """The names that a student's cells define."""

    def __init__(self, answers: Collection[str] = (), path: str = "") -> None:
        """`path` is that of the file which the cells come from."""
        self.module = ModuleType("__main__")
        self.names: dict[str, Any] = vars(self.module)
        self.versions = Versions(self.names, answers)
        self._shell = Shell(self.names, self._run_whole)
        self.names |= {"get_ipython": lambda: self._shell, "display": _nothing, "__file__": path}
        self._flags = 0
        self._cell = Cell("", "")
        self._statements: list[Statement] = []
        self._actions: list[Callable[[], object]] = []

    def check(self, answer: Any) -> Verdict:
        """Stands in for `lab.check`. It only shows which definition the student meant."""
        name = answer_name(answer)
        self.versions.checked(name, self.names.get(name) if isinstance(answer, str) else answer)
        return Verdict(name, 0)

    def split(self, cell: Cell) -> list[Statement]:
        """Make `cell` the one whose statements `run` counts."""
        self._cell = cell
        self._statements, self._actions = self._prepare(cell)
        return self._statements

    def _prepare(self, cell: Cell) -> tuple[list[Statement], list[Callable[[], object]]]:
        if cell.is_cpp_file:
            return [Statement(1, True, cell.source)], [self._compile_file]
        statements = []
        actions: list[Callable[[], object]] = []
        source = _python(cell.source)
        lines, path = source.splitlines(keepends=True), f"<{cell.label}>"
        linecache.cache[path] = (len(source), None, [f"{x}\n" for x in source.split("\n")], path)
        for node in _parse(source, path):
            if isinstance(node, ast.stmt):
                text = "".join(lines[node.lineno - 1 : node.end_lineno])
                statements.append(Statement(node.lineno, _is_definition(node, text), text))
                actions.append(partial(self._execute, node, path))
            else:
                error, text = node
                statements.append(Statement(getattr(error, "lineno", None) or 1, True, text))
                actions.append(partial(_raise, error))
        return statements, actions

    def run(self, number: int) -> str:
        """Run one statement. Describes its error, or what was skipped, if there is either."""
        cell, line = self._cell, self._statements[number].line
        self.versions.before_statement(cell.label if cell.is_cpp_file else cell.place(line))
        self._shell.skipped.clear()
        try:
            self._actions[number]()
        except (MemoryError, cpp.ToolchainError):  # these are about more than one statement
            raise
        except BaseException as error:  # `sys.exit()` too ends only its own statement
            return describe_error(error)
        finally:
            self.versions.after_statement(cell.is_answer)
        return "\n".join(dict.fromkeys(self._shell.skipped))

    def _run_whole(self, cell: Cell) -> None:
        for action in self._prepare(cell)[1]:
            action()

    def _compile_file(self) -> None:
        self.names.update(cpp.compile(self._cell.source).kernels)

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
        source = "".join(cuda_magic_first(source.splitlines(keepends=True)))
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
    if _CHECK.match(text):
        return True
    if isinstance(node, ast.Assign | ast.AnnAssign):
        calls = (part.func for part in ast.walk(node) if isinstance(part, ast.Call))
        return all(_QUICK.match(ast.unparse(function)) for function in calls)
    return isinstance(node, _DEFINITIONS) or bool(_DEFINING_MAGIC.search(text))


def _raise(error: Exception) -> None:
    raise error


def _nothing(*args: object, **kwargs: object) -> None:
    pass
