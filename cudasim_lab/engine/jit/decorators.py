"""The decorators that compile the engine's functions, with their annotations as their signatures.

`numba.njit` would optimize a function again inside each of its callers, and theirs, which takes
several times as long. These all go into one LLVM module, which is optimized once.
"""

from collections.abc import Callable
from typing import Any, TypeVar, get_type_hints
from weakref import WeakKeyDictionary

from llvmlite import ir
from numba import types
from numba.core import compiler
from numba.core.typing import templates
from numba.extending import lower_builtin

from .structs import WORD, Pointer

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba's type for each annotation that is not a struct's.
ANNOTATIONS = {
    int: types.int64,
    Any: types.int64,  # an address that may be of anything
    bool: types.boolean,
    float: types.float64,
    type(None): types.none,
}
# For each of Numba's libraries, what it has been given. The entry point comes first.
_added: WeakKeyDictionary[Any, dict[Any, Any]] = WeakKeyDictionary()
# For each function, what adds it to the library that is being compiled.
_adders: dict[Any, Callable[[Any], tuple[Any, Any]]] = {}


def declare(function: Any, signature: Any, emit: Callable[..., Any]) -> None:
    """Let compiled code call `function`. `emit` takes Numba's context, a builder, the arguments."""

    class Template(templates.ConcreteTemplate):
        key, cases = function, (signature,)

    templates.infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(
        lambda context, builder, _, args: emit(context, builder, args)
    )


def compiled(function: Function, inline: bool = False) -> Function:
    """Compile into the engine, with no reference counting and no checks for division by zero."""
    *parameters, result = (
        ANNOTATIONS.get(hint) or Pointer(hint) for hint in get_type_hints(function).values()
    )
    signature = result(*parameters)
    flags = compiler.Flags()
    flags.nrt, flags.error_model, flags.forceinline = False, "numpy", inline
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True

    def add(context: Any) -> Any:
        library = context.active_code_library
        added = _added.setdefault(library, {})
        if function not in added:
            added[function] = None
            added[function] = compiler.compile_extra(
                context.typing_context, context, function, parameters, result, flags, {}, library
            ).fndesc
            entry, *inner = added
            # Hiding the rest lets LLVM drop what it has inlined.
            for other in inner if entry is function else ():
                library.get_function(added[other].llvm_func_name).linkage = "internal"
        return added[function], signature

    _adders[function] = add
    declare(function, signature, lambda c, builder, args: c.call_internal(builder, *add(c), args))
    return function


def address_of(function: Callable[..., int]) -> Any:
    """A compiled function that gives the address of a C function, which calls `function`.

    That returns -1 if `function` raises, as it does when there is no memory left.
    """

    def emit(context: Any, builder: Any, _: Any) -> Any:
        description, signature = _adders[function](context)
        kind = ir.FunctionType(WORD, [WORD] * len(signature.args))
        in_c = ir.Function(builder.module, kind, f"c{function.__name__}")
        inner = ir.IRBuilder(in_c.append_basic_block())
        status, value = context.call_internal_no_propagate(inner, description, signature, in_c.args)
        inner.ret(inner.select(status.is_error, WORD(-1), value))
        return builder.ptrtoint(in_c, WORD)

    def stub() -> int:
        raise TypeError("an address exists only in compiled code")

    declare(stub, types.int64(), emit)
    return stub


def inlined(function: Function) -> Function:
    return compiled(function, inline=True)
