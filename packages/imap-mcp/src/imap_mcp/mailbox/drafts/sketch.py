"""A message less the bodies of its large files: all that reading its text needs, at a fraction of the memory."""

import secrets
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..._shared.mime.layout import Layout
from ..._shared.mime.parts import Part, parse_message
from ..._shared.mime.wrapped import is_wrapper
from ..._shared.mime.writing.chunks import BLOCK_BYTES, Base64, Chunk, Joined, decoded, located

_TOKEN_BYTES = 16


class Sketch(NamedTuple):
    raw: bytes
    #: Of the files that were left out, by part id.
    sizes: dict[str, int]


class _Body(NamedTuple):
    """What may be the body of a large file, and the token that stands in for it."""

    chunk: memoryview | Base64
    token: bytes


def sketch(chunks: Iterable[Chunk], stored: bytes = b"") -> Sketch:
    """`stored` is the message that the views among the chunks were taken from."""
    pieces = list(_bodies_apart(chunks, stored))
    bodies = {each.token: each.chunk for each in pieces if isinstance(each, _Body)}
    unread = {
        token: part
        for part in (_unread_files(_joined(pieces, bodies)) if bodies else ())
        if part.size == 2 * _TOKEN_BYTES and (token := bytes(part.body or b"")) in bodies
    }
    sizes = {part.part_id: _size(bodies[token], part) for token, part in unread.items()}
    return Sketch(_joined(pieces, unread), sizes)


def _joined(pieces: Iterable[Chunk | _Body], left_out: Iterable[bytes]) -> bytes:
    tokens = set(left_out)
    return bytes(
        Joined(
            (each.token if each.token in tokens else each.chunk) if isinstance(each, _Body) else each for each in pieces
        )
    )


def _bodies_apart(chunks: Iterable[Chunk], stored: bytes) -> Iterator[Chunk | _Body]:
    files = located((part.body or b"" for part in _unread_files(stored)), stored)
    spans = sorted((at, at + len(body)) for body, at in files if at is not None)
    for chunk, at in located(chunks, stored):
        if isinstance(chunk, Base64) and len(chunk) > BLOCK_BYTES:
            yield _body(chunk)
        elif at is None:
            yield chunk
        else:
            yield from _cut(memoryview(stored), at, at + len(chunk), spans)


def _cut(stored: memoryview, start: int, end: int, spans: list[tuple[int, int]]) -> Iterator[Chunk | _Body]:
    """The bytes from `start` to `end`, with each span that lies within them set apart."""
    for first, last in spans:
        if start <= first and last <= end:
            yield from (stored[start:first], _body(stored[first:last]))
            start = last
    yield stored[start:end]


def _body(chunk: memoryview | Base64) -> _Body:
    return _Body(chunk, secrets.token_hex(_TOKEN_BYTES).encode())


def _unread_files(raw: bytes) -> list[Part]:
    """The files of which reading the message takes nothing but name, type and size."""
    layout = Layout(None)
    layout.add(parse_message(raw))
    calendars = {part.part_id for part in layout.calendars}
    return [part for part in layout.files if not (part.part_id in calendars or _may_be_read(part))]


def _may_be_read(part: Part) -> bool:
    if part.content_type.startswith("text/") and not (part.disposition == "attachment" and part.filename):
        return True
    return part.content_type.startswith(("message/", "text/rfc822-headers")) or is_wrapper(part)


def _size(body: memoryview | Base64, part: Part) -> int:
    return len(body.data if isinstance(body, Base64) else decoded(body, part.encoding))
