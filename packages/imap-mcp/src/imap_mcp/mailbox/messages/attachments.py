"""One part of a message, opened as text or as a picture, and remembered while it is being paged through."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from typing import NamedTuple

from ..._shared.guard.cleaning import clean
from ..._shared.guard.shapes import find_shapes
from ..._shared.imap.connection import Connection
from ..._shared.imap.wire import wire
from ..._shared.mime.charset import to_text
from ..._shared.mime.message import File
from ..._shared.mime.words import decode_words
from ...reading.documents import Document, open_document
from ..account import Account
from ..memory import Place
from .download import message_not_found
from .files import HEADERS, PARTS, use_file


class Opened(NamedTuple):
    filename: str
    #: With its text cleaned, so that offsets count what is shown.
    document: Document
    suspicious: list[str]


class _Kept(NamedTuple):
    """The text is kept apart as UTF-8: in a string, one emoji makes every character take four bytes."""

    opened: Opened
    text: bytes


async def open_part(account: Account, mailbox: str | None, uid: int, part_id: str, page: int = 0) -> Opened:
    """`page` counts from 0 and picks the picture. What takes several calls to read is remembered."""
    if not page and (opened := await account.read(partial(_recall, account, mailbox, uid, part_id))):
        return opened

    async def opening(file: File, rest: AsyncIterator[bytes] | None) -> Opened:
        if part_id in (HEADERS, PARTS):
            document = Document(file.content_type, to_text(file.data, file.charset))
        else:
            document = await open_document(
                file.data, file.filename, file.content_type, file.charset, page=page, rest=rest
            )
        return await asyncio.to_thread(_checked, file.filename, document, encoded=part_id == HEADERS)

    place, opened = await use_file(account, mailbox, uid, part_id, opening, to_open=True)
    document = opened.document
    if not page and (len(document.text) > account.settings.max_result_bytes // 4 or any(document.pictures)):
        account.validities.handing_out({place.folder: place.validity})
        kept = _Kept(opened._replace(document=document._replace(text="")), document.text.encode())
        account.memory.keep_text((place, part_id), kept, len(kept.text) + len(document.image or b"") + 1000)
    return opened


async def _recall(
    account: Account, mailbox: str | None, uid: int, part_id: str, connection: Connection
) -> Opened | None:
    view = await account.view(connection, mailbox)
    place = Place(view.folder, view.expected or 0, uid)
    kept: _Kept | None = account.memory.text((place, part_id))
    if kept is None:
        return None
    if not await view.fetch([uid], wire("FLAGS")):
        raise message_not_found()
    return kept.opened._replace(document=kept.opened.document._replace(text=kept.text.decode()))


def _checked(filename: str, document: Document, *, encoded: bool) -> Opened:
    shapes = find_shapes(filename, decode_words(document.text) if encoded else document.text, document.hidden)
    return Opened(filename, document._replace(text=clean(document.text), hidden=document.hidden.strip()[:1]), shapes)
