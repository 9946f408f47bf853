"""Incoming HTML as compact Markdown, with the text that a reader would not see set apart."""

from typing import NamedTuple

from ...limits import HTML_READ_CHARS, HTML_START_CHARS

_CUT = f"[This HTML has over {HTML_READ_CHARS:,} characters. All after the first {HTML_START_CHARS:,} is left out.]"
_FLAT = "[From here the HTML is too deeply nested, and is read as plain text. Hidden text may be among it.]"
_UNSTYLED = "[The style sheets of this HTML are too large to apply. Hidden text may be among what is shown.]"
#: What tells a reader how the text was got.
READING_MARKS = (_FLAT, _UNSTYLED)


class Rendered(NamedTuple):
    text: str
    hidden: str


def to_markdown(html: str, *, full_links: bool = False, share: float = 1) -> Rendered:
    """Never raises. Past a limit, or its `share` of one on work, the text says so in square brackets."""
    # The parsers load on first use: most calls never meet HTML.
    from .document import Document, plain_lines
    from .rendering import render

    document = Document(html if len(html) <= HTML_READ_CHARS else html[:HTML_START_CHARS], share=share)
    text, hidden = render(document, full_links=full_links)
    parts = [text]
    if document.rest:
        parts += [_FLAT, plain_lines(document.rest)]
    if document.styles_skipped:
        parts.append(_UNSTYLED)
    if len(html) > HTML_READ_CHARS:
        parts.append(_CUT)
    return Rendered("\n\n".join(filter(None, parts)), hidden)
