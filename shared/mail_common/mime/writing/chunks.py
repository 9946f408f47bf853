"""Large mail with one copy in memory: views of what is held anyway, and encodings that are made as they are read."""

import base64
import hashlib
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from ..transfer import decoded_blocks

#: A block holds whole lines of base64, which take 57 bytes each.
BLOCK_BYTES = 57 * 1024
_PROBE_BYTES = 500


class Lazy(ABC):
    """Bytes of a known length, made anew in blocks each time that they are read."""

    _length: int

    def __len__(self) -> int:
        return self._length

    @abstractmethod
    def __iter__(self) -> Iterator[bytes]: ...

    def __bytes__(self) -> bytes:
        buffer = io.BytesIO()  # Joining would hold all the blocks beside the result.
        buffer.writelines(self)
        return buffer.getvalue()


Chunk: TypeAlias = bytes | memoryview | Lazy


class Joined(Lazy):
    def __init__(self, chunks: Iterable[Chunk]) -> None:
        self.chunks = tuple(chunks)
        self._length = sum(map(len, self.chunks))

    def __iter__(self) -> Iterator[bytes]:
        return blocks(*self.chunks)


class MessageData(Joined):
    """A whole message. `header` is without the blank line that follows it."""

    def __init__(self, header: bytes, content: Iterable[Chunk]) -> None:
        super().__init__([header, b"\r\n", *content])
        self.header = header
        self.content = self.chunks[2:]


class Base64(Lazy):
    """`data` in lines of 76 characters, each ending in CRLF."""

    def __init__(self, data: Chunk) -> None:
        self.data = data
        self._length = 4 * ((len(data) + 2) // 3) + 2 * ((len(data) + 56) // 57)

    def __iter__(self) -> Iterator[bytes]:
        rest = b""
        for block in blocks(self.data):
            rest += block
            if whole := len(rest) - len(rest) % 57:
                yield base64.encodebytes(rest[:whole]).replace(b"\n", b"\r\n")
                rest = rest[whole:]
        if rest:
            yield base64.b64encode(rest) + b"\r\n"


class _Decoded(Lazy):
    def __init__(self, body: bytes | memoryview, encoding: str) -> None:
        self._body, self._encoding = body, encoding
        self._length = sum(map(len, self))

    def __iter__(self) -> Iterator[bytes]:
        return filter(None, decoded_blocks(self._body, self._encoding))


def decoded(body: bytes | memoryview, encoding: str) -> Chunk:
    """The bytes that `transfer.decode` gives, with no copy held."""
    return _Decoded(body, encoding) if encoding else body


def blocks(*chunks: Chunk) -> Iterator[bytes]:
    for chunk in chunks:
        if isinstance(chunk, Lazy):
            yield from chunk
        else:
            yield from (bytes(chunk[at : at + BLOCK_BYTES]) for at in range(0, len(chunk), BLOCK_BYTES))


def excerpt(chunk: Chunk, start: int, end: int) -> bytes:
    """What `bytes(chunk)[start:end]` would be."""
    found, at = [], 0
    for block in blocks(chunk):
        found.append(block[max(start - at, 0) : max(end - at, 0)])
        if (at := at + len(block)) >= end:
            break
    return b"".join(found)


def sha256_of(*chunks: Chunk) -> str:
    digest = hashlib.sha256()
    for block in blocks(*chunks):
        digest.update(block)
    return digest.hexdigest()


def located(chunks: Iterable[Chunk], raw: bytes) -> Iterator[tuple[Chunk, int | None]]:
    """Each chunk, and for a large view an offset at which `raw` has the same bytes, if it has them."""
    after = 0
    for chunk in chunks:
        at = -1
        if isinstance(chunk, memoryview) and len(chunk) > BLOCK_BYTES:
            at = raw.find(chunk[:_PROBE_BYTES], after)  # Views mostly come in their order, and this is far quicker.
            at = at if at >= 0 and raw.startswith(chunk, at) else raw.find(chunk)
            after = at + len(chunk) if at >= 0 else after
        yield chunk, None if at < 0 else at
