"""Finding a message by its Message-ID."""

from functools import partial
from typing import NoReturn

from ..._shared.errors import MailError, invalid_argument
from ..._shared.imap.connection import Connection
from ..._shared.imap.folders import Folder
from ..._shared.imap.view import View
from ..._shared.imap.wire import wire
from ..account import Account
from ..messages.summaries import Summary, fetch_summaries
from .commands import search, unindexed
from .scope import EVERYWHERE, all_but_discarded, in_each, in_portions, real_folders, unopened_note


async def find_by_id(
    account: Account, connection: Connection, message_id: str, mailbox: str | None
) -> tuple[View, int]:
    """In `mailbox`; with none, in Sent and then everywhere, Trash and Junk last."""
    bare = "".join(message_id.split()).strip("<>")
    if not bare:
        raise invalid_argument("messageId is empty.")
    find = partial(_find_in, connection, bare)
    if mailbox not in (None, EVERYWHERE):
        return await find(await account.folder(connection, mailbox)) or _not_found(0)
    sent = account.folders.with_role("Sent")
    hits, refusals = await in_each([sent] if sent else [], find)
    if not any(hits):
        folders = await account.list_folders(connection)
        rest = dict.fromkeys(all_but_discarded(folders, connection) + real_folders(folders, connection))
        hits, refusals = await in_each((each for each in rest if each != sent or refusals), find)
    return next(filter(None, hits), None) or _not_found(len(refusals))


def _not_found(unopened: int) -> NoReturn:
    step = "Search with list_messages. Some providers give sent mail another Message-ID, or file it late."
    raise MailError("message_not_found", f"No message has that messageId. {unopened_note(unopened)}".strip(), step)


async def _find_in(connection: Connection, bare: str, folder: Folder) -> tuple[View, int] | None:
    view = View(connection, folder)
    hits = await search(view, wire("UNDELETED HEADER Message-ID {}", bare))
    hits = sorted({*hits, *await unindexed(view, wire("UNDELETED"))}, reverse=True)
    # The server matches any part of an id, so the one that is meant may lie behind thousands of others.
    for portion in in_portions({folder: hits}):
        summaries = await fetch_summaries(view, portion[folder], ["Message-ID"])
        if uids := [uid for uid, each in summaries.items() if _has_id(each, bare)]:
            return view, max(uids)
    return None


def _has_id(summary: Summary, bare: str) -> bool:
    return f"<{bare}>" in summary.facts.headers.message_ids("Message-ID")
