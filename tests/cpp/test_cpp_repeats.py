"""A C++ timing loop's repeats are not simulated again, and the program cannot tell."""

import pytest

from cudasim_lab.runtime.launch import launcher
from cudasim_lab.runtime.launch import repeats as module

# Loops of a few random steps each, from the seed that it is given.
PROGRAM = r"""
#include <cstdio>
#include <cstdlib>
#include <cstring>
const int N = 64, BYTES = N * sizeof(int);
__constant__ int bias;
__device__ int launches;
__global__ void add(const int *a, const int *b, int *out) {
    out[threadIdx.x] = (a[threadIdx.x] + b[threadIdx.x] + bias) % 5;
}
__global__ void total(const int *a, int *out) { if (a != out) atomicAdd(out, a[threadIdx.x] % 3); }
__global__ void through(int **table, int *out) { out[threadIdx.x] = table[0][threadIdx.x]; }
__global__ void count() { launches++; }
__global__ void say(const char *text) { printf(text, 0); }

int main(int argc, char **argv) {
    srand(atoi(argv[1]));
    int host[N] = {}, *a[4], **table;
    char *text, word[64] = "a format, which no load of the kernel reads: 0";
    for (int k = 0; k < 3; k++) cudaMalloc(&a[k], BYTES), cudaMemset(a[k], 0, BYTES);
    cudaMallocManaged(&a[3], BYTES);
    cudaMalloc(&table, sizeof(int *));
    cudaMemcpy(table, a, sizeof(int *), cudaMemcpyHostToDevice);
    cudaMalloc(&text, 64);
    cudaMemcpy(text, word, 64, cudaMemcpyHostToDevice);
    for (int loop = 0; loop < 25; loop++) {
        int body[4];
        for (int &step : body) step = rand();
        for (int turn = 0; turn < 20; turn++) {
            int step = rand() % 8 ? body[turn % 4] : rand(), value = rand() % 3;
            int *x = a[step % 4], *y = a[step / 4 % 4], *z = a[step / 16 % 4];
            switch (step / 64 % 13) {
            case 0: total<<<1, N>>>(x, z); break;
            case 1: through<<<1, N>>>(table, z); break;
            case 2: count<<<1, 1>>>(); break;
            case 3: say<<<1, 1>>>(text); break;
            case 4: cudaMemset(z, 0, x == y ? BYTES / 2 : BYTES); break;
            case 5: host[7] = value, cudaMemcpy(z, host, BYTES, cudaMemcpyDefault); break;
            case 6: cudaDeviceSynchronize(), a[3][9] = value; break;
            case 7: cudaMemcpyToSymbol(bias, &value, sizeof value); break;
            case 8: cudaMemcpy(table, &x, sizeof x, cudaMemcpyHostToDevice); break;
            case 9: cudaMemset(text + strlen(word) - 1, '0' + value, 1); break;
            default: add<<<1, N>>>(x, y, z);
            }
        }
        for (int *each : a) {
            int got[N];
            cudaMemcpy(got, each, BYTES, cudaMemcpyDefault);
            for (int value : got) printf("%d ", value);
        }
        cudaMemcpyFromSymbol(&body[0], launches, sizeof(int));
        printf("%d\n", body[0]);
    }
}
"""


@pytest.mark.parametrize("seed", ["1", "2"])
def test_a_random_program_cannot_tell(run, monkeypatch, seed):
    monkeypatch.setattr(module, "_WORTH_REMEMBERING", 0)
    monkeypatch.setattr(launcher, "repeats", repeats := module.Repeats())
    reused = run(PROGRAM, seed)
    repeats.enabled = False
    simulated = run(PROGRAM, seed)
    assert (reused.stdout, reused.findings) == (simulated.stdout, simulated.findings)
    assert reused.status == 0 and repeats.count > 50
