"""Incoming HTML as compact Markdown, with the text that a reader would not see set apart."""

from typing import NamedTuple

from ...limits import HTML_READ_CHARS, HTML_START_CHARS

_CUT = f"[This HTML has over {HTML_READ_CHARS:,} characters. All after the first {HTML_START_CHARS:,} is left out.]"
_FLAT = "[From here the HTML is too deeply nested, and is read as plain text. Hidden text may be among it.]"
_UNSTYLED = "[The style sheets of this HTML are too large to apply. Hidden text may be among what follows.]"
#: What tells a reader how the text was got.
READING_MARKS = (_FLAT, _UNSTYLED)
# However so little markup is written, parsing it costs less than the limits allow.
_HARMLESS_CHARS, _HARMLESS_TAGS = 4000, 100


class Rendered(NamedTuple):
    text: str
    hidden: str


def to_markdown(html: str, *, full_links: bool = False, share: float = 1) -> Rendered:
    """Never raises. Past a limit, or its `share` of one on work, the text says so in square brackets."""
    # The parsers load on first use: most calls never meet HTML.
    from .document import Document, plain_lines
    from .rendering import render

    harmless = share == 1 and len(html) <= _HARMLESS_CHARS and html.count("<") <= _HARMLESS_TAGS
    read = html if len(html) <= HTML_READ_CHARS else html[:HTML_START_CHARS]
    document = Document(read, share=share, harmless=harmless)
    text, hidden = render(document, full_links=full_links)
    parts = [_UNSTYLED, text] if document.styles_skipped else [text]
    if document.rest:
        parts += [_FLAT, plain_lines(document.rest)]
    if len(html) > HTML_READ_CHARS:
        parts.append(_CUT)
    return Rendered("\n\n".join(filter(None, parts)), hidden)
