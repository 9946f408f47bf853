"""What each change did, kept in the state file for its undo, and the trail by which moved messages are found again."""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Literal

from pydantic import TypeAdapter

from ..._shared.account.state import State
from ..._shared.errors import MailError
from ..._shared.limits import UNDO_SECONDS

_TABLES = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS steps (id INTEGER PRIMARY KEY AUTOINCREMENT, account TEXT, name TEXT, made REAL, step BLOB);
CREATE INDEX IF NOT EXISTS steps_by_name ON steps (account, name);
CREATE INDEX IF NOT EXISTS steps_by_age ON steps (made);
CREATE TABLE IF NOT EXISTS cancelled (account TEXT, name TEXT, made REAL);
COMMIT;
"""
_TRAIL = "trail"

#: A folder's wire name and its UIDVALIDITY.
Home = tuple[str, int]


@dataclass
class Flagging:
    """One flag, set or cleared on messages that did not have it so."""

    source: Home
    flag: str
    on: bool
    uids: list[int]
    #: Gmail's own names for the messages, as fingerprints.
    ids: dict[int, str] = field(default_factory=dict)
    kind: Literal["flagging"] = "flagging"


@dataclass
class Leg:
    """One chunk of a copy or a move. Every UID is the source's, except the values of `pairs`."""

    source: Home
    destination: Home
    #: The destination's next UID beforehand; None if the server does not tell.
    uid_next: int | None
    is_copy: bool
    #: The fingerprints, for as long as it is not known what became of the messages.
    unsettled: dict[int, str] = field(default_factory=dict)
    pairs: dict[int, int] = field(default_factory=dict)
    #: Originals that are still in place, and those that are there but marked `\Deleted`.
    stayed: set[int] = field(default_factory=set)
    marked: set[int] = field(default_factory=set)
    #: How many reached the destination without our learning their UIDs.
    untraced: int = 0
    #: Gmail's labels, where the move strips them.
    labels: dict[int, list[str]] = field(default_factory=dict)
    #: Gmail's own names for the messages, as fingerprints.
    ids: dict[int, str] = field(default_factory=dict)
    #: The way back, while an undo is under way.
    back: "Leg | None" = None
    kind: Literal["leg"] = "leg"

    @property
    def uids(self) -> list[int]:
        return list(self.unsettled or self.pairs)

    def was_there(self, uid: int) -> bool:
        """Whether the destination held this very message before, as one of Gmail's labels can."""
        return self.pairs[uid] < (self.uid_next or 0)

    @property
    def idle(self) -> set[int]:
        """Messages that neither left the source nor were new to the destination."""
        return set(filter(self.was_there, self.stayed))

    def forget(self, uids: Iterable[int]) -> None:
        """Strike out messages that an undo has nothing more to do for."""
        for uid in uids:
            del self.pairs[uid]
        self.stayed, self.marked = self.stayed & self.pairs.keys(), self.marked & self.pairs.keys()


@dataclass
class Hop:
    """Messages that got new UIDs."""

    source: Home
    destination: Home
    pairs: dict[int, int]
    kind: Literal["hop"] = "hop"


Step = Flagging | Leg | Hop


