"""A draft's text and files under an edit. Its two forms change together, so that neither says the old thing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...errors import invalid_argument
from ..files import name_of
from .bodies import (
    Tail,
    check_text,
    cid_url,
    html_as_text,
    is_markdown,
    link_images,
    render_markdown,
    safe_html,
    text_as_html,
    without_images,
)
from .entities import Entity, assemble
from .files import Attachment, parts_named
from .kept_files import content_ids, is_among, place_files, with_files
from .replies import is_forward
from .saved import Saved
from .tails import find_tail, still_needed

_SEALED = re.compile(r"multipart/encrypted|application/(?:x-)?pkcs7-mime")


@dataclass(frozen=True)
class ContentEdit:
    """New `body` or `html` replaces the writer's words. The signature stays, and so does the quote or the forwarded
    message unless `keep_quote` is false; new text that brings its own is taken as it is.

    `body` alone drops the HTML part, or makes it anew where it came from Markdown or shows images. `html` alone makes
    the text anew; an empty one drops the HTML part. `remove_files` takes names or part ids.
    """

    body: str | None = None
    html: str | None = None
    format: str | None = None
    keep_quote: bool = True
    add_files: Sequence[Attachment] = ()
    remove_files: Sequence[str] = ()

    @property
    def changes_words(self) -> bool:
        return (self.body, self.html, self.format) != (None, None, None) or not self.keep_quote


@dataclass(frozen=True)
class Revised:
    root: Entity
    markdown: bool
    html_removed: tuple[str, ...] = ()
    missing_images: tuple[str, ...] = ()


def revise(saved: Saved, edit: ContentEdit, *, was_markdown: bool) -> Revised | None:
    """The new content, or None if the edit leaves it alone."""
    if not (edit.changes_words or edit.add_files or edit.remove_files):
        return None
    if _SEALED.fullmatch(saved.root.content_type) or any(part.overflows for part in saved.root.walk()):
        cause = "The draft is encrypted, sealed or has too many parts, so its text and files cannot be edited here."
        raise invalid_argument(cause, "Edit it in the program that saved it.")
    gone = parts_named({part.part_id: name_of(part) for part in saved.files}, edit.remove_files, "draft")
    if saved.root.content_type == "multipart/signed":  # The signature would no longer hold.
        gone |= {part.part_id for part in saved.root.children[1:]}
    kept = [part for part in saved.files if part.part_id not in gone]
    added = [file for file in edit.add_files if not is_among(file, kept)]
    ids = content_ids(saved.files, kept, added)
    showing = link_images(saved.html or "", content_ids(saved.files, saved.files, ()))[1]
    if edit.changes_words:
        markdown = is_markdown(edit.format or ("markdown" if was_markdown and edit.html is None else "text"), edit.html)
        images = [] if was_markdown else [each for each in dict.fromkeys(ids.values()) if each in showing]
        text, html, tail, removed = _words(saved, edit, markdown, images)
    elif saved.html and link_images(saved.html, ids)[1] != showing:
        text, html, tail, removed = _old_text(saved), saved.html, Tail(), ()
        markdown = was_markdown
    else:
        return Revised(with_files(saved.root, gone, added), was_markdown)
    html, shown, missing = link_images(without_images(html, showing - ids.keys()), ids) if html else (None, set(), ())
    root = assemble(tail.after_text(text), html and tail.after_html(html), *place_files(kept, added, ids, shown))
    return Revised(root, markdown, removed, missing)


def _text_of(html: str) -> str:
    # Programs put signatures and quotes in a pre. Its fences are not the writer's, and would be cut apart.
    text = re.sub(r"(?ms)^[> ]*+(```|~~~~)\n(.*?)\n[> ]*+\1$", r"\2", html_as_text(html))
    # HTML has no use for the space that marks a signature's separator.
    return re.sub(r"(?m)^\\?--$", "-- ", text)


def _old_text(saved: Saved) -> str:
    return saved.plain or _text_of(saved.html or "")


def _words(
    saved: Saved, edit: ContentEdit, markdown: bool, images: Sequence[str]
) -> tuple[str, str | None, Tail, tuple[str, ...]]:
    """The new text and HTML, what follows both, and what sanitising removed."""
    threaded = "In-Reply-To" in saved.headers or "References" in saved.headers
    old_words, tail = find_tail(_old_text(saved), cites=threaded or is_forward(saved.headers))
    html, removed = safe_html(edit.html) if edit.html and edit.html.strip() else (None, ())
    text = old_words if edit.body is None else check_text(edit.body, "body")
    if edit.body is None and html is not None:
        text = _text_of(html)
    if html is None and (ending := tail.after_text("").rstrip()) and text.rstrip().endswith(f"\n{ending}"):
        text = text.rstrip().removesuffix(ending)  # The whole draft came back; its quote is not Markdown.
    tail = tail if edit.keep_quote else Tail(signature=tail.signature)
    if html is not None:  # Either form may bring its own.
        html = still_needed(tail, html_as_text(html)).after_html(html)
        return still_needed(tail, text).after_text(text), html, Tail(), removed
    if markdown:
        html, removed = safe_html(render_markdown(text))
    if images and edit.html is None and (markdown or not edit.format):
        html = f"<div>{text_as_html(text.rstrip())}</div>" if html is None else html
        sources = (f'src="{cid_url(each)}"' for each in images)
        html += "".join(f"\n<div><img {source}></div>" for source in sources if source not in html)
    return text, html, still_needed(tail, text), removed
