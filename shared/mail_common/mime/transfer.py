"""Transfer encodings, undone leniently: damaged data gives what can be saved, never an error."""

import binascii
import io
import re
from contextlib import suppress
from itertools import islice

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
_FOREIGN = bytes(set(range(256)) - set(_ALPHABET))
_PADDING = re.compile(rb"==*+")
# Far more than real mail has; later padding is ignored, which keeps the number of small objects down.
_PIECES = 500_000
_BLOCK_BYTES = 100_000
# An encoded word is this short, and is rarely damaged.
_WORD_BYTES = 200
_UU_LINE = re.compile(rb"^[!-M][ -`]*+(?=\r?$)", re.MULTILINE)
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]++(?=\r?\n)")
_PROSE = re.compile(rb" (?<=\S )[^ \n]{1,20}+ \S")
_ENCODINGS = {
    "base64": "base64",
    "quotedprintable": "quoted-printable",
    **dict.fromkeys(("uuencode", "xuuencode", "uue", "xuue"), "uuencode"),
}


def from_base64(data: bytes | memoryview) -> bytes:
    """Also with padding missing, or in the middle where pieces were encoded one by one."""
    if len(data) <= _WORD_BYTES:
        with suppress(binascii.Error):
            return binascii.a2b_base64(data, strict_mode=True)
    decoded, rest, pieces_left = io.BytesIO(), b"", _PIECES
    # In blocks, because each step copies, and a large file would be held five times over.
    for start in range(0, len(data), _BLOCK_BYTES):
        rest += bytes(data[start : start + _BLOCK_BYTES]).translate(None, _FOREIGN)
        *padded, rest = _PADDING.split(rest, pieces_left) if pieces_left else [rest]
        pieces_left -= len(padded)
        rest = rest.replace(b"=", b"")
        whole = len(rest) - len(rest) % 4
        decoded.writelines(map(_piece, [*padded, rest[:whole]]))
        rest = rest[whole:]
    decoded.write(_piece(rest))
    return decoded.getvalue()


def _piece(piece: bytes) -> bytes:
    return binascii.a2b_base64((piece[:-1] if len(piece) % 4 == 1 else piece) + b"==")


def from_uuencode(data: bytes) -> bytes:
    """The lines between `begin` and `end`. Spaces lost at a line's end, and check characters, are forgiven."""
    # Encoders fill every line but the last, to 61 characters, so only damaged data has more lines than this.
    lines = (match[0] for match in islice(_UU_LINE.finditer(data), len(data) // 30 + 100))
    return b"".join(binascii.a2b_uu(line[: 1 + (((line[0] - 32) & 63) * 4 + 2) // 3]) for line in lines)


def decode(data: bytes | memoryview, encoding: str) -> bytes:
    """`data` without its transfer encoding. An unknown one is taken for none."""
    if encoding == "base64":
        return from_base64(data)
    data = bytes(data)
    if encoding == "quoted-printable":
        return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=", data))
    return from_uuencode(data) if encoding == "uuencode" else data


def decode_text(data: bytes, encoding: str) -> bytes:
    """As `decode`, but what is plainly not base64 stays: a wrongly labelled text, or the footer that a list added."""
    if encoding == "base64" and (prose := _PROSE.search(data)):
        start = data.rfind(b"\n", 0, prose.start()) + 1
        encoded = data[:start].rstrip(b"\r\n-_ ")
        return data if len(encoded) < 16 else from_base64(encoded) + b"\n" + data[len(encoded) :]
    return decode(data, encoding)


def encoding_name(label: str) -> str:
    """The usual spelling of a Content-Transfer-Encoding; empty for those that change nothing."""
    return _ENCODINGS.get(label.lower().strip(' ;"').replace("-", "").replace("_", ""), "")


def decoded_size(size: int, encoding: str) -> int:
    """An estimate, for data that is not at hand. A full line of base64 has 78 bytes and holds 57."""
    return round(size * 57 / 78) if encoding in ("base64", "uuencode") else size
