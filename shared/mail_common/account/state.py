"""The state file: one SQLite database a server, shared by its processes. Each feature declares its own tables."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from ..digests import digest
from ..errors import MailError
from .settings import Settings

FORMAT_VERSION = 1
_BUSY_SECONDS = 10


class State:
    """Opened on first use. Rows are keyed by `account`. `tables` is the caller's `CREATE … IF NOT EXISTS` script."""

    def __init__(self, settings: Settings, account: str) -> None:
        self._name = settings.program
        self._variable = settings.variable("state_dir")
        self.folder = settings.state_dir or user_state_path(self._name, appauthor=False)
        self.account = digest(account)[:24]
        self._db: sqlite3.Connection | None = None
        self._declared: set[str] = set()

    def read(self, tables: str, query: str, values: Sequence[Any] = ()) -> list[Any]:
        with self._explained():
            return self._open(tables).execute(query, values).fetchall()

    @contextmanager
    def transaction(self, tables: str) -> Iterator[sqlite3.Connection]:
        """Excludes every other writer, and is on disk when it ends. Do not await inside it."""
        with self._explained(), self._open(tables) as db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def forget_history(self) -> None:
        """Empty the write-ahead log, which still holds deleted rows. Does not wait for a process that is using it."""
        with self._explained():
            self._open("").executescript(
                f"PRAGMA busy_timeout=0; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout={_BUSY_SECONDS * 1000};"
            )

    def lock_path(self, name: str) -> Path:
        """Where this account's processes take the OS file lock called `name`."""
        with self._explained():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.folder / "locks").mkdir(mode=0o700, exist_ok=True)
        return self.folder / "locks" / digest(self._name, self.account, name)[:24]

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db, self._declared = None, set()

    def unavailable(self, error: Exception) -> MailError:
        step = f"Set {self._variable} to a folder that this user can write to, on a disk with free space."
        reason = error.strerror if isinstance(error, OSError) else str(error)
        return MailError("state_unavailable", "The state file cannot be used.", step, details={"reason": reason or ""})

    def _open(self, tables: str) -> sqlite3.Connection:
        self._db = self._db or self._connect()
        if tables not in self._declared:
            self._db.executescript(tables)
            self._declared.add(tables)
        return self._db

    def _connect(self) -> sqlite3.Connection:
        from filelock import FileLock

        path = self.folder / f"{self._name}.sqlite"
        # Two processes that switch a new file to WAL at once fail without waiting for each other.
        with FileLock(self.lock_path("").with_name(self._name), timeout=_BUSY_SECONDS):
            if not path.exists():
                path.touch(0o600)
            db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                db.close()
                raise MailError("state_unavailable", "A newer version wrote the state file.", f"Upgrade {self._name}.")
            db.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA cache_size=64;"
            )
            if not version:
                db.execute(f"PRAGMA user_version={FORMAT_VERSION}")
        return db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self.close()
            raise self.unavailable(error) from error
