"""The HTML of verdicts, feedback and summaries. Whatever a student wrote is escaped."""

import re
import sys
from functools import cache
from itertools import groupby
from typing import Any, TypeVar

Shown = TypeVar("Shown")

# A quoted line or its carets, as we show them and as Python shows a syntax error's.
_CODE = re.compile(r" *\d* \||    ")


@cache
def _environment() -> Any:
    import jinja2  # only now, since most processes that grade never draw anything

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"runs": _runs, "passages": _passages, "number": "{:g}".format}
    return environment


def _runs(row: str) -> list[tuple[str, int, int]]:
    """Each stretch of one mark in a row of a picture: the mark, its start and its length."""
    return [(run[1], run.start(), len(run[0])) for run in re.finditer(r"(.)\1*", row)]


def _passages(text: str) -> list[tuple[bool, str]]:
    """Each stretch of quoted code or of sentences, and whether it is code."""
    stretches = groupby(text.split("\n"), lambda line: bool(_CODE.match(line)))
    return [(is_code, "\n".join(lines)) for is_code, lines in stretches]


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def show_outside_a_notebook(value: Shown) -> Shown:
    """A notebook shows a cell's value by itself."""
    if "IPython" not in sys.modules or sys.modules["IPython"].get_ipython() is None:
        print(value)
    return value
