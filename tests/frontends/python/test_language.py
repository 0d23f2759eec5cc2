"""Kernels as people write them, each with an answer that NumPy or plain Python can give."""

import cmath
import enum
import math
from collections import namedtuple
from statistics import NormalDist

import numba
import numpy as np
import pytest
from numba import float32, int32

import cudasim_lab as lab
from cudasim_lab import cuda

pytestmark = pytest.mark.filterwarnings("error::cudasim_lab.KernelWarning")


def per_thread(function, values, dtype=np.float64):
    """function(value) in a thread for each value."""
    device = function if hasattr(function, "py_func") else cuda.jit(function, device=True)

    @cuda.jit
    def kernel(values, out):
        i = cuda.grid(1)
        out[i] = device(values[i])

    out = np.zeros(len(values), dtype)
    kernel[1, len(values)](np.asarray(values), out)
    return out.tolist()


def test_mandelbrot_with_complex_numbers():
    def escape(c):
        z = 0j
        for turn in range(30):
            z = z * z + c
            if abs(z) > 2:
                return turn
        return -1

    points = [complex(x, y) for x in (-1.9, -0.8, 0.3, 0.5) for y in (0, 0.2, 0.7)]
    assert per_thread(escape, points) == list(map(escape, points))


def test_new_axes_and_bytes():
    table = np.arange(6).reshape(2, 3)

    def look_up(i):
        column = table[1, :, None]
        found = table[None, ..., None].shape[2] + 10 * column[i, 0] + column.shape[1]
        for letter in b"gpu"[i:]:
            found += letter * len(b"gpu")
        return found

    assert per_thread(look_up, [0, 1, 2]) == list(map(look_up, range(3)))


def test_enums_as_arguments():
    Mode = enum.Enum("Mode", {"ADD": (1, 0.5), "SCALE": (2, 0.5)})
    Size = enum.IntEnum("Size", "SMALL LARGE")

    @cuda.jit
    def kernel(out, mode, sizes):
        out[mode.value[0]] = 10 + sizes[1] if mode is Mode.ADD else 10 * sizes[1]

    out = np.zeros(3)
    for mode in Mode:
        kernel[1, 1](out, mode, tuple(Size))
    assert out.tolist() == [0, 12, 20]
    assert len(kernel.signatures) == 1


@pytest.mark.parametrize(("inline", "halves"), [("never", [0, 1]), ("always", [0.75, 1.75])])
def test_an_inlined_function_ignores_its_signature(inline, halves):
    half = cuda.jit("int32(int32)", device=True, inline=inline)(lambda x: x / 2)
    assert per_thread(half, [1.5, 3.5]) == halves


def test_a_function_with_a_signature_is_called_only_if_it_is_for_the_device():
    with pytest.raises(lab.CompileError, match="add `device=True`"):
        per_thread(cuda.jit("void(int64)")(lambda x: None), [1])


def test_a_kernel_takes_one_tuple_for_its_starred_parameter():
    @cuda.jit
    def kernel(out, *rest):
        out[0] = rest[0] - rest[1]

    out = np.zeros(1)
    kernel[1, 1](out, (5, 3))
    assert out[0] == 2
    with pytest.raises(TypeError, match="one tuple"):
        kernel[1, 1](out, 5, 3)


def test_a_global_in_fortran_order_keeps_it():
    table = np.asfortranarray(np.arange(6.0).reshape(2, 3))

    def digits(row):
        number = table[row, 2] + table.strides[0]
        for item in np.nditer(table):
            number = 10 * number + item.item()
        return number

    assert per_thread(digits, [0, 1]) == [digits(0), digits(1)]


TRIGONOMETRIC = [f"{a}{f}{h}" for a in ("", "a") for f in ("sin", "cos", "tan") for h in ("", "h")]


@pytest.mark.parametrize("name", ["sqrt", "exp", "log", "log10", *TRIGONOMETRIC])
def test_cmath(name):
    function = getattr(cmath, name)
    points = [complex(x, y) for x in (-3, -0.5, 0.25, 2) for y in (-1.5, 1e-9, 4)]
    got = per_thread(lambda z: function(z), points, np.complex128)
    assert got == pytest.approx(list(map(function, points)), rel=1e-13)


def test_the_inverse_of_the_normal_distribution():
    chances = [1e-300, 1e-20, 1e-3, 0.2, 0.26, 0.4999, 0.5, 0.7, 0.76, 1 - 1e-12]
    got = per_thread(lambda p: cuda.libdevice.normcdfinv(p), chances)
    assert got == pytest.approx(list(map(NormalDist().inv_cdf, chances)), rel=1e-14)


