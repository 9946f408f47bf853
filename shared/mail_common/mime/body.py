"""A message's blocks as one text, choosing between plain and formatted versions so that no real text is lost."""

import re
from dataclasses import dataclass, field

from ..limits import COMPARED_CHARS, HTML_READ_CHARS, MESSAGE_TEXT_BYTES
from .fetched import Source
from .headers import Headers
from .html.markdown import to_markdown
from .layout import ENCRYPTED, Attached, Block, Versions
from .parts import Part
from .scripts import UNSPACED
from .text import part_text
from .words import decode_words

_LEFT_OUT = "[Cut: the message has more text than can be read. The rest is left out.]"
_OTHER_PLAIN = "[The plain-text version of this message differs:]"
_ONLY_PLAIN = "[Only in the plain-text version of this message:]"
_ONLY_RICH = "[Only in the formatted version of this message:]"
#: What introduces the lines of a second version.
VERSION_MARKS = (_OTHER_PLAIN, _ONLY_PLAIN, _ONLY_RICH)
_LINK = re.compile(r"(?:https?://|mailto:|cid:|tel:)[^\s<>()\[\]]*+|[(\[]image: [^()\[\]\n]{0,300}+[)\]]")
# Scripts without spaces are compared letter by letter.
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]++")
_LINE = re.compile(r".+")
_STUB = re.compile(r"html|browser|navigateur|navegador|браузер|浏览器|ブラウザ", re.IGNORECASE)
_STUB_CHARS = 400
_SHORT_CHARS = 3000
_FIELD_CHARS = 4000
# Versions of one text differ a little anyway: in list numbers, captions of images, and words broken by markup.
_SLACK = 0.1
# A line with this share of words that the other version lacks says something of its own.
_NEW_LINE_SHARE = 1 / 3
_LIST_NUMBER = re.compile(r"^[\s>*-]*+\d{1,3}[.)]\s|\[\d{1,3}\]")


@dataclass
class Body:
    """Renders blocks, and keeps what it learns on the way."""

    source: Source
    full_links: bool = False
    #: The message's own text parts, without those of attached messages.
    plain: list[str] = field(default_factory=list)
    html: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    uuencoded: list[Part] = field(default_factory=list)
    diverges: bool = False
    _bytes_left: int = MESSAGE_TEXT_BYTES
    _html_left: int = HTML_READ_CHARS
    _html_parts: int = 0

    def render(self, blocks: list[Block], *, own: bool = True) -> str:
        texts = (self._block(block, own).strip("\n").rstrip() for block in blocks)
        return "\n\n".join(filter(None, texts))

    def _block(self, block: Block, own: bool) -> str:
        if isinstance(block, Part):
            return self._part(block, own)
        if isinstance(block, Versions):
            return self._versions(self.render(block.plain, own=own), self.render(block.rich, own=own))
        if isinstance(block, Attached):
            return f"{heading(block.header)}\n\n{self.render(block.blocks, own=False)}"
        return block

    def _part(self, part: Part, own: bool) -> str:
        is_html = part.content_type == "text/html"
        if self._bytes_left <= 0 or (is_html and self._html_left <= 0):
            return _LEFT_OUT
        body = self.source.body(part)
        if body is None:
            return _LEFT_OUT
        self._bytes_left -= len(body)
        text, files = part_text(part, body)
        self.uuencoded += files
        if own and part.content_type.startswith("text/"):
            (self.html if is_html else self.plain).append(text)
        if is_html:
            text = self._markdown(text)
        if text.lstrip().startswith("-----BEGIN PGP MESSAGE-----"):
            text = f"{ENCRYPTED.format('PGP')}\n{text.partition('-----END PGP MESSAGE-----')[2]}"
        return f"{text}\n{_LEFT_OUT}" if part.cut else text

    def _markdown(self, html: str) -> str:
        self._html_left -= len(html)
        self._html_parts += 1
        # A few kilobytes can use up the limits on work, so each further part gets less of them.
        rendered = to_markdown(html, full_links=self.full_links, share=1 / self._html_parts)
        self.hidden += [rendered.hidden] if rendered.hidden else []
        return rendered.text

    def _versions(self, plain: str, rich: str) -> str:
        if not plain or not rich:
            return plain or rich
        comparable = max(len(plain), len(rich)) <= COMPARED_CHARS
        # People's mail programs write both versions from one text, so that only the line breaks differ.
        if comparable and plain.split() == rich.split():
            return plain
        from .html.divergence import diverges

        differ = comparable and diverges(plain, rich)
        self.diverges |= differ
        return choose(plain, rich, differ=differ)


def choose(plain: str, rich: str, *, differ: bool = False) -> str:
    """The fuller version, and after it the lines that only the other has. Of equals, the plain one: it is as typed."""
    if not differ and is_stub(plain) and len(rich) > len(plain):
        return rich
    plain_words, rich_words = _words(plain), _words(rich)
    lacks_words = len(rich_words - plain_words) > max(_SLACK * len(rich_words), len(plain_words - rich_words))
    lacks_links = "](http" in rich and "://" not in plain and "www." not in plain
    full_of_tracking = len(plain) > 2 * len(rich) + _STUB_CHARS and len(_LINK.sub("", plain)) < len(plain) / 2
    if differ and len(plain) <= _SHORT_CHARS:
        return f"{rich}\n\n{_OTHER_PLAIN}\n{plain}"  # Single lines of it could mislead.
    if differ or lacks_words or lacks_links or full_of_tracking:
        return _supplemented(rich, rich_words, plain, _ONLY_PLAIN, differ)
    if rich_words <= plain_words and len(rich) <= COMPARED_CHARS:
        return plain
    return _supplemented(plain, plain_words, rich, _ONLY_RICH, differ)


def _supplemented(text: str, known: set[str], other: str, label: str, differ: bool) -> str:
    lines = ((line, _words(_LIST_NUMBER.sub("", line))) for line in _LINE.findall(other[:COMPARED_CHARS]))
    # Where the versions are known to differ, a single word or figure may be the point.
    share = 0 if differ else _NEW_LINE_SHARE
    own = [line for line, words in lines if (new := len(words - known)) and new >= share * len(words)]
    own += [other[COMPARED_CHARS:]] if len(other) > COMPARED_CHARS else []
    return "\n".join([text, "", label, *own]) if own else text


def is_stub(plain: str) -> bool:
    """Whether a plain version only points to the formatted one."""
    if len(plain) > 10 * _STUB_CHARS:
        return False
    words = _LINK.sub("", plain).strip()
    return not words or (len(words) < _STUB_CHARS and _STUB.search(words) is not None)


def heading(header: bytes) -> str:
    """The lines that introduce an attached message."""
    headers = Headers(header)
    values = ((name, headers.raw(name)) for name in ("From", "To", "Cc", "Date", "Subject"))
    lines = (
        f"{name}: {decode_words(raw[:_FIELD_CHARS])}{'…' * (len(raw) > _FIELD_CHARS)}" for name, raw in values if raw
    )
    return "\n".join(["---------- Forwarded message ----------", *lines])


def _words(text: str) -> set[str]:
    text = _LINK.sub(" ", text[:COMPARED_CHARS]) if ":" in text else text[:COMPARED_CHARS]
    return set(_WORD.findall(" ".join(set(text.casefold().split()))))
