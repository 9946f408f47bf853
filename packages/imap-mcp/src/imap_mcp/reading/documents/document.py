"""What every reader gives back, and the limits on its length."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..._shared import limits


class Document(NamedTuple):
    """`text` and `hidden` are a stranger's words, not yet cleaned; `note` holds only ours."""

    content_type: str
    text: str = ""
    # Text that the file holds and a person who opens it does not see.
    hidden: str = ""
    image: bytes | None = None
    image_type: str = ""
    # Pages, slides or sheets; 0 where the format has none.
    pages: int = 0
    note: str = ""
    # The pages, counted from 0, that can be had as an image.
    pictures: Sequence[int] = ()


def pages_read(pages: int) -> int:
    """How many of so many pages, slides or sheets are read."""
    return pages if pages <= limits.DOCUMENT_PAGES else min(limits.DOCUMENT_START_PAGES, limits.DOCUMENT_PAGES)


def from_lines(
    content_type: str, lines: Iterable[str], *, hidden: Iterable[str] = (), pages: int = 0, note: str = ""
) -> Document:
    """Take `lines` up to the limit. `hidden` is read after them, so the reader may fill it as it goes."""
    taken = []
    size = 0
    for line in lines:
        taken.append(line)
        size += len(line) + 1
        if size > limits.DOCUMENT_CHARS + 1:
            break
    text = "\n".join(taken)
    cut = ""
    if len(text) > limits.DOCUMENT_CHARS:
        cut = f"Cut: only the first {limits.DOCUMENT_CHARS:,} characters were read."
    elif pages > limits.DOCUMENT_PAGES:
        cut = f"Cut: only the first {pages_read(pages):,} of {pages:,} pages, slides or sheets were read."
    text = text[: limits.DOCUMENT_CHARS].strip("\n") + (f"\n[{cut}]" if cut else "")
    empty = "" if text.strip() else "The file holds no text."
    unseen = "\n".join(hidden)[: limits.DOCUMENT_CHARS]
    return Document(content_type, text, unseen, pages=pages, note=sentences(empty, note, cut))


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
