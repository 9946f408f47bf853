"""`idempotencyKey`: what each key was used for, and the answer that it got, for as long as that can be replayed."""

import json
import sqlite3
import time
from contextlib import AbstractAsyncContextManager, suppress
from functools import lru_cache
from typing import Any, NamedTuple

from ..._shared.account.state import State
from ..._shared.account.sweeper import Sweeper
from ..._shared.digests import digest
from ..._shared.errors import MailError
from ..._shared.limits import DRAFT_KEY_SECONDS
from ..turns import turn

_TABLES = """
CREATE TABLE IF NOT EXISTS draft_keys (
    account TEXT, key TEXT, arguments TEXT, message_id TEXT, answer TEXT, expires REAL, PRIMARY KEY (account, key)
);
CREATE INDEX IF NOT EXISTS draft_keys_by_expiry ON draft_keys (expires);
"""


class Earlier(NamedTuple):
    message_id: str
    #: None if that call did not come to an answer. Its draft may exist all the same.
    answer: dict[str, Any] | None


class Key:
    def __init__(self, state: State, key: str, arguments: object) -> None:
        self._state = state
        self._row = state.account, digest(key)
        self._arguments = digest(arguments)

    def turn(self) -> AbstractAsyncContextManager[None]:
        # Keys share 256 locks, or each would leave a file behind.
        return turn(self._state, f"draft key {self._row[1][:2]}")

    def earlier(self) -> Earlier | None:
        query = "SELECT arguments, message_id, answer FROM draft_keys WHERE account = ? AND key = ? AND expires > ?"
        for arguments, message_id, answer in self._state.read(_TABLES, query, (*self._row, time.time())):
            if arguments != self._arguments:
                cause = f"That idempotencyKey was used with other arguments within {DRAFT_KEY_SECONDS // 60} minutes."
                step = "Give another key for another draft, or change the first one with update_draft."
                raise MailError("idempotency_key_reused", cause, step)
            return Earlier(message_id, json.loads(answer) if answer else None)
        return None

    def note(self, message_id: str, answer: dict[str, Any] | None = None) -> None:
        """Call it before the draft is stored, so that a retry can look for it, and again with the answer."""
        row = *self._row, self._arguments, message_id, answer and json.dumps(answer), time.time() + DRAFT_KEY_SECONDS
        with self._state.transaction(_TABLES) as db:
            _erase_expired(db)
            db.execute("INSERT OR REPLACE INTO draft_keys VALUES (?, ?, ?, ?, ?, ?)", row)
        if answer:
            erase_in_time(self._state)

    def release(self) -> None:
        """Nothing was stored, so the key is free for a corrected call."""
        with suppress(MailError), self._state.transaction(_TABLES) as db:
            db.execute("DELETE FROM draft_keys WHERE account = ? AND key = ?", self._row)


def erase_in_time(state: State) -> None:
    """An answer holds its draft's text, which must not stay on disk. That goes for an earlier process's too."""
    _sweeper(state).expect(DRAFT_KEY_SECONDS)


@lru_cache(maxsize=1)
def _sweeper(state: State) -> Sweeper:
    return Sweeper(state, _TABLES, _erase_expired)


def _erase_expired(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM draft_keys WHERE expires <= ?", (time.time(),))
