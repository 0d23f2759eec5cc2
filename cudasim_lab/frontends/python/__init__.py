"""The Python front end: a numba.cuda kernel's source in, a program out."""

from . import api
from .library import random
from .lowering.kernel import check_signatures, compile_kernel, parameter_names, result_dtype
from .syntax.source import DeviceFunction, capture
from .types.signatures import parse_signature, to_numba_type

__all__ = [
    "DeviceFunction",
    "api",
    "capture",
    "check_signatures",
    "compile_kernel",
    "parameter_names",
    "parse_signature",
    "random",
    "result_dtype",
    "to_numba_type",
]
