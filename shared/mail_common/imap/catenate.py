"""Storing a message without uploading what the server already has of it in another one (RFC 4469)."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from ..mime.writing.chunks import Joined, MessageData, located
from .connection import Connection
from .folder_names import decode_name
from .folders import Folder
from .replies import items_of, number
from .view import View
from .wire import Wire, join, wire

_SAMPLE_BYTES = 200


class Original(NamedTuple):
    """A message on the server, and the bytes that it gave for it."""

    folder: Folder
    validity: int
    uid: int
    raw: bytes


class Verdict(Enum):
    WHOLE = auto()
    #: It has the header that we uploaded, but the server has put other bytes below it.
    SPOILT = auto()
    #: It is gone, or cannot be told from a message that another program stored under the same Message-ID.
    OTHER = auto()


def catenation(connection: Connection, message: MessageData, source: Original) -> Wire | None:
    """What APPEND takes in place of the message's literal. None if the server cannot do that, or it saves nothing."""
    # Without UIDPLUS, a result that turns out wrong could be neither found for certain nor removed.
    if not (connection.has("CATENATE") and connection.has("UIDPLUS")):
        return None
    places = list(located(message.chunks, source.raw))
    if all(at is None for _, at in places):
        return None
    parts = []
    for is_new, run in groupby(places, lambda place: place[1] is None):
        if is_new:
            parts.append(wire("TEXT {}", Joined(chunk for chunk, _ in run)))
        else:
            parts += [wire("URL {}", f"{_url(source)}/;PARTIAL={at}.{len(chunk)}") for chunk, at in run]
    return wire("CATENATE ({})", join(parts))


async def examine_copy(view: View, uid: int, message: MessageData, source: Original) -> Verdict:
    """Compares the size, the header and both ends of each copied range, in one round trip."""
    samples = [(0, message.header), *_range_ends(message, source)]
    wanted = [wire("RFC822.SIZE"), *(wire("BODY.PEEK[]<{}.{}>", at, len(sample)) for at, sample in samples)]
    replies = await view.read(*(command for item in wanted for command in view.fetching([uid], item)))
    # One by one, since `Replies.fetched` keeps only the last of a message's ranges.
    answers = [each for each in map(items_of, replies.data("FETCH")) if number(each.get("UID")) == uid]
    found = [each["BODY[]"] for each in answers if "BODY[]" in each]
    sizes = [number(each.get("RFC822.SIZE")) for each in answers]
    if len(message) in sizes and found == [sample for _, sample in samples]:
        return Verdict.WHOLE
    return Verdict.SPOILT if message.header in found else Verdict.OTHER


def _range_ends(message: MessageData, source: Original) -> Iterator[tuple[int, bytes]]:
    """Offsets in the new message, and the bytes that belong there."""
    start = 0
    for chunk, at in located(message.chunks, source.raw):
        if at is not None:
            for offset in (0, len(chunk) - _SAMPLE_BYTES):
                yield start + offset, source.raw[at + offset : at + offset + _SAMPLE_BYTES]
        start += len(chunk)


def _url(source: Original) -> str:
    # A range of bytes (RFC 5092 §6), not a part's number: the server may take the message apart otherwise than we do.
    name = quote(decode_name(source.folder.wire_name), errors="replace")
    return f"/{name};UIDVALIDITY={source.validity}/;UID={source.uid}"
