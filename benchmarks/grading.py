"""Grades a made-up class of chapter 04's exercises, and compares that with running each notebook.

    python benchmarks/grading.py [STUDENTS]

Each answer is the solution or, three times in ten, what the student was handed. Every twentieth
student has a kernel that never ends, and every twentieth a cell that crashes Python.
"""

import csv
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbclient
import nbformat

from cudasim_lab.engine.build import load_engine
from cudasim_lab.grading.judging.exercises import CHECKS, load
from cudasim_lab.locations import ORIGINALS

ASSIGNMENT = "04_vector_add"
JOBS = 2


def write_class(folder: Path, students: int) -> dict[str, float]:
    """Returns the total that each student should get."""
    points = {each.name: each.points for each in load(ORIGINALS / CHECKS / f"{ASSIGNMENT}.py")}
    blank = nbformat.read(ORIGINALS / "exercises" / f"{ASSIGNMENT}.ipynb", 4)
    rng, totals = random.Random(0), {}
    for number in range(students):
        book = nbformat.read(ORIGINALS / "solutions" / f"{ASSIGNMENT}.ipynb", 4)
        name, total = f"student{number:03}", 0.0
        for cell, unsolved in zip(book.cells, blank.cells, strict=True):
            if (exercise := cell.metadata.get("nbgrader", {}).get("grade_id")) not in points:
                continue
            if exercise == "vector_add" and number % 20 == 5:
                cell.source = cell.source.replace("if i <", "while i <")
            elif rng.random() < 0.3:
                cell.source = unsolved.source
            else:
                total += points[exercise]
        if number % 20 == 15:
            book.cells.insert(2, nbformat.v4.new_code_cell("import os\nos.abort()"))
        (folder / name).mkdir(parents=True)
        nbformat.write(book, folder / name / f"{ASSIGNMENT}.ipynb")
        totals[name] = total
    return totals


def main(students: int) -> None:
    load_engine()
    with tempfile.TemporaryDirectory() as scratch:
        course = Path(scratch)
        shutil.copytree(ORIGINALS / CHECKS, course / CHECKS)
        totals = write_class(course / "in", students)

        start = time.perf_counter()
        command = ["-m", "cudasim_lab", "grade", "in", "--out", "out", "--jobs", str(JOBS)]
        subprocess.run([sys.executable, *command], cwd=course, check=True)
        seconds = time.perf_counter() - start
        with (course / "out" / "grades.csv").open(encoding="utf-8-sig") as file:
            assert {row["student"]: float(row["total"]) for row in csv.DictReader(file)} == totals

        # A grader that starts a Jupyter kernel for each notebook takes at least this long.
        start = time.perf_counter()
        book = nbformat.read(ORIGINALS / "solutions" / f"{ASSIGNMENT}.ipynb", 4)
        nbclient.execute(book, cwd=scratch)
        in_jupyter = time.perf_counter() - start

    each = seconds * JOBS / students
    print(
        f"{students} submissions, {JOBS} at a time: {seconds:.0f} s (the target is 240 s for 200)"
    )
    print(f"one submission, on one core: {each:.2f} s")
    print(
        f"one notebook, run in Jupyter: {in_jupyter:.2f} s, or {in_jupyter / each:.1f} times that"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
