"""What a listing needs to know of a message, fetched for many at once."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..._shared.errors import MailError
from ..._shared.imap.dates import parse_received
from ..._shared.imap.replies import Items, flags_of, has_flag, number
from ..._shared.imap.view import FolderRefused, View
from ..._shared.imap.wire import Wire, wire
from ..._shared.mime.headers import Headers
from ..._shared.mime.message import has_attachments
from ...reading.kinds import BULK_HEADERS
from ..memory import Memory, Place

ROW_HEADERS = ("From", "To", "Subject", "Date", "Message-ID", *dict(BULK_HEADERS))
_CACHED_HEADER_BYTES = 4096
_CACHED_PARTS = 20
_FLAGS = wire("FLAGS")
_WITHHELD = b"Subject: [The server will not hand over this message]\r\n\r\n"
_NO_FILES = ("text/", "multipart/alternative", "multipart/related")


class Facts:
    """What never changes about a message. `row` and `details` keep its finished fields, once they are made."""

    __slots__ = ("details", "gmail_id", "gmail_thread", "headers", "received", "row", "size", "structure")

    def __init__(self, items: Items) -> None:
        self.received = parse_received(items.get("INTERNALDATE"))
        self.size = number(items.get("RFC822.SIZE"))
        self.gmail_id = number(items.get("X-GM-MSGID"))
        self.gmail_thread = number(items.get("X-GM-THRID"))
        self.headers = Headers(as_bytes(items.get("BODY[HEADER.FIELDS]")))
        self.structure = structure_of(items)
        self.row: dict[str, Any] | None = None
        self.details: dict[str, Any] | None = None

    @property
    def has_files(self) -> bool:
        """Without a structure, as far as the message's type tells."""
        if self.structure:
            return has_attachments(self.structure)
        return not (self.headers.raw("Content-Type").lower() or "text/").startswith(_NO_FILES)

    @property
    def withheld(self) -> bool:
        return self.headers.block.strip() == _WITHHELD.strip()


class Summary(NamedTuple):
    place: Place
    flags: list[str]
    facts: Facts

    @property
    def deleted(self) -> bool:
        return has_flag(self.flags, "\\Deleted")


def as_bytes(value: object) -> bytes:
    return value if isinstance(value, bytes) else b""


def structure_of(items: Items) -> list[Any] | None:
    structure = items.get("BODYSTRUCTURE")
    return structure if isinstance(structure, list) else None


def dating_items(view: View) -> Wire:
    return wire("INTERNALDATE X-GM-MSGID" if view.connection.is_gmail else "INTERNALDATE")


def summary_items(view: View, headers: Iterable[str] = ROW_HEADERS, *, structure: bool = True) -> Wire:
    """`headers` are names of our own choosing."""
    rest = f"RFC822.SIZE BODY.PEEK[HEADER.FIELDS ({' '.join(headers)})]{' BODYSTRUCTURE' if structure else ''}"
    return wire("FLAGS {} " + rest + " X-GM-THRID" * view.connection.is_gmail, dating_items(view))


async def fetch_summaries(
    view: View, uids: list[int], headers: Iterable[str] = ROW_HEADERS, *, structure: bool = False
) -> dict[int, Summary]:
    """Summaries with other headers than a row's. They bypass the cache."""
    fetched = await _fetch(view, uids, list(headers), [], structure=structure)
    return {uid: summary for uid, items in fetched.items() if (summary := summary_of(view, uid, items))}


def summary_of(view: View, uid: int, items: Items) -> Summary | None:
    """None unless the message came whole."""
    return Summary(Place(view.folder, view.validity, uid), flags_of(items), Facts(items)) if _is_whole(items) else None


