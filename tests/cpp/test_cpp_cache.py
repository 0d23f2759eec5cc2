"""What the compiler keeps between programs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import cudasim_lab as lab
from cudasim_lab.cpp.compiler import toolchain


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
    os.utime(first, (1e9, 1e9))
    os.utime(second, (1.1e9, 1.1e9))
    assert precompiled() == first
    third = precompiled("string.h")
    assert [path.exists() for path in (first, second, third)] == [True, False, True]
