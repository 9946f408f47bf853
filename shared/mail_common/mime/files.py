"""A message's parts as files: their names, types and sizes."""

import mimetypes
from typing import NamedTuple

from .layout import Layout
from .parts import MESSAGE_TYPES, Part
from .structure import Structure, parse_structure
from .transfer import decoded_blocks, decoded_size

_EXTENSIONS = {"text/calendar": ".ics", "text/rfc822-headers": ".txt", "image/webp": ".webp"}


class Attachment(NamedTuple):
    part_id: str
    filename: str
    content_type: str
    #: Decoded; an estimate where the part was not downloaded.
    size: int


class File(NamedTuple):
    filename: str
    content_type: str
    charset: str | None
    data: bytes


def has_attachments(structure: Structure | None) -> bool:
    """Whether `listed_files` has any."""
    return bool(_notable(structure))


def listed_files(structure: Structure | None) -> list[Attachment]:
    """What a person would call the attachments: no logos or signatures, and attached messages unopened."""
    return [as_attachment(part) for part in _notable(structure)]


def content_types(structure: Structure | None) -> set[str]:
    """The types of the message's own parts, multiparts included; not of those inside an attached message."""
    root = parse_structure(structure)
    parts = [root] if root else []
    for part in parts:
        parts += part.children if part.is_multipart else []
    return {part.content_type for part in parts}


def as_attachment(part: Part, body: bytes | memoryview | None = None) -> Attachment:
    size = decoded_size(part.size, part.encoding) if body is None else len(body)
    if body is not None and part.encoding:
        size = sum(map(len, decoded_blocks(body, part.encoding)))
    return Attachment(part.part_id, name_of(part), part.content_type, size)


def name_of(part: Part) -> str:
    """The sender's name for the part, or else one made from its subject, or its id and type."""
    if part.filename:
        return part.filename
    if part.content_type in MESSAGE_TYPES:
        return f"{part.subject[:100] or 'message'}.eml"
    extension = _EXTENSIONS.get(part.content_type) or mimetypes.guess_extension(part.content_type) or ""
    return f"part-{part.part_id}{extension}"


def _notable(structure: Structure | None) -> list[Part]:
    layout = Layout(None)
    if root := parse_structure(structure):
        layout.add(root)
    return layout.notable
