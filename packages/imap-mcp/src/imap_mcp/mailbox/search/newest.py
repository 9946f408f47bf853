"""A folder's first pages in one round trip each, from the order that was seen last time.

Dates never change and new mail gets higher UIDs. So the order remembered, less what is gone, plus what lies above the
UIDNEXT remembered, is the order now. Messages flagged \\Deleted stay in it, because the flag can be taken back.
"""

from typing import NamedTuple

from ..._shared.imap.view import View
from ..._shared.imap.wire import Wire, wire
from ..memory import Memory
from ..messages.summaries import load_summaries
from .matches import SPARE_DATES, Candidate, Key, Matches
from .query import Query

_ARRIVALS = 100
_REMEMBERED = 2 * SPARE_DATES


class Order(NamedTuple):
    """A folder's newest messages, with none left out in between."""

    validity: int
    uid_next: int
    candidates: list[Candidate]
    #: The folder holds no others.
    complete: bool

    def reaches(self, key: Key) -> bool:
        return self.complete or key >= self.candidates[-1].key


class Newest(Matches):
    def __init__(self, view: View, memory: Memory, below: Key | None) -> None:
        super().__init__(view, memory, Query(), below)
        #: Set while what the server is asked for can lengthen it.
        self._order: Order | None = None
        #: Where what was recalled ends, if the folder goes on and has not been searched.
        self._recalled_to: Key | None = None
        self._searched = False

    async def start(self, count: int) -> None:
        order = self._memory.newest.get(self.view.folder)
        if order and (self._cursor is None or order.reaches(self._cursor)) and await self._recall(order, count):
            return
        await self._search()
        if self._cursor is None:
            self._order = Order(self.view.validity, self.view.uid_next or 0, [], complete=False)

    async def fill(self, count: int) -> None:
        if self._recalled_to and len(self.ready) < count:
            self._below, self._recalled_to = self._recalled_to, None
            await self._search()
        await super().fill(count)
        if self._order and self._searched:
            self._lengthen(self._order)

    def _criteria(self) -> Wire:
        return wire("ALL")

    def _spare_dates(self) -> int:
        return SPARE_DATES if self._order else super()._spare_dates()

    async def _search(self) -> None:
        self._searched = True
        await super()._search()

    async def _recall(self, order: Order, count: int) -> bool:
        arrivals = range(order.uid_next, order.uid_next + _ARRIVALS)
        page = [each.uid for each in self._under_cursor(order.candidates)[:count]]
        summaries, _ = await load_summaries(self.view, self._memory, page, validity=order.validity, arrivals=arrivals)
        uid_next = self.view.uid_next or 0
        if self.view.validity != order.validity or not order.uid_next <= uid_next <= arrivals.stop:
            self._memory.newest.pop(self.view.folder, None)
            return False
        self._loaded.update(summaries)
        asked = {*page, *summaries}
        kept = [each for each in order.candidates if each.uid not in asked]
        found = (Candidate(self.key(uid, each.facts.received, None), uid) for uid, each in summaries.items())
        # An arrival that is older than all that is remembered has an unknown place among the rest.
        candidates = sorted([*kept, *(each for each in found if order.reaches(each.key))], reverse=True)
        self._remember(order._replace(uid_next=uid_next, candidates=candidates))
        self.ready = self._under_cursor(candidates)
        self._recalled_to = None if order.complete else order.candidates[-1].key
        return True

    def _lengthen(self, order: Order) -> None:
        complete = not self.undated and not self._unplaced
        # The server sorts a message whose date we cannot read where its key would not put it.
        if self.ready != sorted(self.ready, reverse=True) or (not complete and self.ready[-1].key.received == 0):
            self._order = None
            return
        further = [each for each in self.ready if not order.candidates or each < order.candidates[-1]]
        self._remember(order._replace(candidates=order.candidates + further, complete=complete))

    def _under_cursor(self, candidates: list[Candidate]) -> list[Candidate]:
        return [each for each in candidates if each.key < self._cursor] if self._cursor else candidates.copy()

    def _remember(self, order: Order) -> None:
        self._order = order
        if len(order.candidates) > _REMEMBERED:
            self._order, order = None, order._replace(candidates=order.candidates[:_REMEMBERED], complete=False)
        if order.uid_next and (order.candidates or order.complete):
            self._memory.newest[self.view.folder] = order
