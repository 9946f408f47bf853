"""Outgoing addresses, read strictly: what is checked here is exactly what goes in the envelope."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ...errors import MailError, invalid_argument
from ...limits import ADDRESS_BYTES, NAME_BYTES
from ..headers import Headers
from .fields import ENCODED_WORD, NOT_ONE_LINE, Field, encode_name, field, one_line, quote_name

# No quoting, and neither % nor !: relays read those as a route to another host.
_LOCAL_ASCII = re.compile(r"[\w#$&'*+/=?^`{|}~-]+(?:\.[\w#$&'*+/=?^`{|}~-]+)*", re.ASCII)
_LABEL = re.compile(r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?")
_QUOTED = r'"(?>[^"\\]|\\.)*+"'
_NAME_FIRST = re.compile(rf'((?>{_QUOTED}|[^"<>])*+)<([^<>]*)>\s*(?:\([^()<>@]*\))?')
_NAME_LAST = re.compile(r"([^\s()<>]+)\s*\(([^()<>]*)\)")
_WORD_BREAK = re.compile(r"""[\s()<>\[\],;:"]+""")
_LIST_TOKEN = re.compile(rf'{_QUOTED}|<[^<>]*+>|\((?>[^()\\]|\\.)*+\)|[^"<(,;:]+|(?P<open>["<(])|.', re.DOTALL)


@dataclass(frozen=True)
class Address:
    """One checked mailbox. `wire` is the bare address with its domain in ASCII, as RCPT TO takes it."""

    name: str
    wire: str

    @property
    def key(self) -> str:
        """Equal for two spellings of one address."""
        return self.wire.lower()

    @property
    def domain(self) -> str:
        return self.wire.rpartition("@")[2]

    @property
    def needs_smtputf8(self) -> bool:
        return not self.wire.isascii()

    @property
    def header(self) -> str:
        return f"{encode_name(self.name)} <{self.wire}>" if self.name else self.wire

    def __str__(self) -> str:
        """The readable form, which `parse_address` takes back."""
        return f"{quote_name(self.name)} <{self.wire}>" if self.name else self.wire


@dataclass(frozen=True)
class Recipients:
    """To, Cc and Bcc. An address stands once, in the first of them that names it."""

    to: tuple[Address, ...] = ()
    cc: tuple[Address, ...] = ()
    bcc: tuple[Address, ...] = ()

    def __post_init__(self) -> None:
        seen: set[str] = set()
        for name in ("to", "cc", "bcc"):
            object.__setattr__(self, name, tuple(_unseen(getattr(self, name), seen)))

    @property
    def all(self) -> tuple[Address, ...]:
        return self.to + self.cc + self.bcc


def _unseen(addresses: Iterable[Address], seen: set[str]) -> Iterator[Address]:
    for address in addresses:
        if address.key not in seen:
            seen.add(address.key)
            yield address


def address_field(name: str, addresses: Sequence[Address]) -> Field | None:
    return field(name, [address.header for address in addresses], ",") if addresses else None


def ascii_domain(text: str) -> str | None:
    """A mail domain in lower-case ASCII, or None if the text is not one."""
    if not text.isascii():
        import idna

        try:
            text = idna.encode(text, uts46=True).decode()
        except UnicodeError:
            return None
    labels = text.lower().split(".")
    named = (len(labels) > 1 or labels == ["localhost"]) and not labels[-1].isdigit()
    return text.lower() if named and all(_LABEL.fullmatch(label) for label in labels) else None


def _wire(text: str) -> str | None:
    local, _, host = unicodedata.normalize("NFC", text.strip()).rpartition("@")
    local = local[7:] if local[:7].lower() == "mailto:" else local
    as_ascii = "".join("a" if not c.isascii() and unicodedata.category(c)[0] in "LMN" else c for c in local)
    if not _LOCAL_ASCII.fullmatch(as_ascii) or "=?" in local or not (domain := ascii_domain(host)):
        return None
    wire = f"{local}@{domain}"
    return wire if len(wire.encode()) <= ADDRESS_BYTES else None


def _name_fault(name: str, wire: str) -> str | None:
    if NOT_ONE_LINE.search(name) or ENCODED_WORD.search(name):
        return "has a control character or an encoded word in its name"
    if len(name.encode()) > NAME_BYTES:
        return f"has a name of more than {NAME_BYTES} bytes"
    for word in _WORD_BREAK.split(unicodedata.normalize("NFKC", name)):
        local, _, host = word.strip("'").rpartition("@")
        if local and "." in host and (_wire(f"{local}@{host}") or "").lower() != wire.lower():
            return "names one address and goes to another"
    return None


