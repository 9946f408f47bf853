"""The `get_draft` tool."""

from ..._shared.mime.writing.draft_id import parse_draft_id
from ..._shared.serving.arguments import Arguments
from ..._shared.serving.call import Call
from ..._shared.serving.tools import tool
from ...mailbox.account import Account
from ..fields import Offset
from .result import Draft, fitted


class Args(Arguments):
    draftId: str
    offset: Offset = 0


@tool("Read a draft")
async def get_draft(args: Args, account: Account, call: Call) -> Draft:
    """Read a draft: recipients, text and files. list_messages in Drafts gives each draft's draftId."""
    from ...mailbox.drafts.content import read_draft

    return fitted(await read_draft(account, parse_draft_id(args.draftId)), call.budget, args.offset)
