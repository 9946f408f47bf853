"""Which messages make a thread, each once and in order. Only identifiers link messages, never a subject. No I/O."""

import heapq
import zlib
from collections import defaultdict
from collections.abc import Iterable

from .letters import Letter


def thread_of(anchor: Letter, candidates: Iterable[Letter]) -> list[Letter]:
    """Those that are linked to `anchor`, oldest first."""
    return _in_order(_each_once(_linked(anchor, [anchor, *candidates]), anchor))


def thread_id(thread: list[Letter]) -> str:
    """The first message's id, also where only its replies are here. Empty where no message has one."""
    return next((each.ids[0] for each in thread if each.ids), "")


def fingerprint(letter: Letter) -> int:
    """Stays the same when the message is moved."""
    return zlib.crc32(repr((letter.id, *_traits(letter))).encode())


def _linked(anchor: Letter, letters: list[Letter]) -> list[Letter]:
    holders: dict[str | int, list[Letter]] = defaultdict(list)
    for letter in letters:
        for link in _links(letter):
            holders[link].append(letter)
    reached, waiting = {anchor}, [anchor]
    while waiting:
        for link in _links(waiting.pop()):
            fresh = set(holders.pop(link, ())) - reached
            reached |= fresh
            waiting += fresh
    return [each for each in letters if each in reached]


def _links(letter: Letter) -> list[str | int]:
    return [*letter.ids, letter.facts.gmail_thread] if letter.facts.gmail_thread else [*letter.ids]


def _each_once(letters: list[Letter], anchor: Letter) -> list[Letter]:
    kept: dict[str | int, list[Letter]] = defaultdict(list)
    # Gmail shows a draft in All Mail too.
    drafts = {each.facts.gmail_id for each in letters if each.is_draft} - {None}
    for letter in sorted(letters, key=lambda each: _preference(each, anchor)):
        discarded_draft = letter.is_draft and letter.place.folder.role == "Trash" and letter is not anchor
        if discarded_draft or (letter.facts.gmail_id in drafts and not letter.is_draft):
            continue
        namesakes = kept[letter.id or letter.facts.gmail_id or letter.facts.size or 0]
        if not any(_is_copy(letter, other) for other in namesakes):
            namesakes.append(letter)
    return [each for namesakes in kept.values() for each in namesakes]


def _preference(letter: Letter, anchor: Letter) -> tuple[bool, ...]:
    """Trash comes after Drafts, because it holds a draft's earlier versions, not always flagged."""
    role = letter.place.folder.role
    return role == "Trash", letter.is_draft, letter is not anchor, role not in ("Inbox", "Sent")


def _is_copy(letter: Letter, namesake: Letter) -> bool:
    """A list may rewrite the sender, and sending renews the date; but some programs give all their mail one id."""
    alike = sum(ours == theirs for ours, theirs in zip(_traits(letter), _traits(namesake), strict=True))
    return alike >= 2 if letter.id else alike == 3 and letter.place.folder != namesake.place.folder


def _traits(letter: Letter) -> tuple[object, ...]:
    return letter.sender, letter.topic, letter.headers.raw("Date")


def _in_order(letters: list[Letter]) -> list[Letter]:
    """By date, except that no reply comes before what it answers, whatever its sender's clock said."""
    letters = sorted(letters, key=lambda each: (each.written, each.facts.received, each.place.uid))
    ranks = {each.id: rank for rank, each in reversed(list(enumerate(letters)))}
    replies: dict[int | None, list[int]] = defaultdict(list)
    for rank, letter in enumerate(letters):
        replies[next((ranks[each] for each in reversed(letter.ancestors) if each in ranks), None)].append(rank)
    order: list[int] = []
    ready = replies.pop(None, [])
    while ready or replies:
        # With none ready, the rest answer each other in a circle.
        ready = ready or replies.pop(min(replies, key=lambda parent: replies[parent][0]))
        order.append(heapq.heappop(ready))
        for rank in replies.pop(order[-1], ()):
            heapq.heappush(ready, rank)
    return [letters[rank] for rank in order]
