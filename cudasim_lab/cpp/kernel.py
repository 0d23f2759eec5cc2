"""A C++ kernel, launched from Python as `kernel[grid, block](*arguments)`."""

import math
from dataclasses import replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from .. import ir
from ..cuda.launching import configuration
from ..cuda.launching.arguments import Staging
from ..cuda.launching.launch import ConfiguredKernel, Prepared
from ..diagnostics import LaunchError
from ..frontends import ptx
from ..runtime import Config, View, limits, simulator, type_of
from .compiler.device_code import DeviceCode


class Variables(dict[str, View]):
    """Memory for a module's `__device__` and `__constant__` variables, by their names in PTX."""

    def __init__(self, code: DeviceCode) -> None:
        self._code = code

    def __missing__(self, name: str) -> View:
        variable, declared = self._code.module.variables[name], self._code.symbols.variables[name]
        data = ptx.initial_bytes(self._code.module, variable, {})
        view = self[name] = View.of(
            np.frombuffer(data, declared.dtype).reshape(declared.shape or 1)
        )
        view.allocation.space = "constant" if variable.space == "const" else "global"
        return view


class Kernel:
    """It always runs on the simulator, whichever backend is in use."""

    real = None  # a Python kernel's twin in numba.cuda

    def __init__(self, code: DeviceCode, name: str, variables: Variables) -> None:
        self._code, self._function, self._variables = code, code.module.functions[name], variables
        self._signature = code.symbols.kernels[name]
        self.__name__ = self._signature.name

    def __repr__(self) -> str:
        listed = ", ".join(_declared(parameter) for parameter in self._signature.parameters)
        return f"__global__ void {self.__name__}({listed})"

    def __getitem__(self, configuration: tuple[Any, ...]) -> "_Configured":
        """`[grid, block, stream, shared_bytes]`, in numba.cuda's order."""
        if not isinstance(configuration, tuple) or not 2 <= len(configuration) <= 4:
            raise LaunchError.also(ValueError)(
                f"a launch needs a grid and a block: `{self.__name__}[blocks, threads](...)`"
            )
        return _Configured(self, *configuration)

    def __call__(self, *args: Any) -> None:
        raise configuration.missing(self.__name__)

    @cached_property
    def program(self) -> ir.Program:
        code = self._code
        linkage = ptx.Linkage(
            sms=simulator.current_device().model.sms, call_depth=limits.call_depth
        )
        program = ptx.lower(code.module, code.symbols, self._function.name, linkage)
        lines = {(i.span.source.path, i.span.line) for i in program.instructions() if i.span}
        for finding in code.symbols.warnings:
            span = finding.labels[0].span
            if (span.source.path, span.line) in lines and finding.kind == "uninitialized-read":
                program.notes.append(finding)
        return program

    def parameter_names(self, count: int) -> tuple[str, ...]:
        names = tuple(parameter.name for parameter in self._signature.parameters)
        if count != len(names):
            raise LaunchError.also(TypeError)(
                f"`{self!r}` takes {len(names)} arguments, and was given {count}"
            )
        return names

    @property
    def max_threads(self) -> int | None:
        promised = self._function.tuning.get("maxntid")
        return math.prod(promised) if promised else None

    def bind(self, config: Config, staging: Staging) -> Prepared:
        if (promised := self.max_threads) and config.threads_per_block > promised:
            raise LaunchError(
                f"the `__launch_bounds__` of `{self.__name__}` allow {promised} threads"
            )
        pairs = zip(self._signature.parameters, staging.arguments, strict=True)
        own = [self._checked(parameter, value) for parameter, value in pairs]
        used = ptx.outside_variables(self._code.module, self._code.symbols, self._function)
        return self.program, config, (*own, *(self._variables[v.name] for v in used))

    def _checked(self, parameter: ptx.Declaration, value: Any) -> Any:
        try:
            return (_pointer if parameter.is_pointer else _by_value)(parameter.dtype, value)
        except (TypeError, ValueError, OverflowError) as error:
            raise LaunchError.also(TypeError)(
                f"`{self.__name__}` takes `{_declared(parameter)}`, {error}"
            ) from None


class _Configured(ConfiguredKernel):
    def _run_on_gpu(self, real: Any, args: tuple[Any, ...]) -> None:
        _Configured(self.kernel, self.griddim, self.blockdim, 0, self.sharedmem)._run_on_simulator(
            args
        )


def _declared(parameter: ptx.Declaration) -> str:
    space = "" if parameter.type_name.endswith("*") else " "
    return f"{parameter.type_name}{space}{parameter.name}"


def _scalars(dtype: np.dtype) -> set[np.dtype]:
    if not dtype.fields:
        return {dtype}
    return {scalar for field in dtype.fields.values() for scalar in _scalars(field[0].base)}


def _pointer(dtype: np.dtype | None, value: Any) -> Any:
    if isinstance(value, Integral) and value == 0:
        return 0
    if not isinstance(value, View):
        raise TypeError(f"which needs an array, or 0 for a null pointer, and not {_named(value)}")
    if getattr(type_of(value), "layout", "C") == "A":
        raise TypeError("but this array has gaps, which a pointer knows nothing of\nhelp: copy it")
    given = value.dtype
    if dtype is not None and given != dtype:
        # A float4 can be four floats or any 16-byte record, and a char any byte.
        is_alike = given.itemsize == dtype.itemsize and (
            given.itemsize == 1 or {given.kind, dtype.kind} <= set("Vc")
        )
        if not is_alike and _scalars(dtype) != {given}:
            advice = f"`.astype(np.{dtype})`" if dtype.kind != "V" else f"the dtype {dtype}"
            raise TypeError(f"but this array's elements are {given}\nhelp: use {advice}")
    return replace(value, readonly=False)


def _by_value(dtype: np.dtype | None, value: Any) -> Any:
    assert dtype is not None
    if dtype.kind == "V":
        if isinstance(value, View) and value.values.nbytes == dtype.itemsize:
            return value.values.tobytes()
        if isinstance(value, tuple) and not any(isinstance(item, View) for item in value):
            if all(scalar.kind != "V" for scalar in _scalars(dtype)):
                return np.array(value, dtype).tobytes()
            if not value and dtype.itemsize == 1:  # a struct with no members
                return bytes(1)
            raise TypeError(
                "and a tuple cannot say what goes where in a union or a bit field\nhelp: pass its "
                f"bytes, as a NumPy array or record of {dtype.itemsize} bytes"
            )
        raise TypeError(
            f"which needs a tuple of numbers, or a NumPy record of {dtype.itemsize} bytes"
        )
    if not isinstance(value, Real | np.bool_) or (
        dtype.kind in "iu" and not isinstance(value, Integral)
    ):
        raise TypeError(f"and cannot be given {_named(value)}")
    if dtype.kind in "iu" and not np.iinfo(dtype).min <= int(value) <= np.iinfo(dtype).max:  # type: ignore[arg-type]
        raise OverflowError(f"which cannot hold {value}")
    return value


def _named(value: Any) -> str:
    return "an array" if isinstance(value, View) else f"the {type(value).__name__} {value!r}"
