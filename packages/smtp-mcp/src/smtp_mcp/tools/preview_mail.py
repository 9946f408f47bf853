"""The `preview_mail` tool."""

import asyncio

from pydantic import Field

from .._shared.serving.call import Call
from .._shared.serving.tools import tool
from ..sending.outbox import Outbox
from ..sending.policy import MailArguments
from ..sending.preview import Preview, preview


class PreviewMail(MailArguments):
    offset: int = Field(0, ge=0)


@tool("Preview a mail")
async def preview_mail(args: PreviewMail, outbox: Outbox, call: Call) -> Preview:
    """Show exactly what send_mail would send, after the same checks. Sends nothing and opens no connection.
    The sending tools may be absent: get_server_info shows sending_enabled."""
    outgoing = await outbox.compose(args)
    return await asyncio.to_thread(preview, outgoing, outbox.policy, call.budget, args.offset)
