"""The words of the languages that share a script, and where in a list of words their concepts stand.

A place is a bit: bit n of a concept's number is set where word n belongs to one of its phrases. The notation of
phrases is described in rules.toml.
"""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path

from .letters import REMEMBERED_FORMS, fold

LANGUAGES = {"latin": ("en", "de", "fr", "es", "pt", "it"), "cyrillic": ("ru",), "han": ("zh", "ja")}
_LONGEST_WORD = 24
_SHORTEST_STEM = 3
FROM_DIGITS = str.maketrans("013457", "oieast")
_JOINERS = bytes.maketrans(b"'-", b"__")
_SEPARATORS = bytes.maketrans(b"_/?,", b"    ")

Places = defaultdict[str, int]


class _Node:
    """A point inside phrases. What follows it is worked out when a text first gets here, so loading is quick."""

    def __init__(self) -> None:
        self.rests: list[tuple[str, str]] = []

    @cached_property
    def branches(self) -> tuple[set[str], dict[str, "_Node"]]:
        """The concepts whose phrase ends here, and the node behind each word that can come next."""
        ends: set[str] = set()
        following: defaultdict[str, _Node] = defaultdict(_Node)
        rests = self.rests.copy()
        for concept, rest in rests:
            slot, _, later = rest.strip().partition(" ")
            if not slot:
                ends.add(concept)
                continue
            if slot[-1] == "?":
                rests.append((concept, later))
            for choice in slot.rstrip("?").split("/"):
                word, _, joined = choice.partition("_")
                following[word].rests.append((concept, f"{joined} {later}" if joined else later))
        return ends, dict(following)


@dataclass(frozen=True, slots=True)
class _Word:
    """What the vocabulary knows of a word."""

    #: The entries that it matches: itself, and stems that it starts with.
    entries: tuple[str, ...] = ()
    #: The concepts that it names alone.
    concepts: tuple[str, ...] = ()
    #: The second words of the phrases that it opens, and the nodes that it leads to.
    seconds: frozenset[str] = frozenset()
    nodes: tuple[_Node, ...] = ()


_UNKNOWN = _Word()


class Vocabulary(dict[str, _Word]):
    """Maps the words of texts to what is known of them."""

    def __init__(self, concepts: list[tuple[str, str]]) -> None:
        self._root = _Node()
        self._root.rests = [
            (concept, phrase)
            for concept, phrases in concepts
            for phrase in phrases.replace("\n", ",").split(",")
            if phrase.strip()
        ]
        self._entries = set(
            " ".join(phrases for _, phrases in concepts).encode().translate(_SEPARATORS).decode().split()
        )
        self._stems = {entry[:-1] for entry in self._entries if entry[-1] == "*"}
        self._stem_starts = {stem[:_SHORTEST_STEM] for stem in self._stems}
        self._word = cache(self._word_matching)

    def __missing__(self, word: str) -> _Word:
        if word[-1] == "@":
            return self._word(("@",))
        if len(word) > 2 * _LONGEST_WORD:
            return _UNKNOWN
        if len(self) >= REMEMBERED_FORMS:
            self.clear()
        entries = self._match(word) or self._match_respelt(word)
        known = self[word] = self._word(entries) if entries else _UNKNOWN
        return known

    def _word_matching(self, entries: tuple[str, ...]) -> _Word:
        first = self._root.branches[1]
        nodes = tuple(first[entry] for entry in entries if entry in first)
        concepts = tuple({concept for node in nodes for concept in node.branches[0]})
        return _Word(entries, concepts, frozenset(second for node in nodes for second in node.branches[1]), nodes)

    def _match(self, word: str) -> tuple[str, ...]:
        exact = (word,) if word in self._entries else ()
        if word[:_SHORTEST_STEM] not in self._stem_starts:
            return exact
        return (*exact, *[stem + "*" for stem in filter(self._stems.__contains__, accumulate(word))])

    def _match_respelt(self, word: str) -> tuple[str, ...]:
        """Numbers, digits in place of letters, and German written without umlauts."""
        if word.isalpha():
            plain = word.replace("ae", "a").replace("oe", "o").replace("ue", "u")
            return self._match(plain) if plain != word else ()
        if word.isdigit():
            return ("0",)
        return self._match(word.translate(FROM_DIGITS)) if len(word) > 2 else ()

    def locate(self, words: list[str], places: Places) -> None:
        """Add the place of every phrase in the words."""
        known, last = [*map(self.__getitem__, words), _UNKNOWN], _UNKNOWN
        for place, word in enumerate(known):
            if word.entries:
                for concept in word.concepts:
                    places[concept] |= 1 << place
                # Most phrases are given up at their second word.
                if last.seconds and not last.seconds.isdisjoint(word.entries):
                    for node in last.nodes:
                        _follow(node, known, place - 1, place, places)
            last = word

    def split_run(self, letters: str) -> list[str]:
        """Letters that came without gaps, cut into the longest known words; the rest stays in between."""
        if any(len(letters) - len(entry) < 3 for entry in self[letters].entries):
            return [letters]
        # best[n]: the score of the best cut of the first n letters, where its last piece starts, and if that is known.
        best = [(0, 0, True)]
        for end in range(1, len(letters) + 1):
            options = [(best[-1][0], end - 1, False)]
            for start in range(max(0, end - _LONGEST_WORD), end - 1):
                if letters[start:end] in self._entries or letters[start:end] in self._stems:
                    options.append((best[start][0] + (end - start) ** 2, start, True))
            best.append(max(options))
        words, end, unknown = [], len(letters), ""
        while end:
            _, start, known = best[end]
            piece, end = letters[start:end], start
            if not known:
                unknown = piece + unknown
                continue
            words += [piece + unknown] if piece in self._stems else [unknown, piece]
            unknown = ""
        return [word for word in [unknown, *reversed(words)] if word]


def _follow(node: _Node, words: list[_Word], start: int, place: int, places: Places) -> None:
    """Go on, at the word in `place`, with the phrases that lead from `start` to `node`."""
    following = node.branches[1]
    for entry in words[place].entries:
        if entry in following:
            concepts, further = following[entry].branches
            for concept in concepts:
                places[concept] |= (2 << place) - (1 << start)
            if further:
                _follow(following[entry], words, start, place + 1, places)


def phrases_of(language: str) -> dict[str, str]:
    """Each concept's phrases, as the language's file has them."""
    return tomllib.loads((Path(__file__).parent / "languages" / f"{language}.toml").read_text(encoding="utf-8"))


@cache
def vocabulary(script: str) -> Vocabulary:
    concepts = [
        (concept, fold(phrases).encode().translate(_JOINERS).decode())
        for language in LANGUAGES[script]
        for concept, phrases in phrases_of(language).items()
    ]
    if script == "han":  # Each character counts as a word.
        joint = re.compile(r"(?<=[^\x00-\x7f])(?=[^\W_])|(?<=[a-z0-9])(?=[^\x00-\x7f])")
        concepts = [(concept, joint.sub("_", phrases)) for concept, phrases in concepts]
    return Vocabulary(concepts)
