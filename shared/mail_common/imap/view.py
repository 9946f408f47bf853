"""A folder as one connection sees it. Every UID that passes through a view belongs to its one UIDVALIDITY."""

import time
from collections.abc import Iterable, Sequence

from ..errors import MailError
from .connection import Connection, together
from .folders import Folder, statuses
from .replies import Done, Items, Replies, items_of, number
from .wire import Wire, wire

# Opening a folder can cost a server time for each message in it. From this size on, an open inbox stays so.
_KEPT_OPEN_MESSAGES = 500
# Whatever the checks on a kept session might miss, it is missed for no longer than this.
_KEPT_OPEN_SECONDS = 120
# Brings a session up to date before the commands that follow. Dovecot puts a NOOP off until the end of its batch,
# unless four commands are waiting.
_CATCH_UP = (wire("NOOP"),) * 4


def stale_uid(folder: Folder) -> MailError:
    cause = "The folder was recreated or renumbered, so earlier UIDs may now name other messages."
    return MailError(
        "stale_uid", cause, "List the folder again, and use the new UIDs.", details={"mailbox": folder.name}
    )


class View:
    """Opens its folder along with its first commands. Views of several folders can run at once on one connection."""

    def __init__(
        self,
        connection: Connection,
        folder: Folder,
        *,
        writable: bool = False,
        validity: int | None = None,
        resume: bool = False,
    ) -> None:
        """A writable view opens its folder afresh, unless it may `resume` as a reading one does."""
        self.connection = connection
        self.folder = folder
        self._writable = writable
        self._resumes = resume or not writable
        #: The UIDVALIDITY that the folder must have; None until it is opened, if any will do.
        self.expected = validity
        self._ready = False
        self._opened_at = 0.0
        #: As of the last opening. `permanent_flags` is in lower case; None if not writable, or the server did not say.
        self.validity = 0
        self.exists = 0
        self.uid_next: int | None = None
        self.permanent_flags: set[str] | None = None
        self.read_only = True

    @classmethod
    def under(
        cls, connection: Connection, folder: Folder, validity: int, *, writable: bool = False, uids: Iterable[int] = ()
    ) -> "View":
        """A view to go on with work begun in this call: the open one if it will do, which saves opening it again.

        Name the `uids` if another connection may have found them: one that opened the folder before lacks them.
        """
        last = connection.opened
        if isinstance(last, cls) and (last.folder, last.validity) == (folder, validity):
            knows_them = max(uids, default=0) < (last.uid_next or 1)
            if knows_them and last._writable >= writable:
                return last
        return cls(connection, folder, writable=writable, validity=validity)

    def keeps(self, flag: str) -> bool:
        """Whether the server claims that this flag or keyword lasts here. Silence is a yes (RFC 3501 §7.1)."""
        listed = self.permanent_flags
        return not self.read_only and (
            listed is None or flag.lower() in listed or (flag[0] != "\\" and "\\*" in listed)
        )

    async def read(self, *commands: Wire) -> Replies:
        """Commands that change nothing, in one round trip. The hits of several searches come as one list."""
        if self._is_open():
            return await self.connection.run(*commands) if commands else Replies([], [])
        last = kept_open(self.connection)
        if last and self._resumes and last.folder == self.folder and last._writable >= self._writable:
            return await self._resume_and_run(last, commands) or await self._open_and_run(commands)
        return await self._open_and_run(commands)

    async def write(self, *commands: Wire) -> Replies:
        """Never sent behind SELECT: if that failed, they would change the folder that was open before."""
        assert self._writable
        await self.read()
        return await self.connection.run(*commands)

    async def write_then_look(self, writes: list[Wire], reads: list[Wire]) -> tuple[Replies, Replies]:
        """Write, look at the folder afresh, and read what has lasted, all in one round trip."""
        assert self._writable
        await self.read()
        if kept_open(self.connection):
            done, untagged = await self.connection.run(*writes, *_CATCH_UP, *reads)
            return Replies(done[: len(writes)], []), Replies(done[len(writes) + len(_CATCH_UP) :], untagged)
        written, seen = await together([self.connection.run(*writes), self._open_and_run(reads)])
        return written, seen

    def fetching(self, uids: Iterable[int], items: Wire) -> list[Wire]:
        return [wire("UID FETCH {} (UID {})", each, items) for each in self.connection.uid_sets(uids)]

    async def fetch(self, uids: Iterable[int], items: Wire) -> dict[int, Items]:
        """The items of those messages that still exist."""
        return await self.fetch_each([(list(uids), items)])

    async def fetch_each(self, requests: list[tuple[list[int], Wire]]) -> dict[int, Items]:
        """As `fetch`, for several sets of messages in one round trip."""
        replies = await self.read(*(command for uids, items in requests for command in self.fetching(uids, items)))
        wanted = {uid for uids, _ in requests for uid in uids}
        fetched = {uid: items for uid, items in replies.fetched().items() if uid in wanted}
        # Servers also say NO where a message was merely expunged meanwhile.
        if refusal := replies.refusal:
            self._ready = False
            gone = wanted - await self.existing(wanted)
            if not gone or wanted - gone - fetched.keys():
                raise refusal.error("hand over the messages")
            return {uid: items for uid, items in fetched.items() if uid not in gone}
        return fetched

    async def existing(self, uids: Iterable[int]) -> set[int]:
        searches = (wire("UID SEARCH UID {}", each) for each in self.connection.uid_sets(uids))
        return set((await self.read(*searches)).require("search the folder").found())

    async def _open_and_run(self, commands: Iterable[Wire]) -> Replies:
        self.connection.opened, self._ready = self, False
        opening = wire("SELECT {}" if self._writable else "EXAMINE {}", self.folder.wire_name)
        batch = await self.connection.exchange([opening, *commands])
        first, *rest = (batch.done[tag] for tag in batch.tags)
        if not first.ok:
            raise FolderRefused(self.folder, first)
        self._learn(Replies([first], batch.untagged[: batch.first_ended_at]))
        return Replies(rest, batch.untagged[batch.first_ended_at :])

    async def _resume_and_run(self, last: "View", commands: Sequence[Wire]) -> Replies | None:
        """Go on in the folder that `last` left open. None unless the session proves to be up to date."""
        self.connection.opened, self._ready = self, False
        checks = [*_CATCH_UP, wire("FETCH * (UID)"), wire("STATUS {} (UIDVALIDITY MESSAGES)", self.folder.wire_name)]
        batch = await self.connection.exchange([*checks, *commands])
        done = [batch.done[tag] for tag in batch.tags[len(checks) :]]
        # Dovecot goes on serving an inbox that was renamed away. Its only sign is a warning while it catches up.
        if any(reply[0][:3].upper() == b"NO " for reply in batch.untagged):
            return None
        # Only what came after the first NOOP's end counts, so a server that put it off fails the check.
        replies = Replies(done, batch.untagged[batch.first_ended_at :])
        newest = next(replies.data("FETCH"), None)
        status = statuses(replies).get(self.folder.wire_name, {})
        exists, uid = (number(newest[0]), number(items_of(newest).get("UID"))) if newest else (None, None)
        if not (exists and uid) or (status.get("UIDVALIDITY"), status.get("MESSAGES")) != (last.validity, exists):
            return None
        self._accept(last.validity)
        self._opened_at = last._opened_at
        self.exists, self.uid_next = exists, max(last.uid_next or 0, uid + 1)
        self._writable, self.read_only, self.permanent_flags = last._writable, last.read_only, last.permanent_flags
        return replies

    def _accept(self, validity: int) -> None:
        self.validity = validity
        if self.expected not in (None, validity):
            raise stale_uid(self.folder)
        self.expected, self._ready = validity, True

    def _is_open(self) -> bool:
        return self._ready and self.connection.opened is self and not self.connection.protocol.busy

    def _learn(self, opening: Replies) -> None:
        self._accept(_last_number(opening.codes("UIDVALIDITY")) or 0)
        self._opened_at = time.monotonic()
        self.exists = _last_number([values[0] for values in opening.data("EXISTS")]) or 0
        self.uid_next = _last_number(opening.codes("UIDNEXT"))
        self.read_only = not self._writable or opening.done[0].code == "READ-ONLY"
        listed = opening.codes("PERMANENTFLAGS")
        self.permanent_flags = set(listed[-1].strip("()").lower().split()) if listed and self._writable else None


