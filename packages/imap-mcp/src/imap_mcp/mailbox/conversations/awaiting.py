"""Sent mail that no person has answered."""

import asyncio
import heapq
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from ..._shared.imap.connection import Connection, together
from ..._shared.imap.folders import Folder
from ..._shared.imap.view import View
from ..._shared.imap.wire import Wire, any_of, wire
from ..._shared.limits import AWAITING_ANSWERS, AWAITING_BOUNCES, AWAITING_SENT, SCANNED_MESSAGES
from ...reading.bounces import Bounce, read_bounce
from ...reading.kinds import KIND_HEADERS, kind_of
from ..account import Account
from ..messages.download import download, read_all
from ..messages.summaries import Summary
from ..search.commands import searches_unicode_at_once
from ..search.listing import next_page
from ..search.matches import Key, Matches
from ..search.query import Query
from ..search.recall import search_between
from ..search.scope import by_view, real_folders
from .letters import LETTER_HEADERS, Letter, Own, recipients_of, topic_of, written_at
from .sweep import Hits, Sweep, ascii_if_refused, latest, merged, size_of

_HEADERS = (*LETTER_HEADERS, *KIND_HEADERS, "To", "Cc", "Bcc")
_ID_DOMAINS = 5
_DOMAIN_CHARS = 50
_REPORTS = {"delivery-status": "message/delivery-status", "disposition-not": "message/disposition-notification"}
# Between them these find all that can count: what names another message, has a reply's subject, or is a bounce.
_MAY_COUNT = (
    *(f'HEADER {name} ""' for name in ("In-Reply-To", "References", "X-Failed-Recipients")),
    *(f'SUBJECT "{text}"' for text in (":", "[", "=?")),
    *(f'FROM "{text}"' for text in ("daemon", "demon", "master", "mail delivery", "microsoftexchange")),
    *(f'HEADER Return-Path "{text}"' for text in ("<>", "daemon")),
    "HEADER Content-Type report",
)


class Unanswered(NamedTuple):
    key: Key
    summary: Summary
    bounced: bool


class Awaiting(NamedTuple):
    folder: Folder
    found: list[Unanswered]
    #: Set if older sent mail is still to be checked.
    resume: Key | None
    note: str


class _Reply(NamedTuple):
    """The little that is kept of a message that may answer another, since there can be thousands."""

    id: str
    ancestors: tuple[str, ...]
    sender: str
    written: datetime
    #: In lower case; None unless the subject is that of a reply.
    topic: str | None
    #: It is neither automatic nor a draft.
    by_person: bool


@dataclass
class _Mail:
    sent: list[Letter] = field(default_factory=list)
    replies: list[_Reply] = field(default_factory=list)
    #: The newest first, and one more than will be opened.
    reports: list[Letter] = field(default_factory=list)


async def find_awaiting(account: Account, connection: Connection, since: float, below: Key | None) -> Awaiting:
    folders = await account.list_folders(connection)
    view = View(connection, await account.folder(connection, "Sent"))
    matches = Matches(view, account.memory, Query(since=since), below)
    await matches.start(AWAITING_SENT)
    page = await next_page([matches], AWAITING_SENT)
    account.validities.handing_out({view.folder: view.validity})
    if not page.found:
        return Awaiting(view.folder, [], page.resume, "")
    others = [each for each in real_folders(folders, connection) if each.role != "Drafts"]
    sweep = Sweep(connection, account.memory, [view.folder, *others], view)
    sent = [summary for _, summary in page.found]
    hits, complete = await _mail_since(sweep, sent)
    mail = await _read(sweep, hits, sent)
    reports = mail.reports
    waiting = await asyncio.to_thread(_unanswered, mail, Own(account.settings.identities))
    bounces = await _read_bounces(connection, reports[:AWAITING_BOUNCES]) if waiting else []
    failed = {each.place for report, bounce in bounces for each in _returned(report, bounce, mail.sent)}
    left = {each.place for each in waiting}
    notes = [
        "" if complete else "There was too much mail to read it all: some of these may have been answered.",
        "Only the latest bounces were read: more of these may have bounced." if reports[AWAITING_BOUNCES:] else "",
        sweep.note,
    ]
    found = [Unanswered(key, each, each.place in failed) for key, each in page.found if each.place in left]
    return Awaiting(view.folder, found, page.resume, " ".join(filter(None, notes)))


async def _mail_since(sweep: Sweep, sent: list[Summary]) -> tuple[Hits, bool]:
    """What may answer the sent mail, and whether that is all of it."""
    first = min(
        min(each.facts.received, written_at(each.facts.headers, each.facts.received).timestamp()) for each in sent
    )

    async def search(criteria: Wire) -> Hits:
        return await sweep.search(lambda view: search_between(view, sweep.memory, first, None, criteria))

    hits = await search(wire("UNDELETED"))
    # Gmail finds only whole words in headers.
    if size_of(hits) > SCANNED_MESSAGES and not sweep.connection.is_gmail:
        wide_colon = [wire("SUBJECT {}", "：")] if searches_unicode_at_once(sweep.connection) else []
        may_count = [*map(wire, _MAY_COUNT), *wide_colon]
        hits = await ascii_if_refused(may_count, lambda keys: search(wire("UNDELETED {}", any_of(keys))))
        hits = merged(hits, await sweep.unindexed(first))
    if size_of(hits) <= AWAITING_ANSWERS:
        return hits, True
    likeliest = latest(await search(wire("UNDELETED {}", _naming_any(sent))), AWAITING_ANSWERS)
    return merged(likeliest, latest(hits, AWAITING_ANSWERS - size_of(likeliest))), False


