"""Programs written for plain numba.cuda, against what a real GPU did with them.

corpus/README.md says what each folder holds.
"""

import builtins
import importlib.util
import json
import runpy
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import cudasim_lab as lab

CORPUS = Path(__file__).parent / "corpus"
ON_BOTH = pytest.mark.parametrize("where", ["sim", pytest.param("gpu", marks=pytest.mark.gpu)])

pytestmark = [
    pytest.mark.filterwarnings("ignore::cudasim_lab.KernelWarning"),
    pytest.mark.usefixtures("compared"),
]


@cache
def load(path, where="sim"):
    """Once for each backend, since a kernel remembers the globals that it was compiled with."""
    lab.patch_numba()
    name = f"corpus_{where}_{path.parent.name}_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def cases(folder):
    found = [
        pytest.param(path.with_suffix(".py"), case, answer, id=f"{path.stem}.{case}")
        for path in sorted((CORPUS / folder).glob("*.json"))
        for case, answer in read(path).items()
    ]
    assert found
    return pytest.mark.parametrize(("path", "case", "answer"), found)


def programs(folder):
    found = sorted((CORPUS / folder).glob("*.py"))
    assert found
    return pytest.mark.parametrize("path", found, ids=lambda path: path.stem)


def complaints(launches):
    findings = [finding for launch in launches for finding in launch.findings]
    return [finding for finding in findings if finding.severity != "note"]


def assert_values(got, recorded, rtol):
    for key, answer in recorded.items():
        array = np.asarray(got[key])
        assert (array.dtype.name, list(array.shape)) == (answer["dtype"], answer["shape"]), key
        values = answer["values"]
        if array.dtype.kind == "c":
            values = [complex(*pair) for pair in values]
        wanted = np.array(values, array.dtype).reshape(array.shape)
        if array.dtype.kind in "fc":
            np.testing.assert_allclose(array, wanted, rtol=rtol, atol=0, err_msg=key)
        else:
            np.testing.assert_array_equal(array, wanted, err_msg=key)


def assert_refused(run):
    with pytest.raises(lab.CudaError) as refusal:
        run()
    assert not isinstance(refusal.value, lab.NotSimulatedError)
    return refusal.value


def assert_fault(path, kind):
    """`kind` is found on a line that ends in `# fault`. With no kind, nothing is found."""
    with lab.record() as launches:
        try:
            load(path).main()
        except lab.KernelError:
            assert kind is not None
    assert launches
    found = complaints(launches)
    if kind is None:
        assert not found
        return
    lines = path.read_text(encoding="utf-8").splitlines()
    guilty = {number for number, line in enumerate(lines, 1) if line.endswith("# fault")}
    assert any(finding.kind == kind and guilty & set(finding.lines) for finding in found), found


@ON_BOTH
@cases("results")
def test_result(path, case, answer, where):
    module = load(path, where)
    with lab.record() as launches:
        got = getattr(module, case)()
    assert_values(got, answer, getattr(module, "RTOL", {}).get(case, 0))
    assert not complaints(launches)


@ON_BOTH
@cases("refused")
def test_refusal(path, case, answer, where):
    if where == "gpu" and case in ("case_copy_to_wrong_size", "case_device_array_arithmetic"):
        # These are the real device array's own methods.
        with pytest.raises((TypeError, ValueError)) as refusal:
            getattr(load(path, where), case)()
        assert refusal.typename == answer["error"]
        return
    error = assert_refused(getattr(load(path, where), case))
    assert "help: " in str(error)
    if path.stem == "launches" and answer["error"] in ("TypeError", "ValueError", "RuntimeError"):
        assert answer["error"] in [kind.__name__ for kind in type(error).__mro__]


HOST_CALLS = read(CORPUS / "host_calls.json")
# Refused here, though numba.cuda lets them by: they are not simulated, or give nonsense there.
REFUSED_ONLY_HERE = {
    "cuda.device_array(3, object).dtype",
    "sorted(d(M).__cuda_array_interface__)",
    "cuda.from_cuda_array_interface((a := d(M)).__cuda_array_interface__, owner=a)",
    'U[1, 1](np.datetime64("2020"))',
    "cuda.implementation",
    "d(np.arange(4))[::-1][:2].shape",
}
# Refused by both, but numba.cuda's kind of error is an accident of its insides.
REFUSED_OTHERWISE = {
    "d(np.arange(6))[np.array([1, 2])]",
    "U[1, 1](K)",
    'cuda.jit("void(f8[:)")(K.py_func)',
    "cuda.threadIdx.x + 1",
    "cuda.atomic.add(np.ones(1), 0, 1)",
    'numba.vectorize(["f4(f4)"], target="cuda")(lambda x: x)(F)',
    "d(M).copy_to_host(d(M))",
}
NOT_MATCHED = {
    "d(np.matrix([[1, 2]]))",
    "cuda.jit([])(K.py_func)[1, 1](np.ones(1))",
    "o = d(F); V(F, F, out=o) is o",
    "a = np.ones(4); K[1, 4, cuda.legacy_default_stream()](a); a",
    "V(np.array(1, np.float32), np.array(1, np.float32))",
}


@pytest.mark.filterwarnings("ignore:the matrix subclass")
@pytest.mark.parametrize("line", [line for line in HOST_CALLS if line not in NOT_MATCHED])
def test_host_call(line):
    run, recorded = load(CORPUS / "host_calls.py").run, HOST_CALLS[line]
    if line in REFUSED_ONLY_HERE | REFUSED_OTHERWISE:
        with pytest.raises(lab.CudaError):
            run(line)
    elif "gives" in recorded:
        assert run(line) == recorded["gives"]
    else:
        # "Exception" stands for numba.cuda's own classes.
        kind = recorded["raises"]
        with pytest.raises(lab.CudaError if kind == "Exception" else getattr(builtins, kind)):
            run(line)


@cases("counters")
def test_counters(path, case, answer):
    with lab.record() as launches:
        getattr(load(path), case)()
    assert not complaints(launches)
    (launch,) = launches
    exact = {
        name: count
        for name, count in answer.items()
        if name not in ("inexact", "note", *answer["inexact"])
    }
    assert {name: getattr(launch.counters, name) for name in exact} == exact


@programs("faults")
def test_fault(path):
    assert_fault(path, load(path).FAULT)


@programs("reports")
def test_report(path, where="sim"):
    module = load(path, where)
    if module.EXPECT == "result":
        assert_values(module.main(), read(path.with_suffix(".json")), getattr(module, "RTOL", 0))
    elif module.EXPECT == "refused":
        assert_refused(module.main)
    elif where == "sim":
        assert_fault(path, module.EXPECT)
    else:
        pytest.skip("a faulty kernel is not run on a GPU")


@pytest.mark.gpu
@programs("reports")
def test_report_on_a_gpu(path):
    test_report(path, "gpu")


@programs("scripts")
def test_a_whole_script_prints_what_it_did_on_a_gpu(path, capsys):
    lab.patch_numba()
    with lab.record() as launches:
        runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out == path.with_suffix(".out").read_text(encoding="utf-8")
    raised_on_purpose = ["exception"] * 3 if path.stem == "debug_errors" else []
    assert [finding.kind for finding in complaints(launches)] == raised_on_purpose
