"""Which rules of a document's style sheets apply to which element, and in what order.

lexbor matches each compound selector. Combinators are followed here, where the work can be counted and capped.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from ...limits import STYLE_MATCH_STEPS, STYLE_SHEET_CHARS
from . import css

_NAME = re.compile(r"[.#][\w-]+")
_BRACKETS = re.compile(r"\[[^\[\]]*\]|\([^()]*\)")
# States that a message at rest is not in, parts that are no element, and searches with no bound on their cost.
_UNMATCHED = re.compile(
    r"::|:(?:hover|active|focus|visited|target|before|after|first-l|has\()|\([^()]*[\w*\]][\s>~]+[a-z.#*\[]"
)

Nodes = dict[int, LexborNode]
Selector = list[tuple[str, str]]


class TooCostlyError(Exception):
    """The style sheets are past a limit."""


def match_rules(
    tree: LexborHTMLParser, elements: int, share: float
) -> tuple[list[css.Rule], dict[int, tuple[int, ...]]]:
    """The rules, and for each element's `mem_id` the indices of those that match it, weakest first."""
    # Of sheets that are alike, only the last can decide anything.
    styles = [(node.text(), node.attributes.get("media") or "") for node in tree.tags("style")]
    sheets = list(dict.fromkeys(reversed(styles)))[::-1]
    if sum(len(text) for text, _ in sheets) > STYLE_SHEET_CHARS:
        raise TooCostlyError
    rules = [rule for text, media in sheets for rule in css.rules(text, css.screens_of(media)) if rule.screens]
    if not rules:
        return [], {}
    ranked = [
        (_specificity(selector), index, selector)
        for index, rule in enumerate(rules)
        for selector in _selectors(rule.selectors)
    ]
    matcher = _Matcher(tree, elements, STYLE_MATCH_STEPS * share)
    matched = defaultdict(list)
    for _, index, selector in sorted(ranked):
        for key in matcher.select(selector, rules[index]):
            matched[key].append(index)
    return rules, {key: tuple(indices) for key, indices in matched.items()}


def _selectors(tokens: list[Any]) -> Iterator[Selector]:
    """Each selector of a list, as pairs of a combinator and the compound that follows it."""
    selector: Selector = []
    compound: list[Any] = []
    combinator = " "
    for token in [*tokens, None]:
        mark = "," if token is None else " " if token.type == "whitespace" else token.type == "literal" and token.value
        if mark not in (",", " ", ">", "+", "~"):
            compound.append(token)
            continue
        if compound:
            selector.append((combinator, css.source_of(compound)))
            compound, combinator = [], " "
        if mark == ",":
            if selector and all(0 < len(text) < 500 and not _UNMATCHED.search(text) for _, text in selector):
                yield selector
            selector = []
        elif mark != " ":
            combinator = str(mark)


def _specificity(selector: Selector) -> tuple[int, int, int]:
    text = re.sub(r"\[[^\[\]]*\]", ".", " ".join(compound for _, compound in selector))
    text = re.sub(r":(?:not|is)\(", " ", re.sub(r":where\([^()]*\)", "", text))
    return text.count("#"), text.count(".") + text.count(":"), len(re.findall(r"(?:^| )[a-zA-Z]", text))


class _Matcher:
    def __init__(self, tree: LexborHTMLParser, elements: int, steps: float) -> None:
        self._tree = tree
        self._elements = elements
        self._steps_left = steps
        self._known: dict[str, Nodes] = {}
        self._named: defaultdict[str, Nodes] = defaultdict(dict)
        for node in tree.css("[class],[id]"):
            attributes = node.attributes
            for name in (attributes.get("class") or "").split():
                self._named[f".{name}"][node.mem_id] = node
            self._named[f"#{attributes.get('id') or ''}"][node.mem_id] = node
        self._folded = {name.lower() for name in self._named}

    def select(self, selector: Selector, rule: css.Rule) -> Nodes:
        found = self._compound(selector[0][1])
        for combinator, compound in selector[1:]:
            if not found:
                break
            found = self._related(self._compound(compound), combinator, found)
        if found:
            self._spend(len(found) * (1 + len(rule.declarations) // 10))
        return found

    def _spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise TooCostlyError

    def _compound(self, text: str) -> Nodes:
        if text not in self._known:
            self._known[text] = self._search(text)
        return self._known[text]

    def _search(self, text: str) -> Nodes:
        if text in self._named and _NAME.fullmatch(text):
            return self._named[text]
        if "\\" not in text and not self._folded.issuperset(_NAME.findall(_BRACKETS.sub("", text).lower())):
            return {}
        # lexbor looks at an element in a tenth of one of our steps, but counts siblings anew for each.
        self._spend(self._elements // 10 + (self._elements**2 // 1000 if ":nth" in text or "-of-type" in text else 0))
        try:
            found = {node.mem_id: node for node in self._tree.css(text)}
        except SelectolaxError:
            return {}
        self._spend(len(found))
        return found

    def _related(self, candidates: Nodes, combinator: str, anchors: Nodes) -> Nodes:
        """The candidates that have an anchor as ancestor, parent, earlier sibling or the sibling just before."""
        step = _parent if combinator in " >" else _previous
        self._spend(len(candidates))
        if combinator in ">+":
            return {key: node for key, node in candidates.items() if (near := step(node)) and near.mem_id in anchors}
        leads_to_anchor = dict.fromkeys(anchors, True)
        found = {}
        for key, node in candidates.items():
            path = []
            near = step(node)
            while near is not None and near.mem_id not in leads_to_anchor:
                path.append(near.mem_id)
                near = step(near)
            answer = near is not None and leads_to_anchor[near.mem_id]
            leads_to_anchor.update(dict.fromkeys(path, answer))
            if answer:
                found[key] = node
        self._spend(len(leads_to_anchor))
        return found


def _parent(node: LexborNode) -> LexborNode | None:
    return node.parent


def _previous(node: LexborNode) -> LexborNode | None:
    sibling = node.prev
    while sibling is not None and not sibling.is_element_node:
        sibling = sibling.prev
    return sibling
