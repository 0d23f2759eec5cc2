"""We accept, refuse and type each snippet as numba.cuda's compiler did."""

from itertools import islice

import pytest
import snippets
import verdicts
from snippet_mutants import mutants

import cudasim_lab as lab

ROWS = snippets.read()

# Where we knowingly differ, what we say instead. docs/language.md has the reasons.
DIFFERENCES = {
    "r = cuda.atomic.add(TABLE, 0, 1)": "refused",
    "r = cuda.shared.array(12289, float32)[t]": "refused",
    "t /= 2\nprint(t)": "refused",
    "r = (cuda.threadIdx if b else cuda.blockIdx).x": "refused",
    "r = slice(1, 2).indices(4)[0]": "refused",
    "r = (lambda x, y=2: x * y)(f, y=3)": "refused",
    'print("a" if b else "b")': "not simulated",
    'x = "a"\nif b:\n    x = "b"\nprint(x)': "not simulated",
    'for name in literal_unroll(("x", "n")):\n    recs[0][name] = 1': "not simulated",
    "def bump():\n    nonlocal t\n    t += 1\n    return t\nr = t + bump()": "not simulated",
    'print(same("a"))': "ok",
    "x = settings": "ok",
    "x = plain": "ok",
    "if isinstance(f, int):\n    x = np.zeros(3)": "ok",
    "x = Settings": "ok",
    "t /= 2\nm[0, 0] = same(t)": "ok",
    "x = 5\nfor j in range(t):\n    r = factorial(x)\n    x += 1": "int64",
    "n = 3\nwhile n > 5:\n    n = 2.5\nr = n": "float64",
    "x = 0\nn = 4\nwhile n > 0:\n    x = a[n]\n    n -= 1\nr = x": "float64",
}


def said_of(code):
    try:
        return verdicts.verdict(code)
    except (lab.CompileError, lab.NotSimulatedError) as error:
        (finding,) = error.findings
        assert finding.lines and finding.help, code
        return "refused" if isinstance(error, lab.CompileError) else "not simulated"
    except Exception as error:
        error.add_note(code)
        raise


@pytest.mark.parametrize("part", range(10))
def test_verdicts_are_the_real_compilers(part):
    expected = {
        code: DIFFERENCES.get(code, "not simulated" if verdict.endswith("*") else verdict)
        for verdict, code in ROWS[part::10]
    }
    assert {code: said_of(code) for code in expected} == expected


def test_each_known_difference_is_one():
    recorded = {code: verdict for verdict, code in ROWS}
    assert all(recorded[code] != ours for code, ours in DIFFERENCES.items())


def test_senseless_python_is_compiled_or_explained():
    said = [said_of(code) for code in islice(mutants(seed=0), 1500)]
    assert 200 < said.count("refused") < 1300
