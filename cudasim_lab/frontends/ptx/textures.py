"""Textures and surfaces, as ordinary loads and the arithmetic of the texture unit.

A kernel is lowered for the texture objects that exist when it is launched, so their formats and
modes are settled here and not by the kernel. A fetch counts as loads from global memory.
"""

import itertools
from collections.abc import Callable

import numpy as np

from ...ir import Access, Operand, Trap
from ...ir.types import F32, F64, I32, I64
from .frame import Frame, instruction
from .linkage import Texture
from .syntax import TYPES, Address, Statement, Term

FRACTIONS = 256  # an interpolation weight has eight bits
_AXES = {"1d": 1, "2d": 2, "3d": 3, "a1d": 1, "a2d": 2}


def _for_each_texture(f: Frame, handle: Term, fetch: Callable[[Texture], None]) -> None:
    b, key, done = f.b, f.read(handle, I64), f.b.block()
    for number, texture in f.kernel.linkage.textures.items():
        chosen, otherwise = b.block(), b.block()
        b.branch(f.op("eq", key, f.c(number)), chosen, otherwise)
        b.place(chosen)
        fetch(texture)
        b.jump(done)
        b.place(otherwise)
    message = "this is not a texture or surface object: it was never created, or has been destroyed"
    b.emit("trap", detail=Trap(message, fatal=True))
    b.place(done)


def _parts(f: Frame, s: Statement, place: Term) -> tuple[Address, int]:
    geometry = s.choice(*_AXES)
    if geometry is None or s.choice("level", "grad", "p", "f16", "f16x2") or len(s.operands) > 2:
        f.not_simulated(f"this kind of texture or surface access (`{s.mnemonic}`)")
    if not isinstance(place, Address):
        f.invalid("a texture and coordinates in square brackets must stand here")
    return place, _AXES[geometry]


def _fold(f: Frame, index: Operand, size: int, mode: str) -> tuple[Operand, Operand]:
    """An index inside the texture, and whether the border stands in for its texel."""
    if mode == "wrap":
        return f.op("mod", index, f.c(size)), f.c(0)
    if mode == "mirror":
        place = f.op("mod", index, f.c(2 * size))
        return f.op("min", place, f.op("sub", f.c(2 * size - 1), place)), f.c(0)
    inside = f.clamp(index, 0, size - 1)
    return inside, f.op("ne", inside, index) if mode == "border" else f.c(0)


def _texel(f: Frame, texture: Texture, indices: list[Operand], modes: list[str]) -> list[Operand]:
    """Each channel, as a float32 or a 32-bit integer."""
    address, outside, dtype = f.c(texture.address), f.c(0), texture.dtype
    for axis, (index, mode) in enumerate(zip(indices, modes, strict=False)):
        index, beyond = _fold(f, index, texture.sizes[axis], mode)
        address = f.op("add", address, f.op("mul", index, f.c(texture.strides[axis])))
        outside = f.op("or", outside, beyond)
    values = f.b.load_vector(dtype, address, texture.channels, Access(copies="border" in modes))
    is_float = dtype.kind == "f" or texture.normalized_values
    if is_float:
        values = [f.b.convert(value, dtype, F32) for value in values]
    if is_float and dtype.kind != "f":
        largest = f.c(np.iinfo(dtype).max, F32)
        values = [f.clamp(f.op("div", v, largest, dtype=F32), -1, 1, F32) for v in values]
    if "border" in modes:
        border = (f.c(shade, F32) if is_float else f.c(0) for shade in texture.border)
        values = [f.op("select", outside, b, v) for v, b in zip(values, border, strict=False)]
    return values


def _sample(
    f: Frame, texture: Texture, point: list[Operand], layer: list[Operand], gathered: int | None
) -> list[Operand]:
    """Each channel at a point, or else the `gathered` channel of its four neighbours."""
    if len(point) == 1 and not layer:  # a row is the top edge of a plane, half of it in the border
        point = [*point, f.c(0)]
    modes = [
        mode if texture.normalized_coordinates or mode == "border" else "clamp"
        for mode in texture.address_modes[: len(point)]
    ] + ["clamp"] * len(layer)
    places = [f.b.convert(x, F32, F64) for x in point]
    if texture.normalized_coordinates:
        sizes = texture.sizes
        places = [f.op("mul", x, f.c(sizes[k], F64), dtype=F64) for k, x in enumerate(places)]

    def whole(x: Operand) -> Operand:
        return f.b.convert(f.op("floor", x, dtype=F64), F64, I64)

    if not texture.linear and gathered is None:
        return _texel(f, texture, [*map(whole, places), *layer], modes)

    # In 256ths of a texel, from the centre of the first.
    scale, shift = f.c(FRACTIONS, F64), f.c(0.5 - FRACTIONS / 2, F64)
    fixed = [whole(f.op("fma", x, scale, shift, dtype=F64)) for x in places]
    if gathered is not None:
        x, y = (f.op("floordiv", place, f.c(FRACTIONS)) for place in fixed)
        around = ([f.plus(x, dx), f.plus(y, dy)] for dx, dy in ((0, 1), (1, 1), (1, 0), (0, 0)))
        texels = [_texel(f, texture, indices + layer, modes) for indices in around]
        return [texel[gathered] for texel in texels if gathered < texture.channels]
    totals = [f.c(0)] * texture.channels
    for weight, indices in _corners(f, fixed):
        share = f.op("mul", f.b.convert(weight, I64, F64), f.c(1 / FRACTIONS, F64), dtype=F64)
        totals = [
            f.op("fma", f.b.convert(value, F32, F64), share, total, dtype=F64)
            for value, total in zip(_texel(f, texture, indices + layer, modes), totals, strict=True)
        ]
    if texture.dtype.kind == "u":  # these are filtered as whole numbers of 16 bits
        top, tie = f.c(2**16 - 1, F64), f.c(0.502, F64)
        totals = [f.op("floor", f.op("fma", t, top, tie, dtype=F64), dtype=F64) for t in totals]
        totals = [f.op("div", total, top, dtype=F64) for total in totals]
    return [f.b.convert(total, F64, F32) for total in totals]


