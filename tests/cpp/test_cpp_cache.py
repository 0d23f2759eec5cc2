"""What the compiler keeps between programs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cudasim_lab as lab
from cudasim_lab.cpp.compiler import cache, toolchain


def test_installing_again_in_the_same_place_leaves_no_stale_headers(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDASIM_LAB_CACHE", str(tmp_path / "cache"))
    package = shutil.copytree(Path(lab.__file__).parent, tmp_path / "cudasim_lab")
    script = """if True:
        import cudasim_lab as lab
        lab.cpp.compile("#include <cuda_runtime.h>\\n__global__ void k() {}")
        print(lab.__file__)"""
    for moment in (1e9, 1.1e9):
        for header in package.rglob("*.h"):
            os.utime(header, (moment, moment))
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr
        assert Path(done.stdout.strip()).samefile(package / "__init__.py")


def test_the_headers_used_last_are_the_ones_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDASIM_LAB_CACHE", str(tmp_path))
    monkeypatch.setattr(toolchain, "_KEPT_PRECOMPILED", 2)

    def precompiled(*headers):
        return Path(toolchain.cuda_flags("sm_90", "c++17", headers, "--cuda-host-only")[-1])

    first, second = precompiled(), precompiled("time.h")
    os.utime(cache.seal_of(first), (1e9, 1e9))
    os.utime(cache.seal_of(second), (1.1e9, 1.1e9))
    assert precompiled() == first
    third = precompiled("string.h")
    assert [path.exists() for path in (first, second, third)] == [True, False, True]


def truncate(data):
    return data[: len(data) // 2]


def flip_a_byte(data):
    return data and truncate(data) + bytes([data[len(data) // 2] ^ 1]) + data[len(data) // 2 + 1 :]


@pytest.mark.parametrize("damage", [truncate, flip_a_byte, lambda data: b""])
@pytest.mark.parametrize("damaged", ["kept", "kept.seal"])
def test_a_damaged_file_is_made_again(tmp_path, damage, damaged):
    made = []
    for _ in range(2):
        cache.once(tmp_path / "kept", lambda path: made.append(path.write_text("all of it")))
    assert len(made) == 1
    (tmp_path / damaged).write_bytes(damage((tmp_path / damaged).read_bytes()))
    os.utime(tmp_path / damaged, (1e9, 1e9))  # the clock may not have ticked since it was made
    cache.once(tmp_path / "kept", lambda path: made.append(path.write_text("all of it")))
    assert len(made) == 2 and (tmp_path / "kept").read_text() == "all of it"


def test_a_program_runs_whatever_in_the_cache_is_damaged(tmp_path, monkeypatch, run):
    monkeypatch.setenv("CUDASIM_LAB_CACHE", str(tmp_path))
    program = """#include <cuda_runtime.h>
        __global__ void say() { printf("%d", cudaErrorAssert); }
        int main() { say<<<1, 1>>>(); cudaDeviceSynchronize(); }"""
    assert run(program).stdout == "710"
    # Headers come by themselves, since the precompiled ones that stay must still accept them.
    for suffixes in ({".h", ".txt"}, {".pch", ".o", ".a", ".lib"}):
        paths = [path for path in tmp_path.rglob("*") if path.suffix in suffixes]
        assert paths
        for path in paths:
            path.write_bytes(truncate(path.read_bytes()))
        assert run(program).stdout == "710"


def test_of_processes_that_start_together_only_one_builds(tmp_path):
    script = """if True:
        import time
        from pathlib import Path
        from cudasim_lab.cpp.compiler import cache
        def make(path):
            print("built")
            time.sleep(0.5)
            path.write_text("whole")
        print("ready", flush=True)
        input()
        cache.once(Path("kept"), make)
        print(Path("kept").read_text())"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    command = [sys.executable, "-c", script]
    children = [subprocess.Popen(command, cwd=tmp_path, **pipes) for _ in range(3)]
    assert [child.stdout.readline() for child in children] == ["ready\n"] * 3
    for child in children:
        print(file=child.stdin, flush=True)
    said = sorted(child.communicate()[0] for child in children)
    assert said == ["built\nwhole\n", "whole\n", "whole\n"]
