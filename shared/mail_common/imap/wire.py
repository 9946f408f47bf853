"""The one encoder: whatever is passed to it as a value stays a value, and can never add a command."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, Protocol

from ..errors import invalid_argument

_QUOTABLE = re.compile(r"[ -~]{0,1000}")
_FLAG = re.compile(r'\\?[^\x00-\x20\x7f-\U0010ffff(){%*"\\\]]{1,200}')
_SECTION = re.compile(r"(\d{1,9}(\.\d{1,9})*\.?)?(HEADER|TEXT|MIME)?", re.ASCII)


class Upload(Protocol):
    """A large literal, whose blocks are asked for only as the line takes them."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[bytes]: ...


class Wire(NamedTuple):
    """A command or a piece of one: syntax as str, and literals as bytes."""

    parts: tuple[str | bytes | Upload, ...]

    @property
    def is_ascii(self) -> bool:
        return all(isinstance(part, str | bytes) and part.isascii() for part in self.parts)

    def lines(self) -> tuple[list[str], list[bytes | Upload]]:
        """The runs of syntax, and the literals between them."""
        lines, literals = [""], []
        for part in self.parts:
            if isinstance(part, str):
                lines[-1] += part
            else:
                literals.append(part)
                lines.append("")
        return lines, literals


Value = Wire | str | bytes | Upload | int


def wire(template: str, *values: Value) -> Wire:
    """`template` is our own syntax. Each `{}` in it takes a value: text as a string, bytes as a literal."""
    first, *rest = template.split("{}")
    parts: list[str | bytes | Upload] = [first]
    for value, following in zip(values, rest, strict=True):
        parts += [*_encode(value), following]
    return Wire(tuple(parts))


def join(pieces: Iterable[Wire]) -> Wire:
    """The pieces with spaces between them."""
    return Wire(tuple(part for piece in pieces for part in (" ", *piece.parts))[1:])


def any_of(criteria: list[Wire]) -> Wire:
    """A search for any of the criteria. The tree is balanced, because servers limit how deep ORs nest."""
    if len(criteria) == 1:
        return wire("({})", criteria[0])
    half = len(criteria) // 2
    return wire("OR {} {}", any_of(criteria[:half]), any_of(criteria[half:]))


def is_flag(name: str) -> bool:
    return bool(_FLAG.fullmatch(name))


def flag(name: str) -> Wire:
    if not is_flag(name):
        step = 'Use ASCII without spaces, brackets or any of % * " {.'
        raise invalid_argument("That is no valid flag or keyword.", step, flag=name)
    return Wire((name,))


def flag_list(names: Iterable[str]) -> Wire:
    return wire("({})", join(map(flag, names)))


def store_flags(uids: Wire | int, sign: Literal["+", "-", ""], names: Iterable[str]) -> Wire:
    """The command that adds these flags, removes them, or with no sign puts them in place of all others."""
    return wire("UID STORE {} " + sign + "FLAGS.SILENT {}", uids, flag_list(names))


def section(name: str) -> Wire:
    """The FETCH item for a part of a message, which never sets \\Seen. The empty name is the whole message."""
    if not _SECTION.fullmatch(name):
        raise invalid_argument("That is no part of a message.", part_id=name)
    return Wire((f"BODY.PEEK[{name}]",))


def _encode(value: Value) -> tuple[str | bytes | Upload, ...]:
    if isinstance(value, Wire):
        return value.parts
    if isinstance(value, int):
        return (str(value),)
    if not isinstance(value, str):
        return (value,)
    if _QUOTABLE.fullmatch(value):
        return ('"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"',)
    # No IMAP string can hold NUL (RFC 3501 §9).
    return (value.replace("\0", "").encode(errors="replace"),)