def test_sorting_a_local_array_of_a_device_function():
    @cuda.jit(device=True)
    def median_digit(n):
        digits = cuda.local.array(5, int32)
        for k in range(5):
            n, digits[k] = divmod(n, 10)
            while k > 0 and digits[k - 1] > digits[k]:
                digits[k - 1], digits[k] = digits[k], digits[k - 1]
                k -= 1
        return digits[2]

    numbers = range(10007, 99999, 2311)
    assert per_thread(median_digit, numbers) == [int(sorted(str(n))[2]) for n in numbers]


def test_inner_functions_change_nonlocal_variables():
    def tally(n):
        count, total = 0, 0

        def mean():
            return total / count

        def take(value):
            nonlocal count, total
            if value % 3 == 0:
                return 0.0
            for _ in range(value % 4 + 1):
                count += 1
                total += value / 2
            return mean()

        means = 0.0
        while count < n:
            means += take(count + n) + take(count + 1)
            if n % 2:
                take(7)
            count += 1
        return means + total + 1000 * count

    assert per_thread(tally, range(20)) == pytest.approx(list(map(tally, range(20))), rel=1e-14)


def test_a_variable_is_not_read_beside_a_call_that_changes_it():
    def beside(n):
        def bump():
            nonlocal n
            n += 10
            return 100

        n += bump()
        return n

    with pytest.raises(lab.NotSimulatedError, match="reading `n` just before a call"):
        per_thread(beside, [1])


