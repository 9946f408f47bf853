"""Reading the first messages of a batch while the server is still sending the others."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from ..._shared.imap.connection import Connection
from ..._shared.imap.parser import Pieces, parse
from ..._shared.imap.replies import items_of
from ..._shared.mime.message import Fetched
from .download import start_of

T = TypeVar("T")
#: Gives one answer for each message.
Reader = Callable[[list[Fetched]], list[T]]


@contextmanager
def reading_ahead(connection: Connection, read: Reader[T]) -> Iterator[Reader[T]]:
    """Gives `read`, with its answers ready for the messages that have arrived whole on `connection` meanwhile.

    They are kept by the message's bytes, so it does no harm if the reply that held them turns out to be void.
    """
    ready: dict[bytes | None, T] = {}
    arrived: asyncio.Queue[Pieces] = asyncio.Queue()

    async def work() -> None:
        while True:
            reply = await arrived.get()
            # Once all has come there is no wait to use, and much work is better done in a thread.
            start = start_of(items_of(parse(reply))) if connection.protocol.busy else None
            if start and (raw := start.fetched.raw) is not None:
                with suppress(Exception):  # It is raised again when the message's turn comes.
                    (ready[raw],) = read([start.fetched])
                await asyncio.sleep(0)  # Other calls get their turn.

    def take(batch: list[Fetched]) -> list[T]:
        early = [ready.get(each.raw) for each in batch]
        late = iter(read([each for each, answer in zip(batch, early, strict=True) if answer is None]))
        return [next(late) if answer is None else answer for answer in early]

    working = asyncio.create_task(work())
    connection.protocol.onlooker = arrived.put_nowait
    try:
        yield take
    finally:
        connection.protocol.onlooker = None
        working.cancel()
