"""The message that a draft answers or passes on: downloading it, and the mail that follows from it."""

from collections.abc import Iterator, Sequence

from ..._shared.errors import MailError
from ..._shared.imap.connection import Connection
from ..._shared.imap.wire import wire
from ..._shared.limits import MESSAGE_BYTES
from ..._shared.mime.message import Fetched, Message, extract, read
from ..._shared.mime.parts import MESSAGE_TYPES
from ..._shared.mime.wrapped import is_wrapper
from ..._shared.mime.writing.compose import Mail
from ..._shared.mime.writing.files import Attachment, FilePolicy, check_file, parts_named, too_large
from ..._shared.mime.writing.replies import forward, reply
from ..._shared.mime.writing.saved import Saved, as_file
from ...settings import ImapSettings
from ..account import Account
from ..messages.download import download_one, message_not_found
from .content import own_files
from .policy import identities
from .quoting import quotable
from .sketch import Sketch
from .worker import in_worker

# A signature holds only for the message that it came on.
_SIGNATURES = ("pkcs7-signature", "pgp-signature")
_ELSEWHERE = "The reply goes to the original's Reply-To, which is not its sender."
_NOBODY = "The original names no address that mail can go to. Set `to` with update_draft."


async def reply_to(account: Account, mailbox: str | None, uid: int, *, reply_all: bool) -> tuple[Mail, str | None]:
    """A reply without words, and a warning about whom it goes to. The original's files are not downloaded."""

    async def fetch(connection: Connection) -> Fetched:
        return (await download_one(await account.view(connection, mailbox), uid)).fetched

    return await in_worker(_reply, account.settings, await account.read(fetch), reply_all)


async def forward_of(account: Account, mailbox: str | None, uid: int, left_out: Sequence[str]) -> Mail:
    # Encoded anew, a message can shrink, but hardly by half.
    most = min(2 * account.settings.max_message_bytes, MESSAGE_BYTES)

    async def fetch(connection: Connection) -> object:
        view = await account.view(connection, mailbox)
        return (await view.fetch([uid], wire("BODY.PEEK[]<0.{}>", most))).get(uid, {}).get("BODY[]")

    raw = await account.read(fetch)
    if not isinstance(raw, bytes):
        raise message_not_found()
    if len(raw) >= most:
        raise too_large(account.settings.max_message_bytes)
    return await in_worker(_forward, account.settings, raw, left_out)


def _reply(settings: ImapSettings, fetched: Fetched, reply_all: bool) -> tuple[Mail, str | None]:
    original = read(fetched, full_links=True)
    mail = reply(original.headers, quotable(original), identities(settings), reply_all=reply_all)
    if not mail.to:
        return mail, _NOBODY
    authors, named = ({box.address.lower() for box in original.headers.addresses(n)} for n in ("From", "Reply-To"))
    return mail, _ELSEWHERE if {each.key for each in mail.to} & (named - authors) else None


def _forward(settings: ImapSettings, raw: bytes, left_out: Sequence[str]) -> Mail:
    fetched = Fetched.whole(Sketch([raw]).raw)
    original = read(fetched, full_links=True)
    found = dict(_files(raw, fetched, original))
    gone = parts_named({part_id: file.filename for part_id, file in found.items()}, left_out, "original")
    files = [file for part, file in found.items() if part not in gone and not file.content_type.endswith(_SIGNATURES)]
    _check_files(settings.file_policy, files)
    return forward(original.headers, quotable(original), identities(settings), files)


def _check_files(policy: FilePolicy, files: Sequence[Attachment]) -> None:
    """A file is never dropped unasked. All that are refused are named at once, so that one more call will do."""
    refusals = []
    for file in files:
        try:
            check_file(policy, file)
        except MailError as error:
            refusals.append(error)
    if refusals:
        first, names = refusals[0], ", ".join(each.details["file"] for each in refusals)
        step = f"{first.next_step} To forward the rest, call again with each refused file in remove_attachments."
        raise MailError(first.code, first.cause, step, details={"refused": names[:2000]})


def _files(raw: bytes, sketched: Fetched, original: Message) -> Iterator[tuple[str, Attachment]]:
    """The original's files by part id; of winmail.dat or a signed wrapper, those inside it."""
    for part in Saved(raw).files:
        if part.content_type in MESSAGE_TYPES or not is_wrapper(part):
            yield part.part_id, as_file(part)
            continue
        for inner in own_files([each for each in original.attachments if each.part_id.startswith(f"{part.part_id}.")]):
            file = extract(sketched, inner.part_id)
            yield inner.part_id, Attachment(file.filename, file.content_type, file.data, file.charset)
