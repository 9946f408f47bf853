"""Transfer encodings, undone leniently: damaged data gives what can be saved, never an error."""

import binascii
import io
import re
from collections.abc import Callable, Iterator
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


class Decoder:
    """Undoes an encoding as its bytes arrive, cutting them only where that changes nothing. An unknown one is none."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self._held = bytearray()
        self._pieces_left = _PIECES

    def feed(self, portion: bytes) -> bytes:
        if self._encoding == "base64":
            return self._whole_groups(portion)
        if self._encoding not in _BY_LINE:
            return portion
        self._held += portion
        return self._take(self._held.rfind(b"\n", len(self._held) - len(portion)) + 1)

    def finish(self) -> bytes:
        if self._encoding == "base64":
            return _piece(bytes(self._held))
        return self._take(len(self._held)) if self._held else b""

    def _whole_groups(self, portion: bytes) -> bytes:
        """Padding may be missing, or stand in the middle where pieces were encoded one by one."""
        rest = bytes(self._held) + portion.translate(None, _FOREIGN)
        *padded, rest = _PADDING.split(rest, self._pieces_left) if self._pieces_left else [rest]
        self._pieces_left -= len(padded)
        rest = rest.replace(b"=", b"")
        whole = len(rest) - len(rest) % 4
        self._held[:] = rest[whole:]
        return b"".join(map(_piece, [*padded, rest[:whole]]))

    def _take(self, size: int) -> bytes:
        ready = bytes(self._held[:size])
        del self._held[:size]
        return _BY_LINE[self._encoding](ready)


def _piece(piece: bytes) -> bytes:
    return binascii.a2b_base64((piece[:-1] if len(piece) % 4 == 1 else piece) + b"==")


def _from_quoted_printable(lines: bytes) -> bytes:
    return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=", lines))


def _from_uuencode(data: bytes) -> bytes:
    """The lines between `begin` and `end`. Spaces lost at a line's end, and check characters, are forgiven."""
    # Encoders fill every line but the last, to 61 characters, so only damaged data has more lines than this.
    lines = (match[0] for match in islice(_UU_LINE.finditer(data), len(data) // 30 + 100))
    return b"".join(binascii.a2b_uu(line[: 1 + (((line[0] - 32) & 63) * 4 + 2) // 3]) for line in lines)


_BY_LINE: dict[str, Callable[[bytes], bytes]] = {
    "quoted-printable": _from_quoted_printable,
    "uuencode": _from_uuencode,
}


def decoded_blocks(data: bytes | memoryview, encoding: str) -> Iterator[bytes]:
    """What `decode` gives, a little at a time: each step copies, and a large file would be held five times over."""
    decoder = Decoder(encoding)
    for start in range(0, len(data), _BLOCK_BYTES):
        yield decoder.feed(bytes(data[start : start + _BLOCK_BYTES]))
    yield decoder.finish()


def decode(data: bytes | memoryview, encoding: str) -> bytes:
    """`data` without its transfer encoding."""
    if not encoding:
        return bytes(data)
    if encoding == "base64" and len(data) <= _WORD_BYTES:
        with suppress(binascii.Error):
            return binascii.a2b_base64(data, strict_mode=True)
    decoded = io.BytesIO()  # Joining would hold all the blocks beside the result.
    decoded.writelines(decoded_blocks(data, encoding))
    return decoded.getvalue()


def decode_text(data: bytes, encoding: str) -> bytes:
    """As `decode`, but what is plainly not base64 stays: a wrongly labelled text, or the footer that a list added."""
    if encoding == "base64" and (prose := _PROSE.search(data)):
        start = data.rfind(b"\n", 0, prose.start()) + 1
        encoded = data[:start].rstrip(b"\r\n-_ ")
        return data if len(encoded) < 16 else decode(encoded, encoding) + b"\n" + data[len(encoded) :]
    return decode(data, encoding)


def encoding_name(label: str) -> str:
    """The usual spelling of a Content-Transfer-Encoding; empty for those that change nothing."""
    return _ENCODINGS.get(label.lower().strip(' ;"').replace("-", "").replace("_", ""), "")


def decoded_size(size: int, encoding: str) -> int:
    """An estimate, for data that is not at hand. A full line of base64 has 78 bytes and holds 57."""
    return round(size * 57 / 78) if encoding in ("base64", "uuencode") else size
