"""One submitted file, run in a child process and asked for its answers from outside."""

import queue
import re
import threading
import time
from contextlib import suppress
from typing import IO, Any

from ...ir.serialization import MalformedDataError
from ...runtime import Config
from ..errors import Failure, GradingError
from ..judging.answers import Call, Compiled, Conditions
from ..notebooks import Cell, defines
from . import channel
from .cells import Statement
from .channel import Refusal
from .sandbox import Sandbox

_POLL_SECONDS = 0.1
_START_SECONDS = 300
# Once so many statements have ended the process, the rest run only if they define something.
_PATIENCE = 8
_MOST_PROBLEMS = 20


class Remote:
    """A statement that hangs or crashes is left out, and the file is run again without it."""

    def __init__(
        self, sandbox: Sandbox, cells: list[Cell], helpers: dict[str, str], names: list[str]
    ) -> None:
        self._sandbox, self._cells, self._helpers, self._names = sandbox, cells, helpers, names
        self._alive = False
        self._fatal: set[tuple[int, int]] = set()
        self._timeouts: list[tuple[int, int]] = []
        self._errors: dict[tuple[int, int], tuple[str, str]] = {}  # the statement, and what it did

    @property
    def problems(self) -> list[str]:
        return [message for _, (_, message) in sorted(self._errors.items())][:_MOST_PROBLEMS]

    def load(self) -> None:
        """Make sure that there is a child in which the cells have run."""
        while not self._alive:
            if len(self._fatal) > 2 * _PATIENCE:
                raise GradingError(f"more than {2 * _PATIENCE} of its statements hang or crash")
            self._start()
            all(self._run_cell(number, cell) for number, cell in enumerate(self._cells))

    def close(self) -> None:
        if self._alive:
            self._alive = False
            self._outbox.put(None)
            self._sandbox.stop_child()

    def _start(self) -> None:
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        ends = (*self._sandbox.start_child(), self._outbox, self._inbox)
        threading.Thread(target=_converse, args=ends, daemon=True).start()
        self._alive = True
        try:
            self._receive(str, _START_SECONDS)
        except Failure:
            raise self._sandbox.failed_to_start() from None
        try:
            self._ask(type(None), "start", self._names, self._helpers)
        except Failure as failure:
            raise GradingError(f"its process did not start: {failure.explanation}") from None

    def _run_cell(self, number: int, cell: Cell) -> bool:
        """Returns whether the child is still there."""
        if (number, -1) in self._fatal:
            return True
        try:
            statements = self._ask(list[Statement], "split", cell)
        except Failure as failure:
            self._blame((number, -1), cell.label, cell.source, failure)
            return self._alive
        deadline = time.monotonic() + self._sandbox.confinement.seconds
        for position, statement in enumerate(statements):
            place, label = (number, position), f"{cell.label}, line {statement.line}"
            # A check counts for nothing, and a cell that has had its time gets no more.
            is_over = cell.is_check or self._is_out_of_time(place) or len(self._fatal) >= _PATIENCE
            if place in self._fatal or (is_over and not statement.is_definition):
                continue
            seconds = None if statement.is_definition else deadline - time.monotonic()
            try:
                if error := self._ask(str, "run", position, seconds=seconds):
                    raise Failure("exception", error)
            except Failure as failure:
                self._blame(place, label, statement.text, failure)
                if not self._alive:
                    return False
        return True

    def _is_out_of_time(self, place: tuple[int, int]) -> bool:
        return any(cell == place[0] and position < place[1] for cell, position in self._timeouts)

    def _blame(self, place: tuple[int, int], label: str, text: str, failure: Failure) -> None:
        self._errors[place] = text, f"{label}: {failure.explanation[:2000]}"
        if not self._alive:
            self._fatal.add(place)
        if failure.fault == "timeout":
            self._timeouts.append(place)

    def _ask(self, expected: Any, *request: Any, seconds: float | None = None) -> Any:
        if not self._alive:
            raise Failure("crash", "Python had already stopped")
        self._outbox.put(channel.pack(request))
        return self._receive(expected, seconds or self._sandbox.confinement.seconds)

    def _receive(self, expected: Any, seconds: float) -> Any:
        deadline, data = time.monotonic() + seconds, None
        limits = self._sandbox.confinement
        while data is None:
            try:
                data = self._inbox.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if time.monotonic() > deadline:
                    raise self._ended(
                        "timeout", f"it did not finish in {limits.seconds:g} s"
                    ) from None
                if self._sandbox.is_overgrown():
                    data = channel.pack(Refusal("out-of-memory", ""))[8:]
        try:
            reply = channel.unpack(data, expected | Refusal)
        except MalformedDataError as error:
            what = f"it sent back something that makes no sense ({error})"
            raise self._ended(
                "crash", what if data else "it crashed Python, or made it exit"
            ) from None
        if not isinstance(reply, Refusal):
            return reply
        if reply.fault == "out-of-memory":
            raise self._ended(
                reply.fault, f"it needs too much of the {limits.megabytes:,} MB allowed"
            )
        if reply.fault == "no-compiler":
            raise GradingError(reply.explanation[:500])
        # An empty fault would mean a pass.
        raise Failure(
            reply.fault if re.fullmatch(r"[a-z-]{1,30}", reply.fault) else "crash",
            reply.explanation,
        )

    def _ended(self, fault: str, explanation: str) -> Failure:
        self.close()
        return Failure(fault, explanation)

    # What the judge asks

    def _require(self, name: str) -> None:
        if not self._ask(bool, "defines", name):
            for text, message in reversed(self._errors.values()):
                if defines(text, name):
                    raise Failure("not-defined", f"`{name}` could not be defined\n{message}")

    def is_blank(self, name: str) -> bool:
        with suppress(Failure):
            return self._ask(bool, "is_blank", name)
        return False

    def compile(self, name: str, config: Config, examples: list[Any]) -> Compiled:
        self._require(name)
        return self._ask(Compiled, "compile", name, config, examples)

    def call(self, name: str, arguments: list[Any], conditions: Conditions) -> Call:
        self._require(name)
        return self._ask(Call, "call", name, arguments, conditions)


def _converse(
    requests: IO[bytes],
    replies: IO[bytes],
    outbox: "queue.SimpleQueue[bytes | None]",
    inbox: "queue.SimpleQueue[bytes]",
) -> None:
    """In a thread, since a child that neither reads nor writes must not hold the judge up."""
    with suppress(OSError), requests, replies:
        while reply := channel.read(replies):
            inbox.put(reply)
            if (request := outbox.get()) is None:
                return
            requests.write(request)
            requests.flush()
    inbox.put(b"")
