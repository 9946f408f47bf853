"""Which reader a file needs, from its first bytes. Nothing is parsed here: this runs in the server."""

import re
from typing import Literal

Kind = Literal["pdf", "zip", "ole", "image", "tar", "rtf", "plain"]

# Short signatures are taken with the bytes that follow them, so that a text starting "BMW" or "BZh" stays text.
_SIGNATURES: dict[Kind, bytes] = {
    "zip": rb"PK(\x03\x04|\x05\x06|\x07\x08)",
    "ole": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II[*+]\0|MM\0[*+]|BM.{12}[\x0c-\x7c]\0\0\0"
    rb"|....ftypavi[fs]|\0\0\0\x0cjP  |\0\0\x01\0[^\0]\0",
    "tar": rb"\x1f\x8b\x08|BZh[1-9]1AY&SY|\xfd7zXZ\0|.{257}ustar[\0 ][0 ][0\0]",
    "rtf": rb"(\xef\xbb\xbf)?\s*\{\\rtf",
    # Viewers allow other bytes before the header, and some generators print a warning there.
    "pdf": rb"(\xef\xbb\xbf)?\s*%PDF-|.{0,1024}%PDF-\d\.\d\s.{0,200}?\d+ \d+ obj",
}
_START_BYTES = 2048
_OTHERS = {
    "a HEIC photo": rb"....ftyp(hei[cx]|m[is]f1)",
    "audio or video": rb"\0...ftyp|ID3[\x02-\x04]|OggS\0|fLaC\0|RIFF....(WAVE|AVI )|\x1aE\xdf\xa3",
    "a RAR or 7z archive": rb"Rar!\x1a\x07|7z\xbc\xaf",
    "a program": rb"MZ.\0|\x7fELF",
}


def binary_kind(data: bytes) -> Kind | None:
    return next(
        (kind for kind, pattern in _SIGNATURES.items() if re.match(pattern, data[:_START_BYTES], re.DOTALL)), None
    )


def unreadable_kind(data: bytes) -> str | None:
    """Our words for a format that people do send and no reader here takes."""
    return next((what for what, pattern in _OTHERS.items() if re.match(pattern, data, re.DOTALL)), None)
