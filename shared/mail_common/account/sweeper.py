"""Erasing what expires in the state file soon after it does, with one timer however many rows there are."""

import asyncio
import sqlite3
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
        """Something expires in `seconds`, and no sooner than what was expected before."""
        waiting = self._last_expiry is not None
        self._last_expiry = asyncio.get_running_loop().time() + seconds
        if not waiting:
            self._sweep_in(seconds + 1)

    def _sweep_in(self, seconds: float) -> None:
        # An empty context, or the timer would keep that of the call which set it alive.
        asyncio.get_running_loop().call_later(seconds, self._sweep, context=Context())

    def _sweep(self) -> None:
        if self._last_expiry is not None and asyncio.get_running_loop().time() <= self._last_expiry:
            self._sweep_in(_PAUSE_SECONDS)
        else:
            self._last_expiry = None
        if self._state.folder.exists():
            with suppress(MailError), self._state.transaction(self._tables) as db:
                self._erase(db)
