"""What `details` adds to a row: a snippet, the kind of mail and the names of its files."""

import asyncio
from typing import Any

from ..._shared.guard.budget import shorten
from ..._shared.guard.shapes import find_shapes
from ..._shared.imap.replies import Items
from ..._shared.imap.view import View
from ..._shared.imap.wire import wire
from ..._shared.limits import ROW_FIELD_CHARS, ROW_FILES
from ..._shared.mime.headers import Headers
from ..._shared.mime.message import Fetched, content_types, listed_files, preview_text
from ...reading.kinds import KIND_HEADERS, kind_of
from ...reading.quotes import snippet
from .summaries import Facts, as_bytes

_HEADERS = " ".join([*KIND_HEADERS, "Content-Type", "Content-Transfer-Encoding", "Content-Disposition"])
# The second size is for HTML that opens with pages of styles.
_PREVIEW_BYTES = (8192, 65_536)
_SNIPPET_CHARS = 110
# Tells the reader that the message goes on past its start.
_UNKNOWN_SIZE = 2**31


async def load_details(view: View, messages: dict[int, Facts]) -> None:
    """Set `details` on those of these messages that have none yet."""
    wanting = {uid: facts for uid, facts in messages.items() if facts.details is None}
    for size in _PREVIEW_BYTES:
        if wanting:
            items = wire(f"BODY.PEEK[HEADER.FIELDS ({_HEADERS})] BODY.PEEK[TEXT]<0.{size}>")
            wanting = await asyncio.to_thread(_take_in, wanting, await view.fetch(wanting, items), size)


def _take_in(messages: dict[int, Facts], fetched: dict[int, Items], size: int) -> dict[int, Facts]:
    """Returns those of which a longer start is needed."""
    wanting = {}
    for uid, items in fetched.items():
        header, start = as_bytes(items.get("BODY[HEADER.FIELDS]")), as_bytes(items.get("BODY[TEXT]"))
        details = _details(messages[uid], Headers(header), start, cut=len(start) >= size)
        if not details["snippet"] and len(start) >= size and size < _PREVIEW_BYTES[-1]:
            wanting[uid] = messages[uid]
        elif header or start:
            messages[uid].details = details
    return wanting


def _details(facts: Facts, headers: Headers, start: bytes, *, cut: bool) -> dict[str, Any]:
    head = headers.block + b"\r\n" + start
    text = preview_text(Fetched(head, _UNKNOWN_SIZE if cut else len(head), None))
    names = [shorten(each.filename, ROW_FIELD_CHARS) for each in listed_files(facts.structure)]
    more = [f"… {len(names) - ROW_FILES} more"] if len(names) > ROW_FILES else []
    return {
        "snippet": snippet(text, _SNIPPET_CHARS),
        "kind": kind_of(headers, content_types(facts.structure)),
        "attachments": names[:ROW_FILES] + more or None,
        "suspicious": find_shapes(text, *names),
    }
