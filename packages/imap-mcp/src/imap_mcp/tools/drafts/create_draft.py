"""The `create_draft` tool."""

from typing import Any, Literal

from pydantic import Field

from ..._shared.serving.arguments import Arguments
from ..._shared.serving.call import Call
from ..._shared.serving.tools import tool
from ...mailbox.account import Account
from ...settings import may_change
from ..fields import Uid
from .result import Draft, fitted


class Args(Arguments):
    body: str = Field(description="Your words only; signature and quote are added")
    to: list[str] | None = None
    cc: list[str] | None = None
    bcc: list[str] | None = None
    subject: str | None = None
    html: str | None = Field(None, description="Shows attached images by cid:NAME")
    format: Literal["text", "markdown"] = "text"
    attachments: list[str] | None = Field(None, description="File names in the attachment folder")
    from_: str | None = None
    reply_to_uid: Uid | None = None
    reply_all: bool = False
    forward_uid: Uid | None = None
    remove_attachments: list[str] | None = Field(None, description="Files that a forward leaves out")
    mailbox: str | None = Field(None, description="Of the original")
    idempotencyKey: str | None = Field(None, description="Same key on a retry: no second draft")


@tool("Write a draft", read_only=False, idempotent=False, enabled=may_change)
async def create_draft(args: Args, account: Account, call: Call) -> Draft:
    """Save a new mail, reply or forward in Drafts; sends nothing. A reply gets its recipients, subject, quote and
    threading from the original, a forward its files. Change it with update_draft; smtp-mcp's send_draft sends it."""
    from ...mailbox.drafts.creating import NewDraft, create

    def fit(fields: dict[str, Any]) -> dict[str, Any]:
        return fitted(fields, call.budget).model_dump(exclude_none=True)

    new = NewDraft(**args.model_dump(exclude={"idempotencyKey"}))
    return Draft(**await call.background.finish(create(account, call, new, args.idempotencyKey, fit)))
