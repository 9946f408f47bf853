"""Whether the owner of an attempt still lives: it holds an OS file lock, which ends with its process."""

from contextlib import suppress
from pathlib import Path

from .._shared.account.state import State
from .._shared.errors import MailError


class Owner:
    """Holds the lock of this name from the start. Raises `state_unavailable` if it cannot be had."""

    def __init__(self, state: State, name: str) -> None:
        from filelock import FileLock

        self.name = name
        self._lock = FileLock(state.lock_path(name), mode=0o600, thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except OSError as error:
            raise state.unavailable(error) from error

    def leave(self) -> None:
        self._lock.release()
        # No other attempt ever has this name, so nobody can be waiting on the file.
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()


def is_gone(state: State, name: str) -> bool:
    from filelock import Timeout

    try:
        Owner(state, name).leave()
    except MailError as error:
        if isinstance(error.__cause__, Timeout):
            return False
        raise
    return True
