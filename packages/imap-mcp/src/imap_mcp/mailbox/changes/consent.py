"""When a change needs the person's yes, and what they are shown."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from ..._shared.digests import digest
from ..._shared.guard.budget import shorten
from ..._shared.imap.connection import Connection
from ..._shared.imap.folders import Folder
from ..._shared.imap.uids import format_uids
from ..._shared.imap.view import View
from ..._shared.limits import ROW_PAUSE_SECONDS, UNASKED_MESSAGES
from ..._shared.mime.addresses import format_addresses
from ..._shared.serving.approval.question import Question
from ..._shared.serving.call import Call
from ..account import Account
from ..messages.summaries import fetch_summaries
from ..search.selections import Group

NO_UNDO = "This cannot be undone."

_TABLES = "CREATE TABLE IF NOT EXISTS unasked (account TEXT PRIMARY KEY, messages INTEGER, last REAL)"
_SAMPLE = 5
_SAMPLE_CHARS = 90
_FOLDERS_SHOWN = 20


class Proposal(NamedTuple):
    """`verb`, `action`, `warnings` and the labels of `lines` are our own words."""

    verb: str
    action: str
    lines: Sequence[tuple[str, str]] = ()
    destination: Folder | None = None
    warnings: Sequence[str] = ()
    always_asks: bool = False


def messages(count: int) -> str:
    return f"{count:,} message{'' if count == 1 else 's'}"


async def get_consent(account: Account, call: Call, proposal: Proposal, groups: list[Group]) -> None:
    """Return only if the change may go ahead."""
    count = sum(len(group.uids) for group in groups)
    if not count or call.approval_route == "client":
        return
    earlier = _count_in(account, 0 if proposal.always_asks else count)
    if not proposal.always_asks and earlier + count <= UNASKED_MESSAGES:
        return
    destination = proposal.destination
    lines = [("Action", proposal.action), *proposal.lines, ("Messages", str(count)), *_folder_lines(groups)]
    lines += [("To folder", destination.name)] if destination else []
    lines += [("Named just before, without approval", messages(earlier))] if earlier else []
    lines += await account.read(lambda connection: sample_lines(connection, groups))
    covered = [(group.folder.wire_name, group.validity, format_uids(group.uids)) for group in groups]
    facts = digest(proposal._replace(destination=None), destination and destination.wire_name, covered)
    title = f"{proposal.verb} {messages(count)}?"
    call.require_approval(Question(title, proposal.verb, facts, lines, proposal.warnings))
    with account.state.transaction(_TABLES) as db:
        db.execute("DELETE FROM unasked WHERE account = ?", (account.state.account,))


async def sample_lines(connection: Connection, groups: list[Group]) -> list[tuple[str, str]]:
    """Senders and subjects from all over the set, so that its start cannot stand for the rest."""
    count = sum(len(group.uids) for group in groups)
    picks = range(count) if count <= 2 * _SAMPLE else [n * (count - 1) // (_SAMPLE - 1) for n in range(_SAMPLE)]
    lines, start = [], 0
    for group in groups:
        uids = [group.uids[pick - start] for pick in picks if 0 <= pick - start < len(group.uids)]
        start += len(group.uids)
        if uids:
            view = View(connection, group.folder, validity=group.validity)
            for _, summary in sorted((await fetch_summaries(view, uids, ("From", "Subject"))).items()):
                headers = summary.facts.headers
                sender = headers.addresses("From")[:1]
                # A long name must not push the address out of sight.
                if len(who := format_addresses(sender)) > _SAMPLE_CHARS:
                    who = shorten(sender[0].address, 2 * _SAMPLE_CHARS)
                subject = shorten(headers.text("Subject"), _SAMPLE_CHARS)
                lines.append(("Sample", f"{who or '(no sender)'}: {subject or '(no subject)'}"))
    return lines


def _folder_lines(groups: list[Group]) -> list[tuple[str, str]]:
    if len(groups) == 1:
        return [("From folder", groups[0].folder.name)]
    largest = sorted(groups, key=lambda group: -len(group.uids))
    lines = [("From folder", f"{group.folder.name} ({len(group.uids)})") for group in largest[:_FOLDERS_SHOWN]]
    return lines + ([("Further folders", str(rest))] if (rest := len(groups) - len(lines)) else [])


def _count_in(account: Account, count: int) -> int:
    """How many the calls just before have named unasked. `count` joins them if it fits, in the same transaction."""
    owner, now = account.state.account, time.time()
    with account.state.transaction(_TABLES) as db:
        query = "SELECT messages FROM unasked WHERE account = ? AND last > ?"
        earlier: int = (db.execute(query, (owner, now - ROW_PAUSE_SECONDS)).fetchone() or (0,))[0]
        if count and earlier + count <= UNASKED_MESSAGES:
            db.execute("INSERT OR REPLACE INTO unasked VALUES (?, ?, ?)", (owner, earlier + count, now))
    return earlier
