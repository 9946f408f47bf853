"""A search for words in a large folder, newest mail first, that stops once its page is full.

A server's time grows with the UIDs that it is asked to search. Each step names a UID and the newest message below it.
Dates never change and new mail gets higher UIDs, so a step holds for good: a hit above its UID that is newer than its
ceiling has its place, whatever lies below.
"""

from typing import NamedTuple

from ..._shared.imap.dates import parse_received
from ..._shared.imap.uids import format_uids
from ..._shared.imap.view import View
from ..._shared.imap.wire import Wire, wire
from ..memory import Memory
from .commands import indexes_late, search
from .eager import Eager
from .matches import Key
from .query import Query

# Searching this many takes a server about as long as two round trips.
_FIRST_STEP = 16_000
_MARGIN = 1.5


class Step(NamedTuple):
    uid: int
    messages_above: int
    ceiling: Key


class Stepwise(Eager):
    def __init__(self, view: View, memory: Memory, query: Query) -> None:
        super().__init__(view, memory, query)
        #: The search has got to the first of these; with none, it has covered the folder.
        self._steps: list[Step] = []
        self._last_placed: Key | None = None

    @staticmethod
    def pays_off(view: View, memory: Memory, query: Query) -> bool:
        searchable = view.connection.has("SORT") and not indexes_late(view.connection)
        return searchable and query.is_ascii and memory.extent(view).messages > _FIRST_STEP * _MARGIN

    async def start(self, count: int) -> None:
        validity, self._steps = self._memory.steps.get(self.view.folder) or await self._learn_steps()
        await super().start(count)
        if self.view.validity != validity:
            self._memory.steps.pop(self.view.folder, None)
            self._steps = []
            await super().start(count)
        while self._steps and len(self.undated) < count:
            await self._go_lower(count)

    async def fill(self, count: int) -> None:
        await super().fill(count)
        if not self._steps:
            return
        placed = [each for each in self.ready if each.key > self._steps[0].ceiling]
        self._last_placed = placed[-1].key if placed else self._last_placed
        if len(placed) < count:
            self.ready, self._steps, self._below = placed, [], self._last_placed
            await super().start(count)
            await super().fill(count)

    def _criteria(self) -> Wire:
        return wire("UID {}:* {}", self._steps[0].uid, super()._criteria()) if self._steps else super()._criteria()

    async def _go_lower(self, count: int) -> None:
        """As far down as the hits so far suggest. They are searched for again, so that the server sorts them in."""
        reached, hits = self._steps[0], self.undated
        needed = reached.messages_above * count / len(hits) * _MARGIN if hits else float("inf")
        self._steps = [step for step in self._steps[1:] if step.messages_above >= needed]
        lower = f"{self._steps[0].uid if self._steps else 1}:{reached.uid - 1}"
        uids = Wire((",".join(filter(None, [lower, format_uids(hits)])),))
        self.undated = await self._search_for(wire("UID {} {}", uids, super()._criteria()))

    async def _learn_steps(self) -> tuple[int, list[Step]]:
        by_date = await search(self.view, wire("ALL"), by_arrival=True)
        by_uid, above, marks = sorted(by_date), _FIRST_STEP, []
        while above * _MARGIN < len(by_uid):
            uid = by_uid[-above]
            marks.append((uid, above, next(each for each in reversed(by_date) if each < uid)))
            above *= 2
        dated = await self.view.fetch([newest for _, _, newest in marks], wire("INTERNALDATE"))
        dates = {uid: parse_received(items.get("INTERNALDATE")) for uid, items in dated.items()}
        # Where UIDs are far from date order, a step would leave nothing placed.
        recent = set(by_date[-_FIRST_STEP // 2 :])
        steps = [
            Step(uid, above, Key(dates[top], top)) for uid, above, top in marks if dates.get(top) and top not in recent
        ]
        self._memory.steps[self.view.folder] = self.view.validity, steps
        return self.view.validity, steps
