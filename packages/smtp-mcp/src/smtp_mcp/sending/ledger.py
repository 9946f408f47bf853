"""Attempts and keys in the state file, shared by all processes. `lifecycle` decides what they mean.

An attempt's owner takes a file lock before its row is written, and lets go after its last write. So a row with an owner
whose lock is free, seen inside a transaction, was abandoned.
"""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import time
from typing import NamedTuple

from .._shared.account.state import State
from .._shared.account.sweeper import Sweeper
from .._shared.errors import MailError
from .._shared.limits import RECORD_SECONDS, REPLAY_SECONDS
from . import lifecycle, refusals
from .lifecycle import TRANSITIONS, Clearance, Event, Identity, Record, Stage
from .owners import Owner, is_gone

_HOUR_SECONDS = 3600
# What goes after a day. Only the outcome of a draft is kept for good.
_LAPSING = "(name NOT LIKE 'draft %' OR stage = 'released')"
_TABLES = f"""
CREATE TABLE IF NOT EXISTS attempts (
    account TEXT, name TEXT, likeness TEXT, topic TEXT, request TEXT,
    number INTEGER, stage TEXT, at REAL, owner TEXT, receipt TEXT, key TEXT,
    PRIMARY KEY (account, name, number)
);
CREATE INDEX IF NOT EXISTS attempts_by_likeness ON attempts (likeness, account);
CREATE INDEX IF NOT EXISTS attempts_by_request ON attempts (request, account);
CREATE INDEX IF NOT EXISTS attempts_by_topic ON attempts (topic, account);
CREATE INDEX IF NOT EXISTS attempts_in_cap ON attempts (account, at, stage) WHERE stage != 'released';
CREATE INDEX IF NOT EXISTS attempts_lapsing ON attempts (at) WHERE {_LAPSING};
CREATE INDEX IF NOT EXISTS attempts_running ON attempts (account, owner) WHERE owner IS NOT NULL;
CREATE INDEX IF NOT EXISTS attempts_with_receipt ON attempts (at) WHERE receipt IS NOT NULL;
CREATE TABLE IF NOT EXISTS keys (
    account TEXT, key TEXT, request TEXT, receipt TEXT, at REAL, PRIMARY KEY (account, key)
);
CREATE INDEX IF NOT EXISTS keys_by_time ON keys (at);
"""
# All attempts under a send's name, and the last day of those with its arguments or its words.
_RECORDS = """
SELECT name, likeness, topic, request, number, stage, at, owner, CASE WHEN name = ?2 OR request = ?3 THEN receipt END
FROM attempts WHERE rowid IN (
    SELECT rowid FROM attempts WHERE account = ?1 AND name = ?2
    UNION SELECT rowid FROM attempts WHERE account = ?1 AND request = ?3 AND at > ?5
    UNION SELECT rowid FROM attempts WHERE account = ?1 AND likeness = ?4 AND at > ?5
)
"""
_ON_TOPIC = "SELECT DISTINCT stage FROM attempts WHERE account = ? AND topic = ? AND at > ?"
_SLOTS = "FROM attempts WHERE account = ? AND at > ? AND stage != 'released'"
_RUNNING = "SELECT owner, stage FROM attempts WHERE account = ? AND owner IS NOT NULL"
_KEYS = """
SELECT request, NULL FROM attempts WHERE account = ?1 AND owner IS NOT NULL AND key = ?2
UNION ALL SELECT request, receipt FROM keys WHERE account = ?1 AND key = ?2 AND at > ?3
"""


class Request(NamedTuple):
    """Digests of a call's arguments, and of its tool and idempotency key if it has one."""

    arguments: str
    key: str | None


