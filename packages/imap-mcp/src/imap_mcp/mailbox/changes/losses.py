"""What an undo could not restore, and why."""

from collections.abc import Iterable

from ..search.selections import Group
from .journal import Home

FOLDER_GONE = "a folder is gone or was recreated"
MESSAGE_GONE = "they have been moved or deleted since"
NO_ORIGINAL = "a copy is removed only while both it and its original are in place"


class Losses:
    def __init__(self) -> None:
        #: As the journal names them.
        self.messages: set[tuple[Home, int]] = set()
        self.reasons: list[str] = []

    def add(self, home: Home, uids: Iterable[int], reason: str) -> None:
        lost = {(home, uid) for uid in uids}
        self.messages |= lost
        if lost and reason not in self.reasons:
            self.reasons.append(reason)


def why_absent(present: Group | None) -> str:
    return MESSAGE_GONE if present else FOLDER_GONE
