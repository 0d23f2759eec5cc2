"""Existing numba.cuda code, run as a script, by `cudasim-lab run`, and in IPython."""

import pytest

import cudasim_lab as lab
from cudasim_lab import cuda

RUN = ("-m", "cudasim_lab", "run")


@pytest.fixture(scope="module", autouse=True)
def compiled_engine():
    """Otherwise the first script would report its progress on stderr."""
    lab.simulate(cuda.jit(lambda: None)[1, 1])


def test_a_script_hides_our_frames_and_shows_prints_that_nobody_waited_for(python):
    done = python(
        script="""\
        import sys, threading
        import cudasim_lab as lab
        assert "numba" not in sys.modules
        from cudasim_lab import cuda

        @cuda.jit
        def hello():
            print("hello from", cuda.threadIdx.x)

        def main():
            hello[1, 5000]()

        hello[1, 1]()
        assert not {"numba.cuda", "matplotlib", "anywidget", "IPython"} & set(sys.modules)
        thread = threading.Thread(target=main, name="worker")
        thread.start()
        thread.join()
        print("launched")
        main()
        """
    )
    assert (done.returncode, done.stdout) == (1, "launched\nhello from 0\n"), done.stderr
    assert done.stderr.startswith("In host thread worker:\nLaunchError: ")
    assert "from line 11: hello[1, 5000]()\nfrom line 19: main()" in done.stderr
    assert "when the program ended" in done.stderr and "cuda.synchronize()" in done.stderr
    assert "cudasim_lab" not in done.stderr and "Traceback" not in done.stderr


def test_run_takes_a_numba_script_unchanged(python, tmp_path):
    (tmp_path / "beside.py").write_text("from numba.cuda import grid", encoding="utf-8")
    done = python(
        *(*RUN, "script.py", "--help", "é"),
        script="""\
        import sys
        import numba.cuda
        import numpy as np
        from numba import cuda, guvectorize, njit, vectorize
        from numba.cuda.cudadrv.devicearray import DeviceNDArray
        from numba.cuda.libdevice import rsqrt
        from numba.cuda.random import create_xoroshiro128p_states, xoroshiro128p_next
        import numba.misc.numba_sysinfo  # imports Numba's own parts of numba.cuda
        from beside import grid

        @cuda.jit
        def kernel(out, states):
            out[grid(1)] = rsqrt(4.0) + numba.cuda.threadIdx.x + xoroshiro128p_next(states, 0) * 0

        @guvectorize(["void(i8[:], i8[:])"], "(n)->()", target="cuda")
        def last(row, out):
            out[0] = row[-1]

        @vectorize(["f8(f8)"], target="cuda")
        def negate(x):
            return -x

        if __name__ == "__main__":
            out = cuda.device_array(1)
            kernel[1, 1](out, create_xoroshiro128p_states(1, seed=1))
            print(isinstance(out, DeviceNDArray), negate(out)[0], last(np.eye(2, dtype="i8")))
            print(njit(lambda: 7)(), *sys.argv)
            sys.exit(3)
        """,
    )
    assert (done.returncode, done.stderr) == (3, "")
    assert done.stdout == "True -0.5 [0 1]\n7 script.py --help é\n"


def test_run_patches_the_processes_that_a_script_spawns(python):
    done = python(
        *(*RUN, "script.py"),
        script="""\
        import multiprocessing
        from numba import cuda

        def work():
            cuda.jit(lambda: print("in the child"))[1, 1]()
            cuda.synchronize()

        if __name__ == "__main__":
            multiprocessing.get_context("spawn").Process(target=work).start()
        """,
    )
    assert (done.stdout, done.stderr) == ("in the child\n", "")


@pytest.mark.parametrize("earlier", ["pass", "import numba.cuda.cudadrv.driver"])
def test_an_imported_driver_error_catches_what_it_does_on_an_h100(python, earlier):
    done = python(
        script=f"""\
        {earlier}
        import cudasim_lab as lab
        lab.patch_numba()
        from numba import cuda
        from numba.cuda.cudadrv.driver import CudaAPIError

        def meet():
            cuda.cg.this_grid().sync()

        def closed():
            x = cuda.device_array(4)
            cuda.close()
            x.copy_to_host()

        for mistake in (
            cuda.jit(lambda: None)[1, 2048],
            cuda.jit(meet)[100_000, 1024],
            lambda: cuda.select_device(9),
            lambda: cuda.device_array(2**40),
            lambda: cuda.event().elapsed_time(cuda.event()),
            closed,
        ):
            try:
                mistake()
            except CudaAPIError:
                print("driver")
            except ValueError:
                print("value")
            except lab.LaunchError:
                print("other")
        """
    )
    assert done.stdout.split() == ["other", "value", "other", "driver", "driver", "driver"]


def test_run_shows_only_the_scripts_own_traceback(python):
    done = python(*RUN, "script.py", script="print('before')\n1 / 0")
    assert (done.returncode, done.stdout) == (1, "before\n")
    assert "line 2" in done.stderr and "ZeroDivisionError" in done.stderr
    assert "cudasim_lab" not in done.stderr


def test_kernels_made_by_exec_each_keep_their_own_source():
    made = [{"cuda": cuda} for _ in range(3)]
    for value, names in enumerate(made):
        exec(f"def kernel(out):\n    out[cuda.grid(1)] = {value}", names)
    for value, names in enumerate(made):
        launch = lab.simulate(cuda.jit(names["kernel"])[1, 1], cuda.device_array(1))
        assert launch.arrays["out"][0] == value


def test_in_ipython(python):
    done = python(
        script='''\
        from IPython.core.interactiveshell import InteractiveShell

        shell = InteractiveShell.instance(colors="nocolor")
        shell.run_cell("%load_ext cudasim_lab")
        shell.run_cell("""
        from numba import cuda

        @cuda.jit
        def hello():
            print("from the kernel")

        hello[1, 1]()
        print("from the host")
        """)
        shell.run_cell("hello[1, 1](); cuda.synchronize(); print('waited')")
        shell.run_cell("hello[1.5, 1]()")
        shell.run_cell("%%time\\ncuda.jit(lambda: print('timed'))[1, 1](); cuda.synchronize()")
        ''',
        IPYTHONDIR="ipython",
    )
    assert done.stdout.startswith(
        "from the host\nfrom the kernel\nfrom the kernel\nwaited\nLaunchError: griddim"
    ), done.stderr
    assert "cudasim_lab" not in done.stdout and "\ntimed\nCPU times" in done.stdout
    assert done.stderr.count("when the cell ended") == 1
