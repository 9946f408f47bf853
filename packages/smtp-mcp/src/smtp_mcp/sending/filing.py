"""What follows a delivery in the mailbox: the draft's sent mark, the Sent copy, its removal, and \\Answered.

Nothing here raises. The mail has gone, so a step that fails becomes a sentence in the receipt, and the next one runs.
"""

import logging
from collections.abc import Awaitable
from contextlib import suppress
from time import time

from .._shared.errors import MailError
from .._shared.imap.catenate import Original
from .._shared.imap.connection import Connection, ConnectionLost, together
from .._shared.imap.dates import parse_received
from .._shared.imap.drafts import (
    ANSWERED,
    DRAFT,
    SUBMITTED,
    Stored,
    append,
    find_message,
    find_messages,
    has_sent_mark,
    is_there,
    whole_among,
)
from .._shared.imap.folders import Folder
from .._shared.imap.removal import remove_only
from .._shared.imap.replies import flags_of, is_live
from .._shared.imap.view import FolderRefused, View
from .._shared.imap.wire import store_flags, wire
from .._shared.limits import ANSWERED_FOLDERS
from .._shared.mime.writing.draft_id import DraftId, draft_not_found
from .._shared.mime.writing.prepared import Prepared
from .outbox import Outbox
from .receipt import SentCopy

# A message in Sent that is older than this is another one under the same Message-ID. Clocks differ.
_FRESH_COPY_SECONDS = 3600
_MARKED = "draft marked as sent"
_NO_ORIGINALS = ("Inbox", "Drafts", "Sent", "Trash", "Junk")


