"""What a notebook gets: the `%%cuda` cell and, from `%load_ext cudasim_lab`, our numba.cuda too."""

from typing import Any

from .cell_text import cuda_magic_first
from .history import history


def register(shell: Any) -> None:
    def cuda(line: str, cell: str) -> None:
        """Compile CUDA C++, run its `main` if it has one, and give Python its kernels.

        %%cuda [--explore] [--ptx] [--name NAME] [--args "..."] [--stdin "..."] [-DNAME=VALUE]
        """
        from .cpp.magic import run_cell  # slow to import, and most notebooks have no C++
        from .cuda.tracebacks import stopped

        try:
            run_cell(line, cell, shell.user_ns)
        except KeyboardInterrupt as stop:  # shown without the frames of whatever we were waiting in
            raise stopped(str(stop) or "the cell was stopped") from None

    shell.register_magic_function(cuda, "cell")
    if cuda_magic_first not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.insert(0, cuda_magic_first)
    history.follow(shell)


def load(shell: Any) -> None:
    from .cuda.compat.patch import patch_numba

    register(shell)
    patch_numba()
