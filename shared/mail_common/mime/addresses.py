"""Address lists as they are read and shown. Python's parser differs between versions and gives up on sloppy ones."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from .words import decode_words


class Mailbox(NamedTuple):
    """A display name and an address. The address is empty where the sender wrote only a name."""

    name: str
    address: str


_BARE = r'[^\s"<>(),;:\\]++'
_SIMPLE = re.compile(rf'(?:"([^"\\]*+)" *+|([^"<>(),;:\\@]*+))<({_BARE})>')
_TOKEN = re.compile(
    r"""(?P<quoted>"(?>[^"\\]|\\.)*+")(?!@)
    | (?P<comment>\((?>[^()\\]|\\.|\((?>[^()\\]|\\.)*+\))*+\))
    | (?P<angle><(?>"[^"<>]*+"|[^<>,]|,(?=@))*+>?)
    | (?P<mark>[,;:])
    | (?P<space>\s++)
    | (?P<word>(?>=\?[^?\s]*+\?[bBqQ]\?[^?]*+\?=|"(?>[^"\\]|\\.)*+"(?=@)|\[[\w:.]*+\]|\\.|[^\s"<>(),;:])++|[^>])""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(.)")
_SPECIAL = re.compile(r'["<>(),;:\\@\[\]]')
_SPACED_AT = re.compile(r" ?@ ?")
_ADDRESS = re.compile(r'(?>"(?>[^"\\]|\\.)*+"|[^\s"@])++@[^\s"]++')

_SHORT_CHARS = 200

_Token = tuple[str, str]


def format_addresses(mailboxes: Iterable[Mailbox]) -> str:
    """A readable list, quoted so that no name can pass for an address or for a second entry."""
    return ", ".join(map(_format, mailboxes))


def _format(mailbox: Mailbox) -> str:
    name, address = mailbox
    if not name or name == address:
        return address
    if not address or _SPECIAL.search(name):
        name = '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return f"{name} <{address}>" if address else name


def parse_addresses(value: str) -> list[Mailbox]:
    """The mailboxes of an unfolded header. Names are decoded after the split, so they cannot add an address."""
    return [*(_parse_short(value) if len(value) <= _SHORT_CHARS else _parse(value))]


def _parse(value: str) -> tuple[Mailbox, ...]:
    if simple := _SIMPLE.fullmatch(value):
        return (Mailbox(_name(simple[1] or simple[2] or ""), simple[3]),)
    found = tuple(_mailboxes(value))
    if len(found) == 1 and not found[0].address and "=?" in value:
        # Some programs encode the whole header, address included.
        return tuple(_mailboxes(found[0].name))
    return found


# The same few people stand in most messages.
_parse_short = lru_cache(maxsize=512)(_parse)


def _mailboxes(value: str) -> Iterator[Mailbox]:
    loose: list[Mailbox] = []
    for entry in _entries(value):
        mailbox = _mailbox(entry)
        if "@" not in mailbox.address and entry[-1][0] != "angle":
            loose.append(mailbox)
            continue
        if loose and mailbox.name and entry[-1][0] == "angle":
            # `Doe, Jane <jane@example.org>`: the comma belongs to the name.
            names = [each.name or each.address for each in loose]
            mailbox, loose = mailbox._replace(name=", ".join([*names, mailbox.name])), []
        yield from filter(any, [*loose, mailbox])
        loose = []
    yield from filter(any, loose)


def _entries(value: str) -> Iterator[list[_Token]]:
    """The tokens of each entry. An address in angle brackets ends its entry, since commas get forgotten."""
    entry: list[_Token] = []
    last_semicolon = value.rfind(";")
    closed = False
    for match in _TOKEN.finditer(value):
        kind, text = match.lastgroup or "", match[0]
        if text == ":" and match.start() < last_semicolon:
            entry = []  # The name of a group.
        elif text in ",;":
            yield from _split_bare(entry)
            entry, closed = [], False
        elif kind == "angle":
            yield [*entry, (kind, text)]
            entry, closed = [], True
        elif entry or not (kind == "space" or (closed and kind == "comment")):
            entry.append((kind, text))
    yield from _split_bare(entry)


def _split_bare(entry: list[_Token]) -> list[list[_Token]]:
    """Bare addresses with only spaces between them are an entry each."""
    words = [token for token in entry if token[0] == "word"]
    if len(words) > 1 and all(_ADDRESS.fullmatch(text) for _, text in words):
        return [[word] for word in words]
    return [entry] if entry else []


def _mailbox(entry: list[_Token]) -> Mailbox:
    if entry[-1][0] == "angle":
        return Mailbox(_phrase(entry[:-1]), _angle_address(entry[-1][1]))
    comments = _name(" ".join(_ESCAPE.sub(r"\1", text[1:-1]) for kind, text in entry if kind == "comment"))
    rest = [token for token in entry if token[0] != "comment"]
    for index in reversed(range(len(rest))):
        kind, text = rest[index]
        if kind == "word" and "=?" not in text and _ADDRESS.fullmatch(text):
            return Mailbox(_phrase(rest[:index] + rest[index + 1 :]) or comments, text.strip("'"))
    phrase = _phrase(rest)
    joined = _SPACED_AT.sub("@", phrase)
    if " " in joined or any("=?" in text or (kind == "quoted" and "@" not in text) for kind, text in rest):
        return Mailbox(phrase, "")
    return Mailbox(comments, joined)


def _angle_address(text: str) -> str:
    address = text.strip("<> \t")
    if address.startswith(("@", "mailto:")):
        address = address.partition(":")[2]  # A source route (RFC 5322 §4.4), or a pasted link.
    if '"' in address:
        return address
    return "".join(token[0] for token in _TOKEN.finditer(address) if token.lastgroup not in ("comment", "space"))


def _phrase(tokens: list[_Token]) -> str:
    return _name("".join(_ESCAPE.sub(r"\1", text[1:-1]) if kind == "quoted" else text for kind, text in tokens))


def _name(text: str) -> str:
    return " ".join(decode_words(text).split())
