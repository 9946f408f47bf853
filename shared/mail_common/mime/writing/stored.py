"""Drafts on the server: marking ours, and preparing any program's for sending without touching its MIME."""

import re
from collections.abc import Sequence

from ...errors import MailError, invalid_argument
from ...limits import HEADER_BYTES, MIME_PARTS
from ..headers import Headers
from ..wrapped import is_encrypted
from .addresses import Address, Recipients, choose_identity, parse_header_addresses
from .bodies import html_as_text, is_markdown
from .chunks import Chunk, MessageData
from .draft_id import given_message_id
from .fields import field, join_fields
from .prepared import Prepared, PreparedFile
from .saved import Saved, as_file

OURS = "X-Mail-MCP-Draft"
#: Says that the HTML part was rendered from the text, so that an edit renders it again.
MARKDOWN = "X-Mail-MCP-Markdown"

# What programs note in a draft for themselves (identities, folders, sometimes Bcc), and what a draft made from
# received mail still says of that mail's journey. Resent-* would name recipients who get nothing.
_PRIVATE = re.compile(
    r"""x-(?:mail-mcp|mozilla|apple|evolution|kmail|mutt|claws|sylpheed|k9mail|imp|gnus|gm|ms-exchange-organization)-.*
    | x-.*(?:draft|bcc|fcc).* | resent-.* | arc-.*
    | x-(?:identity-key|account-key|uniform-type-identifier|universally-unique-identifier|unsent|template)
    | x-(?:status|keywords|uidl?|imap(?:base)?|original-to|envelope-to)
    | fcc | gcc | status | content-length | return-path | received | delivered-to | envelope-to
    | dkim-signature | authentication-results""",
    re.VERBOSE,
)
# Of two such headers, the approver might see one and the recipient the other.
_SINGLE = ("Subject", "Content-Type", "Content-Transfer-Encoding")
_REPAIR = "Correct the draft with update_draft or in a mail program."


def draft_data(prepared: Prepared, format_name: str) -> MessageData:
    """A composed message as it is stored in Drafts: with Bcc, and marked as ours."""
    names = [OURS, MARKDOWN] if is_markdown(format_name, None) else [OURS]
    fields = [*prepared.fields, *(field(name, ["1"]) for name in names)]
    return MessageData(join_fields(fields), prepared.content)


def is_ours(headers: Headers) -> bool:
    """Whether we made this draft. One that the owner's program saved stays theirs, whatever we edit."""
    return OURS in headers


def prepare_draft(raw: bytes, identities: Sequence[Address]) -> Prepared:
    """The draft as it goes out. Its From must be an identity; the allowlist and the limits are the caller's."""
    saved, content = _with_last_line_ended(raw)
    headers = saved.headers
    _check_sendable(saved)
    sender = _sender(headers, identities)
    recipients = Recipients(*(parse_header_addresses(headers.all(name), name) for name in ("to", "cc", "bcc")))
    if not recipients.all:
        raise MailError("no_recipients", "The draft has no recipients.", "Set `to` with update_draft.")
    own_id = next(iter(headers.message_ids("Message-ID")), None)
    return Prepared(
        sender=sender,
        recipients=recipients,
        reply_to=parse_header_addresses(headers.all("reply-to"), "reply_to"),
        subject=headers.text("Subject"),
        message_id=own_id or "",
        in_reply_to=next(iter(headers.message_ids("In-Reply-To")), None),
        references=tuple(headers.message_ids("References")),
        text_body=saved.plain or html_as_text(saved.html or ""),
        html_body=saved.html,
        html_removed=(),
        text_html_diverge=saved.diverges,
        files=tuple(PreparedFile.of(part.part_id, as_file(part), part.content_id) for part in saved.files),
        missing_images=(),
        # An empty Cc, as Thunderbird and webmails leave it, is a syntax error to strict servers.
        fields=tuple(each for each in saved.fields if each.value and not _PRIVATE.fullmatch(each.name)),
        content=content,
    ).stamp(message_id=None if own_id else given_message_id(raw, sender.domain))


def _with_last_line_ended(raw: bytes) -> tuple[Saved, tuple[Chunk, ...]]:
    """SMTP ends the last line, so what is shown and checked must have that ending too."""
    saved = Saved(raw)
    if raw.endswith((b"\n", b"\r")):
        return saved, (saved.content,)
    if saved.ends_after_its_parts:
        return saved, (saved.content, b"\r\n")  # It changes no part, so a large draft need not be copied for it.
    saved = Saved(raw + b"\r\n")
    return saved, (saved.content,)


def _check_sendable(saved: Saved) -> None:
    # Programs encrypt a draft to its writer alone, and to the recipients only as they send it.
    if saved.root.content_type == "multipart/encrypted" or is_encrypted(saved.root):
        cause = "The draft is encrypted, so nobody could check what goes out, and its recipients may not read it."
        raise invalid_argument(cause, "Send it from the program that saved it.")
    if saved.is_binary:
        raise invalid_argument("The draft has a part in raw binary, which SMTP would damage.", "Attach that file anew.")
    if len(saved.root.header or b"") >= HEADER_BYTES or any(part.overflows for part in saved.root.walk()):
        cause = f"The draft has over {MIME_PARTS} parts or {HEADER_BYTES:,} bytes of headers, too much to check."
        raise MailError("message_too_large", cause, "Send it from a mail program.")
    for name in _SINGLE:
        if len(set(saved.headers.all(name))) > 1:
            raise invalid_argument(f"The draft has more than one {name} header.", _REPAIR)


def _sender(headers: Headers, identities: Sequence[Address]) -> Address:
    authors = parse_header_addresses(headers.all("from"), "from")
    if not authors:
        raise MailError("no_sender", "The draft has no sender address.", "Set `from` with update_draft.")
    for address in (*authors, *parse_header_addresses(headers.all("sender"), "from")):
        choose_identity(address, identities)
    if len(authors) > 1:
        raise invalid_argument("The draft has more than one sender.", "Set `from` with update_draft.")
    return authors[0]
