"""Commands on their way to the server. No I/O: they come out in portions, and stop where an invitation is needed."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..mime.writing.chunks import blocks
from .wire import Upload, Wire

_PORTION_BYTES = 128 * 1024


class _Stretch(NamedTuple):
    """Bytes of one command that go out without a pause."""

    tag: bytes
    blocks: Iterator[bytes]
    #: The server must invite what follows.
    waits: bool = False


class SendQueue:
    def __init__(self, tagged: Callable[[str, str], str]) -> None:
        """`tagged` writes the first line of a command, given its tag and its text."""
        self._tagged = tagged
        #: The longest literal that needs no invitation (RFC 7888).
        self.uninvited_bytes: float = -1
        #: The tag of the command that waits for one.
        self.waiting: bytes | None = None
        self._stretches: deque[_Stretch] = deque()

    def add(self, tags: list[bytes], commands: list[Wire], answer: str | None) -> None:
        """`answer` is the line that follows the last command, once the server invites it."""
        stretches = [each for pair in zip(tags, commands, strict=True) for each in self._encoded(*pair)]
        if answer is not None:
            stretches[-1:] = [stretches[-1]._replace(waits=True), _line(tags[-1], answer)]
        self._stretches += stretches

    def portion(self) -> bytearray:
        """What may be written next; empty if nothing may."""
        data = bytearray()
        while self._stretches and not self.waiting and len(data) < _PORTION_BYTES:
            if (block := next(self._stretches[0].blocks, None)) is not None:
                data += block
            elif (finished := self._stretches.popleft()).waits:
                self.waiting = finished.tag
        return data

    def withdraw(self) -> None:
        """The waiting command was refused before its literal, which the server would now read as commands."""
        self._stretches = deque(each for each in self._stretches if each.tag != self.waiting)
        self.waiting = None

    def _encoded(self, tag: bytes, command: Wire) -> Iterator[_Stretch]:
        lines, literals = command.lines()
        lines[0] = self._tagged(tag.decode(), lines[0])
        for line, literal in zip(lines, literals, strict=False):
            waits = len(literal) > self.uninvited_bytes
            yield _line(tag, f"{line}{{{len(literal)}{'' if waits else '+'}}}", waits=waits)
            yield _Stretch(tag, _as_announced(literal))
        yield _line(tag, lines[-1])


def _line(tag: bytes, text: str, *, waits: bool = False) -> _Stretch:
    return _Stretch(tag, iter([f"{text}\r\n".encode()]), waits)


def _as_announced(literal: bytes | Upload) -> Iterator[bytes]:
    """Bytes beyond the announced length would be read as commands, and missing ones would swallow the next."""
    left = len(literal)
    for block in blocks(literal) if isinstance(literal, bytes) else literal:
        if (left := left - len(block)) < 0:
            break
        yield block
    if left:
        raise ValueError("a literal is not as long as announced")
