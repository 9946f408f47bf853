"""SEARCH and SORT, in the best form that a server offers."""

from collections.abc import Iterable

from ..._shared.imap.connection import Connection
from ..._shared.imap.replies import Items, Replies, number
from ..._shared.imap.view import View
from ..._shared.imap.wire import Wire, any_of, wire
from ..._shared.limits import UNINDEXED_MESSAGES

_UNICODE = ("I18NLEVEL=1", "I18NLEVEL=2", "UTF8=ACCEPT", "IMAP4REV2", "X-GM-EXT-1")
_SHARE_BYTES = 3500
# What `any_of` and a literal's length add to a key.
_KEY_SYNTAX_BYTES = 10


async def search(view: View, criteria: Wire, *, by_arrival: bool = False) -> list[int]:
    """The UIDs that match, lowest first, or with `by_arrival`, which needs SORT, oldest first."""
    replies = (await view.read(_command(view, criteria, by_arrival))).require("search the folder")
    uids = replies.found()
    while (lowest := _stopped_at(replies)) and lowest > 1:
        rest = wire("UID 1:{} {}", lowest - 1, criteria)
        replies = (await view.read(_command(view, rest, False))).require("search the folder")
        uids += replies.found()
        if (_stopped_at(replies) or 0) >= lowest:
            break
    return uids if by_arrival else sorted(set(uids))


async def search_any(view: View, alternatives: list[Wire]) -> list[int]:
    """The UIDs that match any of these, lowest first. Each is a command, and all take one round trip."""
    if len(alternatives) > 1:
        replies = await view.read(*(_command(view, each, False) for each in alternatives))
        if not _stopped_at(replies.require("search the folder")):
            return sorted(set(replies.found()))
    return sorted({uid for each in alternatives for uid in await search(view, each)})


async def search_and_fetch(
    view: View, criteria: Wire, items: Wire, newest: int
) -> tuple[list[int], dict[int, Items] | None]:
    """The UIDs that match, oldest first, and in the same round trip the `items` of the newest, or None if refused.

    It needs ESORT and SEARCHRES. `$` is what the command before has saved (RFC 5182); of a PARTIAL result some servers
    save that part (RFC 9394), and some every hit.
    """
    replies = await view.read(
        _command(view, criteria, True, "SAVE ALL"),
        wire("UID SORT RETURN (SAVE PARTIAL 1:{}) (REVERSE ARRIVAL) US-ASCII $", newest),
        wire("UID FETCH $ (UID {})", items),
    )
    if not replies.done[0].ok:
        return await search(view, criteria, by_arrival=True), {}
    return replies.found(), None if not replies.done[1].ok else replies.fetched() if replies.done[2].ok else {}


async def unindexed(view: View, criteria: Wire) -> list[int]:
    """Of a folder just searched, the latest arrivals that the provider's search for words may not know yet."""
    if not (indexes_late(view.connection) and view.exists):
        return []
    return await search(view, wire("{}:* {}", max(view.exists - UNINDEXED_MESSAGES + 1, 1), criteria))


def indexes_late(connection: Connection) -> bool:
    provider = connection.endpoint.provider
    return bool(provider and provider.indexes_late)


def searches_unicode(connection: Connection) -> bool:
    return any(map(connection.has, _UNICODE))


def searches_unicode_at_once(connection: Connection) -> bool:
    """Elsewhere such a term may be refused, or costs a round trip in each folder."""
    return searches_unicode(connection) and any(map(connection.has, ("LITERAL+", "LITERAL-")))


def share_bytes(connection: Connection) -> int:
    """The room for a search's keys, and as much for its UIDs, within the length of one command."""
    provider = connection.endpoint.provider
    return provider.command_bytes * 2 // 5 if provider and provider.command_bytes else _SHARE_BYTES


def alternatives_of(connection: Connection, keys: Iterable[Wire]) -> list[Wire]:
    """A search for any of the keys, cut into as many commands as it takes."""
    groups: list[list[Wire]] = []
    room = 0
    for key in keys:
        size = sum(map(len, key.parts)) + _KEY_SYNTAX_BYTES
        if size > room:
            groups.append([])
            room = share_bytes(connection)
        groups[-1].append(key)
        room -= size
    return list(map(any_of, groups))


def _command(view: View, criteria: Wire, by_arrival: bool, options: str = "ALL") -> Wire:
    has = view.connection.has
    if by_arrival:
        ranges = f"RETURN ({options}) " if has("ESORT") else ""
        return wire(f"UID SORT {ranges}(ARRIVAL) {'US-ASCII' if criteria.is_ascii else 'UTF-8'} " + "{}", criteria)
    # Microsoft's server refuses the charset even where every term is ASCII.
    start = (f"RETURN ({options}) " if has("ESEARCH") else "") + ("" if criteria.is_ascii else "CHARSET UTF-8 ")
    return wire("UID SEARCH " + start + "{}", criteria)


def _stopped_at(replies: Replies) -> int | None:
    """The lowest UID that a server with a limit got to (RFC 9738)."""
    lowest = (number(word) for text in replies.codes("MESSAGELIMIT") for word in text.split()[1:2])
    return next(filter(None, lowest), None)
