"""A small course of the tests' own, and ways to write submissions to it."""

import csv
import json
import os
import subprocess
import sys

CHECKS = """
from cudasim_lab.grading import exercise

FORMAT = 1


@exercise("write", sizes=[1, 33, 3000], hints=["One thread, one element."])
def double(t, n):
    x, out = t.floats(n), t.output(n)
    t.launch(t.blocks(n, 64), 64, x, out)
    t.expect(out, 2 * x)


@exercise("write", sizes=[1, 100], points=2)
def negate(t, n):
    x = t.floats(n)
    t.expect(t.call(x), -x)


@exercise("predict", sizes=[1, 33], points=4)
def warps(t, threads):
    t.expect(t.ask(threads), t.blocks(threads, 32))
"""
IMPORTS = "import numpy as np\nimport cudasim_lab as lab\nfrom cudasim_lab import cuda\n"
DOUBLE = """@cuda.jit
def double(x, out):
    i = cuda.grid(1)
    if i < x.size:
        out[i] = x[i] + x[i]
"""
NEGATE = """@cuda.jit
def flip(x):
    i = cuda.grid(1)
    if i < x.size:
        x[i] = -x[i]

def negate(x):
    flip[x.size // 64 + 1, 64](x)
    return x
"""
WARPS = "def warps(threads):\n    return (threads + 31) // 32\n"
SOLVED = [IMPORTS, DOUBLE, NEGATE, WARPS]
UNGUARDED = DOUBLE.replace("i < x.size", "True")


def notebook(cells=SOLVED):
    cells = [{"source": cell} if isinstance(cell, str) else cell for cell in cells]
    plain = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [plain | cell for cell in cells]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def write(folder, files):
    for name, contents in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return folder


def make_course(folder):
    return write(folder, {"exercises/checks/week1.py": CHECKS, "solutions/week1.ipynb": notebook()})


def command(*arguments):
    return [sys.executable, "-m", "cudasim_lab", *map(str, arguments)]


def run(folder, *arguments):
    return subprocess.run(
        command(*arguments),
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONUTF8": "1"},
    )


def table(path, encoding="utf-8-sig"):
    with path.open(encoding=encoding, newline="") as file:
        return list(csv.DictReader(file))
