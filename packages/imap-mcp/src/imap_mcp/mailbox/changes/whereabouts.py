"""Where the messages of a journal are now, after later moves, renamed folders and Gmail's renumbering."""

from collections import defaultdict

from ..._shared.imap.connection import Connection
from ..._shared.imap.folders import Folder
from ..._shared.imap.view import View
from ..account import Account
from ..search.selections import Group
from .journal import Home, Journal, Step
from .labels import find
from .looking import among


class Whereabouts:
    def __init__(self, account: Account, journal: Journal) -> None:
        self._account, self._journal = account, journal

    async def find_again(self, step: Step, first: Home, ids: dict[int, str], within: str | None = None) -> None:
        """On Gmail a message that was in Trash comes back with new UIDs under all its labels, off our trail."""

        async def look(group: Group, gone: dict[int, str]) -> dict[int, int]:
            return await self._account.read(
                lambda connection: find(View(connection, group.folder, validity=group.validity), gone)
            )

        for home, olds in self.by_home(first, list(ids), within).items():
            if group := await self.present(home, list(olds)):
                gone = {uid: ids[olds[uid]] for uid in olds.keys() - group.uids}
                if found := await look(group, gone):
                    self._journal.renumber(step, home, found)

    def by_home(self, first: Home, uids: list[int], within: str | None = None) -> dict[Home, dict[int, int]]:
        """Where these messages were last, each with its first UID under its UID there."""
        by_home: dict[Home, dict[int, int]] = defaultdict(dict)
        for old, (home, uid) in self._journal.follow(first, uids, within=within).items():
            by_home[home][uid] = old
        return by_home

    def in_same_folder(self, home: Home, uids: list[int]) -> tuple[Home, dict[int, int]]:
        """The UIDs that these messages last had in the same folder, under its latest UIDVALIDITY that we know."""
        places = self._journal.follow(home, uids, within=home[0])
        latest = next((place for place, _ in places.values() if place != home), home)
        return latest, {old: uid for old, (place, uid) in places.items() if place == latest}

    def folder(self, home: Home) -> Folder | None:
        return next((each for each in self._account.folders if each.wire_name == home[0] and each.selectable), None)

    async def present(self, home: Home, uids: list[int]) -> Group | None:
        """None if the folder is not what it was, or is out of bounds."""

        async def job(connection: Connection) -> Group | None:
            if (folder := self.folder(home)) is None:
                return None
            view = View(connection, folder)
            present = await among(view, uids)
            return Group(folder, home[1], present) if view.validity == home[1] else None

        return await self._account.read(job)
