"""Respells what nvcc accepts and clang does not. Every line keeps its number."""

import re
from collections.abc import Callable

from ...diagnostics import Finding

NOT_CODE = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""")
_LAUNCH = re.compile(r"(?<!<)(<\s*<\s*<)(?!<)([^;]*?)(>\s*>\s*>)(?=\s*\()")
_ASM = re.compile(r"\b_*asm_*\s*(?:_*volatile_*\s*)?\(([^:;]*):")
# Visual Studio's way to name a library, which clang would send the linker to look for.
_LINKER_PRAGMA = re.compile(r"#[ \t]*pragma[ \t]+comment[ \t]*\([ \t]*lib\b[^)\n]*\)")
_BRACES = r"\{(?:[^{};]|\{[^{};]*\})*\}"


def code_only(text: str) -> str:
    """The text with its comments and literals blanked."""
    return NOT_CODE.sub(lambda match: re.sub(r".", " ", match[0]), text)


def respelled(text: str) -> str:
    return _plain_launches(_escaped_registers(_LINKER_PRAGMA.sub("", text)))


def _escaped_registers(text: str) -> str:
    """In `asm` with operands, clang wants two % before a register's name. `%k0` is x86's.

    >>> _escaped_registers('asm("mov.u32 %0, %laneid;" : "=r"(i)); asm("mov.u32 %r, 1;");')
    'asm("mov.u32 %0, %%laneid;" : "=r"(i)); asm("mov.u32 %r, 1;");'
    """
    for match in reversed(list(_ASM.finditer(code_only(text)))):
        start, end = match.span(1)
        escaped = re.sub(r"(?<!%)%(?=[A-Za-z_])(?![bkqw]\d)", "%%", text[start:end])
        text = text[:start] + escaped + text[end:]
    return text


def _plain_launches(text: str) -> str:
    """Visual Studio spaces a launch out as `k << <1, 1 >> >()`, and some give sizes in braces.

    >>> _plain_launches("k << <1, {2, 2} >> >(x); // k << <1, 1 >> >(x);")
    'k <<< 1, dim3{2, 2} >>> (x); // k << <1, 1 >> >(x);'
    """
    code = code_only(text)
    for match in reversed(list(_LAUNCH.finditer(code))):
        if not code[: match.start()].rstrip().endswith("operator"):
            opening, closing = (match[k][0] * 3 + re.sub(r"[<>]", "", match[k]) for k in (1, 3))
            sizes = re.sub(r"(^\s*|,\s*)\{", r"\1dim3{", text[match.start(2) : match.end(2)])
            text = text[: match.start()] + opening + sizes + closing + text[match.end() :]
    return text


# These are told from valid code only by clang's complaint. Each is given the text up to the start
# of the line that was complained of, and the text from there on.


def _main(before: str, rest: str) -> str:
    return before + re.sub(r"^(\s*)(?:void\s+)?main\b", r"\1int  main", rest)


def _unroll(before: str, rest: str) -> str:
    return re.sub(r"#\s*pragma\s+unroll.*(\s*)\Z", r"\1", before) + rest


def _variable_length_array(before: str, rest: str) -> str:
    """A further declarator fills the array, since a statement could not come before a comma."""

    def fill(match: re.Match[str]) -> str:
        name, sizes, values = match.groups()
        if re.fullmatch(r"[\s{}]*(?:0\.?0*f?|false)?[\s{}]*", values):
            values = "{}" + "\n" * values.count("\n")
        first = name + "[0]" * len(re.findall(r"\]\s*\[|\]\s*$", sizes))
        filling = f"__cudasim::fill(&{first}, sizeof {name}, {values})"
        return f"{name}{sizes}, *__{name} = {filling}"

    pattern = rf"(\w+)((?:\s*\[[^\]=]*[A-Za-z_][^\]=]*\])(?:\s*\[[^\]=]*\])*\s*)=(\s*{_BRACES})"
    return before + re.sub(pattern, fill, rest, count=1)


def _shared_object(before: str, rest: str) -> str:
    """nvcc never runs the constructor of a `__shared__` object."""
    pattern = r"^(.*?)__shared__\s+([\w:<>, ]+?)\s+(\w+)((?:\[[^\]]+\])*)\s*;"
    unmade = r"\1__shared__ __cudasim::Unmade<\2\4> __\3; auto &\3 = __\3.object;"
    return before + re.sub(pattern, unmade, rest)


_REPAIRS: dict[str, Callable[[str, str], str]] = {
    "`main` must return `int`": _main,
    "a type specifier is required": _main,
    "expected a for, while, or do-while loop to follow": _unroll,
    "variable-sized object may not be initialized": _variable_length_array,
    "initialization is not supported for __shared__": _shared_object,
}


def repaired(text: str, errors: list[Finding]) -> str:
    for error in errors:
        for headline, repair in _REPAIRS.items():
            if error.headline.startswith(headline):
                lines, line = text.split("\n"), error.labels[0].span.line - 1
                before = "".join(f"{row}\n" for row in lines[:line])
                text = repair(before, "\n".join(lines[line:]))
    return text
