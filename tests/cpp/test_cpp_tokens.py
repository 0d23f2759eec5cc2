"""Comments and literals are told from code, and respelling leaves them alone."""

import pytest

from cudasim_lab.cpp.compiler.dialect import respelled
from cudasim_lab.diagnostics.tokens import call_arguments, tokens

RESPELLED = 'k << <1, {2, 2} >> >(); asm(X "%tid" : );\n#pragma comment(lib, m)\n'


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("1'000 + 0x1'f'f", "number mark number"),
        ('R"x(a")" \n // )x" b', "literal name"),
        ("'\"' a '\\'' u8\"\\\"\"", "literal name literal literal"),
        ('// a \\\n b\nc /* " */ 1e-3f', "comment name comment number"),
        ('FOUR"(" x', "name literal name"),
        ("#error don't\nx", "mark name name mark name name"),
    ],
)
def test_tokens(text, kinds):
    assert [token.kind for token in tokens(text)] == kinds.split()


@pytest.mark.parametrize(
    "text",
    [
        f'auto s = R"({RESPELLED})";',
        f"/* {RESPELLED} */",
        'puts("#pragma comment(lib, m)");',
        'k<<<size("a, {b"), 1>>>();',
    ],
)
def test_only_code_is_respelled(text):
    plain = respelled(RESPELLED)
    assert plain == 'k <<< 1, dim3{2, 2} >>> (); asm(X "%%tid" : );\n\n'
    assert respelled(f"n = 1'0; {text} {RESPELLED}") == f"n = 1'0; {text} {plain}"


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ('f(a, // one, two\n  g(b, ",)")  *\n c[1]); h(d)', ["a", 'g(b, ",)") * c[1]']),
        ("f()", []),
        ("f(a, b", []),
        ("f[a]", []),
    ],
)
def test_a_calls_arguments(text, arguments):
    assert call_arguments(text) == arguments


def test_a_repair_passes_over_a_literal(run):
    done = run("""int main(int n, char **) {
        const char *s = "a[n] = {1}"; int a[n] = {7}; printf("%s %d", s, a[0]); }""")
    assert done.stdout == "a[n] = {1} 7"


def test_a_copy_on_two_lines_is_checked_as_one_on_one(run):
    done = run("""int main() {
        int n = 32; float *h = new float[n](), *d; cudaMalloc(&d, 4 * n);
        cudaMemcpy(d, h,
                   n, cudaMemcpyHostToDevice); }""")
    assert [finding.kind for finding in done.findings] == ["copy-size"]
