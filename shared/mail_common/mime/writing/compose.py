"""Composing: what is to be written becomes a prepared message. The allowlist and the file policy are the caller's."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from .addresses import Address, Recipients, address_field
from .bodies import Tail, check_text, content_id_for, differ, is_markdown, link_images, render_markdown, safe_html
from .entities import Entity, assemble, file_entity
from .fields import Field, check_subject, check_thread, date_field, field, subject_field
from .files import Attachment, fit_filename
from .prepared import Prepared, PreparedFile


@dataclass(frozen=True)
class Mail:
    """What is to be written. `attribution` is the line above `quote`; `forwarded` is a message that is passed on."""

    sender: Address
    to: tuple[Address, ...] = ()
    cc: tuple[Address, ...] = ()
    bcc: tuple[Address, ...] = ()
    reply_to: tuple[Address, ...] = ()
    subject: str = ""
    body: str = ""
    html: str | None = None
    format: str = "text"
    signature: str | None = None
    attribution: str | None = None
    quote: str | None = None
    forwarded: str | None = None
    in_reply_to: str | None = None
    references: Sequence[str] = ()
    files: Sequence[Attachment] = ()


def new_message_id(sender: Address) -> str:
    # The sender's domain, because the name of this machine is nobody's business.
    return f"<{secrets.token_hex(16)}@{sender.domain}>"


def compose(mail: Mail) -> Prepared:
    """The message, dated now and with a new Message-ID. All its other bytes follow from `mail` alone."""
    subject = check_subject(mail.subject)
    in_reply_to, references = check_thread(mail.in_reply_to, mail.references)
    recipients = Recipients(mail.to, mail.cc, mail.bcc)
    body = check_text(mail.body, "body")
    html, removed, diverge = _html(mail, body)
    shown: set[str] = set()
    missing: tuple[str, ...] = ()
    tail = _tail(mail, body)
    if html is not None:
        names = (fit_filename(file.filename) for file in mail.files)
        html, shown, missing = link_images(html, {name: content_id_for(name) for name in names})
        html = tail.after_html(html)
    text = tail.after_text(body)
    root = assemble(text, html, *_file_entities(mail.files, shown))
    message_id = new_message_id(mail.sender)
    fields = (
        date_field(),
        field("Message-ID", [message_id]),
        *_address_fields(mail, recipients),
        subject_field(subject) if subject else None,
        field("In-Reply-To", [in_reply_to]) if in_reply_to else None,
        field("References", references) if references else None,
        field("MIME-Version", ["1.0"]),
        *root.fields,
    )
    return Prepared(
        sender=mail.sender,
        recipients=recipients,
        reply_to=mail.reply_to,
        subject=subject,
        message_id=message_id,
        in_reply_to=in_reply_to,
        references=references,
        text_body=text,
        html_body=html,
        html_removed=removed,
        text_html_diverge=diverge,
        files=tuple(PreparedFile.of(at, file, content_id_for(file.filename)) for at, file in root.files()),
        missing_images=missing,
        fields=tuple(filter(None, fields)),
        content=root.content,
    )


def _html(mail: Mail, body: str) -> tuple[str | None, tuple[str, ...], bool]:
    """The writer's own HTML, what was removed from it, and whether it says something else than `body`."""
    if is_markdown(mail.format, mail.html):
        return *safe_html(render_markdown(body)), False
    if not mail.html or not mail.html.strip():
        return None, (), False
    html, removed = safe_html(mail.html)
    return html, removed, differ(body, html)


def _tail(mail: Mail, body: str) -> Tail:
    # People often put the separator into the setting themselves.
    signature = re.sub(r"\A-- ?\n", "", check_text(mail.signature or "", "signature").strip("\n")).rstrip()
    quote = check_text(mail.quote or "", "quote").removesuffix("\n")
    return Tail(
        signature="" if body.rstrip().endswith(f"\n-- \n{signature}") else signature,
        attribution=check_text(mail.attribution or "", "attribution"),
        quote=quote if quote.strip() else "",
        forwarded=check_text(mail.forwarded or "", "forwarded"),
    )


def _file_entities(files: Sequence[Attachment], shown: set[str]) -> tuple[list[Entity], list[Entity]]:
    """The images that the HTML shows, and the other files. Of two with one name, the first is shown."""
    inline: dict[str, Entity] = {}
    attached = []
    for file in files:
        content_id = content_id_for(fit_filename(file.filename))
        if content_id in shown and content_id not in inline:
            inline[content_id] = file_entity(file, content_id)
        else:
            attached.append(file_entity(file))
    return list(inline.values()), attached


def _address_fields(mail: Mail, recipients: Recipients) -> list[Field | None]:
    only_bcc = recipients.bcc and not (recipients.to or recipients.cc)
    return [
        address_field("From", [mail.sender]),
        address_field("Reply-To", mail.reply_to),
        # Filters distrust mail without a To.
        field("To", ["undisclosed-recipients:;"]) if only_bcc else address_field("To", recipients.to),
        address_field("Cc", recipients.cc),
        address_field("Bcc", recipients.bcc),
    ]
