"""CUDA C++, with no GPU and no nvcc: whole programs, and kernels to launch from Python."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..diagnostics import CompileError
from .compiler import source as _source
from .compiler import toolchain as toolchain
from .compiler.toolchain import ToolchainError
from .kernel import Kernel
from .module import Module, Run

__all__ = ["Kernel", "Module", "Run", "ToolchainError", "compile"]


def compile(source: str | os.PathLike[str], options: Sequence[str] = ()) -> Module:
    """Compile CUDA C++ text or, given a `Path`, a file. `options` are such as `["-DTILE=16"]`."""
    if isinstance(source, str):
        return Module(_source.Unit(source, options=options))
    path = Path(source)
    try:
        text = _source.read(path)
    except OSError as error:
        raise CompileError.also(OSError)(f"cannot read {path}: {error.strerror}") from None
    return Module(_source.Unit(text, str(path), path.absolute().parent, options))
