"""Creating, renaming and deleting folders, with their subscriptions."""

from collections.abc import Callable
from contextlib import suppress

from ..._shared.digests import digest
from ..._shared.errors import MailError, invalid_argument
from ..._shared.imap.connection import Connection, ConnectionLost
from ..._shared.imap.folders import Folder, Folders, listed_name
from ..._shared.imap.replies import has_flag
from ..._shared.imap.uids import format_uids
from ..._shared.imap.view import View, leaving
from ..._shared.imap.wire import Wire, wire
from ..._shared.serving.approval.question import Question
from ..._shared.serving.call import Call
from ..account import Account
from ..new_mail.marks import rename_marks
from ..search.commands import search
from ..search.selections import Group
from .consent import NO_UNDO, messages, sample_lines
from .destinations import risks_of
from .folder_names import new_folder
from .journal import rename_in_journals
from .looking import let_server_finish, status
from .running import exclusively
from .sharing import is_shared

_SPECIAL = {"\\all", "\\archive", "\\drafts", "\\flagged", "\\important", "\\junk", "\\sent", "\\trash"}
_UNSUBSCRIBED = "The subscriptions could not be updated, so some mail programs may not show this yet."

#: The folder's name now, and any warning.
Managed = tuple[str, str | None]


async def create(account: Account, call: Call, typed: str) -> Managed:
    async def plan(connection: Connection) -> Folder:
        await account.list_folders(connection)
        return await new_folder(account, connection, typed)

    async def act() -> Managed:
        before = set(account.pool.folders)
        await _send(account, wire("CREATE {}", folder.wire_name), "create the folder", lambda now: _has(now, folder))
        call.record("change", action="create", mailbox=folder.name)
        parents = [each for each in account.folders if each.contains(folder) and each not in before and each.selectable]
        return folder.name, await _subscribe(account, [each.wire_name for each in (*parents, folder)], [])

    folder = await account.read(plan)
    return await call.background.finish(act())


async def rename(account: Account, call: Call, typed: str, new_name: str) -> Managed:
    async def plan(connection: Connection) -> tuple[Folder, Folder, Question, set[str]]:
        old, children = await _changeable(account, connection, typed)
        if any(_is_special(each) or each not in account.folders for each in children):
            raise _protected("That folder holds one that must keep its name.", old)
        new = await new_folder(account, connection, new_name, replacing=old)
        if old.contains(new):
            raise invalid_argument("A folder cannot be moved into itself.")
        count = (await status(connection, old, "MESSAGES")).get("MESSAGES") if old.selectable else 0
        lines = [("Action", "Rename a folder"), ("Folder", old.name), ("New name", new.name)]
        lines += [("Messages", "not known" if count is None else str(count)), ("Subfolders", str(len(children)))]
        warnings = ["Filters and mail programs that use the old name may stop working. To undo this, rename it back."]
        warnings += await risks_of(account, connection, new)
        facts = digest("rename", old.wire_name, new.wire_name, sorted(each.wire_name for each in children))
        question = Question("Rename this folder?", "Rename", facts, lines, warnings)
        return old, new, question, await _subscriptions(connection)

    async def act() -> Managed:
        family = [each.wire_name for each in account.pool.folders if each == old or old.contains(each)]
        names = {each: new.wire_name + each[len(old.wire_name) :] for each in family}
        async with exclusively(account):
            command = wire("RENAME {} {}", old.wire_name, new.wire_name)
            await _send(account, command, "rename the folder", lambda now: new in now and not _has(now, old))
            call.record("change", action="rename", mailbox=old.name, new_name=new.name)
            with suppress(MailError):
                rename_in_journals(account.state, names)
                rename_marks(account, names)
        # RENAME leaves subscriptions under the old names (RFC 3501 §6.3.6).
        were = [each for each in family if each in subscribed]
        return new.name, await _subscribe(account, [names[each] for each in were], were)

    old, new, question, subscribed = await account.read(plan)
    call.require_approval(question)
    return await call.background.finish(act())


