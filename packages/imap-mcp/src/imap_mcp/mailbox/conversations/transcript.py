"""A stretch of a thread as text, each message without the history that it quotes."""

import asyncio
import re
import zlib
from typing import NamedTuple

from ..._shared.errors import invalid_argument
from ..._shared.guard.budget import shorten
from ..._shared.guard.cleaning import clean
from ..._shared.guard.results import Data
from ..._shared.imap.connection import Connection, together
from ..._shared.imap.view import View
from ..._shared.imap.wire import section
from ..._shared.limits import KB, MB, ROW_FIELD_CHARS, ROW_FILES, THREAD_PAGE_BYTES, THREAD_PAGE_MESSAGES
from ..._shared.mime.message import Fetched, Message, read
from ...reading.quotes import History, new_text
from ..account import Account
from ..memory import Place
from ..messages.content import AttachmentEntry, shapes_in
from ..messages.download import download
from ..messages.rows import heading
from ..search.scope import by_view
from .letters import Letter
from .threads import fingerprint, thread_id
from .tracing import Trace

# Read before a later stretch, along with its parents, to know what it quotes.
_EARLIER = 20
_WHOLE_BYTES = 1 * MB
_ENTRY_CHARS = 500
# A message with files is mostly those, and they are not downloaded.
_TEXT_BESIDE_FILES_BYTES = 200 * KB
_CURSOR = re.compile(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})\.([0-9a-f]{8})([0-9a-f]{8})")


class ThreadEntry(Data):
    mailbox: str
    uid: int
    #: Not sent.
    draft: bool | None = None
    #: Only where it is not the thread's.
    subject: str | None = None
    from_: str
    to: str
    cc: str | None = None
    date: str | None = None
    body: str
    #: Set where `body` is only a piece of the text.
    total_chars: int | None = None
    attachments: list[AttachmentEntry] | None = None
    more_attachments: int | None = None
    suspicious: list[str] | None = None
    hidden_text_removed: bool | None = None


class Transcript(NamedTuple):
    thread: list[Letter]
    #: From where the cursor points to the end of its stretch, by position in the thread, with whole bodies.
    entries: list[tuple[int, ThreadEntry]]
    #: How much of the first body was given before.
    offset: int
    #: Where the next stretch starts.
    end: int
    note: str

    def cursor(self, index: int, offset: int = 0, total_chars: int = 0) -> str:
        checks = f"{_thread_checksum(self.thread):08x}{fingerprint(self.thread[index]):08x}"
        return f"{index}.{offset}.{total_chars}.{checks}"


async def read_thread(account: Account, view: View, uid: int, cursor: str | None) -> Transcript:
    """Four round trips: the last search shares one with the texts, which are wasted only if it finds more."""
    connection, fetched = view.connection, dict[Place, Fetched]()
    trace = await Trace.start(account, view, uid)
    _, grew = await together([_prefetch(account, connection, trace.thread, cursor, fetched), trace.extend()])
    while grew:
        grew = await trace.extend()
    thread = trace.thread
    start, offset, total_chars = _position(thread, cursor)
    stretch = _Stretch(thread, start)
    entries = account.memory.text(stretch.key)
    if entries is None:
        await _download(connection, stretch.letters, fetched)
        entries = await asyncio.to_thread(_entries, stretch, fetched, account.settings.max_result_bytes)
        chars = sum(len(each.body) + _ENTRY_CHARS for _, each in entries)
        if chars > account.settings.max_result_bytes // 4:
            account.memory.keep_text(stretch.key, entries, chars)
    entries = [(index, each) for index, each in entries if index >= start]
    # If the thread has changed, so may what counts as quoted. Giving a text again is better than skipping some of it.
    same = entries and (entries[0][0], len(entries[0][1].body)) == (start, total_chars) and offset < total_chars
    account.validities.handing_out({each.place.folder: each.place.validity for each in stretch.letters})
    return Transcript(thread, entries, offset if same else 0, stretch.indexes.stop, trace.note)


class _Stretch:
    """Stretches have fixed borders, so that a message reads the same on whichever page it comes."""

    def __init__(self, thread: list[Letter], index: int) -> None:
        self.thread, self.indexes = thread, range(0)
        while self.indexes.stop <= index:
            first = self.indexes.stop
            self.indexes = range(first, first + len(_affordable(thread[first : first + THREAD_PAGE_MESSAGES])))
        first = self.indexes.start
        own = thread[first : self.indexes.stop]
        parents = {each for letter in own for each in letter.ancestors[-1:]}
        earlier = [each for at, each in enumerate(thread[:first]) if at >= first - _EARLIER or each.id in parents]
        self.earlier = _affordable(earlier[::-1])[::-1]
        self.letters = self.earlier + own
        self.key = ("thread", first, thread[0].topic, *((each.place, each.is_draft) for each in self.letters))


