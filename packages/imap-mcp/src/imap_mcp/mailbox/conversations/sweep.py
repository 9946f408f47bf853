"""Searching many folders and fetching their hits, each step in one round trip."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from functools import partial
from typing import TypeVar

from ..._shared.errors import MailError
from ..._shared.imap.connection import Connection
from ..._shared.imap.folders import Folder
from ..._shared.imap.view import View, kept_open
from ..._shared.imap.wire import Wire, join, wire
from ..memory import Memory
from ..messages.summaries import Summary, fetch_summaries, is_refusal
from ..search.commands import alternatives_of, indexes_late, unindexed
from ..search.recall import day_keys, search_headers
from ..search.scope import in_each, in_portions, unopened_note

T = TypeVar("T")
#: Lowest UID first.
Hits = dict[Folder, list[int]]

_INLINE_MESSAGES = 200


class Sweep:
    def __init__(
        self, connection: Connection, memory: Memory, folders: Iterable[Folder], opened: View | None = None
    ) -> None:
        """`opened` is a view that this call has used already."""
        self.connection, self.memory = connection, memory
        self.views = {each: opened if opened and opened.folder == each else View(connection, each) for each in folders}
        self._refused: set[Folder] = set()
        self._withheld = 0

    @property
    def note(self) -> str:
        withheld = f"The server would not hand over {self._withheld} of the messages." if self._withheld else ""
        return f"{unopened_note(len(self._refused))} {withheld}".strip()

    async def search(self, job: Callable[[View], Awaitable[list[int]]]) -> Hits:
        """What `job` finds in each folder. One that is seen to be empty is not asked again."""
        found = await self._in_each(self.views, job)
        for folder, uids in found.items():
            if not uids and not self.views[folder].exists:
                del self.views[folder]
        return {folder: found[folder] for folder in self.views if found.get(folder)}

    async def holding(self, keys: list[Wire], within: Mapping[Folder, Wire] | None = None) -> Hits:
        """The messages that match any of these keys for headers, those flagged \\Deleted too.

        `within` narrows some folders by UID.
        """
        return await ascii_if_refused(keys, partial(self._holding, within or {}))

    async def unindexed(self, since: float | None = None) -> Hits:
        """After a search for words, the mail that it may have missed."""
        if not indexes_late(self.connection):
            return {}
        return await self.search(lambda view: unindexed(view, join([*day_keys(since, None), wire("UNDELETED")])))

    async def read(self, hits: Hits, headers: Iterable[str], make: Callable[[Summary], T]) -> AsyncIterator[list[T]]:
        """What `make` makes of each message that is still there and not flagged \\Deleted, a portion at a time."""
        names = list(dict.fromkeys(headers))
        for portion in in_portions(hits):
            yield await self._read(portion, names, make)

    async def _holding(self, within: Mapping[Folder, Wire], keys: list[Wire]) -> Hits:
        alternatives = alternatives_of(self.connection, keys)

        def search(view: View) -> Awaitable[list[int]]:
            part = within.get(view.folder)
            narrowed = [join([part, each]) for each in alternatives] if part else alternatives
            return search_headers(view, self.memory, narrowed)

        return await self.search(search)

    async def _read(self, hits: Hits, headers: list[str], make: Callable[[Summary], T]) -> list[T]:
        fetched = await self._in_each(hits, lambda view: fetch_summaries(view, hits[view.folder], headers))
        summaries = [each for folder in hits for each in fetched.get(folder, {}).values() if not each.deleted]
        served = [each for each in summaries if not each.facts.withheld]
        self._withheld += len(summaries) - len(served)
        made = map(make, served)
        return list(made) if len(served) < _INLINE_MESSAGES else await asyncio.to_thread(list, made)

    async def _in_each(self, folders: Iterable[Folder], job: Callable[[View], Awaitable[T]]) -> dict[Folder, T]:
        """A folder that cannot be opened is noted, and not asked again."""

        async def run(folder: Folder) -> tuple[Folder, T]:
            return folder, await job(self.views[folder])

        outcomes, refusals = await in_each(sorted(filter(self.views.__contains__, folders), key=self._turn), run)
        for refusal in refusals:
            self._refused.add(refusal.folder)
            self.views.pop(refusal.folder, None)
        return dict(outcomes)

    def _turn(self, folder: Folder) -> tuple[bool, int]:
        """Opening a large folder is dear: the open one goes first, and the largest last, so that it stays open."""
        view, kept = self.views[folder], kept_open(self.connection)
        is_open = view is self.connection.opened or (kept is not None and kept.folder == folder)
        return not is_open, self.memory.extent(view).messages


async def ascii_if_refused(keys: list[Wire], search: Callable[[list[Wire]], Awaitable[Hits]]) -> Hits:
    """What `search` finds for any of the keys. A server that claims to know UTF-8 may still refuse it."""
    plain = [each for each in keys if each.is_ascii]
    try:
        return await search(keys)
    except MailError as error:
        if not is_refusal(error) or plain == keys:
            raise
    return await search(plain) if plain else {}


def size_of(hits: Hits) -> int:
    return sum(map(len, hits.values()))


def merged(*several: Hits) -> Hits:
    folders = dict.fromkeys(folder for hits in several for folder in hits)
    return {folder: sorted({uid for hits in several for uid in hits.get(folder, ())}) for folder in folders}


def latest(hits: Hits, most: int) -> Hits:
    """At most so many, each folder's highest UIDs. What small folders leave of their share goes to the large ones."""
    shares = {}
    for done, folder in enumerate(sorted(hits, key=lambda folder: len(hits[folder]))):
        shares[folder] = min(len(hits[folder]), most // (len(hits) - done))
        most -= shares[folder]
    return {folder: uids[-shares[folder] :] for folder, uids in hits.items() if shares[folder]}
