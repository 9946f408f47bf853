from collections.abc import Callable

from pydantic import Field

from ..._shared.errors import invalid_argument
from ..._shared.guard.budget import Budget, TextPage
from ..._shared.guard.results import Result, Truncated
from ..._shared.imap.connection import Connection
from ..._shared.serving.arguments import Arguments
from ..._shared.serving.call import Call
from ..._shared.serving.tools import tool
from ...mailbox.account import Account
from ...mailbox.messages.content import Fields, MessageEntry, read_message
from ...mailbox.messages.download import message_not_found
from ...mailbox.search.lookup import find_by_id
from ..fields import Mailbox, Offset, Uid
from .fitting import room_for, squeezed

_ENTRY_BYTES = 80


class Args(Arguments):
    uid: Uid | None = None
    messageId: str | None = Field(None, description="Instead of uid; searched in every folder")
    mailbox: Mailbox = None
    offset: Offset = 0
    full_links: bool = Field(False, description="Give long links whole")


class OneMessage(MessageEntry, Result):
    note: str | None = None
    truncated: Truncated | None = None


@tool("Read a message")
async def get_message(args: Args, account: Account, call: Call) -> OneMessage:
    """Read one message as text, with its attachments listed and any invitation or bounce parsed. Does not mark it
    read. For several use get_messages; for a conversation, get_thread."""
    if (args.uid is None) == (not args.messageId):
        raise invalid_argument("Give either uid or messageId.")
    fields = await account.read(lambda connection: _read(args, account, connection))
    if fields is None:
        raise message_not_found()
    message = with_room_for_text(fields, call.budget, lambda each: each)
    return call.budget.fit_text(lambda page: showing(message, page), message.body, args.offset)


def showing(message: OneMessage, page: TextPage) -> OneMessage:
    return message.model_copy(update={"body": page.text, "next_offset": page.next_offset})


def with_room_for_text(fields: Fields, budget: Budget, build: Callable[[OneMessage], Result]) -> OneMessage:
    """The message, with no more besides its text than leaves room for that in the result that `build` makes."""
    message = OneMessage(**_with_fewer_files(fields, budget))
    least = TextPage(room_for(message.body, budget), message.total_chars, message.total_chars)
    return squeezed(budget, lambda each: build(showing(each, least)), message)


def _with_fewer_files(fields: Fields, budget: Budget) -> Fields:
    """The list of files gets half of the budget at most, so that there is room for the text."""
    files, room, kept = fields["attachments"], budget.limit_bytes // 2, 0
    for file in files:
        if (room := room - _ENTRY_BYTES - len(f"{file['filename']}{file['content_type']}".encode())) < 0 and kept:
            break
        kept += 1
    follow_up = 'get_attachment with part_id "parts" lists every attachment.'
    return fields | {"attachments": files[:kept], "truncated": Truncated.of(kept, len(files), follow_up)}


async def _read(args: Args, account: Account, connection: Connection) -> Fields | None:
    if args.uid is None:
        view, uid = await find_by_id(account, connection, args.messageId or "", args.mailbox or None)
        account.validities.handing_out({view.folder: view.validity})
    else:
        view, uid = await account.view(connection, args.mailbox), args.uid
    return await read_message(account, view, uid, full_links=args.full_links)
