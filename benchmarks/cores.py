"""The tutorial kernels on two cores and on one, in turns, and how soon each can be interrupted."""

import _thread
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numba
from common import verdict
from tutorial_kernels import CASES

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.engine.compiler import policy
from cudasim_lab.runtime.launch.pace import pace
from cudasim_lab.runtime.launch.repeats import repeats

TURNS = 7


def seconds(launch, cores):
    policy.cores = cores
    start = time.perf_counter()
    launch()
    return time.perf_counter() - start


def gain(case):
    arrays = [cuda.to_device(array) for array in case.problem(case.size)[0]]
    kernel = case.kernel("python")[case.shape(case.size)]

    def launch():
        kernel(*arrays, case.size)

    pace.reset()  # or this loop would be told that it is slow
    launch()
    turns = [(seconds(launch, 1), seconds(launch, 2)) for _ in range(TURNS)]
    one, two = map(min, zip(*turns, strict=True))
    print(f"{case.name:14}{1e3 * one:7.1f} ms {1e3 * two:7.1f} ms {one / two:5.2f}", flush=True)
    return one / two


@numba.njit(nogil=True)
def churn(turns):
    a = b = c = d = 1
    for i in range(turns):
        a, b, c, d = 3 * a + i, b ^ a >> 3, c + (b | i), d ^ c + a
    return a + b + c + d


def gain_of_plain_arithmetic():
    """What this computer's second core is worth just now, when the threads share nothing."""

    def seconds_for(threads):
        start = time.perf_counter()
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(churn, [10**8 // threads] * threads))
        return time.perf_counter() - start

    churn(1)
    turns = [(seconds_for(1), seconds_for(2)) for _ in range(TURNS)]
    return min(one for one, _ in turns) / min(two for _, two in turns)


def seconds_to_interrupt(after):
    """A matmul that would take minutes, interpreted at first, then compiling, and then compiled."""
    case, n = CASES["matmul"], 8192
    arrays = [cuda.device_array((n, n), "f") for _ in range(3)]
    for array in arrays:
        array[:] = 1
    start = time.perf_counter()
    threading.Timer(after, _thread.interrupt_main).start()
    try:
        case.kernel("python")[case.shape(n)](*arrays, n)
    except KeyboardInterrupt:
        return time.perf_counter() - start - after
    raise SystemExit("the launch ended before it could be interrupted")


def main():
    lab.use_backend("sim")
    repeats.enabled = False
    gains = [gain(case) for case in CASES.values()]
    mean, least = statistics.geometric_mean(gains), min(gains)
    verdict(f"two cores: {mean:.2f} times one, and at least {least:.2f}", "1.7", least >= 1.7)
    print(f"plain arithmetic gains {gain_of_plain_arithmetic():.2f} here")
    longest = max(map(seconds_to_interrupt, (0.01, 0.05, 0.1, 1, 2)))
    verdict(f"an interrupt: at most {longest:.2f} s", "under 1 s", longest < 1)


if __name__ == "__main__":
    main()