def _split(text: str) -> tuple[str, str]:
    """The display name, unquoted, and the address."""
    if found := _NAME_FIRST.fullmatch(text):
        name = found[1].strip()
        return re.sub(r"\\(.)", r"\1", name[1:-1]) if re.fullmatch(_QUOTED, name) else name, found[2]
    if found := _NAME_LAST.fullmatch(text):
        return found[2], found[1]
    return "", text


def parse_address(text: str, field: str = "to") -> Address:
    """Exactly one address, with or without a display name. `field` is the argument's name, for the error."""
    return _parse(text, field, encoded=False)


def _parse(text: str, field: str, *, encoded: bool) -> Address:
    typed = text.strip().rstrip(",; ").replace("\t", " ")
    fault: str | None = "is not exactly one valid address"
    if len(typed) <= 4 * (ADDRESS_BYTES + NAME_BYTES) and not NOT_ONE_LINE.search(typed):
        name, bare = _split(typed)
        if encoded and "=?" in name:
            name = one_line(Headers(f"Subject: {name}\r\n\r\n".encode()).text("Subject"))
        name = " ".join(name.split())
        if (wire := _wire(bare)) and not (fault := _name_fault(name, wire)):
            return Address(name, wire)
    next_step = "Give one address for each entry, as jane@example.org or Jane Doe <jane@example.org>."
    if encoded:
        by_tool = "" if field == "reply_to" else f", or set `{field}` with update_draft"
        next_step = f"Correct the draft in a mail program{by_tool}."
    raise invalid_argument(f"An entry of `{field}` {fault}.", next_step, entry=text[:300])


def parse_addresses(texts: Iterable[str] | None, field: str) -> tuple[Address, ...]:
    """Blank entries name nobody and are passed over."""
    return tuple(parse_address(text, field) for text in texts or () if text.strip())


def parse_recipients(
    to: Iterable[str] | None, cc: Iterable[str] | None = None, bcc: Iterable[str] | None = None
) -> Recipients:
    return Recipients(parse_addresses(to, "to"), parse_addresses(cc, "cc"), parse_addresses(bcc, "bcc"))


def salvage_address(name: str, address: str) -> Address | None:
    """An address from received mail, without its name if that is unfit; None if nothing can be sent to it."""
    wire = _wire(address) if len(address) <= 4 * ADDRESS_BYTES else None
    if wire is None:
        return None
    name = one_line(name)
    return Address("" if _name_fault(name, wire) else name, wire)


def salvage_addresses(mailboxes: Iterable[tuple[str, str]]) -> tuple[Address, ...]:
    """Those that mail can be sent to."""
    return tuple(address for mailbox in mailboxes if (address := salvage_address(*mailbox)))


def parse_header_addresses(values: Iterable[str], field: str) -> tuple[Address, ...]:
    """Everyone that a stored draft's headers of one name list, groups included. One unclear entry refuses them all."""
    return tuple(_parse(entry, field, encoded=True) for value in values for entry in _entries(value) if entry.strip())


def _entries(value: str) -> Iterator[str]:
    entry: list[str] = []
    for token in _LIST_TOKEN.finditer(value):
        if token["open"]:  # Never closed, so programs disagree on where the entries end.
            yield value
            return
        if token[0] in (",", ";"):
            yield "".join(entry)
            entry = []
        elif token[0] == ":" and "@" not in "".join(entry[-50:]) and len(entry) <= 50:
            entry = []  # The name of a group.
        else:
            entry.append(token[0])
    yield "".join(entry)


def choose_identity(wanted: str | Address | None, identities: Sequence[Address]) -> Address:
    """The identity that `from` names, or the first. A given display name counts only where none is configured."""
    if not identities:
        raise MailError("not_configured", "The account has no sender address.", "Set the server's FROM variable.")
    if wanted is None or (isinstance(wanted, str) and not wanted.strip()):
        return identities[0]
    address = parse_address(wanted, "from") if isinstance(wanted, str) else wanted
    matches = [identity for identity in identities if identity.key == address.key]
    if matches:
        chosen = next((identity for identity in matches if identity.name == address.name), matches[0])
        return replace(chosen, name=chosen.name or address.name)
    raise MailError(
        "sender_not_allowed",
        "This account cannot send as that address.",
        "Set `from` to one of its identities, or have the owner add the address to the server's ALIASES variable.",
        details={"from": address.wire, "identities": ", ".join(identity.wire for identity in identities)},
    )
