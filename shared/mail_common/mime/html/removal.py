"""One pass over outgoing HTML: writes out what is allowed, and records what is not.

Style sheets are folded into style attributes, as mail programs prefer, so the result has no selector left to abuse.
"""

import re
from collections import Counter
from html import escape

from selectolax.lexbor import LexborNode

from ...limits import INLINED_STYLE_CHARS
from . import allowed, css
from .allowed import brief
from .appearance import Appearance
from .document import Attributes, Document, is_speck, plain_text, prose_in
from .links import normalise, scheme_of
from .nesting import VOID, names
from .visibility import OVERLAP_PX

_DROPPED_WHOLE = names(
    "applet audio canvas datalist embed frameset iframe input math noembed noframes object script select style svg "
    "template textarea title video"
)
_RENAMED = {"html": "div", "body": "div", "details": "div", "summary": "div", "form": "div", "fieldset": "div"}
_RENAMED |= {
    "legend": "div",
    "hgroup": "div",
    "xmp": "pre",
    "listing": "pre",
    "plaintext": "pre",
    "menu": "ul",
    "dir": "ul",
}
# Their loss changes nothing that a reader sees, so it is not worth a line in the report.
_UNREMARKABLE = names("head meta title noscript picture label o:p nobr")
_UNREMARKABLE_ATTRIBUTES = re.compile(r"class|id|target|rel|hidden|(?:aria-|data-|xml|item).*")
# The last private-use character. A pass never lets it out, so it can stand in for another.
AMPERSAND = "\U0010fffd"
_CONTROLS = re.compile(rf"[\x00-\x08\x0b\x0c\x0e-\x1f{AMPERSAND}]")


class Pass:
    """With `recolour`, text that has the colour of its background is made legible instead of being removed."""

    def __init__(self, document: Document, *, recolour: bool = False) -> None:
        self._recolour = recolour
        self.recoloured = False
        self._out: list[str] = []
        self._ends: list[str] = []
        self._removed: Counter[str] = Counter()
        self._hidden: list[str] = []
        self._styles: dict[Appearance, tuple[str, list[str]]] = {}
        self._style_chars = 0
        document.walk(self)
        self._end_hidden()
        self.html = "".join(self._out).strip(" \t\n")
        self.removed = [what if times == 1 else f"{what} ({times} times)" for what, times in self._removed.items()]

    def enter(self, tag: str, attributes: Attributes, appearance: Appearance, node: LexborNode) -> bool:
        self._note_element(tag, attributes, node)
        kept = self._attributes(tag, attributes)
        if tag in _DROPPED_WHOLE:
            return False
        name = _RENAMED.get(tag, tag)
        if appearance.gone or name not in allowed.TAGS:
            if self._hidden and appearance.display != "inline":
                self._hidden.append(" ")
            if appearance.gone and "src" in kept:
                self._removed["hidden image"] += 1
            self._ends.append("")
            return True
        if style := self._style(tag, attributes, appearance):
            kept["style"] = style
        if tag in ("html", "body"):
            kept = {key: kept[key] for key in ("dir", "lang", "style") if key in kept}
        if tag == "img" and is_speck(attributes, appearance) and kept.get("alt"):
            self._removed[f"hidden text: {brief(kept.pop('alt'))}"] += 1
        if (tag in ("html", "body") and not kept) or (tag == "img" and "src" not in kept and not kept.get("alt")):
            self._ends.append("")
            return True
        written = "".join(f' {key}="{_quoted(value)}"' for key, value in kept.items())
        self._out.append(f"<{name}{written}>")
        self._ends.append("" if name in VOID else f"</{name}>")
        return True

    def leave(self, tag: str, appearance: Appearance) -> None:
        if end := self._ends.pop():
            self._out.append(end)

    def text(self, text: str, appearance: Appearance) -> None:
        text, controls = _CONTROLS.subn("", text.replace("\r", "\n"))
        if controls:
            self._removed["control character"] += controls
        if appearance.hidden and (appearance.gone or text.strip()):
            if appearance.concealed or not self._recolour:
                self._hidden.append(text)
                return
            paper = appearance.looks[0].background
            ink = "#ffffff" if paper and sum(paper[:3]) < 1.5 else "#000000"
            self._out.append(f'<span style="color:{ink}">{escape(text, quote=False)}</span>')
            self.recoloured = True
            return
        if self._hidden and text.isspace():
            self._hidden.append(" ")
        elif text:
            self._end_hidden()
        written = escape(text, quote=False)
        if written.startswith("\n") and self._out and re.match(r"<pre[ >]", self._out[-1]):
            written = f"<br>{written[1:]}"  # A parser would swallow this line break.
        if written:
            self._out.append(written)

    def comment(self, text: str) -> None:
        prose = prose_in(text)
        self._removed[f"comment: {brief(prose)}" if prose else "comment"] += 1

    def _end_hidden(self) -> None:
        if text := brief("".join(self._hidden)):
            self._removed[f"hidden text: {text}"] += 1
        self._hidden.clear()

    def _note_element(self, tag: str, attributes: Attributes, node: LexborNode) -> None:
        if tag in allowed.ACTIVE:
            self._removed[f"{allowed.ACTIVE[tag]} (<{tag}>)"] += 1
        elif tag == "style":
            self._removed["style sheet (its plain rules are kept as inline styles)"] += 1
            self._removed.update(
                f"remote load in a style sheet: {brief(url)}" for url in allowed.style_loads(node.text())
            )
        elif tag in _DROPPED_WHOLE - _UNREMARKABLE:
            text = brief(plain_text(node.html or ""))
            self._removed[f"<{tag}> and its content{': ' if text else ''}{text}"] += 1
        elif tag not in allowed.TAGS and tag not in _RENAMED and tag not in _UNREMARKABLE:
            self._removed[f"<{brief(tag)}> tag"] += 1

    def _attributes(self, tag: str, attributes: Attributes) -> dict[str, str]:
        kept = {}
        for name, given in attributes.items():
            value = _CONTROLS.sub("", given or "").replace("\r", "\n")
            if name == "style":
                continue
            if objection := _objection(tag, name, value):
                self._removed[objection] += 1
            elif name in allowed.ATTRIBUTES:
                kept[name] = _address(value) if name in ("href", "src") else value
        return kept

    def _style(self, tag: str, attributes: Attributes, appearance: Appearance) -> str:
        if appearance not in self._styles:
            self._styles[appearance] = _safe_style(appearance.declarations)
        style, objections = self._styles[appearance]
        self._removed.update(objections)
        self._style_chars += sum(len(name) + len(value) for name, value, _ in appearance.declarations)
        if self._style_chars > INLINED_STYLE_CHARS:
            raise allowed.refused(
                f"Applied to its elements, the HTML's styles pass {INLINED_STYLE_CHARS:,} characters."
            )
        if tag != "body":
            return style
        # The body becomes a div, which knows these only as styles.
        old = {"background-color": attributes.get("bgcolor") or "", "color": attributes.get("text") or ""}
        colours = [
            f"{name}:{value.strip()}"
            for name, value in old.items()
            if css.colour(value) and allowed.is_safe_value(value)
        ]
        return ";".join(filter(None, [*colours, style]))


