"""Reading the first messages of a batch while the server is still sending the others."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from ..._shared.imap.connection import Connection
from ..._shared.imap.parser import Pieces
from ..._shared.mime.message import Fetched
from .download import INLINE_BYTES, START_BYTES

T = TypeVar("T")
#: Gives one answer for each message.
Reader = Callable[[list[Fetched]], list[T]]


@contextmanager
def reading_ahead(connection: Connection, read: Reader[T]) -> Iterator[Reader[T]]:
    """Gives `read`, with its answers ready for the messages that have arrived whole on `connection` meanwhile.

    They are kept by the message's bytes, so it does no harm if the reply that held them turns out to be void.
    """
    ready: dict[bytes | None, T] = {}
    arrived: list[bytes] = []

    def see(reply: Pieces) -> None:
        for before, literal in zip(reply[::2], reply[1::2], strict=False):
            if len(literal) < START_BYTES and before.endswith(b"BODY[]<0> {%d}" % len(literal)):
                if not arrived:
                    asyncio.get_running_loop().call_soon(work)
                arrived.append(literal)

    def work() -> None:
        # Once all has come there is no wait to use, and much work is better done in a thread.
        if connection.protocol.busy and sum(map(len, arrived)) < INLINE_BYTES:
            with suppress(Exception):  # It is raised again when the message's turn comes.
                ready.update(zip(arrived, read([*map(Fetched.whole, arrived)]), strict=True))
        arrived.clear()

    def take(batch: list[Fetched]) -> list[T]:
        early = [ready.get(each.raw) for each in batch]
        late = iter(read([each for each, answer in zip(batch, early, strict=True) if answer is None]))
        return [next(late) if answer is None else answer for answer in early]

    connection.protocol.onlooker = see
    try:
        yield take
    finally:
        connection.protocol.onlooker = None
