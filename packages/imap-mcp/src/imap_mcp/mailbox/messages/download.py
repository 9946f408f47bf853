"""Downloading as little of a message as its reader needs: its start on speculation, and other parts on demand."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from functools import partial
from typing import NamedTuple, TypeVar

from ..._shared.errors import MailError
from ..._shared.imap.replies import Items, flags_of, number
from ..._shared.imap.view import View
from ..._shared.imap.wire import join, section, wire
from ..._shared.limits import MB, MESSAGE_BYTES
from ..._shared.mime.message import Fetched, Message, read, sections_needed
from .summaries import as_bytes, fetch_despite_structure, structure_of

T = TypeVar("T")

START_BYTES = 65_536
_START = f"FLAGS RFC822.SIZE BODY.PEEK[]<0.{START_BYTES}>"
# Below this, handing work to a thread costs more than the work.
INLINE_BYTES = 100_000
_PORTION_MESSAGES = 50
_PORTION_BYTES = 3 * MB
_STREAM_READ_BYTES = 256 * 1024


class Download(NamedTuple):
    flags: list[str]
    fetched: Fetched

    @property
    def held_bytes(self) -> int:
        return len(self.fetched.head) + sum(map(len, self.fetched.sections.values()))


def message_not_found() -> MailError:
    step = "Check the mailbox argument, or list the folder again: another program may have moved it."
    return MailError("message_not_found", "That message is not in the folder.", step)


def whole_message(fetched: Fetched) -> list[str]:
    """A `needs` for `download`, after which `fetched.raw` is set."""
    if fetched.raw is None and fetched.size > MESSAGE_BYTES:
        cause = f"The message is beyond the {MESSAGE_BYTES // MB} MB that can be downloaded."
        raise MailError("message_too_large", cause, "Open it in a mail program.")
    return [""] if fetched.raw is None else []


async def download(
    view: View, uids: list[int], needs: Callable[[Fetched], list[str]] = sections_needed
) -> dict[int, Download]:
    """Those of the messages that exist, each with the sections that `needs` asks for. Mostly one round trip."""
    return await _complete(view, await _starts(view, uids), needs)


async def download_in_portions(view: View, uids: list[int]) -> AsyncIterator[dict[int, Download]]:
    """As `download`, in order, holding only a few megabytes at a time however long the texts are."""
    for at in range(0, len(uids), _PORTION_MESSAGES):
        starts = await _starts(view, uids[at : at + _PORTION_MESSAGES])
        while starts:
            portion = await off_loop(starts, partial(_portion, starts))
            yield await _complete(view, {uid: starts.pop(uid) for uid in portion}, sections_needed)


def _portion(starts: dict[int, Download]) -> list[int]:
    """The first messages, up to the one that fills a portion. Its size is the most that one can still need."""
    if sum(each.fetched.size for each in starts.values()) <= _PORTION_BYTES:
        return list(starts)
    uids, room = [], _PORTION_BYTES
    for uid, each in starts.items():
        uids.append(uid)
        if sections_needed(each.fetched) and (room := room - each.fetched.size) < 0:
            break
    return uids


async def _starts(view: View, uids: list[int]) -> dict[int, Download]:
    fetched = await fetch_despite_structure(view, uids, wire(f"{_START} BODYSTRUCTURE"), wire(_START), [])
    return {uid: start for uid in uids if (start := _start_of(fetched.get(uid, {})))}


def _start_of(items: Items) -> Download | None:
    if not isinstance(head := items.get("BODY[]"), bytes):
        return None
    return Download(flags_of(items), Fetched(head, number(items.get("RFC822.SIZE")) or 2**20, structure_of(items)))


async def _complete(
    view: View, downloads: dict[int, Download], needs: Callable[[Fetched], list[str]]
) -> dict[int, Download]:
    while wanted := await off_loop(
        downloads, lambda: {uid: names for uid, each in downloads.items() if (names := needs(each.fetched))}
    ):
        more = await view.fetch_each([([uid], join(map(section, names))) for uid, names in wanted.items()])
        for uid, names in wanted.items():
            if uid in more and any(f"BODY[{name}]" in more[uid] for name in names):
                downloads[uid].fetched.sections.update(
                    {name: as_bytes(more[uid].get(f"BODY[{name}]")) for name in names}
                )
            else:
                del downloads[uid]
    return downloads


async def download_one(view: View, uid: int, needs: Callable[[Fetched], list[str]] = sections_needed) -> Download:
    found = await download(view, [uid], needs)
    if uid not in found:
        raise message_not_found()
    return found[uid]


async def stream_section(view: View, uid: int, name: str) -> AsyncGenerator[bytes]:
    """One section as it arrives, in one round trip. Only an end without an error means that it came whole."""
    await view.read()
    with view.connection.protocol.streaming() as literal:
        fetching = asyncio.create_task(view.fetch([uid], section(name)))
        fetching.add_done_callback(lambda _: literal.feed_eof())
        try:
            while portion := await literal.read(_STREAM_READ_BYTES):
                yield portion
            quoted = (await fetching).get(uid, {}).get(f"BODY[{name}]")
        finally:
            if not fetching.cancel() and not fetching.cancelled():
                fetching.exception()  # Or asyncio would log it.
    if not isinstance(quoted, bytes):
        raise message_not_found()
    yield quoted  # Empty, unless the server sent a string in place of a literal.


async def read_all(downloads: dict[int, Download]) -> dict[int, Message]:
    return await off_loop(downloads, lambda: {uid: read(each.fetched) for uid, each in downloads.items()})


async def off_loop(downloads: dict[int, Download], work: Callable[[], T]) -> T:
    """Do `work` on these downloads without stalling other calls."""
    small = sum(each.held_bytes for each in downloads.values()) < INLINE_BYTES
    return work() if small else await asyncio.to_thread(work)
