"""Timing loops: how many turns' time fifty turns take, and what launches that differ pay for it."""

import time

import numpy as np
from common import verdict

import cudasim_lab as lab
from cudasim_lab import cuda
from cudasim_lab.runtime.launch.repeats import repeats

TURNS, LONG, SIDE = 50, 2**22, 384


@cuda.jit
def add(a, b, out):
    i = cuda.grid(1)
    out[i] = a[i] + b[i]


@cuda.jit
def sgemm(a, b, beta, c):
    x, y = cuda.grid(2)
    total = np.float32(0)
    for k in range(a.shape[1]):
        total += a[y, k] * b[k, x]
    c[y, x] = total + beta * c[y, x]


CPP = """
#include <chrono>
#include <cstdio>
#include <cstdlib>
__global__ void add(const float *a, const float *b, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] += a[i] + b[i];
}
int main(int argc, char **argv) {
    float *a[3];
    for (auto &each : a) cudaMalloc(&each, 4 << 22), cudaMemset(each, 0, 4 << 22);
    auto start = std::chrono::steady_clock::now();
    for (int turn = 0; turn < atoi(argv[1]); turn++) {
        cudaMemset(a[2], 0, 4 << 22);
        add<<<1 << 14, 256>>>(a[0], a[1], a[2]);
        cudaDeviceSynchronize();
    }
    printf("%f", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
"""


def loops():
    """One turn of each loop, on new data."""
    rng = np.random.default_rng()
    a, b, out, last = map(cuda.to_device, rng.random((4, LONG), np.float32))
    hosts = rng.random((3, SIDE, SIDE), np.float32)
    x, y, z = map(cuda.to_device, hosts)
    vector, matrix = add[LONG // 256, 256], sgemm[(SIDE // 16, SIDE // 16), (16, 16)]
    stream, event, zero = cuda.stream(), cuda.event(), np.float32(0)
    small = cuda.to_device(np.zeros(64, np.float32))
    return {
        "the same launch": lambda: vector(a, b, out),
        "with an event and a wait": lambda: (vector(a, b, out), event.record(), cuda.synchronize()),
        "in a stream": lambda: add[LONG // 256, 256, stream](a, b, out),
        "two kernels in turn": lambda: (vector(a, b, out), vector(a, out, last)),
        "the output cleared": lambda: (out.setitem(slice(None), 0), vector(a, out, out)),
        "SGEMM, beta 0": lambda: matrix(x, y, zero, z),
        "SGEMM, copied in and out": lambda: (
            z.copy_to_device(hosts[2]),
            matrix(x, y, zero + 1, z),
            z.copy_to_host(),
        ),
        "SGEMM on host arrays": lambda: matrix(hosts[0], hosts[1], zero, hosts[2]),
        "changing: add in place": lambda: vector(a, out, out),
        "changing: SGEMM, beta 1": lambda: matrix(x, y, zero + 1, z),
        "changing: tiny": lambda: [add[1, 64](small, small, small) for _ in range(50)],
    }


def seconds(name, turns, reuse):
    repeats.enabled, turn = reuse, loops()[name]
    start = time.perf_counter()
    for _ in range(turns):
        turn()
    cuda.synchronize()
    return time.perf_counter() - start


def main():
    lab.use_backend("sim")
    for name in loops():
        seconds(name, 1, False)
        if name.startswith("changing"):
            pairs = [(seconds(name, 6, True), seconds(name, 6, False)) for _ in range(4)]
            on, off = map(min, zip(*pairs, strict=True))
            verdict(f"{name}: {on / off:.2f} times as long as with no reuse", "1.1", on < 1.1 * off)
        else:
            ratio = seconds(name, TURNS, True) / (seconds(name, 3, False) / 3)
            verdict(f"{name}: {TURNS} turns take the time of {ratio:.1f}", "5", ratio < 5)
    program, taken = lab.cpp.compile(CPP), []
    for repeats.enabled, turns in ((False, 1), (False, 3), (True, TURNS)):
        taken.append(float(program.run(turns, quiet=True).stdout))
    ratio = taken[2] / (taken[1] / 3)
    verdict(f"C++, with cudaMemset: {TURNS} turns take the time of {ratio:.1f}", "5", ratio < 5)


if __name__ == "__main__":
    main()
