"""aioimaplib's protocol with its receive path replaced, so that commands can be pipelined and replies stay whole.

Several batches may be on the wire at once. An untagged reply belongs to the oldest that is unfinished, which holds as
long as each later one starts by opening a folder: servers finish all else before they do that.
"""

import asyncio
import contextvars
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from aioimaplib import Command, IMAP4ClientProtocol

from .outgoing import SendQueue
from .parser import Pieces, ReplyTooLarge, Splitter
from .replies import Done
from .wire import Wire

_UNREAD_BYTES = 256 * 1024


class Lost(Exception):
    """The connection is of no more use. `why` is `closed`, `silent`, `garbled` or `oversized`."""

    def __init__(self, why: str, farewell: str = "") -> None:
        self.why, self.farewell = why, farewell


@dataclass
class Batch:
    tags: list[bytes]
    finished: asyncio.Future[Lost | None]
    done: dict[bytes, Done] = field(default_factory=dict)
    untagged: list[Pieces] = field(default_factory=list)
    #: How many untagged replies had come when the first command ended.
    first_ended_at: int = 0


def _tagged(tag: str, line: str) -> str:
    # The library refuses a line break in a command: a second guard behind our encoder.
    name, *arguments = line.split(" ", 1)
    return str(Command(name, tag, *arguments))


