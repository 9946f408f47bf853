"""Mail that has not been handed over: finding it, and marking exactly what a result holds."""

from contextlib import AbstractAsyncContextManager
from typing import Any, NamedTuple

import anyio

from ..._shared.errors import MailError
from ..._shared.imap.connection import Connection
from ..._shared.imap.dates import parse_received
from ..._shared.imap.folders import Folder
from ..._shared.imap.replies import flags_of, has_flag
from ..._shared.imap.view import View
from ..._shared.imap.wire import wire
from ..account import Account
from ..messages.rows import row_fields
from ..messages.summaries import is_refusal
from ..search.listing import Page, next_page
from ..search.matches import MOST_DATES, Matches
from ..search.query import Query
from ..search.recall import search_between
from ..search.scope import in_portions
from ..turns import turn
from .marks import Marks


class NewMail(NamedTuple):
    rows: list[dict[str, Any]]
    total: int
    marks: Marks


def taking_turns(account: Account, folder: Folder) -> AbstractAsyncContextManager[None]:
    """One call at a time, over all processes, between finding new mail and marking it."""
    return turn(account.state, f"new mail {folder.wire_name}")


async def find_new(
    account: Account, connection: Connection, folder: Folder, since: float | None, limit: int, *, details: bool
) -> NewMail:
    view = View(connection, folder, writable=True, resume=True)
    found = await _as_searched(account, view, since, limit) or await _by_flags(account, view, since, limit)
    page, candidates = found
    account.validities.handing_out({folder: view.validity})
    rows = await row_fields(connection, [summary for _, summary in page.found], details=details)
    return NewMail(rows, candidates if page.resume else len(rows), Marks(account, folder, view.validity))


async def _as_searched(account: Account, view: View, since: float | None, limit: int) -> tuple[Page, int] | None:
    """The first page and the total. None if the server refuses to search for a keyword, or may have got it wrong."""
    keyword = account.settings.seen_keyword
    matches = Matches(view, account.memory, Query(flags=((keyword, False),), since=since))
    try:
        await matches.start(limit)
    except MailError as error:
        if not is_refusal(error):
            raise
        return None
    if view.exists and not matches.undated and not view.keeps(keyword):
        return None
    if matches.undated:
        left_out = Marks(account, view.folder, view.validity).kept_here()
        left_out |= await _too_old(account, view, matches.undated, since)
        matches.undated = [uid for uid in matches.undated if uid not in left_out]
    candidates = len(matches.undated)
    page = await next_page([matches], limit)
    return None if page.rejected and page.resume else (page, candidates)


async def _by_flags(account: Account, view: View, since: float | None, limit: int) -> tuple[Page, int]:
    """The slow way, which looks at each message itself."""
    matches = Matches(view, account.memory, Query(since=since))
    await matches.start(limit)
    marked = Marks(account, view.folder, view.validity).kept_here()
    uids, new = [uid for uid in matches.undated if uid not in marked], set[int]()
    for portion in in_portions({view: uids}, MOST_DATES):
        for uid, items in (await view.fetch(portion[view], wire("FLAGS INTERNALDATE"))).items():
            old = any(has_flag(flags_of(items), name) for name in (account.settings.seen_keyword, "\\Deleted"))
            if not old and matches.query.in_time(parse_received(items.get("INTERNALDATE"))):
                new.add(uid)
    matches.undated = [uid for uid in uids if uid in new]
    return await next_page([matches], limit), len(new)


async def mark_returned(marks: Marks, uids: list[int]) -> int:
    """How many were marked. If the call is cancelled meanwhile, nobody will see its rows, so the marks go again."""
    try:
        with anyio.CancelScope(shield=True):
            marked = await marks.add(uids)
        await anyio.lowlevel.checkpoint()
    except BaseException:
        with anyio.CancelScope(shield=True):
            await marks.remove(uids)
        raise
    return marked


async def _too_old(account: Account, view: View, uids: list[int], since: float | None) -> set[int]:
    """A search knows only days, and `total_new` must be exact."""
    if since is None:
        return set()
    doubtful = set(uids).intersection(await search_between(view, account.memory, since, since, wire("ALL")))
    fetched = await view.fetch(doubtful, wire("INTERNALDATE"))
    return {uid for uid, items in fetched.items() if parse_received(items.get("INTERNALDATE")) < int(since)}
