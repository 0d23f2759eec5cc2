"""Tutorial kernels with every check on, beside PoCL, which runs them natively and checks nothing.

    micromamba create -p ../pocl -c conda-forge pocl-cpu pyopencl numpy
    python benchmarks/pocl.py --pocl ../pocl/bin/python

Times are by the wall clock, with the data already on the device. Every launch has new inputs, and
its result is checked against NumPy's. The first launch includes compiling the kernel.
"""

import argparse
import os
import pickle
import shutil
import statistics
import subprocess
import time
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from common import verdict
from tutorial_kernels import CASES, Case, check, floats, line

import cudasim_lab as lab
from cudasim_lab import cuda

LANGUAGES = ("python", "cpp")
PEER = Path(__file__).with_name("pocl_peer.py")
kernel_of = cache(Case.kernel)


def in_simulator(language, case, arrays, n):
    arrays = [cuda.to_device(array) for array in arrays]
    start = time.perf_counter()
    kernel_of(case, language)[case.shape(n)](*arrays, n)
    cuda.synchronize()
    return time.perf_counter() - start, arrays[-1].copy_to_host()


def in_pocl(peer, case, arrays, n):
    try:
        pickle.dump((case.source(".cl"), *case.shape(n), arrays, n), peer.stdin)
        peer.stdin.flush()
        return pickle.load(peer.stdout)
    except (EOFError, BrokenPipeError):
        raise SystemExit(f"PoCL's process ended at {case.name}: see its error above") from None


def start_peer(python):
    # With its caches on, PoCL's first launch would compile nothing after the first run.
    environment = os.environ | {"POCL_KERNEL_CACHE": "0", "PYOPENCL_NO_CACHE": "1"}
    pipe = subprocess.PIPE
    return subprocess.Popen([python, PEER], stdin=pipe, stdout=pipe, env=environment)


def nothing(x, out, n):
    pass


class WarmUp(Case):
    """An empty kernel, so that loading a compiler or the engine counts against no real one."""

    def source(self, suffix):
        kernel, space = ("kernel", "global") if suffix == ".cl" else ("__global__", "")
        return f"{kernel} void nothing({space} float *x, {space} float *out, int n) {{}}"


def measure(case, n, runners, launches):
    """For each runner, the seconds of its first launch and of the quickest later one."""
    times = {name: [] for name in runners}
    for seed in range(launches):
        arrays, expected = case.problem(n, seed)
        for name, run in runners.items():
            seconds, out = run(case, arrays, n)
            check(out, expected)
            times[name].append(seconds)
    return {name: (first, min(later)) for name, (first, *later) in times.items()}


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kernels", nargs="*", help=f"any of {', '.join(CASES)}; by default all")
    peer = parser.add_mutually_exclusive_group(required=True)
    peer.add_argument("--pocl", metavar="PYTHON", help="a Python that has pyopencl and PoCL")
    peer.add_argument("--no-pocl", action="store_true", help="time the simulator alone")
    parser.add_argument("--language", choices=LANGUAGES, help="by default both")
    parser.add_argument("--later", type=int, default=2, help="launches after the first (2)")
    parser.add_argument("--small", action="store_true", help="use the tests' sizes")
    options = parser.parse_args()
    if unknown := [name for name in options.kernels if name not in CASES]:
        parser.error(f"no kernel is called {unknown[0]}: choose from {', '.join(CASES)}")
    if options.later < 1:
        parser.error("--later must be at least 1")
    if options.pocl and not shutil.which(options.pocl):
        parser.error(f"--pocl: {options.pocl} is not a program")
    return options


def summarize(language, ratios):
    """`ratios` has each kernel's ratio to PoCL, for its first launch and for a later one."""
    first = statistics.geometric_mean(first for first, _ in ratios.values())
    later = {name: later for name, (_, later) in ratios.items()}
    mean, worst = statistics.geometric_mean(later.values()), max(later, key=later.get)
    print(f"\n{language}, first launches: {first:.2f} times PoCL in geometric mean")
    verdict(f"{language}, later launches: {mean:.1f} times", "at most 4", mean <= 4)
    figure = f"{language}, the worst: {worst}, {later[worst]:.1f} times"
    verdict(figure, "at most 12", later[worst] <= 12)


def main():
    options = parse_arguments()
    lab.use_backend("sim")
    languages = [options.language] if options.language else LANGUAGES
    ratios = {language: {} for language in languages}
    with ExitStack() as stack:
        runners = {language: partial(in_simulator, language) for language in languages}
        if options.pocl:
            runners["pocl"] = partial(in_pocl, stack.enter_context(start_peer(options.pocl)))
        measure(WarmUp(nothing, 1, 1, line, floats(1), lambda x: 0 * x), 1, runners, 2)

        heads = ["first ms", "later ms", *["first ÷ PoCL", "later ÷ PoCL"] * bool(options.pocl)]
        print(f"{'kernel':14}{'n':>10}  {'':8}" + "".join(f"{head:>14}" for head in heads))
        for name in options.kernels or CASES:
            case = CASES[name]
            n = case.small if options.small else case.size
            times = measure(case, n, runners, 1 + options.later)
            for runner, (first, later) in times.items():
                figures = [1e3 * first, 1e3 * later]
                if options.pocl and runner != "pocl":
                    ratios[runner][name] = first / times["pocl"][0], later / times["pocl"][1]
                    figures += ratios[runner][name]
                row = "".join(f"{figure:14.1f}" for figure in figures)
                print(f"{name:14}{n:10}  {runner:8}{row}", flush=True)
    for language in languages if options.pocl else ():
        summarize(language, ratios[language])


if __name__ == "__main__":
    main()
