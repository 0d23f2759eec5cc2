"""The table in snippets.txt: pieces of kernels, each with what numba.cuda's compiler says of it.

The first column is `refused`, `ok`, or the type of `r` if the snippet assigns one. A `*` marks
what the simulator does not run, and an empty column goes on with the snippet above. To fill in each
`?`, with the `gpu` extra but no GPU:

    python tests/frontends/python/snippets.py
"""

import ast
import linecache
import sys
import warnings
from itertools import count
from pathlib import Path
from unittest import mock

HERE = Path(__file__).parent
TABLE = HERE / "snippets.txt"
PARAMETERS = {
    "a": "float32[::1]",
    "m": "float64[:, ::1]",
    "k": "int32[::1]",
    "u": "uint32[::1]",
    "f": "float32",
    "d": "float64",
    "h": "float16",
    "t": "int32",
    "i": "int64",
    "w": "uint32",
    "q": "uint64",
    "c": "uint8",
    "b": "boolean",
    "z": "complex64",
}
_numbers = count()


def read():
    rows = []
    for line in TABLE.read_text(encoding="utf-8").splitlines():
        verdict, _, code = line.partition("| ")
        if verdict.strip():
            rows.append([verdict.strip(), code])
        else:
            rows[-1][1] += f"\n{code}"
    return rows


def define(source, names):
    """Run `source` as a notebook runs a cell, so that its functions have source to read."""
    path = f"<cell {next(_numbers)}>"
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
    with warnings.catch_warnings(action="ignore"):
        exec(compile(source, path, "exec"), names)
    return names


def surroundings(cuda, probe):
    text = (HERE / "surroundings.py").read_text(encoding="utf-8")
    return define(text, {"cuda": cuda, "probe": probe, "__name__": "__main__"})


def kernel_of(code, names):
    """The kernel also has `recs`, an array of RECORD."""
    has_result = any(getattr(node, "id", "") == "r" for node in ast.walk(ast.parse(code)))
    body = "".join(f"    {line}\n" for line in code.splitlines() + ["probe(r)"] * has_result)
    return define(f"def kernel({', '.join(PARAMETERS)}, recs):\n{body}", dict(names))["kernel"]


def record():
    from numba import cuda
    from numba.cuda import types
    from numba.cuda.extending import intrinsic
    from numba.cuda.np.numpy_support import from_dtype

    seen = []

    @intrinsic
    def probe(context, value):
        def lower(context, *_):
            seen.append(types.unliteral(value))
            return context.get_dummy_value()

        return types.void(value), lower

    device = mock.Mock(compute_capability=(9, 0))
    for name, module in list(sys.modules.items()):
        if name.startswith("numba.cuda") and hasattr(module, "get_current_device"):
            module.get_current_device = lambda: device
    names = surroundings(cuda, probe)
    signature = [eval(text, vars(types).copy()) for text in PARAMETERS.values()]
    signature.append(types.Array(from_dtype(names["RECORD"]), 1, "C"))
    rows = read()
    for row in (row for row in rows if row[0] == "?"):
        seen.clear()
        kernel = kernel_of(row[1], names)
        try:
            cuda.compile_ptx(kernel, types.void(*signature), cc=(9, 0), device=False)
        except Exception as error:
            row[0] = "refused"
            print(f"{row[1]!r}: {type(error).__name__}: {' '.join(str(error).split())[:160]}")
        else:
            is_number = seen and isinstance(seen[-1], types.Number | types.Boolean)
            row[0] = str(seen[-1]) if is_number else "ok"
    gutter = f"\n{'':<11}| "
    lines = [f"{verdict:<11}| {gutter.join(code.splitlines())}\n" for verdict, code in rows]
    TABLE.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    record()
