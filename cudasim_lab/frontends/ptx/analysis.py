"""What is worked out about a function once, however many times it is inlined."""

from collections import Counter
from dataclasses import replace

import numpy as np

from .flow import Node, ordered_blocks
from .syntax import TYPES, Address, Function, Module, Statement, names_in

_NO_RESULT = {"bra", "brx", "nanosleep", "watch", "copy", "fill", "lifetime"}
_SIGN_MATTERS = {"setp", "div", "rem", "shr", "min", "max", "cvt", "watch"}


def results_and_inputs(statement: Statement) -> tuple[list[str], list[str]]:
    operands = statement.operands
    writes = (
        bool(operands)
        and statement.op not in _NO_RESULT
        and not isinstance(operands[0], Address)
        and (statement.op not in ("bar", "barrier") or "red" in statement.modifiers)
        and (statement.op != "call" or isinstance(operands[0], tuple))
    )
    return names_in(operands[:writes]), names_in(operands[writes:]) + names_in(statement.guard)


class Analysis:
    def __init__(self, module: Module, function: Function) -> None:
        self.function = function
        declared = (*function.results, *function.parameters, *function.variables.values())
        self.variables = {variable.name: variable for variable in declared}
        self.blocks = ordered_blocks(module, function)
        self.writes: Counter[str] = Counter()
        for statement in function.statements:
            self.writes.update(results_and_inputs(statement)[0])
        self._fold_parameter_addresses()
        self.read: set[str] = set()
        # The other registers just name one value, which needs no copying.
        self.mutable = self._mutable_registers()
        self._kinds = self._infer_kinds()

    def is_register(self, name: str) -> bool:
        return name in self.variables and self.variables[name].space == "reg"

    def best_dtype(self, name: str, size: int | None = None) -> np.dtype:
        """PTX moves untyped bits. Keeping them as their readers want them saves conversions."""
        declared = TYPES[self.variables[name].type]
        if declared.kind == "b":
            return declared
        size = size or declared.itemsize
        kind = self._kinds.get(name, "i") if size == declared.itemsize else "u"
        return np.dtype(f"{'u' if (kind, size) == ('f', 1) else kind}{size}")

    def _mutable_registers(self) -> set[str]:
        mutable = {name for name, count in self.writes.items() if count > 1}
        written_in: dict[str, int] = {}
        for place, node in enumerate(self.blocks):
            for statement in _all_statements(node):
                results, inputs = results_and_inputs(statement)
                self.read.update(inputs)
                for name in inputs:
                    if name not in written_in or not node.dominators >> written_in[name] & 1:
                        mutable.add(name)
                written_in.update(dict.fromkeys(results, place))
        mutable.update(variable.name for variable in self.function.results)
        return set(filter(self.is_register, mutable))

    def _infer_kinds(self) -> dict[str, str]:
        kinds: dict[str, str] = {}
        copies: list[list[str]] = []
        for statement in self.function.statements:
            types, operands = statement.types, statement.operands
            if statement.op in ("mov", "selp") and all(type(t) is not tuple for t in operands):
                copies.append(names_in(operands[: 3 if statement.op == "selp" else 2]))
            elif statement.op == "cvt" and len(types) == len(operands) == 2:
                for term, name in zip(operands, types, strict=True):
                    kinds.setdefault("".join(names_in(term)), TYPES[name].kind)
            elif types and types[-1][0] != "b":
                kind = statement.dtype.kind
                if kind == "f" or statement.op in _SIGN_MATTERS or "wide" in statement.modifiers:
                    for name in names_in(tuple(t for t in operands if type(t) is not Address)):
                        kinds.setdefault(name, kind)
        # One zero may start off both an int and a float, which says nothing about either.
        literals = {names[0] for names in copies if len(names) == 1} - self.mutable
        copies = [[name for name in names if name not in literals] for names in copies]
        for names in (*copies, *reversed(copies), *copies):
            if known := [kinds[name] for name in names if name in kinds]:
                kinds.update({name: known[0] for name in names if name not in kinds})
        return kinds

    def _fold_parameter_addresses(self) -> None:
        """Turn `mov r, p; ld.param d, [r+8]` into `ld.param d, [p+8]`, which needs no memory."""
        points_at = {
            variable.name: Address(variable.name)
            for variable in self.function.parameters
            if variable.space == "param"
        }
        definitions: list[tuple[Node, Statement]] = []
        for node in self.blocks:
            for k, statement in enumerate(node.statements):
                match statement.op, statement.operands:
                    case "ld", (result, Address(base=str(base), offset=offset)) if (
                        base in points_at
                    ):
                        folded = _moved(points_at[base], offset)
                        node.statements[k] = replace(statement, operands=(result, folded))
                    case (("mov" | "add" | "cvta"), (str(result), str(base), *rest)) if (
                        base in points_at
                        and self.writes[result] == 1
                        and all(isinstance(term, int) for term in rest)
                    ):
                        points_at[result] = _moved(points_at[base], sum(rest))  # type: ignore[arg-type]
                        definitions.append((node, statement))

        uses: Counter[str] = Counter()
        for node in self.blocks if definitions else ():
            for statement in _all_statements(node):
                uses.update(results_and_inputs(statement)[1])
        for node, statement in reversed(definitions):
            (result,), inputs = results_and_inputs(statement)
            if not uses[result]:
                node.statements.remove(statement)
                uses.subtract(inputs)


def _moved(address: Address, offset: int) -> Address:
    return Address(address.base, address.offset + offset)


def _all_statements(node: Node) -> list[Statement]:
    return [*node.statements, node.ending] if node.ending else node.statements
