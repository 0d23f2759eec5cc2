"""How few bits each register can be kept in.

The interpreter gives every lane a word of 64. A compiled kernel keeps a float32 or an int32 in 32
and a condition in one, and widens them back to the same words when it reads them.
"""

from enum import Flag, auto

from ...ir import OPERATIONS, Instruction, Operand, Program
from ..machine.assembler import Code


class Fits(Flag):
    """The narrow forms from which a word can be had back."""

    ONLY_A_WORD = 0
    BIT = auto()
    SIGNED = auto()  # in 32 bits
    UNSIGNED = auto()  # likewise, as a float32's bits are
    ANY = BIT | SIGNED | UNSIGNED


def _of_word(word: int) -> Fits:
    if 0 <= word < 2**31:
        return Fits.ANY if word < 2 else Fits.SIGNED | Fits.UNSIGNED
    return Fits.SIGNED if -(2**31) <= word < 0 else Fits.UNSIGNED if word >> 32 == 0 else Fits(0)


def find_widths(program: Program, code: Code) -> dict[Operand, Fits]:
    fits = {i.result: Fits.ANY for i in code.instructions if i.result is not None}

    def of_operand(operand: Operand) -> Fits:
        if operand >= 0:
            return fits.get(operand, Fits.ANY)
        word = program.constant(operand)
        return Fits.ONLY_A_WORD if word is None else _of_word(word)

    def of_result(i: Instruction) -> Fits:
        if i.op in ("move", "select", "and", "or", "xor"):
            found = Fits.ANY
            for operand in i.operands[i.op == "select" :]:
                found &= of_operand(operand)
            return found
        family, kind, size = OPERATIONS[i.op].family, i.dtype.kind, i.dtype.itemsize
        if family == "compare" or (i.op == "convert" and kind == "b"):
            return Fits.ANY
        if i.op == "special":
            return Fits.UNSIGNED if i.detail == "activemask" else Fits.SIGNED | Fits.UNSIGNED
        if size == 8 or family == "warp":
            return Fits.ONLY_A_WORD
        if kind == "i":
            return Fits.SIGNED
        return Fits.UNSIGNED if size == 4 else Fits.SIGNED | Fits.UNSIGNED

    changed = True
    while changed:
        changed = False
        for i in code.instructions:
            if i.result is not None and (both := fits[i.result] & of_result(i)) != fits[i.result]:
                fits[i.result], changed = both, True
    return fits
