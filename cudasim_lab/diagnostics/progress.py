"""A progress bar for long waits: a widget in a notebook, a line in a terminal, and else nothing."""

import html
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

_WIDGET = "application/vnd.jupyter.widget-view+json"
_follower: ContextVar[Callable[[float], None] | None] = ContextVar("follower", default=None)


@contextmanager
def followed_by(follower: Callable[[float], None]) -> Iterator[None]:
    """Pass on every update of a `Progress` that is made inside the `with`."""
    token = _follower.set(follower)
    try:
        yield
    finally:
        _follower.reset(token)


def note(text: str) -> None:
    """Say something about the wait, which stays once it is over."""
    if _in_notebook():
        import ipywidgets

        style = "white-space: pre-wrap; word-break: normal; line-height: 1.4"
        _display(ipywidgets.HTML(f'<pre style="{style}">{html.escape(text)}</pre>'))
    else:
        sys.stdout.flush()
        print(text, file=sys.stderr, flush=True)


def _in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def _display(widget: Any) -> Any:
    from IPython.display import display

    # With no text/plain beside it, nbval does not compare this output.
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    return display({_WIDGET: view}, raw=True, display_id=True)


class Progress:
    """Shows itself only once the wait has lasted `delay` seconds, and leaves nothing behind."""

    def __init__(self, text: str, delay: float = 1.0) -> None:
        self._text = text
        self._follower = _follower.get()
        self._due = time.monotonic() + delay
        self._bar: _NotebookBar | _TerminalBar | None = None

    def __enter__(self) -> Self:
        return self

    def update(self, fraction: float) -> None:
        if self._follower:
            self._follower(fraction)
        if (now := time.monotonic()) < self._due:
            return
        self._due = now + 0.2
        if self._bar is None:
            self._bar = (_NotebookBar if _in_notebook() else _TerminalBar)(self._text)
        self._bar.show(fraction)

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            self._bar.close()


class _NotebookBar:
    def __init__(self, text: str) -> None:
        import ipywidgets

        self._bar = ipywidgets.FloatProgress(max=1)
        self._label = ipywidgets.Label(text)
        self._box = ipywidgets.HBox([self._bar, self._label])
        self._output = _display(self._box)

    def show(self, fraction: float) -> None:
        self._bar.value = fraction

    def close(self) -> None:
        self._output.update({}, raw=True)
        for widget in (self._box, self._bar, self._label):
            widget.close()


class _TerminalBar:
    def __init__(self, text: str) -> None:
        from rich import console, progress

        stderr = console.Console(stderr=True)
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            console=stderr,
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task(text, total=1)
        if stderr.is_terminal:
            self._bar.live.start()

    def show(self, fraction: float) -> None:
        self._bar.update(self._task, completed=fraction)

    def close(self) -> None:
        self._bar.live.stop()