def _affordable(letters: list[Letter]) -> list[Letter]:
    """The first ones, up to the one whose text fills a page's download."""
    room = THREAD_PAGE_BYTES
    for count, letter in enumerate(letters, 1):
        size = letter.facts.size or 0
        if (room := room - (size if _is_all_text(letter) else min(size, _TEXT_BESIDE_FILES_BYTES))) <= 0:
            return letters[:count]
    return letters


async def _prefetch(
    account: Account, connection: Connection, thread: list[Letter], cursor: str | None, fetched: dict[Place, Fetched]
) -> bool:
    """Whether anything was asked for."""
    asked = _CURSOR.fullmatch(cursor or "")
    stretch = _Stretch(thread, min(int(asked[1]) if asked else 0, len(thread) - 1))
    if needed := account.memory.text(stretch.key) is None:
        await _download(connection, stretch.letters, fetched)
    return needed


def _position(thread: list[Letter], cursor: str | None) -> tuple[int, int, int]:
    """The message that a cursor names, wherever it stands now; if it is gone, the one that took its place."""
    if not cursor:
        return 0, 0, 0
    given = _CURSOR.fullmatch(cursor.strip())
    matches = [at for at, each in enumerate(thread) if given and fingerprint(each) == int(given[5], 16)]
    if not given or not (matches or int(given[4], 16) == _thread_checksum(thread)):
        raise invalid_argument("That is no cursor of this thread.", "Pass next_cursor as given, or start without one.")
    index = int(given[1])
    if matches:
        return min(matches, key=lambda at: abs(at - index)), int(given[2]), int(given[3])
    return min(index, len(thread) - 1), 0, 0


def _thread_checksum(thread: list[Letter]) -> int:
    return zlib.crc32(thread_id(thread).encode(errors="replace"))


async def _download(connection: Connection, letters: list[Letter], fetched: dict[Place, Fetched]) -> None:
    async def take(view: View, group: dict[int, Letter], *, whole: bool) -> None:
        if whole:
            raws = {uid: items.get("BODY[]") for uid, items in (await view.fetch(group, section(""))).items()}
            found = {uid: Fetched.whole(raw) for uid, raw in raws.items() if isinstance(raw, bytes)}
        else:
            found = {uid: each.fetched for uid, each in (await download(view, list(group))).items()}
        fetched.update({group[uid].place: each for uid, each in found.items()})

    missing = {each.place: each for each in letters if each.place not in fetched}
    # Quoting makes replies long. Fetching such a one whole saves the round trip for the rest of its text.
    texts = {
        place: each for place, each in missing.items() if _is_all_text(each) and (each.facts.size or 0) <= _WHOLE_BYTES
    }
    others = {place: each for place, each in missing.items() if place not in texts}
    jobs = [take(*group, whole=True) for group in by_view(connection, texts)]
    await together([*jobs, *(take(*group, whole=False) for group in by_view(connection, others))])


def _is_all_text(letter: Letter) -> bool:
    return (letter.headers.raw("Content-Type").lower() or "text/").startswith(("text/", "multipart/alternative"))


def _entries(stretch: _Stretch, fetched: dict[Place, Fetched], budget_bytes: int) -> list[tuple[int, ThreadEntry]]:
    history, entries = History(), []
    for index, letter in enumerate(stretch.letters, stretch.indexes.start - len(stretch.earlier)):
        if letter.place not in fetched:
            continue
        message = read(fetched[letter.place])
        if index in stretch.indexes:
            text = new_text(message.body, history, message.headers.text("Subject"))
            entries.append((index, _entry(letter, message, text, stretch.thread[0].topic, budget_bytes)))
        if not letter.is_draft:
            history.add(message.body)
    return entries


def _entry(letter: Letter, message: Message, text: str, topic: str, budget_bytes: int) -> ThreadEntry:
    # Even the smallest budget must hold one entry, or the messages after it could not be reached.
    chars, listed = min(ROW_FIELD_CHARS, budget_bytes // 20), min(ROW_FILES, budget_bytes // KB - 1)
    fields, files = heading(message.headers, chars), message.attachments
    return ThreadEntry(
        **fields | ({"subject": None} if letter.topic == topic else {}),
        mailbox=letter.place.folder.name,
        uid=letter.place.uid,
        draft=letter.is_draft or None,
        cc=shorten(message.headers.people("Cc"), chars) or None,
        body=clean(text),
        attachments=[AttachmentEntry(**each._asdict()) for each in files[:listed]] or None,
        more_attachments=len(files[listed:]) or None,
        suspicious=shapes_in(message) or None,
        hidden_text_removed=bool(message.hidden_text) or None,
    )
