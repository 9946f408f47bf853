"""The tree of a message's parts, numbered as IMAP numbers them (RFC 3501 §6.4.5), and its parser for raw bytes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from ..limits import HEADER_BYTES, MIME_DEPTH, MIME_PARTS
from .headers import BLANK_LINE, Headers
from .parameters import bare_value, file_name, parse_parameters
from .transfer import encoding_name

MESSAGE_TYPES = ("message/rfc822", "message/global", "message/news")
BINARY = "application/octet-stream"

_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)
# A field goes on after white space, or with a parameter whose indent was forgotten.
_CONTINUED = rb"(?:[ \t]|(?:(?<=;\n)|(?<=;\r\n))[\w*]++=)"
_FIELDS = re.compile(rb"(?:\xef\xbb\xbf)?(?>(?:From |[!-9;-~]++[ \t]*+:).*+\n?(?>%b.*+\n?)*+)*+" % _CONTINUED)
_LATER_FIELD = re.compile(rb"\n(?:content-[\w-]++|from|to|subject|date|message-id) *+:", re.IGNORECASE)
_LATER_TYPE = re.compile(rb"\ncontent-type:", re.IGNORECASE)
_UNINDENTED_PARAMETER = re.compile(rb";\r?\n(?=[\w*]++=)")
_DELIMITER_END = re.compile(rb"(--)(?![\w-])|[ \t\r]*+(?:\n|\Z)")
_LIKELY_DELIMITER = re.compile(rb"\n--(\S{1,200}+)[ \t\r]*+\ncontent-", re.IGNORECASE)
# Lines that only begin like a delimiter cost about this fraction of a part each.
_NEAR_MISS = 0.01
_PREAMBLE_BYTES = 2000
_SHORT_CHARS = 80


@dataclass(slots=True)
class Part:
    """One part. An attached message has one child, its own top part; a multipart there shares the message's id."""

    part_id: str
    content_type: str
    parameters: dict[str, str] = field(default_factory=dict)
    disposition: str = ""
    filename: str = ""
    encoding: str = ""
    #: Of the body as it is transferred.
    size: int = 0
    content_id: str = ""
    children: list["Part"] = field(default_factory=list)
    #: Of an attached message.
    subject: str = ""
    #: The part's own header block and its body as transferred, where they are at hand.
    header: bytes | None = None
    body: memoryview | None = None
    #: The bytes ended before the part did.
    cut: bool = False
    #: Children were left out, at the limit.
    overflows: bool = False

    @property
    def is_multipart(self) -> bool:
        return self.content_type.startswith("multipart/")

    def walk(self) -> Iterator["Part"]:
        """This part and all below it, in the message's order."""
        stack = [self]
        while stack:
            yield (part := stack.pop())
            stack.extend(reversed(part.children))


def child_id(parent_id: str, number: int) -> str:
    return f"{parent_id}.{number}" if parent_id else str(number)


def usable_type(declared: str, filename: str, default: str = "text/plain") -> str:
    """The declared type if it is well formed, and otherwise what a mail program would take it for."""
    if _TYPE.fullmatch(declared):
        return declared
    if declared.startswith("multipart"):
        return "multipart/mixed"
    return BINARY if filename and declared else default


def describe(header: bytes, part_id: str, default_type: str = "text/plain") -> Part:
    """The part that a header block announces, without body or children."""
    headers = Headers(_UNINDENTED_PARAMETER.sub(b"; ", header[:HEADER_BYTES]))
    values = headers.raw("content-type"), headers.raw("content-disposition"), headers.raw("content-transfer-encoding")
    read = _read_short if sum(map(len, values)) <= _SHORT_CHARS else _read_values
    content_type, parameters, disposition, filename, encoding = read(*values, default_type)
    part = Part(part_id, content_type, parameters.copy(), disposition, filename, encoding, header=header)
    part.content_id = headers.raw("content-id").strip("<> ")
    return part


def _read_values(
    content_type: str, disposition: str, encoding: str, default_type: str
) -> tuple[str, dict[str, str], str, str, str]:
    parameters = parse_parameters(content_type)
    filename = file_name(parameters, parse_parameters(disposition))
    usable = usable_type(bare_value(content_type), filename, default_type)
    return usable, parameters, bare_value(disposition), filename, encoding_name(bare_value(encoding))


# Text parts are announced in the same few ways in all mail.
_read_short = lru_cache(maxsize=64)(_read_values)


def parse_message(raw: bytes, *, cut: bool = False, inside: str = "") -> Part:
    """The tree of `raw`, which is only a message's start if `cut`, and is the content of the part `inside` if given."""
    # Half a line could pass for a delimiter, or for the text after a header.
    end = raw.rfind(b"\n") + 1 if cut else len(raw)
    return _Parser(raw).message(0, end, inside, cut, inside.count("."))


