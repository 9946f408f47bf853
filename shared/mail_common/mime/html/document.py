"""A parsed HTML part, and the one walk over it that tells each element's look."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Protocol

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from . import cascade, css, visibility
from .nesting import flatten, names, parsable_length
from .visibility import Look

Attributes = Mapping[str, str | None]
Pairs = tuple[tuple[str, str], ...]

# Their content is code or a label for the window, and no part of the message.
NOT_TEXT = names("script style title")
_DOCTYPE = re.compile(r"[\s\ufeff]*+(?>(?:<\?[^>]*+>|<!--(?>.*?-->))\s*+)*+<!doctype\s+html([^>]*+)>", re.I | re.S)
_OLD_DOCTYPE = re.compile(r"dtd (?:w3 )?html [23]|html 4\.0 |html 4\.01 (?:transitional|frameset)//en\W*$", re.I)
_LOOK_ATTRIBUTES = visibility.ATTRIBUTES - {"href"}
_KEPT_STYLE_CHARS = 300
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}+(?=[,.:;!?'’]*+(?:\s|$))")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")


class Appearance:
    """How an element looks on each screen, the desktop first. Elements that look alike share one."""

    __slots__ = ("below", "concealed", "declarations", "display", "gone", "hidden", "looks", "preformatted")

    def __init__(self, looks: tuple[Look, ...], declarations: tuple[css.Declaration, ...] = ()) -> None:
        self.looks = looks
        # Those that hold on the desktop, from style sheets and the attribute, weakest first.
        self.declarations = declarations
        self.gone = all(look.gone for look in looks)
        self.concealed = all(look.concealed for look in looks)
        self.hidden = self.concealed or all(look.concealed or look.blends_in for look in looks)
        shown = next((look for look in looks if not look.gone), looks[0])
        self.display = shown.display
        self.preformatted = shown.white_space.startswith(("pre", "break"))
        self.below: dict[object, Appearance] = {}


class Visitor(Protocol):
    def enter(self, tag: str, attributes: Attributes, appearance: Appearance, node: LexborNode) -> bool:
        """Return False to skip the element's content and its `leave`."""

    def leave(self, tag: str, appearance: Appearance) -> None: ...

    def text(self, text: str, appearance: Appearance) -> None: ...

    def comment(self, text: str) -> None: ...


class Document:
    """Parses in linear time whatever it is given. Text counts as hidden only if it is on all of `screens`."""

    def __init__(self, html: str, screens: tuple[int, ...] = css.SCREENS) -> None:
        # Half a surrogate pair cannot reach the parser. Large markup is copied only if it has one.
        html = html if html.isascii() else _SURROGATE.sub("?", html).removeprefix("\ufeff")
        length = parsable_length(html)
        # The markup past the limits on nesting, which is not in the tree.
        self.rest = html[length:]
        self.tree = LexborHTMLParser(html[:length], options=LexborDocumentOptions.WO_EVENTS)
        doctype = _DOCTYPE.match(html)
        self.quirks = not doctype or bool(_OLD_DOCTYPE.search(doctype[1][:200]))
        self.styles_skipped = False
        try:
            self._rules, self._matched = cascade.match_rules(self.tree, html.count("<") // 2)
        except cascade.TooCostlyError:
            self._rules, self._matched, self.styles_skipped = [], {}, True
        self._screens = screens
        self._inline: dict[str, tuple[css.Declaration, ...]] = {}
        self._children: dict[tuple[Look, ...], dict[object, Appearance]] = {}

    def walk(self, visitor: Visitor) -> None:
        """Show `visitor` the tree in reading order. There is no recursion, so depth costs no stack."""
        enter, leave, text = visitor.enter, visitor.leave, visitor.text
        rules_of = self._matched.get
        current = Appearance((Look(),) * len(self._screens))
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
            known = parent.below[key] = self._work_out(parent, tag, style, matched, old)
        return known

    def _work_out(
        self, parent: Appearance, tag: str, style: str, matched: tuple[int, ...], attributes: Pairs
    ) -> Appearance:
        if style not in self._inline:
            self._inline[style] = css.declarations(style)
        rules = [self._rules[index] for index in matched]
        looks: list[Look] = []
        inputs = []
        for screen, inherited in zip(self._screens, parent.looks, strict=True):
            found = [item for rule in rules if screen in rule.screens for item in rule.declarations]
            ordered = tuple(sorted([*found, *self._inline[style]], key=lambda item: item.important))
            # Phones and webmail show a message inside a page of their own, which has a doctype.
            quirks = self.quirks and screen == css.DESKTOP and tag == "table"
            inputs.append((ordered, inherited, quirks))
            alike = looks and inputs[0] == inputs[-1]
            looks.append(looks[0] if alike else _look(inherited, tag, attributes, ordered, quirks))
        appearance = Appearance(tuple(looks), inputs[0][0])
        appearance.below = self._children.setdefault(appearance.looks, appearance.below)
        return appearance


def _look(parent: Look, tag: str, attributes: Pairs, declarations: tuple[css.Declaration, ...], quirks: bool) -> Look:
    """Mail programs and senders use the same few styles in every message, so the looks of short ones are kept."""
    chars = len(tag) + sum(len(name) + len(value) for name, value in (*attributes, *parent.variables))
    chars += sum(len(name) + len(value) for name, value, _ in declarations)
    return (_kept_look if chars <= _KEPT_STYLE_CHARS else _new_look)(parent, tag, attributes, declarations, quirks)


def _new_look(
    parent: Look, tag: str, attributes: Pairs, declarations: tuple[css.Declaration, ...], quirks: bool
) -> Look:
    return visibility.look_of(parent, tag, dict(attributes), declarations, quirks=quirks)


_kept_look = lru_cache(maxsize=256)(_new_look)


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
