"""Deleting messages: to Trash, or for good."""

from contextlib import suppress

from ..._shared.errors import MailError, invalid_argument
from ..._shared.imap.connection import Connection
from ..._shared.imap.folders import Folder
from ..._shared.imap.removal import can_remove_singly, remove_only, require_removable
from ..._shared.imap.view import View
from ..._shared.serving.call import Call
from ..account import Account
from ..search.selections import Group
from .carrying import carriers
from .consent import NO_UNDO, Proposal, get_consent
from .destinations import DISCARDED, find_destination
from .journal import Journal
from .labels import strips_labels
from .looking import let_server_finish, remains
from .moves import propose_move
from .running import Outcome, Work, chunks, run, still_present
from .targets import Named, Targets, find_targets

_ONLY_MARKS = (
    "This server cannot remove single messages: they stay, marked \\Deleted, until a mail program purges them."
)


async def delete_to_trash(account: Account, call: Call, named: Named) -> Outcome:
    async def plan(connection: Connection) -> tuple[Targets, Proposal]:
        targets = await find_targets(account, connection, named)
        step = "Move them to a folder instead, or ask the person whether to delete them with permanent: true."
        name = (await _trash(account, connection, step)).name
        trash, warnings, _ = await find_destination(account, connection, name, targets.folders)
        warnings = [each for each in warnings if each != DISCARDED]  # That is what was asked for.
        if targets.views and all(view.folder == trash for view in targets.views):
            raise invalid_argument("The messages are in Trash already.", "permanent: true deletes them for good.")
        return targets, Proposal("Delete", "Delete, by moving to Trash", (), trash, warnings, always_asks=True)

    return await propose_move(account, call, *await account.read(plan), is_copy=False)


async def delete_for_good(account: Account, call: Call, named: Named) -> Outcome:
    async def plan(connection: Connection) -> tuple[Targets, Folder | None, list[str]]:
        targets = await find_targets(account, connection, named)
        for view in targets.views:
            require_removable(view)
        # On Gmail an expunge outside Trash and Spam only takes a label off.
        by_trash = connection.is_gmail and not all(strips_labels(view.folder) for view in targets.views)
        trash = (
            await _trash(account, connection, "On Gmail, mail is deleted only by way of Trash.") if by_trash else None
        )
        return targets, trash, [NO_UNDO] if can_remove_singly(connection) else [NO_UNDO, _ONLY_MARKS]

    targets, trash, warnings = await account.read(plan)
    proposal = Proposal("Delete", "Delete permanently", warnings=warnings, always_asks=True)
    await get_consent(account, call, proposal, targets.groups)
    outcome = Outcome(Journal(account.state), targets.total, missing=targets.missing)
    folders = [group.folder.name for group in targets.groups]
    await run(account, call, outcome, _work(account, targets.groups, trash, outcome), mailboxes=folders, permanent=True)
    return outcome


async def remove(account: Account, group: Group, outcome: Outcome) -> None:
    """Remove messages that were in place a moment ago, and count those that went or are marked."""

    async def look(connection: Connection) -> tuple[set[int], set[int]]:
        view = View(connection, group.folder, writable=True, validity=group.validity)
        live, marked = await remains(view, group.uids)
        if marked and failure and can_remove_singly(connection):
            with suppress(MailError):
                marked = set() if await remove_only(view, marked) else marked
        return live, marked

    failure, live, marked = None, set[int](), set[int]()
    try:
        async with account.writing() as connection:
            view = View.under(connection, group.folder, group.validity, writable=True, uids=group.uids)
            all_gone = await remove_only(view, group.uids)
    except MailError as error:
        failure, all_gone = error, False
        await let_server_finish(error)
    if not all_gone:
        outcome.unknown += len(group.uids)
        live, marked = await account.read(look)
        outcome.unknown -= len(group.uids) - (len(live) if failure and failure.code == "timeout" else 0)
    outcome.changed += len(group.uids) - len(live)
    outcome.left_marked += len(marked)
    if live:
        raise failure or MailError("command_refused", "The server said OK, but removed nothing.", "Try again.")


async def _work(account: Account, groups: list[Group], trash: Folder | None, outcome: Outcome) -> Work:
    for group in chunks(groups):
        if trash and not strips_labels(group.folder):
            await _by_way_of_trash(account, group, trash, outcome)
        else:
            await remove(account, group._replace(uids=await still_present(account, group, outcome)), outcome)
        yield len(group.uids)


async def _by_way_of_trash(account: Account, group: Group, trash: Folder, outcome: Outcome) -> None:
    async for carrier in carriers(account, group, trash, is_copy=False):
        await carrier.carry(lambda leg: None)
        leg, before = carrier.leg, outcome.changed
        outcome.missing += carrier.vanished
        try:
            await remove(account, Group(trash, leg.destination[1], list(leg.pairs.values())), outcome)
        finally:
            if left := len(leg.uids) + leg.untraced - (outcome.changed - before):
                outcome.unknown = max(outcome.unknown, left)
                outcome.note(f"{left:,} may have got only as far as Trash.")


async def _trash(account: Account, connection: Connection, step: str) -> Folder:
    if (trash := await account.with_role(connection, "Trash")) is None:
        raise MailError("mailbox_not_found", "The account has no Trash folder.", step)
    return trash
