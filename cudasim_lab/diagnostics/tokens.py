"""C++ source as tokens, so that nothing mistakes a comment or a literal for code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# A backslash at the end of a line continues a comment or a literal.
_TOKEN = re.compile(
    r"""
      (?P<comment> //(?:\\\n|.)* | /\*[\s\S]*?\*/ )
    | (?P<literal> (?:u8|[uUL])? (?:
          R"(?P<delimiter>[^\s()\\]{0,16})\( [\s\S]*? \)(?P=delimiter)"
        | "(?:\\[\s\S]|[^"\\\n])*"
        | '(?:\\[\s\S]|[^'\\\n])+'
      ))
    | (?P<number> \.?\d (?:[eEpP][-+]|'?\w|\.)* )
    | (?P<name> \w+ )
    | (?P<mark> \S )
    """,
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: str  # "comment", "literal", "number", "name", or "mark" for any other one character
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokens(text: str) -> Iterator[Token]:
    return (
        Token(match.lastgroup or "", match[0], match.start()) for match in _TOKEN.finditer(text)
    )


def blanked(text: str, *kinds: str) -> str:
    """With spaces in place of the tokens of these kinds. All else keeps its line and column."""

    def blank(match: re.Match[str]) -> str:
        return re.sub(r".", " ", match[0]) if match.lastgroup in kinds else match[0]

    return _TOKEN.sub(blank, text)


def code_only(text: str) -> str:
    return blanked(text, "comment", "literal")


def call_arguments(text: str) -> list[str]:
    """Those of the call that `text` starts with, each on one line. None, if it is no call."""
    code = (token for token in tokens(text) if token.kind != "comment")
    name, opening = next(code, None), next(code, None)
    if not name or not opening or opening.text != "(":
        return []
    found, depth, end = [""], 0, opening.end
    for token in code:
        if not depth and token.text == ")":
            return [argument.strip() for argument in found if argument]
        depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
        if not depth and token.text == ",":
            found.append("")
        else:
            found[-1] += " " * (token.start > end) + token.text
        end = token.end
    return []
