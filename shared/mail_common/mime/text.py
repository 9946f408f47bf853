"""One text part as a string: its transfer encoding, charset, flowed lines (RFC 3676) and enriched markup undone."""

import re

from ..limits import FLOWED_LINES, MB, TEXT_PART_BYTES
from .charset import to_text
from .parts import Part
from .transfer import decode_text
from .wrapped import split_uuencoded

_CUT = f"\n[Cut: this text is longer than {TEXT_PART_BYTES // MB} MB.]"
#: HTML names its charset near its start.
LABELLED_BYTES = 4096
_META_CHARSET = re.compile(rb"<meta\s[^<>]{0,200}?charset\s*+=[\s\"']*+([\w:.-]++)", re.IGNORECASE)
_ENRICHED = re.compile(r"<param>[^<]*+</param>|<(<)|</?[\w-]{1,60}+>|\n(\n*+)", re.IGNORECASE)


def part_text(part: Part, body: bytes) -> tuple[str, list[Part]]:
    """The text of a part's transferred `body`, with `\\n` for line breaks, and the uuencoded files taken out of it."""
    # No encoding takes more than four bytes for one.
    data = decode_text(body[: 4 * TEXT_PART_BYTES], part.encoding)
    files: list[Part] = []
    if part.content_type == "text/plain":
        data, files = split_uuencoded(part, data)
    text = plain_lines(data[:TEXT_PART_BYTES], charset_of(part, data))
    if part.content_type in ("text/enriched", "text/richtext"):
        text = _ENRICHED.sub(lambda match: match[1] or match[2] or (" " if match[0] == "\n" else ""), text)
    elif part.content_type == "text/plain" and part.parameters.get("format", "").lower() == "flowed":
        text = unflow(text, delete_space=part.parameters.get("delsp", "").lower() == "yes")
    return text + _CUT if len(data) > TEXT_PART_BYTES else text, files


def plain_lines(data: bytes, charset: str | None = None) -> str:
    return to_text(data, charset).replace("\r\n", "\n").replace("\r", "\n")


def charset_of(part: Part, data: bytes) -> str | None:
    """The label on the part or, failing that, in its HTML."""
    label = part.parameters.get("charset", "").strip("\"' ")
    if label.lower() in ("", "us-ascii") and part.content_type == "text/html":
        meta = _META_CHARSET.search(data, 0, LABELLED_BYTES)
        # A page in which this label could be read is not in UTF-16, whatever it says.
        if meta and not meta[1].lower().startswith((b"utf-16", b"unicode")):
            return meta[1].decode()
    return label or None


def unflow(text: str, *, delete_space: bool = False) -> str:
    """Joins the lines that end in a space, within one depth of quoting."""
    if text.count("\n") > FLOWED_LINES:
        return text
    pieces: list[str] = []
    open_depth = None
    for line in text.split("\n"):
        content = line.lstrip(">")
        depth, content = len(line) - len(content), content.removeprefix(" ")
        if depth != open_depth or content == "-- ":
            pieces.append("\n" + ">" * depth + (" " if depth and content else ""))
        flows = content.endswith(" ") and content != "-- "
        pieces.append(content[:-1] if flows and delete_space else content)
        open_depth = depth if flows else None
    return "".join(pieces)[1:]
