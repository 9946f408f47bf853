"""A message as a row of a listing."""

import asyncio
from typing import Any

from ..._shared.guard.budget import shorten
from ..._shared.guard.results import Data
from ..._shared.guard.shapes import find_shapes, in_order
from ..._shared.imap.connection import Connection, together
from ..._shared.imap.folders import Folder
from ..._shared.imap.view import View
from ..._shared.limits import ROW_FIELD_CHARS
from ..._shared.mime.headers import Headers, format_addresses
from ..._shared.mime.writing.draft_id import DraftId, draft_digest
from .details import load_details
from .download import INLINE_BYTES, download, whole_message
from .summaries import Facts, Summary


class Row(Data):
    uid: int
    subject: str
    from_: str
    to: str
    date: str | None = None
    size: int | None = None
    flags: list[str]
    seen: bool
    flagged: bool
    answered: bool
    hasAttachments: bool
    suspicious: list[str] | None = None
    draftId: str | None = None
    snippet: str | None = None
    kind: str | None = None
    attachments: list[str] | None = None


class FolderRow(Row):
    """A row of a listing that may span folders."""

    mailbox: str | None = None


def heading(headers: Headers, chars: int) -> dict[str, Any]:
    """`subject`, `from_`, `to` and `date`, as every result writes them."""
    date = headers.date()
    return {
        "subject": shorten(headers.text("Subject"), chars),
        "from_": shorten(format_addresses(headers.addresses("From")), chars),
        "to": shorten(format_addresses(headers.addresses("To")), chars),
        "date": date.isoformat() if date else None,
    }


async def row_fields(
    connection: Connection, summaries: list[Summary], *, details: bool = False
) -> list[dict[str, Any]]:
    """The fields of each summary's row. Only `details`, and drafts without a Message-ID, cost a round trip."""
    unread = [each.facts for each in summaries if each.facts.row is None]
    if sum(len(each.headers.block) for each in unread) < INLINE_BYTES:
        _read_headers(unread)
    else:
        await asyncio.to_thread(_read_headers, unread)
    drafts = [each for each in summaries if each.place.folder.role == "Drafts"]
    ids: dict[Facts, str] = {}
    for view, group in _by_folder(connection, drafts):
        ids |= await _draft_ids(view, drafts[0].place.validity, group)
    if details:
        await together(load_details(view, group) for view, group in _by_folder(connection, summaries))
    return [_row(each, ids.get(each.facts), details) for each in summaries]


def _row(summary: Summary, draft_id: str | None, details: bool) -> dict[str, Any]:
    place, flags, facts = summary
    lowered = {each.lower() for each in flags}
    row: dict[str, Any] = {"uid": place.uid, **(facts.row or {}), "flags": flags, "draftId": draft_id}
    row.update(seen="\\seen" in lowered, flagged="\\flagged" in lowered, answered="\\answered" in lowered)
    if details and facts.details:
        shapes = in_order({*(row["suspicious"] or ()), *facts.details["suspicious"]})
        row.update(facts.details, suspicious=shapes or None)
    return row


def _read_headers(messages: list[Facts]) -> None:
    for facts in messages:
        fields = heading(facts.headers, ROW_FIELD_CHARS)
        shapes = find_shapes(fields["subject"], fields["from_"], fields["to"])
        facts.row = fields | {"size": facts.size, "hasAttachments": facts.has_files, "suspicious": shapes or None}


def _by_folder(connection: Connection, summaries: list[Summary]) -> list[tuple[View, dict[int, Facts]]]:
    """Those that the server hands over."""
    groups: dict[tuple[Folder, int], dict[int, Facts]] = {}
    for place, _, facts in summaries:
        if not facts.withheld:
            groups.setdefault(place[:2], {})[place.uid] = facts
    return [(View.under(connection, *folder), group) for folder, group in groups.items()]


async def _draft_ids(view: View, validity: int, drafts: dict[int, Facts]) -> dict[Facts, str]:
    ids = {}
    for uid, facts in drafts.items():
        raw: bytes | None = facts.headers.block
        if not facts.headers.message_ids("Message-ID"):
            raw = next((each.fetched.raw for each in (await download(view, [uid], whole_message)).values()), None)
        if raw is not None:
            ids[facts] = str(DraftId(validity, uid, draft_digest(raw)))
    return ids
