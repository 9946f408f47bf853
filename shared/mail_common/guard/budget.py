"""The truncation budget: how much of a list or a text fits in a result, measured on both of its finished forms."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

from ..errors import invalid_argument
from .cutting import LEAST_BYTES, STEPS, cut_result, shorten, start_of
from .envelope import Shown, present
from .results import Result

__all__ = ["Budget", "TextPage", "bounded", "least_page", "page_of", "shorten"]

R = TypeVar("R", bound=Result)

_LEAST_PAGE_BYTES = 50
_WORD_SEARCH_CHARS = 80
# A page of text may leave this part of the budget unused.
_UNUSED_SHARE = 200
# Sizes that grow by jumps mislead the search for a cut, so after this many tries it halves instead.
_AIMED_TRIES = 8


class TextPage(NamedTuple):
    text: str
    total_chars: int
    next_offset: int | None


class Budget:
    """The budget of one call."""

    def __init__(self, limit_bytes: int, source: str) -> None:
        self.limit_bytes = limit_bytes
        self._source = source
        self._fitting: tuple[Result, Shown] | None = None

    def fits(self, result: Result) -> bool:
        return self._room(result) >= 0

    def fit(self, build: Callable[[int], R], most: int, least: int = 1) -> R:
        """`build(n)` for the largest n up to `most` that fits. It goes no lower than `least`, so that paging ends."""
        return self._search(build, most, least, enough_room=-1)

    def fill(self, build: Callable[[int], R], most: int, least: int) -> R:
        """As `fit`, for a number of characters: a result that is all but full will do."""
        return self._search(build, most, least, enough_room=self.limit_bytes // _UNUSED_SHARE)

    def fit_text(self, build: Callable[[TextPage], R], text: str, offset: int) -> R:
        """`build` of the longest page of `text` that fits. Clean `text` first, so that offsets count what is shown."""
        if offset > len(text):
            raise invalid_argument(f"offset is past the end of the text, which has {len(text)} characters.")
        most = min(len(text) - offset, self.limit_bytes)
        return self.fill(lambda chars: build(page_of(text, offset, chars)), most, least_page(text, offset))

    def show(self, result: Result) -> Shown:
        """Both forms. Where even the least that a tool can give is too much, its fields are cut, with a mark."""
        if not (self._fitting and self._fitting[0] is result) and not self.fits(result):
            result = self._cut(result)
        return self._fitting[1] if self._fitting and self._fitting[0] is result else present(result, self._source)

    def _room(self, result: Result) -> int:
        """The bytes that are left beside `result`; negative if it does not fit."""
        shown = present(result, self._source)
        if (room := self.limit_bytes - shown.size) >= 0:
            self._fitting = result, shown
        return room

    def _search(self, build: Callable[[int], R], most: int, least: int, *, enough_room: int) -> R:
        """Each try costs a whole rendering, so the next is where the sizes so far point (the Illinois method).

        `low` fits and `high` does not; `below` and `above` weigh how far their sizes are from the one aimed at.
        It ends early when no more than `enough_room` bytes are left.
        """
        best = build(most)
        if most <= least or (room := self._room(best)) >= 0:
            return best
        aim = enough_room / 2
        high, above = most, aim - room
        low, below = least, (room := self._room(best := build(least))) - aim
        fitted, tries = None, 0
        while high - low > 1 and room > enough_room:
            share = below / (below + above) if tries < _AIMED_TRIES else 0.5
            guess = min(max(low + int((high - low) * share), low + 1), high - 1)
            left = self._room(result := build(guess))
            if left >= 0:
                low, below, best, room = guess, left - aim, result, left
                above /= 2 if fitted else 1
            else:
                high, above = guess, aim - left
                below /= 2 if fitted is False else 1
            fitted, tries = left >= 0, tries + 1
        return best

    def _cut(self, result: Result) -> Result:
        for step in STEPS:
            if self.fits(cut_result(result, step.least_bytes, step)):
                return self.fit(partial(cut_result, result, step=step), self.limit_bytes, step.least_bytes)
        # What is never cut is too much by itself, so nothing is gained by giving up ids or warnings.
        return cut_result(result, LEAST_BYTES, STEPS[0])


def least_page(text: str, offset: int = 0) -> int:
    """The characters that a page holds however little room there is, so that paging ends."""
    return len(start_of(text[offset : offset + _LEAST_PAGE_BYTES], _LEAST_PAGE_BYTES))


def page_of(text: str, offset: int, chars: int) -> TextPage:
    """At most `chars` characters from `offset`, ending after a space where one is near."""
    end = offset + chars
    if end >= len(text):
        return TextPage(text[offset:], len(text), None)
    near = max(end - _WORD_SEARCH_CHARS, offset + chars // 2)
    end = max(text.rfind(" ", near, end), text.rfind("\n", near, end)) + 1 or end
    return TextPage(text[offset:end], len(text), end)


def bounded(fields: dict[str, Any], chars: int) -> dict[str, Any]:
    """`fields` with each text, and each list of texts as a whole, cut to about `chars` with a mark."""
    return {
        name: shorten(value, chars)
        if isinstance(value, str)
        else _first(value, chars)
        if isinstance(value, list)
        else value
        for name, value in fields.items()
    }


def _first(texts: list[str], chars: int) -> list[str]:
    sizes = accumulate(len(text) + len('"",') for text in texts)
    kept = [shorten(text, chars) for text in texts[: max(sum(size <= chars for size in sizes), 1)]]
    return kept + ([f"… and {more:,} more"] if (more := len(texts) - len(kept)) else [])
