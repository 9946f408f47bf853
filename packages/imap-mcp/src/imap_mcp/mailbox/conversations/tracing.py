"""Finding a thread's messages in every folder.

The first search asks for a few identifiers and for the subject, which brings in sloppy replies at once; `threads`
then drops what is not linked. Further searches ask for identifiers learnt since, and mostly find nothing new. Of a
large folder the first search sees only a part, so that mostly one scan of it will do: the one for all identifiers,
and for replies with the subject, since a server cannot find an identifier that a sloppy program has broken in two.
"""

import re
from collections import defaultdict

from ..._shared.imap.connection import Connection
from ..._shared.imap.folders import Folder
from ..._shared.imap.pool import listing
from ..._shared.imap.uids import LARGEST_UID, uid_sets
from ..._shared.imap.view import View
from ..._shared.imap.wire import Wire, any_of, join, wire
from ..._shared.limits import THREAD_MESSAGES, THREAD_SEARCHES
from ..account import Account
from ..messages.download import message_not_found
from ..messages.summaries import summary_items, summary_of
from ..search.commands import searches_unicode_at_once, share_bytes
from ..search.recall import LARGE_FOLDER
from ..search.scope import real_folders
from .letters import LETTER_HEADERS, Letter
from .sweep import Hits, Sweep, latest, size_of
from .threads import thread_of

# Of one search. Each key costs a server a comparison for every message.
_MOST_KEYS = 70
_ID_CHARS = 250
_TOPIC_CHARS = 60
_ASCII_RUN = re.compile(r"[!-~][ -~]{2,}[!-~]")
_NEARBY_UIDS = 1000
_IS_REPLY = any_of([wire('HEADER In-Reply-To ""'), wire('HEADER References ""')])


