"""What can be told from a function's syntax alone: its names, their lives, and its constants."""

import ast
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

from .source import FunctionNode

Names = frozenset[str]
SUBJECT = "match subject"  # a variable that no user can name
_SCOPES = (FunctionNode, ast.ClassDef, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_STORING = (ast.Assign, ast.AnnAssign, ast.NamedExpr, ast.Expr)


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """`node` and what is in it, but for the insides of nested scopes."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)


def _read(node: ast.AST) -> Names:
    names = set()
    for part in ast.walk(node):
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load):
            names.add(part.id)
        elif isinstance(part, ast.AugAssign) and isinstance(part.target, ast.Name):
            names.add(part.target.id)
    return frozenset(names)


def assigned(*nodes: ast.AST) -> Names:
    names = set()
    for part in (part for node in nodes for part in _own_nodes(node)):
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load):
            names.add(part.id)
        elif isinstance(part, ast.FunctionDef | ast.MatchAs) and part.name:
            names.add(part.name)
    return frozenset(names)


def _declared(parts: Iterable[ast.AST], kind: type[ast.Global | ast.Nonlocal]) -> Names:
    return frozenset(name for part in parts if isinstance(part, kind) for name in part.names)


def _set_by(end: FunctionNode, parts: Iterable[ast.AST]) -> Names:
    """The names that the source has bound when it reaches `end`, and that function's own."""
    binding = (x for x in parts if isinstance(x, ast.Name | ast.FunctionDef | ast.MatchAs))
    place = end.lineno, end.col_offset
    return assigned(*(x for x in binding if (x.lineno, x.col_offset) <= place))


def _read_before_a_change(parts: Sequence[ast.AST]) -> set[ast.AST]:
    """The `n` of `n + bump()`, where `bump` declares it `nonlocal`. Numba reads it too late."""
    changes = {
        part.name: _declared(ast.walk(part), ast.Nonlocal)
        for part in parts
        if isinstance(part, ast.FunctionDef)
    }
    if not any(changes.values()):
        return set()
    operations = (ast.BinOp, ast.Compare, ast.AugAssign, ast.Call, ast.Tuple)
    return {
        first
        for part in parts
        if isinstance(part, operations)
        for first, later in combinations(ast.iter_child_nodes(part), 2)
        for function in ast.walk(later)
        if isinstance(first, ast.Name) and isinstance(function, ast.Name)
        if first.id in changes.get(function.id, ())
    }


class Analysis:
    """A variable is live where some path goes on to read it. Only live ones need a common type."""

    def __init__(self, node: FunctionNode) -> None:
        self.body: list[ast.stmt] = (
            [ast.copy_location(ast.Return(node.body), node.body)]
            if isinstance(node, ast.Lambda)
            else node.body
        )
        parts = [part for statement in self.body for part in _own_nodes(statement)]
        self.outer = _declared(parts, ast.Global) | _declared(parts, ast.Nonlocal)
        self.nonlocals = _declared(parts, ast.Nonlocal)
        parameters = {part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)}
        self.locals = (assigned(*self.body) | parameters | {SUBJECT}) - self.outer
        self.unchanged_parameters = parameters - assigned(*self.body)
        free = {x: Analysis(x).free for x in parts if isinstance(x, FunctionNode)}
        used = {part.id for part in parts if isinstance(part, ast.Name)}.union(*free.values())
        self.free: Names = frozenset(used) - self.locals - self.outer | self.nonlocals
        # For each inner function, the variables that it uses and that no line above it sets.
        self.set_too_late = {
            function: (names & self.locals) - parameters - _set_by(function, parts)
            for function, names in free.items()
        }
        self.loops = any(isinstance(part, ast.For | ast.While) for part in parts)
        self.yields = [part for part in parts if isinstance(part, ast.Yield | ast.YieldFrom)]
        self.cases = {part: _as_ifs(part) for part in parts if isinstance(part, ast.Match)}
        # The expressions whose value is only stored or dropped.
        self.stored = {part.value for part in parts if isinstance(part, _STORING)}
        self.live_after: dict[ast.stmt, Names] = {}
        self.live_in_loop: dict[ast.stmt, Names] = {}  # where each turn begins
        self.carried: dict[ast.stmt, list[str]] = {}  # from one turn to the next
        # An inner function reads its outer variables whenever it is called.
        inner = (_read(part) for part in parts if isinstance(part, FunctionNode))
        self._always = self.nonlocals.union(*inner)
        self._changed_by_calls = _declared(ast.walk(node), ast.Nonlocal) & self.locals
        self.read_before_a_change = _read_before_a_change(parts)
        self._live(self.body, self._always, self._always, self._always)

    def _live(self, body: Sequence[ast.stmt], live: Names, on_break: Names, again: Names) -> Names:
        for node in reversed(body):
            self.live_after[node] = live
            match node:
                case ast.If():
                    arms = [
                        self._live(arm, live, on_break, again) for arm in (node.body, node.orelse)
                    ]
                    live = _read(node.test).union(*arms)
                case ast.For() | ast.While():
                    live = self._loop(node, live, self._live(node.orelse, live, on_break, again))
                case ast.Match():
                    live = self._live(self.cases[node], live, on_break, again)
                case ast.Break():
                    live = on_break
                case ast.Continue():
                    live = again
                case ast.Return() | ast.Raise():
                    live = _read(node) | self._always
                case ast.Assign():
                    live = live - assigned(*node.targets) | _read(node) | self._always
                case _:
                    live |= _read(node)
        return live

    def _loop(self, node: ast.For | ast.While, after: Names, at_end: Names) -> Names:
        is_for = isinstance(node, ast.For)
        header = node.target if isinstance(node, ast.For) else node.test
        live = self.live_in_loop.get(node, frozenset()) | at_end | _read(header)
        while True:
            body = self._live(node.body, live, after, live)
            wider = live | (body - assigned(header) if is_for else body)
            if wider == live:
                break
            live = wider
        self.live_in_loop[node] = live
        self.carried[node] = sorted((assigned(header, *node.body) | self._changed_by_calls) & live)
        return live | _read(node.iter) if isinstance(node, ast.For) else live


