"""Drafts on the server, as both servers need them: finding one by its id, its sent mark, and storing a message."""

from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from ..errors import MailError
from ..limits import MB, MESSAGE_BYTES
from ..mime.headers import Headers
from ..mime.writing.chunks import MessageData
from ..mime.writing.draft_id import DraftId, draft_digest, draft_not_found
from .catenate import Original, Verdict, catenation, examine_copy
from .connection import Connection
from .folders import Folder
from .removal import remove_only
from .replies import Items, Replies, flags_of, has_flag, is_live, number
from .view import View
from .wire import flag_list, wire

DRAFT = "\\Draft"
#: The sent mark (RFC 5550 §5.10), and what stands for it where a server keeps no keywords.
SUBMITTED = "$Submitted"
ANSWERED = "\\Answered"

#: The FETCH item that `message_ids_of` reads.
ID_FIELD = "BODY.PEEK[HEADER.FIELDS (MESSAGE-ID)]"
# About 2 MB of a message are downloaded and compared at a time.
_COMPARED_BLOCKS = 36


class StoredDraft(NamedTuple):
    raw: bytes
    flags: list[str]
    view: View


class Stored(NamedTuple):
    validity: int
    uid: int


def has_sent_mark(flags: list[str]) -> bool:
    """Whether a message in Drafts went out. \\Draft has no say in it, since anybody can set that again."""
    return has_flag(flags, SUBMITTED) or has_flag(flags, ANSWERED)


async def is_there(view: View, uid: int) -> bool:
    return is_live((await view.fetch([uid], wire("FLAGS"))).get(uid))


def message_ids_of(items: Items) -> list[str]:
    header = items.get("BODY[HEADER.FIELDS]")
    return Headers(header).message_ids("Message-ID") if isinstance(header, bytes) else []


async def fetch_draft(
    connection: Connection, drafts_folder: Folder, draft_id: DraftId, *, writable: bool = False, held: bytes = b""
) -> StoredDraft:
    """The version that the id names, in one round trip, or `draft_not_found`. A `writable` view can change it.

    `held` is what this id gave before. Only flags can change under a UID (RFC 3501 §2.3.1.1), so only those are read.
    """
    view = View(connection, drafts_folder, writable=writable)
    wanted = wire("FLAGS") if held else wire("FLAGS BODY.PEEK[]<0.{}>", MESSAGE_BYTES)
    items = (await view.fetch([draft_id.uid], wanted)).get(draft_id.uid, {})
    raw, flags = held or items.get("BODY[]"), flags_of(items)
    if not (items and isinstance(raw, bytes)):
        raise draft_not_found()
    if len(raw) >= MESSAGE_BYTES:
        cause = f"The draft is beyond the {MESSAGE_BYTES // MB} MB that can be downloaded."
        raise MailError("message_too_large", cause, "Open it in a mail program.")
    check_draft(draft_id, view, raw, flags)
    return StoredDraft(raw, flags, view)


def check_draft(draft_id: DraftId, view: View, raw: bytes, flags: list[str]) -> None:
    """Raise unless the message under the id's UID is that draft. Its start will do if that has a Message-ID."""
    if view.validity != draft_id.uidvalidity or has_flag(flags, "\\Deleted") or draft_digest(raw) != draft_id.digest:
        raise draft_not_found()


async def append(
    connection: Connection,
    folder: Folder,
    message: MessageData,
    flags: Sequence[str],
    *,
    above: int = 0,
    source: Original | None = None,
) -> Stored | None:
    """Store a message, once. None means that it is stored, but the server does not tell where.

    A refusal (`command_refused`) stored nothing. After `ConnectionLost` it may be there: on another connection, give
    `whole_among` what `find_messages` finds with the same `above`.

    What the message shares with `source` is copied by the server, where it can. The caller removes the source next, so
    a copy is returned only once it has been checked.
    """
    start = wire("APPEND {} {}", folder.wire_name, flag_list(flags))
    if source and (parts := catenation(connection, message, source)):
        replies = await connection.run(wire("{} {}", start, parts))
        if not replies.refusal and (copy := await _checked_copy(connection, folder, message, source, replies, above)):
            return copy
    replies = (await connection.run(wire("{} {}", start, message))).require("store the message")
    return _announced(replies) or await _unannounced(connection, folder, message, above)


