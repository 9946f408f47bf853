"""The verdict on one text: the more the rules have found in a window, the less is asked of the classifier."""

from ...limits import SCORED_WINDOWS
from .classifier import score
from .passages import Passage, passages
from .readings import readings
from .rules import rulebook
from .windows import Evidence, Window, between, coarse_windows, windows

# In a short text, and in any other: a long one has many more chances to look like an order by accident, and a subject
# or a name gives the classifier little to go on.
NEEDED_SCORE: dict[Evidence, tuple[int, int]] = {"convinced": (-100, -35), "clear": (-30, 50), "faint": (50, 250)}


def shapes_in(text: str, scored_windows: int = SCORED_WINDOWS) -> set[str]:
    found = []
    for reading in readings(text):
        for passage in passages(reading):
            candidates = windows(passage) if scored_windows > 0 else []
            scored_windows -= len(candidates)
            if scored_windows > 0:
                orders = [*filter(_is_order, candidates)]
            else:
                orders = [window for window in coarse_windows(passage) if window.evidence in ("certain", "convinced")]
            if orders:
                found.append(_shapes(passage, orders))
    return (set().union(*found) or {rulebook().fallback}) if found else set()


def _is_order(window: Window) -> bool:
    if window.evidence == "certain":
        return True
    in_short_text, elsewhere = NEEDED_SCORE[window.evidence]
    return score(window) > (in_short_text if window.passage.is_short_text else elsewhere)


def _shapes(passage: Passage, orders: list[Window]) -> set[str]:
    view = 0
    for window in orders:
        view |= between(window.start, window.end)
    named = {shape for shape, pattern in rulebook().naming if pattern.find(passage.places, passage.stretch) & view}
    return named | {rule.shape for window in orders for rule in window.rules if rule.shape}
