"""The words of a mail in its two forms: Markdown, the signature and quote that follow them, and images by `cid:`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from html import escape, unescape
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from ...digests import digest
from ...errors import MailError, invalid_argument
from ...limits import HTML_SEND_CHARS
from ..charset import SURROGATE
from .files import fit_filename

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_TAG = re.compile(r'<[a-z](?>"[^"]*+"|[^"<>])*+>', re.IGNORECASE)
# Other programs' HTML, which is not sanitised, quotes its values in any of three ways.
_CID = re.compile(r"""(\s(?:src|background)=)(?:"\s*+cid:([^"]*+)"|'cid:([^']*+)'|cid:([^\s>]++))""", re.IGNORECASE)
_QUOTE_STYLE = "margin:0 0 0 0.8ex;border-left:1px solid #ccc;padding-left:1ex"


def check_text(text: str, argument: str) -> str:
    """The text with LF line ends, and otherwise as given."""
    if not text.isascii() and SURROGATE.search(text):
        raise invalid_argument(f"`{argument}` holds half of a surrogate pair, which is no character.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_markdown(format_name: str, html: str | None) -> bool:
    name = format_name.strip().lower()
    if name not in ("text", "markdown"):
        raise invalid_argument("`format` is neither text nor markdown.", format=format_name[:100])
    if name == "markdown" and html and html.strip():
        raise invalid_argument("`format` markdown makes the HTML part from `body`.", "Leave out `html` or `format`.")
    return name == "markdown"


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # In mail a line break is meant, and so is <name> or List<int>: both parts must show them.
    return MarkdownIt("commonmark", {"breaks": True, "html": False}).enable(["table", "strikethrough"])


def render_markdown(text: str) -> str:
    """HTML that still has to be sanitised."""
    if len(text) > HTML_SEND_CHARS:
        cause = f"The Markdown is longer than {HTML_SEND_CHARS:,} characters."
        raise MailError("html_refused", cause, "Shorten it, or give it with `format` text.")
    html: str = _markdown().render(text)
    return html


def safe_html(html: str) -> tuple[str, tuple[str, ...]]:
    """The sanitised HTML, and what was removed from it."""
    from ..html.sanitise import sanitise

    result = sanitise(check_text(html, "html"))
    return check_text(result.html, "html"), tuple(result.removed)


def html_as_text(html: str) -> str:
    from ..html.markdown import to_markdown

    return to_markdown(html).text


def differ(text: str, html: str) -> bool:
    from ..html.divergence import diverges

    return diverges(text, html_as_text(html))


def text_as_html(text: str) -> str:
    """Plain text that looks the same in HTML: escaped, with its line breaks and indents."""
    spaced = re.sub(r"(?m)^ | (?= )", "&nbsp;", escape(text, quote=False))
    return spaced.replace("\n", "<br>\n")


@dataclass(frozen=True)
class Tail:
    """What follows the writer's words. `quote` is without its `> `; `forwarded` goes out as it is."""

    signature: str = ""
    attribution: str = ""
    quote: str = ""
    forwarded: str = ""

    def after_text(self, body: str) -> str:
        quoted = [f"> {line}" for line in self.quote.split("\n")] if self.quote else []
        cited = "\n".join([self.attribution, *quoted] if self.attribution and quoted else quoted)
        blocks = [block for block in (self.signature and f"-- \n{self.signature}", cited, self.forwarded) if block]
        return "\n\n".join(filter(None, [body.rstrip("\n"), *blocks])) if blocks else body

    def after_html(self, html: str) -> str:
        blocks = [f"<div><br>-- <br>\n{text_as_html(self.signature)}</div>"] if self.signature else []
        if self.quote:
            blocks += [f"<div><br>{text_as_html(self.attribution)}</div>"] if self.attribution else []
            blocks += [f'<blockquote type="cite" style="{_QUOTE_STYLE}">{text_as_html(self.quote)}</blockquote>']
        blocks += [f"<div><br>{text_as_html(self.forwarded)}</div>"] if self.forwarded else []
        end = html.rfind("</body>") if "</body>" in html else len(html)
        return html[:end] + "".join(f"\n{block}" for block in blocks) + html[end:]


def content_id_for(filename: str) -> str:
    """The file's name where a Content-ID can hold that, so that the HTML stays as it was written."""
    if re.fullmatch(r"[\w.-]{1,60}", filename, re.ASCII):
        return filename
    return digest(filename)[:24] + "@image.invalid"


def cid_url(content_id: str) -> str:
    return "cid:" + quote(content_id, safe="@$+=")


def _cid(match: re.Match[str]) -> str:
    return unescape(match[2] or match[3] or match[4] or "")


def without_images(html: str, content_ids: set[str]) -> str:
    """The HTML less the images with these ids, which would show as broken."""

    def keep(tag: re.Match[str]) -> str:
        found = _CID.search(tag[0]) if tag[0][:4].lower() == "<img" else None
        return "" if found and unquote(_cid(found)) in content_ids else tag[0]

    return _TAG.sub(keep, html) if content_ids else html


def link_images(html: str, content_ids: Mapping[str, str]) -> tuple[str, set[str], tuple[str, ...]]:
    """Points each `cid:` at its file. `content_ids` maps the names that may be used to the ids.

    Returns the HTML, the ids that it shows, and the names that match no file.
    """
    by_folded = {name.casefold(): content_id for name, content_id in content_ids.items()}
    shown: set[str] = set()
    missing: dict[str, None] = {}

    def link(match: re.Match[str]) -> str:
        typed = _cid(match)
        names = [typed, unquote(typed), fit_filename(typed), fit_filename(unquote(typed).rpartition("/")[2])]
        found = [*map(content_ids.get, names), *(by_folded.get(name.casefold()) for name in names)]
        if content_id := next(filter(None, found), None):
            shown.add(content_id)
            return f'{match[1]}"{cid_url(content_id)}"'
        missing[typed] = None
        return match[0]

    # Sanitised text holds no bare "<", so only real tags are looked into.
    linked = _TAG.sub(lambda tag: _CID.sub(link, tag[0]), html) if "cid:" in html.lower() else html
    return linked, shown, tuple(missing)
