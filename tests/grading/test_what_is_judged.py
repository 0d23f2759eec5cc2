"""The grade is what the student saw: their own files, and the definition that they meant."""

import json

import pytest
from classroom import (
    DOUBLE,
    IMPORTS,
    NEGATE,
    SOLVED,
    UNGUARDED,
    WARPS,
    make_course,
    notebook,
    write,
)

from cudasim_lab import cpp
from cudasim_lab.grading import exercise
from cudasim_lab.grading.classroom.marking import mark, prepared
from cudasim_lab.grading.classroom.submissions import of_folder
from cudasim_lab.grading.isolation.sandbox import Confinement, Sandbox
from cudasim_lab.grading.judging.exercises import load

needs_cpp = pytest.mark.skipif(not cpp.toolchain.is_installed(), reason="needs the cpp extra")
CHECK = "lab.check(double)"


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(prepared(Confinement(seconds=120), []).strongest()) as started:
        yield started


@pytest.fixture
def marked(sandbox, tmp_path):
    week = load(make_course(tmp_path) / "exercises/checks/week1.py")

    def run(files, exercises=week):
        submission = of_folder(write(tmp_path / "ada", files))
        prepared(sandbox.confinement, [submission])
        result = mark(submission, exercises, sandbox, 1)
        assert not result.reason
        return result

    return run


def handed_out(source):
    return {"source": source, "metadata": {"nbgrader": {"solution": True}}}


@pytest.mark.parametrize(
    ("cells", "fault", "cell"),
    [
        ([DOUBLE, CHECK, UNGUARDED], "", 2),
        ([DOUBLE, CHECK, UNGUARDED, CHECK], "", 2),
        ([DOUBLE, "verdict = lab.check('double')", "double = 2.0"], "", 2),
        ([DOUBLE, CHECK, "del double"], "", 2),
        ([handed_out(DOUBLE), UNGUARDED, CHECK], "", 2),
        ([DOUBLE, UNGUARDED], "", 2),
        ([UNGUARDED, CHECK, DOUBLE], "", 4),
        ([DOUBLE, UNGUARDED, CHECK], "out-of-bounds", 3),
        ([DOUBLE, handed_out(UNGUARDED)], "out-of-bounds", 3),
    ],
    ids=range(9),
)
def test_the_definition_that_was_meant_is_judged_and_named(marked, cells, fault, cell):
    verdict = marked({"a.ipynb": notebook([IMPORTS, *cells])}).verdicts[0]
    assert (verdict.fault, verdict.cell) == (fault, f"a.ipynb, cell {cell}, line 2")
    assert verdict.cell in str(verdict) and verdict.cell in verdict._repr_html_()


def test_an_answer_keeps_the_kernels_and_constants_that_it_was_checked_with(marked):
    scaled = "K = 2\n" + DOUBLE.replace("x[i] + x[i]", "K * x[i]")
    scratch = "K = 3\n@cuda.jit\ndef flip(x):\n    pass"
    cells = [IMPORTS, scaled, CHECK, NEGATE, "lab.check(negate)", WARPS, scratch]
    assert marked({"a.ipynb": notebook(cells)}).total == 7


def test_a_helper_may_stand_below_the_check(marked):
    cells = [IMPORTS, DOUBLE.replace("x[i] + x[i]", "K * x[i]"), CHECK, "K = 2"]
    assert marked({"a.ipynb": notebook(cells)}).verdicts[0]


USES = DOUBLE.replace("x[i] + x[i]", "twice(x[i])")
TWICE = IMPORTS + "@cuda.jit(device=True)\ndef twice(v):\n    return 2 * v\n"