def _corners(f: Frame, point: list[Operand]) -> list[tuple[Operand, list[Operand]]]:
    """Each neighbour's weight and indices. As on an H100, z and then x and then y split every
    weight into two whole numbers, and a tie goes to the far side but for y on x's near side."""
    corners = [(f.c(FRACTIONS), dict[int, Operand]())]
    for axis in (axis for axis in (2, 0, 1) if axis < len(point)):
        index, fraction = (f.op(op, point[axis], f.c(FRACTIONS)) for op in ("floordiv", "mod"))
        whole, corners = corners, []
        for k, (weight, indices) in enumerate(whole):
            half = FRACTIONS // 2 - (axis == 1 and k % 2 == 0)
            far = f.op("floordiv", f.plus(f.op("mul", weight, fraction), half), f.c(FRACTIONS))
            corners.append((f.op("sub", weight, far), indices | {axis: index}))
            corners.append((far, indices | {axis: f.plus(index, 1)}))
    return [(weight, [at[axis] for axis in sorted(at)]) for weight, at in corners]


def _listed(term: Term) -> tuple[Term, ...]:
    return term if isinstance(term, tuple) else (term,)


@instruction("tex tld4")
def fetch(f: Frame, s: Statement) -> None:
    place, axes = _parts(f, s, s.operands[1])
    layers = 1 if s.choice("a1d", "a2d") else 0
    layer = f.reads(place.coordinates[:layers], I32)
    point = f.reads(place.coordinates[layers : layers + axes], s.dtype)
    results = [f.b.register() for _ in range(4)]
    gathered = "rgba".index(s.modifiers[0]) if s.op == "tld4" else None

    def fetch_from(texture: Texture) -> None:
        if s.dtype == F32:
            values = _sample(f, texture, point, layer, gathered)
        else:
            values = _texel(f, texture, point + layer, ["border"] * 3)
        for register, value in itertools.zip_longest(results, values, fillvalue=f.c(0)):
            f.b.move(register, value)

    _for_each_texture(f, place.base, fetch_from)
    dtype = F32 if TYPES[s.types[0]] == F32 else I64
    for name, register in zip(_listed(s.operands[0]), results, strict=True):
        f.write(name, f.op("move", register), dtype)


@instruction("suld sust")
def surface(f: Frame, s: Statement) -> None:
    """A surface's x counts bytes."""
    b, loads = f.b, s.op == "suld"
    place, axes = _parts(f, s, s.operands[loads])
    terms, layers = _listed(s.operands[not loads]), 1 if s.choice("a1d", "a2d") else 0
    point = f.reads(place.coordinates[layers : layers + axes] + place.coordinates[:layers], I32)
    values = [b.register() for _ in terms] if loads else f.reads(terms, s.dtype)

    def access(texture: Texture) -> None:
        row = texture.sizes[0] * texture.strides[0] - len(terms) * s.dtype.itemsize + 1
        address, outside = f.c(texture.address), f.c(0)
        axes = zip(point, (row, *texture.sizes[1:]), (1, *texture.strides[1:]), strict=False)
        for index, size, stride in axes:
            index, beyond = _fold(f, index, size, "clamp" if s.choice("clamp") else "border")
            address = f.op("add", address, f.op("mul", index, f.c(stride)))
            outside = f.op("or", outside, beyond)
        missed, inside, done = b.block(), b.block(), b.block()
        b.branch(outside, missed, inside)
        b.place(inside)
        if loads:
            for register, value in zip(
                values, b.load_vector(s.dtype, address, len(values), Access()), strict=True
            ):
                b.move(register, value)
        else:
            b.store_vector(s.dtype, address, values, Access())
        b.jump(done)
        b.place(missed)
        if s.choice("trap"):
            message = "this access is outside the surface. Its x counts bytes, not elements"
            b.emit("trap", detail=Trap(message, fatal=True))
        else:
            for register in values if loads else ():
                b.move(register, f.c(0))
            b.jump(done)
        b.place(done)

    _for_each_texture(f, place.base, access)
    for name, register in zip(terms, values, strict=True) if loads else ():
        f.write(name, f.op("move", register), s.dtype)
