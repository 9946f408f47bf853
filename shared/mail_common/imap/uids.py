"""Sets of UIDs, to and from their written form."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from .wire import Wire

LARGEST_UID = 2**32 - 1
# A reply of a few bytes can name four thousand million UIDs.
_MOST_UIDS = 20_000_000


def format_uids(uids: Iterable[int]) -> str:
    return ",".join(_ranges(sorted(set(uids))))


def parse_uids(text: str) -> list[int]:
    """The UIDs of a set, in the order written."""
    uids: list[int] = []
    for piece in filter(None, text.split(",")):
        first, _, last = piece.partition(":")
        low, high = sorted((int(first), int(last or first)))
        if len(uids) + high - low > _MOST_UIDS:
            raise ValueError("too many UIDs")
        uids += range(low, high + 1)
    return uids


def uid_sets(uids: Iterable[int], most_chars: int, most_uids: int) -> Iterator[Wire]:
    """The UIDs as sets that are each short enough for one command."""
    remaining = iter(sorted(set(uids)))
    while chunk := list(islice(remaining, most_uids)):
        text = ",".join(_ranges(chunk))
        start = 0
        while len(text) - start > most_chars:
            end = text.rindex(",", start, start + most_chars)
            yield Wire((text[start:end],))
            start = end + 1
        yield Wire((text[start:],))


def covering_set(ascending: list[int], open_from: int, most_chars: int) -> Wire:
    """A set that holds these UIDs and all from `open_from` up. To be short enough, it takes in the smallest gaps."""
    uids = [*(uid for uid in ascending if uid < open_from), open_from]
    most_ranges = most_chars // len(f"{open_from}:{open_from},")
    widest = heapq.nlargest(most_ranges - 1, _gaps(uids), key=lambda gap: gap[1] - gap[0])
    *closed, (last_start, _) = _runs(uids, sorted(widest))
    return Wire((",".join([*(f"{low}:{high}" for low, high in closed), f"{last_start}:*"]),))


def _ranges(ascending: list[int]) -> Iterator[str]:
    if ascending:
        yield from (str(low) if low == high else f"{low}:{high}" for low, high in _runs(ascending, _gaps(ascending)))


def _gaps(ascending: list[int]) -> list[tuple[int, int]]:
    return [pair for pair in pairwise(ascending) if pair[1] - pair[0] > 1]


def _runs(ascending: list[int], gaps: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The first and the last UID of each stretch between these gaps."""
    return zip([ascending[0], *(gap[1] for gap in gaps)], [*(gap[0] for gap in gaps), ascending[-1]], strict=True)
