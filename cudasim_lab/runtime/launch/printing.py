"""Formats what kernels print, as C's printf does."""

import math
import re
from collections.abc import Iterator, Mapping

import numpy as np

from ...ir import Format, Instruction, Program
from ...ir.types import OFFSET_BITS, from_words
from ..device.allocations import Allocation

_SPECIFIER = re.compile(
    r"%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|z|j|t|L)?([diouxXeEfFgGaAcsSp%])"
)
_BITS = {"hh": 8, "h": 16, None: 32}
_WIDEST = 4096  # of one field, so that `%999999999d` cannot take all the memory
Value = tuple[int, np.dtype]


class Printer:
    """Collects a launch's output, up to `limit` characters."""

    def __init__(self, program: Program, memory: Mapping[int, Allocation], limit: int) -> None:
        self._program, self._memory, self._limit = program, memory, limit
        self._pieces: list[str] = []
        self._length = 0
        self.slots_read: set[int] = set()

    def __call__(self, instruction: Instruction, words: list[int]) -> bool:
        form = instruction.detail
        assert isinstance(form, Format)
        values = iter(zip(words, form.dtypes, strict=True))
        text = self._string(_take(values)[0]) if form.text is None else form.text
        piece = _SPECIFIER.sub(lambda match: self._field(match, values), text)
        self._length += max(len(piece), 1)
        if self._length > self._limit:
            return False
        self._pieces.append(piece)
        return True

    def text(self, dropped: int) -> str:
        text = "".join(self._pieces)
        if not dropped:
            return text
        return text.removesuffix("\n") + (
            f"\n[{dropped:,} more prints are not shown: a launch may print {self._limit:,} "
            "characters (lab.limits.output)]\n"
        )

    def _string(self, address: int) -> str:
        slot, offset = divmod(address, 1 << OFFSET_BITS)
        data = b"(null)"
        if slot in self._memory:
            self.slots_read.add(slot)
            data = self._memory[slot].data[offset : offset + self._limit].tobytes()
        elif 0 < slot <= len(self._program.arrays):
            constant = self._program.arrays[slot - 1].data
            data = constant[offset:] if constant else b"(a local string, too long to show)"
        return data.partition(b"\0")[0].decode("utf-8", "replace")

    def _field(self, match: re.Match[str], values: Iterator[Value]) -> str:
        flags, width_text, precision_text, length, kind = match.groups()
        if kind == "%":
            return "%"
        width = _take(values)[0] if width_text == "*" else int(width_text[:9] or 0)
        spec = f"%{flags}{'-' * (width < 0)}{min(abs(width), _WIDEST) or ''}"
        padding = spec.replace("%0", "%") + "s"
        if precision_text is not None:
            precision = _take(values)[0] if precision_text == "*" else int(precision_text[:9] or 0)
            spec += f".{min(precision, _WIDEST)}" if precision >= 0 else ""

        word, dtype = _take(values)
        if kind == "S":
            copy = np.array([_take(values)[0] for _ in range(Format.COPIED_WORDS)]).tobytes()
            start, ended, _ = copy.partition(b"\0")
            text = start.decode(errors="replace") if word and ended else self._string(word)
            return (spec + "s") % text
        if kind == "s":
            return (spec + "s") % (bool(word) if dtype.kind == "b" else self._string(word))
        if kind in "cp":
            return padding % (
                chr(word % 256) if kind == "c" else hex(word % 2**64) if word else "(nil)"
            )
        if kind in "diouxX":
            bits = _BITS.get(length, 64)
            number = word % 2**bits
            if kind in "di" and number >> bits - 1:
                number -= 2**bits
            spec = spec.replace("#", "") if number == 0 else spec
            return ((spec + kind) % number).replace("0o", "0")
        value = float(from_words([word], dtype if dtype.kind == "f" else np.dtype(float))[0])
        if kind in "aA":
            text = re.sub(r"\.?0*p", "p", value.hex())
            return padding % (text.upper() if kind == "A" else text)
        return (spec + kind) % value if math.isfinite(value) else padding % (f"%{kind}" % value)


def _take(values: Iterator[Value]) -> Value:
    """The next value, or 0 if the format asks for more than it was given."""
    return next(values, (0, np.dtype(np.int64)))
