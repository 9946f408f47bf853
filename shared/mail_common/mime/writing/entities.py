"""MIME parts on the way out: 7-bit text, CRLF and short lines, the same bytes for the same content."""

import binascii
import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .chunks import Base64, Chunk, blocks, sha256_of
from .fields import LINE_BYTES, Field, field, join_fields, parameter
from .file_types import UNKNOWN
from .files import Attachment, fit_filename

_CONTROL = re.compile(rb"[^\t\r\n -~]")
_BARE_BREAK = re.compile(rb"\r(?!\n)|\n(?<!\r\n)")
_LONG_LINE = re.compile(rb"^[^\r\n]{%d}" % LINE_BYTES, re.MULTILINE)  # One short of the limit: SMTP may add a dot.
_TOKEN = r"[a-z0-9][a-z0-9!#$&^_.+-]{0,126}"


@dataclass(frozen=True)
class Entity:
    """A part: its Content-* fields and its encoded body, in chunks so that large files are not copied."""

    fields: tuple[Field, ...]
    content: tuple[Chunk, ...]
    children: tuple["Entity", ...] = ()
    file: Attachment | None = None

    def files(self, part_id: str = "") -> Iterator[tuple[str, Attachment]]:
        """Each file under the number that IMAP gives its part."""
        if self.file:
            yield part_id or "1", self.file
        for number, child in enumerate(self.children, 1):
            yield from child.files(f"{part_id}.{number}".lstrip("."))


def with_crlf(data: bytes) -> bytes:
    """`data` with every bare CR or LF made a CRLF; not copied if there is none."""
    if data.count(b"\r\n") == data.count(b"\n") == data.count(b"\r"):
        return data
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\n", b"\r\n")


def _is_7bit(chunk: Chunk) -> bool:
    data = chunk if isinstance(chunk, memoryview) else bytes(chunk)
    return not (_CONTROL.search(data) or _BARE_BREAK.search(data) or _LONG_LINE.search(data))


def text_entity(subtype: str, text: str) -> Entity:
    """`text` has LF line ends. It gains a last one if it has none, as SMTP would add it anyway."""
    data = text.encode() if text.endswith("\n") else text.encode() + b"\n"
    lines = with_crlf(data)
    content: Chunk
    if _is_7bit(lines):
        encoding, content = "7bit", lines
    elif len(data) > 1.5 * len(text) + 2:
        encoding, content = "base64", Base64(lines)
    else:
        encoding, content = "quoted-printable", with_crlf(binascii.b2a_qp(data))
    kind = field("Content-Type", [f"text/{subtype}", "charset=utf-8"], ";")
    return Entity((kind, field("Content-Transfer-Encoding", [encoding])), (content,))


def _sendable_type(file: Attachment) -> str:
    kind = file.content_type.lower()
    if not re.fullmatch(f"{_TOKEN}/{_TOKEN}", kind) or kind.startswith("multipart/"):
        return UNKNOWN
    # RFC 2046 §5.2 forbids base64 for a message, so one that is not fit to go as it is goes as plain data.
    return UNKNOWN if kind.startswith("message/") and not _is_7bit(file.data) else kind


def _charset(file: Attachment) -> list[str]:
    if file.charset and re.fullmatch(_TOKEN, file.charset.lower()):
        return [f"charset={file.charset.lower()}"]
    try:
        for _ in codecs.iterdecode(blocks(file.data), "utf-8"):
            pass
    except UnicodeDecodeError:
        return []
    return ["charset=utf-8"]


def file_entity(file: Attachment, content_id: str | None = None) -> Entity:
    """A file whose bytes arrive unchanged. With a `content_id` it is an image that the HTML shows."""
    name, kind = fit_filename(file.filename), _sendable_type(file)
    as_is = kind.startswith("message/")
    charset = _charset(file) if kind.startswith("text/") else []
    fields = [
        field("Content-Type", [kind, *charset, *parameter("name", name)], ";"),
        field("Content-Transfer-Encoding", ["7bit" if as_is else "base64"]),
        field("Content-Disposition", ["inline" if content_id else "attachment", *parameter("filename", name)], ";"),
    ]
    if content_id:
        fields.append(field("Content-ID", [f"<{content_id}>"]))
    if (name, kind) != (file.filename, file.content_type):
        file = Attachment(name, kind, file.data, file.charset)
    return Entity(tuple(fields), (file.data if as_is else Base64(file.data),), file=file)


def multipart(subtype: str, children: Sequence[Entity]) -> Entity:
    """Several parts as one; a lone text or multipart stands for itself."""
    if len(children) == 1 and children[0].file is None:
        return children[0]
    parts = [(join_fields(child.fields) + b"\r\n", *child.content) for child in children]
    # Content cannot hold its own digest, so it cannot hold the boundary.
    boundary = "=_" + sha256_of(*(chunk for part in parts for chunk in part))[:32]
    content: list[Chunk] = []
    for part in parts:
        content += [f"--{boundary}\r\n".encode(), *part, b"\r\n"]
    content.append(f"--{boundary}--\r\n".encode())
    root = ['type="text/html"'] if subtype == "related" else []
    kind = field("Content-Type", [f"multipart/{subtype}", f'boundary="{boundary}"', *root], ";")
    return Entity((kind,), tuple(content), tuple(children))


def assemble(text: str, html: str | None, inline: Sequence[Entity], attached: Sequence[Entity]) -> Entity:
    """The usual tree: mixed(alternative(text, related(html, inline…)), attached…), less the levels not needed."""
    body = text_entity("plain", text)
    if html is not None:
        body = multipart("alternative", [body, multipart("related", [text_entity("html", html), *inline])])
    return multipart("mixed", [body, *attached])
