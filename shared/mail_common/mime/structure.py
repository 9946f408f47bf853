"""The tree of parts from a server's BODYSTRUCTURE (RFC 3501 §7.4.2), given as the reply parser's nested lists."""

from itertools import takewhile
from typing import Any

from ..limits import MIME_DEPTH, MIME_PARTS
from .charset import to_text
from .parameters import file_name, join_parameters
from .parts import MESSAGE_TYPES, Part, child_id, usable_type
from .transfer import encoding_name
from .words import decode_words

Structure = list[Any]


def parse_structure(structure: Structure | None) -> Part | None:
    """The tree, or None if the structure is broken or shows that the server could not take the message apart."""
    try:
        return _Reader().message(structure, "", 0) if structure else None
    except (ValueError, TypeError, IndexError):
        return None


class _Reader:
    def __init__(self) -> None:
        self._parts_left = MIME_PARTS

    def message(self, fields: Structure, message_id: str, depth: int) -> Part:
        return self._part(fields, message_id if isinstance(fields[0], list) else child_id(message_id, 1), depth)

    def _part(self, fields: Structure, part_id: str, depth: int) -> Part:
        if not isinstance(fields, list):
            raise TypeError("not a part")
        if not isinstance(fields[0], list):
            return self._single(fields, part_id, depth)
        if depth >= MIME_DEPTH:
            raise ValueError("nested too deeply")
        listed = list(takewhile(lambda each: isinstance(each, list), fields))
        subtype, parameters, disposition = [*fields[len(listed) :], None, None][:3]
        kept = listed[: self._parts_left]
        self._parts_left -= len(kept)
        part = Part(part_id, usable_type("multipart/" + _text(subtype).lower(), ""), _parameters(parameters))
        _set_disposition(part, disposition)
        part.children = [self._part(each, child_id(part_id, number), depth + 1) for number, each in enumerate(kept, 1)]
        part.overflows = len(kept) < len(listed)
        part.size = sum(child.size for child in part.children)
        if len(part.children) == 1 and not part.size and not part.children[0].filename:
            raise ValueError("the stand-in for parts that the server did not find")
        return part

    def _single(self, fields: Structure, part_id: str, depth: int) -> Part:
        declared = f"{_text(fields[0])}/{_text(fields[1])}".lower()
        part = Part(part_id, declared, _parameters(fields[2]), size=int(fields[6]))
        part.content_id, part.encoding = _text(fields[3]).strip("<> "), encoding_name(_text(fields[5]))
        nested = declared in MESSAGE_TYPES and len(fields) > 8 and isinstance(fields[7], list)
        # Text has a line count before the extension data; a message has envelope, structure and line count.
        at = 11 if nested else 9 if declared.startswith("text/") else 8
        _set_disposition(part, fields[at] if len(fields) > at else None)
        part.content_type = usable_type(declared, part.filename)
        if part.is_multipart or part.size < 0:
            raise ValueError("not a single part")
        # Servers look into an encoded message without decoding it.
        if nested and not part.encoding and depth < MIME_DEPTH:
            part.subject = decode_words(_text(fields[7][1])).strip()
            part.children = [self.message(fields[8], part_id, depth + 1)]
        return part


def _set_disposition(part: Part, disposition: object) -> None:
    offered: dict[str, str] = {}
    if isinstance(disposition, list) and disposition:
        part.disposition, offered = _text(disposition[0]).lower(), _parameters(disposition[-1])
    part.filename = file_name(part.parameters, offered)


def _parameters(fields: object) -> dict[str, str]:
    if not isinstance(fields, list):
        return {}
    texts = map(_text, fields)
    return join_parameters(zip(texts, texts, strict=False))


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return to_text(value)
    return value if isinstance(value, str) else ""
