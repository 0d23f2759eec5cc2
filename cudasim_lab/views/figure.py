"""A matplotlib figure that displays without pyplot, and whose text is its key figures."""

import io
from typing import Self

import matplotlib.figure
from matplotlib.text import Text

from . import sketch as s

_DPI = 100


def literal(text: str) -> str:
    """matplotlib would take what stands between dollar signs as mathematics."""
    return text.replace("$", r"\$")


class Figure(matplotlib.figure.Figure):
    _text = ""

    def __init__(self, height: float) -> None:
        super().__init__((s.WIDTH / _DPI, height), _DPI, facecolor=s.PAPER, layout="constrained")

    def finished(self, text: str) -> Self:
        self._text = text
        for axes in self.axes:
            axes.spines[["top", "right"]].set_visible(False)
            axes.spines[:].set_color(s.RULE)
            axes.tick_params(which="both", color=s.RULE, labelsize=9)
        for label in self.findobj(Text):
            label.set_fontsize(9)
        return self

    def __repr__(self) -> str:
        return self._text

    __str__ = __repr__

    def _ipython_display_(self) -> None:
        from IPython.display import display

        # By this name, jupyterlab/static/extension.js knows that a dark theme may invert it.
        signed = {"Software": "cudasim-lab"}
        self.savefig(file := io.BytesIO(), format="png", dpi=1.5 * _DPI, metadata=signed)
        still = {"text/plain": self._text, "image/png": file.getvalue()}
        display(still, raw=True, metadata={"image/png": {"width": s.WIDTH, "alt": self._text}})
