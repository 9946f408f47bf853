"""A message as `get_message` gives it, before its text is cut into pages."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..._shared.guard.budget import TextPage, bounded, shorten
from ..._shared.guard.cleaning import clean
from ..._shared.guard.results import Data
from ..._shared.guard.shapes import find_shapes
from ..._shared.imap.replies import flags_of
from ..._shared.imap.view import View
from ..._shared.imap.wire import wire
from ..._shared.limits import MESSAGE_ID_CHARS, ROW_FIELD_CHARS
from ..._shared.mime.message import Fetched, Message, read_each
from ...reading.bounces import Bounce, read_bounce
from ...reading.invites import Invite, read_invite
from ...reading.kinds import Unsubscribe, read_unsubscribe
from ...reading.sender import Sender, check_sender
from ..account import Account
from .ahead import reading_ahead
from .download import download_in_portions, off_loop
from .rows import heading

_REFERENCES = 30
# A long list of recipients must leave room for the text. The header block has it whole.
_HEADER_SHARE = 10


class AttachmentEntry(Data):
    part_id: str
    filename: str
    content_type: str
    size: int


class MessageEntry(Data):
    mailbox: str
    uid: int
    messageId: str | None = None
    references: list[str] | None = None
    subject: str
    from_: str
    to: str
    cc: str | None = None
    reply_to: str | None = None
    date: str | None = None
    flags: list[str]
    suspicious: list[str]
    body: str
    total_chars: int
    next_offset: int | None = None
    attachments: list[AttachmentEntry]
    hidden_text_removed: bool | None = None
    text_html_diverge: bool | None = None
    sender: Sender | None = None
    invite: Invite | None = None
    bounce: Bounce | None = None
    unsubscribe: Unsubscribe | None = None


Fields = dict[str, Any]


async def read_messages(
    account: Account, view: View, uids: list[int], *, full_links: bool = False, most_chars: int | None = None
) -> list[Fields]:
    """The fields of each message that exists, in the order asked, with `body` clean and up to `most_chars` long."""
    found: list[Fields] = []
    never_listed = view.expected is None
    with reading_ahead(view.connection, partial(_read_batch, account, full_links, most_chars)) as fields_of:
        async for portion in download_in_portions(view, uids):
            read_now = await off_loop(portion, partial(fields_of, [each.fetched for each in portion.values()]))
            for (uid, download), fields in zip(portion.items(), read_now, strict=True):
                found.append({"mailbox": view.folder.name, "uid": uid, "flags": download.flags, **fields})
    if never_listed:
        account.validities.handing_out({view.folder: view.validity})
    return found


async def read_message(account: Account, view: View, uid: int, *, full_links: bool) -> Fields | None:
    """One message. A long one is remembered, so that its further pages need only its flags."""
    if fields := account.memory.text((view.folder, view.expected, uid, full_links)):
        items = (await view.fetch([uid], wire("FLAGS"))).get(uid)
        return {**fields, "flags": flags_of(items)} if items else None
    for fields in await read_messages(account, view, [uid], full_links=full_links):
        if len(fields["body"]) > account.settings.max_result_bytes // 4:
            account.memory.keep_text((view.folder, view.validity, uid, full_links), fields, len(fields["body"]))
        return fields
    return None


def paged(fields: Fields, page: TextPage) -> Fields:
    return fields | {"body": page.text, "total_chars": page.total_chars, "next_offset": page.next_offset}


def shapes_in(message: Message) -> list[str]:
    """Over all that a message says, to a person or past them."""
    names = [message.headers.people(name) for name in ("From", "To", "Cc", "Reply-To")]
    files = [each.filename for each in message.attachments]
    return find_shapes(
        message.headers.text("Subject"), *names, *files, message.body, message.hidden_text, *message.calendars
    )


def _read_batch(account: Account, full_links: bool, most_chars: int | None, batch: list[Fetched]) -> list[Fields]:
    messages = read_each(batch, full_links=full_links)
    chars = account.settings.max_result_bytes // _HEADER_SHARE
    own_domains = [each.address for each in account.settings.identities]
    steps: tuple[Callable[[Message], Fields], ...] = (
        partial(_addressing, chars),
        partial(_threading, chars),
        partial(_origin, chars, _trusted_ids(account), own_domains),
        lambda message: {"suspicious": shapes_in(message)},
        partial(_content, most_chars),
    )
    found: list[Fields] = [{} for _ in messages]
    # Each step for all messages before the next is quicker, since it keeps the processor's caches warm.
    for step in steps:
        for fields, message in zip(found, messages, strict=True):
            fields.update(step(message))
    return found


def _addressing(chars: int, message: Message) -> Fields:
    headers = message.headers
    return heading(headers, chars) | {
        "cc": shorten(headers.people("Cc"), chars) or None,
        "reply_to": shorten(headers.people("Reply-To"), chars) or None,
    }


def _threading(chars: int, message: Message) -> Fields:
    headers = message.headers
    own = headers.message_ids("Message-ID")
    references = headers.message_ids("References") or headers.message_ids("In-Reply-To")
    references = [each for each in references if len(each) <= MESSAGE_ID_CHARS]
    return {
        "messageId": shorten(own[0], MESSAGE_ID_CHARS) if own else None,
        "references": references[:1] + references[1:][-min(_REFERENCES, chars // 50 + 1) :] or None,
    }


def _origin(chars: int, trusted_ids: tuple[str, ...], own_domains: list[str], message: Message) -> Fields:
    headers = message.headers
    return {
        "sender": _within(check_sender(headers, trusted_ids, own_domains), chars),
        "bounce": _within(read_bounce(headers, message.body, message.reports), chars),
        "unsubscribe": read_unsubscribe(headers),
    }


def _content(most_chars: int | None, message: Message) -> Fields:
    body = clean(message.body)
    return {
        "body": body[:most_chars],
        "total_chars": len(body),
        "attachments": [each._asdict() for each in message.attachments],
        "hidden_text_removed": bool(message.hidden_text) or None,
        "text_html_diverge": message.diverges or None,
        "invite": next(filter(None, map(read_invite, message.calendars)), None),
    }


def _within(found: Data | None, chars: int) -> Data | None:
    """Its author decides how long these are, and must not be able to crowd out the text."""
    return found and found.model_copy(update=bounded(dict(found), max(chars, ROW_FIELD_CHARS)))


def _trusted_ids(account: Account) -> tuple[str, ...]:
    provider = account.pool.endpoint.provider
    return account.settings.trusted_authserv_id or (provider.authserv_ids if provider else ())
