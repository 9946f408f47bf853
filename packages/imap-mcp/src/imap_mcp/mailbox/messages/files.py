"""One part of a message, downloaded alone and handed to whatever uses it. A large one is passed on as it arrives."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, suppress
from functools import partial
from typing import NamedTuple, TypeVar

from ..._shared import limits
from ..._shared.imap.connection import Connection, ConnectionLost
from ..._shared.imap.view import View
from ..._shared.imap.wire import section
from ..._shared.mime.fetched import Source, is_other_part
from ..._shared.mime.files import name_of
from ..._shared.mime.headers import Headers
from ..._shared.mime.message import Fetched, File, extract, listed_files, read, sections_for_part
from ..._shared.mime.parts import Part
from ..._shared.mime.text import charset_of
from ..._shared.mime.transfer import Decoder
from ...reading.documents import refusals
from ..account import Account
from ..memory import Place
from .download import download_one, message_not_found, off_loop, stream_section, whole_message

T = TypeVar("T")
#: Takes a file whose `data` may be only its start, and the rest. It is called anew if the download fails on the way.
Use = Callable[[File, AsyncIterator[bytes] | None], Awaitable[T]]

HEADERS, WHOLE, PARTS = "headers", "eml", "parts"

_STREAMED_BYTES = 100_000
# Enough to tell a file's format and character set.
_START_BYTES = 8192


class _Found(NamedTuple):
    place: Place
    #: A part is yet to be downloaded.
    content: File | Part


class _OtherPart(Exception):
    """What came is so far from the size that was described that the server may have answered with another part."""


async def use_file(
    account: Account, mailbox: str | None, uid: int, part_id: str, use: Use[T], *, to_open: bool = False
) -> tuple[Place, T]:
    async def find(connection: Connection, *, may_stream: bool = True) -> _Found:
        view = await account.view(connection, mailbox)
        content = await _content(view, uid, part_id, to_open=to_open, may_stream=may_stream)
        return _Found(Place(view.folder, view.validity, uid), content)

    place, content = await account.read(find)
    if isinstance(content, Part):
        with suppress(_OtherPart):
            async with account.pool.long_jobs:
                with suppress(ConnectionLost):
                    return place, await _stream(account, place, content, use, fresh=False)
                return place, await _stream(account, place, content, use, fresh=True)
        place, content = await account.read(partial(find, may_stream=False))
    assert isinstance(content, File)
    return place, await use(content, None)


async def _stream(account: Account, place: Place, part: Part, use: Use[T], *, fresh: bool) -> T:
    async with aclosing(_decoded(account, place, part, fresh)) as portions:
        start = b""
        async for portion in portions:
            if len(start := start + portion) >= _START_BYTES:
                break
        return await use(File(name_of(part), part.content_type, charset_of(part, start), start), portions)


async def _decoded(account: Account, place: Place, part: Part, fresh: bool) -> AsyncGenerator[bytes]:
    """Holds a connection only until the last portion: opening a document can take many seconds more."""
    decoder, size = Decoder(part.encoding), 0
    async with account.pool.lease(fresh=fresh) as connection:
        view = View.under(connection, place.folder, place.validity, uids=[place.uid])
        async with aclosing(stream_section(view, place.uid, part.part_id)) as portions:
            async for portion in portions:
                size += len(portion)
                yield decoder.feed(portion)
    if part.part_id and is_other_part(part, size):
        raise _OtherPart
    yield decoder.finish()


async def _content(view: View, uid: int, part_id: str, *, to_open: bool, may_stream: bool) -> File | Part:
    if part_id == HEADERS:
        return await _header_block(view, uid)
    if part_id == WHOLE:
        return _whole((await download_one(view, uid, lambda _: [])).fetched)
    if part_id == PARTS:
        found = await download_one(view, uid)
        return await off_loop({uid: found}, lambda: _list_of_parts(found.fetched))

    def needs(fetched: Fetched) -> list[str]:
        if to_open:
            _check_size(fetched, part_id)
        names = sections_for_part(fetched, part_id)
        streamed = may_stream and part_id in names and _large_part(fetched, part_id)
        return [name for name in names if not (streamed and name == part_id)]

    def take(fetched: Fetched) -> File | Part:
        return (may_stream and _large_part(fetched, part_id)) or extract(fetched, part_id)

    found = await download_one(view, uid, needs)
    return await off_loop({uid: found}, partial(take, found.fetched))


def _large_part(fetched: Fetched, part_id: str) -> Part | None:
    """The part, if it is not at hand, is worth streaming, and is one that the server can give alone."""
    if fetched.raw is not None or part_id in fetched.sections:
        return None
    source = Source(fetched)
    part = next((each for each in source.root.walk() if each.part_id == part_id and not each.is_multipart), None)
    if part is None or part.body is not None or part.size < _STREAMED_BYTES:
        return None
    source.check_name(part)
    return part


def _check_size(fetched: Fetched, part_id: str) -> None:
    """What is plainly too large to open is refused before it is downloaded. The server's sizes are estimates."""
    sizes = (each.size for each in listed_files(fetched.structure) if each.part_id == part_id)
    if next(sizes, 0) > limits.DOCUMENT_BYTES * 1.1:
        raise refusals.too_many_bytes()


async def _header_block(view: View, uid: int) -> File:
    header = (await view.fetch([uid], section("HEADER"))).get(uid, {}).get("BODY[HEADER]")
    if not isinstance(header, bytes):
        raise message_not_found()
    return File("headers.txt", "text/rfc822-headers", None, Headers(header).block)


def _whole(fetched: Fetched) -> File | Part:
    subject = Headers(fetched.head).text("Subject").replace("/", "_").replace("\\", "_")
    message = Part("", "message/rfc822", subject=subject)
    return message if whole_message(fetched) else File(name_of(message), message.content_type, None, fetched.head)


def _list_of_parts(fetched: Fetched) -> File:
    """The name comes last and on one line, so that it cannot pass for another column or row."""
    rows = (
        f"{each.part_id} | {each.size} | {each.content_type} | {each.filename}" for each in read(fetched).attachments
    )
    lines = ["part_id | size | content_type | filename", *(" ".join(row.splitlines()) for row in rows)]
    return File("parts.txt", "text/plain", "utf-8", "\n".join(lines).encode(errors="replace"))
