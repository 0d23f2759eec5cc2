"""Imports run one way: each part uses only those on the lines above its own."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import cudasim_lab

LAYERS = [
    "diagnostics locations",
    "hardware",
    "ir",
    "frontends",
    "engine",
    "runtime",
    "cuda",
    "cpp",
    "views",
    "grading",
    "cli magics",
    "__init__ __main__",
]
RANK = {part: rank for rank, line in enumerate(LAYERS) for part in line.split()}
PACKAGE = Path(cudasim_lab.__file__).parent


def imported_parts(source, package):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        else:
            continue
        for top, part, *_ in (f"{name}.".split(".") for name in names):
            if top == "cudasim_lab":
                # The package's own names are for programs that are written as a user's are.
                yield part if part in RANK else "views"


def test_imports_are_read_in_every_spelling():
    source = (
        "from .. import ir\ndef f():\n import cudasim_lab.cli.run\nfrom .x import y\nimport ast"
    )
    assert set(imported_parts(source, "cudasim_lab.engine")) == {"ir", "cli", "engine"}


@pytest.mark.parametrize("part", RANK)
def test_a_part_imports_only_from_above(part):
    paths = [*PACKAGE.glob(f"{part}/**/*.py"), *PACKAGE.glob(f"{part}.py")]
    wrong = {
        (path.name, used)
        for path in paths
        for used in imported_parts(
            path.read_bytes(), ".".join(path.parent.relative_to(PACKAGE.parent).parts)
        )
        if used != part and RANK[used] >= RANK[part]
    }
    assert not wrong


def test_every_part_has_its_place():
    parts = [*PACKAGE.glob("*.py"), *(path.parent for path in PACKAGE.glob("*/__init__.py"))]
    assert {path.stem for path in parts} <= set(RANK)
