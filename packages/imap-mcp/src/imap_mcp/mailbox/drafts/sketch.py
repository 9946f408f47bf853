"""A message less the bodies of its large files: all that reading its text needs, at a fraction of the memory.

Whatever may be such a body is replaced by a token. A token stays only if it then turns out to be the whole body of a
file that reading does not look into, so a wrong guess costs memory and changes nothing else.
"""

import secrets
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from ..._shared.mime.layout import Layout
from ..._shared.mime.message import Attachment
from ..._shared.mime.parts import Part, parse_message
from ..._shared.mime.wrapped import is_wrapper
from ..._shared.mime.writing.chunks import BLOCK_BYTES, Base64, Chunk, Joined, Lazy, decoded, located

_TOKEN_CHARS = 32


class _Body(NamedTuple):
    chunk: memoryview | Base64
    token: bytes


class Sketch:
    def __init__(self, chunks: Sequence[Chunk]) -> None:
        pieces = list(_bodies_apart(chunks))
        bodies = {each.token: each for each in pieces if isinstance(each, _Body)}
        parts = _unread_files(parse_message(_joined(pieces, bodies))) if bodies else ()
        self._left_out = {
            part.part_id: (body, part.encoding)
            for part in parts
            if part.size == _TOKEN_CHARS and (body := bodies.get(bytes(part.body or b"")))
        }
        self.raw = _joined(pieces, {body.token for body, _ in self._left_out.values()})

    def with_true_size(self, file: Attachment) -> Attachment:
        """For a file that was read from `raw`."""
        if file.part_id in self._left_out:
            (chunk, _), encoding = self._left_out[file.part_id]
            return file._replace(size=len(chunk.data if isinstance(chunk, Base64) else decoded(chunk, encoding)))
        inside = (body for part_id, (body, _) in self._left_out.items() if part_id.startswith(f"{file.part_id}."))
        return file._replace(size=file.size + sum(len(body.chunk) - _TOKEN_CHARS for body in inside))


def _joined(pieces: Sequence[Chunk | _Body], tokens: Container[bytes]) -> bytes:
    def shown(body: _Body) -> Chunk:
        return body.token if body.token in tokens else body.chunk

    return bytes(Joined(shown(each) if isinstance(each, _Body) else each for each in pieces))


def _bodies_apart(chunks: Sequence[Chunk]) -> Iterator[Chunk | _Body]:
    # The large views, by the message that they lie in: an earlier version, an original, or an attached one.
    views = {
        at: memoryview(each) for at, each in enumerate(chunks) if not isinstance(each, Lazy) and len(each) > BLOCK_BYTES
    }
    messages = {id(view.obj): view.obj for view in views.values() if isinstance(view.obj, bytes)}
    cuts = {key: _cuts(raw, [view for view in views.values() if view.obj is raw]) for key, raw in messages.items()}
    for at, chunk in enumerate(chunks):
        if at in views:
            yield from next(cuts[id(views[at].obj)])
        else:
            yield _body(chunk) if isinstance(chunk, Base64) and len(chunk) > BLOCK_BYTES else chunk


def _cuts(raw: bytes, views: Sequence[memoryview]) -> Iterator[list[Chunk | _Body]]:
    """Each of these views of `raw` in pieces, with the bodies of the large files within it set apart."""
    files = located((part.body or b"" for part in _unread_files(parse_message(raw))), raw)
    spans, whole = sorted((at, at + len(body)) for body, at in files if at is not None), memoryview(raw)
    for view, start in located(views, raw):
        assert start is not None
        end = start + len(view)
        pieces: list[Chunk | _Body] = []
        for first, last in spans:
            if start <= first and last <= end:
                pieces += whole[start:first], _body(whole[first:last])
                start = last
        yield [*pieces, whole[start:end]]


def _body(chunk: memoryview | Base64) -> _Body:
    return _Body(chunk, secrets.token_hex(_TOKEN_CHARS // 2).encode())


def _unread_files(root: Part) -> Iterator[Part]:
    """The files of which reading takes nothing but name, type and size, those of attached messages included."""
    layout = Layout(None)
    layout.add(root)
    calendars = {part.part_id for part in layout.calendars}
    for part in layout.files:
        if part.children:
            yield from _unread_files(part.children[0])
        elif not (part.part_id in calendars or _may_be_read(part)):
            yield part


def _may_be_read(part: Part) -> bool:
    if part.content_type.startswith("text/") and not (part.disposition == "attachment" and part.filename):
        return True
    return part.content_type.startswith(("message/", "text/rfc822-headers")) or is_wrapper(part)
