"""A counted search: every match, who sent most of them, and a first page."""

import asyncio
import heapq
from collections import Counter
from dataclasses import dataclass, field

from ..._shared.imap.connection import together
from ..._shared.limits import SCANNED_BODIES
from ..._shared.mime.addresses import parse_addresses
from ..messages.summaries import fetch_summaries
from .listing import Page, accepted
from .matches import Key, Matches
from .scope import in_portions
from .selections import Group


@dataclass
class Count:
    groups: list[Group] = field(default_factory=list)
    senders: Counter[str] = field(default_factory=Counter)
    page: Page = field(default_factory=Page)
    #: False where bodies had to be searched here, and there were too many.
    complete: bool = True

    @property
    def total(self) -> int:
        return sum(len(group.uids) for group in self.groups)


async def count_matches(searches: list[Matches], below: Key | None, limit: int) -> Count:
    count, senders = Count(), Counter[str]()
    uids: dict[Matches, list[int]] = {}
    # Only what a page may need is kept, and one more, to know whether there is a next page.
    newest: dict[Key, tuple[Matches, int]] = {}
    labelled: set[Key] = set()
    for portion in in_portions(_to_examine(searches, count)):
        for search, found in zip(portion, await together(_examine(*each) for each in portion.items()), strict=True):
            for key, uid, sender in found:
                # A message under several of Gmail's labels counts once, in the first folder.
                if key in labelled:
                    continue
                if search.by_gmail_id:
                    labelled.add(key)
                uids.setdefault(search, []).append(uid)
                senders[sender] += 1
                if below is None or key < below:
                    newest[key] = search, uid
        newest = {key: newest[key] for key in heapq.nlargest(limit + 1, newest)}
    count.senders = await asyncio.to_thread(_by_address, senders)
    count.groups = [Group(each.view.folder, each.view.validity, group) for each, group in uids.items()]
    count.page = await _page(newest, limit)
    return count


def _by_address(senders: Counter[str]) -> Counter[str]:
    addresses = Counter[str]()
    for sender, messages in senders.items():
        addresses[next((each.address.lower() for each in parse_addresses(sender)), "")] += messages
    return addresses


def _to_examine(searches: list[Matches], count: Count) -> dict[Matches, list[int]]:
    """All candidates, except that only so many bodies are read."""
    candidates, bodies = {each: each.undated for each in searches}, SCANNED_BODIES
    for search in searches:
        if search.words_to_read:
            unread = [uid for uid in search.undated if uid not in search.vouched]
            count.complete &= len(unread) <= bodies
            unread = unread[max(len(unread) - bodies, 0) :]
            bodies -= len(unread)
            candidates[search] = [*unread, *search.vouched]
    return candidates


async def _examine(search: Matches, uids: list[int]) -> list[tuple[Key, int, str]]:
    headers = dict.fromkeys(["From", *search.query.headers])
    summaries = await fetch_summaries(search.view, uids, headers, structure=search.query.has_attachment is not None)
    return [
        (search.key(place.uid, facts.received, facts.gmail_id), place.uid, facts.headers.raw("From"))
        for place, _, facts in await accepted(search, list(summaries.values()))
    ]


def _by_search(matches: dict[Key, tuple[Matches, int]]) -> dict[Matches, list[int]]:
    uids: dict[Matches, list[int]] = {}
    for search, uid in matches.values():
        uids.setdefault(search, []).append(uid)
    return uids


async def _page(matches: dict[Key, tuple[Matches, int]], limit: int) -> Page:
    newest = {key: matches[key] for key in heapq.nlargest(limit, matches)}
    loaded = await together(search.load(uids) for search, uids in _by_search(newest).items())
    summaries = {(each.place.folder, each.place.uid): each for group in loaded for each in group}
    places = ((key, (search.view.folder, uid)) for key, (search, uid) in newest.items())
    found = [(key, summaries[place]) for key, place in places if place in summaries]
    return Page(found, min(newest) if 0 < limit < len(matches) else None)
