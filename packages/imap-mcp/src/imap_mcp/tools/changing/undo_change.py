from pydantic import Field

from ..._shared.serving.arguments import Arguments
from ..._shared.serving.call import Call
from ..._shared.serving.tools import tool
from ...mailbox.account import Account
from ...mailbox.changes.consent import messages
from ...mailbox.changes.undoing import Undoing
from ...settings import may_change
from .reporting import Changed, report


class Args(Arguments):
    undo: str = Field(min_length=1, max_length=100)


@tool("Undo a change", read_only=False, enabled=may_change)
async def undo_change(args: Args, account: Account, call: Call) -> Changed:
    """Reverse a flag change, move, copy or deletion to Trash by the undo it returned: once, within seven days, latest
    first. Messages that come back may have new UIDs."""
    undoing = Undoing(account, args.undo)
    await undoing.run(call)
    result = report(account, call, undoing.outcome)
    lost = len(undoing.losses.messages)
    if not lost:
        return result
    warning = f"{messages(lost)} could not be restored: {'; '.join(undoing.losses.reasons)}."
    if not result.changed:
        warning += " This undo stays good: if a later change moved them, undo that first."
    return result.model_copy(update={"not_restored": lost, "warning": f"{warning} {result.warning or ''}".strip()})
