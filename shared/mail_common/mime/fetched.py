"""What has been downloaded of a message, and which IMAP sections are missing when its parts are asked for."""

import re
from dataclasses import dataclass, field, replace
from typing import Self

from ..limits import KB, MESSAGE_BYTES, RTF_WRAPPERS
from .parts import Part, describe, has_whole_header, parse_message
from .structure import Structure, parse_structure
from .transfer import decode
from .wrapped import is_wrapper, unwrap

_HEAD_BYTES = 64 * KB
_SIZE_SLACK_BYTES = 200
_EXTENSION = re.compile(r"\.\d?[A-Za-z]\w*$")


@dataclass(frozen=True)
class Fetched:
    """A message's start or header block, its size and BODYSTRUCTURE, and the sections fetched since, by name."""

    head: bytes
    size: int
    structure: Structure | None
    sections: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def whole(cls, raw: bytes) -> Self:
        return cls(raw, len(raw), None)

    @property
    def raw(self) -> bytes | None:
        """The whole message, if it is at hand."""
        # Exchange only estimates sizes, so a head that is longer than its message may still have been cut.
        if len(self.head) == self.size or self.size < len(self.head) < _HEAD_BYTES:
            return self.sections.get("", self.head)
        return self.sections.get("")


class Source:
    """The best tree that `fetched` gives. Asking for what is not at hand gives None, and adds to `missing`."""

    def __init__(self, fetched: Fetched) -> None:
        self._fetched = fetched
        self.missing: list[str] = []
        self._unwrap_bytes_left = MESSAGE_BYTES  # Wrappers within wrappers would each hold a copy.
        self._unwrapped = 0
        raw = fetched.raw
        self.root = parse_message(fetched.head, cut=True) if raw is None else parse_message(raw)
        if raw is not None:
            return
        described = parse_structure(fetched.structure)
        if described and (merged := _merge(described, self.root)):
            self.root = merged
        else:
            self._ask_for_whole()

    def header(self) -> bytes:
        """Bytes that open with the message's header block."""
        head = self._fetched.raw or self._fetched.head
        return head if self._fetched.raw is not None or has_whole_header(head) else self._section("HEADER") or head

    def body(self, part: Part) -> bytes | None:
        """The body as transferred. One that is too large to download is not missing, and gives None."""
        if part.body is not None:
            return bytes(part.body)
        body = self._section(part.part_id) if part.size <= MESSAGE_BYTES else None
        if body is not None and is_other_part(part, len(body)):
            self._ask_for_whole()
        return body

    def open(self, part: Part) -> list[Part]:
        """The part's children, those that the server cannot see included."""
        if is_wrapper(part) and self._unwrap_bytes_left > 0 and (data := self.body(part)):
            self._unwrap_bytes_left -= len(data)
            self._unwrapped += 1
            part.children = unwrap(part, decode(data, part.encoding), with_rtf=self._unwrapped <= RTF_WRAPPERS)
        return part.children

    def held(self, part: Part) -> bytes | memoryview | None:
        """The whole body as transferred, if it happens to be at hand."""
        return self._fetched.sections.get(part.part_id) if part.body is None or part.cut else part.body

    def inner_header(self, message: Part) -> bytes | None:
        """The header block of an attached message."""
        header = message.children[0].header
        return self._section(f"{message.part_id}.HEADER") if header is None else header

    def check_name(self, part: Part) -> None:
        """Servers drop or shorten a sloppily written file name; the part's own header still has it."""
        doubtful = not _EXTENSION.search(part.filename[-8:]) if part.filename else part.disposition == "attachment"
        if doubtful and part.header is None and part.body is None and not part.children:
            part.filename = describe(self._section(f"{part.part_id}.MIME") or b"", "").filename or part.filename

    def _ask_for_whole(self) -> None:
        if self._fetched.size <= MESSAGE_BYTES:
            self.missing.append("")

    def _section(self, name: str) -> bytes | None:
        if name not in self._fetched.sections:
            self.missing.append(name)
        return self._fetched.sections.get(name)


def is_other_part(asked: Part, size: int) -> bool:
    """Sizes may be estimates, but one that is far off shows that the server answered with another part."""
    return max(size, asked.size) > 1.5 * min(size, asked.size) + _SIZE_SLACK_BYTES


def _merge(described: Part, seen: Part) -> Part | None:
    """The server's tree, with our own reading of what lies in the head; None where the two disagree on its shape."""
    if seen.header is None:
        return described
    if seen.is_multipart != described.is_multipart or len(seen.children) > len(described.children) > 0:
        return None
    if not seen.cut:
        return seen if len(described.children) in (0, len(seen.children)) else None
    children = list(described.children)
    for index, (theirs, ours) in enumerate(zip(described.children, seen.children, strict=False)):
        if (child := _merge(theirs, ours)) is None:
            return None
        children[index] = child
    if len(children) > len(seen.children) == 0 and not seen.is_multipart:
        children = []
    return replace(
        seen,
        size=described.size,
        subject=described.subject or seen.subject,
        overflows=described.overflows,
        children=children,
        body=None,
        cut=False,
    )
