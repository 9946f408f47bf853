"""A part's transfer encoding undone as its bytes arrive, so that a large file is never held whole."""

import string

from .._shared.mime.transfer import decode

_NOT_BASE64 = bytes(set(range(256)) - set(f"{string.ascii_letters}{string.digits}+/=".encode()))


class Decoder:
    """Gives what `decode` would for all of the bytes, by cutting them only where that changes nothing."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self._held = bytearray()

    def feed(self, portion: bytes) -> bytes:
        if self._encoding == "base64":
            self._held += portion.translate(None, _NOT_BASE64)
            # Groups of four are counted anew after padding.
            return self._take(len(self._held) - (len(self._held) - self._held.rfind(b"=") - 1) % 4)
        if not self._encoding:
            return portion
        self._held += portion
        return self._take(self._held.rfind(b"\n", len(self._held) - len(portion)) + 1)

    def finish(self) -> bytes:
        return self._take(len(self._held))

    def _take(self, size: int) -> bytes:
        ready = bytes(self._held[:size])
        del self._held[:size]
        return decode(ready, self._encoding)
