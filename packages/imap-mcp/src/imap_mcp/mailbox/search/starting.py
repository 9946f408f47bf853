"""Starting a search in one folder or in all, each by its quickest way."""

from typing import NamedTuple

from ..._shared.errors import invalid_argument
from ..._shared.imap.connection import Connection, together
from ..._shared.imap.folders import Folder
from ..._shared.imap.view import View
from ..account import Account
from ..memory import Memory
from .doubts import settle_doubts
from .eager import Eager
from .matches import Key, Matches
from .newest import Newest
from .query import Query
from .scope import all_but_discarded, in_each
from .stepwise import Stepwise


class Started(NamedTuple):
    searches: list[Matches]
    #: The folders that the server would not open.
    unopened: list[Folder]


async def start_search(
    account: Account, connection: Connection, folder: Folder | None, query: Query, below: Key | None, count: int
) -> Started:
    """In `folder`, or with none everywhere. `count` is the size of the first page wanted, or 0 to have every match."""
    if query.gmail_query and not connection.is_gmail:
        raise invalid_argument("gmail_query works only on Gmail.", "Use from, to, subject, text and the other filters.")
    alone = folder is not None

    async def start(folder: Folder) -> Matches:
        view, memory = View(connection, folder), account.memory
        paged = alone and count
        matches = _for_page(view, memory, query, below) if paged else Matches(view, memory, query, below, alone=alone)
        await matches.start(count)
        return matches

    folders = [folder] if folder else all_but_discarded(await account.list_folders(connection), connection)
    searches, refusals = await in_each(folders, start)
    if refusals and not searches:
        raise refusals[0]
    await settle_doubts(searches, account.memory)
    if query.terms or query.bulk:
        await together(each.add_unindexed() for each in searches)
    return Started(searches, [each.folder for each in refusals])


def _for_page(view: View, memory: Memory, query: Query, below: Key | None) -> Matches:
    if query == Query():
        return Newest(view, memory, below)
    if below or not query.terms:
        return Matches(view, memory, query, below)
    return (Stepwise if Stepwise.pays_off(view, memory, query) else Eager)(view, memory, query)
