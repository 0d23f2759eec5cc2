"""Requests that change only a GPU's speed. They can still be made wrongly, and be asked about."""

import numpy as np

from ..codes import Error
from .allocations import PAGE, Block
from .problems import Refusal
from .session import Session, api

_MAP_HOST = 8  # always set, whatever was asked for
_READ_MOSTLY, _LAST_PREFETCH = 1, 4
_HOST, _NOWHERE = -1, -2


@api()
def cudaSetDeviceFlags(s: Session, flags: int) -> None:
    s.context.flags = flags


@api()
def cudaGetDeviceFlags(s: Session, flags: int) -> None:
    s.give(flags, "i", s.context.flags | _MAP_HOST)


@api()
def cudaDeviceSetCacheConfig(s: Session, preference: int) -> None:
    s.context.cache_preference = preference


@api()
def cudaDeviceGetCacheConfig(s: Session, preference: int) -> None:
    s.give(preference, "i", s.context.cache_preference)


def _managed(s: Session, pointer: int, nbytes: int) -> tuple[Block, int]:
    found = s.memory.find(pointer)
    if not found or found[0].kind != "managed" or found[0].freed:
        raise Refusal(Error.InvalidValue, "only managed memory can be prefetched or advised on")
    block, offset = found
    if not 0 < nbytes <= block.size - offset:
        headline = f"{nbytes:,} bytes are named, and {block.shown} has {block.size - offset:,}"
        raise Refusal(Error.InvalidValue, headline, "", *block.history())
    return found


def _unset(attribute: int) -> int:
    return 0 if attribute == _READ_MOSTLY else _NOWHERE


def _pages(s: Session, pointer: int, nbytes: int, attribute: int) -> np.ndarray:
    """A view of the attribute's value for each page that the range touches."""
    block, offset = _managed(s, pointer, nbytes)
    if attribute not in block.advice:
        block.advice[attribute] = np.full(-(-block.size // PAGE), _unset(attribute))
    return block.advice[attribute][offset // PAGE : -(-(offset + nbytes) // PAGE)]


@api()
def cudasimPrefetch(s: Session, pointer: int, nbytes: int, device: int) -> None:
    if device != _HOST:
        s.model(device)
    _pages(s, pointer, nbytes, _LAST_PREFETCH)[:] = device


@api()
def cudasimAdvise(s: Session, pointer: int, nbytes: int, advice: int, device: int) -> None:
    """In cudaMemoryAdvise, each attribute has a number that sets it and then one that unsets it."""
    attribute, sets = (advice + 1) // 2, advice % 2
    if attribute == _READ_MOSTLY:
        device = 1  # the location is ignored
    elif device != _HOST:
        s.model(device)
    _pages(s, pointer, nbytes, attribute)[:] = device if sets else _unset(attribute)


@api()
def cudaMemRangeGetAttribute(
    s: Session, value: int, room: int, attribute: int, pointer: int, nbytes: int
) -> None:
    if room != 4:
        raise Refusal(Error.InvalidValue, f"this attribute takes 4 bytes, not {room:,}")
    first, *others = np.unique(_pages(s, pointer, nbytes, attribute))
    s.give(value, "i", _unset(attribute) if others else first)
