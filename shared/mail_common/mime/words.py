"""Encoded words (RFC 2047), as real programs write them: glued to text, with spaces inside, cut within a character."""

import binascii
import re
from itertools import groupby

from .charset import to_text
from .transfer import decode

# A few bare question marks are let through; any number would make the search quadratic.
ENCODED_WORD = r"=\?([^?\s]*+)\?([bBqQ])\?([^?]*+(?>\?(?!=)[^?]*+){0,4}+)\?="
_WORD = re.compile(ENCODED_WORD)
_RUN = re.compile(rf"{ENCODED_WORD}(?>\s*+{ENCODED_WORD})*+")
_BREAKS = re.compile(r"[\r\n\0]+")


def decode_words(value: str) -> str:
    """`value` with its encoded words decoded, on one line."""
    return _RUN.sub(_decode_run, value) if "=?" in value else value


def _decode_run(run: re.Match[str]) -> str:
    # Neighbours of one charset are joined as bytes, because a character may be split between them.
    words = groupby(_WORD.findall(run[0]), key=lambda word: word[0].partition("*")[0].lower())
    texts = (to_text(b"".join(_word_bytes(kind, text) for _, kind, text in same), label) for label, same in words)
    return _BREAKS.sub(" ", "".join(texts))


def _word_bytes(kind: str, text: str) -> bytes:
    data = text.encode(errors="replace")
    return decode(data, "base64") if kind in "bB" else binascii.a2b_qp(data, header=True)
