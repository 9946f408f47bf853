"""What calls leave for later ones, mostly bounded caches of what a UID names. Never flags or existence."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

from cachetools import LRUCache, TTLCache

from .._shared.imap.folders import Folder
from .._shared.imap.view import View

if TYPE_CHECKING:  # Each of these modules uses this one.
    from .conversations.contacts import Sighting
    from .messages.summaries import Facts
    from .search.newest import Order
    from .search.recall import KnownHits
    from .search.stepwise import Step

_FACTS = 600
_FOLDERS = 20
_SEARCHES = 200
_SEARCH_SECONDS = 3600
_TEXT_CHARS = 4_000_000


class Place(NamedTuple):
    """A UID means something only with its folder and UIDVALIDITY."""

    folder: Folder
    validity: int
    uid: int


class Extent(NamedTuple):
    """A folder's size when it was last seen. It only chooses between ways to the same answer."""

    messages: int = 0
    uid_next: int = 0


class Memory:
    def __init__(self) -> None:
        #: What rows are made from.
        self.facts: LRUCache[Place, Facts] = LRUCache(_FACTS)
        #: The order of each folder's newest messages.
        self.newest: LRUCache[Folder, Order] = LRUCache(_FOLDERS)
        #: A large folder's UIDVALIDITY, and where a search of it may stop.
        self.steps: LRUCache[Folder, tuple[int, list[Step]]] = LRUCache(_FOLDERS)
        #: Where the hits of earlier searches lie.
        self.hits: TTLCache[Hashable, KnownHits] = TTLCache(_SEARCHES, _SEARCH_SECONDS)
        #: Who is on the latest mail, as of the last search for a contact.
        self.people: dict[tuple[Folder, int], dict[int, Sighting]] = {}
        self._extents: LRUCache[Folder, Extent] = LRUCache(_SEARCHES)
        self._texts: LRUCache[Hashable, tuple[Any, int]] = LRUCache(_TEXT_CHARS, getsizeof=lambda entry: entry[1])
        #: Whether a call is waiting in IDLE.
        self.watching = False
        #: Whether the server ignores a search for text, by whether that is ASCII.
        self.ignores_text: dict[bool, bool] = {}
        #: Whether the server can fetch just the newest hits of a search; None until that has been tried.
        self.fetches_newest: bool | None = None

    def note_extent(self, view: View) -> None:
        if view.exists:
            self._extents[view.folder] = Extent(view.exists, view.uid_next or 0)

    def extent(self, view: View) -> Extent:
        """Of the view's folder, also before the view has opened it."""
        for each in (view.connection.opened, view):
            if isinstance(each, View):
                self.note_extent(each)
        return self._extents.get(view.folder, Extent())

    def keep_text(self, key: Hashable, value: object, chars: int) -> None:
        """Keep a long text that is being paged through, so that each page does not read all of it again."""
        self._texts[key] = value, min(chars, _TEXT_CHARS)  # One that is longer than all the room is kept alone.

    def text(self, key: Hashable) -> Any:
        return self._texts.get(key, (None,))[0]
