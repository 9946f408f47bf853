"""A search, both as criteria for the server and as a check here, because servers round dates and ignore filters."""

import re
import unicodedata
from dataclasses import dataclass

from ..._shared.imap.replies import has_flag
from ..._shared.imap.wire import Wire, any_of, flag, join, wire
from ..._shared.mime.headers import Headers
from ..._shared.mime.words import decode_words
from ...reading.kinds import BULK_HEADERS, is_bulk
from ..messages.summaries import Summary

_TERM = re.compile(r'"([^"]+)"|(\S+)')
_ACCENTS = re.compile("[\u0300-\u036f]")
_SYSTEM_FLAGS = {"\\seen", "\\flagged", "\\answered", "\\draft"}


def terms_of(field: str, text: str | None) -> tuple[tuple[str, str], ...]:
    """Each word, or phrase in double quotes, must be found. `field` is `From`, `To`, `Subject` or `Text`."""
    words = (" ".join((phrase or word).split()) for phrase, word in _TERM.findall(text or ""))
    if field in ("From", "To"):
        words = (word.strip('<>,;"*') or word for word in words)
    return tuple((field, unicodedata.normalize("NFC", word)) for word in dict.fromkeys(words) if word)


def folded(text: str) -> str:
    """At least as lenient as any server, so that the check here drops nothing that one rightly found."""
    plain = text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return " ".join(plain.casefold().split())


@dataclass(frozen=True)
class Query:
    terms: tuple[tuple[str, str], ...] = ()
    #: Each flag or keyword, and whether it must be set.
    flags: tuple[tuple[str, bool], ...] = ()
    since: float | None = None
    before: float | None = None
    has_attachment: bool | None = None
    bulk: bool | None = None
    gmail_query: str | None = None

    @property
    def is_ascii(self) -> bool:
        return all(word.isascii() for _, word in self.terms)

    @property
    def text_words(self) -> list[str]:
        return [word for field, word in self.terms if field == "Text"]

    @property
    def headers(self) -> list[str]:
        """Those that `accepts` reads."""
        searched = [field for field, _ in self.terms if field != "Text"]
        return [*searched, *(dict(BULK_HEADERS) if self.bulk is not None else ())]

    def criteria(self, *, ascii_only: bool = False) -> Wire:
        """Finds every match, and maybe more. The times are left to `search_between`."""
        keys = [wire("UNDELETED"), *(flag_key(name, wanted) for name, wanted in self.flags)]
        if self.bulk is not None:
            any_header = any_of([wire("HEADER {} {}", name, text) for name, text in BULK_HEADERS])
            keys.append(any_header if self.bulk else wire("NOT ({})", any_header))
        if self.gmail_query:
            keys.append(wire("X-GM-RAW {}", self.gmail_query))
        keys += (wire(field.upper() + " {}", word) for field, word in self.terms if word.isascii() or not ascii_only)
        return join(keys)

    def in_time(self, received: int) -> bool:
        return (self.since is None or received >= int(self.since)) and (self.before is None or received < self.before)

    def accepts(self, summary: Summary) -> bool:
        """All but `Text` terms and `gmail_query`."""
        facts = summary.facts
        return (
            not summary.deleted
            and self.in_time(facts.received)
            and all(has_flag(summary.flags, name) == wanted for name, wanted in self.flags)
            and all(_holds(facts.headers, field, word) for field, word in self.terms if field != "Text")
            and (self.bulk is None or is_bulk(facts.headers) == self.bulk)
            and (self.has_attachment is None or facts.has_files == self.has_attachment)
        )


def flag_key(name: str, wanted: bool) -> Wire:
    negation = "" if wanted else "UN"
    if name.lower() in _SYSTEM_FLAGS:
        return wire(negation + name[1:].upper())
    return wire(negation + "KEYWORD {}", flag(name))


def _holds(headers: Headers, field: str, word: str) -> bool:
    wanted = folded(word)
    if any(wanted in folded(decode_words(value)) for value in headers.all(field)):
        return True
    return field != "Subject" and wanted in folded(headers.people(field))
