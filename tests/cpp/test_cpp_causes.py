"""A C++ program's mistake is told once, on its own line."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from IPython.core.inputtransformer2 import TransformerManager

import cudasim_lab as lab
from cudasim_lab.cell_text import cuda_magic_first
from cudasim_lab.cpp import magic

SIZES = """\
#define CHECK(call) if (call) return 1
struct P { float x, y, z; };
int main() {
    int size = 32, w = 4, h = 8, half = size * sizeof(float) / 2;
    size_t part = size * sizeof(float) / 4, bytes = 32;
    float *a = new float[size](), *d, *e, *pinned;
    P *p, q[32] = {};
    cudaMalloc(&d, size * sizeof(float)), cudaMalloc(&e, sizeof(float) * w * h);
    cudaMalloc(&p, size * sizeof(P)), cudaMallocHost(&pinned, 128);
    cudaMemcpy(d, a, size, cudaMemcpyHostToDevice); // <
    cudaMemcpy(d, a, half, cudaMemcpyHostToDevice);
    CHECK(cudaMemcpy(e, a, // <
                     w * h, cudaMemcpyHostToDevice));
    cudaMemcpy(d, a, part, cudaMemcpyHostToDevice);
    cudaMemcpy(p, q, size, cudaMemcpyHostToDevice); // <
    cudaMemcpy(d, a, bytes, cudaMemcpyHostToDevice);
    cudaMemcpyAsync(d, pinned, size, cudaMemcpyHostToDevice); // <
    cudaMemcpy(d, a, sizeof(float), cudaMemcpyHostToDevice);
}"""


def test_a_count_of_elements_is_found_however_it_is_written_and_told_once(run):
    (finding,) = run(SIZES).findings
    assert (finding.kind, finding.lines) == ("copy-size", [10])
    assert finding.notes == ("the same happens on lines 12, 15 and 17",)


def test_a_fill_counts_bytes_too(run):
    code = "int main() { int n = 8, *d; cudaMalloc(&d, n * sizeof(int)); cudaMemset(d, 0, n); }"
    (finding,) = run(code).findings
    assert "only 8 bytes are set" in finding.headline


@pytest.mark.parametrize(
    "loop",
    [
        "while (gap < 64) {\n gap *= 2;\n}",
        "while (true) {\n x[1] += gap;\n}",
        "while (1)\n x[1]++;",
        "for (;;) {\n if (gap) break;\n}",
        "while (!*(volatile int *)x) {}",
        "while (1) {}",
        "while (1) {\n for (int j = 0; j < 3; j++)\n x[j]++;\n}",
    ],
)
def test_an_endless_loop_is_blamed_on_its_own_line(run, loop):
    lab.limits.steps = 100_000
    (finding,) = run(f"""__global__ void spin(int *x) {{
        int gap = x[0];
        {loop}
        x[2] = gap;
    }}
    int main() {{ int *x; cudaMalloc(&x, 12); cudaMemset(x, 0, 12);
        spin<<<1, 1>>>(x); }}""").findings
    assert finding.lines in ([3], [4] * ("break" in loop))


def test_a_poisoned_index_is_traced_and_still_fails_as_a_bad_address(run):
    done = run("""__global__ void scatter(int *x, int *to) {
        int k = to[threadIdx.x];
        x[k] = 1;
    }
    int main() {
        int *x, *to;
        cudaMalloc(&x, 128), cudaMalloc(&to, 128);
        scatter<<<1, 32>>>(x, to);
        return cudaDeviceSynchronize() == cudaErrorIllegalAddress;
    }""")
    assert [(f.kind, f.lines) for f in done.findings] == [("uninitialized-read", [2, 3])]
    assert done.status == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_stopping_a_program_shows_its_line(tmp_path):
    code = 'int main() {\n  int k = 0;\n  puts("in");\n  while (k < 9) k *= 2;\n}'
    (path := tmp_path / "spin.cu").write_text(code, "utf-8")
    command = [sys.executable, "-m", "cudasim_lab", "run", path]
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert "4 | while (k < 9)" in said and "Traceback" not in said
    assert process.returncode == 130


@pytest.mark.parametrize("above", ["\n\n", "# a note\n\n", "// a note\n \n", "/* a\nnote */\n"])
def test_lines_above_the_magic_keep_the_numbering(above):
    lines = cuda_magic_first(f"{above}%%cuda --ptx\nint x = y;\n".splitlines(keepends=True))

    class Shell:
        def run_cell_magic(self, name, line, cell):
            assert (name, line) == ("cuda", "--ptx")
            magic.define(line, cell, {})

    with pytest.raises(lab.CompileError) as error:
        exec(TransformerManager().transform_cell("".join(lines)), {"get_ipython": Shell})
    assert error.value.findings[0].lines == [4]


def test_a_union_or_a_bit_field_takes_bytes_and_refuses_a_tuple():
    module = lab.cpp.compile("""
        union U { int i; float f; };
        struct B { int low : 4, high : 4; int whole; };
        struct A { int whole; union { int i; float f; }; };
        __global__ void u(U v, int *out) { *out = v.i; }
        __global__ void b(B v, int *out) { *out = v.high; }
        __global__ void a(A v, int *out) { *out = v.i; }""")
    out = np.zeros(1, np.int32)
    for name, words in {"u": [7], "b": [0x70, 0], "a": [0, 7]}.items():
        for value in ((7,), (7, 7)):
            with pytest.raises(TypeError, match="union or a bit field"):
                module[name][1, 1](value, out)
        out[0] = 0
        module[name][1, 1](np.int32(words), out)
        assert out[0] == 7


def test_ipython_takes_a_comment_above_the_magic(python):
    done = python(
        script="""
        from IPython import InteractiveShell
        shell = InteractiveShell.instance()
        shell.run_cell("import cudasim_lab")
        shell.run_cell('# mine\\n\\n%%cuda\\nint main() { printf("line %d", __LINE__); }')
        """,
        IPYTHONDIR=".",
    )
    assert done.stdout == "line 4"
