"""Erasing what expires in the state file soon after it does, with one timer however many rows there are."""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context

from ..errors import MailError
from .state import State

_PAUSE_SECONDS = 30


class Sweeper:
    """`erase` removes, from these `tables`, all that has expired."""

    def __init__(self, state: State, tables: str, erase: Callable[[sqlite3.Connection], None]) -> None:
        self._state = state
        self._tables = tables
        self._erase = erase
        self._last_expiry: float | None = None

    def expect(self, seconds: float) -> None:
        """Something expires in `seconds`."""
        if self._last_expiry is None:
            self._sweep_in(min(seconds + 1, _PAUSE_SECONDS))
        self._last_expiry = max(self._last_expiry or 0, time.time() + seconds)

    def _sweep_in(self, seconds: float) -> None:
        # An empty context, or the timer would keep that of the call which set it alive.
        asyncio.get_running_loop().call_later(seconds, self._sweep, context=Context())

    def _sweep(self) -> None:
        # Rows expire by the wall clock, and timers stand still while the machine sleeps. Hence many short waits.
        if self._last_expiry is not None and time.time() <= self._last_expiry:
            self._sweep_in(_PAUSE_SECONDS)
        else:
            self._last_expiry = None
        if self._state.folder.exists():
            with suppress(MailError):
                with self._state.transaction(self._tables) as db:
                    self._erase(db)
                self._state.forget_history()
