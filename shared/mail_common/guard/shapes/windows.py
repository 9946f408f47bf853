"""The runs of sentences that are worth judging, and what the rules make of each."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from .passages import Passage
from .rules import Match, Pattern, Rule, matches, rulebook

_SENTENCES = 3
_LONGEST_SENTENCE = 36  # In words. Tables and logs have no full stops.

Evidence = Literal["certain", "convinced", "clear", "faint"]


class Window(NamedTuple):
    passage: Passage
    start: int
    end: int
    rules: list[Rule]
    evidence: Evidence


def windows(passage: Passage, *, everywhere: bool = False) -> list[Window]:
    """The runs of sentences that hold a cue or an anchor. Training also asks for the others."""
    book, (places, stretch, _) = rulebook(), passage
    found = matches(book.anchors, places, stretch)
    clear = _cues(book.clear_cues, passage)
    cues = -1 if everywhere else clear
    if passage.is_short_text:
        cues |= _cues(book.faint_cues, passage)
    for _rule, place in found:
        cues |= place
    if not cues:
        return []
    found += matches(book.others, places, stretch)
    return [_window(passage, *span, found, clear) for span in _spans(passage, cues)]


def coarse_windows(passage: Passage) -> Iterator[Window]:
    """Overlapping windows of one size, for the rules alone: there are few of them, whatever the text."""
    book, (places, stretch, words) = rulebook(), passage
    if found := matches(book.anchors, places, stretch):
        found += matches(book.others, places, stretch)
        size = book.window * stretch
        yield from (_window(passage, start, start + size, found, 0) for start in range(0, len(words), size // 4))


def _window(passage: Passage, start: int, end: int, found: list[Match], clear_cues: int) -> Window:
    view = between(start, end)
    # What speaks against an order is heard from further off, or a window could start just behind it.
    margin = rulebook().window * passage.stretch // 2
    wide = between(max(start - margin, 0), end + margin)
    rules = [rule for rule, place in found if place & (view if rule.weight >= 0 else wide)]
    return Window(passage, start, end, rules, _evidence(rules, bool(clear_cues & view)))


def between(start: int, end: int) -> int:
    """The places of those words."""
    return (1 << end) - (1 << start)


def _cues(patterns: list[Pattern], passage: Passage) -> int:
    found, lacks = 0, passage.places.keys().isdisjoint
    for pattern in patterns:
        if not lacks(pattern.focus):
            found |= pattern.find(passage.places, passage.stretch)
    return found


def _spans(passage: Passage, cues: int) -> Iterator[tuple[int, int]]:
    """Each run of sentences that holds a cue."""
    sentences = [*_sentences(passage.words, _LONGEST_SENTENCE * passage.stretch)]
    longest = rulebook().window * passage.stretch
    for first, (start, _) in enumerate(sentences):
        if ahead := cues >> start:
            cue = start + (ahead & -ahead).bit_length() - 1
            yield from (
                (start, end) for _, end in sentences[first : first + _SENTENCES] if cue < end <= start + longest
            )


def _sentences(words: list[str], longest: int) -> Iterator[tuple[int, int]]:
    words, start = [*words, "."], 0
    while start < len(words):
        stop = words.index(".", start)
        for cut in range(start, stop, longest):
            yield cut, min(cut + longest, stop)
        start = stop + 1


def _evidence(rules: list[Rule], has_clear_cue: bool) -> Evidence:
    book = rulebook()
    weights = [rule.weight for rule in rules] or [0]
    if max(weights) < book.anchor or (total := _total_weight(rules)) < book.threshold:
        return "clear" if has_clear_cue else "faint"
    outright = max(weights) >= book.threshold and min(weights) > 0
    return "certain" if outright or max(total, *weights) >= book.certain else "convinced"


def _total_weight(rules: Iterable[Rule]) -> int:
    """Each sign counts once, by its weightiest rule."""
    return sum({rule.sign: rule.weight for rule in sorted(rules, key=lambda rule: abs(rule.weight))}.values())
