"""The walk that writes Markdown: text, links and pictures, with hidden text set apart. Blocks are in `blocks`."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborNode

from ...limits import LINK_CHARS
from .appearance import Appearance
from .blocks import BLOCK_OPENERS, Blocks, Closer
from .document import NOT_TEXT, Attributes, Document, is_speck, plain_text, prose_in
from .lines import LINE, PARAGRAPH, Lines
from .links import markdown_link, resolved
from .nesting import names

_PARAGRAPHS = names("p dl figure address")
_WRAPS = {"s": "~~", "del": "~~", "strike": "~~", "code": "`"}
_RAW = names("iframe noembed noframes template")
_NOT_ENTERED = NOT_TEXT | _RAW | {"img"}
_PADDING = " \u00ad\u034f\u200b\u200c\u200d\u2060\ufeff\u2800"
_LETTER = re.compile(r"[^\W_]")
_EMPTY_ALT = re.compile(
    r"(?:alt[ _-]?text|image|img|picture|photo|logo|icon|spacer|pixel|banner|divider|border|blank|bullet|line)[ _\d]*"
    r"|\S+\.(?:png|jpe?g|gif|webp|svg)|(?:https?|cid):\S+",
    re.I,
)


def render(document: Document, *, full_links: bool) -> tuple[str, str]:
    """The Markdown, and the hidden text."""
    base = next((node.attributes["href"] for node in document.tree.tags("base") if "href" in node.attributes), None)
    renderer = _Renderer(full_links, base or "")
    document.walk(renderer)
    runs = ("".join(run).split() for run in renderer.hidden if run)
    passages = (" ".join(filter(None, (word.strip(_PADDING) for word in words))) for words in runs)
    return renderer.lines.result(), "\n".join(dict.fromkeys(text for text in passages if _LETTER.search(text)))


class _Renderer:
    def __init__(self, full_links: bool, base: str) -> None:
        self.lines = Lines()
        self.hidden: list[list[str]] = [[]]
        self._full_links = full_links
        self._base = base[:LINK_CHARS]
        self._closers: list[Closer | None] = []
        # Open links and wrapped runs that have no text yet. Each gets the line and the piece at which its text starts.
        self._waiting: list[list[int]] = []
        self._inside: set[str] = set()
        self._blocks = Blocks(self.lines, self._inside)

    def enter(self, tag: str, attributes: Attributes, appearance: Appearance, node: LexborNode) -> bool:
        if tag in _NOT_ENTERED:
            if tag == "img":
                self._image(attributes, appearance)
            elif tag in _RAW:
                self.hidden += [[plain_text(node.html or "")], []]
            return False
        if appearance.gone:
            if appearance.display != "inline" or tag == "br":
                self.hidden[-1].append(" ")
            self._closers.append(None)
            return True
        if appearance.display != "inline":
            self._boundary(tag, appearance)
        if block_opener := BLOCK_OPENERS.get(tag):
            self._closers.append(block_opener(self._blocks, tag, attributes))
        else:
            opener = _OPENERS.get(tag)
            self._closers.append(opener(self, tag, attributes) if opener else None)
        return True

    def leave(self, tag: str, appearance: Appearance) -> None:
        if closer := self._closers.pop():
            closer()
        if appearance.display != "inline" and not appearance.gone:
            self._boundary(tag, appearance)

    def text(self, text: str, appearance: Appearance) -> None:
        if appearance.hidden:
            self.hidden[-1].append(text)
            self.lines.space |= not appearance.gone and text.isspace()
        elif appearance.preformatted:
            self._preformatted(text)
        elif text.isspace():
            self.lines.space = True
        elif text:
            self.lines.space |= text[0].isspace()
            words = " ".join(text.split())
            if words.strip(_PADDING) or (len(words) == 1 and not self.lines.owed and self.lines.pieces):
                self._write(words)
            self.lines.space |= text[-1].isspace()

    def comment(self, text: str) -> None:
        if prose := prose_in(text):
            self.hidden += [[prose], []]

    def _write(self, text: str) -> None:
        self.lines.write(text)
        if self._waiting:
            for start in self._waiting:
                start += (len(self.lines.done), len(self.lines.pieces) - 1)
            self._waiting = []
        if self.hidden[-1]:
            self.hidden.append([])

    def _boundary(self, tag: str, appearance: Appearance) -> None:
        if self.hidden[-1]:
            self.hidden[-1].append(" ")
        if tag in _PARAGRAPHS and not self._blocks.counters:
            self.lines.owed = PARAGRAPH
        elif tag not in ("div", "table", "td", "tr") and appearance.display.startswith("inline"):
            self.lines.space = True
        elif not self.lines.owed:
            self.lines.owed = LINE

    def _preformatted(self, text: str) -> None:
        for number, line in enumerate(text.split("\n")):
            if number:
                self._break("br", {})
            if line:
                self._write(line.replace("\xa0", " "))

    def _image(self, attributes: Attributes, appearance: Appearance) -> None:
        alt = " ".join((attributes.get("alt") or "").split())
        if not alt or _EMPTY_ALT.fullmatch(alt) or (alt.isascii() and not _LETTER.search(alt)):
            return
        if is_speck(attributes, appearance) or all(look.gone or look.invisible for look in appearance.looks):
            self.comment(alt)
        elif not _LETTER.search(alt):
            self._write(alt)  # An emoji drawn as a picture.
        else:
            self.lines.space = True
            self._write(alt if "a" in self._inside else f"(image: {alt})")
            self.lines.space = True

    def _break(self, tag: str, attributes: Attributes) -> None:
        self.lines.owed = min(PARAGRAPH, self.lines.owed + 1)
        if self.hidden[-1]:
            self.hidden[-1].append(" ")

    def _run(self, kind: str, rewrite: Callable[[str], str]) -> Closer | None:
        """Have the text of an inline element rewritten when it ends: of one that spans lines, the last line."""
        if kind in self._inside:
            return None
        self._inside.add(kind)
        start: list[int] = []
        self._waiting.append(start)

        def close() -> None:
            self._inside.remove(kind)
            if start:
                self._rewrite(start[0], start[1], rewrite)
                return
            self._waiting.pop()
            if kind == "a" and self._full_links and (bare := rewrite("")):
                self.lines.space = True
                self._write(bare)

        return close

    def _rewrite(self, line: int, piece: int, rewrite: Callable[[str], str]) -> None:
        pieces, done = self.lines.pieces, self.lines.done
        if not pieces:
            done[-1] = done[-1]._replace(text=rewrite(done[-1].text))
            return
        piece = piece if line == len(done) else 0
        text = rewrite("".join(pieces[piece:]))
        # An exclamation mark before a link would make it an image.
        pieces[piece:] = [f" {text}" if piece and pieces[piece - 1].endswith("!") and text[:1] == "[" else text]

    def _link(self, tag: str, attributes: Attributes) -> Closer | None:
        if not (href := attributes.get("href")):
            return None
        address = resolved(href, self._base) if self._base else href
        done = self.lines.done
        first = len(done) + bool(self.lines.pieces)

        def link(label: str) -> str:
            above = [line.text for line in done[first:]] if len(done) > first else ()
            return markdown_link(label, address, above, full=self._full_links)

        return self._run("a", link)

    def _wrap(self, tag: str, attributes: Attributes) -> Closer | None:
        mark = _WRAPS[tag]
        return None if "pre" in self._inside else self._run(mark, lambda text: mark + text + mark)

    def _raised(self, tag: str, attributes: Attributes) -> Closer | None:
        # Raised cents or a footnote's number must not join the figure before them.
        follows_digit = not self.lines.owed and self.lines.pieces and self.lines.pieces[-1][-1:].isdigit()
        return self._run("^", lambda text: f"^{text}" if text[:1].isdigit() else text) if follows_digit else None

    def _control(self, tag: str, attributes: Attributes) -> None:
        self.lines.space = True
        kind = (attributes.get("type") or "").lower()
        value = " ".join((attributes.get("value") or "").split())
        if tag == "input" and value and kind not in ("hidden", "password", "checkbox", "radio", "image"):
            self._write(value)
            self.lines.space = True


_OPENERS: dict[str, Callable[[_Renderer, str, Attributes], Closer | None]] = {
    **dict.fromkeys(("input", "option", "button", "text"), _Renderer._control),
    **dict.fromkeys(_WRAPS, _Renderer._wrap),
    "a": _Renderer._link,
    "br": _Renderer._break,
    "sup": _Renderer._raised,
}
