"""One connection: runs batches of commands, and says in our own errors when it is lost."""

import asyncio
import re
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from ..account.endpoint import Endpoint
from ..errors import MailError
from .protocol import Batch, Lost, Protocol
from .replies import Replies
from .uids import uid_sets
from .wire import Wire, wire

T = TypeVar("T")

# RFC 7162 §4 asks for lines of at most 8192 bytes.
_COMMAND_BYTES = 8000
_ROOM_FOR_THE_REST = 450
_SMALL_LITERAL_BYTES = 4096
_NEWS = re.compile(rb"\d+ (EXISTS|FETCH)", re.IGNORECASE)


class ConnectionLost(MailError):
    """The connection ended in mid-command, so nobody knows whether the command ran."""


class Connection:
    def __init__(self, endpoint: Endpoint, protocol: Protocol) -> None:
        self.endpoint = endpoint
        self.protocol = protocol
        self.capabilities: frozenset[str] = frozenset()
        #: The `View` whose folder was opened last.
        self.opened: object = None
        #: By the wall clock. A server ends the connection when the token that opened it expires.
        self.good_until = float("inf")

    @property
    def alive(self) -> bool:
        return self.protocol.lost is None

    @property
    def is_gmail(self) -> bool:
        """Whether folders are Gmail's labels, under which one message has several places and one id."""
        return self.has("X-GM-EXT-1")

    def has(self, capability: str) -> bool:
        return capability in self.capabilities

    def learn_capabilities(self, words: Iterable[str]) -> None:
        self.capabilities = frozenset(word.upper() for word in words)
        small = _SMALL_LITERAL_BYTES if self.has("LITERAL-") else -1
        self.protocol.outgoing.uninvited_bytes = float("inf") if self.has("LITERAL+") else small

    def uid_sets(self, uids: Iterable[int]) -> list[Wire]:
        """The UIDs as sets that this server takes in one command each."""
        provider = self.endpoint.provider
        limits = [word.partition("=")[2] for word in self.capabilities if word.startswith("MESSAGELIMIT=")]
        most_uids = int(limits[0]) if limits and limits[0].isdecimal() and int(limits[0]) else 10**9
        most_chars = ((provider and provider.command_bytes) or _COMMAND_BYTES) - _ROOM_FOR_THE_REST
        return list(uid_sets(uids, most_chars, most_uids))

    async def run(self, *commands: Wire, answer: str | None = None) -> Replies:
        """Commands that need no open folder, in one round trip. Nothing else may be running on this connection."""
        assert not self.protocol.busy, "replies could not be told apart"
        batch = await self.exchange(commands, answer)
        return Replies([batch.done[tag] for tag in batch.tags], batch.untagged)

    async def exchange(self, commands: Iterable[Wire], answer: str | None = None) -> Batch:
        return await self._finished(self.protocol.send(list(commands), answer))

    async def idle(self, seconds: float) -> None:
        """Wait until the open folder changes, for `seconds` at most (RFC 2177)."""
        protocol, invited, news = self.protocol, asyncio.Event(), asyncio.Event()

        def hear(line: bytes) -> None:
            if line == b"+":
                invited.set()
            elif _NEWS.match(line):
                news.set()

        def stop_waiting(_: object) -> None:
            invited.set()
            news.set()

        protocol.listener = hear
        batch = protocol.send([wire("IDLE")])
        batch.finished.add_done_callback(stop_waiting)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(protocol.silence_seconds):
                    await invited.wait()
                async with asyncio.timeout(seconds):
                    await news.wait()
        except BaseException:
            protocol.drop()
            raise
        protocol.listener = None
        if not batch.finished.done():
            protocol.transport.write(b"DONE\r\n")
            protocol.watch()
        done = (await self._finished(batch)).done[batch.tags[0]]
        if not done.ok:
            self.capabilities -= {"IDLE"}

    async def answers_within(self, seconds: float) -> bool:
        with suppress(TimeoutError, ConnectionLost):
            async with asyncio.timeout(seconds):
                return (await self.run(wire("NOOP"))).done[0].ok
        return False

    async def log_out(self, seconds: float) -> None:
        with suppress(TimeoutError, ConnectionLost):
            async with asyncio.timeout(seconds):
                await self.exchange([wire("LOGOUT")])
        self.protocol.drop()

    async def _finished(self, batch: Batch) -> Batch:
        try:
            lost = await batch.finished
        except asyncio.CancelledError:
            self.protocol.drop()
            raise
        if lost:
            raise self._explain(lost)
        return batch

    def _explain(self, lost: Lost) -> MailError:
        if lost.why == "oversized":
            return MailError("message_too_large", "The server's reply is too large to take in.", "Ask for less.")
        if lost.why == "silent":
            cause = f"The IMAP server was silent for {self.protocol.silence_seconds:g} seconds."
            step = f"Try again; for a slow server, raise {self.endpoint.settings.variable('timeout_seconds')}."
            return ConnectionLost("timeout", cause, step)
        cause = "The IMAP server's reply made no sense." if lost.why == "garbled" else "The IMAP connection was cut."
        return ConnectionLost("connect_failed", cause, "Try again.", details={"server": lost.farewell})


async def together(jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run jobs on several views of one connection, sharing round trips. All end before any error is raised."""
    outcomes = await asyncio.gather(*jobs, return_exceptions=True)
    results: list[T] = []
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results
