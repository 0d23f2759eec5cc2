"""The classic mistakes are explained, at the line marked `// <`, and their near misses are not."""

import pytest

import cudasim_lab as lab

START = """\
__global__ void fill(float *x) { x[threadIdx.x] = 1; }
__global__ void say() { printf("hello\\n"); }
__device__ int counter;
struct Matrix { float *elements; };
__global__ void deep(Matrix m) { m.elements[0] = 1; }
__global__ void wide(float *x) { x[0] = ((float4 *)(x + 1))->w + __ldg((float4 *)(x + 1)).x; }
int main(int argc, char **argv) {
    const int n = 32, bytes = n * sizeof(float);
    float stack[n] = {}, *heap = new float[n](), *d, *managed, *pinned, ms;
    cudaMalloc(&d, bytes);
    cudaMallocManaged(&managed, bytes);
    cudaMallocHost(&pinned, bytes);
    cudaStream_t stream;
    cudaEvent_t start, stop;
    cudaStreamCreate(&stream), cudaEventCreate(&start), cudaEventCreate(&stop);
"""
UP, DOWN = "cudaMemcpyHostToDevice", "cudaMemcpyDeviceToHost"
ASYNC = f"cudaMemcpyAsync(pinned, d, bytes, {DOWN}, stream);"

# A name: the code, the finding's kind, some of its words, and whether the run has failed.
MISTAKES = {
    "host pointer": ("fill<<<1, n>>>(heap); // <", "host-pointer", "`x` points into the", True),
    "two streams": (
        "cudaStream_t other; cudaStreamCreate(&other); fill<<<1, n, 0, other>>>(d);\n"
        f"{ASYNC} cudaDeviceSynchronize(); // <", "race", "by a copy in another stream", False),
    "stack pointer": ("fill<<<1, n>>>(stack); // <", "host-pointer", "cudaMalloc", True),
    "shallow copy": ("deep<<<1, 1>>>({heap}); // <", "host-pointer", "Copying a struct", True),
    "symbol as pointer": (
        "fill<<<1, 1>>>((float *)&counter); // <", "host-pointer", "cudaGetSymbolAddress", True),
    "null pointer": ("fill<<<1, n>>>(0); // <", "out-of-bounds", "`x` is a null pointer", True),
    "device pointer": ("return d[3]; // <", "device-pointer", "the host reads `d`", True),
    "device variable": ("counter = 1; // <", "device-variable", "cudaMemcpyToSymbol", False),
    "wrong free": ("free(d); // <", "device-pointer", "`cudaFree`", True),
    "wrong direction": (
        f"cudaMemcpy(heap, d, bytes, {UP}); // <", "copy-direction", DOWN, False),
    "address of pointer": (
        f"cudaMemcpy(&d, heap, 4, {UP}); // <", "copy-direction", "no `&`", False),
    "copy too long": (
        f"cudaMemcpy(d + 1, heap, bytes, {UP}); // <", "copy-size", "do not fit in `d`", False),
    "host array too short": (
        f"cudaMemcpy(new float[4], d, bytes, {DOWN}); // <", "copy-size", "host has 16", True),
    "elements for bytes": (
        f"cudaMemcpy(d, heap, n, {UP}); // <", "copy-size", "`n * sizeof", False),
    "size of a pointer": (
        f"cudaMemcpy(d, heap, sizeof(heap), {UP}); // <", "copy-size", "a pointer's size", False),
    "nothing written": (
        f"cudaMemcpy(heap, d, bytes, {DOWN}); // <", "uninitialized-read", "never written", False),
    "kernel after free": (
        "cudaFree(d); // <\nfill<<<1, n>>>(d);", "use-after-free", "freed here", True),
    "host after free": (
        "cudaFree(managed);\nreturn *managed; // <", "use-after-free", "after it was freed", True),
    "freed twice": ("cudaFree(d);\ncudaFree(d); // <", "use-after-free", "freed twice", False),
    "overrun": (
        "cudaMalloc(&d, n); // <\nfill<<<1, n>>>(d);", "out-of-bounds", "has 8 elements", True),
    "unchecked launch": ("fill<<<1, 2048>>>(d); // <", "launch", "cudaGetLastError", False),
    "no blocks": (
        "fill<<<n / 256, 256>>>(d); // <\nreturn cudaDeviceSynchronize();",
        "launch", "round", False),
    "managed too early": (
        "fill<<<1, n>>>(managed);\nms = managed[5]; // <",
        "missing-synchronize", "cudaDeviceSynchronize", False),
    "pinned too early": (
        f"fill<<<1, n>>>(d);\n{ASYNC}\nms = pinned[5]; // <",
        "missing-synchronize", "cudaStreamSynchronize", False),
    "lost output": ("say<<<1, 1>>>(); // <", "missing-synchronize", "it printed `hello`", False),
    "time too early": (
        "cudaEventRecord(start);\nfill<<<1, n>>>(d);\ncudaEventRecord(stop);\n"
        "cudaEventElapsedTime(&ms, start, stop); // <",
        "missing-synchronize", "cudaEventSynchronize", False),
    "no arguments": ("return atoi(argv[1]); // <", "crash", "--args", True),
    "division by zero": ("return n / (argc - 1); // <", "crash", "by zero", True),
    "endless recursion": (
        "struct S { static int f() { return f() + 1; } }; S::f(); // <",
        "crash", "out of stack", True),
}  # fmt: skip


