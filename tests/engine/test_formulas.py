"""The formulas for a whole warp give the answers that one lane at a time would."""

import ctypes
import math
from decimal import Decimal

import numba
import numpy as np
import pytest

from cudasim_lab.engine.jit.decorators import compiled
from cudasim_lab.engine.jit.lanes import ALL_LANES, count
from cudasim_lab.engine.ops import lanewise, math32, math64
from cudasim_lab.engine.ops.conversions import IS_FLOAT, IS_SIGNED, IS_UNSIGNED
from cudasim_lab.engine.state.layout import Op

INTEGER, FLOAT, CONVERT, FORMULA_ALONE = range(4)
SPECIAL = [0, 1e-310, 1e-40, 0.5 - 2**-54, 0.5, 1, 2, 2.5, 3, 10, 88.7, 103, 300, 709.7, 745]
SPECIAL += [math.pi / 2, math.pi, 65519, 65520, 2**31, 2**32, 2**51, 2**52 + 1, 2**63, 2**64]
SPECIAL += [3e38, 1e308, math.inf, math.nan]
NUMPY = {
    **{name: getattr(np, f"arc{name[1:]}") for name in ("asin", "acos", "atan", "atan2")},
    "pow": np.float_power,
    "exp10": lambda x: np.float_power(10, x),
    "exp2": lambda x: np.float_power(2, x),
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
    "round": lambda x: np.copysign(np.trunc(x) + np.sign(x) * (abs(np.modf(x)[0]) >= 0.5), x),
}
BINARY = ("pow", "atan2", "hypot")
FLOATS = [(name, "f4") for name in math32.FORMULAS] + [(name, "f8") for name in math64.FORMULAS]


@pytest.fixture(autouse=True)
def _quiet_numpy():
    with np.errstate(all="ignore"):
        yield


@compiled
def _each_row(routine: int, op: Op, mask: int, size: int, result: int, xs: int, ys: int) -> int:
    left = 0
    for at in range(0, size, 256):
        out, x, y = result + at, xs + at, ys + at
        if routine == INTEGER:
            lanewise.integer_function(op, mask, out, x, y)
        elif routine == FLOAT:
            lanewise.float_function(op, mask, out, x, y)
        elif routine == CONVERT:
            lanewise.convert(op, mask, out, x)
        else:
            left += count(lanewise._float_formula(op.variant << 4 | op.size, 0, mask, out, x, y))
    return left


@numba.njit(_nrt=False)
def _entry(routine, op, mask, size, result, xs, ys):
    return _each_row(routine, op, mask, size, result, xs, ys)


def words(x):
    return (x.view(f"u{x.itemsize}") if x.dtype.kind == "f" else x).astype(np.int64)


