"""Every operator and cast over every pair of types, against Numba on the CPU.

The operands stay where a GPU agrees with a CPU: no zero divisors, small shifts and exponents, and
no float too large for an integer. test_recorded.py has what lies beyond, and float16.
"""

import operator
from functools import cache

import numba
import numpy as np
import pytest
from numba.core.registry import cpu_target
from snippets import define

import cudasim_lab as lab
from cudasim_lab import cuda

NAMES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128"
)
DTYPES = [np.dtype(name) for name in NAMES.split()]
BINARY = {
    **{"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod"},
    **{"**": "pow", "<<": "lshift", ">>": "rshift", "&": "and_", "|": "or_", "^": "xor"},
    **{"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"},
}
UNARY = {"-": "neg", "+": "pos", "~": "invert", "not ": "not_"}
COUNT = 64


def operands(dtype, chance):
    """Any numbers but 0, and numbers from 1 to 4."""
    small = chance.integers(1, 5, COUNT).astype(dtype)
    if dtype.kind == "b":
        return chance.random(COUNT) < 0.5, small
    if dtype.kind in "iu":
        wide = chance.integers(-(2**63), 2**63 - 1, COUNT) >> chance.integers(0, 63, COUNT)
        return wide.astype(dtype) | dtype.type(1), small
    quarters = chance.integers(1, 400, (2, COUNT)) * chance.choice([-0.25, 0.25], (2, COUNT))
    return (quarters[0] + 1j * quarters[1] if dtype.kind == "c" else quarters[0]).astype(
        dtype
    ), small


@cache
def typing():
    cpu_target.target_context.refresh()
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context


def result_of(name, *dtypes):
    """The dtype that Numba gives, or None if it has no such operation."""
    types = tuple(map(numba.from_dtype, dtypes))
    try:
        found = typing().resolve_function_type(getattr(operator, name), types, {})
    except numba.TypingError:
        return None
    return np.dtype(found.return_type.name) if found else None


def expressions(left):
    """Each with its dtype. `x` is a `left`; `y3` and the small `s3` are of DTYPES[3]."""
    for symbol, name in UNARY.items():
        yield f"{symbol}x", result_of(name, left)
    for k, right in enumerate(DTYPES):
        narrows = left.kind == "c" and right.kind not in "bc"
        number = "abs(x)" if (left.kind, right.kind) == ("f", "u") else "x"
        yield f"np.{right.type.__name__}({number})", None if narrows else right
        for symbol, name in BINARY.items():
            dtype = result_of(name, left, right)
            divides = name in ("truediv", "floordiv", "mod")
            small = name in ("pow", "lshift", "rshift") or (divides and right.kind == "b")
            # A GPU's float remainder is exact only while the quotient is small.
            inexact = name in ("floordiv", "mod") and dtype is not None and dtype.kind == "f"
            if inexact and left.kind != "f":
                yield f"s {symbol} {'s' if small else 'y'}{k}", dtype
            else:
                yield f"x {symbol} {'s' if small else 'y'}{k}", dtype


def function_of(texts):
    """Takes the arrays of all the operands, and one for each kind of result."""
    loads = [f"y{k}, s{k} = others[{k}][0][i], others[{k}][1][i]" for k in range(len(DTYPES))]
    lines = ["x, s = own[0][i], own[1][i]", *loads, *texts]
    return "def thread(i, own, others, ints, rest):\n" + "".join(f"    {x}\n" for x in lines)


def kernel_of(source):
    launcher = "def kernel(a, b, c, d):\n    thread(cuda.grid(1), a, b, c, d)"
    names = define(f"@cuda.jit(device=True)\n{source}{launcher}", {"np": np, "cuda": cuda})
    return cuda.jit(names["kernel"])[1, COUNT]


@pytest.mark.parametrize("left", DTYPES, ids=str)
def test_types_and_values_are_numbas(left):
    chance = np.random.default_rng(DTYPES.index(left))
    own, others = operands(left, chance), tuple(operands(dtype, chance) for dtype in DTYPES)
    cases = [(text, dtype) for text, dtype in expressions(left) if dtype is not None]
    source = function_of(
        f"r{k} = {'ints' if dtype.kind in 'biu' else 'rest'}[{k}, i] = {text}"
        for k, (text, dtype) in enumerate(cases)
    )
    expected, got = ([np.zeros((len(cases), COUNT), t) for t in ("i8", "c16")] for _ in range(2))
    thread = numba.njit(define(source, {"np": np})["thread"], error_model="numpy", _nrt=False)
    for i in range(COUNT):
        thread(i, own, others, *expected)
    launch = kernel_of(source)
    launch(own, others, *got)

    program = launch.prepare(own, others, *got)[0]
    watched = {i.detail: i.dtype for i in program.instructions() if i.op == "watch"}
    for k, (text, dtype) in enumerate(cases):
        part = f"r{k}.real" if dtype.kind == "c" else f"r{k}"
        assert watched[part] == dtype.type(0).real.dtype, text
        np.testing.assert_array_equal(got[0][k], expected[0][k], text)
        rounds = dtype.kind == "c" or (dtype.kind == "f" and "**" in text)
        tolerance = 200 * np.finfo(dtype).eps if rounds else 0
        np.testing.assert_allclose(got[1][k], expected[1][k], tolerance, err_msg=text)


@pytest.mark.parametrize("left", DTYPES, ids=str)
def test_what_numba_has_no_type_for_is_refused(left):
    chance = np.random.default_rng(0)
    own, others = operands(left, chance), tuple(operands(dtype, chance) for dtype in DTYPES)
    refused = [text for text, dtype in expressions(left) if dtype is None]
    assert refused
    for text in refused:
        with pytest.raises(lab.CompileError):
            kernel_of(function_of([text]))(own, others, np.zeros(1), np.zeros(1))