class Trace:
    def __init__(self, sweep: Sweep, anchor: Letter) -> None:
        #: As far as it is known, oldest first.
        self.thread = [anchor]
        self._sweep, self._anchor = sweep, anchor
        self._candidates: list[Letter] = []
        self._fetched = defaultdict(set, {anchor.place.folder: {anchor.place.uid}})
        self._asked: set[str] = set()
        self._searches = 0
        self._cut = False
        #: Keys that have yet to be tried on all of a large folder.
        self._topic: list[Wire] = []

    @classmethod
    async def start(cls, account: Account, view: View, uid: int) -> "Trace":
        """Three round trips at most, unless very many messages have the subject or the provider indexes late."""
        connection = view.connection
        anchor = await _anchor(account, view, uid)
        trace = cls(Sweep(connection, account.memory, real_folders(account.folders, connection), view), anchor)
        await trace._begin()
        return trace

    @property
    def note(self) -> str:
        cut = "The thread is too long or too loosely linked to follow to its ends: ask again from its first or last."
        return f"{cut if self._cut else ''} {self._sweep.note}".strip()

    async def extend(self) -> bool:
        """Search once more, for all identifiers that were not asked for yet. Whether that changed the thread."""
        present = {each.id for each in self.thread}
        missing = [each for letter in self.thread for each in letter.ancestors[-1:] if each not in present]
        ids = [*missing, *(each for letter in reversed(self.thread) for each in reversed(letter.ids))]
        keys: list[Wire] = []
        while more := self._keys(ids):
            if self._searches >= THREAD_SEARCHES:
                self._cut = True
                break
            self._searches += 1
            keys += more
        before = self.thread
        if keys:
            topic, self._topic = self._topic, []
            await self._search(keys, topic, self._unfetched_parts())
        return self.thread != before

    async def _begin(self) -> None:
        anchor, sweep = self._anchor, self._sweep
        keys = self._keys([*anchor.ids[-2:], *anchor.ids[:1]])
        self._searches += 1
        if thread := anchor.facts.gmail_thread:
            await self._take(await sweep.holding([*keys, wire("X-GM-THRID {}", thread)]))
        elif keys:
            topic = _topic_keys(anchor.topic, sweep.connection)
            parts = {folder: part for folder, view in sweep.views.items() if (part := self._likeliest_part(view))}
            if parts:
                self._asked, self._topic = set(), [join([each, _IS_REPLY]) for each in topic]
            await self._search(keys, topic, parts)
            await self._read(self._unfetched(await sweep.unindexed()))

    async def _search(self, keys: list[Wire], topic: list[Wire], within: dict[Folder, Wire]) -> None:
        """The subject is left out if too much mail has it."""
        hits = await self._sweep.holding(keys + topic, within)
        too_common = topic and size_of(hits) > THREAD_MESSAGES
        await self._take(await self._sweep.holding(keys, within) if too_common else hits)

    def _likeliest_part(self, view: View) -> Wire | None:
        """Of a folder that is known to be large: the mail around the message asked for, or else the latest."""
        messages, uid_next = self._sweep.memory.extent(view)
        if messages < LARGE_FOLDER:
            return None
        middle = self._anchor.place.uid if view.folder == self._anchor.place.folder else uid_next
        return wire("UID {}:{}", max(middle - _NEARBY_UIDS, 1), min(middle + _NEARBY_UIDS, LARGEST_UID))

    def _unfetched_parts(self) -> dict[Folder, Wire]:
        """A server spends most of its time on the thread's own long References, so it is spared what we have."""
        room = share_bytes(self._sweep.connection) // 4
        sets = {folder: next(uid_sets(uids, room, len(uids))) for folder, uids in self._fetched.items() if uids}
        return {folder: wire("NOT UID {}", uids) for folder, uids in sets.items()}

    def _keys(self, ids: list[str]) -> list[Wire]:
        """For the first of these that were not asked for yet: their replies, and themselves if they are missing."""
        # A draft, or a copy in Trash, gives way to the message itself.
        present = {each.id for each in self.thread if not each.is_draft and each.place.folder.role != "Trash"}
        keys: list[Wire] = []
        for each in ids:
            if each not in self._asked and len(keys) < _MOST_KEYS:
                self._asked.add(each)
                text = _id_term(each)
                names = ["In-Reply-To", "References", *([] if each in present else ["Message-ID"])] if text else []
                keys += (wire(f"HEADER {name} " + "{}", text) for name in names)
        return keys

    async def _take(self, hits: Hits) -> None:
        fresh = self._unfetched(hits)
        self._cut |= size_of(fresh) > THREAD_MESSAGES
        await self._read(latest(fresh, THREAD_MESSAGES))

    def _unfetched(self, hits: Hits) -> Hits:
        """They count as fetched from now on."""
        fresh = {folder: [uid for uid in uids if uid not in self._fetched[folder]] for folder, uids in hits.items()}
        for folder, uids in fresh.items():
            self._fetched[folder].update(uids)
        return fresh

    async def _read(self, hits: Hits) -> None:
        if letters := [each async for portion in self._sweep.read(hits, LETTER_HEADERS, Letter) for each in portion]:
            self._candidates += letters
            self.thread = thread_of(self._anchor, self._candidates)


async def _anchor(account: Account, view: View, uid: int) -> Letter:
    """The folders are listed along the way, so that one made a moment ago is searched too."""
    wanted = summary_items(view, LETTER_HEADERS, structure=False)
    replies = await view.read(listing(view.connection), *view.fetching([uid], wanted))
    if not replies.done[0].ok:
        raise replies.done[0].error("list the folders")
    account.pool.learn_folders(view.connection, replies)
    items = (await view.fetch([uid], wanted) if replies.refusal else replies.fetched()).get(uid, {})
    if not (summary := summary_of(view, uid, items)):
        raise message_not_found()
    return Letter(summary)


def _id_term(message_id: str) -> str:
    """In ASCII, which every server can search for. Sloppy programs drop the brackets, but `1` would match all mail."""
    text = message_id[1:-1] if "@" in message_id else message_id
    return max(re.split("[^!-~]", text), key=len)[:_ID_CHARS]


def _topic_keys(topic: str, connection: Connection) -> list[Wire]:
    if not (topic.isascii() or searches_unicode_at_once(connection)):
        topic = max(_ASCII_RUN.findall(topic), key=len, default="")
    return [wire("SUBJECT {}", topic[:_TOPIC_CHARS])] if topic else []
