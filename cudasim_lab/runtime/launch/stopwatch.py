"""Tells a program that times a launch by the host's clock that it is timing the simulator."""

import ast
import datetime
import inspect
import linecache
import sys
import textwrap
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from ...diagnostics import is_users_file, progress

_CLOCKS = [
    getattr(time, name + unit)
    for name in ("time", "perf_counter", "monotonic", "process_time")
    for unit in ("", "_ns")
]
_CLOCKS += [datetime.datetime.now]
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
# By module and function, what times whatever it calls.
_TIMERS = {
    ("timeit", "timeit"): "`timeit`",
    ("IPython.core.magics.execution", "timeit"): "`%timeit`",
    ("IPython.core.magics.execution", "time"): "`%time`",
}
_TIMER_NAMES = {name for _, name in _TIMERS}
_REMEMBERED = 4096


class Stopwatch:
    """It speaks once in a script, or in a notebook's session."""

    def __init__(self) -> None:
        self.has_told = False
        self._untimed: dict[tuple[int, int], CodeType] = {}  # holding the code keeps its id its own

    def tell(self, clock: str, language: str) -> None:
        if self.has_told:
            return
        self.has_told = True
        events = "`cudaEventElapsedTime`" if language == "cpp" else "`cuda.event()`"
        _note_when_idle(
            f"note: {clock} is timing the simulator here, and not a GPU: a kernel that is faster "
            "on a GPU can be slower to simulate\n"
            f"help: for an estimate of the GPU's time, use events ({events}) or "
            "`cudasim-lab run --profile`"
        )

    def check_caller(self) -> None:
        """Call this as Python launches a kernel."""
        frame: FrameType | None = None if self.has_told else sys._getframe(1)
        while frame:
            if (place := (id(frame.f_code), frame.f_lasti)) not in self._untimed:
                if clock := _timer_in(frame):
                    return self.tell(clock, "python")
                if len(self._untimed) > _REMEMBERED:
                    self._untimed.clear()
                self._untimed[place] = frame.f_code
            frame = frame.f_back


def _note_when_idle(text: str) -> None:
    """A notebook's note is slow to show, and would be timed too, so it waits for the cell's end."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None or not hasattr(shell, "kernel"):
        return progress.note(text)

    def show(result: object) -> None:
        shell.events.unregister("post_run_cell", show)
        progress.note(text)

    shell.events.register("post_run_cell", show)


def _timer_in(frame: FrameType) -> str:
    code, line = frame.f_code, frame.f_lineno or 0
    if code.co_name in _TIMER_NAMES and (
        timer := _TIMERS.get((frame.f_globals.get("__name__", ""), code.co_name))
    ):
        return timer
    if not is_users_file(code.co_filename):
        return ""
    scope = _parse("".join(linecache.getlines(code.co_filename)))
    # Asking a frame for its locals would keep their arrays alive, so its imports stand in.
    names = _imported(scope) | frame.f_globals
    while inner := next((x for x in _within(scope) if _is_scope_of(x, line, code)), None):
        scope = inner
    return "the host's clock" if _is_timed(scope, line, names) else ""


@lru_cache(maxsize=8)
def _parse(text: str) -> ast.AST:
    try:
        with warnings.catch_warnings(action="ignore"):  # Python has given them once already
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


@lru_cache(maxsize=8)
def _imported(tree: ast.AST) -> dict[str, Any]:
    names: dict[str, Any] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {x.asname or x.name: sys.modules.get(x.name) for x in node.names}
        elif isinstance(node, ast.ImportFrom) and (module := sys.modules.get(node.module or "")):
            names |= {x.asname or x.name: vars(module).get(x.name) for x in node.names}
    return names


def _within(scope: ast.AST) -> Iterator[ast.AST]:
    """Its own nodes, and none from inside the functions that it defines."""
    for node in ast.iter_child_nodes(scope):
        yield node
        if not isinstance(node, _SCOPES):
            yield from _within(node)


def _holds(node: Any, line: int) -> bool:
    return bool(node.lineno <= line <= node.end_lineno)


def _is_scope_of(node: ast.AST, line: int, code: CodeType) -> bool:
    return isinstance(node, _SCOPES[:3]) and code.co_name != "<module>" and _holds(node, line)


def _is_timed(scope: ast.AST, line: int, names: dict[str, Any]) -> bool:
    """Whether a reading from before `line` is subtracted from one that is taken after it."""
    nodes = list(_within(scope))
    readings = sorted(
        (node.lineno, ast.unparse(node.targets[0]))
        for node in nodes
        if isinstance(node, ast.Assign) and _reads_clock(node.value, names)
    )

    def when(value: ast.expr) -> int | None:
        if _reads_clock(value, names):
            return value.lineno
        same = (at for at, name in readings if at <= value.lineno and name == ast.unparse(value))
        return max(same, default=None)

    for node in nodes:
        match node:
            case ast.BinOp(left=end, op=ast.Sub(), right=start) if node.lineno >= line:
                first, last = when(start), when(end)
                if first and last and first <= line <= last:
                    return True
            case ast.With(items=items) if _holds(node, line):
                if any(_is_timer(item.context_expr, names) for item in items):
                    return True
    return False


def _look_up(node: ast.expr, names: dict[str, Any]) -> Any:
    """What a name such as `time.perf_counter` holds. None of the user's code is run."""
    if isinstance(node, ast.Attribute):
        owner = _look_up(node.value, names)
        if owner is datetime.datetime:
            return getattr(owner, node.attr, None)
        return vars(owner).get(node.attr) if isinstance(owner, ModuleType) else None
    return names.get(node.id) if isinstance(node, ast.Name) else None


def _own_code(thing: Any) -> tuple[list[ast.AST], dict[str, Any]]:
    """The nodes of a function of the user's, and its globals."""
    function = inspect.unwrap(thing) if isinstance(thing, FunctionType) else None
    if isinstance(function, FunctionType) and is_users_file(function.__code__.co_filename):
        with suppress(OSError):
            tree = _parse(textwrap.dedent(inspect.getsource(function)))
            return list(ast.walk(tree)), function.__globals__
    return [], {}


def _calls_clock(node: ast.AST, names: dict[str, Any]) -> bool:
    called = _look_up(node.func, names) if isinstance(node, ast.Call) else None
    return isinstance(called, BuiltinFunctionType) and called in _CLOCKS


def _reads_clock(node: ast.AST, names: dict[str, Any]) -> bool:
    """Directly or through a function that returns a reading, and perhaps in other units."""
    match node:
        case ast.BinOp(left=left, op=ast.Mult() | ast.Div(), right=right):
            return _reads_clock(left, names) or _reads_clock(right, names)
        case ast.Call(func=function, args=[]) if not _calls_clock(node, names):
            nodes, scope = _own_code(_look_up(function, names))
            results = (x.value for x in nodes if isinstance(x, ast.Return) and x.value)
            return any(_calls_clock(result, scope) for result in results)
    return _calls_clock(node, names)


def _is_timer(manager: ast.expr, names: dict[str, Any]) -> bool:
    """Whether a `with` reads the clock on its way in, and again on its way out."""
    thing = _look_up(manager.func if isinstance(manager, ast.Call) else manager, names)
    members = vars(thing if isinstance(thing, type) else type(thing))
    parts = map(_own_code, (thing, members.get("__enter__"), members.get("__exit__")))
    return sum(_calls_clock(node, scope) for nodes, scope in parts for node in nodes) >= 2


stopwatch = Stopwatch()