def _naming_any(sent: list[Summary]) -> Wire:
    """Our ids end in a few domains, so a few keys find what names most of them."""
    ids = (each for summary in sent for each in summary.facts.headers.message_ids("Message-ID") if each.isascii())
    domains = Counter(each[1:-1].rpartition("@")[2][:_DOMAIN_CHARS] for each in ids)
    texts = [domain for domain, _ in domains.most_common(_ID_DOMAINS)] or [""]
    return any_of([wire("HEADER {} {}", name, text) for name in ("In-Reply-To", "References") for text in texts])


async def _read(sweep: Sweep, hits: Hits, sent: list[Summary]) -> _Mail:
    mail, places = _Mail(), {each.place for each in sent}
    hits = merged(hits, {sent[0].place.folder: [each.uid for each in places]})
    async for portion in sweep.read(hits, _HEADERS, _examined):
        mail.sent += (letter for letter, _, _ in portion if letter.place in places)
        mail.replies += (reply for _, _, reply in portion if reply.ancestors or reply.topic is not None)
        reports = [*mail.reports, *(letter for letter, kind, _ in portion if kind == "bounce")]
        mail.reports = heapq.nlargest(AWAITING_BOUNCES + 1, reports, key=lambda each: each.facts.received)
    return mail


def _examined(summary: Summary) -> tuple[Letter, str | None, _Reply]:
    letter = Letter(summary)
    kind = _kind(letter)
    topic = letter.topic.casefold() if letter.topic != " ".join(letter.headers.text("Subject").split()) else None
    # The replies of one thread name the same messages.
    ancestors = tuple(map(sys.intern, letter.ancestors))
    return (
        letter,
        kind,
        _Reply(letter.id, ancestors, letter.sender, letter.written, topic, not (kind or letter.is_draft)),
    )


def _unanswered(mail: _Mail, own: Own) -> list[Letter]:
    for letter in mail.sent:
        own.learn_from_sent(letter.sender, letter.headers.addresses("To"))
    answers = [each for each in mail.replies if each.by_person and each.sender not in own]
    answered = _with_ancestors({name for each in answers for name in each.ancestors}, mail.replies)
    by_sender: dict[str, list[_Reply]] = defaultdict(list)
    for answer in answers:
        by_sender[answer.sender].append(answer)
    waiting = []
    # A provider and a mail program may each file a copy.
    ours = {(each.id or each.place, each.topic): each for each in mail.sent if each.sender in own or not each.sender}
    for letter in ours.values():
        recipients = recipients_of(letter.headers)
        others = [each for each in recipients if each not in own]
        followed = (_follows(answer, letter) for each in others for answer in by_sender.get(each, ()))
        # Mail to hidden recipients only is still mail to others.
        if (others or not recipients) and not (_kind(letter) or letter.id in answered or any(followed)):
            waiting.append(letter)
    return waiting


def _kind(letter: Letter) -> str | None:
    """`bounce` or `auto_reply`, or None for what a person wrote."""
    declared = letter.headers.raw("Content-Type").lower()
    kind = kind_of(letter.headers, {part for word, part in _REPORTS.items() if word in declared})
    if kind in ("bounce", "auto_reply"):
        return kind
    return "auto_reply" if letter.headers.raw("Auto-Submitted").lower().startswith("auto-") else None


def _with_ancestors(ids: set[str], replies: list[_Reply]) -> set[str]:
    """An answer to our reminder answers what we reminded of, also if it does not name that."""
    ancestors = {each.id: each.ancestors for each in replies}
    waiting = list(ids)
    while waiting:
        fresh = set(ancestors.pop(waiting.pop(), ())) - ids
        ids |= fresh
        waiting += fresh
    return ids


def _follows(answer: _Reply, letter: Letter) -> bool:
    """Whether a recipient's later message answers `letter` without naming it."""
    if answer.written <= letter.written or answer.id in letter.ancestors:
        return False
    if answer.ancestors and letter.id:
        return not set(answer.ancestors).isdisjoint(letter.ancestors)
    return answer.topic == letter.topic.casefold()


async def _read_bounces(connection: Connection, reports: list[Letter]) -> list[tuple[Letter, Bounce]]:
    async def read(view: View, group: dict[int, Letter]) -> list[tuple[Letter, Bounce]]:
        messages = await read_all(await download(view, list(group)))
        bounces = {uid: read_bounce(each.headers, each.body, each.reports) for uid, each in messages.items()}
        return [(group[uid], bounce) for uid, bounce in bounces.items() if bounce]

    groups = by_view(connection, {each.place: each for each in reports})
    return [pair for pairs in await together(read(*group) for group in groups) for pair in pairs]


def _returned(report: Letter, bounce: Bounce, sent: list[Letter]) -> list[Letter]:
    """What a bounce is about. Where it names no id, that is the last mail before it to the address that failed."""
    if bounce.message_id:
        return [each for each in sent if each.id == bounce.message_id]
    failed = {each.lower() for each in bounce.recipients}
    fitting = [
        each
        for each in sent
        if each.written <= report.written
        and (not bounce.subject or topic_of(bounce.subject) == each.topic)
        and not failed.isdisjoint(recipients_of(each.headers))
    ]
    return sorted(fitting, key=lambda each: each.written)[-1:]
