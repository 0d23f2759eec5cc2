"""A kernel's bad address, told with what the host knows of it."""

from dataclasses import replace
from typing import Any

from .... import ir
from ....diagnostics import Finding
from ..addresses import SLOTS, nearest_slot
from ..codes import Error
from .problems import Site
from .session import Session

_CODES = {
    **dict.fromkeys(("out-of-bounds", "use-after-free", "host-pointer"), Error.IllegalAddress),
    **dict.fromkeys(("other-device", "stack-overflow"), Error.IllegalAddress),
    **dict.fromkeys(("runaway", "deadlock"), Error.LaunchTimeout),
    "misaligned-access": Error.MisalignedAddress,
    "constant-write": Error.InvalidAddressSpace,
    "bad-warp-mask": Error.IllegalInstruction,
}
_HOST_SLOTS = range(1, 2**16)


def code_for(finding: Finding) -> Error:
    return (
        Error.Assert
        if "assert" in finding.headline
        else _CODES.get(finding.kind, Error.LaunchFailure)
    )


def reword(
    s: Session, finding: Finding, program: ir.Program, values: list[Any], site: Site
) -> Finding:
    address = finding.address
    if finding.kind != "out-of-bounds" or address is None:
        return finding
    if finding.array is not None:
        found = s.memory.find(address)
        return replace(finding, labels=(*finding.labels, *found[0].history())) if found else finding

    pointers = {
        parameter.name: value
        for parameter, value in zip(program.parameters, values, strict=True)
        if isinstance(parameter.type, ir.PointerType) and isinstance(value, int)
    }
    names = [name for name, value in pointers.items() if abs(address - value) < 2**31]
    names.sort(
        key=lambda name: (
            name not in finding.labels[0].span.text if finding.labels else 0,
            abs(address - pointers[name]),
        )
    )
    what = f"`{names[0]}`" if names else "this pointer"
    labels = (*finding.labels, *site.label("launched here"))

    if found := s.memory.find(address):
        block, labels = found[0], (*finding.labels, *found[0].history())
        if block.freed:
            kind, headline = "use-after-free", f"{what} points at memory that has been freed"
            advice = "free it only after the last launch that uses it"
        else:
            kind, headline = "other-device", f"{what} points into the memory of GPU {block.device}"
            advice = (
                f"call `cudaSetDevice({block.device})` before the launch, or let this GPU reach "
                "that one with `cudaDeviceEnablePeerAccess`"
            )
    elif nearest_slot(address) == 0 and names:
        kind, headline = finding.kind, f"{what} is a null pointer"
        advice = (
            "it needs memory from `cudaMalloc(&pointer, bytes)`. Did that succeed? A function that "
            "allocates must be given the pointer's address, or a reference to it"
        )
    elif nearest_slot(address) in _HOST_SLOTS and nearest_slot(address) not in SLOTS:
        kind, headline = (
            "host-pointer",
            f"{what} points into the host's memory, which a kernel cannot reach",
        )
        advice = "pass a pointer from `cudaMalloc`, and move the data there with `cudaMemcpy`"
        if not names:
            advice += (
                ". Copying a struct copies its pointers, and not what they point at; and a 2-D "
                "array is not an array of pointers, so index it as `a[row * width + column]`"
            )
        elif pointers[names[0]] in s.variable_names:
            advice = (
                "on the host, a `__device__` variable's name is not its address: use it by name in "
                "the kernel, or ask `cudaGetSymbolAddress`"
            )
    else:
        return finding
    return replace(finding, kind=kind, headline=headline, labels=labels, notes=(), help=advice)
