"""Which folders a search covers, and working in all of them at once."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from ..._shared.imap.connection import Connection, together
from ..._shared.imap.folders import Folder, Folders
from ..._shared.imap.view import FolderRefused, View
from ..memory import Place

T = TypeVar("T")

EVERYWHERE = "*"
# A reply takes several times the memory of what is kept of it.
_PORTION_MESSAGES = 1000


def all_but_discarded(folders: Folders, connection: Connection) -> list[Folder]:
    """What `*` means. The order is that in which Gmail's copies of one message are preferred."""
    discarded = [each for each in folders if each.role in ("Trash", "Junk")]
    kept = (each for each in real_folders(folders, connection) if not each.attributes & {"\\trash", "\\junk"})
    return [each for each in kept if not any(each == root or root.contains(each) for root in discarded)]


def real_folders(folders: Folders, connection: Connection) -> list[Folder]:
    """Without those that only mirror others. On Gmail, archived mail is nowhere but in All Mail, which comes last."""
    real = [each for each in folders if each.selectable and not each.attributes & {"\\all", "\\flagged", "\\important"}]
    real.sort(key=lambda each: (each.role != "Inbox", each.role is None))
    mirrors = [each for each in folders if each.selectable and each not in real]
    if connection.is_gmail and (everything := [each for each in mirrors if "\\all" in each.attributes]):
        return real + everything
    return real or mirrors


async def in_each(
    folders: Iterable[Folder], job: Callable[[Folder], Awaitable[T]]
) -> tuple[list[T], list[FolderRefused]]:
    """The outcomes, and the refusals: a folder that cannot be opened, as shared ones often are, hides no other."""
    refusals: list[FolderRefused] = []

    async def attempt(folder: Folder) -> list[T]:
        try:
            return [await job(folder)]
        except FolderRefused as refused:
            refusals.append(refused)
            return []

    return [outcome for each in await together(map(attempt, folders)) for outcome in each], refusals


def unopened_note(folders: int) -> str:
    return f"The server would not open {folders} of the folders; they are left out." if folders else ""


def by_view(connection: Connection, messages: Mapping[Place, T]) -> list[tuple[View, dict[int, T]]]:
    """Messages that this call has found, by UID, each folder's with a view in which to go on."""
    groups: dict[tuple[Folder, int], dict[int, T]] = {}
    for (folder, validity, uid), message in messages.items():
        groups.setdefault((folder, validity), {})[uid] = message
    return [(View.under(connection, folder, validity), group) for (folder, validity), group in groups.items()]


def in_portions(uids: Mapping[T, list[int]], size: int = _PORTION_MESSAGES) -> Iterator[dict[T, list[int]]]:
    """The UIDs of many folders, in order, as many at a time as one round trip should fetch."""
    portion: dict[T, list[int]] = {}
    room = size
    for folder, all_of_them in uids.items():
        start = 0
        while taken := all_of_them[start : start + room]:
            portion[folder], start, room = taken, start + len(taken), room - len(taken)
            if not room:
                yield portion
                portion, room = {}, size
    if portion:
        yield portion