def stray_lines(header: bytes) -> bytes:
    """A header block from its first line that is no field."""
    fields = _FIELDS.match(header) if len(header) <= HEADER_BYTES else None
    return header[fields.end() :] if fields else b""


def has_whole_header(raw: bytes) -> bool:
    return BLANK_LINE.search(raw) is not None


class _Parser:
    """Works on offsets, so that no body is copied."""

    def __init__(self, raw: bytes) -> None:
        self._raw = raw
        self._view = memoryview(raw)
        self._parts_left: float = MIME_PARTS

    def message(self, start: int, end: int, message_id: str, cut: bool, depth: int) -> Part:
        part, start = self._entity(start, end, message_id, cut, "text/plain")
        if not part.is_multipart:
            part.part_id = child_id(message_id, 1)
        self._descend(part, start, end, depth)
        if part.part_id == message_id and not part.is_multipart:
            part.part_id = child_id(message_id, 1)  # It turned out to have no parts.
        return part

    def _entity(self, start: int, end: int, part_id: str, cut: bool, default_type: str) -> tuple[Part, int]:
        header_end, body_start = self._split(start, end)
        part = describe(self._raw[start:header_end], part_id, default_type)
        part.body, part.size, part.cut = self._view[body_start:end], end - body_start, cut
        if cut and header_end == end:  # The blank line has not come yet.
            part.header = None
        return part, body_start

    def _split(self, start: int, end: int) -> tuple[int, int]:
        """Where the header ends and the body starts. A stray line is passed over; a missing blank line is supplied."""
        fields = _FIELDS.match(self._raw, start, min(end, start + HEADER_BYTES))
        stop = fields.end() if fields else start
        too_long = stop > start + HEADER_BYTES - 100  # The limit may have cut a field's name.
        for blank_line in (b"\r\n", b"\n"):
            if not too_long and self._raw.startswith(blank_line, stop, end):
                return stop, stop + len(blank_line)
        blank = BLANK_LINE.search(self._raw, max(stop - 1, start), end)
        header_end, body_start = (blank.start() + 1, blank.end()) if blank else (end, end)
        more = _LATER_FIELD if stop > start or start == 0 else _LATER_TYPE
        goes_on = too_long or more.search(self._raw, max(stop - 1, 0), min(header_end, stop + HEADER_BYTES))
        return (header_end, body_start) if goes_on else (stop, stop)

    def _descend(self, part: Part, start: int, end: int, depth: int) -> None:
        if depth >= MIME_DEPTH:
            part.content_type = BINARY if part.is_multipart else part.content_type
        elif part.is_multipart:
            self._children(part, start, end, depth)
        elif part.content_type in MESSAGE_TYPES and not part.encoding:
            part.children = [self.message(start, end, part.part_id, part.cut, depth + 1)]
            part.subject = Headers(part.children[0].header or b"").text("subject")

    def _children(self, parent: Part, start: int, end: int, depth: int) -> None:
        default_type = "message/rfc822" if parent.content_type == "multipart/digest" else "text/plain"
        spans = self._spans(parent, parent.parameters.get("boundary", "").rstrip().encode(), start, end)
        if not spans and (likely := _LIKELY_DELIMITER.search(self._raw, max(start - 1, 0), end)):
            spans = self._spans(parent, likely[1], start, end)
        if not spans and not parent.overflows and not (parent.cut and end - start < _PREAMBLE_BYTES):
            parent.content_type = "text/plain"
        for number, (first, last) in enumerate(spans, 1):
            part_id = child_id(parent.part_id, number)
            child, body_start = self._entity(first, last, part_id, parent.cut and last == end, default_type)
            self._descend(child, body_start, last, depth + 1)
            parent.children.append(child)

    def _spans(self, parent: Part, boundary: bytes, start: int, end: int) -> list[tuple[int, int]]:
        """Where each child lies. The line break before a delimiter belongs to the delimiter (RFC 2046 §5.1.1)."""
        raw, delimiter = self._raw, b"\n--" + boundary
        spans: list[tuple[int, int]] = []
        opened, at = None, max(start - 1, 0)
        while boundary and (found := raw.find(delimiter, at, end)) >= 0:
            at = found + len(delimiter)
            tail = _DELIMITER_END.match(raw, at, end)
            if opened is not None and (tail or self._parts_left <= 0):
                spans.append((opened, max(opened, found - (raw[found - 1] == 13))))
            if tail and tail[1]:
                return spans
            if self._parts_left <= 0:
                parent.overflows = True
                return spans
            self._parts_left -= 1 if tail else _NEAR_MISS
            opened = tail.end() if tail else opened
        return spans if opened is None or opened == end else [*spans, (opened, end)]
