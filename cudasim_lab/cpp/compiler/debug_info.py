"""The names, types and lines that clang records in its LLVM output."""

import re
from functools import cache

import numpy as np

from ...diagnostics import Source, Span
from ...frontends.ptx import Declaration, whole_line
from .source import Unit

_NODE = re.compile(r"^(!\d+) = (?:distinct )?(.*)$", re.MULTILINE)
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]+)')
_KINDS = {"float": "f", "signed": "i", "signed_char": "i", "boolean": "b"}
_POINTERS = ("pointer_type", "reference_type", "rvalue_reference_type")


def unescape(text: str) -> str:
    """LLVM writes a string's awkward bytes as a backslash and two hex digits."""

    def byte(match: re.Match[bytes]) -> bytes:
        return b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)])

    return re.sub(rb"\\(\\|[0-9A-F]{2})", byte, text.encode()).decode(errors="surrogateescape")


class DebugInfo:
    """A node is named as in the text: `!12`."""

    def __init__(self, unit: Unit, llvm: str) -> None:
        self.unit = unit
        self.nodes: dict[str, str] = dict(_NODE.findall(llvm))
        self.fields = cache(self._fields)
        self.source = cache(self._source)

    def _fields(self, node: str) -> dict[str, str]:
        pairs = _FIELD.findall(self.nodes.get(node, ""))
        return {key: value.strip('"').removeprefix("DW_TAG_") for key, value in pairs}

    def items(self, node: str) -> list[str]:
        return re.findall(r"!\d+|null", self.nodes.get(node, ""))

    def _source(self, node: str) -> Source | None:
        """The user's file that a location, a scope or a file is in."""
        fields = self.fields(node)
        if "filename" in fields:
            return self.unit.source(unescape(fields["filename"]))
        parent = fields.get("file") or fields.get("scope")
        return self.source(parent) if parent else None

    def line(self, node: str) -> int:
        return int(self.fields(node).get("line", 0))

    def span(self, node: str) -> Span | None:
        source = self.source(node)
        return whole_line(source, self.line(node)) if source else None

    def declaration(self, name: str, kind: str, span: Span | None) -> Declaration:
        bare = self._bare(kind)
        if self.fields(bare).get("tag") in _POINTERS:
            pointee = self.fields(bare).get("baseType", "null")
            dtype = self._dtype(pointee)
            element = None if dtype is None else dtype.base
            return Declaration(name, element, (), True, self._spelled(kind), span)
        dtype = self._dtype(kind)
        if dtype is None:
            return Declaration(name, None, span=span)
        return Declaration(name, dtype.base, dtype.shape, False, self._spelled(kind), span)

    def _bare(self, kind: str) -> str:
        """Without its qualifiers and its other names."""
        plain = ("typedef", "const_type", "volatile_type", "restrict_type", "enumeration_type")
        while self.fields(kind).get("tag") in plain and "baseType" in self.fields(kind):
            kind = self.fields(kind)["baseType"]
        return kind

    def _spelled(self, kind: str) -> str:
        fields = self.fields(kind)
        if "name" in fields or "baseType" not in fields:
            return unescape(fields.get("name", "void"))
        inner, tag = self._spelled(fields["baseType"]), fields.get("tag")
        if tag == "const_type" and not inner.endswith("*"):
            return f"const {inner}"
        return f"{inner} *" if tag in _POINTERS else inner

    def _dtype(self, kind: str) -> np.dtype | None:
        fields = self.fields(self._bare(kind))
        size, tag = int(fields.get("size", 0)) // 8, fields.get("tag")
        if tag in _POINTERS:
            return np.dtype(np.uint64)
        if not size:
            return None
        if "encoding" in fields and size <= 8:
            return np.dtype(f"{_KINDS.get(fields['encoding'].removeprefix('DW_ATE_'), 'u')}{size}")
        if tag == "array_type" and (item := self._dtype(fields["baseType"])) is not None:
            lengths = [
                self.fields(axis).get("count", "") for axis in self.items(fields["elements"])
            ]
            if all(length.isdigit() for length in lengths):
                return np.dtype((item.base, (*map(int, lengths), *item.shape)))
        if fields.get("name") == "__half":
            return np.dtype(np.float16)
        return self._struct(fields, size)

    def _struct(self, fields: dict[str, str], size: int) -> np.dtype:
        """One that NumPy cannot describe, such as a union or one with a bit field, is bytes."""
        members: dict[str, tuple[np.dtype, int]] = {}
        is_union = fields.get("tag") == "union_type"
        for member in map(self.fields, () if is_union else self.items(fields.get("elements", ""))):
            flags, offset = member.get("flags", ""), int(member.get("offset", 0)) // 8
            if "BitField" in flags:
                return np.dtype(f"V{size}")
            if "Static" in flags or "Virtual" in flags:
                continue
            is_data = member.get("tag") in ("member", "inheritance")
            if not is_data or (dtype := self._dtype(member["baseType"])) is None:
                continue
            if "name" in member:
                members[unescape(member["name"])] = (dtype, offset)
            elif not dtype.fields and member.get("tag") == "member":  # a union with no name
                members[f"union at {offset}"] = (dtype, offset)
            else:
                members |= {n: (f[0], offset + f[1]) for n, f in (dtype.fields or {}).items()}
        if not members:
            return np.dtype(f"V{size}")
        formats, offsets = zip(*members.values(), strict=True)
        return np.dtype(
            {"names": list(members), "formats": formats, "offsets": offsets, "itemsize": size}
        )