class Journal:
    """The steps of one change. Its `name` is the `undo` that results give."""

    def __init__(self, state: State, name: str | None = None) -> None:
        self._state = state
        self.name = name or f"undo_{secrets.token_hex(6)}"
        self._made = time.time()
        # Each step on disk, and its row.
        self._rows: dict[int, tuple[Step, int]] = {}

    @classmethod
    def load(cls, state: State, name: str) -> "Journal":
        journal = cls(state, name)
        query = "SELECT id, made, step FROM steps WHERE account = ? AND name = ? AND made >= ? ORDER BY id"
        rows = state.read(_TABLES, query, (state.account, name, time.time() - UNDO_SECONDS))
        if not rows or name == _TRAIL:
            cause = "That undo is unknown, was used already, or is more than seven days old."
            raise MailError("undo_not_found", cause, "Find the messages with list_messages, and change them back.")
        for row, made, data in rows:
            step = _codec().validate_json(data)
            journal._rows[id(step)], journal._made = (step, row), made
        return journal

    @property
    def steps(self) -> list[Step]:
        return [step for step, _ in self._rows.values()]

    def save(self, step: Step, *hops: Hop) -> None:
        """Write a step as it now stands. `hops` join the account's trail."""
        self._write(step, _codec().dump_json(step), hops)

    def drop(self, step: Step, *hops: Hop) -> None:
        self._write(step, None, hops)

    def renumber(self, step: Step, home: Home, pairs: dict[int, int]) -> None:
        """Note that messages of this step have other UIDs in the same folder now."""
        hop = Hop(home, home, pairs)
        self._trail.append(hop)
        self.save(step, hop)

    def follow(self, home: Home, uids: list[int], *, within: str | None = None) -> dict[int, tuple[Home, int]]:
        """Where our own moves have taken these messages since; with `within`, their last place in that folder."""
        places = {uid: (home, uid) for uid in uids}
        holders: dict[Home, dict[int, int]] = defaultdict(dict, {home: {uid: uid for uid in uids}})
        for hop in self._trail:
            for old in holders[hop.source].keys() & hop.pairs.keys():
                uid = holders[hop.destination][hop.pairs[old]] = holders[hop.source][old]
                if within in (None, hop.destination[0]):
                    places[uid] = hop.destination, hop.pairs[old]
        return places

    def note_cancelled(self) -> None:
        with self._state.transaction(_TABLES) as db:
            db.execute("INSERT INTO cancelled VALUES (?, ?, ?)", (self._state.account, self.name, self._made))

    @cached_property
    def _trail(self) -> list[Hop]:
        query = "SELECT step FROM steps WHERE account = ? AND name = ? AND made >= ? ORDER BY id"
        rows = self._state.read(_TABLES, query, (self._state.account, _TRAIL, self._made))
        return [hop for (data,) in rows if isinstance(hop := _codec().validate_json(data), Hop)]

    def _write(self, step: Step, data: bytes | None, hops: tuple[Hop, ...]) -> None:
        insert, account = "INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?, ?)", self._state.account
        row = self._rows[id(step)][1] if id(step) in self._rows else None
        with self._state.transaction(_TABLES) as db:
            db.execute("DELETE FROM steps WHERE made < ? OR id = ?", (time.time() - UNDO_SECONDS, row))
            trail = [(None, account, _TRAIL, time.time(), _codec().dump_json(hop)) for hop in hops if hop.pairs]
            db.executemany(insert, trail)
            row = db.execute(insert, (row, account, self.name, self._made, data)).lastrowid if data else None
        if row is None:
            self._rows.pop(id(step), None)
        else:
            self._rows[id(step)] = step, row


def take_cancelled(state: State) -> list[str]:
    """The unspent undos of changes whose calls were cancelled, which nobody was told. Each is given once."""
    query = "SELECT DISTINCT name FROM cancelled c JOIN steps USING (account, name) WHERE account = ? AND c.made >= ?"
    names = [name for (name,) in state.read(_TABLES, query, (state.account, time.time() - UNDO_SECONDS))]
    if names:
        with state.transaction(_TABLES) as db:
            db.execute("DELETE FROM cancelled WHERE account = ?", (state.account,))
    return names


def rename_in_journals(state: State, new_names: dict[str, str]) -> None:
    """Let undos find their folders under new wire names."""

    def rename(step: Step) -> None:
        step.source = new_names.get(step.source[0], step.source[0]), step.source[1]
        if not isinstance(step, Flagging):
            step.destination = new_names.get(step.destination[0], step.destination[0]), step.destination[1]
        if isinstance(step, Leg) and step.back:
            rename(step.back)

    with state.transaction(_TABLES) as db:
        for row, data in db.execute("SELECT id, step FROM steps WHERE account = ?", (state.account,)).fetchall():
            rename(step := _codec().validate_json(data))
            if (renamed := _codec().dump_json(step)) != data:
                db.execute("UPDATE steps SET step = ? WHERE id = ?", (renamed, row))


@cache
def _codec() -> TypeAdapter[Step]:
    return TypeAdapter(Step)
