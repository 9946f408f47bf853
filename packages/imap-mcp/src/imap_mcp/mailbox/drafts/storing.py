"""Putting one version of a draft on the server exactly once, also when the connection is lost on the way."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ..._shared.errors import MailError
from ..._shared.imap.catenate import Original
from ..._shared.imap.connection import Connection, ConnectionLost
from ..._shared.imap.drafts import Stored, append, find_messages, has_bytes, whole_among
from ..._shared.imap.removal import remove_only
from ..._shared.imap.view import View
from ..._shared.mime.headers import Headers
from ..._shared.mime.writing.chunks import MessageData
from ..._shared.mime.writing.draft_id import DraftId, id_digest
from ..account import Account
from .folders import drafts_folder

# A server may still be filing what it was handed on a connection that is gone.
_SETTLE_SECONDS = 0.3
_LOOK_FIRST = "List the Drafts folder before calling again, unless the call repeats its idempotencyKey."


class Version(NamedTuple):
    data: MessageData
    flags: Sequence[str]
    #: Earlier versions have the same Message-ID. This is the highest UID that one of those can have.
    above: int = 0
    #: The version that it was made from.
    source: Original | None = None

    @property
    def message_id(self) -> str:
        return Headers(self.data.header).message_ids("Message-ID")[0]


async def store(account: Account, version: Version) -> DraftId:
    try:
        stored = await _append(account, version)
    except _Unanswered as unanswered:
        stored = await _recover(account, version, unanswered.lost)
    if stored is None:
        cause, effect = "The server does not show the draft that it took.", "It was stored, and nothing was removed."
        raise MailError("outcome_unknown", cause, "List the Drafts folder for its draftId.", effect=effect)
    return DraftId(*stored, id_digest(version.message_id))


async def look_for(account: Account, message_id: str, above: int = 0) -> set[Stored]:
    async def look(connection: Connection) -> set[Stored]:
        return await find_messages(connection, await drafts_folder(account, connection), message_id, above=above)

    return await account.read(look)


class _Unanswered(Exception):
    """The connection ended during APPEND itself."""

    def __init__(self, lost: ConnectionLost) -> None:
        self.lost = lost


async def _append(account: Account, version: Version) -> Stored | None:
    data, flags, above, source = version
    async with account.writing() as connection:
        while True:
            folder = await drafts_folder(account, connection)
            try:
                return await append(connection, folder, data, flags, above=above, source=source)
            except ConnectionLost as lost:
                raise _Unanswered(lost) from None
            except MailError:
                # A refusal stored nothing. If the folder was renamed or deleted meanwhile, its role is looked up anew.
                if folder in await account.list_folders(connection):
                    raise


async def _recover(account: Account, version: Version, lost: ConnectionLost) -> Stored | None:
    """Look at what happened, and store it again only if it is not there."""
    message_id, above = version.message_id, version.above
    try:
        for pause in (0, _SETTLE_SECONDS):
            await asyncio.sleep(pause)
            if found := await look_for(account, message_id, above):
                if not version.source:  # A new draft's Message-ID is ours alone, however the server rewrites it.
                    return max(found)
                if whole := await _whole_among(account, found, version):
                    return whole
                above = max(found).uid  # What is left of these is another program's.
    except MailError:
        raise _unknown(lost) from None
    if lost.code == "timeout":  # A server that is merely slow may file it at any time.
        raise _unknown(lost)
    try:
        # As a plain upload, in case it was the copying that the server could not take.
        stored = await _append(account, version._replace(source=None, above=above))
    except _Unanswered as again:
        raise _unknown(again.lost) from None
    if stored:
        await _remove_twins(account, stored, version, above)
    return stored


async def _whole_among(account: Account, found: set[Stored], version: Version) -> Stored | None:
    async with account.writing() as connection:
        folder = await drafts_folder(account, connection)
        return await whole_among(connection, folder, found, version.data, version.source)


async def _remove_twins(account: Account, kept: Stored, version: Version, above: int) -> None:
    """In case the first attempt was filed after all. The draft is safe by now, so a failure here is passed over."""
    with suppress(MailError):
        found = await look_for(account, version.message_id, above)
        if kept in found and (others := [each.uid for each in found - {kept}]):
            async with account.writing() as connection:
                folder = await drafts_folder(account, connection)
                view = View(connection, folder, writable=True, validity=kept.validity)
                await remove_only(view, [uid for uid in others if await has_bytes(view, uid, version.data)])


def _unknown(lost: ConnectionLost) -> MailError:
    effect = "The draft may have been stored. Nothing was removed."
    return MailError(lost.code, lost.cause, _LOOK_FIRST, details=lost.details, effect=effect)
