import re
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from ..._shared.errors import invalid_argument
from ..._shared.guard.budget import Budget
from ..._shared.guard.cutting import cut_text
from ..._shared.guard.results import Data, Result, Truncated
from ..._shared.imap.connection import Connection
from ..._shared.limits import ROW_FIELD_CHARS, SEARCH_CHARS
from ..._shared.serving.arguments import Arguments
from ..._shared.serving.call import Call
from ..._shared.serving.tools import tool
from ...mailbox.account import Account
from ...mailbox.messages.rows import FolderRow, row_fields
from ...mailbox.search.counting import Count, count_matches
from ...mailbox.search.cursors import read_cursor, write_cursor
from ...mailbox.search.listing import Page, next_page
from ...mailbox.search.query import Query, terms_of
from ...mailbox.search.scope import EVERYWHERE, unopened_note
from ...mailbox.search.selections import save_selection
from ...mailbox.search.starting import start_search
from ...mailbox.search.times import parse_time
from ...mailbox.search.waiting import until_found
from ..fields import Details, Since, WaitSeconds
from .fitting import fit_rows

_ROWS_WITH_COUNT = 3
_TOP_SENDERS = 10
_BYTES_PER_SENDER = 300
_UNOPENED_NAMED = 3
_OPERATOR = re.compile(r"OR|AND|NOT|\||(?:from|to|subject|has|is|in|after|before|label):.+|\w+\*|\*\w+")
_NOT_FILTERS = {"limit", "cursor", "details", "count", "wait_seconds", "mailbox"}

Words = Annotated[str | None, Field(max_length=SEARCH_CHARS)]


class Args(Arguments):
    mailbox: str | None = Field(None, description='Folder name or role; default Inbox; "*" is all but Trash and Junk')
    from_: Words = None
    to: Words = None
    subject: Words = None
    text: Words = Field(None, description='In headers or body. All words must match; "quote" a phrase')
    since: Since = None
    before: str | None = Field(None, description="As since")
    seen: bool | None = None
    flagged: bool | None = None
    answered: bool | None = None
    keyword: Words = None
    has_attachment: bool | None = None
    bulk: bool | None = Field(None, description="Newsletters and list mail")
    gmail_query: Words = Field(None, description="Gmail search syntax; Gmail only")
    limit: int | None = Field(None, ge=0)
    cursor: str | None = Field(None, description="next_cursor, with the same filters")
    details: Details = False
    count: bool = Field(False, description="Add the total, top senders and a selection for bulk changes")
    wait_seconds: WaitSeconds = 0


class TopSender(Data):
    address: str
    count: int


class Listing(Result):
    mailbox: str
    returned: int
    total_matching: int | None = None
    selection: str | None = None
    next_cursor: str | None = None
    note: str | None = None
    #: Some of the folders that the server would not open.
    unopened: list[str] | None = None
    truncated: Truncated | None = None
    top_senders: list[TopSender] | None = None
    messages: list[FolderRow]


class _Found(NamedTuple):
    mailbox: str
    page: Page
    rows: list[FolderRow]
    counted: Count | None
    #: Names the search in its cursors.
    search: str
    unopened: list[str]


@tool("List or search messages")
async def list_messages(args: Args, account: Account, call: Call) -> Listing:
    """List or search mail, newest first; filters combine. Changes nothing. For mail not yet handed over use
    list_new_messages; to read one, get_message."""
    if args.limit == 0 and not args.count:
        raise invalid_argument("limit can be 0 only with count: true.")
    if (args.mailbox or "").strip() == EVERYWHERE:
        args = args.model_copy(update={"mailbox": EVERYWHERE})
    query = _query(args)
    found = await until_found(
        account,
        args.mailbox,
        args.wait_seconds,
        lambda: account.read(lambda connection: _find(args, account, connection, query)),
        lambda found: found.rows or (found.counted and found.counted.total),
    )
    extras = _count_fields(account, found.counted, call.budget) if found.counted else {}
    return fit_rows(call.budget, lambda rows: _result(found, rows, query, extras), found.rows)


