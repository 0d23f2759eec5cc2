"""A kernel's source is found however it was written down."""

import importlib.util
import sys

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from snippets import define

import cudasim_lab as lab
from cudasim_lab import cuda

SEVEN = "@cuda.jit\ndef kernel(out):\n    out[0] = 7\n"


def result(kernel):
    out = np.zeros(1)
    kernel[1, 1](out)
    return out[0]


def imported(path, data):
    path.write_bytes(data)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    module.cuda = cuda
    spec.loader.exec_module(module)
    return module


LAYOUTS = {
    "windows": SEVEN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": SEVEN.replace("\n", "\r").encode(),
    "latin-1": f"# coding: latin-1\n# größe\n{SEVEN}".encode("latin-1"),
    "tabs and no last newline": SEVEN.replace("    ", "\t").rstrip().encode(),
    "form feed": f"\f\n# \u2028 \x1c\n{SEVEN}".encode(),
    "one line": b"@cuda.jit\ndef kernel(out): x = 3; out[0] = x + 4",
    "unicode names": "@cuda.jit\ndef kernel(出力):\n  ﬁ = 7\n  出力[0] = fi".encode(),
    "long decorator": b"@(\n cuda.jit(\n opt=True)\n)\n\n#\ndef kernel(\nout,\n):\n out[0] = 7",
    "dedented parts": b'if 1:\n @cuda.jit\n def kernel(out):\n  """\nx"""\n#\n  out[0] = (\n7)',
    "in a class": b"class A:\n @cuda.jit\n def k(out):\n  __x = 7\n  out[0] = __x\nkernel = A.k",
    "same name twice": (SEVEN.replace("7", "1") + SEVEN).encode(),
    "annotations": b"@cuda.jit\ndef kernel(out: 'f8[:]') -> None:\n x: float = 7\n out[0] = x",
    "lambdas on one line": b"f, g = (cuda.jit(x) for x in (lambda x: x + 1, lambda x: x * 2))\n"
    b"@cuda.jit\ndef kernel(out): out[0] = f(g(3))",
    "renamed": (SEVEN + "kernel.py_func.__name__ = 'other'").encode(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_as_people_save_them(layout, tmp_path):
    assert result(imported(tmp_path / "módulo.py", LAYOUTS[layout]).kernel) == 7


@pytest.mark.skipif(sys.version_info < (3, 12), reason="type parameters are new in Python 3.12")
def test_type_parameters():
    assert result(define(SEVEN.replace("(out)", "[T](out: T)"), {"cuda": cuda})["kernel"]) == 7


def test_a_file_that_is_edited_after_it_is_imported(tmp_path):
    maker = "def make():\n    def kernel(out):\n        out[0] = 7\n    return cuda.jit(kernel)\n"
    module = imported(tmp_path / "edited.py", (SEVEN + maker).encode())
    (tmp_path / "edited.py").write_text((SEVEN + maker).replace("7", "88"))
    assert result(module.kernel) == 7
    with pytest.raises(lab.NotSimulatedError, match="has changed since it was imported"):
        result(module.make())


def test_a_kernel_with_no_source_says_so():
    names = {"cuda": cuda}
    exec(compile(SEVEN.replace("7", "123456"), "missing.py", "exec"), names)
    with pytest.raises(lab.NotSimulatedError, match="source of `kernel` cannot be read"):
        result(names["kernel"])


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    yield InteractiveShell.instance(user_ns={"cuda": cuda})
    InteractiveShell.clear_instance()


@pytest.mark.parametrize(
    "before",
    ["", "\n\n", "%pwd\n", "%%time\n", "%%capture\n", "import asyncio\nawait asyncio.sleep(0)\n"],
)
def test_notebook_cells(before, shell):
    for number in "17":
        shell.run_cell(before + SEVEN.replace("7", number), store_history=True).raise_error()
        assert result(shell.user_ns["kernel"]) == int(number)


def test_a_device_function_from_a_later_cell_is_found_at_the_first_launch(shell):
    helper = "@cuda.jit(device=True)\ndef helper(): return 1"
    shell.run_cell(SEVEN.replace("7", "helper()"))
    with pytest.raises(lab.CompileError, match="`helper` is not defined"):
        result(shell.user_ns["kernel"])
    shell.run_cell(helper)
    assert result(shell.user_ns["kernel"]) == 1
    # As on a GPU, a compiled kernel keeps the function that it was compiled with.
    shell.run_cell(helper.replace("1", "2"))
    assert result(shell.user_ns["kernel"]) == 1