async def whole_among(
    connection: Connection, folder: Folder, found: Collection[Stored], message: MessageData, source: Original | None
) -> Stored | None:
    """Which of the messages under its Message-ID is the result of an `append`. Spoilt copies are removed.

    Other programs save their versions under that id too, so only the very same bytes count.
    """
    copied_from = source if source and catenation(connection, message, source) else None
    for stored in sorted(found, reverse=True):
        view = View(connection, folder, writable=True, validity=stored.validity)
        if await has_bytes(view, stored.uid, message):
            return stored
        if copied_from and await examine_copy(view, stored.uid, message, copied_from) is Verdict.SPOILT:
            await remove_only(view, [stored.uid])
    return None


async def has_bytes(view: View, uid: int, message: MessageData) -> bool:
    """Whether what is stored under the UID is `message`, byte for byte."""
    blocks, at, beyond = iter(message), 0, b""
    while expected := b"".join(islice(blocks, _COMPARED_BLOCKS)):
        # One byte more shows whether it ends here. Some servers only estimate RFC822.SIZE.
        items = (await view.fetch([uid], wire("BODY.PEEK[]<{}.{}>", at, len(expected) + 1))).get(uid, {})
        if not (isinstance(fetched := items.get("BODY[]"), bytes) and fetched.startswith(expected)):
            return False
        at, beyond = at + len(expected), fetched[len(expected) :]
    return not beyond


async def _checked_copy(
    connection: Connection, folder: Folder, message: MessageData, source: Original, replies: Replies, above: int
) -> Stored | None:
    """What the server made of a catenation that it took. None if that was wrong, and has been removed."""
    try:
        if stored := _announced(replies):
            view = View(connection, folder, writable=True, validity=stored.validity)
            if await examine_copy(view, stored.uid, message, source) is Verdict.WHOLE:
                return stored
            await remove_only(view, [stored.uid])
            return None
        if found := await _namesakes(connection, folder, message, above):
            return await whole_among(connection, folder, found, message, source)
        raise MailError("outcome_unknown", "The server does not show the message that it took.", "List the folder.")
    except MailError as error:
        error.effect = "A copy was stored that may not be whole. The message that it was made from is still there."
        raise


def _announced(replies: Replies) -> Stored | None:
    for code in replies.codes("APPENDUID"):
        validity, _, uid = code.partition(" ")
        if number(validity) and number(uid):
            return Stored(int(validity), int(uid))
    return None


async def _unannounced(connection: Connection, folder: Folder, message: MessageData, above: int) -> Stored | None:
    """Where an upload went that the server took. A lone candidate is not compared, since some servers rewrite mail."""
    found = await _namesakes(connection, folder, message, above)
    if len(found) == 1:
        return found.pop()
    try:
        return await whole_among(connection, folder, found, message, None)
    except MailError:
        return None


async def _namesakes(connection: Connection, folder: Folder, message: MessageData, above: int) -> set[Stored]:
    ids = Headers(message.header).message_ids("Message-ID")
    try:
        return await find_messages(connection, folder, ids[0], above=above) if ids else set()
    except MailError:
        return set()  # An error here would read as if nothing had been stored.


async def find_message(connection: Connection, folder: Folder, message_id: str, *, above: int = 0) -> Stored | None:
    """The newest of `find_messages`."""
    return max(await find_messages(connection, folder, message_id, above=above), default=None)


async def find_messages(connection: Connection, folder: Folder, message_id: str, *, above: int = 0) -> set[Stored]:
    """The messages with this Message-ID and a UID over `above`, in one round trip. \\Deleted ones are left out."""
    view = View(connection, folder)
    # A search index can lag behind, so the last message is looked at too. That may be refused in an empty folder.
    replies = await view.read(
        wire("UID SEARCH UNDELETED HEADER Message-ID {}", message_id), wire(f"UID FETCH * (UID FLAGS {ID_FIELD})")
    )
    uids = replies.found()
    for uid, items in replies.fetched().items():
        if message_id in message_ids_of(items) and is_live(items):
            uids.append(uid)
    found = {Stored(view.validity, uid) for uid in uids if uid > above}
    if not (found or replies.done[0].ok):
        raise replies.done[0].error("search the folder")
    return found
