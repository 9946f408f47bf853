"""stdin and stdout served by the event loop itself. The SDK would change threads three times for each call."""

import os
import stat
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import anyio

_READ_BYTES = 1 << 16


class Pipe:
    """As much of an `anyio.AsyncFile` as the SDK's stdio transport uses."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    async def __aiter__(self) -> AsyncIterator[str]:
        line = bytearray()
        while chunk := await self._read():
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                text, line = (line + end).decode(errors="replace"), bytearray()
                yield text
            line += rest
        if line:
            yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        rest = memoryview(text.encode())
        while rest:
            try:
                rest = rest[os.write(self._descriptor, rest) :]
            except BlockingIOError:
                await anyio.wait_writable(self._descriptor)

    async def flush(self) -> None:
        """Nothing is held back."""

    async def _read(self) -> bytes:
        while True:
            await anyio.wait_readable(self._descriptor)
            with suppress(BlockingIOError):
                return os.read(self._descriptor, _READ_BYTES)


@contextmanager
def standard_pipes() -> Iterator[tuple[Any, ...]]:
    """The arguments for the SDK's `stdio_server`. On Windows, a terminal or a file, none: it then uses threads."""
    if sys.platform != "win32" and sys.stderr is not None and all(map(_is_pipe, (0, 1))):
        # After `2>&1`, a reply is written without a pause. Else the log would land inside it, or find no room.
        shared = os.path.sameopenfile(1, 2)
        # As with the SDK's own, stray reads and prints, a child's too, must miss the client.
        with (
            Path(os.devnull).open("rb") as nothing,
            _taken(0, nothing.fileno(), blocking=False) as stdin,
            _taken(1, 2, blocking=shared) as stdout,
        ):
            yield stdin, stdout
    else:
        yield ()


def _is_pipe(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)  # Node gives its children sockets.


if sys.platform != "win32":

    @contextmanager
    def _taken(standard: int, substitute: int, *, blocking: bool) -> Iterator[Pipe]:
        private, was_blocking = os.dup(standard), os.get_blocking(standard)
        os.dup2(substitute, standard)
        os.set_blocking(private, blocking)
        try:
            yield Pipe(private)
        finally:
            os.set_blocking(private, was_blocking)
            os.dup2(private, standard)
            os.close(private)
