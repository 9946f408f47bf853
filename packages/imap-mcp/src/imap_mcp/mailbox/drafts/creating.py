"""A new draft: a fresh mail, a reply or a forward, composed and stored once."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from ..._shared.errors import MailError, invalid_argument
from ..._shared.imap.drafts import DRAFT
from ..._shared.mime.writing.addresses import Recipients, choose_identity, parse_recipients
from ..._shared.mime.writing.compose import Mail, compose
from ..._shared.mime.writing.draft_id import DraftId, id_digest
from ..._shared.mime.writing.stored import draft_data
from ..._shared.serving.call import Call
from ...settings import ImapSettings
from ..account import Account
from .content import Fields, describe, read_draft, remarks
from .keys import Key
from .originals import forward_of, reply_to
from .policy import identities, local_files
from .storing import Version, look_for, store
from .worker import in_worker


@dataclass(frozen=True)
class NewDraft:
    """The arguments of `create_draft`."""

    body: str
    to: Sequence[str] | None
    cc: Sequence[str] | None
    bcc: Sequence[str] | None
    subject: str | None
    html: str | None
    format: str
    attachments: Sequence[str] | None
    from_: str | None
    reply_to_uid: int | None
    reply_all: bool
    forward_uid: int | None
    remove_attachments: Sequence[str] | None
    mailbox: str | None


class _Written(NamedTuple):
    version: Version
    fields: Fields


async def create(
    account: Account, call: Call, new: NewDraft, key_text: str | None, fit: Callable[[Fields], Fields]
) -> Fields:
    """The answer, as `fit` cuts it to the budget. Under a key that has had one, that answer again."""
    if not key_text:
        return fit(await _store(account, call, await _write(account, new)))
    key = Key(account.state, key_text, asdict(new))
    async with key.turn():
        earlier = key.earlier()
        if earlier and earlier.answer:
            return earlier.answer
        if earlier and (found := await look_for(account, earlier.message_id)):
            message_id = earlier.message_id
            fields = await read_draft(account, DraftId(*min(found), id_digest(message_id)))
            call.record("change", action="create", draftId=fields["draftId"], recovered=True)
        else:
            written = await _write(account, new)
            message_id, fields = written.version.message_id, await _store_under(key, account, call, written)
        answer = fit(fields)
        with suppress(MailError):  # The draft exists, and the first note leads a retry to it.
            key.note(message_id, answer)
        return answer


async def _store_under(key: Key, account: Account, call: Call, written: _Written) -> Fields:
    key.note(written.version.message_id)
    try:
        return await _store(account, call, written)
    except MailError as error:
        if not error.effect:
            key.release()
        raise


async def _store(account: Account, call: Call, written: _Written) -> Fields:
    draft_id = str(await store(account, written.version))
    people = {name: written.fields[name] for name in ("to", "cc", "bcc") if written.fields[name]}
    call.record("change", action="create", draftId=draft_id, files=len(written.fields["attachments"]), **people)
    return written.fields | {"draftId": draft_id}


async def _write(account: Account, new: NewDraft) -> _Written:
    if new.reply_to_uid and new.forward_uid:
        raise invalid_argument("A draft is a reply or a forward.", "Give reply_to_uid or forward_uid, not both.")
    if new.reply_all and not new.reply_to_uid:
        raise invalid_argument("reply_all needs reply_to_uid, the message to answer.")
    left_out = [name for name in new.remove_attachments or () if name.strip()]
    if left_out and not new.forward_uid:
        raise invalid_argument("remove_attachments needs forward_uid: only a forward brings files of its own.")
    account.pool  # noqa: B018 (Without an account, that is the error to give.)
    given = parse_recipients(new.to, new.cc, new.bcc)
    sender = choose_identity(new.from_, identities(account.settings))
    mail, warning = Mail(sender), None
    if new.reply_to_uid:
        mail, warning = await reply_to(account, new.mailbox, new.reply_to_uid, reply_all=new.reply_all)
    elif new.forward_uid:
        mail = await forward_of(account, new.mailbox, new.forward_uid, left_out)
    if new.from_ and new.from_.strip():
        mail = replace(mail, sender=sender)
    mail = _addressed(mail, given, reply_all=new.reply_all)
    warning = None if given.to and not new.reply_all else warning
    return await in_worker(_compose, account.settings, new, mail, warning)


def _addressed(mail: Mail, given: Recipients, *, reply_all: bool) -> Mail:
    """A given `to` replaces that of a reply, but adds to a reply to all. Whoever is named stands where they are put."""
    named = {each.key for each in given.all}
    to = () if given.to and not reply_all else tuple(each for each in mail.to if each.key not in named)
    cc = tuple(each for each in mail.cc if each.key not in named)
    return replace(mail, to=to + given.to, cc=cc + given.cc, bcc=given.bcc)


def _compose(settings: ImapSettings, new: NewDraft, mail: Mail, warning: str | None) -> _Written:
    prepared = compose(
        replace(
            mail,
            subject=new.subject if new.subject and new.subject.strip() else mail.subject,
            body=new.body,
            html=new.html,
            format=new.format,
            signature=settings.signature,
            files=(*mail.files, *local_files(settings, new.attachments)),
        )
    )
    prepared.check_size(settings.max_message_bytes)
    data = draft_data(prepared, new.format)
    noted = remarks(prepared.html_removed, prepared.missing_images, warning)
    return _Written(Version(data, [DRAFT, "\\Seen"]), describe(data) | noted)
