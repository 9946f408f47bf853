"""The `update_draft` tool."""

from typing import Literal

from pydantic import Field

from ..._shared.mime.writing.draft_id import parse_draft_id
from ..._shared.serving.arguments import Arguments
from ..._shared.serving.call import Call
from ..._shared.serving.tools import tool
from ...mailbox.account import Account
from ...settings import may_change
from .result import Draft, fitted


class Args(Arguments):
    draftId: str
    from_: str | None = None
    to: list[str] | None = Field(None, description="The whole new list, as are cc and bcc")
    cc: list[str] | None = None
    bcc: list[str] | None = None
    subject: str | None = None
    body: str | None = Field(None, description="Replaces the words; signature and quote stay")
    html: str | None = None
    format: Literal["text", "markdown"] | None = None
    keep_quote: bool = True
    attachments: list[str] | None = Field(None, description="Files to add")
    remove_attachments: list[str] | None = Field(None, description="Names or part ids")


@tool("Edit a draft", read_only=False, destructive=True, idempotent=False, enabled=may_change)
async def update_draft(args: Args, account: Account, call: Call) -> Draft:
    """Change a draft; whatever is not named stays. Returns a new draftId, and the old one stops working. Sends
    nothing. Adding a recipient to a draft that the owner wrote asks for their approval."""
    from ...mailbox.drafts.updating import Changes, update

    draft_id, changes = parse_draft_id(args.draftId), Changes(**args.model_dump(exclude={"draftId"}))
    # A cancelled call must not stop between storing the new version and removing the old.
    return fitted(await call.background.finish(update(account, call, draft_id, changes)), call.budget)
