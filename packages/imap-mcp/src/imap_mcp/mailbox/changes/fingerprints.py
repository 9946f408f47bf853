"""Recognising a message's copy in another folder, where it has another UID."""

import hashlib
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable

from ..._shared.errors import MailError
from ..._shared.imap.replies import Items, is_live, number
from ..._shared.imap.view import View
from ..._shared.imap.wire import wire
from ..messages.download import stream_section
from ..messages.summaries import as_bytes
from .looking import among

_HEADERS = "BODY.PEEK[HEADER.FIELDS (MESSAGE-ID DATE FROM TO SUBJECT)]"
_PLAIN_REPLY = re.compile(
    r'FETCH \((?=.*?\bUID (\d{1,10}))(?=.*?RFC822\.SIZE (\d{1,20}))(?=.*?INTERNALDATE "([^"\\]{1,30})")'
)


async def fingerprints(view: View, uids: Iterable[int], *, thorough: bool = True) -> dict[int, str]:
    """For each message in place, a text that its copies share. Only `thorough` ones may justify removing anything."""
    uids, labelled = set(uids), view.connection.is_gmail
    if not (thorough or labelled) and (quick := await _quick_fingerprints(view, uids)):
        return quick
    items = "RFC822.SIZE INTERNALDATE" + (f" {_HEADERS}" if thorough else "")
    fetched = await view.fetch(uids, wire("FLAGS " + ("X-GM-MSGID" if labelled else items)))
    return {uid: mark for uid, items in sorted(fetched.items()) if (mark := _fingerprint(items)) and is_live(items)}


def is_thorough(fingerprint: str) -> bool:
    return not fingerprint.startswith("|")


def match(originals: dict[int, str], copies: dict[int, str]) -> dict[int, int]:
    """The copy of each original that has one. Messages that look the same are paired in the order of their UIDs."""
    pairs: dict[int, int] = {}
    keys: tuple[Callable[[str], str], ...] = (str, _undated)
    for key in keys:
        taken, free = set(pairs.values()), defaultdict[str, deque[int]](deque)
        for uid in sorted(copies.keys() - taken):
            free[key(copies[uid])].append(uid)
        for uid in sorted(originals.keys() - pairs.keys()):
            if alike := free[key(originals[uid])]:
                pairs[uid] = alike.popleft()
    return pairs


async def twins(originals: View, copies: View, pairs: dict[int, int]) -> dict[int, int]:
    """The pairs of which both halves are in place right now, and are the same message."""
    if not pairs:
        return {}
    ours, theirs = await fingerprints(originals, pairs), await fingerprints(copies, pairs.values())
    ours, theirs = ({uid: _undated(mark) for uid, mark in each.items()} for each in (ours, theirs))
    alike = {old: new for old, new in pairs.items() if old in ours and ours[old] == theirs.get(new)}
    # Look-alikes may have been paired crosswise. That matters once one of them has no original any more.
    orphans = {theirs[uid] for uid in theirs.keys() - alike.values()}
    return {
        old: new
        for old, new in alike.items()
        if ours[old] not in orphans or await _have_same_bytes(originals, old, copies, new)
    }


async def _have_same_bytes(one: View, uid: int, other: View, other_uid: int) -> bool:
    ours = await _content_digest(one, uid)
    return ours is not None and ours == await _content_digest(other, other_uid)


async def _content_digest(view: View, uid: int) -> bytes | None:
    """None for a message that is gone, or that the server gives as empty."""
    digest, size = hashlib.sha256(), 0
    try:
        async for portion in stream_section(view, uid, ""):
            digest.update(portion)
            size += len(portion)
    except MailError as error:
        if error.code != "message_not_found":
            raise
        return None
    return digest.digest() if size else None


def _undated(fingerprint: str) -> str:
    """A server should keep the date received when it copies, but need not (RFC 3501 §6.4.7)."""
    return fingerprint.rpartition("|")[0] if is_thorough(fingerprint) else fingerprint


async def _quick_fingerprints(view: View, uids: set[int]) -> dict[int, str] | None:
    """Parsing thousands of replies in full takes a third as long as moving the messages. None unless all are plain."""
    present = await among(view, uids)
    replies = await view.read(*view.fetching(present, wire("RFC822.SIZE INTERNALDATE")))
    text = b"\n".join([reply[0] for reply in replies.untagged]).decode("latin-1")
    found = {int(uid): f"|{size}|{date}" for uid, size, date in _PLAIN_REPLY.findall(text)}
    return found if found.keys() == set(present) else None


def _fingerprint(items: Items) -> str | None:
    """`identity|size|date`. Message-IDs alone will not do: they can be absent or repeated."""
    if gmail_id := number(items.get("X-GM-MSGID")):
        return f"{gmail_id}||"
    if (size := number(items.get("RFC822.SIZE"))) is None:
        return None
    header = items.get("BODY[HEADER.FIELDS]")
    identity = hashlib.sha256(as_bytes(header)).hexdigest()[:24] if "BODY[HEADER.FIELDS]" in items else ""
    return f"{identity}|{size}|{as_bytes(items.get('INTERNALDATE')).decode('latin-1')}"