async def load_summaries(
    view: View,
    memory: Memory,
    uids: list[int],
    *,
    validity: int | None = None,
    arrivals: Iterable[int] = (),
    dates_of: Iterable[int] = (),
) -> tuple[dict[int, Summary], dict[int, Items]]:
    """Summaries of those of `uids` and `arrivals` that exist, and all that was fetched, in one round trip.

    `validity` is the one expected of a view that is not open yet. `arrivals` are too new to be looked for in memory.
    `dates_of` are further UIDs to date meanwhile.
    """
    expected = validity or view.validity
    known = {uid: facts for uid in uids if (facts := memory.facts.get(Place(view.folder, expected, uid)))}
    unknown = [*(uid for uid in uids if uid not in known), *arrivals]
    requests = [(list(known), _FLAGS), (list(dates_of), dating_items(view))]
    fetched = await _fetch(view, unknown, list(ROW_HEADERS), requests, structure=True)
    if known and view.validity != expected:
        return await load_summaries(view, memory, uids, arrivals=arrivals, dates_of=dates_of)
    summaries = {
        uid: Summary(Place(view.folder, expected, uid), flags_of(fetched[uid]), facts)
        for uid, facts in known.items()
        if uid in fetched
    }
    for uid in fetched.keys() & unknown:
        if summary := summary_of(view, uid, fetched[uid]):
            summaries[uid] = remembered(memory, summary)
    return summaries, fetched


def remembered(memory: Memory, summary: Summary) -> Summary:
    """The summary, with the facts that are in memory. What came without its structure may come whole next time."""
    place, flags, facts = summary
    if facts.structure and len(facts.structure) < _CACHED_PARTS and len(facts.headers.block) <= _CACHED_HEADER_BYTES:
        return Summary(place, flags, memory.facts.setdefault(place, facts))
    return summary


async def fetch_despite_structure(
    view: View, uids: list[int], items: Wire, without: Wire, others: list[tuple[list[int], Wire]]
) -> dict[int, Items]:
    """Fetch `items`, and `without` BODYSTRUCTURE where the server cannot give that or garbles it."""
    try:
        fetched = await view.fetch_each([(uids, items), *others])
    except MailError as error:
        if not is_refusal(error):
            raise
        return await view.fetch_each([(uids, without), *others])
    garbled = [uid for uid in uids if uid in fetched and not any(name.startswith("BODY[") for name in fetched[uid])]
    return fetched | await view.fetch(garbled, without) if garbled else fetched


def is_refusal(error: MailError) -> bool:
    """Whether the server refused a command in a folder that it did open."""
    return error.code == "command_refused" and not isinstance(error, FolderRefused)


async def _fetch(
    view: View, uids: list[int], headers: list[str], others: list[tuple[list[int], Wire]], *, structure: bool
) -> dict[int, Items]:
    plain = summary_items(view, [*headers, "Content-Type"] if structure else headers, structure=False)
    try:
        if structure:
            return await fetch_despite_structure(view, uids, summary_items(view, headers), plain, others)
        return await view.fetch_each([(uids, plain), *others])
    except MailError as error:
        if not is_refusal(error) or not (served := await _one_by_one(view, uids, plain)):
            raise
    # Other messages come, so the fault lies with these. They get a row, or they would hide their folder for good.
    withheld = [uid for uid in uids if uid not in served]
    rest = await view.fetch_each([(withheld, wire("FLAGS {}", dating_items(view))), *others])
    stand_ins = {uid: rest[uid] | {"BODY[HEADER.FIELDS]": _WITHHELD} for uid in withheld if uid in rest}
    return rest | stand_ins | {uid: served[uid] for uid in uids if uid in served}


async def _one_by_one(view: View, uids: list[int], items: Wire) -> dict[int, Items]:
    """Those that the server hands over, of `uids` and of the folder's first and last message."""
    witnesses = [wire(f"FETCH {each} (UID {{}})", items) for each in ("1", "*")]
    replies = await view.read(*witnesses, *(command for uid in uids for command in view.fetching([uid], items)))
    return {uid: each for uid, each in replies.fetched().items() if _has_headers(each)}


def _has_headers(items: Items) -> bool:
    return items.get("BODY[HEADER.FIELDS]") is not None


def _is_whole(items: Items) -> bool:
    """A message that another program has just expunged may come with its flags only, or with NIL."""
    return _has_headers(items) or bool(number(items.get("RFC822.SIZE")))
