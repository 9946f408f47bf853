"""A search for words in one folder, whose newest hits are fetched in the same round trip where the server can.

No capability tells whether a server keeps to the newest hits. That is learnt where all hits would do no harm.
"""

from ..._shared.imap.view import View
from ..._shared.imap.wire import Wire, wire
from ..memory import Memory
from ..messages.summaries import Summary, remembered, summary_items, summary_of
from .commands import search_and_fetch
from .matches import Matches
from .query import Query

_HARMLESS_MESSAGES = 1500
# Fetching this many costs less than a round trip. It saves one where mail of one second lies across the page's end.
_FEW_MESSAGES = 150


class Eager(Matches):
    def __init__(self, view: View, memory: Memory, query: Query) -> None:
        super().__init__(view, memory, query)
        #: How many hits are fetched along with a search.
        self._ahead = 0

    async def start(self, count: int) -> None:
        memory, messages = self._memory, self._memory.extent(self.view).messages
        if all(map(self.view.connection.has, ("SORT", "ESORT", "SEARCHRES"))):
            if memory.fetches_newest is None and messages > _HARMLESS_MESSAGES:
                await self._search_and_fetch(wire("1:2"), 1)
            if memory.fetches_newest or (memory.fetches_newest is None and 0 < messages <= _HARMLESS_MESSAGES):
                self._ahead = max(count, _FEW_MESSAGES) if messages <= _FEW_MESSAGES else count
        await super().start(count)

    async def _ask(self, criteria: Wire) -> list[int]:
        if not self._ahead or self._below:
            return await super()._ask(criteria)
        return await self._search_and_fetch(criteria, self._ahead)

    async def _search_and_fetch(self, criteria: Wire, newest: int) -> list[int]:
        uids, fetched = await search_and_fetch(self.view, criteria, summary_items(self.view), newest)
        summaries = [each for uid, items in (fetched or {}).items() if (each := summary_of(self.view, uid, items))]
        if fetched is None or (summaries and len(uids) > newest):
            self._memory.fetches_newest = 0 < len(summaries) <= newest
        self._loaded.update((each.place.uid, remembered(self._memory, each)) for each in summaries if _is_sound(each))
        return uids


def _is_sound(summary: Summary) -> bool:
    """Whatever came incomplete or garbled is fetched again, by the way that mends it."""
    return bool(summary.facts.structure and summary.facts.headers.block)
