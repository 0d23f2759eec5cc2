"""Calls. A function is compiled in place at each call, unless it is recursive."""

import ast
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from .... import ir
from ....diagnostics import Span
from .. import library
from ..library.random import RandomFunction, are_states
from ..operations.constants import lift
from ..operations.emitter import Emitter
from ..operations.merging import Variables, assign, coerce, common, fresh, join, refuse_clash
from ..syntax.analysis import Analysis
from ..syntax.source import Captured, DeviceFunction, FunctionNode, as_device_function, wrapped
from ..types.values import (
    NONE,
    Array,
    Compound,
    Method,
    Scalar,
    Static,
    Tuple,
    Unknown,
    Value,
    leaves,
    literal_int,
    with_leaves,
)
from .attempts import Attempt, Knowledge, Outer
from .declared import convert_arguments, convert_result, from_type
from .expressions import RESULT, BlockedError, Closure, Routine
from .statements import Statements

MOST_REGISTERS = 400_000


class StartAgainError(Exception):
    """The attempt has met a recursive function or a device array that it did not know of."""


class TooLargeError(Exception):
    pass


@dataclass
class Subroutine:
    """A recursive function, which has blocks of its own."""

    routine: Routine
    entry: ir.Block
    parameters: Variables
    result: Value | None  # None until a pass has found its type
    declared: Value | None
    call: Span | None


def _key(value: Value) -> Hashable:
    """Numba compiles a function again for each literal that it is given."""
    return value.key, tuple(leaf.literal for leaf in leaves(value))


def _passed(value: Value) -> Value:
    """A literal integer stays one across a call, but no longer removes branches."""

    def passed(leaf: Scalar) -> Scalar:
        literal = leaf.literal if isinstance(leaf.literal, int) else None
        return Scalar(leaf.dtype, leaf.word, literal)

    return with_leaves(value, map(passed, leaves(value)))


def analysis_of(captured: Captured, node: FunctionNode) -> Analysis:
    if node not in captured.analyses:
        captured.analyses[node] = Analysis(node)
    analysis: Analysis = captured.analyses[node]
    return analysis


