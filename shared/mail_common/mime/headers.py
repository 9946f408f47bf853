"""A header block, read on demand: only the fields asked for are found and decoded, and nothing here raises."""

import re
from datetime import UTC, datetime, timedelta, timezone
from email.utils import parsedate_tz
from functools import lru_cache
from itertools import chain

from ..limits import HEADER_BYTES
from .addresses import Mailbox, format_addresses, parse_addresses
from .charset import to_text
from .words import decode_words

__all__ = ["BLANK_LINE", "Headers", "Mailbox", "format_addresses"]

BLANK_LINE = re.compile(rb"\n\r?\n")
_MESSAGE_ID = re.compile(r"<([^<>]*+)>|\([^()]*+\)|([^\s<>(),]++)")
_ZONE_NAME = re.compile(r"([:.]\d\d?+(?: \d{2,4})?) ?(?:(?:GMT|UTC?) ?([+-])(\d\d?):?(\d\d)?|([A-Z]{3,4}))\b")
# Names that Python does not know and that mean one thing only.
_ZONES = {"CET": 1, "MET": 1, "BST": 1, "CEST": 2, "MEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9}


class Headers:
    """The fields of a header block, or of the block that opens a message. Names ignore case."""

    __slots__ = ("_lowered", "_mailboxes", "_people", "_texts", "block")

    def __init__(self, raw: bytes) -> None:
        if raw.startswith((b"\n", b"\r\n")):
            raw = b""
        blank = BLANK_LINE.search(raw, 0, HEADER_BYTES)
        #: The block as written, without the blank line that ends it.
        self.block: bytes = raw[: blank.start() + 1 if blank else HEADER_BYTES].removeprefix(b"\xef\xbb\xbf")
        self._lowered = b"\n" + self.block.lower()
        # A message's subject and people are shown, and also checked.
        self._mailboxes: dict[str, list[Mailbox]] = {}
        self._people: dict[str, str] = {}
        self._texts: dict[str, str] = {}

    def __contains__(self, name: str) -> bool:
        return _field(name).search(self._lowered) is not None

    def raw(self, name: str) -> str:
        """The first value, unfolded, with encoded words left alone; empty if there is none."""
        match = _field(name).search(self._lowered)
        return self._value(match) if match else ""

    def text(self, name: str) -> str:
        """The first value as a person reads it."""
        if name not in self._texts:
            self._texts[name] = decode_words(self.raw(name)).strip()
        return self._texts[name]

    def all(self, name: str) -> list[str]:
        """Every value, as `raw` gives it, top first."""
        return [*map(self._value, _field(name).finditer(self._lowered))]

    def addresses(self, name: str) -> list[Mailbox]:
        """The mailboxes of every such field, with groups flattened."""
        if name not in self._mailboxes:
            self._mailboxes[name] = [*chain.from_iterable(map(parse_addresses, self.all(name)))]
        return self._mailboxes[name].copy()

    def people(self, name: str) -> str:
        """The same as a readable list."""
        if name not in self._people:
            self._people[name] = format_addresses(self.addresses(name))
        return self._people[name]

    def message_ids(self, name: str) -> list[str]:
        """The identifiers in the first such field, each in angle brackets."""
        # Not through `text`, which would keep a second copy of each long References in a thread.
        if not (found := _MESSAGE_ID.findall(decode_words(self.raw(name)))):
            return []
        # A bare word is prose ("Your message of Monday"), unless it is all there is or looks like an identifier.
        bracketed = any(inner for inner, _ in found)
        in_prose = bracketed and name.lower() != "references"
        ids = (inner or (bare if len(found) == 1 or ("@" in bare and not in_prose) else "") for inner, bare in found)
        return [f"<{joined}>" for each in ids if (joined := "".join(each.split()))]

    def date(self, name: str = "date") -> datetime | None:
        """The time with its offset (UTC where none is given), or None if it is no real time."""
        try:
            moment = _parse_date(self.raw(name))
            moment.astimezone(UTC)  # Overflows at the ends of the calendar, as callers' comparisons would.
        except (ValueError, OverflowError, IndexError, UnboundLocalError):
            return None
        return moment

    def _value(self, match: re.Match[bytes]) -> str:
        start, end = match.span(1)
        value = self.block[start - 1 : end - 1].translate(None, b"\r\n\0")
        return to_text(value.strip()).replace("\t", " ")


@lru_cache(maxsize=256)
def _field(name: str) -> re.Pattern[bytes]:
    return re.compile(rb"\n%b[ \t]*+:(.*+(?>\n[ \t].*+)*+)" % re.escape(name.lower().encode(errors="replace")))


def _parse_date(value: str) -> datetime:
    if value[4:5] == "-" and value[:4].isdigit():
        moment = datetime.fromisoformat(value)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    fields = parsedate_tz(_ZONE_NAME.sub(_zone_offset, value[:200], count=1))
    if fields is None:
        raise ValueError("not a date")
    year, month, day, hour, minute, second = fields[:6]
    year += 1900 if year < 1000 else 0  # RFC 5322 §4.3
    return datetime(year, month, day, hour, minute, min(second, 59), tzinfo=_zone(fields[9] or 0))


def _zone_offset(match: re.Match[str]) -> str:
    time, sign, hours, minutes, name = match.groups()
    if sign:
        return f"{time} {sign}{hours:0>2}{minutes or '00'}"
    return f"{time} +{_ZONES[name]:02}00" if name in _ZONES else match[0]


@lru_cache(maxsize=64)
def _zone(seconds: int) -> timezone:
    return timezone(timedelta(seconds=seconds))
