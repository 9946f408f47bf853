"""The rules of rules.toml, and how one is matched against the places of concepts in a passage."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

# From rare to common. What is not among them is rarer still.
_BY_FREQUENCY = "\n.udlrsinoate "


class Mark(NamedTuple):
    """Markup that is replaced by a word before the text is cut into words."""

    #: A character of `when`, which is far quicker to look for than all of it.
    rarest: str
    when: str
    pattern: str
    becomes: str


class Condition(NamedTuple):
    wanted: bool
    side: str
    gap: int
    concepts: list[str]


class Rule(NamedTuple):
    name: str
    sign: str
    weight: int
    shape: str


Match = tuple[Rule, int]


class Pattern(NamedTuple):
    focus: list[str]
    conditions: list[Condition]
    needs: list[list[str]]

    def find(self, places: Mapping[str, int], stretch: int) -> int:
        """The places of the focus at which every condition holds."""
        present = places.keys()
        for concepts in self.needs:  # Most lines end here.
            if present.isdisjoint(concepts):
                return 0
        found = _union(places, self.focus)
        for wanted, side, gap, concepts in self.conditions:
            others = _union(places, concepts) & (found if side == "=" else ~found)
            near = others and _whole(found & _reach(others, side, gap * stretch, ~places["stop"]), found)
            found = near if wanted else found & ~near
            if not found:
                break
        return found


class Rulebook(NamedTuple):
    threshold: int
    certain: int
    anchor: int
    window: int
    short: list[int]
    fallback: str
    marks: list[Mark]
    built: list[tuple[str, Pattern]]
    clear_cues: list[Pattern]
    faint_cues: list[Pattern]
    naming: list[tuple[str, Pattern]]
    # Lines by the concepts of their focus, so that a short text meets few of them.
    anchors: dict[str, list[tuple[Rule, str]]]
    others: dict[str, list[tuple[Rule, str]]]


def matches(lines: dict[str, list[tuple[Rule, str]]], places: Mapping[str, int], stretch: int) -> list[Match]:
    """Each of the rules that matches, with its places."""
    entries = {entry for concept in lines.keys() & places.keys() for entry in lines[concept]}
    return [(rule, found) for rule, line in entries if (found := pattern(line).find(places, stretch))]


def _union(places: Mapping[str, int], concepts: list[str]) -> int:
    union = 0
    for concept in concepts:
        if concept in places:
            union |= places[concept]
    return union


def _reach(others: int, side: str, gap: int, inside: int) -> int:
    """The places that have one of the others on that side, at most `gap` words off and in the same sentence."""
    if side == "=":
        return others
    later = others << 1 if side != ">" else 0
    earlier = others >> 1 if side != "<" else 0
    for _ in range(gap):
        later |= (later & inside) << 1
        earlier |= (earlier & inside) >> 1
    return later | earlier


def _whole(part: int, phrases: int) -> int:
    """The phrases of which `part` holds a word."""
    while (grown := (part | part << 1 | part >> 1) & phrases) != part:
        part = grown
    return part


@cache
def pattern(line: str) -> Pattern:
    focus, *rest = line.split()
    conditions = [
        Condition(link[0] != "!", link.lstrip("!")[0], int(link.lstrip("!")[1:]), concepts.split("|"))
        for link, concepts in zip(rest[::2], rest[1::2], strict=True)
    ]
    return Pattern(focus.split("|"), conditions, [condition.concepts for condition in conditions if condition.wanted])


@cache
def rulebook() -> Rulebook:
    data = tomllib.loads((Path(__file__).parent / "rules.toml").read_text(encoding="utf-8"))
    anchors: dict[str, list[tuple[Rule, str]]] = {}
    others: dict[str, list[tuple[Rule, str]]] = {}
    for sign, rules in data["sign"].items():
        for name, entry in rules.items():
            rule = Rule(name, sign, entry["weight"], entry.get("shape", ""))
            lines = anchors if rule.weight >= data["anchor"] else others
            for line in entry["match"].splitlines():
                for concept in line.partition(" ")[0].split("|"):
                    lines.setdefault(concept, []).append((rule, line))
    marks = [Mark(min(mark["when"], key=_BY_FREQUENCY.find), **mark) for mark in data["mark"]]
    built, naming = (
        [(name, pattern(line)) for name, text in data[part].items() for line in text.splitlines()]
        for part in ("built", "naming")
    )
    clear, faint = ([*map(pattern, data["cue"][kind].splitlines())] for kind in ("clear", "faint"))
    numbers = data["threshold"], data["certain"], data["anchor"], data["window"], data["short"]
    return Rulebook(*numbers, data["fallback"], marks, built, clear, faint, naming, anchors, others)
