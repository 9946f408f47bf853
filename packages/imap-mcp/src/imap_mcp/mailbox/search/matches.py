"""One folder's candidates for a search, newest first by the date received, dated only as far as a page needs."""

import time
import zlib
from typing import NamedTuple

from ..._shared.errors import MailError
from ..._shared.imap.dates import DAY, parse_received
from ..._shared.imap.replies import Items, number
from ..._shared.imap.uids import LARGEST_UID
from ..._shared.imap.view import View
from ..._shared.imap.wire import Wire, join, wire
from ..memory import Memory
from ..messages.summaries import Summary, dating_items, is_refusal, load_summaries
from .commands import search, unindexed
from .query import Query
from .recall import day_keys, search_between

# Dating a few more than a page needs costs little, and mostly saves a round trip.
SPARE_DATES = 200
MOST_DATES = 5000


class Key(NamedTuple):
    """The order of listings, and what a cursor holds. On Gmail, one message under several labels has one key."""

    received: int
    tie: int
    #: Tells whose UID `tie` is: the folder's name as a number or, in a search of one folder, its UIDVALIDITY.
    folder: int = 0


class Candidate(NamedTuple):
    key: Key
    uid: int


class Matches:
    def __init__(
        self, view: View, memory: Memory, query: Query, below: Key | None = None, *, alone: bool = True
    ) -> None:
        """Only keys under `below` count. A folder that is searched `alone` gets its rows along with their dates."""
        self.view, self.query = view, query
        #: In order, and nothing that is newer than any of them is missing.
        self.ready: list[Candidate] = []
        #: What the server found and we have not dated; those likeliest to be newest come last.
        self.undated: list[int] = []
        #: The server was given only the ASCII terms.
        self.ascii_only = False
        #: What a message's text must be read for here, unless the server has `vouched` for it.
        self.words_to_read: list[str] = []
        self.vouched: set[int] = set()
        self._memory, self._below, self._alone = memory, below, alone
        self._cursor = below
        self.by_gmail_id = not alone and view.connection.is_gmail
        self._sorted = view.connection.has("SORT") and not self.by_gmail_id
        self._folder_key = 0 if self.by_gmail_id else zlib.crc32(view.folder.wire_name.encode())
        self._unplaced: list[Candidate] = []
        self._loaded: dict[int, Summary | None] = {}

    async def start(self, count: int) -> None:
        """Ask the server. `count` is how many will be wanted first."""
        try:
            await self._search()
        except MailError as error:
            if not is_refusal(error) or self.query.is_ascii:
                raise
            await self.widen()

    async def widen(self) -> None:
        """Ask the server for the ASCII terms only, and leave the others to be matched here."""
        self.ascii_only, self.vouched, self._below = True, set(self.undated), self._cursor
        self.words_to_read = [word for word in self.query.text_words if not word.isascii()]
        await self._search()

    async def add_unindexed(self) -> None:
        """Leave to be matched here the mail that the server may not have indexed yet."""
        words = self.query.text_words
        # Bodies are dear, so of those only today's and yesterday's are read.
        days = day_keys(time.time() if words else self.query.since, None)
        loose = join([*days, Query(flags=self.query.flags).criteria()])
        if fresh := set(await unindexed(self.view, loose)).difference(self.undated):
            if not self.words_to_read:
                self.vouched = set(self.undated)
            self.words_to_read, self.undated = words, sorted({*self.undated, *fresh})
            self._sorted, self._below = False, self._cursor

    async def fill(self, count: int) -> None:
        """Have `count` candidates ready, or all that there are."""
        batch = count + self._spare_dates()
        while (short := count - len(self.ready)) > 0 and (self.undated or self._unplaced):
            if self._sorted or len(self._unplaced) < short:
                await self._date(self.undated[: -batch - 1 : -1], rows=short if self._alone else 0)
                del self.undated[-batch:]
                batch = min(batch * 4, MOST_DATES)
            await self._place(short)

    async def load(self, uids: list[int]) -> list[Summary]:
        """The summaries of those that still exist."""
        if missing := [uid for uid in uids if uid not in self._loaded]:
            self._keep(missing, (await load_summaries(self.view, self._memory, missing))[0])
        return [summary for uid in uids if (summary := self._loaded.pop(uid))]

    def key(self, uid: int, received: int, gmail_id: int | None) -> Key:
        folder = self.view.validity & LARGEST_UID if self._alone else self._folder_key
        return Key(received, (self.by_gmail_id and gmail_id) or uid, folder)

    def _criteria(self) -> Wire:
        return self.query.criteria(ascii_only=self.ascii_only)

    def _spare_dates(self) -> int:
        """Not any where the server has sorted the hits, and its newest hits are those wanted."""
        as_sorted = self._sorted and self._below is None and self.query.before is None
        return SPARE_DATES if self._alone and not as_sorted else 0

    async def _search(self) -> None:
        # A sorted answer shows the cursor's place, at less than a server takes to compare every date.
        by_place = self._sorted and self._alone
        above = self._below.received if self._below and self._below.received > 0 and not by_place else None
        self.undated = await self._search_for(self._criteria(), above)
        if by_place and self._below and self._below.folder == self.view.validity and self._below.tie in self.undated:
            del self.undated[self.undated.index(self._below.tie) :]
            self._below = None

    async def _search_for(self, criteria: Wire, before: float | None = None) -> list[int]:
        before = min((each for each in (before, self.query.before) if each is not None), default=None)
        uids = await search_between(self.view, self._memory, self.query.since, before, criteria, self._ask)
        self._memory.note_extent(self.view)
        return uids

    async def _ask(self, criteria: Wire) -> list[int]:
        return await search(self.view, criteria, by_arrival=self._sorted)

    def _keep(self, asked: list[int], summaries: dict[int, Summary]) -> None:
        self._loaded.update({uid: summaries.get(uid) for uid in asked})

    async def _date(self, uids: list[int], rows: int = 0) -> None:
        """The first `rows` of them are loaded along the way."""
        to_load, to_date = ([uid for uid in part if not self._loaded.get(uid)] for part in (uids[:rows], uids[rows:]))
        fetched: dict[int, Items] = {}
        if to_load:
            summaries, fetched = await load_summaries(self.view, self._memory, to_load, dates_of=to_date)
            self._keep(to_load, summaries)
        elif to_date:
            fetched = await self.view.fetch(to_date, dating_items(self.view))
        for uid in uids:
            if summary := self._loaded.get(uid):
                self._consider(uid, summary.facts.received, summary.facts.gmail_id)
            elif items := fetched.get(uid):
                self._consider(uid, parse_received(items.get("INTERNALDATE")), number(items.get("X-GM-MSGID")))

    def _consider(self, uid: int, received: int, gmail_id: int | None) -> None:
        key = self.key(uid, received, gmail_id)
        if self.query.in_time(received) and (self._below is None or key < self._below):
            self._unplaced.append(Candidate(key, uid))
        elif self._sorted and 0 < received < int(self.query.since or 0):
            self.undated.clear()  # They are older still.

    async def _place(self, short: int) -> None:
        """Move to `ready` what no undated message can be newer than."""
        if self._sorted:
            self.ready, self._unplaced = self.ready + self._unplaced, []
            return
        floor = float("-inf")
        if self.undated:
            if len(self._unplaced) < short:
                return
            floor = sorted(self._unplaced, reverse=True)[short - 1].key.received
            await self._date_all_since(floor)
        self.ready += sorted((each for each in self._unplaced if each.key.received >= floor), reverse=True)
        self._unplaced = [each for each in self._unplaced if each.key.received < floor]

    async def _date_all_since(self, floor: float) -> None:
        """Mail that was moved or imported has UIDs out of date order, so a low UID may be the newest."""
        recent = set(self.undated)
        if floor > 2 * DAY:
            lower = wire("UID 1:{}", self.undated[-1])
            recent = set(await search_between(self.view, self._memory, floor, None, lower))
        late = [uid for uid in self.undated if uid in recent]
        self.undated = [uid for uid in self.undated if uid not in recent]
        for start in range(0, len(late), MOST_DATES):
            await self._date(late[start : start + MOST_DATES])
