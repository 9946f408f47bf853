"""Reading a message from as little of it as will do. No I/O: the caller fetches the sections named, and asks again.

Broken mail gives what can be saved of it. Only `extract` and `sections_for_part` raise, for a part that cannot be had.
"""

from typing import NamedTuple

from ..errors import MailError, invalid_argument
from ..limits import MB, MESSAGE_BYTES
from .body import Body
from .fetched import Fetched, Source
from .files import Attachment, File, as_attachment, content_types, has_attachments, listed_files, name_of
from .headers import Headers
from .layout import Block, Layout
from .parts import Part, parse_message, stray_lines
from .preview import preview_text
from .text import charset_of, part_text, plain_lines
from .transfer import decode

__all__ = [
    "Attachment",
    "Fetched",
    "File",
    "Message",
    "content_types",
    "extract",
    "has_attachments",
    "listed_files",
    "preview_text",
    "read",
    "read_each",
    "sections_for_part",
    "sections_needed",
]

DAMAGED = "[The header is damaged. From here on it may be meant as text:]"


class Message(NamedTuple):
    headers: Headers
    #: All the real text, that of attached messages included, with HTML as Markdown.
    body: str
    #: The message's own plain text and HTML source; empty where it has none.
    plain: str
    html: str
    #: What the HTML hides from a person, and `body` leaves out.
    hidden_text: str
    diverges: bool
    calendars: list[str]
    #: Of a report: its status parts, then the returned message's headers as `text/rfc822-headers`.
    reports: list[tuple[str, bytes]]
    attachments: list[Attachment]


def sections_needed(fetched: Fetched) -> list[str]:
    """The sections to add to `fetched.sections` before `read`; "" is the whole message. Ask until there are none."""
    if fetched.raw is not None:
        return []
    source, layout, _ = _open(fetched)
    source.header()
    for part in layout.texts + layout.calendars:
        source.body(part)
    return _missing(source)


def read(fetched: Fetched, *, full_links: bool = False) -> Message:
    return _read(*_open(fetched), full_links)


def read_each(batch: list[Fetched], *, full_links: bool = False) -> list[Message]:
    """As `read`. Taking all of them apart first is quicker, for the processor's caches."""
    return [_read(*opened, full_links) for opened in [*map(_open, batch)]]


def _read(source: Source, layout: Layout, blocks: list[Block], full_links: bool) -> Message:
    header = source.root.header
    if header is None:
        header = parse_message(source.header()).header or b""
    headers = Headers(header)
    body = Body(source, full_links)
    if stray := stray_lines(header):
        # Mail programs differ on where such a header ends, so a person may see these lines as the text.
        blocks.append(f"{DAMAGED}\n{plain_lines(stray)}")
    text = body.render(blocks)
    calendars = (part_text(part, source.body(part) or b"")[0] for part in layout.calendars)
    return Message(
        headers=headers,
        body=text,
        plain="\n".join(body.plain),
        html="\n".join(body.html),
        hidden_text="\n".join(body.hidden),
        diverges=body.diverges,
        calendars=list(dict.fromkeys(filter(None, calendars))),
        reports=_reports(source, layout, headers),
        attachments=[as_attachment(part, source.held(part)) for part in layout.files + body.uuencoded],
    )


def sections_for_part(fetched: Fetched, part_id: str) -> list[str]:
    """The sections to add to `fetched.sections` before `extract`. Ask until there are none."""
    source = Source(fetched)
    if not source.missing and (part := _find(source, part_id)):
        _content(source, part)
    elif not source.missing:
        raise _unknown_part(fetched)
    return _missing(source)


def extract(fetched: Fetched, part_id: str) -> File:
    """One part, decoded."""
    source = Source(fetched)
    part = _find(source, part_id)
    if part is None:
        raise _unknown_part(fetched)
    data = decode(_content(source, part), part.encoding)
    if source.missing:
        raise LookupError("sections_for_part names sections that have not been fetched")
    return File(name_of(part), part.content_type, charset_of(part, data), data)


def _open(fetched: Fetched) -> tuple[Source, Layout, list[Block]]:
    source = Source(fetched)
    layout = Layout(source)
    return source, layout, layout.add(source.root)


def _missing(source: Source) -> list[str]:
    return [""] if "" in source.missing else list(dict.fromkeys(source.missing))


def _reports(source: Source, layout: Layout, headers: Headers) -> list[tuple[str, bytes]]:
    if not (layout.statuses or layout.returned):
        return []
    reports = [(part.content_type, decode(source.body(part) or b"", part.encoding)) for part in layout.statuses]
    # Many servers return mail without a status part.
    from_server = any(name in headers.raw("from").lower() for name in ("mailer-daemon", "postmaster"))
    if reports or from_server or "x-failed-recipients" in headers or source.root.content_type == "multipart/report":
        reports += [("text/rfc822-headers", header) for header in layout.returned]
    return reports


def _find(source: Source, part_id: str) -> Part | None:
    """Opens only what lies on the way to the part."""
    parts = [source.root]
    for part in parts:
        if part.part_id == part_id and not part.is_multipart:
            return part
        if not part.part_id or f"{part_id}.".startswith(f"{part.part_id}."):
            if part.content_type == "text/plain":
                parts += part_text(part, source.body(part) or b"")[1]
            else:
                parts += source.open(part)
    return None


def _content(source: Source, part: Part) -> bytes:
    if part.size > MESSAGE_BYTES or part.cut:
        cause = f"This part is beyond the {MESSAGE_BYTES // MB} MB that can be downloaded."
        raise MailError("message_too_large", cause, "Open it in a mail program.")
    source.check_name(part)
    return source.body(part) or b""


def _unknown_part(fetched: Fetched) -> MailError:
    ids = ", ".join(each.part_id for each in read(fetched).attachments)
    if not ids:
        return invalid_argument("The message has no such part, and no attachments.", "Check the uid.")
    return invalid_argument(
        f"The message has no such part. Its attachments are: {ids}.", "Use one of these as part_id."
    )
