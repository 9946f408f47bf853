"""Sparing a server the scan of a whole folder, by remembering where the hits of a search lie.

Headers and dates never change, and new mail gets higher UIDs. So all that matches such criteria is among their earlier
hits or above the UIDNEXT of that time. Only those UIDs are remembered: every answer still comes from the server.
"""

from collections.abc import Awaitable, Callable, Hashable
from functools import partial
from typing import NamedTuple

from ..._shared.imap.dates import DAY, search_day
from ..._shared.imap.uids import covering_set
from ..._shared.imap.view import View
from ..._shared.imap.wire import Wire, join, wire
from ..memory import Memory
from .commands import indexes_late, search, search_any, share_bytes

#: From this many messages on, a scan of a folder costs a server more than a round trip.
LARGE_FOLDER = 5000
# Messages, once for each command. A smaller search is quickly made again.
_SMALLEST_REMEMBERED = 500
# The latest UIDs are always searched again, in case an index had not taken them in.
_UNSETTLED_UIDS = 200
# Searches from any day of such a period share what is remembered.
_PERIOD = 32 * DAY


class KnownHits(NamedTuple):
    validity: int
    #: A set of UIDs outside which nothing matches.
    within: Wire


async def search_headers(view: View, memory: Memory, alternatives: list[Wire]) -> list[int]:
    """As `search_any`, for criteria that ask for nothing but headers and UIDs."""
    name = view.folder, hash(tuple(alternatives))
    if known := memory.hits.get(name):
        uids = await search_any(view, [wire("UID {} {}", known.within, each) for each in alternatives])
        if view.validity == known.validity:
            return uids
    uids = await search_any(view, alternatives)
    dear = view.exists * len(alternatives) >= _SMALLEST_REMEMBERED
    if dear and not indexes_late(view.connection):
        _remember(view, memory, name, uids)
    return uids


async def search_between(
    view: View,
    memory: Memory,
    since: float | None,
    before: float | None,
    criteria: Wire,
    ask: Callable[[Wire], Awaitable[list[int]]] | None = None,
) -> list[int]:
    """What matches and was received between these times, give or take days. `ask` takes the place of `search`."""
    ask = ask or partial(search, view)
    keys = join([*day_keys(since, before), criteria])
    moment = before if since is None else since
    if moment is None or moment <= DAY:
        return await ask(keys)
    period = search_day((moment - DAY) // _PERIOD * _PERIOD)
    name = view.folder, hash(period)
    if since is not None and name not in memory.hits and memory.extent(view).messages >= LARGE_FOLDER:
        _remember(view, memory, name, await search(view, wire("SINCE {}", period)))
    if known := memory.hits.get(name):
        # What lies outside the period's mail and all later mail is older, so its date need not be looked at.
        older = wire("OR NOT UID {} {} {}", known.within, join(day_keys(None, before)), criteria)
        uids = await ask(older if since is None else wire("UID {} {}", known.within, keys))
        if view.validity == known.validity:
            return uids
        memory.hits.pop(name, None)
    return await ask(keys)


def day_keys(since: float | None, before: float | None) -> list[Wire]:
    """With margins, since a server compares whole days in a zone of its own."""
    keys = [wire("SINCE {}", search_day(since - DAY))] if since is not None and since > DAY else []
    return keys + ([] if before is None else [wire("BEFORE {}", search_day(before + 2 * DAY))])


def _remember(view: View, memory: Memory, name: Hashable, uids: list[int]) -> None:
    if view.uid_next:
        settled = max(view.uid_next - _UNSETTLED_UIDS, 1)
        memory.hits[name] = KnownHits(view.validity, covering_set(uids, settled, share_bytes(view.connection)))