def run(routine, variant, x, y, mask=ALL_LANES):
    """The result's words. As in a kernel's `x = f(x, y)`, they take the place of x's."""
    op = Op(variant=variant, size=x.itemsize)
    xs, ys = (np.resize(words(v), -(-len(x) // 32) * 32) for v in (x, y))
    rows = xs.ctypes.data, xs.ctypes.data, ys.ctypes.data
    left = _entry(routine, ctypes.addressof(op), mask, xs.nbytes, *rows)
    return left if routine == FORMULA_ALONE else xs[: len(x)]


def ours(name, x, y, mask=ALL_LANES):
    result = run(FLOAT, lanewise.FLOAT_FUNCTIONS.index(name), x, y, mask)
    return result.astype(f"u{x.itemsize}").view(x.dtype)


def numpys(name, x, y):
    function = NUMPY.get(name) or getattr(np, name)
    return function(*(v.astype("f8") for v in (x, y)[: 1 + (name in BINARY)])).astype(x.dtype)


def samples(dtype, n):
    """Pairs of floats of every size, and every pair of special values."""
    rng, size = np.random.default_rng(1), np.dtype(dtype).itemsize
    ranges = [rng.uniform(-limit, limit, n) for limit in (1, 12, 110, 750)]
    ranges += [rng.normal(size=n) * 2.0 ** rng.integers(-40, 40, n), rng.integers(-40, 40, n) / 2]
    ranges += [rng.integers(0, 700_000, n) * (math.pi / 2), 1 + rng.normal(size=n) / 1000]
    x = np.append(np.concatenate(ranges).astype(dtype), np.frombuffer(rng.bytes(size * n), dtype))
    special = np.array(SPECIAL, float).astype(dtype)
    grid = np.meshgrid(*[np.append(special, -special)] * 2)
    return np.append(x, grid[0]), np.append(rng.permutation(x), grid[1])


@pytest.mark.parametrize(("name", "dtype"), FLOATS)
def test_a_function_agrees_with_numpy(name, dtype):
    x, y = samples(dtype, 20_000)
    x, y = x * 1, y * 1  # math libraries disagree about signalling NaNs
    got, expected = ours(name, x, y), numpys(name, x, y)
    assert np.array_equal(np.isnan(got), np.isnan(expected))
    got, expected = got[got == got], expected[got == got]
    assert np.array_equal(np.signbit(got), np.signbit(expected))
    exact = dtype == "f4" or name == "round"
    assert abs(words(got) - words(expected)).max() <= (0 if exact else 4)  # NumPy's error too


def _sine(x, first_power):
    """By Taylor's series, for a small angle."""
    return sum((-1) ** (n // 2) * x**n / math.factorial(n) for n in range(first_power, 60, 2))


@pytest.mark.parametrize(
    ("name", "limit", "exactly"),
    [
        ("exp", 700, lambda x, y: x.exp()),
        ("log", 4, lambda x, y: x.ln()),
        ("pow", 4, lambda x, y: (y * x.ln()).exp()),
        ("tanh", 1, lambda x, y: 1 - 2 / ((2 * x).exp() + 1)),
        ("sin", 7, lambda x, y: _sine(x, 1)),
        ("cos", 7, lambda x, y: _sine(x, 0)),
    ],
)
def test_float64_is_within_one_unit_in_the_last_place(name, limit, exactly):
    rng = np.random.default_rng(2)
    x, y = rng.uniform(0, limit, 2000), rng.uniform(-100, 100, 2000)
    for a, b, got in zip(x, y, ours(name, x, y), strict=True):
        assert abs(Decimal(got) - exactly(Decimal(a), Decimal(b))) < math.ulp(got), (a, b)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_whole_powers_are_exact(dtype):
    """In float32 this takes in ties, such as 4097 ** 2."""
    pairs = [(x, n) for x in range(-5000, 5000) for n in range(54) if abs(x) ** n < 2**53]
    x, n = np.array(pairs, dtype).T
    assert np.array_equal(ours("pow", x, n), np.array([float(x**n) for x, n in pairs], dtype))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    ("name", "x", "answer"),
    [("exp", 0, 1), ("log", 1, 0), ("cos", 0, 1), ("tanh", 30, 1), ("log10", 1000, 3)],
)
def test_exact_answers_are_exact(dtype, name, x, answer):
    x = np.array([x], dtype)
    assert ours(name, x, x)[0] == answer


@pytest.mark.parametrize(("name", "dtype"), FLOATS)
def test_a_formula_settles_nearly_every_ordinary_lane(name, dtype):
    x, y = np.random.default_rng(3).uniform(0, 1, (2, 32_000)).astype(dtype)
    assert run(FORMULA_ALONE, lanewise.FLOAT_FUNCTIONS.index(name), x, y) < 32


@pytest.mark.parametrize(("name", "dtype"), FLOATS)
def test_a_lane_depends_on_no_other_and_inactive_lanes_are_kept(name, dtype):
    x, y = samples(dtype, 500)
    order, mask = np.random.default_rng(4).permutation(len(x)), 0x9E3779B9
    active = mask >> np.arange(len(x)) % 32 & 1
    expected = np.where(active, words(ours(name, x, y))[order], words(x[order]))
    assert np.array_equal(words(ours(name, x[order], y[order], mask)), expected)


def convert(x, dtype):
    kinds = {"i": IS_SIGNED, "u": IS_UNSIGNED, "f": IS_FLOAT}
    source, target = (kinds[t.kind] + t.itemsize for t in (x.dtype, np.dtype(dtype)))
    return run(CONVERT, source << 8 | target, x, x)


@pytest.mark.parametrize("source", ["f2", "f4", "f8"])
@pytest.mark.parametrize("target", [kind + size for kind in "iu" for size in "1248"])
def test_a_float_saturates_as_it_becomes_an_integer(source, target):
    x = samples(source, 300)[0]
    x = x[x == x]
    limits = np.iinfo(target.replace("1", "2"))  # 8 bits saturate as 16 do, then wrap
    expected = [int(max(limits.min, min(value, limits.max))) for value in x.tolist()]
    assert np.array_equal(
        convert(x, target), words(np.array(expected, limits.dtype).astype(target))
    )


@pytest.mark.parametrize(
    ("source", "target", "word"),
    [("f4", "i4", 0), ("f8", "i4", -(2**31)), ("f4", "i8", -(2**63)), ("f4", "f2", 0x7FFF)],
)
def test_nan_converts_as_on_a_gpu(source, target, word):
    assert convert(np.array([math.nan], source), target)[0] == word


@pytest.mark.parametrize("wide", ["f4", "f8"])
def test_every_float16_and_every_tie_between_two(wide):
    halves = np.arange(2**16, dtype="u2").view("f2")
    halves = halves[halves == halves]
    assert np.array_equal(convert(halves, wide), words(halves.astype(wide)))
    x = halves.astype(wide)
    ties = (x[1:] + x[:-1]) / 2
    x = np.concatenate([x, ties, np.nextafter(ties, 0), np.nextafter(ties, 2 * ties)])
    x = np.append(x, samples(wide, 1000)[0])
    x = x[x == x]
    assert np.array_equal(convert(x, "f2"), words(x.astype("f2")))


def _truncated(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


INTEGERS = {
    "div": lambda x, y: y and _truncated(x, y),
    "rem": lambda x, y: y and x - y * _truncated(x, y),
    "floordiv": lambda x, y: y and x // y,
    "mod": lambda x, y: y and x % y,
    "mulhi": lambda x, y: x * y >> 64,
    "popc": lambda x, y: (x % 2**64).bit_count(),
    "clz": lambda x, y: 64 - (x % 2**64).bit_length(),
    "brev": lambda x, y: int(f"{x % 2**64:064b}"[::-1], 2),
}


@pytest.mark.parametrize("name", lanewise.INTEGER_FUNCTIONS)
@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_an_integer_function_agrees_with_python(name, dtype):
    rng = np.random.default_rng(5)
    x, y = rng.integers(-(2**63), 2**63, (2, 9000)) >> rng.integers(0, 64, (2, 9000))
    # One away from a multiple is where a rounded quotient would go wrong.
    x[:3000] = x[:3000] // np.maximum(abs(y[:3000]), 1) * y[:3000] + rng.integers(-1, 2, 3000)
    x, y = x.view(dtype), y.view(dtype)
    variant = lanewise.INTEGER_FUNCTIONS.index(name) + lanewise.UNSIGNED * (dtype == "u8")
    expected = [INTEGERS[name](a, b) % 2**64 for a, b in zip(x.tolist(), y.tolist(), strict=True)]
    assert run(INTEGER, variant, x, y).view("u8").tolist() == expected
