"""Expressions, from syntax to values."""

import ast
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from ....diagnostics import Span
from ....ir.types import BOOL, I64
from ..operations import arrays, operators, subscripts
from ..operations.constants import lift
from ..operations.emitter import as_scalar
from ..operations.merging import Edge, Variables, join, refuse_clash, zero
from ..syntax.analysis import OPERATORS, Analysis, folded
from ..syntax.source import Captured, FunctionNode
from ..types.promotion import unify
from ..types.values import (
    NONE,
    Array,
    Memory,
    Number,
    Scalar,
    Slice,
    Static,
    Tuple,
    Unknown,
    Value,
    enum_as_int,
    is_none,
    leaves,
    undecided,
    unliteral,
)
from . import advice
from .attempts import Attempt, Outer
from .attributes import attribute

RESULT = "the result"  # a variable that no user can name
_FOLDABLE = ast.BinOp | ast.UnaryOp | ast.Subscript


class BlockedError(Exception):
    """A recursive call whose type is not known yet. For this attempt, its path ends there."""


@dataclass(frozen=True, eq=False)
class Closure(Value):
    """A function that is defined inside a kernel."""

    node: FunctionNode
    parent: "Expressions"
    defaults: dict[str, Value]

    @property
    def key(self) -> Hashable:
        return self.node

    @property
    def captures_variables(self) -> bool:
        outer = self.parent.variables
        parameters = {part.arg for part in ast.walk(self.node.args) if isinstance(part, ast.arg)}
        names = {part.id for part in ast.walk(self.node) if isinstance(part, ast.Name)} - parameters
        if any(isinstance(part, ast.Nonlocal) for part in ast.walk(self.node)):
            return True
        return any(leaf.literal is None for x in names & outer.keys() for leaf in leaves(outer[x]))

    def describe(self) -> str:
        return "a function"


@dataclass(frozen=True)
class Routine:
    """A function, with one set of argument types."""

    captured: Captured
    node: FunctionNode
    analysis: Analysis
    outer: Outer
    key: Hashable
    library: bool  # whether it is ours, so that its lines are none of the user's business
    parent: "Expressions | None" = None


