"""A notebook cell as IPython should see it."""

import re

_ABOVE = re.compile(r"(?:\s|#.*\n|//.*\n|/\*(?:(?!\*/)[\s\S])*\*/)*+(?=%%cuda(?!\S))")
_PYTHON_COMMENT = re.compile(r"\s*#(?!(?:include|define|pragma|undef)\b)")


def cuda_magic_first(lines: list[str]) -> list[str]:
    """Move `%%cuda` above any comments and blank lines, so that the code keeps its line numbers.

    IPython takes a cell magic only from the first line, and drops the blank lines before it.
    """
    if not (above := _ABOVE.match("".join(lines))):
        return lines
    count = above[0].count("\n")
    magic = lines[count][lines[count].index("%%cuda") :].rstrip("\r\n") + "\n"
    moved = ["\n" if _PYTHON_COMMENT.match(line) else line for line in lines[:count]]
    return [magic, *moved, *lines[count + 1 :]] if count else lines