@pytest.mark.parametrize(
    ("cells", "files"),
    [
        (["from kit.maths import twice"], {"w/kit/__init__.py": "", "w/kit/maths.py": TWICE}),
        (["from kit import twice"], {"w/kit/__init__.py": "from .m import *", "w/kit/m.py": TWICE}),
        (["from util import twice"], {"w/util.py": TWICE, "old/util.py": "old = True"}),
        (["from util import twice"], {"w/util-1.py": TWICE}),
        (["import sys; sys.path.append('../lib')\nfrom util import *"], {"lib/util.py": TWICE}),
        (["%run util.py"], {"w/util.py": TWICE}),
        (["%run -i .\\util"], {"w/util.py": TWICE.removeprefix(IMPORTS)}),
        (["%run 'my util.ipynb'"], {"w/my util.ipynb": notebook([TWICE])}),
        (["!mkdir kit", f"%%writefile kit/util.py\n{TWICE}", "from kit.util import twice"], {}),
        ([f"%%writefile u.py\n{TWICE}", "%%writefile -a u.py\nK = 1", "%run u.py"], {}),
    ],
    ids=range(10),
)
def test_helpers_are_found_as_on_the_students_computer(marked, cells, files):
    result = marked({"w/a.ipynb": notebook([IMPORTS, *cells, USES]), **files})
    assert result.verdicts[0], result


@pytest.mark.parametrize(
    "files",
    [
        {"a.ipynb": notebook([IMPORTS, "%run -i answers.py"]), "answers.py": DOUBLE},
        {"a.ipynb": notebook([f"%%writefile answers.py\n{IMPORTS}{DOUBLE}", "!python answers.py"])},
    ],
    ids=range(2),
)
def test_an_answer_may_be_in_a_file_that_the_notebook_runs(marked, files):
    assert marked(files).verdicts[0]


@exercise("write", sizes=[1, 100])
def triple(t, n):
    t.launch(t.blocks(n, 64), 64, x := t.floats(n), n)
    t.expect(x, 3 * x)


KERNEL = """__global__ void triple(float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= K;
}
"""
INCLUDES, K = '#include "k.cuh"\n', "#define K 3\n"
COMPILED = f"module = lab.cpp.compile({K + KERNEL!r})"


@needs_cpp
@pytest.mark.parametrize(
    "files",
    [
        {"src/a.cu": INCLUDES + KERNEL, "src/k.cuh": K},
        {"src/a.cu": '#include "../inc/k.h"\n', "inc/k.h": K + KERNEL},
        {
            "a.cu": f"// größe, €\r\n{INCLUDES}{KERNEL}".encode("cp1252"),
            "k.cuh": b"// \xe9\n#define K 3",
        },
        {"a.ipynb": notebook([f"%%writefile a.cu\n{K}{KERNEL}", "!cudasim-lab run a.cu"])},
        {"a.ipynb": notebook([f"%%writefile a.cu\n{INCLUDES}{KERNEL}", f"%%file k.cuh\n{K}"])},
        {"a.ipynb": notebook([f"%%writefile a.cu\n{K}", f"%%writefile -a a.cu\n{KERNEL}"])},
        {"a.ipynb": notebook([f"%%cuda\n{INCLUDES}"]), "k.cuh": K + KERNEL},
        {"a.ipynb": notebook([IMPORTS, COMPILED, "lab.check(module['triple'])"])},
    ],
    ids=range(8),
)
def test_cpp_is_graded_however_it_reaches_the_compiler(marked, files):
    assert (result := marked(files, [triple])).verdicts[0], result


@needs_cpp
def test_a_written_file_keeps_its_cells_line_numbers(marked):
    cell = f"%%writefile a.cu\n{K}{KERNEL.replace('i < n', 'i <= n')}"
    verdict = marked({"a.ipynb": notebook([IMPORTS, cell])}, [triple]).verdicts[0]
    assert "5 | if (i <= n)" in verdict.explanation and verdict.cell.startswith("a.ipynb, cell 2")


def test_the_judged_cell_is_stored(marked):
    stored = json.loads(marked({"a.ipynb": notebook(SOLVED)}).to_json(""))
    assert [each["cell"][:15] for each in stored["verdicts"]] == [
        f"a.ipynb, cell {number}" for number in (2, 3, 4)
    ]
