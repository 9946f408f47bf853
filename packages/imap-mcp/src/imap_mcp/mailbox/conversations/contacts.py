"""The people in the account's mail, found by a name or address as a person would type it."""

import asyncio
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from ..._shared.imap.connection import Connection
from ..._shared.imap.folders import Folder
from ..._shared.imap.wire import Wire, join, wire
from ..._shared.limits import CONTACT_MESSAGES
from ..._shared.mime.addresses import Mailbox, parse_addresses
from ..account import Account
from ..memory import Place
from ..messages.summaries import Summary
from ..search.commands import search, searches_unicode_at_once
from ..search.query import folded
from ..search.scope import all_but_discarded
from .letters import Own, written_at
from .sweep import Hits, Sweep, latest, merged, size_of

_RECIPIENTS = ("To", "Cc", "Bcc")
_HEADERS = ("From", *_RECIPIENTS, "Date", "Message-ID")
# Unicode does not take these apart into a letter and an accent.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"})
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_WORD = re.compile(r'[^\s,;<>"()]+')
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]+")
_PIECES = 6
# Mail with more people on it is read again each time, which bounds what is remembered.
_REMEMBERED_PEOPLE = 10


@dataclass
class Person:
    address: str
    sent: int = 0
    received: int = 0
    last: datetime = datetime.min.replace(tzinfo=UTC)  # noqa: RUF009
    names: Counter[str] = field(default_factory=Counter)

    @property
    def name(self) -> str:
        return next((name for name, _ in self.names.most_common(1)), "")


class _Cast(NamedTuple):
    """Who is on a message. Most messages share theirs with others."""

    sender: str
    to: list[Mailbox]
    #: By address in lower case.
    people: dict[str, Mailbox]


class Sighting(NamedTuple):
    cast: _Cast
    #: Equal for the copies of one message.
    identity: int
    written: datetime


_Sightings = dict[Folder, dict[int, Sighting]]


async def find_people(account: Account, connection: Connection, query: str) -> tuple[list[Person], str]:
    """Those written to first, and a note on what was not looked at."""
    folders = all_but_discarded(await account.list_folders(connection), connection)
    sweep = Sweep(connection, account.memory, [each for each in folders if each.role != "Drafts"])
    words = [_spellings(word) for word in _WORD.findall(query)]
    everything = await sweep.search(lambda view: search(view, wire("UNDELETED")))
    taken = _latest_of_both(everything)
    complete = size_of(taken) == size_of(everything)
    taken = taken if complete else merged(taken, await sweep.unindexed())
    seen = _recalled(sweep, taken)
    people: list[Person] = []
    for keys in ([] if complete else _searches(query, connection)) or [[]]:
        hits = _latest_of_both(_among(await sweep.holding(keys), everything)) if keys else {}
        await _read(sweep, merged(taken, hits), seen)
        _remember(sweep, taken, seen)
        if people := await asyncio.to_thread(_people, seen, Own(account.settings.identities), words):
            break
    read = "Only the latest mail was read" + (", and the latest that the server finds for this" if words else "")
    note = "" if complete else f"{read}: counts may be low, and older contacts missing."
    return people, f"{note} {sweep.note}".strip()


def _recalled(sweep: Sweep, hits: Hits) -> _Sightings:
    """Most of the latest mail was read by the call before."""
    known = {folder: sweep.memory.people.get((folder, view.validity), {}) for folder, view in sweep.views.items()}
    return {folder: {uid: each[uid] for uid in hits.get(folder, ()) if uid in each} for folder, each in known.items()}


def _remember(sweep: Sweep, hits: Hits, seen: _Sightings) -> None:
    sweep.memory.people = {}
    for folder, view in sweep.views.items():
        found = ((uid, seen[folder].get(uid)) for uid in hits.get(folder, ()))
        kept = {uid: each for uid, each in found if each and len(each.cast.people) <= _REMEMBERED_PEOPLE}
        sweep.memory.people[folder, view.validity] = kept


async def _read(sweep: Sweep, hits: Hits, seen: _Sightings) -> None:
    unseen = {folder: [uid for uid in uids if uid not in seen.get(folder, ())] for folder, uids in hits.items()}
    async for portion in sweep.read(unseen, _HEADERS, partial(_sighting, cache(_cast))):
        for place, sighting in portion:
            seen[place.folder][place.uid] = sighting


