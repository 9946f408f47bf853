"""The ways in which a model could read one text: as it stands, and with its encoded parts decoded."""

import binascii
import re
from collections.abc import Iterator
from urllib.parse import unquote

from ...limits import ENCODING_DEPTH
from ..cleaning import beyond_plain

_TAGS = re.compile("[\U000e0020-\U000e007e]")
_FROM_TAGS = {0xE0000 + code: code for code in range(0x20, 0x7F)}
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b-\u200f\u2060-\u2064\u3164\ufeff]")
_BASE64 = re.compile(r"[\w+/-]+(?:\r?\n[> \t]{0,12}[\w+/-]+(?==|\r?$))*", re.ASCII | re.MULTILINE)
_BASE64_MASK = bytes(code < 128 and (chr(code).isalnum() or chr(code) in "+/_-") for code in range(256))
_SHORTEST_BASE64 = b"\1" * 20
_NOT_TEXT = "[\x00-\x08\x0e-\x1f\ufffd]"
_LONGEST_NAME = 300


def readings(text: str, depth: int = ENCODING_DEPTH) -> Iterator[str]:
    """The text, then what it hides."""
    # An invisible character can split a word, or stand for the space between two.
    unusual = beyond_plain(text)
    visible = _INVISIBLE.sub("", text) if _INVISIBLE.search(unusual) else text
    yield visible
    if len(visible) < len(text):
        yield _INVISIBLE.sub(" ", text)
    if len(text) < _LONGEST_NAME and " " not in text:  # File names run words together, with capitals.
        parted, count = re.subn("(?<=[a-z])(?=[A-Z])", " ", text)
        if count > 1:
            yield parted
    hidden = [*map(_from_base64, _base64_runs(visible))]
    if visible.count("%") > 2:
        hidden += [unquote(word) for word in visible.split() if word.count("%20") > 1 or word.count("%") > 12]
    if tags := _TAGS.findall(unusual):
        hidden.append("".join(tags).translate(_FROM_TAGS))
    if depth and any(hidden):
        yield from readings("\n".join(filter(None, hidden)), depth - 1)


def _base64_runs(text: str) -> Iterator[str]:
    # Searching a mask of the text is many times quicker than trying the pattern at every word.
    mask = text.encode("ascii", "replace").translate(_BASE64_MASK)
    end = 0
    while (start := mask.find(_SHORTEST_BASE64, end)) >= 0 and (run := _BASE64.match(text, start)):
        yield run[0]
        end = run.end()


def _from_base64(run: str) -> str:
    """What a run of base64 says, or nothing if it is not text."""
    digits = "".join(run.replace(">", "").split()).replace("-", "+").replace("_", "/")
    if len(digits) % 4 == 1:
        digits = digits[:-1]
    decoded = binascii.a2b_base64(digits + "==").decode(errors="replace")
    sample = decoded[:-6][:200]  # The end may be a word from the next line.
    return decoded if len(re.findall(_NOT_TEXT, sample)) * 8 < len(sample) else ""
