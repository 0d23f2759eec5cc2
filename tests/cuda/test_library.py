"""reduce, vectorize, guvectorize and the random states, on both backends."""

import pickle

import numba
import numpy as np
import pytest

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.cuda import random

ON_BOTH = pytest.mark.parametrize("where", ["sim", pytest.param("gpu", marks=pytest.mark.gpu)])


def plus(a, b):
    return a + b


def second(a, b):
    return b


def sum_in_numbas_order(values, init):
    """Written out thread by thread, for the sake of float32's rounding."""

    def tree(warp):
        while len(warp) > 1:
            warp = warp[: len(warp) // 2] + warp[len(warp) // 2 :]
        return warp[0]

    def one_by_one(items):
        return np.add.accumulate(np.array(items))[-1]

    def short_block(items):
        *full, last = np.split(items, range(32, len(items), 32))
        return one_by_one([*map(tree, full), one_by_one(last)])

    whole = len(values) // 128 * 128
    rows, partial = values[:whole].reshape(-1, 128), []
    for block in range(min(len(rows), 64)):
        a, b, c, d = map(tree, np.add.accumulate(rows[block::64])[-1].reshape(4, 32))
        partial.append((a + c) + (b + d))
    if whole < len(values):
        partial.append(short_block(values[whole:]))
    partial[0] += init
    return short_block(np.array(partial))


@ON_BOTH
@pytest.mark.parametrize("size", [1, 32, 33, 127, 128, 129, 1000, 8192, 20_001])
def test_reduce_rounds_as_a_gpu_does(size, where):
    values = np.random.default_rng(size).normal(size=size).astype(np.float32)
    with lab.record() as launches:
        total = cuda.reduce(lambda a, b: a + b)(values, init=0.1)
    assert total == sum_in_numbas_order(values, np.float32(0.1))
    assert total.dtype == np.float32
    assert not any(launch.findings for launch in launches)


@ON_BOTH
def test_vectorize(where):
    @cuda.jit(device=True)
    def twice(x):
        return x + x

    @cuda.vectorize(["float32(float32, float32)", "int64(int64, int64)"])
    def combine(a, b):
        return twice(a) - b

    column, row = np.arange(3).reshape(3, 1), np.arange(4).reshape(1, 4)
    np.testing.assert_array_equal(combine(column, row), 2 * column - row, strict=True)
    floats = np.arange(6, dtype=np.float32).reshape(2, 3)
    np.testing.assert_array_equal(combine(floats.T, 1), 2 * floats.T - 1, strict=True)
    out = cuda.device_array((3, 4), np.int64)
    combine(cuda.to_device(column), row, out=out)
    np.testing.assert_array_equal(out, 2 * column - row)
    with pytest.raises(TypeError, match="No matching version"):
        combine(np.ones(2), np.ones(2))
    with pytest.raises(ValueError, match="broadcast"):
        combine(np.arange(2), np.arange(3))


@ON_BOTH
@pytest.mark.filterwarnings("ignore::cudasim_lab.KernelWarning")
@pytest.mark.parametrize(
    ("other", "read"), [((2, 3, 4), np.s_[:1, :1]), ((2, 4, 4), np.s_[:, :1]), ((1, 1), np.s_[:])]
)
def test_an_array_of_fewer_axes_is_broadcast_as_numba_cuda_does(other, read, where):
    values = np.arange(16).reshape(4, 4)[: other[1] if len(other) == 3 else 4]
    got = cuda.vectorize("int64(int64, int64)")(second)(np.zeros(other, np.int64), values)
    np.testing.assert_array_equal(got, np.broadcast_to(values[read], got.shape))


def test_a_signature_without_a_result_has_it_inferred():
    add = cuda.vectorize([(numba.int8, numba.int8)])(plus)
    values = np.array([100, -100], np.int8)
    np.testing.assert_array_equal(add(values, values), np.array([200, -200]), strict=True)


def test_a_wrong_broadcast_is_pointed_out():
    add = cuda.vectorize("float64(float64, float64)")(plus)
    with pytest.warns(lab.KernelWarning, match=r"\.reshape\(1, 3\)") as shown:
        add(np.ones((2, 3)), np.ones(3))
    assert [warning.filename for warning in shown] == [__file__]


@ON_BOTH
def test_a_ufunc_reduces(where):
    add = cuda.vectorize("int64(int64, int64)")(plus)
    assert [add.reduce(np.arange(n)) for n in (1, 2, 7, 100)] == [0, 1, 21, 4950]


@ON_BOTH
def test_guvectorize(where):
    @cuda.guvectorize(["void(f4[:, :], f4[:], f4, f4[:], f4[:])"], "(m,n),(n),()->(m),()")
    def product(matrix, vector, scale, out, total):
        total[0] = 0
        for row in range(matrix.shape[0]):
            out[row] = 0
            for k in range(vector.size):
                out[row] += scale * matrix[row, k] * vector[k]
            total[0] += out[row]

    matrices = np.arange(60, dtype=np.float32).reshape(5, 3, 4)
    vector = np.arange(4, dtype=np.float32)
    out, total = product(matrices, vector, np.float32(2))
    np.testing.assert_array_equal(out, 2 * matrices @ vector, strict=True)
    np.testing.assert_array_equal(total, out.sum(axis=1))
    on_device, _ = product(cuda.to_device(matrices[1]), vector, 2.0)
    np.testing.assert_array_equal(on_device.copy_to_host(), out[1])
    with pytest.raises(ValueError):
        product(matrices, vector[:3], np.float32(2))


def test_a_stack_of_one_adds_no_axis_unless_it_comes_first():
    @cuda.guvectorize(["void(i8[:], i8[:], i8[:])"], "(n),()->(n)")
    def shift(row, by, out):
        for k in range(row.size):
            out[k] = row[k] + by[0]

    assert shift(np.arange(3), np.array([5])).tolist() == [5, 6, 7]
    assert shift(np.arange(3).reshape(1, 3), 5).tolist() == [[5, 6, 7]]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda f: cuda.vectorize(f), "types declared"),
        (lambda f: cuda.vectorize(["f4(f4[:], f4)"])(f), "scalars"),
        (lambda f: cuda.vectorize(["f4(f4, f4)"], fastmath=True)(f), "fastmath"),
        (lambda f: cuda.guvectorize(["void(f4[:], f4[:])"], "(n)->(m)")(f), "not a layout"),
        (lambda f: cuda.guvectorize(["void(f4, f4[:])"], "(n)->(n)")(f), "does not fit"),
        (lambda f: cuda.vectorize(["f4(f4, f4)", "f8(f8, f8)"])(f)(1, 2), "ambiguous"),
        (lambda f: cuda.vectorize(["f4(f4)"])(lambda x: x), "lambda"),
        (lambda f: cuda.vectorize("f8(f8, f8)")(f)(1, 2, np.ones(1)), "takes 2 arguments"),
        (lambda f: cuda.vectorize("f8(f8, f8)")(f)(1, 2, out=[0]), "output is a list"),
        (lambda f: cuda.reduce(f)([1, 2]), "1-D"),
        (lambda f: cuda.reduce(f)(np.ones(2), np.ones(2)), "one array"),
        (lambda f: cuda.reduce(f)(np.ones(2), res=np.ones(1)), "device array"),
        (lambda f: cuda.reduce(max), "function of two values"),
        (lambda f: cuda.jit(["(f4, f8)", "(f8, f4)"])(lambda a, b: None)[1, 1](1.0, 2.0), "ambig"),
        (lambda f: cuda.jit(f, launch_bounds=())[1, 1](1, 2), "most threads"),
        (lambda f: cuda.device_array(4, numba.float32), "write `np.float32`"),
        (lambda f: cuda.device_array(4).fill(0), r"\[:\] = value"),
        (lambda f: cuda.device_array(4).gpu_data, "not simulated"),
        (lambda f: pickle.dumps(cuda.device_array(4)), "copy_to_host"),
        (lambda f: cuda.zeros(4), r"to_device\(np.zeros"),
        (lambda f: random.create_xoroshiro128p_states((2, 2), 1), "1-D array"),
    ],
)
def test_mistakes_are_explained(make, words):
    with pytest.raises(lab.CudaError, match=words):
        make(second)