def test_literal_unroll_gives_each_item_its_own_type():
    literal_unroll = cuda.literal_unroll

    @cuda.jit
    def kernel(columns, out):
        i = cuda.grid(1)
        for column in literal_unroll(columns):
            if column[i] == 0:
                continue
            if column[i] < 0:
                break
            column[i] = column[i] * 3 // 2
            out[i] += 1
        else:
            out[i] += 10

    big = 2**60 + 1  # which a float64 would round
    columns = np.float32([1.5, 0, -1]), np.int64([big, -1, 5]), np.uint8([0, 7, 7])
    out = np.zeros(3, int)
    kernel[1, 3](columns, out)
    assert [x.tolist() for x in columns] == [[2, 0, -1], [big * 3 // 2, -1, 5], [0, 7, 7]]
    assert out.tolist() == [12, 0, 0]


def test_match_walrus_and_loop_else():
    def classify(n):
        match n % 5:
            case 0 | 1:
                return 100
            case rest if (larger := n if n > 20 else rest) > 3:
                return larger
        for divisor in range(2, n):
            if n % divisor == 0:
                break
        else:
            divisor = -1
        return divisor

    assert per_thread(classify, range(2, 40)) == list(map(classify, range(2, 40)))


def test_recursion_to_a_different_depth_in_each_thread():
    @cuda.jit(device=True)
    def partitions(n, largest):
        if n == 0:
            return 1
        total = 0
        for part in range(1, min(n, largest) + 1):
            ways = partitions(n - part, part)
            total += ways
        return total

    assert per_thread(lambda n: partitions(n, n), range(9)) == [1, 1, 2, 3, 5, 7, 11, 15, 22]


def test_a_result_of_recursion_that_is_assigned_only_in_a_loop():
    @cuda.jit(device=True)
    def factorial(n):
        return 1 if n < 2 else n * factorial(n - 1)

    def last(n):
        for k in range(n):
            result = factorial(k + 1)
        return result

    assert per_thread(last, [1, 3, 5]) == [1, 6, 120]


def test_functions_that_numba_compiles_for_the_cpu():
    @numba.extending.register_jitable
    def double(x):
        return 2 * x

    @numba.njit
    def double_plus_one(x):
        return double(x) + 1

    assert per_thread(lambda x: double_plus_one(double(x)), [1, 2]) == [5, 9]


def test_an_inlined_function_may_return_a_slice():
    @cuda.jit(device=True, inline="always")
    def tail(array):
        return array[1:]

    assert per_thread(lambda row: tail(row)[0], np.arange(6).reshape(2, 3)) == [1, 4]


def test_searchsorted_and_reductions_of_a_row():
    rows = np.array([[0, 2, 2, 5], [1, 1, 3, np.nan], [2, 2, 2, 2]])
    for function in (
        lambda row: np.searchsorted(row, 2),
        lambda row: np.searchsorted(row, 2, side="right"),
        lambda row: np.searchsorted(row, math.nan),
        lambda row: np.count_nonzero(row),
        lambda row: row.argmax(),
        lambda row: row[:3].sum() + row[::-1][1:].mean(),
    ):
        assert per_thread(function, rows) == list(map(function, rows))


def test_records_named_tuples_and_enums():
    Settings = namedtuple("Settings", "step floor")
    State = enum.IntEnum("State", "FALLING LANDED")
    dtype = np.dtype([("position", "f4", (2,)), ("speed", "f8"), ("state", "u1")])

    @cuda.jit
    def fall(bodies, settings):
        body = bodies[cuda.grid(1)]
        body.position[1] -= body["speed"] * settings.step
        body.state = State.LANDED if body.position[1] <= settings.floor else State.FALLING

    bodies = np.array([((0, 10), 2, 0), ((1, 1), 4, 0)], dtype)
    fall[1, 2](bodies, Settings(0.5, 0))
    assert bodies["position"].tolist() == [[0, 9], [1, -1]]
    assert bodies["state"].tolist() == [1, 2]


def test_dynamic_shared_memory_carved_into_two_types():
    @cuda.jit
    def reverse(values, out):
        t, n = cuda.threadIdx.x, cuda.blockDim.x
        space = cuda.shared.array(0, float32)
        floats, ints = space[:n], space[n:].view(np.int32)
        floats[t], ints[t] = values[t], t
        cuda.syncthreads()
        out[t] = floats[::-1][t] + ints[n - 1 - t]

    out = np.zeros(4)
    reverse[1, 4, 0, 32](np.array([0.5, 1.5, 2.5, 3.5]), out)
    assert out.tolist() == [6.5, 4.5, 2.5, 0.5]


def test_a_host_global_is_frozen_but_a_device_array_is_live():
    on_host, on_device = np.array([1, 2]), cuda.to_device(np.array([10, 20]))
    calls = cuda.to_device(np.zeros(1, np.int32))

    @cuda.jit(device=True)
    def lookup(i):
        cuda.atomic.add(calls, 0, 1)
        return on_host[i] + on_device[i]

    @cuda.jit
    def kernel(out):
        out[cuda.grid(1)] = lookup(cuda.grid(1))

    out = np.zeros(2)
    kernel[1, 2](out)
    assert out.tolist() == [11, 22]
    on_host[:] = 0
    on_device.copy_to_device(np.array([30, 40]))
    kernel[1, 2](out)
    assert out.tolist() == [31, 42]
    assert lab.simulate(kernel[1, 2], out).arrays["calls"][0] == 6
    assert calls[0] == 4


def test_in_place_division_of_integers_works_only_as_a_float64():
    @cuda.jit
    def average(values, out):
        total = values[0] + values[1]
        total /= 2
        out[0] = total

    out = np.zeros(1)
    average[1, 1](np.array([1, 2]), out)
    assert out[0] == 1.5
    with pytest.raises(lab.CompileError, match="`//=`"):
        average[1, 1](np.array([1, 2]), out.astype(np.float32))


def test_an_exception_ends_its_thread_or_with_debug_reaches_the_host():
    def kernel(out):
        i = cuda.grid(1)
        if i == 1:
            raise ValueError("not this one")
        out[i] = 1

    out = np.zeros(3)
    cuda.jit(kernel)[1, 3](out)
    assert out.tolist() == [1, 0, 1]
    with pytest.raises(ValueError, match="not this one"):
        cuda.jit(kernel, debug=True, opt=False)[1, 3](out)


def test_the_trace_has_each_statement_and_each_variable_by_name():
    @cuda.jit(device=True)
    def shifted(start, by):
        return start + by

    @cuda.jit
    def kernel(out, n):
        """A docstring is no step."""
        x, y = cuda.grid(2)
        for k in range(n):
            out[x] = shifted(y, k)

    events = lab.simulate(kernel[1, 1], np.zeros(1), 2).trace.events
    watched = [(event.name, event.values[0]) for event in events if event.kind == "watch"]
    turns = [pair for k in range(2) for pair in (("k", k), ("start", 0), ("by", k))]
    assert watched == [("n", 2), ("x", 0), ("y", 0), *turns]
    turn = ["out[x] = shifted(y, k)", "return start + by", "for k in range(n)"]
    steps = [event.span.text for event in events if event.kind == "step"]
    assert steps == ["x, y = cuda.grid(2)", turn[-1], *turn, *turn]
