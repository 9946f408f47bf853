"""Bytes become text here and nowhere else: webencodings knows the labels, and turbohtml guesses where there is none."""

import codecs
import re
from contextlib import suppress

import webencodings

#: Half a pair, which a string can hold and UTF-8 cannot.
SURROGATE = re.compile("[\ud800-\udfff]")
# Programs write these without looking at the text.
_EMPTY_LABELS = {"", "us-ascii", "ascii"}
# Mail uses these, and the web's table lacks them or gives them a narrower codec.
_MAIL_CODECS = {
    "utf-7": "utf-7",
    "unicode-1-1-utf-7": "utf-7",
    "iso-2022-jp": "iso2022_jp_ext",
    "iso-2022-jp-2": "iso2022_jp_2",
    "iso-2022-kr": "iso2022_kr",
    "hz-gb-2312": "hz",
    "cp850": "cp850",
    "ibm850": "cp850",
    "ibm852": "cp852",
    "cp932": "cp932",
    "cp936": "gb18030",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "cp949": "cp949",
}
# What says nothing of a text's language, and misleads the guesser: "£50" would become the Polish "Ł50".
_NO_EVIDENCE = re.compile(
    rb"""(?<![\x80-\xff]) [\x91-\xa0]? [\xa3\xa5] (?=\d)  # A pound or yen sign before a figure
    | (?<![A-Za-z\x80-\xff]) (?: [\xa1-\xbf] (?![A-Za-z\x80-\xff]) | \xb0[CF]\b | \xb5[gmls]\b )  # A lone sign, a unit
    | < (?=(?i:meta))  # A tag that names a charset, which text may merely quote
    """,
    re.VERBOSE,
)
# Guessing these would spoil more Western text than it saved.
_RARE = frozenset({"ibm866", "iso-8859-4"})


def to_text(data: bytes, label: str | None = None) -> str:
    """Decode `data` as a mail program would show it. Never raises, and gives no lone surrogates."""
    if not label and data.isascii() and 0x1B not in data:  # ISO-2022-JP is all ASCII too, with escapes.
        return data.decode()
    label = (label or "").strip().lower()
    if label in _MAIL_CODECS:
        # UTF-7 can spell half a surrogate pair, which the pass through UTF-8 replaces.
        return data.decode(_MAIL_CODECS[label], "replace").encode(errors="replace").decode()
    known = None if label in _EMPTY_LABELS else webencodings.lookup(label)
    if known is None and (guess := _guess(data)):
        return data.decode(guess, "replace").removeprefix("\ufeff")
    text: str = webencodings.decode(data, known or webencodings.UTF8)[0]
    return text


def _guess(data: bytes) -> str | None:
    """The codec of unlabelled bytes, or None for UTF-8, which spares most mail the loading of the guesser."""
    if b"\x1b$" not in data:
        with suppress(UnicodeDecodeError):
            # Text may be cut within a character, but after nothing except ASCII that is rather the end of "café".
            codecs.utf_8_decode(data, "strict", data[:-3].isascii())
            return None
    from turbohtml.detect import Detection, detect  # Firefox's guesser

    return detect(_NO_EVIDENCE.sub(b" ", data), Detection(excluded=_RARE)).codec