def _query(args: Args) -> Query:
    words = {"From": args.from_, "To": args.to, "Subject": args.subject, "Text": args.text}
    flags = {"\\Seen": args.seen, "\\Flagged": args.flagged, "\\Answered": args.answered}
    flags |= {args.keyword.strip(): True} if args.keyword and args.keyword.strip() else {}
    return Query(
        terms=tuple(term for field, text in words.items() for term in terms_of(field, text)),
        flags=tuple((name, wanted) for name, wanted in flags.items() if wanted is not None),
        since=parse_time(args.since, "since"),
        before=parse_time(args.before, "before"),
        has_attachment=args.has_attachment,
        bulk=args.bulk,
        gmail_query=args.gmail_query or None,
    )


async def _find(args: Args, account: Account, connection: Connection, query: Query) -> _Found:
    folder = None if args.mailbox == EVERYWHERE else await account.folder(connection, args.mailbox)
    search = args.model_dump_json(exclude=_NOT_FILTERS) + (folder.wire_name if folder else "")
    below = read_cursor(args.cursor, search)
    limit = _ROWS_WITH_COUNT if args.count and args.limit is None else account.settings.limit(args.limit)
    if args.count:
        searches, unopened = await start_search(account, connection, folder, query, None, 0)
        count = await count_matches(searches, below, limit)
        page = count.page
    else:
        searches, unopened = await start_search(account, connection, folder, query, below, limit + 1)
        count, page = None, await next_page(searches, limit)
    summaries = [summary for _, summary in page.found]
    fields = await row_fields(connection, summaries, details=args.details)
    rows = [
        FolderRow(**row, mailbox=None if folder else summary.place.folder.name)
        for summary, row in zip(summaries, fields, strict=True)
    ]
    listed = {each.place.folder: each.place.validity for each in summaries}
    account.validities.handing_out({folder: searches[0].view.validity} if folder else listed)
    return _Found(folder.name if folder else EVERYWHERE, page, rows, count, search, [each.name for each in unopened])


def _count_fields(account: Account, count: Count, budget: Budget) -> dict[str, Any]:
    senders = count.senders.most_common(min(_TOP_SENDERS, budget.limit_bytes // _BYTES_PER_SENDER))
    size = min(ROW_FIELD_CHARS, budget.limit_bytes // 20)
    return {
        "total_matching": count.total,
        "top_senders": [TopSender(address=cut_text(address, size), count=n) for address, n in senders],
        "selection": save_selection(account.state, count.groups),
    }


def _result(found: _Found, rows: list[FolderRow], query: Query, extras: dict[str, Any]) -> Listing:
    whole = len(rows) == len(found.rows)
    resume = found.page.resume if whole else found.page.found[len(rows) - 1][0]
    return Listing(
        mailbox=found.mailbox,
        returned=len(rows),
        next_cursor=write_cursor(resume, found.search) if resume else None,
        note=" ".join(_notes(found, query, whole)) or None,
        unopened=found.unopened[:_UNOPENED_NAMED] or None,
        truncated=Truncated.of(len(rows), len(found.rows), "Repeat this call with next_cursor as cursor."),
        messages=rows,
        **extras,
    )


def _notes(found: _Found, query: Query, whole: bool) -> Iterator[str]:
    if found.counted and not found.counted.complete:
        yield "The server cannot search for this text, and only the latest mail was read: the count may be too low."
    if whole and (examined := found.page.gave_up_after):
        yield f"The server cannot filter this, and {examined} messages were examined here."
        yield "Older mail may match too: go on with next_cursor."
    if found.unopened:
        yield unopened_note(len(found.unopened))
    if not found.rows and any(_OPERATOR.fullmatch(word) for _, word in query.terms):
        yield "Words are matched as written, also inside longer ones: there are no operators or wildcards."
    if query.since is not None and query.before is not None and query.since >= query.before:
        yield "Nothing can match: since is not earlier than before, which is exclusive."
