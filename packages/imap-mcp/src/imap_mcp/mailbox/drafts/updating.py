"""Editing a draft. The new version is stored before the old one goes, and the owner's own goes only to Trash."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

from ..._shared.digests import digest
from ..._shared.errors import MailError, invalid_argument
from ..._shared.guard.budget import shorten
from ..._shared.imap.catenate import Original
from ..._shared.imap.connection import Connection, ConnectionLost
from ..._shared.imap.drafts import DRAFT, StoredDraft, fetch_draft, has_sent_mark, is_there
from ..._shared.imap.folders import Folder
from ..._shared.imap.moving import move_to
from ..._shared.imap.removal import remove_only, require_removable
from ..._shared.imap.replies import has_flag
from ..._shared.imap.view import View
from ..._shared.imap.wire import is_flag
from ..._shared.mime.headers import Headers
from ..._shared.mime.writing.addresses import Address, choose_identity, parse_addresses
from ..._shared.mime.writing.chunks import MessageData
from ..._shared.mime.writing.draft_id import DraftId
from ..._shared.mime.writing.editing import Edit, edit_draft
from ..._shared.mime.writing.files import too_large
from ..._shared.mime.writing.stored import is_ours
from ..._shared.serving.approval.question import Question
from ..._shared.serving.call import Call
from ...settings import ImapSettings
from ..account import Account
from ..turns import turn
from .content import Fields, describe, remarks
from .folders import drafts_folder, trash_folder
from .policy import identities, local_files
from .storing import Version, store
from .worker import in_worker

#: On an owner's draft whose recipients were cleared, so that clearing and then adding needs approval too.
_WAS_ADDRESSED = "X-Mail-MCP-Addressed"
_SHOWN_CHARS = 2000
_OLD_REMAINS = (
    "The new version is stored, but the old one could not be taken out of Drafts. Use only the new draftId, and do not "
    "repeat this edit."
)


@dataclass(frozen=True)
class Changes:
    """The arguments of `update_draft`. None leaves a thing as it is."""

    from_: str | None
    to: Sequence[str] | None
    cc: Sequence[str] | None
    bcc: Sequence[str] | None
    subject: str | None
    body: str | None
    html: str | None
    format: str | None
    keep_quote: bool
    attachments: Sequence[str] | None
    remove_attachments: Sequence[str] | None


class _Old(NamedTuple):
    """The version to be replaced."""

    source: Original
    #: Where it goes if it is the owner's.
    trash: Folder | None
    flags: list[str]
    highest_uid: int


class _New(NamedTuple):
    data: MessageData
    #: Recipients who need the owner's yes.
    added: tuple[Address, ...]
    fields: Fields


async def update(account: Account, call: Call, draft_id: DraftId, changes: Changes) -> Fields:
    edit = await in_worker(_edit, account.settings, changes)
    # Of two edits of one version, the second then finds it gone. Drafts share 256 locks.
    async with turn(account.state, f"draft {draft_id.digest[:2]}"):
        old = await _fetch(account, draft_id)
        new = await in_worker(_revise, account.settings, old.source.raw, edit, owners=old.trash is not None)
        fields = new.fields
        if new.added:
            call.require_approval(_question(draft_id, changes, edit, new.added, fields))
        new_id = str(await store(account, Version(new.data, old.flags, old.highest_uid, old.source)))
        fate = await _retire(account, draft_id, old)
    changed = [name.rstrip("_") for name, value in asdict(changes).items() if value not in (None, True)]
    people = {name: fields[name] for name in ("to", "cc", "bcc") if fields[name]}
    call.record("change", action="update", draftId=new_id, old=str(draft_id), old_is=fate, changed=changed, **people)
    if fate == "left":
        fields["warning"] = f"{_OLD_REMAINS} {fields['warning'] or ''}".strip()
    note = "The owner's program saved this draft, so the version replaced is in Trash." if fate == "in Trash" else None
    return fields | {"draftId": new_id, "note": note}


def _edit(settings: ImapSettings, changes: Changes) -> Edit:
    def addresses(texts: Sequence[str] | None, name: str) -> tuple[Address, ...] | None:
        return None if texts is None else parse_addresses(texts, name)

    edit = Edit(
        sender=choose_identity(changes.from_, identities(settings)) if (changes.from_ or "").strip() else None,
        to=addresses(changes.to, "to"),
        cc=addresses(changes.cc, "cc"),
        bcc=addresses(changes.bcc, "bcc"),
        subject=changes.subject,
        body=changes.body,
        html=changes.html,
        format=changes.format,
        keep_quote=changes.keep_quote,
        add_files=local_files(settings, changes.attachments),
        remove_files=tuple(name for name in changes.remove_attachments or () if name.strip()),
    )
    if edit == Edit():
        raise invalid_argument("The call names nothing to change.", "Give what should change, or call get_draft.")
    return edit


async def _fetch(account: Account, draft_id: DraftId) -> _Old:
    async def fetch(connection: Connection) -> tuple[StoredDraft, Folder | None]:
        draft = await fetch_draft(connection, await drafts_folder(account, connection), draft_id, writable=True)
        if has_sent_mark(draft.flags):
            cause = "This mail went out and is no longer a draft, so it cannot be edited."
            raise MailError("already_sent", cause, "To say more, write a new one with create_draft.")
        require_removable(draft.view)
        return draft, None if is_ours(Headers(draft.raw)) else await trash_folder(account, connection)

    (raw, flags, view), trash = await account.read(fetch)
    kept = [flag for flag in flags if is_flag(flag) and view.keeps(flag) and not has_flag([flag], DRAFT)]
    source = Original(view.folder, view.validity, draft_id.uid, raw)
    return _Old(source, trash, [DRAFT, *kept], max(draft_id.uid, (view.uid_next or 0) - 1))


def _revise(settings: ImapSettings, raw: bytes, edit: Edit, *, owners: bool) -> _New:
    edited = edit_draft(raw, edit)
    data = edited.data
    # Taking files out of a draft that is too large is the way to mend it, so that may take several steps.
    if len(data) > settings.max_message_bytes and not (edit.remove_files and len(data) < len(raw)):
        raise too_large(settings.max_message_bytes)
    headers = Headers(data.header)
    marked = _WAS_ADDRESSED in headers
    guarded = owners and (edited.had_recipients or marked)
    if guarded and not marked and not any(map(headers.addresses, ("To", "Cc", "Bcc"))):
        data = MessageData(f"{_WAS_ADDRESSED}: 1\r\n".encode() + data.header, data.content)
    fields = describe(data) | remarks(edited.html_removed, edited.missing_images)
    return _New(data, edited.added_recipients if guarded else (), fields)


def _question(draft_id: DraftId, changes: Changes, edit: Edit, added: Sequence[Address], fields: Fields) -> Question:
    # Not a digest of the new bytes: their Date differs each time that the question is put.
    covered = digest(str(draft_id), asdict(changes), [file.sha256 for file in edit.add_files])
    return Question(
        title="Add recipients to a draft that you wrote?",
        action="Add",
        digest=covered,
        lines=[
            *(("Added", str(address)) for address in added),
            *((name.capitalize(), each) for name in ("to", "cc", "bcc") for each in fields[name] or ()),
            ("Subject", fields["subject"]),
            *(("File", file["filename"]) for file in fields["attachments"]),
        ],
        warnings=["Nothing is sent now. If this draft is sent later, the added people get all of it."],
        texts=[("Text", shorten(fields["body"], _SHOWN_CHARS))],
        topic=f"draft {draft_id.digest}",
    )


async def _retire(account: Account, draft_id: DraftId, old: _Old) -> str:
    """Take the old version out of Drafts, and say where it is. The edit has happened, so this never raises."""
    for again in (False, True):
        try:
            async with account.writing() as connection:
                view = View.under(
                    connection, old.source.folder, draft_id.uidvalidity, writable=True, uids=[draft_id.uid]
                )
                if not again or await is_there(view, draft_id.uid):
                    await (move_to(view, [draft_id.uid], old.trash) if old.trash else remove_only(view, [draft_id.uid]))
                return "in Trash" if old.trash else "removed"
        except ConnectionLost:
            continue
        except MailError:
            break
    return "left"
