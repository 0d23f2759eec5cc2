"""The GPU backend, on a real GPU."""

from types import ModuleType

import numpy as np
import pytest

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.cuda import grid as position

pytestmark = pytest.mark.gpu

SCALE = 2


@cuda.jit
def add(source, target):
    i = cuda.grid(1)
    if i < target.size:
        target[i] += source[i]


@cuda.jit(device=True)
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


def test_arrays_and_kernels_are_the_real_ones():
    array = cuda.to_device(np.ones(4))
    add[1, 4](array, array)
    assert type(array).__module__.startswith("numba.cuda")
    assert isinstance(array, cuda.devicearray.DeviceNDArray)
    assert array.copy_to_host().tolist() == [2] * 4
    assert ".entry" in next(iter(add.inspect_asm().values()))
    assert cuda.get_current_device().name in lab.backend().reason


def test_every_way_of_naming_our_objects():
    helpers = ModuleType("helpers")
    helpers.negate = cuda.jit("int64(int64)", device=True)(lambda x: -x)
    alias = cuda

    @cuda.jit(device=True)
    def depth(n):
        return 0 if n == 0 else 1 + depth(n - 1)

    @cuda.jit
    def kernel(out):
        out[position(1), 0] = lab.cuda.blockDim.x + alias.threadIdx.x
        out[position(1), 1] = helpers.negate(factorial(len(out) + 2)) + depth(len(out) + 1)

    out = np.zeros((2, 2), np.int64)
    kernel[1, 2](out)
    assert out.tolist() == [[2, -21], [3, -21]]
    assert lab.simulate(kernel[1, 2], out * 0).arrays["out"].tolist() == out.tolist()


def test_globals_freeze_for_each_signature(monkeypatch):
    @cuda.jit
    def kernel(out):
        out[0] = SCALE

    floats, integers = np.zeros(1), np.zeros(1, int)
    kernel[1, 1](floats)
    monkeypatch.setitem(globals(), "SCALE", 3)
    kernel[1, 1](floats)
    kernel[1, 1](integers)
    assert (floats[0], integers[0]) == (2, 3)


def test_hints_forall_and_specialize():
    source, target = np.ones(3000), np.ones(3000)
    add.forall(3000)(cuda.In(source), cuda.In(target))
    cuda.synchronize()
    assert (target == 1).all()
    add.specialize(source, target)[3, 1024](cuda.In(source), cuda.InOut(target))
    assert (target == 2).all()


def test_simulate_copies_real_arrays_and_keeps_their_aliasing():
    array = cuda.to_device(np.arange(64, dtype=np.float32))
    launch = lab.simulate(add[1, 32], array[1:17], array[32::2])
    assert launch.arrays["target"].tolist() == list(range(33, 80, 3))
    assert launch.counters.global_load_sectors == 3 + 4
    assert "race" in [f.kind for f in lab.simulate(add[1, 4], array[:4], array[1:5]).findings]
    assert array.copy_to_host().tolist() == list(range(64))


def test_record_simulates_first_and_keeps_a_fault_off_the_gpu():
    array = cuda.to_device(np.ones(32, np.float32))
    with lab.record() as launches:
        add[1, 32](array, array)
        with pytest.raises(lab.KernelError):
            add[1, 32](array[:4], array[16:])
    assert launches[0].counters.global_store_sectors == 4
    assert array.copy_to_host().tolist() == [2] * 32


def test_switching_backends():
    real = cuda.to_device(np.ones(8))
    with lab.timeline() as timeline:
        simulated = cuda.to_device(np.ones(4))
        add[1, 4](simulated, real[::2])
    assert timeline.seconds > 0 and lab.backend() == "gpu"
    assert real.copy_to_host().tolist() == [2, 1] * 4
    with pytest.raises(lab.LaunchError, match="simulated GPU"):
        add[1, 4](simulated, real[::2])


def test_the_real_backend_refuses_what_the_simulator_does():
    """These are rules of the simulator's that no recording covers."""
    real = cuda.to_device(np.ones(4))
    with pytest.raises(NotImplementedError):
        cuda.jit(lambda unused: None).real[1, 1](None)
    with pytest.raises(TypeError):
        cuda.device_array(np.int64(3))
    with pytest.raises(NotImplementedError):
        real[::-1].copy_to_host()
    with pytest.raises(ValueError):
        add.real[1, 4](np.ones(4)[::-1], real)
    assert not cuda.managed_array(4)[1:].device_ctypes_pointer.value


SCRIPT = """
import numpy as np
import cudasim_lab as lab
lab.use_backend("sim")
lab.patch_numba()
lab.use_backend("gpu")
from numba import cuda, vectorize
assert cuda is lab.cuda

@cuda.jit
def hello(a):
    print(a[0, 1])

a = cuda.to_device(np.zeros((2, 2), np.int32))
a[1] = 7
hello[1, 1](a.T)
cuda.synchronize()
print(cuda.reduce(lambda a, b: a + b)(np.arange(5)), flush=True)

@vectorize(["int64(int64)"], target="cuda")
def negate(x):
    return -x

print(negate(np.arange(2)), flush=True)
cuda.close()
hello[1, 1](cuda.to_device(np.ones((2, 2), np.int32)))
cuda.synchronize()
"""


def test_patching_first_then_printing_and_closing(python):
    done = python(script=SCRIPT, PYTHONUNBUFFERED="")
    assert done.stdout.splitlines() == ["7", "10", "[ 0 -1]", "1"], done.stderr
    assert "Grid size" not in done.stderr
