"""Files that are text at heart: plain text, CSV, HTML, calendars and attached mail."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..._shared import limits
from ..._shared.mime.charset import to_text
from ..._shared.mime.headers import Headers
from ..._shared.mime.wrapped import is_tnef
from . import refusals
from .document import Document, from_lines
from .kinds import unreadable_kind
from .tables import SEPARATOR_LINE, read_csv

if TYPE_CHECKING:
    from ..._shared.mime.message import Message

_START = 8192
# Controls that text does not use. One in ten random bytes is such a one.
_CONTROL = re.compile(r"[\x00-\x07\x0e-\x19]")
_FIELD = re.compile(rb"(\xef\xbb\xbf)?\s*[!-9;-~]+:")
_PROLOGUE = r"\s*+(?>(?:<\?xml[^>]*+>|<!--(?>.*?-->))\s*+)*+"
_PAGE = re.compile(_PROLOGUE + r"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE | re.DOTALL)
_FRAGMENT = re.compile(_PROLOGUE + r"<(?:table|div|p|h[1-6]|meta|style)[\s>]", re.IGNORECASE | re.DOTALL)
# A label that can be read as ASCII is not in UTF-16, whatever it says.
_OWN_CHARSET = re.compile(rb"""<(?:meta|\?xml)[^<>]*?(?:charset|encoding)=["']?(?!utf-16)([\w-]+)""", re.IGNORECASE)
_CALENDAR = re.compile(r"\s*BEGIN:VCALENDAR", re.IGNORECASE)
# Matched against the extension and the declared type. Exports that are called .xls are often tab-separated text.
_SAYS_TABLE = re.compile(r"^(csv|tsv|tab|xls) |csv$|separated-values$")
_SAYS_HTML = re.compile(r"^x?html? |/x?html")
_SAYS_MAIL = re.compile(r"^eml | message/(rfc822|global)$")
_SAYS_READABLE = re.compile(r"^(pdf|docx?|xls[xmb]?|pptx?|od[tsp]|zip|gz|png|jpe?g|gif|webp|tiff?) |/(pdf|png|jpeg)$")


def read_plain(data: bytes, filename: str, declared_type: str, charset: str | None) -> Document:
    extension = filename.strip().rpartition(".")[2].lower()
    claim = f"{extension} {declared_type.partition(';')[0].strip().lower()}"
    if not data and _SAYS_READABLE.search(claim):
        raise refusals.broken("it is empty")
    if what := unreadable_kind(data):
        raise refusals.unsupported(what)
    if is_tnef(data):
        return _read_wrapper(data, "application/ms-tnef")
    if filename.lower() == "smime.p7m":
        return _read_wrapper(data, "application/pkcs7-mime")
    if _is_mail(data, claim):
        return _read_mail(data)
    if data.endswith(b"\n\x1a"):  # old programs end a file with Ctrl-Z
        data = data[:-1]
    own = _OWN_CHARSET.search(data, 0, _START) if data[:_START].lstrip().startswith(b"<") else None
    charset = charset or (own[1].decode() if own else None)
    start = to_text(data[:_START], charset)
    if len(_CONTROL.findall(start.rstrip("\0") or start)) * 50 > len(start):
        raise (
            refusals.broken("it is not what its name says") if _SAYS_READABLE.search(claim) else refusals.unsupported()
        )
    text = to_text(data[: limits.TEXT_PART_BYTES], charset).rstrip("\0\x1a").replace("\r\n", "\n").replace("\r", "\n")
    document = _read_text(text, claim)
    if len(data) > limits.TEXT_PART_BYTES and len(document.text) <= limits.DOCUMENT_CHARS:
        cut = f"Cut: only the first {limits.TEXT_PART_BYTES // limits.MB} MB of the file were read."
        return document._replace(text=f"{document.text}\n[{cut}]", note=cut)
    return document


def _read_text(text: str, claim: str) -> Document:
    start = text[:_START]
    if _PAGE.match(start) or (_FRAGMENT.match(start) and not claim.startswith(("md ", "xml "))):
        return _read_html(text)
    if _CALENDAR.match(start):
        from ..invites import describe_calendar

        return from_lines("text/calendar", [describe_calendar(text) or text])
    if _SAYS_HTML.search(claim) and re.search(r"</\w+>|<br\b", start, re.IGNORECASE):
        return _read_html(text)
    if (_SAYS_TABLE.search(claim) or SEPARATOR_LINE.match(start)) and not start.startswith("<?xml"):
        return read_csv(text)
    return from_lines("text/plain", [text])


def _read_html(html: str) -> Document:
    from ..._shared.mime.html.markdown import to_markdown

    rendered = to_markdown(html)
    return from_lines("text/html", [rendered.text], hidden=[rendered.hidden])


def _is_mail(data: bytes, claim: str) -> bool:
    """A note that merely starts "From: Anna" is not mail: that takes a field which only programs write."""
    if not _FIELD.match(data, 0, _START):
        return False
    headers = Headers(data)
    by_program = "mime-version" in headers or ("from" in headers and ("message-id" in headers or "received" in headers))
    return by_program or bool(_SAYS_MAIL.search(claim))


def _read_mail(data: bytes) -> Document:
    from ..._shared.mime.message import Fetched, read

    message = read(Fetched.whole(data))
    return from_lines("message/rfc822", _mail_lines(message), hidden=[message.hidden_text])


def _read_wrapper(data: bytes, content_type: str) -> Document:
    """A winmail.dat or a signed message: its text, and the names of the files in it."""
    from ..._shared.mime.message import Fetched, read

    message = read(Fetched.whole(f"Content-Type: {content_type}\r\n\r\n".encode() + data))
    names = ", ".join(" ".join(part.filename.splitlines()) for part in message.attachments[1:])
    lines = [f"Attachments: {names}", "", message.body] if names else [message.body]
    note = "get_message lists the files in it, each with its part_id." if names else ""
    return from_lines(content_type, lines, hidden=[message.hidden_text], note=note)


def _mail_lines(message: "Message") -> Iterator[str]:
    headers = message.headers
    fields = {name: headers.people(name) for name in ("From", "Reply-To", "To", "Cc")}
    fields |= {name: headers.text(name) for name in ("Date", "Subject")}
    fields["Attachments"] = ", ".join(part.filename for part in message.attachments)
    yield from (f"{name}: {' '.join(value.splitlines())}" for name, value in fields.items() if value)
    yield from ("", message.body)
