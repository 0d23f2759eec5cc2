"""The engine's cache and its sources. A tiny function stands in for the engine's long compile."""

import ast
import os
import subprocess
import sys
from importlib.util import resolve_name

import filelock
import pytest

from cudasim_lab.engine import build, cache

FOLDERS = ["jit", "state", "checks", "ops", "machine"]
STAND_IN = """
from cudasim_lab.engine import build

def tiny(address):
    pass

def compile_and_say_so(tick):
    print("compiled")
    build.time.sleep(1)
    build.compile_here()

if __name__ == "__main__":
    build._engine, build._compile_in_child = tiny, compile_and_say_so
    print("ready", flush=True)
    input()
    build.load_engine()(0)
"""


def tiny(address):
    pass


@pytest.fixture
def compiles(monkeypatch, tmp_path):
    """Loads the stand-in afresh, and says whether that took a compile."""
    log = []
    monkeypatch.setattr("numba.core.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(build, "_engine", tiny)
    monkeypatch.setattr(build, "_compile_in_child", lambda tick: log.append(build.compile_here()))

    def load():
        log.clear()
        assert build._load.__wrapped__()(0) is None
        return bool(log)

    return load


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:20],
        lambda data: data[:-1],
        lambda data: bytes(len(data)),
        lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:],
    ],
)
def test_a_damaged_cache_is_rebuilt(compiles, damage):
    assert compiles()
    assert not compiles()
    (file,) = build.cache_folder().glob("*.nb?")
    file.write_bytes(damage(file.read_bytes()))
    assert compiles()
    assert not compiles()


def test_an_edited_source_is_compiled_again(compiles, monkeypatch, tmp_path):
    source = tmp_path / "source.py"
    monkeypatch.setattr(cache, "sources", lambda: [source])
    for text in ("OFFSET_BITS = 32", "OFFSET_BITS = 40"):
        source.write_text(text)
        assert compiles()
        assert not compiles()


def test_with_nowhere_to_write_the_engine_still_loads(compiles, monkeypatch, tmp_path):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr("numba.core.caching._CacheLocator.ensure_cache_path", refuse)
    compiles()
    assert not list(tmp_path.iterdir())


def test_a_lock_that_cannot_be_made_is_done_without(compiles):
    build._dispatcher()[1].path.with_suffix(".lock").mkdir()
    assert compiles()
    assert not compiles()


def test_a_lock_that_is_never_released_is_done_without(compiles, monkeypatch):
    monkeypatch.setattr(build, "_PATIENCE_SECONDS", 0.2)
    with filelock.FileLock(build._dispatcher()[1].path.with_suffix(".lock")):
        assert compiles()


def test_of_processes_that_start_together_one_compiles(tmp_path):
    script = tmp_path / "stand_in.py"
    script.write_text(STAND_IN)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    group = [subprocess.Popen([sys.executable, script], env=environment, **pipes) for _ in range(3)]
    assert [process.stdout.readline() for process in group] == ["ready\n"] * 3
    for process in group:
        print(file=process.stdin, flush=True)
    assert sorted(process.communicate()[0] for process in group) == ["", "", "compiled\n"]
    assert [process.returncode for process in group] == [0] * 3


def file_of(module):
    path = cache.PACKAGE.parent.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def imports(path):
    """The file that each name comes from, of those that `path` imports from this package."""
    package = ".".join(path.parent.relative_to(cache.PACKAGE.parent).parts)
    found = {}
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                source = file_of(f"{module}.{alias.name}")
                if not source.exists():
                    source = file_of(module)
                if source.name == "__init__.py":
                    source = imports(source).get(alias.name, source)
                found[alias.name] = source
    return found


def test_the_key_covers_all_that_compiled_code_imports():
    needed, pending = set(), [file_of(build.advance.__module__)]
    while pending:
        needed.add(path := pending.pop())
        pending += set(imports(path).values()) - needed
    assert cache.PACKAGE / "ir/types.py" in needed
    assert needed <= set(cache.sources())


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_imports_only_from_those_below_it(folder):
    engine = cache.PACKAGE / "engine"
    used = {
        source.relative_to(engine).parts[0]
        for path in (engine / folder).glob("*.py")
        for source in imports(path).values()
        if source.is_relative_to(engine)
    }
    assert used <= set(FOLDERS[: FOLDERS.index(folder) + 1])
