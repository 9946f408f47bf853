"""`wait_seconds`: trying again when mail arrives. One call at a time idles on a connection; the others poll."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ..._shared.imap.connection import Connection
from ..._shared.imap.view import View
from ..account import Account
from .scope import EVERYWHERE

T = TypeVar("T")

_POLL_SECONDS = 1.5
# Some servers announce mail late, or cannot yet search what they have announced.
_IDLE_SECONDS = 5


async def until_found(
    account: Account,
    mailbox: str | None,
    seconds: float,
    attempt: Callable[[], Awaitable[T]],
    found: Callable[[T], object],
) -> T:
    """The first outcome of `attempt` that has `found` something, or the last one."""
    deadline = time.monotonic() + seconds
    watch = _Watch(account, mailbox)
    while not found(outcome := await attempt()) and (left := deadline - time.monotonic()) > 0:
        await watch.wait(left)
    return outcome


class _Watch:
    def __init__(self, account: Account, mailbox: str | None) -> None:
        self._account, self._mailbox = account, mailbox
        self._seen: tuple[int, int | None] | None = None

    async def wait(self, seconds: float) -> None:
        account, memory, idled = self._account, self._account.memory, False
        if self._mailbox != EVERYWHERE and not memory.watching and not account.pool.long_jobs.locked():
            memory.watching = True
            try:
                async with account.pool.long_jobs:
                    idled = await account.read(lambda connection: self._idle(connection, min(seconds, _IDLE_SECONDS)))
            finally:
                memory.watching = False
        if not idled:
            await asyncio.sleep(min(seconds, _POLL_SECONDS))

    async def _idle(self, connection: Connection, seconds: float) -> bool:
        if not connection.has("IDLE"):
            return False
        view = View(connection, await self._account.folder(connection, self._mailbox))
        await view.read()
        # Mail that came since the last look would not be announced, so idle only if there is none.
        before, self._seen = self._seen, (view.exists, view.uid_next)
        if before == self._seen:
            await connection.idle(seconds)
        return True
