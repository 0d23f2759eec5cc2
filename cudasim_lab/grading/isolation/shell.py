"""Stands in for IPython: the magics that can make an answer work, and a note for each other one."""

import importlib
import re
from collections.abc import Callable
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from ...cpp import magic
from ..notebooks import Cell, read_cells, words_of, written_file

_WITHOUT_EFFECT = (
    "matplotlib",
    "load_ext",
    "reload_ext",
    "autoreload",
    "config",
    "pinfo",
    "pinfo2",
)


class Shell:
    """What IPython's syntax turns into calls of."""

    def __init__(self, names: dict[str, Any], run_cell: Callable[[Cell], None]) -> None:
        self._names, self._run_cell = names, run_cell
        self.skipped: list[str] = []

    def system(self, command: str) -> None:
        self.skipped.append(f"`!{command}` was skipped, as every shell command is")

    getoutput = system

    def run_line_magic(self, name: str, line: str) -> Any:
        if name == "time":
            try:
                code = compile(line, "<%time>", "eval")
            except SyntaxError:
                code = compile(line, "<%time>", "exec")
            return eval(code, self._names)
        if name == "run":
            self._run(words_of(line))
        elif name not in _WITHOUT_EFFECT:
            self.skipped.append(f"`%{name}` was skipped, as most magics are")
        return None

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        if name == "cuda":
            magic.define(line, cell, self._names)
        elif written := written_file(f"%%{name} {line}\n{cell}"):
            path = Path(written.path)
            path.parent.mkdir(parents=True, exist_ok=True)  # its `!mkdir` was skipped
            with path.open("a" if written.appends else "w", encoding="utf-8") as file:
                file.write(cell)
            importlib.invalidate_caches()
        else:
            self.skipped.append(f"the `%%{name}` cell was skipped, as most magics are")

    def _run(self, words: list[str]) -> None:
        name = next((word for word in words if not word.startswith("-")), "")
        path = Path(name if re.search(r"\.(py|ipynb)$", name, re.I) else f"{name}.py")
        if path.suffix.lower() == ".ipynb":
            for cell in read_cells(name, path.read_bytes()):
                self._run_cell(cell)
            return
        own = {"__name__": path.stem if "-n" in words else "__main__", "__file__": str(path)}
        names = self._names if "-i" in words else own
        try:
            exec(compile(decode_source(path.read_bytes()), path.absolute(), "exec"), names)
        finally:  # as in IPython, what it defined before an error is kept
            self._names.update({k: v for k, v in names.items() if not k.startswith("__")})
