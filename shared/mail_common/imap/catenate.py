"""Storing a message without uploading what the server already has of it in another one (RFC 4469)."""

from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from ..mime.writing.chunks import Joined, MessageData, located
from .connection import Connection
from .folder_names import decode_name
from .folders import Folder
from .wire import Wire, join, wire


class Source(NamedTuple):
    """A message on the server, and the bytes that it gave for it."""

    folder: Folder
    validity: int
    uid: int
    raw: bytes


def catenation(connection: Connection, message: MessageData, source: Source) -> Wire | None:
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


def _url(source: Source) -> str:
    # A range of bytes (RFC 5092 §6), not a part's number: the server may take the message apart otherwise than we do.
    name = quote(decode_name(source.folder.wire_name), errors="replace")
    return f"/{name};UIDVALIDITY={source.validity}/;UID={source.uid}"
