"""What `cudasim-lab run FILE.cu` and `cudasim-lab doctor` do with C++."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..diagnostics import KernelError
from ..runtime.launch.reporting import Notes
from .compiler import nvcc, source
from .compiler.source import Unit
from .compiler.toolchain import ToolchainError
from .host.process import Console
from .module import Module, report, run_on_gpu

_SAMPLE = """
#include <HEADER>
__global__ void square(int *x) { x[threadIdx.x] = threadIdx.x * threadIdx.x; }
int main() {
    int *x;
    cudaMallocManaged(&x, 8 * sizeof(int));
    square<<<1, 8>>>(x);
    cudaDeviceSynchronize();
    PRINT;
}
"""
_STYLES = {"stdio.h": 'printf("%d", x[7])', "iostream": "std::cout << x[7]"}


def run_file(name: str, arguments: Sequence[str], notes: Notes) -> int:
    """Run a program on this process's own streams. Returns the status to exit with."""
    path = Path(name)
    unit = Unit(source.read(path), name, path.absolute().parent, is_program=True)
    console = Console(stdin=None)
    done = (
        run_on_gpu(unit, arguments, console)
        if nvcc.is_wanted()
        else Module(unit).simulate(arguments, console)
    )
    notes.add(done.findings)
    worse = tuple(finding for finding in done.findings if finding.severity != "note")
    try:
        report(replace(done, findings=worse), with_status=False)
    except KernelError as error:
        print(error, file=sys.stderr)
        return done.status or 1
    return done.status


def prepare() -> None:
    """Build what the first program would otherwise wait for, and prove that one runs."""
    for header, statement in _STYLES.items():
        text = _SAMPLE.replace("HEADER", header).replace("PRINT", statement)
        done = Module(Unit(text)).simulate((), Console(echo=False))
        if done.stdout != "49":
            raise ToolchainError(
                f"a test program printed {done.stdout!r} and not 49\n{done.stderr}"
            )
