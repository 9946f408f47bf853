"""The account, as every tool is handed it: its connections, its visible folders, its state file and its caches."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from .. import __version__
from .._shared.account.endpoint import not_configured, own_endpoint
from .._shared.account.state import State
from .._shared.errors import MailError
from .._shared.imap.connection import Connection
from .._shared.imap.folders import Folder, Folders
from .._shared.imap.pool import Pool
from .._shared.imap.view import FolderRefused, View
from ..settings import ImapSettings
from .access import visible
from .drafts.keys import erase_in_time
from .memory import Memory
from .validity import Validities

T = TypeVar("T")


class Account:
    def __init__(self, settings: ImapSettings) -> None:
        self.settings = settings
        endpoint = own_endpoint(settings)
        self._pool = Pool(endpoint, ("imap-mcp", __version__)) if endpoint and endpoint.user else None
        self.state = State(settings, endpoint.account if endpoint else "")
        self.validities = Validities(self.state)
        self.memory = Memory()

    @property
    def pool(self) -> Pool:
        if self._pool is None:
            raise not_configured(self.settings)
        return self._pool

    @property
    def folders(self) -> Folders:
        """As last listed, and only those that the owner allows. Tools know of no others."""
        return visible(self.pool.folders, self.settings.allowed_mailboxes)

    def start(self) -> None:
        if self._pool:
            self._pool.warm_up()
            erase_in_time(self.state)

    async def close(self) -> None:
        if self._pool:
            await self._pool.close()
        self.state.close()

    async def read(self, job: Callable[[Connection], Awaitable[T]]) -> T:
        """Run a job that changes nothing: once more if its connection was lost, or a folder of it is gone."""

        async def attempt(connection: Connection) -> T:
            try:
                return await job(connection)
            except FolderRefused as refused:
                if refused.folder in await self.list_folders(connection):
                    raise
            return await job(connection)

        return await self.pool.read(attempt)

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[Connection]:
        """A connection for a change, which is never repeated for you."""
        async with self.pool.lease() as connection:
            try:
                yield connection
            except FolderRefused as refused:
                folders = await self.list_folders(connection)
                raise refused if refused.folder in folders else folders.not_found(refused.folder.name) from None

    async def list_folders(self, connection: Connection) -> Folders:
        await self.pool.list_folders(connection)
        return self.folders

    async def folder(self, connection: Connection, typed: str | None) -> Folder:
        """The folder that a `mailbox` argument names."""
        typed = typed or self.settings.mailbox or self._default_name()
        folder = self.folders.find(typed)
        # What only reads alike may be a neighbour of a folder that was made a moment ago.
        if folder is None or not (folder.name == typed or (folder.role or "").lower() == typed.lower()):
            folder = (await self.list_folders(connection)).find(typed)
        if folder is None and typed == "*":
            step = "Give the mailbox of the message's own row."
            raise MailError("mailbox_not_found", 'This takes one folder; "*" is only for searching.', step)
        if folder is None:
            raise self.folders.not_found(typed)
        if not folder.selectable:
            cause, step = "That folder holds only other folders.", "Call list_mailboxes for their names."
            raise MailError("mailbox_not_found", cause, step, details={"mailbox": folder.name})
        return folder

    async def with_role(self, connection: Connection, role: str) -> Folder | None:
        """By role alone. Mail programs make these folders on first use, so a missing one is asked for again."""
        return self.folders.with_role(role) or (await self.list_folders(connection)).with_role(role)

    async def view(self, connection: Connection, typed: str | None, *, writable: bool = False) -> View:
        """A view for UIDs that a caller gave. It fails with `stale_uid` unless they still mean what they meant."""
        folder = await self.folder(connection, typed)
        return View(connection, folder, writable=writable, validity=self.validities.last_handed_out(folder))

    def _default_name(self) -> str:
        allowed = self.settings.allowed_mailboxes
        return allowed[0] if allowed and not self.folders.with_role("Inbox") else "INBOX"
