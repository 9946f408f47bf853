"""Reversing one chunk of a move or a copy: moved messages go back, and copies go if their originals are in place."""

from collections import defaultdict

from ..._shared.errors import MailError
from ..._shared.imap.connection import Connection
from ..._shared.imap.folders import Folder
from ..._shared.imap.replies import flags_of
from ..._shared.imap.view import View
from ..._shared.imap.wire import store_flags, wire
from ..account import Account
from ..search.selections import Group
from .carrying import Carrier, carriers, carry_marks
from .deletion import remove
from .fingerprints import twins
from .journal import Home, Hop, Leg
from .labels import restore_labels
from .looking import among
from .losses import FOLDER_GONE, MESSAGE_GONE, NO_ORIGINAL, Losses, why_absent
from .running import Outcome
from .whereabouts import Whereabouts


class Unmover:
    """In here `old` is the UID that a message had before the change, by which the journal names it."""

    def __init__(self, account: Account, outcome: Outcome, whereabouts: Whereabouts, losses: Losses) -> None:
        self._account, self._outcome, self._journal = account, outcome, outcome.journal
        self._whereabouts, self._losses = whereabouts, losses

    async def reverse(self, leg: Leg) -> None:
        source, destination = self._whereabouts.folder(leg.source), self._whereabouts.folder(leg.destination)
        if not source or not destination:
            self._losses.add(leg.source, leg.uids, FOLDER_GONE)
            return
        await self._bring_up_to_date(leg, source, destination)
        home, now = self._whereabouts.in_same_folder(leg.destination, list(leg.pairs.values()))
        copies = {old: now[new] for old, new in leg.pairs.items() if new in now}
        there = await self._whereabouts.present(home, list(copies.values()))
        present = set(there.uids if there else ())
        copies = {old: uid for old, uid in copies.items() if uid in present}
        self._losses.add(leg.source, leg.pairs.keys() - copies.keys(), why_absent(there))
        if there and copies:
            await self._restore(leg, source, there, copies)

    async def _bring_up_to_date(self, leg: Leg, source: Folder, destination: Folder) -> None:
        """The change, or an earlier undo, may have been cut off before it knew what it had done."""
        if leg.unsettled:
            await Carrier(self._account, source, destination, leg).settle()
            leg.forget(leg.idle)
            self._outcome.untraced += leg.untraced
            self._journal.save(leg)
        if leg.back:
            await self._resume(leg, Carrier(self._account, destination, source, leg.back))
        if leg.ids:
            for place, ids in (
                (leg.destination, {new: leg.ids[old] for old, new in leg.pairs.items()}),
                (leg.source, {old: leg.ids[old] for old in leg.stayed}),
            ):
                await self._whereabouts.find_again(leg, place, ids, within=place[0])

    async def _restore(self, leg: Leg, source: Folder, there: Group, copies: dict[int, int]) -> None:
        revived = await self._revive(leg, source, there, {old: copies[old] for old in leg.marked & copies.keys()})
        returning = {uid: old for old, uid in copies.items() if old not in leg.stayed}
        relabelling = {uid: returning.pop(uid) for uid, old in list(returning.items()) if leg.was_there(old)}
        before = self._outcome.changed
        try:
            await self._remove_copies(leg, there, {old: copies[old] for old in leg.stayed & copies.keys()})
        except MailError:
            self._outcome.only_copied += max(0, revived - (self._outcome.changed - before))
            raise
        await self._bring_back(leg, source, there, returning, is_copy=False)
        await self._bring_back(leg, source, there, relabelling, is_copy=True)

    async def _revive(self, leg: Leg, source: Folder, there: Group, copies: dict[int, int]) -> int:
        """Unmark originals by giving them their copies' flags, so that they keep their UIDs. Returns how many."""

        async def job(connection: Connection) -> set[int]:
            view = View(connection, source, writable=True)
            await view.read()
            if view.validity != leg.source[1]:
                return set()
            other = View(connection, there.folder, validity=there.validity)
            fetched, alike = await other.fetch(copies.values(), wire("FLAGS")), defaultdict(list)
            for old in await among(view, copies, wire("ALL")):
                if copies[old] in fetched:
                    alike[tuple(sorted(flags_of(fetched[copies[old]])))].append(old)
            for flags, olds in alike.items():
                stores = (store_flags(each, "", flags) for each in connection.uid_sets(olds))
                (await view.write(*stores)).require("restore the flags")
            return set(await among(view, copies))

        # Storing the same flags twice does no harm, so this is retried like a read.
        revived = await self._account.read(job) if copies else set()
        if revived:
            leg.marked, leg.stayed = leg.marked - revived, leg.stayed | revived
            home, back = (there.folder.wire_name, there.validity), {copies[old]: old for old in revived}
            self._journal.save(leg, Hop(home, leg.source, back))
            carry_marks(self._account, home, leg.source, back)
        return len(revived)

    async def _remove_copies(self, leg: Leg, there: Group, copies: dict[int, int]) -> None:
        if not copies:
            return
        home, now = self._whereabouts.in_same_folder(leg.source, list(copies))
        originals = await self._whereabouts.present(home, list(now.values()))

        async def job(connection: Connection) -> dict[int, int]:
            assert originals
            ours = View(connection, originals.folder, validity=originals.validity)
            theirs = View(connection, there.folder, writable=True, validity=there.validity)
            return await twins(ours, theirs, {uid: copies[old] for old, uid in now.items()})

        doubles = set((await self._account.read(job)).values()) if originals else set()
        self._losses.add(leg.source, [old for old, uid in copies.items() if uid not in doubles], NO_ORIGINAL)
        await remove(self._account, there._replace(uids=sorted(doubles)), self._outcome)
        self._strike(leg, [old for old, uid in copies.items() if uid in doubles])

    async def _bring_back(self, leg: Leg, source: Folder, there: Group, olds: dict[int, int], *, is_copy: bool) -> None:
        """`olds` has the UID that each message had at first."""

        def announce(back: Leg) -> None:
            leg.back = back
            self._journal.save(leg)

        async for carrier in carriers(self._account, there._replace(uids=sorted(olds)), source, is_copy=is_copy):
            await carrier.carry(announce)
            self._losses.add(leg.source, [olds[uid] for uid in carrier.vanished], MESSAGE_GONE)
            await self._arrived(leg, carrier, olds)

    async def _resume(self, leg: Leg, carrier: Carrier) -> None:
        """An earlier undo was cut off on the way back. Sending those messages again could double them."""
        await carrier.settle(finish=True)
        _, now = self._whereabouts.in_same_folder(leg.destination, list(leg.pairs.values()))
        await self._arrived(leg, carrier, {now[new]: old for old, new in leg.pairs.items() if new in now})

    async def _arrived(self, leg: Leg, carrier: Carrier, olds: dict[int, int]) -> None:
        back, outcome = carrier.leg, self._outcome
        if back.unsettled:
            outcome.unknown += len(back.unsettled)
            raise carrier.error or MailError("connect_failed", "The server did not show what it did.", "Try again.")
        home = {olds[uid]: new for uid, new in back.pairs.items() if uid in olds}
        outcome.changed += len(home) + back.untraced
        outcome.left_marked += len(back.marked)
        outcome.only_copied += len(carrier.stranded)
        # Before the messages are struck out: the journal is the only record of their labels.
        if stripped := {new: leg.labels[old] for old, new in home.items() if old in leg.labels}:
            await self._restore_labels(back.destination, stripped)
        leg.back = None
        moved = {} if carrier.only_adds else back.pairs
        self._strike(
            leg, list(home), Hop(back.source, back.destination, moved), Hop(leg.source, back.destination, home)
        )

    async def _restore_labels(self, home: Home, labels: dict[int, list[str]]) -> None:
        async def job(connection: Connection) -> bool:
            assert folder
            return await restore_labels(View(connection, folder, writable=True, validity=home[1]), labels)

        folder = self._whereabouts.folder(home)
        if not await self._account.read(job):
            self._outcome.note("Some labels could not be restored.")

    def _strike(self, leg: Leg, olds: list[int], *hops: Hop) -> None:
        leg.forget(olds)
        (self._journal.save if leg.pairs else self._journal.drop)(leg, *hops)