class Compiler(Attempt):
    """One attempt at a kernel."""

    def __init__(self, builder: ir.Builder, debug: bool, knowledge: Knowledge) -> None:
        super().__init__(builder, debug, knowledge)
        self.stack: list[tuple[FunctionNode, Variables]] = []
        self.subroutines: dict[Hashable, Subroutine] = {}

    def require_room(self) -> None:
        if self.builder.program.registers > MOST_REGISTERS:
            raise TooLargeError

    def call(self, callee: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if isinstance(callee, Method):
            return library.apply(self, callee.function, arguments, keywords, callee.items[0])
        if isinstance(callee, Closure):
            return self._call_closure(callee, arguments, keywords)
        assert isinstance(callee, Static)
        if function := as_device_function(callee.thing):
            return self._call_function(function, arguments, keywords)
        return library.apply(self, library.handler_for(self, callee.thing), arguments, keywords)

    def call_library(self, function: Callable[..., Any], *arguments: Value) -> Value:
        return self._call_function(wrapped(function), list(arguments), {})

    def device_array(self, array: Any, name: str) -> Value:
        known = self.knowledge.device_arrays
        if id(array) not in known:
            if not hasattr(array, "__len__"):
                self.not_simulated(f"the record `{name}`, as a global,", "pass it as an argument")
            layout = next((order for order in "CF" if array.flags[f"{order}_CONTIGUOUS"]), "A")
            kind = ir.ArrayType(array.dtype, array.ndim, layout)
            known[id(array)] = ir.Parameter(name, kind), array
            raise StartAgainError
        parameter = known[id(array)][0]
        position = [x is parameter for x in self.builder.program.parameters].index(True)
        return from_type(self, parameter.type, name, iter(self.builder.parameter(position)))

    def routine(self, function: DeviceFunction, arguments: Sequence[Value]) -> Routine:
        captured = function.captured
        if captured is None:
            help = "decorate a function that is written with `def` or `lambda`"
            self.refuse(f"{function.py_func!r} is not a Python function", help)
        types = tuple(map(_key, arguments))
        earlier = function.frozen_globals.get(types, {})
        frozen = self.knowledge.globals.setdefault((function, types), dict(earlier))
        ours = isinstance(function, RandomFunction) or library.is_prelude(function.py_func)
        analysis = analysis_of(captured, captured.node)
        outer = Outer(function, frozen)
        return Routine(captured, captured.node, analysis, outer, (function, types), ours)

    def _call_function(
        self, function: DeviceFunction, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        node = self.routine(function, ()).node
        if node.args.kwonlyargs:
            help = "take the `*` out of its definition"
            self.refuse(f"{self.callee} has keyword-only parameters, which Numba cannot pass", help)
        if function.inline and self.stack and all(other is not node for other, _ in self.stack):
            if node.args.vararg:
                headline = f"{self.callee} is inlined, so it cannot take `*{node.args.vararg.arg}`"
                self.refuse(headline, "pass it a tuple, or leave out `inline`")
            bound = self._bind(node, arguments, keywords, _defaults(self, function))
            # Its signatures convert nothing, and each call has its own arrays and globals.
            key = self.site, tuple(map(_key, bound.values()))
            pasted = replace(self.routine(function, ()), key=key, outer=Outer(function, {}))
            return self._inline(pasted, bound, None)
        given = {name: _passed(value) for name, value in keywords.items()}
        bound = self._bind(node, list(map(_passed, arguments)), given, _defaults(self, function))
        if isinstance(function, RandomFunction) and "states" in bound:
            _check_states(self, bound["states"])
        bound, declared = convert_arguments(self, function, bound)
        if any(isinstance(x, Closure) and x.captures_variables for x in bound.values()):
            help = "pass those values as further arguments, or call the function directly"
            self.refuse("a function that reads the kernel's variables cannot be passed on", help)
        if any(other is node for other, _ in self.stack):
            self._check_recursion(node, bound)
            if function not in self.knowledge.recursive:
                self.knowledge.recursive.add(function)
                raise StartAgainError
        if function in self.knowledge.recursive:
            return self._call_subroutine(function, bound, declared)
        outer_arrays = len(self.local_arrays)
        result = self._inline(self.routine(function, list(bound.values())), bound, declared)
        # An array from a pass that was tried again may have given its address to another.
        kept = [array for array in self.builder.program.arrays if array.space == "local"]
        for address, array in self.local_arrays[outer_arrays:]:
            if array in kept:
                self.builder.emit("lifetime", address, detail="end")
        del self.local_arrays[outer_arrays:]
        return _passed(result)

    def _call_closure(
        self, closure: Closure, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        if any(node is closure.node for node, _ in self.stack):
            help = "move it out of the kernel, under `@cuda.jit(device=True)`"
            self.refuse("a function that is defined inside a kernel cannot call itself", help)
        bound = self._bind(closure.node, arguments, keywords, closure.defaults)
        around = closure.parent.routine
        # Numba pastes its body into the caller's, so it is typed afresh with what it reads there.
        context = tuple(map(_key, (*bound.values(), *closure.parent.variables.values())))
        routine = replace(
            around,
            node=closure.node,
            analysis=analysis_of(around.captured, closure.node),
            key=(self.site, context),
            parent=closure.parent,
        )
        return self._inline(routine, bound, None)

    def _bind(
        self, node: FunctionNode, given: list[Value], keywords: Variables, defaults: Variables
    ) -> Variables:
        spec = node.args
        positional = [x.arg for x in spec.posonlyargs + spec.args]
        names = positional + [x.arg for x in spec.kwonlyargs]
        plain = not (spec.defaults or spec.vararg or spec.kwarg or spec.kwonlyargs)
        listed = ", ".join(names) if plain else ast.unparse(spec)
        form = f"it is defined as `{getattr(node, 'name', 'lambda')}({listed})`"
        if spec.kwarg:
            self.refuse(f"{self.callee} takes `**{spec.kwarg.arg}`, which a GPU cannot", form)
        if len(given) > len(positional) and not spec.vararg:
            count = f"{len(positional)} argument{'s' * (len(positional) != 1)}"
            self.refuse(f"{self.callee} takes {count}, but is given {len(given)}", form)
        bound = dict(zip(positional, given, strict=False))
        for name in keywords:
            if name in bound or name not in names:
                problem = "is given two values for" if name in bound else "has no parameter"
                self.refuse(f"{self.callee} {problem} `{name}`", form)
        values = defaults | bound | keywords
        if missing := [f"`{name}`" for name in names if name not in values]:
            self.refuse(f"{self.callee} is given no value for {' or '.join(missing)}", form)
        rest = {spec.vararg.arg: Tuple(tuple(given[len(positional) :]))} if spec.vararg else {}
        return {name: values[name] for name in names} | rest

    @contextmanager
    def inside(self, routine: Routine, arguments: Variables) -> Iterator[None]:
        span = self.builder.span
        saved = self.callers, self.in_library, self.checks_division, self.operands, self.callee
        if not routine.library and span and (self.stack or self.in_recursion):
            self.callers = [*self.callers, span]
        self.builder.calls = tuple(self.callers)
        self.in_library = routine.library
        self.checks_division = routine.outer.function.debug
        self.stack.append((routine.node, arguments))
        try:
            yield
        finally:
            self.stack.pop()
            self.builder.span = span
            self.callers, self.in_library, self.checks_division, self.operands, self.callee = saved
            self.builder.calls = tuple(self.callers)

    @contextmanager
    def _lending(self, body: Statements) -> Iterator[None]:
        """An inner function takes over its `nonlocal` variables, for its branches to merge."""
        owner = body.routine.parent
        if owner is None or self.stack[-1][0] is not owner.routine.node:
            yield
            return
        names = sorted(body.routine.analysis.nonlocals & owner.routine.analysis.locals)
        body.borrowed = {name: owner.variables.get(name, Unknown()) for name in names}
        owner.borrower = dict.fromkeys(names, body)
        try:
            yield
        finally:
            owner.borrower = {}

    def _inline(self, routine: Routine, arguments: Variables, declared: Value | None) -> Value:
        def on_return(value: Value, is_parameter: bool) -> Value:
            if not (routine.parent or routine.library or routine.outer.function.inline):
                _check_returnable(self, value, is_parameter)
            return value if declared is None else convert_result(self, value, declared)

        body = Statements(self, routine, on_return)
        with self._lending(body), self.inside(routine, arguments):
            returns = body.compile(arguments)
        if not returns:
            if self.blocked:
                raise BlockedError
            self.builder.place(self.builder.block())  # it always raises, so no thread gets here
            return NONE if declared is None else declared
        merged = join(self, returns)
        if routine.parent:
            for name in body.borrowed:
                routine.parent.bind(name, merged[name])
        result = merged[RESULT]
        if isinstance(result, Unknown):
            refuse_clash(self, result, f"the result of {self.callee}")
        return result

    # Recursion

    def _check_recursion(self, node: FunctionNode, arguments: Variables) -> None:
        """On a GPU, a function may call only the very version of itself that is running."""
        caller, running = self.stack[-1]
        if caller is not node:
            help = "merge the functions into one that calls itself, or use a loop"
            self.refuse(f"{self.callee} calls itself by way of another function", help)
        for name, value in arguments.items():
            if _key(value) != _key(running[name]):
                first, second = (
                    f"the literal {x.literal}" if literal_int(x) is not None else x.describe()  # type: ignore[attr-defined]
                    for x in (running[name], value)
                )
                self.refuse(
                    f"{self.callee} must call itself with the types that it was called with",
                    'give it a signature, as in `@cuda.jit("int64(int64)", device=True)`',
                    note=f"`{name}` was {first}, and here it is {second}",
                )

    def _call_subroutine(
        self, function: DeviceFunction, arguments: Variables, declared: Value | None
    ) -> Value:
        parameters = {
            name: with_leaves(value, (self._parameter(leaf) for leaf in leaves(value)))
            for name, value in arguments.items()
        }
        routine = self.routine(function, list(parameters.values()))
        if routine.key not in self.subroutines:
            like = declared or self.knowledge.results.get(routine.key)
            result = None if like is None else fresh(self, like)
            entry, span = self.builder.block(), self.builder.span
            self.subroutines[routine.key] = Subroutine(
                routine, entry, parameters, result, declared, span
            )
        callee = self.subroutines[routine.key]
        if callee.result is None:
            self.blocked = self.builder.span
            raise BlockedError
        registers, values = (Tuple(tuple(x.values())) for x in (callee.parameters, arguments))
        passing = {r.word: v.word for r, v in zip(leaves(registers), leaves(values), strict=True)}
        results = list(leaves(callee.result))
        words = self.builder.call(callee.entry, passing, [leaf.word for leaf in results])
        fetched = (Scalar(leaf.dtype, word) for leaf, word in zip(results, words, strict=True))
        return with_leaves(callee.result, fetched)

    def _parameter(self, leaf: Scalar) -> Scalar:
        return Scalar(leaf.dtype, self.builder.register(), leaf.literal)

    def compile_subroutines(self) -> bool:
        """Whether their results' types have settled."""
        self.in_recursion, settled, done = True, True, 0
        while done < len(self.subroutines):
            callee = list(self.subroutines.values())[done]
            done += 1
            self.builder.place(callee.entry)
            self.builder.span = callee.call
            try:
                value = self._inline(callee.routine, callee.parameters, callee.declared)
            except BlockedError:
                continue
            like = value if callee.result is None else common(callee.result, value)
            if isinstance(like, Unknown):
                refuse_clash(self, like, "the result of this recursive function")
            if callee.result is None or like.key != callee.result.key:
                self.knowledge.results[callee.routine.key], settled = like, False
            else:
                assign(self, [(callee.result, coerce(self, value, callee.result))])
                self.builder.emit("return")
        return settled


def _defaults(e: Emitter, function: DeviceFunction) -> Variables:
    python = function.py_func
    names = python.__code__.co_varnames[: python.__code__.co_argcount]
    pairs = zip(reversed(names), reversed(python.__defaults__ or ()), strict=False)
    return {name: lift(e, thing, name) for name, thing in pairs}


def _check_states(e: Emitter, states: Value) -> None:
    if not (isinstance(states, Array) and are_states(states.dtype, states.ndim)):
        e.refuse(
            f"{e.callee} needs the array of states first, and this is {states.describe()}",
            "pass all of what `create_xoroshiro128p_states` gave, and then the thread's index",
            0,
        )


def _check_returnable(e: Emitter, value: Value, is_parameter: bool) -> None:
    if isinstance(value, Array) and not is_parameter:
        e.refuse(
            "a device function can return an array only if it is one of its own arguments",
            "make the array or the slice in the caller, and pass it in to be filled",
        )
    if any(
        isinstance(x, Closure) for x in (value.items if isinstance(value, Compound) else [value])
    ):
        e.refuse("a device function cannot return a function", "return the function's result")
