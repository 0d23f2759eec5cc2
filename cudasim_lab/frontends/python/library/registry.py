"""A handler compiles calls of one function. It takes the emitter, and then the call's values."""

import inspect
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

from ..api import STUBS
from ..operations.emitter import Emitter
from ..types.values import NONE, Value

Handler = Callable[..., Value | None]
H = TypeVar("H", bound=Handler)

HANDLERS: dict[int, Handler] = {}  # by the id of a function, which lives as long as its module
METHODS: dict[type[Value], dict[str, Handler]] = defaultdict(dict)


def register(function: Any, handler: Handler, *settings: Any) -> None:
    """A string names one of cuda's. The handler is given `settings` before the emitter."""
    function = STUBS[function] if isinstance(function, str) else function
    HANDLERS[id(function)] = partial(handler, *settings) if settings else handler


def implements(*functions: Any) -> Callable[[H], H]:
    def decorate(handler: H) -> H:
        for function in functions:
            register(function, handler)
        return handler

    return decorate


def method(name: str, *owners: type[Value]) -> Callable[[H], H]:
    def decorate(handler: H) -> H:
        for owner in owners:
            METHODS[owner][name] = handler
        return handler

    return decorate


def never_none(handler: H) -> H:
    """Most functions take what may be None, and end the thread if it is. This one refuses it."""
    vars(handler)["never_none"] = True
    return handler


_signature = cache(inspect.signature)


def apply(
    e: Emitter,
    handler: Handler,
    arguments: list[Value],
    keywords: dict[str, Value],
    *receiver: Value,
) -> Value:
    signature = _signature(handler)
    try:
        signature.bind(e, *receiver, *arguments, **keywords)
    except TypeError:
        shown = list(signature.parameters.values())[1 + len(receiver) :]
        names = (f"*{p.name}" if p.kind == p.VAR_POSITIONAL else p.name for p in shown)
        form = f"call it as `{e.callee.strip('`')}({', '.join(names)})`"
        if optional := [f"`{p.name}`" for p in shown if p.default is not p.empty]:
            form += f", with or without {' and '.join(optional)}"
        unknown = [name for name in keywords if not any(_takes(p, name) for p in shown)]
        if unknown:
            e.refuse(f"in a kernel, {e.callee} takes no `{unknown[0]}=`", f"{form}; use no names")
        count = len(arguments) + len(keywords)
        e.refuse(f"in a kernel, {e.callee} cannot take {count} argument{'s' * (count != 1)}", form)
    if keywords and e.operands:
        named = dict(zip(keywords, e.operands[len(arguments) :], strict=True))
        spans = signature.bind(e, *receiver, *e.operands[: len(arguments)], **named)
        e.operands = spans.args[1 + len(receiver) :]
    values = arguments if hasattr(handler, "never_none") else map(e.present, arguments)
    return handler(e, *receiver, *values, **{k: e.present(v) for k, v in keywords.items()}) or NONE


def _takes(parameter: inspect.Parameter, name: str) -> bool:
    return parameter.name == name and parameter.kind == parameter.POSITIONAL_OR_KEYWORD