@pytest.mark.parametrize(("code", "kind", "words", "failed"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_explained(run, code, kind, words, failed):
    if "by zero" in words and "x86_64" not in lab.cpp.toolchain.target():
        pytest.skip("only x86 traps a division by zero")
    text = f"{START}{code}\n}}"
    done = run(text)
    (finding,) = done.findings
    assert (finding.kind, done.failed) == (kind, failed)
    assert finding.severity != "note" and words in finding.message
    assert text[: text.index("// <")].count("\n") + 1 in finding.lines


def test_a_misaligned_access(run):
    (finding,) = run(f"{START}wide<<<1, 1>>>(managed);}}").findings
    assert (finding.kind, finding.lines) == ("misaligned-access", [6])


def test_the_near_misses_are_quiet(run):
    done = run(f"""{START}
        cudaMemcpy(d, heap, bytes / 4, {UP});
        cudaMemcpy(d, stack, sizeof(stack), {UP});
        fill<<<1, n / 2>>>(managed);
        managed[n - 1] = 2; // the kernel leaves this alone
        say<<<1, 1>>>();
        cudaMemcpy(heap, d, bytes, {DOWN});
        {ASYNC}
        cudaStreamSynchronize(stream);
        printf("%g %g", managed[0], pinned[0]);
        fill<<<1, 1>>>(pinned);
        while (!*(volatile float *)pinned) {{}} // a flag may be polled
        cudaFree(d), cudaFree(0), cudaFreeHost(pinned);
    }}""")
    assert (done.stdout, done.findings, done.status) == ("hello\n1 0", (), 0)


@pytest.mark.parametrize(("status", "severity"), [(0, "note"), (1, "warning")])
def test_a_failure_that_is_checked_matters_only_if_the_program_gives_up(run, status, severity):
    done = run(f"{START}fill<<<1, 2048>>>(d); if (cudaGetLastError()) return {status}; }}")
    assert [finding.severity for finding in done.findings] == [severity]
    assert "never checks" not in done.findings[0].message


def test_poison_in_the_output_is_explained(capsys):
    code = f'fill<<<1, 4>>>(d); cudaMemcpy(heap, d, bytes, {DOWN}); printf("%f", heap[argc]); }}'
    module = lab.cpp.compile(START + code)
    module.run()
    assert capsys.readouterr() == ("1.000000", "")
    module.run("a", "b", "c")
    assert "112 of the 128 bytes that are copied from `d` were never" in capsys.readouterr().err


def test_each_gpu_has_its_own_memory(run):
    lab.use_device("h100", count=2)
    launch = "fill<<<1, n>>>(d); cudaDeviceSynchronize();"
    (finding,) = run(f"{START}cudaSetDevice(1); {launch} }}").findings
    assert finding.kind == "other-device" and "cudaSetDevice(0)" in finding.help
    done = run(f"""{START}int count; cudaGetDeviceCount(&count);
        cudaSetDevice(1); cudaDeviceEnablePeerAccess(0, 0); {launch}
        float *there; cudaMalloc(&there, bytes); cudaMemcpyPeer(there, 1, d, 0, bytes);
        cudaMemcpy(heap, there, bytes, {DOWN}); printf("%d %g", count, heap[31]); }}""")
    assert (done.stdout, done.findings) == ("2 1", ())


@pytest.mark.parametrize(
    ("statement", "error"),
    [("asserted[32] = 1", "cudaErrorIllegalAddress"), ("assert(!asserted)", "cudaErrorAssert")],
)
def test_the_error_follows_from_the_cause_and_not_from_a_name(run, statement, error):
    done = run(f"""#include <assert.h>
        __global__ void k(float *asserted) {{ {statement}; }}
        int main() {{
            float *asserted; cudaMalloc(&asserted, 128); k<<<1, 1>>>(asserted);
            printf("%s", cudaGetErrorName(cudaDeviceSynchronize()));
        }}""")
    assert "asserted" in done.findings[0].headline
    assert done.stdout == error


@pytest.mark.parametrize(
    ("shape", "advice"),
    [
        ("0, n", "`(n + threads - 1) / threads`"),
        ("1, 2048", "256 or dim3(16, 16)"),
        ("1, n, 60000", "smaller tiles, or ask for more with `cudaFuncSetAttribute`"),
        ("1, n, 600000", "use smaller tiles"),
    ],
)
def test_a_refused_launch_is_advised_in_cpp(run, shape, advice):
    (finding,) = run(f"{START}fill<<<{shape}>>>(d); }}").findings
    assert finding.help.endswith(advice)
