"""The PTX front end: NVIDIA's virtual assembly language, to IR."""

from .kernel import initial_bytes, outside_variables, reachable_names, signature
from .library import HEAP_HEADER
from .linkage import Linkage, Texture
from .lower import lower
from .symbols import Declaration, Signature, Symbols, character_at, expression_at, whole_line
from .syntax import Function, Module, Variable, parse

__all__ = [
    "HEAP_HEADER",
    "Declaration",
    "Function",
    "Linkage",
    "Module",
    "Signature",
    "Symbols",
    "Texture",
    "Variable",
    "character_at",
    "expression_at",
    "initial_bytes",
    "lower",
    "outside_variables",
    "parse",
    "reachable_names",
    "signature",
    "whole_line",
]