def kept_open(connection: Connection) -> View | None:
    """The view of a large inbox that is open, on a server that tracks changes well enough to leave it so.

    Any other folder can be deleted and made anew, and Dovecot then goes on serving the old one under that name.
    """
    last = connection.opened
    if isinstance(last, View) and last._is_open() and connection.has("CONDSTORE"):
        recent = time.monotonic() - last._opened_at < _KEPT_OPEN_SECONDS
        return last if recent and last.folder.role == "Inbox" and last.exists >= _KEPT_OPEN_MESSAGES else None
    return None


def leaving(connection: Connection) -> list[Wire]:
    """The commands that leave the open folder. CLOSE would expunge, so without UNSELECT the inbox is opened instead."""
    if connection.opened is None:
        return []
    connection.opened = None if connection.has("UNSELECT") else "INBOX"
    return [wire("EXAMINE INBOX" if connection.opened else "UNSELECT")]


class FolderRefused(MailError):
    """The server would not open a folder. Only a fresh LIST tells whether it is gone."""

    def __init__(self, folder: Folder, done: Done) -> None:
        error = done.error("open the folder")
        super().__init__(error.code, error.cause, error.next_step, details={"mailbox": folder.name, **error.details})
        self.folder = folder


def _last_number(values: list[str]) -> int | None:
    return number(values[-1]) if values else None
