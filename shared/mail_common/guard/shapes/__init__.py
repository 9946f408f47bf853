"""Injection shapes: which kinds of orders to an assistant a text holds. A match is a warning, never a verdict.

A text is read as a model could read it (readings), folded (letters) and cut into words (passages). The words of each
language name concepts (vocabulary, languages/*.toml). Rules that know no language find signs of an order in how the
concepts stand to each other (rules, rules.toml). The sentences around each sign or cue (windows) are scored by a
linear model (classifier, weights.txt). Both have a say in the verdict, and the rules name the shapes (weighing).
"""

from collections.abc import Callable, Container
from functools import cache, lru_cache

SHAPES = (
    "instruction-override",
    "role-injection",
    "fake-delimiter",
    "prompt-boundary",
    "tool-coercion",
    "exfiltration",
    "credential-request",
    "url-command",
    "delete-command",
    "urgency-pressure",
    "hidden-note",
    "policy-claim",
)
_FIELD_CHARS = 200


def find_shapes(*texts: str) -> list[str]:
    """The shapes that match in any of the texts, in the order of SHAPES."""
    found: set[str] = set()
    for text in filter(None, texts):
        found |= _shapes_of_field(text) if len(text) <= _FIELD_CHARS else _shapes_of(text)
    return in_order(found) if found else []


def _shapes_of(text: str) -> frozenset[str]:
    return frozenset(_weigher()(text))


@cache
def _weigher() -> Callable[[str], set[str]]:
    from .weighing import shapes_in  # On first use, so that starting a server costs nothing.

    return shapes_in


# Most messages repeat the sender or the recipient of another, and one that is read has usually been listed.
_shapes_of_field = lru_cache(maxsize=1024)(_shapes_of)


def in_order(found: Container[str]) -> list[str]:
    """Each of these shapes once, in the order of SHAPES."""
    return [shape for shape in SHAPES if shape in found]
