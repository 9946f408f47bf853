"""The few connections to one account: opened on need, lent to one job at a time, and replaced when they fail."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from ..account.endpoint import Endpoint
from ..errors import MailError
from .connection import Connection, ConnectionLost
from .folders import Folders
from .login import open_connection
from .replies import Replies
from .wire import Wire, wire

T = TypeVar("T")

_MOST_CONNECTIONS = 3
# Routers and sleeping laptops drop a quiet connection without a word.
_TRUSTED_QUIET_SECONDS = 60
_PROBE_SECONDS = 3
_LOGOUT_SECONDS = 1


class Pool:
    def __init__(self, endpoint: Endpoint, client: tuple[str, str]) -> None:
        """`client` is the name and version that we give to servers that ask."""
        self.endpoint = endpoint
        self._client = client
        self._idle: list[Connection] = []
        self._slots = asyncio.Semaphore(_MOST_CONNECTIONS)
        #: Held, before its lease, by a job that keeps a connection for long, so that one stays free for quick calls.
        self.long_jobs = asyncio.Semaphore(_MOST_CONNECTIONS - 1)
        # One login at a time, so that a wrong password is tried once.
        self._logging_in = asyncio.Lock()
        self._warming: asyncio.Task[None] | None = None
        #: As last listed; empty until the first connection is up.
        self.folders = Folders(())

    def warm_up(self) -> None:
        """Connect now, in the background. A failure shows when the first call tries for itself."""
        self._warming = self._warming or asyncio.create_task(self._warm())

    async def read(self, job: Callable[[Connection], Awaitable[T]]) -> T:
        """Run a job that changes nothing. If the connection is lost, it runs once more on a fresh one."""
        async with self.lease() as connection:
            with suppress(ConnectionLost):
                return await job(connection)
        async with self.lease(fresh=True) as connection:
            return await job(connection)

    @asynccontextmanager
    async def lease(self, *, fresh: bool = False) -> AsyncIterator[Connection]:
        """A connection to oneself. Never ask for a second while holding one. A write is not retried for you."""
        async with self._slots:
            connection = await self._take(fresh)
            try:
                yield connection
            finally:
                if connection.protocol.busy:
                    connection.protocol.drop()
                if connection.alive:
                    self._idle.append(connection)

    async def list_folders(self, connection: Connection) -> Folders:
        return self.learn_folders(connection, (await connection.run(listing(connection))).require("list the folders"))

    def learn_folders(self, connection: Connection, replies: Replies) -> Folders:
        """Take in the answer to `listing`, which can ride along with other commands."""
        self.folders = Folders.from_replies(replies, labels=connection.is_gmail)
        return self.folders

    async def close(self) -> None:
        if self._warming:
            self._warming.cancel()
            await asyncio.wait([self._warming])
        idle, self._idle = self._idle, []
        await asyncio.gather(*(connection.log_out(_LOGOUT_SECONDS) for connection in idle))

    async def _warm(self) -> None:
        with suppress(MailError):
            async with self.lease():
                pass

    async def _take(self, fresh: bool) -> Connection:
        if fresh and self._idle:
            self._idle.pop(0).protocol.drop()
        if not fresh and (connection := await self._reuse()):
            return connection
        async with self._logging_in:
            if not fresh and (connection := await self._reuse()):
                return connection
            connection = await open_connection(self.endpoint)
            try:
                await self._introduce(connection)
            except BaseException:
                connection.protocol.drop()
                raise
            return connection

    async def _reuse(self) -> Connection | None:
        while self._idle:
            connection = self._idle.pop()
            trusted = connection.protocol.quiet_seconds() < _TRUSTED_QUIET_SECONDS
            usable = connection.alive and time.time() < connection.good_until
            if usable and (trusted or await connection.answers_within(_PROBE_SECONDS)):
                return connection
            connection.protocol.drop()
        return None

    async def _introduce(self, connection: Connection) -> None:
        # NetEase opens no folder for a client that has not named itself.
        naming = [wire('ID ("name" {} "version" {})', *self._client)] if connection.has("ID") else []
        replies = await connection.run(*naming, listing(connection))
        if not replies.done[-1].ok:
            raise replies.done[-1].error("list the folders")
        self.learn_folders(connection, replies)


def listing(connection: Connection, *, counts: bool = False) -> Wire:
    """The command that lists all folders; with `counts`, it needs LIST-STATUS."""
    options = ["SPECIAL-USE"] if connection.has("SPECIAL-USE") and connection.has("LIST-EXTENDED") else []
    options += ["STATUS (MESSAGES UNSEEN)"] if counts else []
    return wire('LIST "" "*"' + (f" RETURN ({' '.join(options)})" if options else ""))
