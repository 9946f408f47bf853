from pydantic import Field

from ..._shared.guard.budget import least_page, page_of
from ..._shared.guard.results import Result, Truncated
from ..._shared.imap.connection import Connection
from ..._shared.limits import READ_MESSAGES
from ..._shared.serving.arguments import Arguments
from ..._shared.serving.call import Call
from ..._shared.serving.tools import tool
from ...mailbox.account import Account
from ...mailbox.messages.content import Fields, read_messages
from ..fields import Mailbox, Uid
from .get_message import OneMessage, showing, with_room_for_text

# With less than this of each text, it is better to leave messages for another call.
_LEAST_CHARS = 100
_FOLLOW_UP = "Call get_messages with uids {}."


class Args(Arguments):
    uids: list[Uid] = Field(min_length=1, max_length=READ_MESSAGES)
    mailbox: Mailbox = None


class Messages(Result):
    missing: list[int] | None = None
    note: str | None = None
    truncated: Truncated | None = None
    messages: list[OneMessage]


@tool("Read several messages")
async def get_messages(args: Args, account: Account, call: Call) -> Messages:
    """Read several messages of one folder at once. Long texts share the space; go on with get_message and
    next_offset. Does not mark them read."""
    uids = list(dict.fromkeys(args.uids))

    async def read(connection: Connection) -> list[Fields]:
        view = await account.view(connection, args.mailbox)
        # One more than can be shown, so that a longer text is seen to go on.
        return await read_messages(account, view, uids, most_chars=call.budget.limit_bytes + 1)

    def alone(message: OneMessage) -> Messages:
        """With the longest that `missing` and `truncated` can be together."""
        return Messages(missing=uids, truncated=Truncated.of(1, len(uids), _FOLLOW_UP), messages=[message])

    messages = await account.read(read)
    missing = [uid for uid in uids if all(each["uid"] != uid for each in messages)]
    if sum(each["total_chars"] for each in messages) < call.budget.limit_bytes:
        whole = Messages.model_validate({"missing": missing or None, "messages": messages})
        if call.budget.fits(whole):
            return whole
    found = [with_room_for_text(fields, call.budget, alone) for fields in messages]
    longest = min(max((len(each.body) for each in found), default=0), call.budget.limit_bytes)
    count = len(call.budget.fit(lambda count: _result(found, missing, count, _LEAST_CHARS), len(found)).messages)
    least = least_page(found[0].body) if count == 1 else _LEAST_CHARS
    return call.budget.fill(lambda chars: _result(found, missing, count, chars), longest, least)


def _result(found: list[OneMessage], missing: list[int], count: int, chars: int) -> Messages:
    """The first `count` messages, each with the same allowance of text: what short ones leave goes to the long ones."""
    rest = [each.uid for each in found[count:]]
    return Messages(
        missing=missing or None,
        truncated=Truncated.of(count, len(found), _FOLLOW_UP.format(rest)),
        messages=[showing(each, page_of(each.body, 0, chars)) for each in found[:count]],
    )
