"""The bytes of simulated memory, and a way to know that they have not changed.

An allocation's arrays are read-only. Whatever writes to one asks first, so none can do it unseen.
"""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, Protocol, Self
from weakref import WeakSet

import numpy as np

from ...diagnostics import LimitError
from ...engine.state.layout import POISON
from ...ir.types import OFFSET_BITS

Space = Literal["global", "constant"]
_SAMPLED_BYTES = 128

# Held while the host changes any allocation, and by whoever needs them all to keep still.
still = threading.RLock()


@dataclass(eq=False, slots=True)
class Bytes:
    """An allocation's own arrays, which can be written."""

    data: np.ndarray
    written: np.ndarray | None  # for each byte, 1 if it has been written; None once they all have
    space: Space

    def copy(self) -> "Bytes":
        written = None if self.written is None else self.written.copy()
        return Bytes(self.data.copy(), written, self.space)


@dataclass(eq=False, slots=True)
class Version:
    """Stands for what an allocation holds, from one change to the next, but does not keep it."""

    sample: bytes  # a few of the bytes, to tell most versions apart at a glance
    digest: bytes | None = None  # of them all, once that has seemed worth the time

    def is_known_to_be(self, other: "Version") -> bool:
        return self is other or (self.digest is not None and self.digest == other.digest)


class Reader(Protocol):
    """Something that may yet need what an allocation holds now."""

    def keep_values(self) -> None: ...


class Allocation:
    """Bytes that a kernel can reach. For the counters, each starts on an aligned address."""

    def __init__(self, data: np.ndarray, space: Space = "global") -> None:
        """Take over `data`, a contiguous array of uint8. All of it counts as initialized."""
        _require_addressable(data.size)
        self.size = data.size
        # How messages speak of it, if no parameter does.
        self.name, self.dtype = "", np.dtype(np.uint8)
        self._bytes, self._data = Bytes(data, None, space), _read_only(data)
        self._version: Version | None = None  # made when it is asked for
        # A fill that has been put off: its element, and the version that is still underneath.
        self._put_off: tuple[bytes, Version] | None = None
        self._readers: WeakSet[Reader] | None = None

    @classmethod
    def uninitialized(cls, nbytes: int) -> Self:
        _require_addressable(nbytes)
        allocation = cls(np.empty(nbytes, np.uint8))
        allocation.poison()
        return allocation

    def copy(self) -> Self:
        twin = type(self)(self.data.copy(), self.space)
        twin.name, twin.dtype = self.name, self.dtype
        twin._bytes.written = None if self.written is None else self.written.copy()
        return twin

    # Reading

    @property
    def data(self) -> np.ndarray:
        self._catch_up()
        return self._data

    @property
    def written(self) -> np.ndarray | None:
        """For each byte, 1 if it has been written. None once they all have."""
        return None if (written := self._bytes.written) is None else _read_only(written)

    @property
    def space(self) -> Space:
        return self._bytes.space

    @space.setter
    def space(self, space: Space) -> None:
        self._bytes.space = space

    def read_later(self, reader: Reader) -> None:
        """Have `reader` keep the values that it needs, but only if they are about to change."""
        with still:
            self._catch_up()
            if self.is_on_host:
                return reader.keep_values()
            self._readers = self._readers or WeakSet()
            self._readers.add(reader)

    # Writing

    @property
    def is_on_host(self) -> bool:
        """Whether the host can write it at any moment, as it can pinned or managed memory."""
        return self._data is self._bytes.data

    def share_with_host(self) -> Self:
        """From now on `data` can be written, and all counts as initialized."""
        with self.changing() as own:
            self._data, own.written = own.data, None
        return self

    def lend(self) -> Bytes:
        """For a kernel, which may only read. If it does write, call `changed` afterwards."""
        with still:
            self._catch_up()
            self._warn_readers()
            return self._bytes

    def changed(self) -> None:
        self._catch_up()  # another host thread may have filled it meanwhile
        self._version = None

    @contextmanager
    def changing(self) -> Iterator[Bytes]:
        with still:
            own = self.lend()
            self.changed()
            yield own

    def poison(self) -> None:
        """Make every byte uninitialized: a NaN as a float, and 2147147437 as an int32."""
        with self.changing() as own:
            whole = self.size // 4 * 4
            own.data[:whole].view(np.uint32)[:] = POISON
            own.data[whole:] = POISON & 0xFF
            own.written = np.zeros(self.size, np.uint8)
            self._version = Version(b"poison", b"poison")

    def fill(self, element: bytes) -> None:
        """Repeat an element of 1, 2, 4 or 8 bytes from end to end.

        That is put off until the bytes are needed. A timing loop clears an array only for a kernel
        to put back what was there, and then neither need happen: see `take_back_fill`.
        """
        name = b"fill " + element * (8 // len(element))
        with still:
            self._warn_readers()
            underneath = self._put_off[1] if self._put_off else self._version
            if underneath and self._bytes.written is None and not self.is_on_host:
                self._put_off = element, underneath
            else:
                self._fill_now(element)
            self._version = Version(name, name)

    def _fill_now(self, element: bytes) -> None:
        words = self._bytes.data.view(f"u{len(element)}")
        words[:] = np.frombuffer(element, words.dtype)[0]
        self._bytes.written, self._put_off = None, None

    def _catch_up(self) -> None:
        if self._put_off:
            with still:
                if self._put_off:
                    self._fill_now(self._put_off[0])

    def _warn_readers(self) -> None:
        for reader in self._readers or ():
            reader.keep_values()
        self._readers = None

    # Versions. They mean nothing for memory that is on the host, and are used under `still`.

    @property
    def has_version(self) -> bool:
        """If not, nobody can be waiting to hear that it is unchanged."""
        return self._version is not None

    @property
    def version(self) -> Version:
        if self._version is None:
            self._version = Version(self._data[:: self.size // _SAMPLED_BYTES | 1].tobytes())
        return self._version

    def take_digest(self) -> None:
        """Let its version be compared with any other. This reads every byte."""
        if self.version.digest is None:
            digest = hashlib.sha256(self.data.data)
            if (written := self.written) is not None:
                digest.update(np.packbits(written).data)
            self.version.digest = digest.digest()

    def hides(self, version: Version) -> bool:
        """Whether `version` is still there, under a fill that has been put off."""
        return self._put_off is not None and self._put_off[1].is_known_to_be(version)

    def take_back_fill(self) -> None:
        assert self._put_off is not None
        self._version, self._put_off = self._put_off[1], None

    def restore(self, version: Version, copy: Bytes) -> None:
        """Hold `version` again, from a copy of it."""
        with self.changing() as own:
            own.data[:] = copy.data
            own.written = None if copy.written is None else copy.written.copy()
            self._version = version


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


def _require_addressable(nbytes: int) -> None:
    if nbytes >= 1 << OFFSET_BITS:
        raise LimitError(f"one simulated allocation must be under 4 GiB, not {nbytes:,} bytes")
