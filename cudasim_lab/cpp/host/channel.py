"""The simulator's end of the pipes to a running program. shim.cpp is the other end."""

import struct
import sys
import time
from dataclasses import dataclass
from io import FileIO

import numpy as np

_MESSAGE = struct.Struct("<64s4Q16q")
_COMMAND = struct.Struct("<4Q")
_RETURN, _READ, _READ_TEXT, _WRITE, _PRINT, _MAP, _UNMAP, _PROTECT, _MEASURE = range(9)
NO_ACCESS, READ_ONLY, READ_WRITE = range(3)


@dataclass(frozen=True)
class Call:
    name: str
    site: int
    thread: int
    seconds_away: float  # that the program has spent since the last call returned
    clock_readings: int  # by the program, since it started
    arguments: tuple[int, ...]


class ProgramEnded(Exception):
    """`last_words` is the fault that it had in the middle of a call, if it did."""

    def __init__(self, last_words: Call | None = None) -> None:
        self.last_words = last_words


class Channel:
    """Between a call and its reply, the program waits, and its memory can be read and written."""

    def __init__(self, incoming: FileIO, outgoing: FileIO) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def receive(self) -> Call:
        message = _MESSAGE.unpack(self._take(_MESSAGE.size))
        name, site, thread, nanoseconds, readings, *arguments = message
        text = name.rstrip(b"\0").decode(errors="replace")
        call = Call(text, site, thread, nanoseconds / 1e9, readings, tuple(arguments))
        if call.name == "crashed":
            raise ProgramEnded(call)
        return call

    def reply(self, result: int) -> None:
        self._order(_RETURN, how=result)

    def read(self, address: int, nbytes: int) -> np.ndarray:
        return np.frombuffer(self._take(self._ask(_READ, address, nbytes)), np.uint8)

    def read_text(self, address: int) -> str:
        return self._take(self._ask(_READ_TEXT, address)).decode(errors="surrogateescape")

    def read_words(self, address: int, count: int) -> list[int]:
        return self.read(address, 8 * count).view(np.int64).tolist()

    def write(self, address: int, data: bytes | np.ndarray) -> None:
        payload = memoryview(data).cast("B")  # type: ignore[arg-type]
        self._order(_WRITE, address, len(payload))
        self._send(payload)

    def print(self, text: str) -> None:
        """Through the program's own stdout, so that it falls in order with what the host prints."""
        payload = text.encode()
        self._order(_PRINT, 0, len(payload))
        self._send(memoryview(payload))

    def map(self, address: int, nbytes: int) -> bool:
        return bool(self._ask(_MAP, address, nbytes))

    def unmap(self, address: int, nbytes: int) -> None:
        self._order(_UNMAP, address, nbytes)

    def protect(self, address: int, nbytes: int, how: int) -> None:
        self._order(_PROTECT, address, nbytes, how)

    def measure(self, address: int) -> int:
        """The size of the block that `malloc` or `new` gave this address for, or -1."""
        return self._ask(_MEASURE, address)

    def _ask(self, order: int, address: int, nbytes: int = 0) -> int:
        self._order(order, address, nbytes)
        return self.receive().arguments[0]

    def _order(self, order: int, address: int = 0, nbytes: int = 0, how: int = 0) -> None:
        self._send(memoryview(_COMMAND.pack(order, address % 2**64, nbytes, how)))

    def _send(self, data: memoryview) -> None:
        try:
            while data:
                data = data[self._outgoing.write(data) :]
        except OSError:
            self.receive()
            raise ProgramEnded from None

    def _take(self, nbytes: int) -> bytearray:
        data = bytearray(nbytes)
        rest = memoryview(data)
        while rest:
            self._wait()
            if not (count := self._incoming.readinto(rest)):
                raise ProgramEnded
            rest = rest[count:]
        return data

    def _wait(self) -> None:
        if sys.platform == "win32":  # where Ctrl-C cannot interrupt a read
            import _winapi
            import msvcrt

            handle, started = msvcrt.get_osfhandle(self._incoming.fileno()), time.monotonic()
            try:
                while not _winapi.PeekNamedPipe(handle)[0]:
                    time.sleep(0.005 if time.monotonic() - started > 0.02 else 0)
            except OSError:
                raise ProgramEnded from None