class Filing:
    """`copy`, `problems` and `changes` say at every moment what is known to be done."""

    def __init__(self, outbox: Outbox, message: Prepared, draft: DraftId | None, stored: bytes) -> None:
        """`stored` is the draft as the server has it."""
        self._outbox = outbox
        self._message = message
        self._draft = draft
        self._stored = stored
        self.copy = outbox.copy_before_filing()
        self.problems: list[str] = []
        self.changes: list[str] = []

    async def run(self) -> None:
        draft = self._draft
        reached = draft and await self._step(self._mark(draft), None)
        if self.copy.status == "failed":
            await self._step(self._file_copy(), "No copy is confirmed in Sent")
        if self.copy.status == "no_sent_folder":
            self.problems.append("The account has no Sent folder, so no copy was filed.")
        if not draft:
            return
        if reached and _MARKED not in self.changes:
            self.problems.append("The draft was edited or removed meanwhile; the approved version went out.")
        else:
            await self._retire(draft)
        # Thunderbird threads a forward as it does a reply.
        if self._message.in_reply_to and all(each.name != "x-forwarded-message-id" for each in self._message.fields):
            await self._step(
                self._mark_answered(self._message.in_reply_to), "The original may not be marked as answered"
            )

    async def _retire(self, draft: DraftId) -> None:
        """Until there is a copy, the draft is the only record of what was written."""
        copied = self.copy.status in ("filed", "by_provider")
        if copied and await self._step(self._remove(draft), "The removal of the draft is not confirmed"):
            return
        if _MARKED not in self.changes:
            self.problems.append("The draft's sent mark is not confirmed, so it may still look unsent in Drafts.")
        elif self.problems:
            self.problems.append("What is left of it in Drafts is marked as sent.")

    async def _step(self, work: Awaitable[None], problem: str | None) -> bool:
        try:
            await work
        except MailError as error:
            code = error.code
        except Exception as fault:
            logging.getLogger(__name__).error("Unexpected %s while filing a sent mail", type(fault).__name__)
            code = "internal_error"
        else:
            return True
        self.problems += [f"{problem} ({code})."] if problem else []
        return False

    async def _drafts(self, connection: Connection, draft: DraftId) -> View:
        if (folder := await self._outbox.link.folder(connection, "Drafts")) is None:
            raise draft_not_found()
        return View.under(connection, folder, draft.uidvalidity, writable=True, uids=[draft.uid])

    async def _mark(self, draft: DraftId) -> None:
        async def mark(connection: Connection) -> None:
            view = await self._drafts(connection, draft)
            await view.read()
            # Some servers answer OK to a keyword and do not keep it.
            for flag in [SUBMITTED, ANSWERED] if view.keeps(SUBMITTED) else [ANSWERED]:
                writes = [store_flags(draft.uid, "+", [flag]), store_flags(draft.uid, "-", [DRAFT])]
                _, seen = await view.write_then_look(writes, view.fetching([draft.uid], wire("FLAGS")))
                items = seen.fetched().get(draft.uid)
                if not (items and is_live(items)):  # Edited or removed meanwhile.
                    return
                if has_sent_mark(flags_of(items)):
                    self.changes.append(_MARKED)
                    return
            raise _ignored()

        await self._outbox.link.run(mark)

    async def _file_copy(self) -> None:
        link = self._outbox.link
        # This also finds a connection that has gone stale, before the one write that cannot be repeated.
        sent, above = await link.run(self._look_in_sent_then_drafts)
        if sent is None or self.copy.status == "by_provider":
            return
        data, source = self._message.data(bcc=True), self._source()

        async def look_again(connection: Connection) -> Stored | None:
            if not self._draft:  # Then the Message-ID is ours alone, however the server rewrites the copy.
                return await find_message(connection, sent, self._message.message_id, above=above)
            found = await find_messages(connection, sent, self._message.message_id, above=above)
            return await whole_among(connection, sent, found, data, source)

        try:
            async with link.pool.lease() as connection:
                stored = await append(connection, sent, data, ["\\Seen"], above=above, source=source)
        except ConnectionLost:
            stored = await link.run(look_again)
            if stored is None:
                raise
        self.copy = SentCopy(status="filed", mailbox=sent.name, uid=stored.uid if stored else None)
        self.changes.append("copy filed in Sent")

    def _source(self) -> Original | None:
        draft, folder = self._draft, self._outbox.link.pool.folders.with_role("Drafts")
        return Original(folder, draft.uidvalidity, draft.uid, self._stored) if draft and folder else None

    async def _look_in_sent_then_drafts(self, connection: Connection) -> tuple[Folder | None, int]:
        """Drafts is opened again in the same round trip, ready for the removal: APPEND needs no open folder."""

        async def back_to_drafts() -> None:
            with suppress(MailError):  # The removal reports it.
                if self._draft:
                    await (await self._drafts(connection, self._draft)).read()

        found, _ = await together([self._look_in_sent(connection), back_to_drafts()])
        assert found
        return found

    async def _look_in_sent(self, connection: Connection) -> tuple[Folder | None, int]:
        """The folder, and a UID that our own copy will be above."""
        outbox = self._outbox
        if (sent := await outbox.link.folder(connection, "Sent")) is None:
            self.copy = SentCopy(status="no_sent_folder")
            return None, 0
        if outbox.settings.save_sent == "always" or outbox.provider_files_sent is False:
            await (view := View(connection, sent)).read()
            return sent, (view.uid_next or 1) - 1
        if (found := await find_message(connection, sent, self._message.message_id)) is None:
            return sent, 0
        view = View.under(connection, sent, found.validity)
        items = (await view.fetch([found.uid], wire("INTERNALDATE"))).get(found.uid)
        if items and parse_received(items.get("INTERNALDATE")) > time() - _FRESH_COPY_SECONDS:
            self.copy = SentCopy(status="by_provider", mailbox=sent.name, uid=found.uid)
        return sent, found.uid

    async def _remove(self, draft: DraftId) -> None:
        async def remove(connection: Connection) -> None:
            view = await self._drafts(connection, draft)
            # Without UID EXPUNGE it stays flagged \Deleted, which hides it as well.
            if not await remove_only(view, [draft.uid]) and await is_there(view, draft.uid):
                raise _ignored()

        await self._outbox.link.run(remove)
        self.changes.append("draft removed")

    async def _mark_answered(self, message_id: str) -> None:
        link = self._outbox.link

        async def mark(connection: Connection) -> None:
            inbox = [folder for folder in link.pool.folders if folder.role == "Inbox"]
            if not await self._mark_answered_in(connection, inbox, message_id):
                listed = await link.pool.list_folders(connection)
                others = [folder for folder in listed if folder.selectable and folder.role not in _NO_ORIGINALS]
                others.sort(key=lambda folder: folder.role is None)
                await self._mark_answered_in(connection, others[:ANSWERED_FOLDERS], message_id)

        await link.run(mark)

    async def _mark_answered_in(self, connection: Connection, folders: list[Folder], message_id: str) -> bool:
        async def look(folder: Folder) -> list[tuple[View, int]]:
            with suppress(FolderRefused):
                hits = await find_messages(connection, folder, message_id)
                return [(View(connection, folder, writable=True, validity=hit.validity), hit.uid) for hit in hits]
            return []

        found = [each for hits in await together(map(look, folders)) for each in hits]
        for view, uid in found:
            (await view.write(store_flags(uid, "+", [ANSWERED]))).require("mark the message as answered")
            self.changes.append("original marked as answered")
        return bool(found)


def _ignored() -> MailError:
    return MailError("command_refused", "The server did not keep the change.", "Check the rights to the folder.")
