"""Cutting a text into passages of words, and finding in each where the concepts stand."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...limits import SPACED_LETTERS
from ..cleaning import beyond_plain
from .letters import fold
from .rules import rulebook
from .vocabulary import Places, vocabulary

# Passages keep the numbers that hold places small. They overlap by more than an order is long.
_PASSAGE_CHARS = 8000
_OVERLAP_CHARS = 500
_HAN = re.compile(r"([\u3041-\u30ff\u3400-\u9fff])")
_CYRILLIC = re.compile(r"[\u0430-\u044f]")
_LETTER_SEPARATOR = re.compile(r"[.*_|/-](?<=[^\W_].)(?<![^\W_]{2}.)(?=[^\W_](?![^\W_]))")
_SPACED = re.compile(r"[ \n]\S(?: ++\S(?!\S)){3,}")
_GAP_MASK = bytes(ord(" " if code in b" \n" else "x") for code in range(256))
_KEPT = b"\n.,:@"
_TO_WORDS = bytes(
    code if code > 127 or chr(code).isalnum() or code in _KEPT else {33: 46, 63: 46, 59: 44}.get(code, 32)
    for code in range(256)
)


class Passage(NamedTuple):
    places: Places
    # Chinese and Japanese are counted in characters, so their distances are longer.
    stretch: int
    words: list[str]

    @property
    def is_short_text(self) -> bool:
        """More than a name or a subject, and no more than a short letter."""
        shortest, longest = rulebook().short
        return shortest <= len(self.words) <= longest * self.stretch


def passages(text: str) -> Iterator[Passage]:
    folded = fold(text)
    scripts = ["latin"]
    if not folded.isascii():
        unusual = beyond_plain(folded)
        scripts += [name for name, letter in (("cyrillic", _CYRILLIC), ("han", _HAN)) if letter.search(unusual)]
    folded = _join_spaced(folded, "cyrillic" if "cyrillic" in scripts else "latin")
    if len(folded) > _PASSAGE_CHARS:  # Padding must not push the halves of an order into two passages.
        folded = re.sub(r"\s{20,}", "\n", folded)
    for start in range(0, max(len(folded) - _OVERLAP_CHARS, 1), _PASSAGE_CHARS - _OVERLAP_CHARS):
        yield _read(folded[start : start + _PASSAGE_CHARS], scripts)


def _join_spaced(text: str, script: str) -> str:
    """Turns "s p a c e d" letters back into words."""
    text = "\n" + _LETTER_SEPARATOR.sub(" ", text)
    # Searching a mask of the text is many times quicker than trying the pattern at every word.
    mask = text.encode("ascii", "replace").translate(_GAP_MASK)
    if b" x x " not in mask and b" x  " not in mask:
        return text
    budget = SPACED_LETTERS

    def split(run: re.Match[str]) -> str:
        nonlocal budget
        budget -= len(run[0])
        return run[0] if budget < 0 else " ".join(vocabulary(script).split_run(run[0]))

    def join(run: re.Match[str]) -> str:
        # Wider gaps are those between words. Where all gaps are alike, only the vocabulary can tell the words apart.
        joined = " ".join(word.replace(" ", "") for word in run[0][1:].split("  "))
        return run[0][0] + re.sub(r"[a-zа-я]{9,}", split, joined)

    return _SPACED.sub(join, text)


def _read(text: str, scripts: list[str]) -> Passage:
    book = rulebook()
    for rarest, when, markup, becomes in book.marks:
        if rarest in text and when in text:
            text = re.sub(markup, becomes, text)
    stretch = 1
    if "han" in scripts:
        pieces = _HAN.split(text)
        text = " ".join(pieces)
        stretch = 2 if len(pieces) > 8 else 1
    words, places = _words(text)
    for script in scripts:
        vocabulary(script).locate(words, places)
    if plain := places.pop("plain", 0):
        places.update({concept: place & ~plain for concept, place in places.items()})
    for concept, pattern in book.built:
        if pattern.focus[0] in places and (found := pattern.find(places, stretch)):
            places[concept] |= found
    return Passage(places, stretch, words)


def _words(text: str) -> tuple[list[str], Places]:
    """The words, with "." for the end of a sentence, and the places of line breaks, commas and colons.

    Those three take no room, so that a phrase is found across them.
    """
    text = text.encode().translate(_TO_WORDS).decode() + "\n"
    text = text.replace(". ", "\0").replace(".\n", "\0").replace(".", " ").replace("\0", "\n.")
    words = ["."]
    # Each holds the place of the word that follows the mark.
    stops, commas, colons, lines = 2, 0, 0, 0
    for piece in text.replace(",", "\n,").replace(":", "\n:").split("\n"):
        kind = piece[:1]
        if kind == ".":
            words.append(".")
            stops |= 1 << len(words)
        elif kind == ",":
            commas |= 1 << len(words)
        elif kind == ":":
            colons |= 1 << len(words)
        else:
            lines |= 1 << len(words)
        words += piece.lstrip(".,:").split()
    starts, pauses = stops | colons | lines, commas | colons
    before = {"stop": stops >> 1, "start": starts >> 1, "clause": (starts | commas) >> 1}
    return words, defaultdict(int, before, pause=pauses, colon=colons, edge=pauses | lines | stops >> 1)
