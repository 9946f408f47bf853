"""A message as a row of a listing."""

import asyncio
from typing import Any

from ..._shared.guard.budget import shorten
from ..._shared.guard.results import Data
from ..._shared.guard.shapes import find_shapes, in_order
from ..._shared.imap.connection import Connection, together
from ..._shared.imap.view import View
from ..._shared.limits import ROW_FIELD_CHARS
from ..._shared.mime.headers import Headers
from ..._shared.mime.writing.draft_id import DraftId, draft_digest
from ..memory import Place
from ..search.scope import by_view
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
        "from_": shorten(headers.people("From"), chars),
        "to": shorten(headers.people("To"), chars),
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
    served = {place: facts for place, _, facts in summaries if not facts.withheld}
    ids = await _draft_ids(
        connection, {place: facts for place, facts in served.items() if place.folder.role == "Drafts"}
    )
    if details:
        await together(load_details(*group) for group in by_view(connection, served))
    return [_row(each, ids.get(each.place), details) for each in summaries]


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


async def _draft_ids(connection: Connection, drafts: dict[Place, Facts]) -> dict[Place, str]:
    ids = {}
    for place, facts in drafts.items():
        raw: bytes | None = facts.headers.block
        if not facts.headers.message_ids("Message-ID"):
            found = await download(View.under(connection, place.folder, place.validity), [place.uid], whole_message)
            raw = next((each.fetched.raw for each in found.values()), None)
        if raw is not None:
            ids[place] = str(DraftId(place.validity, place.uid, draft_digest(raw)))
    return ids