def _sighting(cast_of: Callable[..., _Cast], summary: Summary) -> tuple[Place, Sighting]:
    place, _, facts = summary
    headers = facts.headers
    cast = cast_of(
        headers.raw("From"), headers.raw("To"), *(each for name in _RECIPIENTS for each in headers.all(name))
    )
    identity = hash((cast.sender, facts.gmail_id or headers.raw("Message-ID") or place))
    return place, Sighting(cast, identity, written_at(headers, facts.received))


def _cast(sender: str, to: str, *recipients: str) -> _Cast:
    senders = parse_addresses(sender)[:1]
    named = {each.address.lower(): each for each in (*chain.from_iterable(map(parse_addresses, recipients)), *senders)}
    people = {key: each for key, each in named.items() if "@" in key and not key.startswith("mailer-daemon@")}
    return _Cast(senders[0].address.lower() if senders else "", parse_addresses(to), people)


def _among(hits: Hits, others: Hits) -> Hits:
    return {folder: sorted(set(uids).intersection(others.get(folder, ()))) for folder, uids in hits.items()}


def _latest_of_both(hits: Hits) -> Hits:
    sent = {folder: uids for folder, uids in hits.items() if folder.role == "Sent"}
    rest = {folder: uids for folder, uids in hits.items() if folder not in sent}
    return latest(sent, CONTACT_MESSAGES) | latest(rest, 2 * CONTACT_MESSAGES - min(size_of(sent), CONTACT_MESSAGES))


def _searches(query: str, connection: Connection) -> list[list[Wire]]:
    """For the longest word; then, since servers mind accents, for its consonants, which rarely carry any."""
    word = max(_WORD.findall(query), key=len, default="")
    forms = {unicodedata.normalize("NFC", word).lower(), *_spellings(word)}
    forms = {each for each in forms if each and (each.isascii() or searches_unicode_at_once(connection))}
    pieces = _CONSONANTS.findall(folded(word))[:_PIECES] if word.isalpha() else []
    fields = [wire(name.upper()) for name in ("From", *_RECIPIENTS)]
    exact = [wire("{} {}", name, form) for name in fields for form in sorted(forms)]
    loose = [join(wire("{} {}", name, piece) for piece in pieces) for name in fields if pieces]
    return [keys for keys in (exact, loose) if keys]


def _spellings(text: str) -> set[str]:
    """Müller is typed Muller or Mueller."""
    lowered = unicodedata.normalize("NFC", text).lower()
    return {folded(lowered).translate(_PLAIN), folded(lowered.translate(_SPELT_OUT)).translate(_PLAIN)}


def _people(seen: _Sightings, own: Own, words: list[set[str]]) -> list[Person]:
    people = [each for each in _tally(seen, own) if each.address not in own and _is_meant(each, words)]
    return sorted(people, key=lambda each: (-each.sent, -each.received, -each.last.timestamp(), each.address))


def _is_meant(person: Person, words: list[set[str]]) -> bool:
    known = " ".join(_spellings(" ".join([person.address, *person.names]))) if words else ""
    return all(any(spelling in known for spelling in word) for word in words)


def _tally(seen: _Sightings, own: Own) -> list[Person]:
    people: dict[str, Person] = {}
    counted: set[int] = set()
    # Sent comes first: it tells our aliases, and its copy of a message is the one that counts.
    for folder in sorted(seen, key=lambda each: each.role != "Sent"):
        for _, (cast, identity, written) in sorted(seen[folder].items()):
            if identity in counted:
                continue
            counted.add(identity)
            if folder.role == "Sent":
                own.learn_from_sent(cast.sender, cast.to)
            # Anyone can put our address on mail to the inbox, and would so make a stranger look like a friend.
            ours = folder.role != "Inbox" and cast.sender in own
            for address, mailbox in cast.people.items():
                person = people.get(address) or people.setdefault(address, Person(address))
                person.sent += ours
                person.received += address == cast.sender
                person.last = max(person.last, written)
                if mailbox.name and mailbox.name.strip("'").lower() != address:
                    person.names[mailbox.name] += 1
    return list(people.values())
