"""Server replies as values. No I/O: bytes go in, in pieces of any size, and the same replies come out."""

import io
import re
from collections.abc import Callable
from typing import Any

from ..limits import SERVER_REPLY_BYTES

#: One reply as it came: its text, then each literal followed by the text after it.
Pieces = list[bytes]

_LITERAL = re.compile(rb"\{(\d{1,12})\}")
# These end in free text, where a closing {5} announces no literal (RFC 3501 §7.1).
_FREE_TEXT = re.compile(rb"\+|\S+ (?:OK|NO|BAD|BYE|PREAUTH)\b", re.IGNORECASE)
# What may hold spaces and brackets: a string, without its closing quote, or the section after BODY.
_UNBROKEN = re.compile(
    rb"""( "[^"\\]*+(?>\\.[^"\\]*+)*+ | \[(?<=(?i:BODY)\[)[^\[\]]*+\][^ ()]*+ )"?""", re.VERBOSE | re.DOTALL
)
_SECTION_FOLLOWS = re.compile(rb"\] ?\{\d+\}$")
_ESCAPE = re.compile(rb'\\(["\\])')
_SYNTAX = frozenset(['"', "(", ")", "NIL", "nil"])
_QUOTE, _BACKSLASH = b'"\\'


class ReplyTooLarge(Exception):
    pass


class Splitter:
    """Cuts the byte stream into replies. A literal is held once, however many pieces it comes in."""

    def __init__(self) -> None:
        #: Takes the bytes of the next message section as they come. In its reply, its literal is then empty.
        self.sink: Callable[[bytes], object] | None = None
        self._line = bytearray()
        self._pieces: Pieces = []
        self._reply_bytes = 0
        self._literal = io.BytesIO()
        self._literal_left = 0
        self._take: Callable[[bytes], object] = self._literal.write

    @property
    def empty(self) -> bool:
        return not self._line and not self._pieces

    def feed(self, data: bytes) -> list[Pieces]:
        """The replies that `data` completes."""
        replies = []
        at = self._fill_literal(data, 0) if self._literal_left else 0
        while (end := data.find(b"\n", at)) >= 0:
            line, at = data[at:end], end + 1
            if self._line:
                line, self._line = b"".join((self._line, line)), bytearray()
            self._pieces.append(line := line.removesuffix(b"\r"))
            if line.endswith(b"}") and (size := self._announced(line)) is not None:
                at = self._start_literal(size, data, at)
            else:
                replies.append(self._pieces)
                self._pieces, self._reply_bytes = [], 0
        self._line += data[at:]
        if len(self._line) > SERVER_REPLY_BYTES:
            raise ReplyTooLarge
        return replies

    def _announced(self, line: bytes) -> int | None:
        """The size of the literal that follows `line`."""
        size = _LITERAL.fullmatch(line, line.rfind(b"{"))
        if not size or _FREE_TEXT.match(self._pieces[0]):
            return None
        self._reply_bytes += len(line) + int(size[1])
        if self._reply_bytes > SERVER_REPLY_BYTES:
            raise ReplyTooLarge
        return int(size[1])

    def _start_literal(self, size: int, data: bytes, at: int) -> int:
        if self.sink and _SECTION_FOLLOWS.search(self._pieces[-1]):
            self._take, self.sink = self.sink, None
        elif at + size <= len(data):
            self._pieces.append(data[at : at + size])
            return at + size
        else:
            # BytesIO fills these bytes in place and gives them back uncopied. Their pages cost nothing until then.
            self._literal = io.BytesIO(bytes(size))
            self._take = self._literal.write
        self._literal_left = size
        return self._fill_literal(data, at)

    def _fill_literal(self, data: bytes, at: int) -> int:
        portion = data[at : at + self._literal_left]
        self._take(portion)
        self._literal_left -= len(portion)
        if not self._literal_left:
            self._pieces.append(self._literal.getvalue())
            self._literal = io.BytesIO()
            self._take = self._literal.write
        return at + len(portion)


def parse(reply: Pieces) -> list[Any]:
    """Nested lists in which atoms are str, strings are bytes and NIL is None. Unbalanced brackets are forgiven."""
    top: list[Any] = []
    stack = [top]
    words, unbroken = _words(reply)
    next_unbroken = iter(unbroken).__next__
    for word in filter(None, words):
        if word not in _SYNTAX:
            top.append(word)
        elif word == '"':
            piece = next_unbroken()
            if isinstance(piece, int):
                top.append(reply[piece])
            elif piece[0] == _QUOTE:
                top.append(_ESCAPE.sub(rb"\1", piece[1:]) if _BACKSLASH in piece else piece[1:])
            else:
                top[-1] += piece.decode("latin-1")
        elif word == "(":
            top.append(top := [])
            stack.append(top)
        elif word != ")":
            top.append(None)
        elif len(stack) > 1:
            stack.pop()
            top = stack[-1]
    return stack[0]


def _words(reply: Pieces) -> tuple[list[str], list[bytes | int]]:
    """The reply's words, with a quote in place of each string, section and literal; and those, literals by index.

    Taking them out first leaves text that plain splitting cuts up, at a fraction of a pattern's cost.
    """
    runs: list[bytes] = []
    unbroken: list[bytes | int] = []
    for index in range(1, len(reply), 2):
        pieces = _UNBROKEN.split(reply[index - 1].rpartition(b"{")[0].removesuffix(b"~"))
        runs += pieces[::2]
        unbroken += [*pieces[1::2], index]
    pieces = _UNBROKEN.split(reply[-1])
    runs += pieces[::2]
    unbroken += pieces[1::2]
    return b' " '.join(runs).decode("latin-1").replace("(", " ( ").replace(")", " ) ").split(" "), unbroken