class Expressions:
    def __init__(self, e: Attempt, routine: Routine) -> None:
        self.e = e
        self.routine = routine
        self.arguments: Variables = {}
        self.variables: Variables = {}
        self.earlier: Variables = {}  # the last value of each, on whatever path
        self.unsure: set[str] = set()  # the variables that some path has not assigned
        # While an inner function runs, it holds the variables that it declares `nonlocal`.
        self.borrower: dict[str, Expressions] = {}
        self.targets: dict[ast.expr, str] = {}
        self._call_span = e.builder.span
        # Numba types a function in passes, and an expression keeps every type that it has had.
        self.types_so_far: dict[Any, Any] = e.knowledge.types.setdefault(routine.key, {})

    def span(self, node: ast.AST) -> Span:
        if self.routine.library and self._call_span:
            return self._call_span
        return self.routine.captured.span(node)

    def at(self, node: ast.AST, *operands: ast.AST) -> Attempt:
        """The emitter, about to work on `node`."""
        self.e.builder.span = self.span(node)
        self.e.operands = () if self.routine.library else [self.span(x) for x in operands]
        return self.e

    def value(self, node: ast.expr) -> Value:
        method = getattr(self, f"_{type(node).__name__}", None)
        if method is None:
            self.unsupported(node)
        if isinstance(node, _FOLDABLE) and (constant := folded(node)) is not None:
            return lift(self.at(node), constant)
        value: Value = method(node)
        if (known := self._from_signature(node)) is not None:
            return self.e.literal(known)
        if isinstance(node, ast.Call | ast.Subscript | ast.Attribute) and not _tests_a_type(node):
            value = unliteral(value) if isinstance(node, ast.Attribute) else undecided(value)
        if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Call | ast.Subscript):
            return self.settled(node, value)
        return value

    def _from_signature(self, node: ast.expr) -> int | None:
        """Numba makes literals of an argument's `.ndim`, and of a tuple argument's `len`."""
        match node:
            case ast.Attribute(ast.Name(name), "ndim"):
                return x.ndim if isinstance(x := self._argument(name), Array) else None
            case ast.Call(ast.Name("len"), [ast.Name(name)]):
                return len(x.items) if isinstance(x := self._argument(name), Tuple) else None
        return None

    def _argument(self, name: str) -> Value | None:
        """The argument that a variable still stands for."""
        items = getattr(self.variables.get(name), "items", None)
        return next((x for x in self.arguments.values() if getattr(x, "items", x) is items), None)

    def settled(self, node: ast.AST, value: Value) -> Value:
        if not self.routine.analysis.loops:
            return value
        kind = value.thing if isinstance(value, Static) else None
        if isinstance(kind, type) and self.types_so_far.setdefault((node, type), kind) is not kind:
            help = "name the type, as in `np.float32`, or start the variable in its final type"
            self.at(node).refuse("a loop changes this variable's type as it goes round", help)
        if not isinstance(value, Number):
            return value
        dtype = self.types_so_far[node] = unify(self.types_so_far.get(node, BOOL), value.dtype)
        return value if dtype == value.dtype else self.e.cast(value, dtype)

    def unsupported(self, node: ast.AST) -> NoReturn:
        advice.refuse_syntax(self.at(node), node)

    def bind(self, name: str, value: Value) -> None:
        raise NotImplementedError

    def named(self, value: Value, name: str) -> Value:
        """Messages call an array what the user's nearest line calls it."""
        if isinstance(value, Memory) and not self.routine.library and value.name != name:
            return replace(value, name=name)
        return value

    def _Constant(self, node: ast.Constant) -> Value:
        return lift(self.at(node), node.value)

    def _Name(self, node: ast.Name) -> Value:
        name = node.id
        if node in self.routine.analysis.read_before_a_change:
            what = f"reading `{name}` just before a call that changes it"
            self.at(node).not_simulated(what, "make the call on a line of its own")
        scope: Expressions | None = self
        while scope and name not in scope.routine.analysis.locals:
            scope = scope.routine.parent
        if scope is None:
            known = self.routine.analysis.locals
            return self.routine.outer.read(self.at(node), name, known)
        value = scope.borrower.get(name, scope).variables.get(name)
        if value is None and name in self.earlier:
            # Only another path assigned it. If a loop brings that here, there is another pass.
            value = zero(self.e, self.earlier[name])
            self.unsure.add(name)
        if value is None and self.e.blocked:  # perhaps the call that ended a path assigns it
            raise BlockedError
        if value is None:
            advice.refuse_unassigned(self.at(node), name, self.routine.outer.has(name))
        if isinstance(value, Unknown):
            refuse_clash(self.at(node), value, f"`{name}`")
        if name in self.unsure and not self.routine.library:
            self.unsure.remove(name)
            advice.note_unsure(self.at(node), name)
        return value

    def _JoinedStr(self, node: ast.JoinedStr) -> Value:
        texts = [part.value for part in node.values if isinstance(part, ast.Constant)]
        if len(texts) < len(node.values):
            self.unsupported(node)
        return lift(self.e, "".join(map(str, texts)))

    def _NamedExpr(self, node: ast.NamedExpr) -> Value:
        value = self.value(node.value)
        if not (self.routine.library or self._survives_naming(node)):
            name = node.target.id
            self.at(node).refuse(
                "numba.cuda loses the value of this `:=`, so it cannot be used in an expression",
                f"write `{name} = {self.e.quote(self.span(node.value))}` on a line of its own, "
                f"and `{name}` here",
            )
        self.at(node.target)
        self.bind(node.target.id, value)
        return value

    def _survives_naming(self, node: ast.NamedExpr) -> bool:
        """Numba renames a result that it has just computed, and only stores learn the new name."""
        match node.value:
            case ast.Name(name) if name in self.routine.analysis.locals:
                return True
            case ast.IfExp() | ast.BoolOp() | ast.Compare(ops=[_, _, *_]):
                return True
        return node in self.routine.analysis.stored

    def _Tuple(self, node: ast.Tuple | ast.List) -> Value:
        items = Tuple(tuple(value for value, _ in self._spread(node.elts)))
        return unliteral(items) if any(isinstance(x, ast.Starred) for x in node.elts) else items

    def _spread(self, nodes: list[ast.expr]) -> list[tuple[Value, ast.expr]]:
        items: list[tuple[Value, ast.expr]] = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                items.append((self.value(node), node))
            elif isinstance(value := self.value(node.value), Tuple):
                items += [(item, node) for item in value.items]
            else:
                self.at(node.value).wrong_type(value, "`*` spreads only a tuple")
        return items

    def collection(self, node: ast.expr) -> Value:
        """After `in`, CPython makes a tuple of a list."""
        return self._Tuple(node) if isinstance(node, ast.List) else self.value(node)

    def _Slice(self, node: ast.Slice) -> Value:
        def bound(part: ast.expr | None) -> Value:
            if part is None or is_none(value := self.value(part)):
                return NONE
            e = self.at(part)
            return e.convert(e.real(enum_as_int(e.present(value)), "a slice"), I64)

        return Slice((bound(node.lower), bound(node.upper), bound(node.step)))

    def _Attribute(self, node: ast.Attribute) -> Value:
        owner = self.value(node.value)
        e = self.at(node, node.value)
        return attribute(e, e.present(owner), node.attr)

    def subscript(self, node: ast.Subscript) -> tuple[Value, Value]:
        """What is indexed, and the index. They are then the emitter's operands."""
        owner, index = self.value(node.value), self.value(node.slice)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        e = self.at(node, node.value, *parts)
        return e.present(owner), index

    def _Subscript(self, node: ast.Subscript) -> Value:
        return subscripts.get_item(self.e, *self.subscript(node))

    def _BinOp(self, node: ast.BinOp) -> Value:
        left, right = self.value(node.left), self.value(node.right)
        e = self.at(node, node.left, node.right)
        return operators.binary(e, OPERATORS[type(node.op)][0], left, right)

    def _UnaryOp(self, node: ast.UnaryOp) -> Value:
        operand = self.value(node.operand)
        return operators.unary(self.at(node, node.operand), OPERATORS[type(node.op)][0], operand)

    def _Lambda(self, node: FunctionNode) -> Value:
        arguments = node.args
        positional = arguments.posonlyargs + arguments.args
        if any(arguments.kw_defaults):
            headline = "an inner function cannot have defaults for keyword-only parameters"
            self.at(node).refuse(headline, "take the `*` out of its definition")
        for name in sorted(self.routine.analysis.set_too_late.get(node, ())):
            self.at(node).refuse(
                f"this function uses `{name}`, which has no value yet where it is defined",
                f"move the function below the first line that sets `{name}`",
            )
        pairs = zip(reversed(positional), reversed(arguments.defaults), strict=False)
        return Closure(node, self, {name.arg: self.value(x) for name, x in pairs})

    def _Call(self, node: ast.Call) -> Value:
        callee = self.value(node.func)
        if any(keyword.arg is None for keyword in node.keywords):
            self.at(node).refuse("a kernel cannot pass `**` arguments", "pass each one by name")
        advice.check_callable(self.at(node, node.func), callee, node.args)
        if isinstance(callee, Closure) and callee.parent is self:
            advice.check_inner_call(self.e, node, callee.node.args)
        given = self._spread(node.args)
        keywords = {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}
        e = self.at(node, *(part for _, part in given), *(x.value for x in node.keywords))
        if not self.routine.library:
            e.callee = f"`{self.span(node.func).text}`"
        e.site, e.target = (self.routine.key, node), self.targets.get(node, "")
        return e.call(callee, [value for value, _ in given], keywords)

    # Expressions that branch

    def split(self, node: ast.AST, value: Value) -> tuple[list[Edge], list[Edge]]:
        """The paths on which `value` is true, and those on which it is false."""
        e = self.at(node)
        is_word = isinstance(value, Scalar) and value.dtype.kind in "iu" and not value.decides
        test = as_scalar(value) if is_word else operators.truth(e, value)
        if test.decides:
            return ([self.edge()], []) if test.literal else ([], [self.edge()])
        yes, no = (Edge(e.builder.block(), dict(self.variables), placed=False) for _ in range(2))
        e.builder.branch(test.word, yes.block, no.block)
        return [yes], [no]

    def edge(self) -> Edge:
        return Edge(self.e.builder.current, self.variables, span=self.e.builder.span)

    def test(self, node: ast.expr) -> tuple[list[Edge], list[Edge]]:
        """A condition's `and`, `or` and `not` are jumps, so their operands need no common type."""
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            yes, no = self.test(node.operand)
            return no, yes
        if not isinstance(node, ast.BoolOp):
            return self.split(node, self.value(node))
        is_or = isinstance(node.op, ast.Or)
        decided: list[Edge] = []
        undecided = [self.edge()]
        for part in node.values:
            if undecided:
                self.variables = join(self.e, undecided)
                paths: tuple[list[Edge], list[Edge]] = [], []
                with suppress(BlockedError):
                    paths = self.test(part)
                decided, undecided = decided + paths[not is_or], paths[is_or]
        return (decided, undecided) if is_or else (undecided, decided)

    def _path_giving(self, node: ast.expr) -> list[Edge]:
        try:
            return _giving(self.value(node), [self.edge()])
        except BlockedError:
            return []

    def _one_of(self, node: ast.expr, edges: list[Edge]) -> Value:
        if not edges:
            raise BlockedError
        self.variables = join(self.at(node), edges)
        value = self.variables.pop(RESULT)
        if isinstance(value, Unknown):
            refuse_clash(self.e, value, "this")
        return value

    def _IfExp(self, node: ast.IfExp) -> Value:
        ends = []
        for edges, part in zip(self.test(node.test), (node.body, node.orelse), strict=True):
            if edges:
                self.variables = join(self.e, edges)
                ends += self._path_giving(part)
        return self._one_of(node, ends)

    def _BoolOp(self, node: ast.BoolOp) -> Value:
        ends = []
        for part in node.values[:-1]:
            value = self.value(part)
            yes, no = self.split(part, value)
            decided, undecided = (yes, no) if isinstance(node.op, ast.Or) else (no, yes)
            ends += _giving(value, decided)
            if not undecided:
                return self._one_of(node, ends)
            self.variables = join(self.e, undecided)
        return self._one_of(node, ends + self._path_giving(node.values[-1]))

    def _Compare(self, node: ast.Compare) -> Value:
        ends: list[Edge] = []
        left, before = self.value(node.left), node.left
        for op, part in zip(node.ops, node.comparators, strict=True):
            right = (
                self.collection(part) if isinstance(op, ast.In | ast.NotIn) else self.value(part)
            )
            holds = operators.binary(
                self.at(node, before, part), OPERATORS[type(op)][0], left, right
            )
            if part is not node.comparators[-1]:
                yes, no = self.split(node, holds)
                ends += _giving(holds, no)
                if not yes:
                    return holds if len(ends) == 1 else self._one_of(node, ends)
                self.variables = join(self.e, yes)
            left, before = right, part
        return self._one_of(node, ends + _giving(holds, [self.edge()])) if ends else holds

    def place(self, node: ast.Subscript | ast.Attribute) -> arrays.Target:
        """What an assignment writes to."""
        if isinstance(node, ast.Subscript):
            return subscripts.item_place(self.e, *self.subscript(node))
        owner = self.value(node.value)
        e = self.at(node, node.value)
        return subscripts.field_place(e, e.present(owner), node.attr)


def _tests_a_type(node: ast.expr) -> bool:
    """The one call whose result Numba uses to remove a branch."""
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "isinstance"


def _giving(value: Value, edges: list[Edge]) -> list[Edge]:
    return [replace(edge, variables={**edge.variables, RESULT: value}) for edge in edges]
