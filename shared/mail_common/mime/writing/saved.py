"""A saved message taken apart for writing: its header fields, its own text and its own files, none of them altered."""

import re
from functools import cached_property

from ..body import Body
from ..fetched import Fetched, Source
from ..files import name_of
from ..headers import Headers
from ..layout import Layout
from ..parts import Part
from ..text import LABELLED_BYTES, charset_of
from .chunks import decoded, excerpt
from .entities import with_crlf
from .fields import join_fields, split_fields
from .files import Attachment

_BINARY_PART = re.compile(rb"\ncontent-transfer-encoding:[ \t]*binary", re.IGNORECASE)


class Saved:
    """Line ends are mended first, so that what is read here is what a recipient's program reads."""

    def __init__(self, raw: bytes) -> None:
        #: Line ends in a binary part are data: such a message is left as it is, and SMTP cannot carry it.
        self.is_binary = b"\0" in raw and _BINARY_PART.search(raw) is not None
        self._source = Source(Fetched.whole(raw if self.is_binary else with_crlf(raw)))
        self.root = self._source.root
        block = with_crlf((self.root.header or b"").removeprefix(b"\xef\xbb\xbf"))
        self.fields = tuple(split_fields(block.removesuffix(b"\r\n") + b"\r\n"))
        self.headers = Headers(join_fields(self.fields))
        self.content = self.root.body or memoryview(b"")
        layout = Layout(None)  # Without a source, an attached message stays one file.
        self._blocks = layout.add(self.root)
        self.files = layout.files

    @property
    def ends_after_its_parts(self) -> bool:
        """Whether it is certain that its last bytes belong to no part."""
        last = self.root.children[-1].body if self.root.is_multipart and self.root.children else None
        return self.content[-len(last) :] != last if last else False

    @cached_property
    def _body(self) -> Body:
        body = Body(self._source)
        body.render(self._blocks)
        return body

    @property
    def plain(self) -> str:
        return "\n".join(self._body.plain).removesuffix("\n")

    @property
    def html(self) -> str | None:
        return "\n".join(self._body.html).removesuffix("\n") or None

    @property
    def diverges(self) -> bool:
        return self._body.diverges


def as_file(part: Part) -> Attachment:
    data = decoded(part.body or b"", part.encoding)
    return Attachment(name_of(part), part.content_type, data, charset_of(part, excerpt(data, 0, LABELLED_BYTES)))
