"""The builder, the passes that tidy its programs, and the verifier."""

import math

import numpy as np
import pytest

from cudasim_lab import runtime
from cudasim_lab.hardware import find_model
from cudasim_lab.ir import OPERATIONS, Access, Builder, Parameter, PointerType
from cudasim_lab.ir.types import F32, F64, I64
from cudasim_lab.ir.verify import MalformedProgramError, verify


def build(dtype, body, fuse=False):
    """`x[0] = body(builder, x[0], x[1], x[2])`"""
    b = Builder("kernel", "cpp", [Parameter("x", PointerType(dtype))])
    (x,) = b.parameter(0)
    values = b.load_vector(dtype, x, 4, Access())
    b.emit("store", x, body(b, *values[:3]), dtype=dtype, detail=Access())
    b.emit("exit")
    return b.finish(fuse)


def run(program, *values):
    x = runtime.View.of(np.array([*values, 0], program.parameters[0].type.dtype))
    config = runtime.Config((1, 1, 1), (1, 1, 1))
    assert runtime.run(program, config, [x], find_model("h100")).findings == []
    return x.values[0]


def operations(program):
    return {i.op for i in program.instructions()} - {"load", "store", "exit", "add"}


def test_a_fused_multiply_and_subtract_rounds_once():
    def body(b, x, y, z):
        return b.compute("sub", F32, b.compute("mul", F32, x, y), b.constant(1, F32))

    near = 1 + 2.0**-12
    assert run(build(F32, body), near, near, 0) == 2.0**-11
    assert run(build(F32, body, fuse=True), near, near, 0) == 2.0**-11 + 2.0**-24
    assert operations(build(F32, body, fuse=True)) == {"fma"}


@pytest.mark.parametrize(("op", "becomes", "result"), [("floordiv", "shr", -2), ("mod", "and", 3)])
def test_division_by_a_power_of_two_still_floors(op, becomes, result):
    program = build(I64, lambda b, x, y, z: b.compute(op, I64, x, b.constant(8)))
    assert operations(program) == {becomes}
    assert run(program, -13, 0, 0) == result


@pytest.mark.parametrize("zeros", [(0.0, -0.0), (-0.0, 0.0)])
def test_minus_zero_is_below_zero(zeros):
    for op, negative in (("min", True), ("max", False)):
        program = build(F32, lambda b, x, y, z, op=op: b.compute(op, F32, x, y))
        assert np.signbit(run(program, *zeros, 0)) == negative


def test_unused_arithmetic_is_dropped_and_unused_loads_are_not():
    program = build(F64, lambda b, x, y, z: (b.compute("sin", F64, y), x)[1])
    assert operations(program) == set()
    assert sum(i.op == "load" for i in program.instructions()) == 4


@pytest.mark.parametrize("op", [op for op, o in OPERATIONS.items() if o.family == "math"])
def test_every_math_operation_agrees_with_pythons(op):
    ours = {
        "exp10": lambda x: 10**x,
        "logb": lambda x: math.floor(math.log2(x)),
        "ldexp": lambda x, y: x * 2**y,
    }
    count = OPERATIONS[op].operands
    arguments = (1.3 if op == "acosh" else 0.3, 2.0)[:count]
    program = build(F64, lambda b, *values: b.compute(op, F64, *values[:count]))
    expected = (ours.get(op) or getattr(math, op))(*arguments)
    assert run(program, *arguments, 0, 0) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(
    ("field", "value"),
    [("op", "format_disk"), ("result", 10**6), ("operands", (-99,)), ("targets", (0,))],
)
def test_the_verifier_refuses_a_damaged_program(field, value):
    program = build(I64, lambda b, x, y, z: x)
    verify(program)
    setattr(next(i for i in program.instructions() if i.op == "load"), field, value)
    with pytest.raises(MalformedProgramError):
        verify(program)
