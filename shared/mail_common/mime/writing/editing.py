"""Editing a draft that any program saved: only what is named changes, and every other header stays byte for byte."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..headers import Headers
from .addresses import Address, address_field, salvage_addresses
from .chunks import Chunk, MessageData
from .draft_id import given_message_id
from .fields import Field, check_subject, date_field, field, join_fields, replace_field, subject_field
from .revision import ContentEdit, revise
from .saved import Saved
from .stored import MARKDOWN

_RECIPIENTS = ("To", "Cc", "Bcc")


@dataclass(frozen=True)
class Edit(ContentEdit):
    """None leaves a field as it is; an empty value clears it."""

    sender: Address | None = None
    to: Sequence[Address] | None = None
    cc: Sequence[Address] | None = None
    bcc: Sequence[Address] | None = None
    subject: str | None = None


@dataclass(frozen=True)
class Edited:
    data: MessageData
    had_recipients: bool
    #: Those who were in none of To, Cc and Bcc before.
    added_recipients: tuple[Address, ...]
    html_removed: tuple[str, ...] = ()
    missing_images: tuple[str, ...] = ()


def edit_draft(raw: bytes, edit: Edit) -> Edited:
    """The next version of a draft. It keeps the Message-ID, and with it the digest in the draftId."""
    saved = Saved(raw)
    fields = _edit_fields(saved.fields, edit)
    if not saved.headers.message_ids("Message-ID"):
        given = given_message_id(raw, _domain(Headers(join_fields(fields))))
        fields = replace_field(fields, "message-id", field("Message-ID", [given]))
    content: Sequence[Chunk] = (saved.content,)
    revised = revise(saved, edit, was_markdown=MARKDOWN in saved.headers)
    if revised:
        content = revised.root.content
        fields = _with_content(fields, revised.root.fields)
        fields = replace_field(fields, MARKDOWN.lower(), field(MARKDOWN, ["1"]) if revised.markdown else None)
    before = [box for name in _RECIPIENTS for box in saved.headers.addresses(name)]
    known = {address.key for address in salvage_addresses(before)}
    named = {each.key: each for group in (edit.to, edit.cc, edit.bcc) for each in group or ()}
    return Edited(
        data=MessageData(join_fields(fields), content),
        had_recipients=bool(before),
        added_recipients=tuple(address for key, address in named.items() if key not in known),
        html_removed=revised.html_removed if revised else (),
        missing_images=revised.missing_images if revised else (),
    )


def _edit_fields(fields: tuple[Field, ...], edit: Edit) -> tuple[Field, ...]:
    if edit.subject is not None:
        subject = check_subject(edit.subject)
        fields = replace_field(fields, "subject", subject_field(subject) if subject else None)
    for name, addresses in zip(_RECIPIENTS, (edit.to, edit.cc, edit.bcc), strict=True):
        if addresses is not None:
            distinct = list({address.key: address for address in addresses}.values())
            fields = replace_field(fields, name.lower(), address_field(name, distinct))
    if edit.sender:
        fields = replace_field(fields, "from", address_field("From", [edit.sender]))
        # These would make the old sender show, or the owner's program choose it again.
        fields = tuple(each for each in fields if each.name not in ("sender", "x-identity-key"))
    return replace_field(fields, "date", date_field())


def _with_content(fields: Sequence[Field], content_fields: Sequence[Field]) -> tuple[Field, ...]:
    kept = [each for each in fields if not each.describes_content and each.name != "mime-version"]
    return (*kept, field("MIME-Version", ["1.0"]), *content_fields)


def _domain(headers: Headers) -> str:
    return next((sender.domain for sender in salvage_addresses(headers.addresses("From"))), "draft.invalid")