async def delete(account: Account, call: Call, typed: str) -> tuple[Managed, int]:
    """Also gives how many messages the folder held."""

    async def plan(connection: Connection) -> tuple[Group, Question]:
        folder, children = await _changeable(account, connection, typed)
        if children or "\\haschildren" in folder.attributes:
            raise _protected("That folder has subfolders.", folder, "Delete or rename its subfolders first.")
        view = View(connection, folder)
        uids = await search(view, wire("ALL")) if folder.selectable else []
        group = Group(folder, view.validity, uids)
        lines = [("Action", "Delete a folder"), ("Folder", folder.name), ("Messages", str(len(uids)))]
        fate = "lose this label, and stay in All Mail" if connection.is_gmail else "will be deleted with it, for good"
        warnings = [NO_UNDO, *([f"Its {messages(len(uids))} {fate}."] if uids else [])]
        if await is_shared(connection, folder):
            warnings.append("The folder is shared: other people lose it too.")
        facts = digest("delete", folder.wire_name, view.validity, format_uids(uids))
        return group, Question(
            "Delete this folder?", "Delete", facts, lines + await sample_lines(connection, [group]), warnings
        )

    async def act() -> Managed:
        async with exclusively(account):
            # The wait for our turn may have been for a move into this very folder.
            if (await account.read(plan))[1].digest != question.digest:
                raise MailError("approval_void", "The folder's content has changed meanwhile.", "Call again.")
            await _send(
                account, wire("DELETE {}", folder.wire_name), "delete the folder", lambda now: not _has(now, folder)
            )
        call.record("change", action="delete", mailbox=folder.name, messages=len(group.uids))
        await _subscribe(account, [], [folder.wire_name])
        return folder.name, None

    group, question = await account.read(plan)
    folder = group.folder
    call.require_approval(question)
    return await call.background.finish(act()), len(group.uids)


async def _changeable(account: Account, connection: Connection, typed: str) -> tuple[Folder, list[Folder]]:
    """The folder, and its subfolders, hidden ones too: they would share its fate."""
    folders = await account.list_folders(connection)
    if (folder := folders.find(typed)) is None:
        raise folders.not_found(typed)
    if _is_special(folder):
        raise _protected("The inbox and folders with a role cannot be renamed or deleted.", folder)
    return folder, [each for each in account.pool.folders if folder.contains(each)]


async def _send(account: Account, command: Wire, action: str, is_done: Callable[[Folders], bool]) -> None:
    """Send a command once. If its answer is lost, the list of folders tells whether it ran."""
    try:
        async with account.writing() as connection:
            # Servers refuse to touch a folder that is open, or hang up afterwards.
            if commands := leaving(connection):
                await connection.run(*commands)
            (await connection.run(command)).require(action)
    except ConnectionLost as lost:
        await let_server_finish(lost)
        try:
            if is_done(await account.read(account.pool.list_folders)):
                return
        except MailError:
            pass
        else:
            if lost.code != "timeout":
                raise lost
        step, effect = "Call list_mailboxes to see.", "Whether the server did it is not known."
        raise MailError("outcome_unknown", lost.cause, step, effect=effect) from None
    with suppress(MailError):
        await account.read(account.list_folders)


async def _subscriptions(connection: Connection) -> set[str]:
    """\\Noselect stands for a folder that is only the parent of a subscribed one (RFC 3501 §6.3.9)."""
    listed = (each for each in (await connection.run(wire('LSUB "" "*"'))).data("LSUB") if len(each) > 3)
    return {listed_name(each[3]) for each in listed if not has_flag(list(map(str, each[1] or ())), "\\Noselect")}


async def _subscribe(account: Account, added: list[str], removed: list[str]) -> str | None:
    """A warning, if it failed. Doing it twice does no harm, so it is retried like a read."""
    commands = [wire("SUBSCRIBE {}", each) for each in added] + [wire("UNSUBSCRIBE {}", each) for each in removed]
    with suppress(MailError):
        done = (await account.read(lambda connection: connection.run(*commands))).done if commands else []
        if all(each.ok for each in done[: len(added)]):
            return None
    return _UNSUBSCRIBED


def _has(folders: Folders, folder: Folder) -> bool:
    return any(each == folder and each.selectable for each in folders)


def _is_special(folder: Folder) -> bool:
    return bool(folder.role or folder.attributes & _SPECIAL)


def _protected(cause: str, folder: Folder, step: str = "Move or delete its messages instead.") -> MailError:
    return MailError("mailbox_protected", cause, step, details={"mailbox": folder.name})