def _as_ifs(node: ast.Match) -> list[ast.stmt]:
    """A match statement as a chain of ifs. Patterns with no such form stay, to be refused."""
    subject = ast.Name(SUBJECT, ast.Load())

    def test(pattern: ast.pattern) -> Any:
        match pattern:
            case ast.MatchValue(value):
                found: Any = ast.Compare(subject, [ast.Eq()], [value])
            case ast.MatchSingleton(constant):
                found = ast.Compare(subject, [ast.Is()], [ast.Constant(constant)])
            case ast.MatchOr(patterns):
                found = ast.BoolOp(ast.Or(), list(map(test, patterns)))
            case ast.MatchAs(inner, name):
                found = test(inner) if inner else ast.Constant(True)
                if name:
                    bound = ast.NamedExpr(ast.Name(name, ast.Store()), subject)
                    found = ast.BoolOp(ast.And(), [found, ast.Tuple([bound], ast.Load())])
            case _:
                return pattern
        return ast.fix_missing_locations(ast.copy_location(found, pattern))

    rest: list[ast.stmt] = []
    for case in reversed(node.cases):
        condition = test(case.pattern)
        if case.guard:
            both = ast.BoolOp(ast.And(), [condition, case.guard])
            condition = ast.copy_location(both, case.pattern)
        rest = [ast.copy_location(ast.If(condition, case.body, rest), case.pattern)]
    first = ast.Assign([ast.Name(SUBJECT, ast.Store())], node.subject)
    return [ast.fix_missing_locations(ast.copy_location(first, node.subject)), *rest]


OPERATORS: dict[type[ast.AST], tuple[str, Callable[..., Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.FloorDiv: ("//", operator.floordiv),
    ast.Mod: ("%", operator.mod),
    ast.Pow: ("**", operator.pow),
    ast.MatMult: ("@", operator.matmul),
    ast.LShift: ("<<", operator.lshift),
    ast.RShift: (">>", operator.rshift),
    ast.BitAnd: ("&", operator.and_),
    ast.BitOr: ("|", operator.or_),
    ast.BitXor: ("^", operator.xor),
    ast.Eq: ("==", operator.eq),
    ast.NotEq: ("!=", operator.ne),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
    ast.Is: ("is", operator.is_),
    ast.IsNot: ("is not", operator.is_not),
    ast.In: ("in", lambda a, b: a in b),
    ast.NotIn: ("not in", lambda a, b: a not in b),
    ast.USub: ("-", operator.neg),
    ast.UAdd: ("+", operator.pos),
    ast.Invert: ("~", lambda a: ~int(a) if isinstance(a, bool) else ~a),
    ast.Not: ("not", operator.not_),
}


def folded(node: ast.expr) -> Any:
    """The constant that CPython puts in place of an expression such as `32 * 4`, or None.

    Numba sees only that constant, so `32 * 4` is a literal and `TILE * 4` is not.
    """
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(op, operand):
            parts = [folded(operand)]
        case ast.BinOp(left, op, right) if (last := folded(right)) is not None:  # type: ignore[assignment]
            parts = [folded(left), last]
        case ast.Subscript(ast.Constant(bytes() as text), index) if type(k := folded(index)) is int:
            return text[k] if -len(text) <= k < len(text) else None
        case ast.Tuple(items):
            parts = list(map(folded, items))
            return None if None in parts else tuple(parts)
        case _:
            return None
    if None in parts or (len(parts) == 2 and _too_big(op, *parts)):
        return None
    try:
        return OPERATORS[type(op)][1](*parts)
    except (ArithmeticError, TypeError, ValueError):
        return None


def _too_big(op: ast.AST, a: Any, b: Any) -> bool:
    """CPython leaves these for run time."""
    if not (isinstance(a, int) and isinstance(b, int)):
        numbers = all(isinstance(x, int | float | complex) for x in (a, b))
        many = any(isinstance(x, int) and x > 256 for x in (a, b))
        return not numbers and (isinstance(op, ast.Mod) or many)
    bits = {
        ast.Mult: a.bit_length() + b.bit_length(),
        ast.Pow: a.bit_length() * b,
        ast.LShift: a.bit_length() + b,
    }
    return bool(a and b) and bits.get(type(op), 0) > 128  # type: ignore[arg-type]
