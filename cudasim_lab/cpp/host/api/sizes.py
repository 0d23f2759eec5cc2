"""Sizes that CUDA accepts, but that cannot be what the program means."""

import re
from functools import lru_cache

from ....diagnostics.tokens import code_only
from .allocations import Block
from .session import Session

_SIZEOF = r"sizeof ?(?:\([^;()]*\)|\*?\w+)"
_LARGEST_ELEMENT = 256
_SIZED = ("cudaMemcpy", "cudaMemset", "cudaMemcpyToSymbol", "cudaMemcpyFromSymbol")


def check_size(s: Session, blocks: list[Block], host_room: int, nbytes: int) -> None:
    """For a copy or a fill from the start of `blocks`. `host_room` is -1 if it is not known."""
    name = s.call_name.removesuffix("Async")
    written = s.site.arguments_of(name) if name in _SIZED else []
    if len(written) < 3 or not blocks or not s.site.span:
        return
    size, whole = written[2], min(block.size for block in blocks)
    done, what = ("set", "fill") if name == "cudaMemset" else ("copied", "copy")
    measured = re.fullmatch(r"sizeof\W*(\w+)\)?", size)
    if measured and measured[1] in written[:2] and nbytes == 8 < whole and host_room != 8:
        headline = f"only 8 of {whole:,} bytes are {done}: `{size}` is a pointer's size"
        advice = "give the size of what it points at: `n * sizeof(float)`"
        s.problems.explain(s.site, "copy-size", "warning", headline, advice)
        return

    element, rest = divmod(whole, nbytes)
    if rest or not 1 < element <= _LARGEST_ELEMENT or "sizeof" in size:
        return
    code = _on_one_line(s.site.span.source.lines)
    is_plain = host_room == whole and element in (4, 8) and not _may_be_bytes(size, code)
    if _counts_elements(size, code) or (is_plain and not re.search(r"[+\[]", "".join(written[:2]))):
        factor = f"({size})" if re.search(r"[-+?<]", size.replace("->", "")) else size
        s.problems.explain(
            s.site,
            "copy-size",
            "warning",
            f"only {nbytes:,} bytes are {done}, of an array that has {whole:,}",
            f"a {what}'s size counts bytes and not elements: `{factor} * sizeof(...)`",
        )


@lru_cache(maxsize=4)
def _on_one_line(lines: tuple[str, ...]) -> str:
    """A directive gets a semicolon to end it."""
    return " ".join(re.sub(r"(?m)^\s*#.*", r"\g<0>;", code_only("\n".join(lines))).split())


def _definitions(name: str, code: str) -> list[str]:
    return re.findall(rf"(?:\b{name} ?=(?!=)|# ?define {name}\b) ?([^;,]+)", code)


@lru_cache(maxsize=256)
def _counts_elements(size: str, code: str) -> bool:
    """Whether the program itself multiplies this very expression by an element's size."""
    if size.isdigit() or any("sizeof" in x for x in _values(size, code)):
        return False
    pattern = r"\(?" + " ?".join(map(re.escape, re.findall(r"\w+|\S", size))) + r"\)?"
    before, after = rf"[(,=] ?{pattern} ?\* ?{_SIZEOF} ?[),;]", rf"{_SIZEOF} ?\* ?{pattern} ?[),;]"
    return bool(re.search(f"{before}|{after}", code))


def _values(size: str, code: str) -> list[str]:
    """The expression, and what each variable in it is set to, and so on."""
    found = [size]
    seen: set[str] = set()
    for text in found:
        for name in set(re.findall(r"\b[A-Za-z_]\w*", text)) - seen:
            seen.add(name)
            found += _definitions(name, code)
    return found


@lru_cache(maxsize=256)
def _may_be_bytes(size: str, code: str) -> bool:
    """A name such as `size` says nothing where its value can be seen."""
    values = _values(size, code)
    if len(values) == 1 and re.search(r"(?i)size(?!\(\))|byte", size):
        return True
    return any(re.search(r"(?i)sizeof|byte|[/+\[]|>>|\* ?[48]\b|\b[48] ?\*", x) for x in values)