def test_each_random_state_is_one_jump_on_from_the_last():
    states = random.create_xoroshiro128p_states(70_000, seed=2**64 - 5).copy_to_host()
    for index in (0, 1, 2, 31, 4095, 65_535, 69_998):
        jumped = states[index : index + 1].copy()
        random.xoroshiro128p_jump(jumped, 0)
        assert jumped[0] == states[index + 1]
    later = random.create_xoroshiro128p_states(3, seed=-5, subsequence_start=54_321)
    np.testing.assert_array_equal(later.copy_to_host(), states[54_321:54_324])
    assert random.create_xoroshiro128p_states(0, seed=1).size == 0


STATES = np.ones(2, random.xoroshiro128p_dtype)


@pytest.mark.parametrize(
    ("arguments", "builtin", "words"),
    [
        (lambda: (cuda.to_device(STATES), 0), TypeError, "copy_to_host"),
        (lambda: (np.zeros(2), 0), TypeError, "array of states"),
        (lambda: (STATES,), TypeError, "'index'"),
        (lambda: (STATES, "0"), TypeError, "must be an integer"),
        (lambda: (STATES, 2), IndexError, "no state 2"),
    ],
)
def test_a_mistaken_draw_on_the_host_is_explained(arguments, builtin, words):
    with pytest.raises(lab.CudaError, match=words) as refusal:
        random.xoroshiro128p_uniform_float32(*arguments())
    assert isinstance(refusal.value, builtin)


def test_a_kernel_cannot_draw_from_other_records():
    kernel = cuda.jit(lambda states: print(random.xoroshiro128p_next(states, 0)))
    with pytest.raises(lab.CompileError, match="needs the array of states"):
        kernel[1, 1](np.zeros(2, "u8, u8"))
