"""Storing one flag in one chunk. Only messages that need it are written to, so that an undo leaves the others alone."""

from collections.abc import Callable

from ..._shared.errors import MailError
from ..._shared.imap.connection import Connection
from ..._shared.imap.view import View
from ..._shared.imap.wire import store_flags, wire
from ..account import Account
from ..new_mail.marks import Marks
from ..search.query import flag_key
from ..search.selections import Group
from .looking import among, let_server_finish


class Flagger:
    """Sets or clears one flag in one chunk. `altered` and `unknown` hold even if `apply` raises."""

    def __init__(self, account: Account, group: Group, name: str, on: bool) -> None:
        self._account, self._group, self._name, self._on = account, group, name, on
        self._marks = Marks(account, group.folder, group.validity) if is_mark(account, name) else None
        self._kept = True
        self.altered: set[int] = set()
        self.unknown: set[int] = set()

    async def apply(self, announce: Callable[[list[int]], None] = lambda uids: None) -> None:
        """`announce` is told which messages are about to be altered."""
        on_server = await self._account.read(self._in_need)
        marked_here = self._marks.kept_here().intersection(self._group.uids) if self._marks else set()
        if self._on:
            on_server = [uid for uid in on_server if uid not in marked_here]
        here = [] if self._on else sorted(marked_here)
        if on_server or here:
            announce(sorted({*on_server, *here}))
        if self._marks and here:
            self._marks.remove_here(here)
            self.altered.update(here)
        if self._marks and self._on and not self._kept:
            self._marks.add_here(on_server)
            self.altered.update(on_server)
        elif on_server:
            await self._store(on_server)

    def _view(self, connection: Connection) -> View:
        return View(connection, self._group.folder, writable=True, validity=self._group.validity)

    async def _in_need(self, connection: Connection) -> list[int]:
        view = self._view(connection)
        uids = await among(view, self._group.uids, wire("UNDELETED {}", flag_key(self._name, not self._on)))
        self._kept = view.keeps(self._name)
        return uids

    async def _store(self, uids: list[int]) -> None:
        done = flag_key(self._name, self._on)
        self.unknown = set(uids)
        try:
            async with self._account.writing() as connection:
                view = View.under(connection, self._group.folder, self._group.validity, writable=True, uids=uids)
                sets = connection.uid_sets(uids)
                # Some servers say OK and keep nothing, or keep it for the session only. A fresh look shows which.
                stored, after = await view.write_then_look(
                    [store_flags(each, "+" if self._on else "-", [self._name]) for each in sets],
                    [wire("UID SEARCH UID {} {}", each, done) for each in sets],
                )
                self._confirm(after.require("search the folder").found())
                # The rest may simply have been expunged meanwhile.
                unaltered = await among(view, set(uids) - self.altered)
        except MailError as error:
            if self.unknown:
                await let_server_finish(error)
                self._confirm(await self._account.read(lambda connection: among(self._view(connection), uids, done)))
            if not self.altered.issuperset(uids):
                self.unknown = set(uids) - self.altered if error.code == "timeout" else set()
                raise
            return
        if unaltered:
            raise stored.refusal.error("change the flags") if stored.refusal else not_kept(self._name)

    def _confirm(self, uids: list[int]) -> None:
        self.altered |= self.unknown.intersection(uids)
        self.unknown = set()


def is_mark(account: Account, name: str) -> bool:
    """The mark of `list_new_messages`, which lives in the state file where the server keeps no keywords."""
    return name.lower() == account.settings.seen_keyword.lower()


def not_kept(name: str) -> MailError:
    cause = "The server does not keep that flag or keyword in this folder."
    return MailError("flag_not_kept", cause, "Use \\Flagged, or move the messages to a folder.", details={"flag": name})
