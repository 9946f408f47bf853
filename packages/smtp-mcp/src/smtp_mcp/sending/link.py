"""The link to the account's mailbox. It reads drafts, and of other mail nothing but Message-IDs."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import Context
from typing import TypeVar

from .. import __version__
from .._shared.account.endpoint import Endpoint
from .._shared.errors import MailError
from .._shared.imap.connection import Connection
from .._shared.imap.drafts import ID_FIELD, fetch_draft, has_sent_mark, message_ids_of
from .._shared.imap.folders import Folder
from .._shared.imap.pool import Pool
from .._shared.imap.view import FolderRefused, View
from .._shared.imap.wire import wire
from .._shared.limits import APPROVAL_SECONDS, SENT_SCANNED
from .._shared.mime.writing.draft_id import DraftId, draft_not_found, id_digest
from . import refusals

T = TypeVar("T")


class Link:
    def __init__(self, endpoint: Endpoint) -> None:
        self.pool = Pool(endpoint, ("smtp-mcp", __version__))
        # The last draft alone: a preview, the question and the send after its yes all need the same bytes.
        self._held: dict[DraftId, bytes] = {}
        self._expiry: asyncio.TimerHandle | None = None

    async def run(self, job: Callable[[Connection], Awaitable[T]]) -> T:
        """A job that is safe to repeat: once more if its connection was lost, or a folder of it was renamed."""

        async def attempt(connection: Connection) -> T:
            with suppress(FolderRefused):
                return await job(connection)
            await self.pool.list_folders(connection)
            return await job(connection)

        return await self.pool.read(attempt)

    async def folder(self, connection: Connection, role: str) -> Folder | None:
        """Mail programs make these folders on first use, so a missing one is asked for again."""
        return self.pool.folders.with_role(role) or (await self.pool.list_folders(connection)).with_role(role)

    async def unsent_draft(self, draft: DraftId, *, writable: bool) -> bytes:
        """Raises `already_sent` where the mailbox shows that it went out. `writable` readies Drafts for the mark."""
        return await self.run(lambda connection: self._unsent_draft(connection, draft, writable))

    def let_go(self) -> None:
        """Of the draft that is held. At worst, it is downloaded again."""
        self._held = {}
        if self._expiry:
            self._expiry.cancel()

    def _hold(self, draft: DraftId, raw: bytes) -> None:
        self.let_go()
        self._held = {draft: raw}
        self._expiry = asyncio.get_running_loop().call_later(APPROVAL_SECONDS, self.let_go, context=Context())

    async def _unsent_draft(self, connection: Connection, draft: DraftId, writable: bool) -> bytes:
        held, self._held = self._held.get(draft, b""), {}
        try:
            if (drafts := await self.folder(connection, "Drafts")) is None:
                raise draft_not_found()
            stored = await fetch_draft(connection, drafts, draft, writable=writable, held=held)
        except MailError as error:
            if error.code == "draft_not_found" and await self._is_in_sent(connection, draft):
                raise refusals.already_sent() from None
            raise
        if has_sent_mark(stored.flags):
            raise refusals.already_sent()
        self._hold(draft, stored.raw)
        return stored.raw

    async def _is_in_sent(self, connection: Connection, draft: DraftId) -> bool:
        """The id holds only a digest of the Message-ID, which no server can search for."""
        if (sent := await self.folder(connection, "Sent")) is None:
            return False
        view = View(connection, sent)
        await view.read()
        if not view.exists:
            return False
        newest = wire(f"FETCH {{}}:* (UID {ID_FIELD})", max(view.exists - SENT_SCANNED, 0) + 1)
        replies = (await view.read(newest)).require("look in Sent")
        ids = (each for items in replies.fetched().values() for each in message_ids_of(items))
        return draft.digest in map(id_digest, ids)
