"""The marks on mail that has been handed over: a keyword, or rows in the state file where the server keeps none."""

from contextlib import suppress
from typing import Literal

from ..._shared.errors import MailError
from ..._shared.imap.connection import Connection, ConnectionLost
from ..._shared.imap.folders import Folder
from ..._shared.imap.replies import Replies, flags_of, has_flag
from ..._shared.imap.view import View
from ..._shared.imap.wire import Wire, store_flags, wire
from ..account import Account

_TABLES = """
CREATE TABLE IF NOT EXISTS marks (
    account TEXT, folder TEXT, keyword TEXT, validity INTEGER, uid INTEGER,
    PRIMARY KEY (account, folder, keyword, validity, uid)
) WITHOUT ROWID
"""
_OF_FOLDER = "account = ? AND folder = ? AND keyword = ?"


def rename_marks(account: Account, new_names: dict[str, str]) -> None:
    """Marks stay with a renamed folder, as keywords would. Both names are as on the wire."""
    with account.state.transaction(_TABLES) as db:
        rows = [(new, account.state.account, old) for old, new in new_names.items()]
        db.executemany("UPDATE OR REPLACE marks SET folder = ? WHERE account = ? AND folder = ?", rows)


class Marks:
    """Those of one folder under one UIDVALIDITY."""

    def __init__(self, account: Account, folder: Folder, validity: int) -> None:
        self._account, self._folder, self._validity = account, folder, validity
        self._keyword = account.settings.seen_keyword
        self._owner = (account.state.account, folder.wire_name, self._keyword.lower())

    def kept_here(self) -> set[int]:
        query = f"SELECT uid FROM marks WHERE {_OF_FOLDER} AND validity = ?"
        return {uid for (uid,) in self._account.state.read(_TABLES, query, (*self._owner, self._validity))}

    async def add(self, uids: list[int]) -> int:
        """How many are confirmed as marked. No `MailError` escapes: the rows must be returned in any case."""
        with suppress(MailError):
            try:
                async with self._account.writing() as connection:
                    return await self._add(connection, uids)
            except ConnectionLost:
                return len(await self._account.read(lambda connection: self._look(connection, uids)))
        return 0

    async def remove(self, uids: list[int]) -> None:
        """Storing twice does no harm, so this is retried like a read."""

        async def job(connection: Connection) -> None:
            view = await self._open(connection, uids)
            if view.keeps(self._keyword):
                await view.write(*self._storing(connection, uids, "-"))

        with suppress(MailError):
            self.remove_here(uids)
        with suppress(MailError):
            await self._account.read(job)

    def add_here(self, uids: list[int]) -> int:
        if uids:
            with self._account.state.transaction(_TABLES) as db:
                db.execute(f"DELETE FROM marks WHERE {_OF_FOLDER} AND validity != ?", (*self._owner, self._validity))
                rows = [(*self._owner, self._validity, uid) for uid in uids]
                db.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?, ?, ?, ?)", rows)
        return len(uids)

    def remove_here(self, uids: list[int]) -> None:
        with self._account.state.transaction(_TABLES) as db:
            rows = [(*self._owner, self._validity, uid) for uid in uids]
            db.executemany(f"DELETE FROM marks WHERE {_OF_FOLDER} AND validity = ? AND uid = ?", rows)

    async def _open(self, connection: Connection, uids: list[int]) -> View:
        view = View.under(connection, self._folder, self._validity, writable=True, uids=uids)
        await view.read()
        return view

    async def _add(self, connection: Connection, uids: list[int]) -> int:
        view = await self._open(connection, uids)
        if not view.keeps(self._keyword):
            return self.add_here(uids)
        # Some servers say OK and keep nothing, or keep it for the session only. A fresh look shows which.
        stored, after = await view.write_then_look(
            self._storing(connection, uids, "+"), view.fetching(uids, wire("FLAGS"))
        )
        marked = self._marked(after, uids)
        failed = stored.refusal is not None and view.permanent_flags is not None
        # One that another program has removed meanwhile is no sign that the server keeps nothing.
        there = set(uids) if after.refusal else after.fetched().keys() & set(uids)
        return len(marked) + (0 if failed else self.add_here(sorted(there - marked)))

    async def _look(self, connection: Connection, uids: list[int]) -> set[int]:
        view = View(connection, self._folder, validity=self._validity)
        return self._marked(await view.read(*view.fetching(uids, wire("FLAGS"))), uids)

    def _marked(self, replies: Replies, uids: list[int]) -> set[int]:
        return {uid for uid, items in replies.fetched().items() if has_flag(flags_of(items), self._keyword)} & set(uids)

    def _storing(self, connection: Connection, uids: list[int], sign: Literal["+", "-"]) -> list[Wire]:
        return [store_flags(each, sign, [self._keyword]) for each in connection.uid_sets(uids)]