class Ledger:
    def __init__(self, state: State, cap: int) -> None:
        self.state = state
        self._cap = cap
        self._sweeper = Sweeper(state, _TABLES, _erase_old)

    def replay(self, request: Request) -> str | None:
        """The receipt that this call's key was given before."""
        if request.key is None:
            return None
        self._settle_abandoned()
        for arguments, receipt in self._keyed(request):
            if arguments != request.arguments:
                raise refusals.key_reused()
            if receipt is None:
                raise refusals.send_in_progress()
            return str(receipt)
        return None

    def check(self, identity: Identity) -> str | None:
        """The receipt of the same mail, or None if the record lets it go. Raises where it does not."""
        self._settle_abandoned()
        return lifecycle.check_record(self._records(identity), identity, time())

    def clearance(self, identity: Identity) -> Clearance:
        """For a send that `check` lets pass. Raises at the hourly cap."""
        self._check_cap()
        # In this order: a send that another process makes in between is then warned of, or noticed by `reserve`.
        records = self._records(identity)
        rows = self.state.read(_TABLES, _ON_TOPIC, (self.state.account, identity.topic, time() - RECORD_SECONDS))
        return lifecycle.clear(records, identity, time(), {Stage(stage) for (stage,) in rows})

    def sends_left(self) -> int:
        self._settle_abandoned()
        return max(self._cap - self._slots_taken(time() - _HOUR_SECONDS), 0)

    def reserve(self, request: Request, identity: Identity, cleared: Clearance | None) -> "Attempt | None":
        """Take the next attempt and a slot of the cap. None if the record is no longer what was `cleared`."""
        owner = Owner(self.state, secrets.token_hex(12))
        reserved = False
        try:
            with self.transaction() as db:
                records, now = self._records(identity), time()
                if self._keyed(request) or lifecycle.check_record(records, identity, now):
                    return None
                self._check_cap()
                fresh = lifecycle.clear(records, identity, now)
                if cleared and (fresh.number, fresh.twins) != (cleared.number, cleared.twins):
                    return None
                row = self.state.account, *identity, fresh.number, Stage.RESERVED, now, owner.name, request.key
                db.execute("INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)", row)
                _erase_old(db)
            reserved = True
            return Attempt(self, request, owner)
        finally:
            if not reserved:
                owner.leave()

    def remember(self, request: Request, receipt: str) -> None:
        """Give this call's key the receipt of an earlier send, if the file can take it."""
        if request.key:
            with suppress(MailError), self.transaction() as db:
                self.keep_receipt(db, request, receipt)

    def keep_receipt(self, db: sqlite3.Connection, request: Request, receipt: str) -> None:
        if request.key:
            row = self.state.account, request.key, request.arguments, receipt, time()
            db.execute("INSERT OR REPLACE INTO keys VALUES (?, ?, ?, ?, ?)", row)
        self.tidy_later()

    def tidy_later(self) -> None:
        """A receipt holds the start of its mail, which should not lie on disk until the next send."""
        self._sweeper.expect(REPLAY_SECONDS)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.state.transaction(_TABLES) as db:
            yield db

    def _keyed(self, request: Request) -> list[tuple[str, str | None]]:
        """The arguments and receipt under this call's key. A running send comes first, and has no receipt."""
        return self.state.read(_TABLES, _KEYS, (self.state.account, request.key, time() - REPLAY_SECONDS))

    def _records(self, new: Identity) -> list[Record]:
        values = self.state.account, new.name, new.request, new.likeness, time() - RECORD_SECONDS
        rows = self.state.read(_TABLES, _RECORDS, values)
        return [Record(Identity(*row[:4]), row[4], Stage(row[5]), *row[6:]) for row in rows]

    def _slots_taken(self, since: float) -> int:
        return int(self.state.read(_TABLES, f"SELECT count(*) {_SLOTS}", (self.state.account, since))[0][0])

    def _check_cap(self) -> None:
        since = time() - _HOUR_SECONDS
        if self._slots_taken(since) >= self._cap:
            # A slot is free once the oldest of the last `cap` sends is an hour old.
            query = f"SELECT min(at) FROM (SELECT at {_SLOTS} ORDER BY at DESC LIMIT ?)"
            ((oldest,),) = self.state.read(_TABLES, query, (self.state.account, since, self._cap))
            raise refusals.hourly_cap(self._cap, (oldest or since) - since)

    def _settle_abandoned(self) -> None:
        if not self.state.read(_TABLES, _RUNNING, (self.state.account,)):
            return
        with self.transaction() as db:
            for owner, stage in db.execute(_RUNNING, (self.state.account,)).fetchall():
                if is_gone(self.state, owner):
                    row = TRANSITIONS[Stage(stage), Event.ABANDONED], self.state.account, owner
                    db.execute("UPDATE attempts SET stage = ?, owner = NULL WHERE account = ? AND owner = ?", row)


class Attempt:
    """A reserved send, which its holder moves through the table of stages."""

    def __init__(self, ledger: Ledger, request: Request, owner: Owner) -> None:
        self._ledger = ledger
        self._request = request
        self._owner = owner
        self.stage = Stage.RESERVED

    def hand_over(self) -> None:
        """Raises unless it is on disk, and then no byte may follow."""
        self._write(TRANSITIONS[self.stage, Event.INVITED], self._owner.name, None)
        self.note(Event.INVITED)

    def note(self, event: Event) -> None:
        self.stage = TRANSITIONS[self.stage, event]

    def save(self, receipt: str) -> None:
        """Keep a receipt while the attempt runs on, in case its process dies. `close` writes it all again."""
        with suppress(MailError):
            self._write(self.stage, self._owner.name, receipt)

    def close(self, receipt: str | None = None) -> bool:
        """End the attempt. False if that could not be written: it then counts as abandoned, which is safe."""
        if (self.stage, Event.ABANDONED) in TRANSITIONS:
            self.note(Event.ABANDONED)
        try:
            self._write(self.stage, None, receipt)
        except MailError:
            return False
        finally:
            self._owner.leave()
        return True

    def _write(self, stage: Stage, owner: str | None, receipt: str | None) -> None:
        state = self._ledger.state
        with self._ledger.transaction() as db:
            update = "UPDATE attempts SET stage = ?, at = ?, owner = ?, receipt = ? WHERE account = ? AND owner = ?"
            if not db.execute(update, (stage, time(), owner, receipt, state.account, self._owner.name)).rowcount:
                raise sqlite3.OperationalError("the reservation is gone from it")
            if receipt:
                self._ledger.keep_receipt(db, self._request, receipt)


def _erase_old(db: sqlite3.Connection) -> None:
    now = time()
    db.execute("DELETE FROM keys WHERE at < ?", (now - REPLAY_SECONDS,))
    db.execute("UPDATE attempts SET receipt = NULL WHERE receipt IS NOT NULL AND at < ?", (now - REPLAY_SECONDS,))
    db.execute(f"DELETE FROM attempts WHERE at < ? AND owner IS NULL AND {_LAPSING}", (now - RECORD_SECONDS,))