def _objection(tag: str, name: str, value: str) -> str:
    """Why an attribute goes, if that is worth telling."""
    if action := allowed.attribute_action(tag, name, value):
        return action
    if loads := allowed.attribute_loads(tag, name, value):
        return (
            f"remote {'image' if tag == 'img' else 'load'} ({brief(name)} of <{brief(tag)}>): {brief(' '.join(loads))}"
        )
    if name == "href" and not (tag == "a" and allowed.is_safe_link(value)):
        return f"link address that is not web, mail or phone: {brief(value)}"
    if name == "src" and not (tag == "img" and allowed.is_own_image(value)):
        return f"source of <{brief(tag)}>: {brief(value, 60)}"
    if name in allowed.ATTRIBUTES or tag not in allowed.TAGS or _UNREMARKABLE_ATTRIBUTES.fullmatch(name):
        return ""
    return f"attribute {brief(name)}"


def _quoted(value: str) -> str:
    return escape(value, quote=False).replace('"', "&quot;")


def _address(value: str) -> str:
    scheme = scheme_of(value)
    return scheme + normalise(value)[len(scheme) :]


def _overlaps(name: str, value: str) -> bool:
    """Whether a declaration could slide text under something else, or paint over it."""
    if name == "box-shadow":
        return "inset" in value.lower()
    return name.startswith("margin") and any((css.pixels(word) or 0) <= OVERLAP_PX for word in value.lower().split())


def _safe_style(declarations: tuple[css.Declaration, ...]) -> tuple[str, list[str]]:
    """The allowed declarations, in the order in which they take effect, and the objections to the others."""
    kept: dict[str, None] = {}
    objections = []
    for name, value, _ in declarations:
        if name in allowed.PROPERTIES and allowed.is_safe_value(value) and not _overlaps(name, value):
            # bleach would take the semicolon of an escaped quote for the end of a declaration.
            text = f"{name}:{' '.join(value.split())}".replace('"', "'")
            kept.pop(text, None)
            kept[text] = None
        elif loads := allowed.style_loads(value):
            objections.append(f"remote load (style {brief(name)}): {brief(' '.join(loads))}")
            if name == "background" and (paint := re.search(r"(?:^|\s)(#[0-9a-fA-F]{3,8})(?:\s|$)", value)):
                kept[f"background-color:{paint[1]}"] = None
        elif not name.startswith(("mso-", "-webkit-", "-moz-", "-ms-")) or "(" in value:
            objections.append(f"style {brief(name)}")
    return ";".join(kept), objections
