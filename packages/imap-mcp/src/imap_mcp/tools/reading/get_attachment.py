from collections.abc import AsyncIterator
from pathlib import Path

from pydantic import Field, PrivateAttr

from ..._shared.errors import MailError, invalid_argument
from ..._shared.guard.budget import TextPage, shorten
from ..._shared.guard.results import Result
from ..._shared.guard.shapes import find_shapes
from ..._shared.limits import ROW_FIELD_CHARS
from ..._shared.mime.message import File
from ..._shared.serving.arguments import Arguments
from ..._shared.serving.call import Call
from ..._shared.serving.tools import tool
from ...mailbox.account import Account
from ...mailbox.messages.attachments import Opened, open_part
from ...mailbox.messages.files import WHOLE, use_file
from ...reading.saving import save_file
from ..fields import Mailbox, Offset, Uid


class Args(Arguments):
    uid: Uid
    part_id: str = Field(
        max_length=500, description='From get_message; or "headers", "parts" (lists all), "eml" (saves the message)'
    )
    mailbox: Mailbox = None
    offset: Offset = 0
    page: int | None = Field(None, ge=1, description="Of a scan")
    save: bool = False


class Attachment(Result):
    filename: str
    content_type: str
    path: str | None = None
    note: str | None = None
    suspicious: list[str] | None = None
    hidden_text_removed: bool | None = None
    total_chars: int | None = None
    next_offset: int | None = None
    text: str | None = None
    _picture: tuple[bytes, str] | None = PrivateAttr(None)

    def image(self) -> tuple[bytes, str] | None:
        return self._picture


@tool("Read or save an attachment", read_only=lambda settings: settings.download_dir is None, idempotent=False)
async def get_attachment(args: Args, account: Account, call: Call) -> Attachment:
    """Read an attachment: PDF, Office, CSV, calendar and the like as text, pictures and scans as an image. With save,
    writes it to the download folder instead."""
    part_id = args.part_id.strip().lower()
    if args.save or part_id == WHOLE:
        return await _save(args, part_id, account, call)
    if args.page and args.offset:
        raise invalid_argument("Give either page or offset.")
    opened = await open_part(account, args.mailbox, args.uid, part_id)
    text, pictures = opened.document.text, opened.document.pictures
    # Offsets go on past the text, one for each page, so that following next_offset leads through the scans too.
    page = args.page - 1 if args.page else args.offset - len(text)
    if page > 0 and page in pictures:
        return _result(await open_part(account, args.mailbox, args.uid, part_id, page), None, page)
    if args.page and page not in pictures:
        raise invalid_argument("That page is not a picture, or the file has no such page.", "Leave page out.")
    if opened.document.image and (args.page or not (text or args.offset)):
        return _result(opened, None, 0)
    if args.offset:
        opened = opened._replace(document=opened.document._replace(image=None, note=""))
    return call.budget.fit_text(lambda piece: _result(opened, piece, 0), text, args.offset)


def _result(opened: Opened, piece: TextPage | None, page: int) -> Attachment:
    """A piece of the text, or with none the picture of `page`."""
    document = opened.document
    next_picture = next((len(document.text) + each for each in document.pictures if each > page), None)
    result = Attachment(
        filename=shorten(opened.filename, ROW_FIELD_CHARS),
        content_type=document.content_type,
        note=document.note or None,
        suspicious=opened.suspicious if piece else opened.suspicious or None,
        hidden_text_removed=bool(document.hidden) or None,
        total_chars=piece.total_chars if piece else None,
        next_offset=(piece.next_offset if piece else None) or next_picture,
        text=piece.text if piece else None,
    )
    result._picture = (document.image, document.image_type) if document.image else None
    return result


async def _save(args: Args, part_id: str, account: Account, call: Call) -> Attachment:
    if (folder := account.settings.download_dir) is None:
        step = "Ask the user to set IMAP_DOWNLOAD_DIR. Messages and attachments can be read without saving them."
        raise MailError("not_configured", "No download folder is set, so nothing can be saved.", step)

    async def saving(file: File, rest: AsyncIterator[bytes] | None) -> tuple[File, Path, int]:
        return file, *await save_file(folder, file.filename, file.data, rest)

    place, (file, path, size) = await use_file(account, args.mailbox, args.uid, part_id, saving)
    call.record("change", action="save", mailbox=place.folder.name, uid=place.uid, bytes=size)
    return Attachment(
        filename=shorten(file.filename, ROW_FIELD_CHARS),
        content_type=file.content_type,
        path=str(path),
        suspicious=find_shapes(file.filename) or None,
    )