class Protocol(IMAP4ClientProtocol):  # type: ignore[misc]
    loop: asyncio.AbstractEventLoop
    transport: asyncio.Transport

    def __init__(self, silence_seconds: float) -> None:
        super().__init__(asyncio.get_running_loop())
        self.silence_seconds = silence_seconds
        self.outgoing = SendQueue(_tagged)
        self.lost: Lost | None = None
        self.greeting: asyncio.Future[bytes] = self.loop.create_future()
        #: Set while idling: is told of each untagged reply, and of the invitation.
        self.listener: Callable[[bytes], None] | None = None
        #: Is shown each untagged reply that holds a literal, as it arrives.
        self.onlooker: Callable[[Pieces], None] | None = None
        self.last_heard: float = self.loop.time()
        self._splitter = Splitter()
        self._batches: deque[Batch] = deque()
        self._by_tag: dict[bytes, Batch] = {}
        self._paused = False
        self._farewell = ""
        self._watchdog: asyncio.TimerHandle | None = None
        self._strays = 0
        self._last_answered = time.time()

    @property
    def busy(self) -> bool:
        return bool(self._batches)

    @property
    def quiet(self) -> bool:
        """Whether the server has said nothing but its greeting and its answers."""
        return self._splitter.empty and not self._strays and not self.lost

    def quiet_seconds(self) -> float:
        """By the wall clock, which also runs while the machine sleeps."""
        return abs(time.time() - self._last_answered)

    def send(self, commands: list[Wire], answer: str | None = None) -> Batch:
        """Put the commands on the wire. `answer` is the line that follows the last one, once the server invites it."""
        batch = Batch([self.new_tag().encode() for _ in commands], self.loop.create_future())
        if self.lost:
            batch.finished.set_result(self.lost)
            return batch
        self.outgoing.add(batch.tags, commands, answer)
        if not self._batches:
            self.watch()
        self._batches.append(batch)
        self._by_tag.update(dict.fromkeys(batch.tags, batch))
        # What the views of many folders send in one turn of the loop leaves in one piece.
        self.loop.call_soon(self._write)
        return batch

    def watch(self) -> None:
        """Count the server's silence from now."""
        self.last_heard = self.loop.time()
        self._watchdog = self._watchdog or self._next_check()

    @contextmanager
    def streaming(self) -> Iterator[asyncio.StreamReader]:
        """A reader that gets the next message section as it arrives. The server is held back while it lies unread."""
        reader = asyncio.StreamReader(_UNREAD_BYTES)
        reader.set_transport(self.transport)
        self._splitter.sink = reader.feed_data
        try:
            yield reader
        finally:
            self._splitter.sink = None
            if not self.lost and (self.busy or not self.transport.is_reading()):
                self.drop()

    def drop(self, why: str = "closed") -> None:
        self.lost = self.lost or Lost(why, self._farewell)
        if self.transport:
            self.transport.abort()
        if self._watchdog:
            self._watchdog.cancel()
        if not self.greeting.done():
            self.greeting.set_result(b"")
        # Each may hold most of a large message.
        self.outgoing, self._splitter = SendQueue(_tagged), Splitter()
        self._by_tag.clear()
        while self._batches:
            self._finish(self._batches[0], self.lost)

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport

    def connection_lost(self, exc: Exception | None) -> None:
        self.drop()

    def pause_writing(self) -> None:
        self._paused = True

    def resume_writing(self) -> None:
        # A long upload is no silence.
        self._paused, self.last_heard = False, self.loop.time()
        self._write()

    def data_received(self, data: bytes) -> None:
        self.last_heard = self.loop.time()
        try:
            replies = self._splitter.feed(data)
        except ReplyTooLarge:
            self.drop("oversized")
            return
        for reply in replies:
            if not self.lost:
                self._receive(reply)

    def _receive(self, reply: Pieces) -> None:
        if not self.greeting.done():
            self.greeting.set_result(reply[0])
            return
        tag, _, reply[0] = reply[0].partition(b" ")
        if tag == b"*":
            self._receive_untagged(reply)
        elif tag.startswith(b"+"):
            self._receive_invitation()
        elif batch := self._by_tag.pop(tag, None):
            self._receive_ending(batch, tag, reply[0])
        elif tag:
            self.drop("garbled")

    def _receive_untagged(self, reply: Pieces) -> None:
        if reply[0][:4].upper() == b"BYE ":
            self._farewell = reply[0][4:].decode(errors="replace")
        if self.listener:
            self.listener(reply[0])
        elif self._batches:
            self._batches[0].untagged.append(reply)
            if self.onlooker and len(reply) > 1:
                self.onlooker(reply)
        else:
            self._strays += 1

    def _receive_invitation(self) -> None:
        if self.listener:
            self.listener(b"+")
        elif self.outgoing.waiting:
            self.outgoing.waiting = None
            self._write()
        else:
            self.transport.write(b"\r\n")  # A refused token is explained in a challenge, which must be answered.

    def _receive_ending(self, batch: Batch, tag: bytes, line: bytes) -> None:
        status, _, text = line.decode(errors="replace").partition(" ")
        batch.done[tag] = Done(status.upper(), text)
        if tag == batch.tags[0]:
            batch.first_ended_at = len(batch.untagged)
        if tag == self.outgoing.waiting:
            self.outgoing.withdraw()
            self._write()
        if len(batch.done) == len(batch.tags):
            self._finish(batch, None)

    def _finish(self, batch: Batch, lost: Lost | None) -> None:
        self._batches.remove(batch)
        self._last_answered = time.time()
        if not batch.finished.done():
            batch.finished.set_result(lost)

    def _write(self) -> None:
        try:
            while not self._paused and (portion := self.outgoing.portion()):
                self.transport.write(portion)
        except Exception:
            self.drop()  # The server is left in mid-command.
            raise

    def _next_check(self) -> asyncio.TimerHandle:
        # In an empty context, since the timer outlives the call that set it and would keep its arguments.
        deadline = self.last_heard + self.silence_seconds
        return self.loop.call_at(deadline, self._check_silence, context=contextvars.Context())

    def _check_silence(self) -> None:
        self._watchdog = None
        if not self._batches or self.listener:
            return
        if not self.transport.is_reading():  # It is we who keep the server waiting.
            self.watch()
        elif self.loop.time() >= self.last_heard + self.silence_seconds:
            self.drop("silent")
        else:
            self._watchdog = self._next_check()
