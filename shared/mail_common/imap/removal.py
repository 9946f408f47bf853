"""Removing our own messages from a folder, and no others.

A bare EXPUNGE or CLOSE would also destroy whatever another program has only marked `\\Deleted`: neither is sent.
"""

from collections.abc import Iterable

from ..errors import MailError
from .connection import Connection
from .view import View
from .wire import store_flags, wire


def can_remove_singly(connection: Connection) -> bool:
    """Whether the server has UID EXPUNGE (RFC 4315 §2.1, RFC 9051 §6.4.9)."""
    return connection.has("UIDPLUS") or connection.has("IMAP4REV2")


def require_removable(view: View) -> None:
    """For an open view. Some servers answer OK to a STORE that they ignore."""
    if not view.keeps("\\Deleted"):
        cause, step = "The server lets nothing be removed from that folder.", "Ask the folder's owner for the right."
        raise MailError("command_refused", cause, step, details={"mailbox": view.folder.name})


async def remove_only(view: View, uids: Iterable[int]) -> bool:
    """True if the messages are gone; False if they are at best marked `\\Deleted`. The view must be writable."""
    sets = view.connection.uid_sets(uids)
    if not sets:
        return True
    await view.read()
    require_removable(view)
    marking = (store_flags(each, "+", ["\\Deleted"]) for each in sets)
    (await view.write(*marking)).require("mark the messages as deleted")
    if not can_remove_singly(view.connection):
        return False
    _, after = await view.write_then_look(
        [wire("UID EXPUNGE {}", each) for each in sets], [wire("UID SEARCH UID {}", each) for each in sets]
    )
    return after.refusal is None and not after.found()
