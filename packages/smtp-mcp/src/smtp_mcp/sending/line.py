"""A logged-in SMTP session as commands, replies and a stream of data.

aiosmtplib sets the session up, and then its transport is read here. The library discards pipelined replies, copies a
message three times, and raises the same error before and after the server invites the data, which is the one
difference that decides whether a mail may be tried again.
"""

import asyncio
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple, cast

from aiosmtplib import SMTP

_REPLY_LINE = re.compile(rb"([2-5]\d\d)(?:([ -])(.*?))?\r?\n", re.DOTALL)
_MOST_REPLY_LINES = 200
_BLOCK_BYTES = 64 * 1024
_QUIT_SECONDS = 1


class Reply(NamedTuple):
    code: int
    text: str

    def __str__(self) -> str:
        return f"{self.code} {self.text}"


class _Listener(asyncio.StreamReaderProtocol):
    unread_bytes = 0

    def data_received(self, data: bytes) -> None:
        self.unread_bytes += len(data)
        super().data_received(data)

    def eof_received(self) -> bool:
        super().eof_received()
        return False


class Line:
    """Its methods raise `OSError` (`TimeoutError` for silence) once the connection is of no more use."""

    def __init__(self, client: SMTP, silence_seconds: float) -> None:
        if not client.is_connected:
            raise ConnectionResetError
        self.extensions = dict(client.esmtp_extensions)
        self._silence_seconds = silence_seconds
        self._transport = cast(asyncio.Transport, client.transport)
        self._reader = asyncio.StreamReader()
        self._listener = _Listener(self._reader)
        self._transport.set_protocol(self._listener)
        self._listener.connection_made(self._transport)
        self._writer = asyncio.StreamWriter(self._transport, self._listener, self._reader, asyncio.get_running_loop())

    @property
    def quiet(self) -> bool:
        """Open, with nothing unread. What a server says unasked would pass for the answer to what is sent next."""
        return not (self._listener.unread_bytes or self._transport.is_closing())

    def say(self, *commands: str) -> None:
        if self._transport.is_closing():
            raise ConnectionResetError
        self._writer.write("".join(f"{command}\r\n" for command in commands).encode())

    async def reply(self, seconds: float = float("inf")) -> Reply:
        texts: list[str] = []
        async with asyncio.timeout(min(seconds, self._silence_seconds)):
            with suppress(ValueError):  # An endless line.
                while len(texts) < _MOST_REPLY_LINES and (line := _REPLY_LINE.fullmatch(await self._read_line())):
                    texts.append((line[3] or b"").decode(errors="replace"))
                    if line[2] != b"-":
                        return Reply(int(line[1]), "\n".join(texts))
        raise ConnectionResetError

    async def stream(self, data: Iterable[bytes]) -> None:
        """A message whose lines all end in CRLF, and the dot that ends it, unless the server speaks first.

        A server that has answered may read what follows as commands, or take the mail that it seemed to refuse.
        """
        for block in stuffed(data):
            await asyncio.sleep(0)  # While the socket takes all it is given, nothing else lets a reply in.
            if not self.quiet:
                raise ConnectionResetError
            self._writer.write(block)
            async with asyncio.timeout(self._silence_seconds):
                await self._writer.drain()

    def drop(self) -> None:
        """A server discards a message whose final dot it has not seen (RFC 5321 §3.8)."""
        self._transport.abort()

    async def quit(self) -> None:
        with suppress(OSError):
            self.say("QUIT")
            await self.reply(_QUIT_SECONDS)
        self.drop()

    async def _read_line(self) -> bytes:
        line = await self._reader.readline()
        self._listener.unread_bytes -= len(line)
        return line


def stuffed(data: Iterable[bytes]) -> Iterator[bytes]:
    """The data in blocks, with each leading dot doubled (RFC 5321 §4.5.2) and the final dot in the last block."""
    block, last = bytearray(), b"\n"
    for piece in data:
        block += (last + piece).replace(b"\n.", b"\n..")[1:]
        last = piece[-1:] or last
        if len(block) >= _BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    yield bytes(block) + (b".\r\n" if last == b"\n" else b"\r\n.\r\n")
