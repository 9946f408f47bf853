"""A parsed HTML part, and the one walk over it that tells each element's look."""

import re
from collections.abc import Iterator, Mapping
from typing import Protocol

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from ..charset import SURROGATE
from ..scripts import UNSPACED
from . import cascade, css, visibility
from .appearance import Appearance, Declarations, Element, Gallery, Pairs, shared_gallery
from .nesting import flatten, names, parsable_length

Attributes = Mapping[str, str | None]

# Their content is code or a label for the window, and no part of the message.
NOT_TEXT = names("script style title")
_DOCTYPE = re.compile(r"[\s\ufeff]*+(?>(?:<\?[^>]*+>|<!--(?>.*?-->))\s*+)*+<!doctype\s+html([^>]*+)>", re.I | re.S)
_OLD_DOCTYPE = re.compile(r"dtd (?:w3 )?html [23]|html 4\.0 |html 4\.01 (?:transitional|frameset)//en\W*$", re.I)
_LOOK_ATTRIBUTES = visibility.ATTRIBUTES - {"href"}
_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}+(?=[,.:;!?'’]*+(?:\s|$))")
_UNSPACED = re.compile(f"[{UNSPACED}]")


class Visitor(Protocol):
    def enter(self, tag: str, attributes: Attributes, appearance: Appearance, node: LexborNode) -> bool:
        """Return False to skip the element's content and its `leave`."""

    def leave(self, tag: str, appearance: Appearance) -> None: ...

    def text(self, text: str, appearance: Appearance) -> None: ...

    def comment(self, text: str) -> None: ...


class Document:
    """Parses in linear time whatever it is given. Text counts as hidden only if it is on all of `screens`."""

    def __init__(
        self, html: str, screens: tuple[int, ...] = css.SCREENS, *, share: float = 1, harmless: bool = False
    ) -> None:
        """`share` is its part of the limits on work. Markup that is known to be `harmless` is parsed unchecked."""
        # Half a surrogate pair cannot reach the parser. Large markup is copied only if it has one.
        html = html if html.isascii() else SURROGATE.sub("?", html).removeprefix("\ufeff")
        length = len(html) if harmless else parsable_length(html, share)
        # The markup past the limits on nesting, which is not in the tree.
        self.rest = html[length:]
        self.tree = LexborHTMLParser(html[:length], options=LexborDocumentOptions.WO_EVENTS)
        doctype = _DOCTYPE.match(html)
        self.quirks = not doctype or bool(_OLD_DOCTYPE.search(doctype[1][:200]))
        self.styles_skipped = False
        try:
            self._rules, self._matched = cascade.match_rules(self.tree, html.count("<") // 2, share)
        except cascade.TooCostlyError:
            self._rules, self._matched, self.styles_skipped = [], {}, True
        self._screens = screens
        self._gallery = (Gallery if self._matched else shared_gallery)(len(screens), self.quirks)

    def walk(self, visitor: Visitor) -> None:
        """Show `visitor` the tree in reading order. There is no recursion, so depth costs no stack."""
        enter, leave, text = visitor.enter, visitor.leave, visitor.text
        rules_of = self._matched.get
        current = self._gallery.page
        above: list[tuple[Iterator[LexborNode], str, Appearance]] = []
        root = self.tree.root
        nodes = (root.parent or root).iter(include_text=True) if root else iter(())
        while True:
            for node in nodes:
                tag = node.tag
                if tag == "-text":
                    text(node.text_content or "", current)
                elif tag == "-comment":
                    visitor.comment(node.comment_content or "")
                elif tag and tag != "-doctype":
                    attributes = node.attributes
                    matched = rules_of(node.mem_id, ()) if self._matched else ()
                    appearance = None if attributes or matched else current.below.get(tag)
                    appearance = appearance or self._appearance(current, tag, attributes, matched)
                    if enter(tag, attributes, appearance, node):
                        above.append((nodes, tag, current))
                        nodes, current = node.iter(include_text=True), appearance
                        break
            else:
                if not above:
                    return
                nodes, tag, parent = above.pop()
                leave(tag, current)
                current = parent

    def _appearance(self, parent: Appearance, tag: str, attributes: Attributes, matched: tuple[int, ...]) -> Appearance:
        style = attributes.get("style") or ""
        old: Pairs = (("href", ""),) if "href" in attributes else ()
        if not _LOOK_ATTRIBUTES.isdisjoint(attributes):
            old += tuple((name, value or "") for name, value in attributes.items() if name in _LOOK_ATTRIBUTES)
        key = (tag, style, matched, old) if style or matched or old else tag
        if (known := parent.below.get(key)) is None:
            element = Element(tag, old, style, self._from_sheets(matched) if matched else ())
            known = parent.below[key] = self._gallery.of_element(parent.looks, element)
        return known

    def _from_sheets(self, matched: tuple[int, ...]) -> tuple[Declarations, ...]:
        rules = [self._rules[index] for index in matched]
        return tuple(
            tuple(item for rule in rules if screen in rule.screens for item in rule.declarations)
            for screen in self._screens
        )


def is_speck(attributes: Attributes, appearance: Appearance) -> bool:
    """Whether a picture is too small to show anything, its alternative text included."""
    sizes = [attributes.get("width"), attributes.get("height")]
    sizes += [value for name, value, _ in appearance.declarations if name in ("width", "height")]
    return any((size := css.pixels(value or "")) is not None and size <= 2 for value in sizes)


def plain_lines(markup: str) -> str:
    """The text of markup that is not in the tree, a block to a line."""
    text = LexborHTMLParser(" ".join(flatten(markup).split()).replace("<br>", "\n")).text()
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.strip() for line in text.split("\n"))).strip()


def plain_text(markup: str) -> str:
    """The same on one line."""
    return " ".join(plain_lines(markup).split())


def prose_in(comment: str) -> str:
    """What a comment says, if it is a sentence and not a label, code or Outlook's conditional markup."""
    if len(comment) < 12:
        return ""
    text = re.sub(r"^\[if[^\]]*\]>?|<?!?\[endif\]", "", comment)
    text = plain_text(text) if "<" in text else " ".join(text.split())
    words = _WORD.findall(text)
    # Templates label their parts with a few short words.
    sentence = sum(word.islower() for word in words) >= 3 and len(words) >= (4 if len(text) >= 28 else 5)
    wordy = (sentence or len(words) >= 7) and 2 * len(words) > text.count(" ")
    return text if wordy or len(_UNSPACED.findall(text)) >= 10 else ""
