"""What can be said of who sent a message: the receiving server's verdicts, and signs of a disguise."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from .._shared.guard.results import Data
from .._shared.limits import CHECKED_ADDRESSES
from .._shared.mime.headers import Headers, Mailbox
from .domains import imitates, is_disguised, readable, same_owner
from .kinds import is_bulk

#: As a trusted id, this stands for a header that names no server, which is how Microsoft writes it.
NO_AUTHSERV_ID = "none"

# Fastmail and iCloud spread their results over several headers, and the first holds none of the three.
_SPLITS_RESULTS = (".messagingengine.com", ".icloud.com")
_RECEIVED = re.compile(rb"^(?=Received:)", re.IGNORECASE | re.MULTILINE)
_TOKEN = re.compile(r'\\.|[()";]|[^\\()";]++', re.DOTALL)
_VERDICT = re.compile(
    r"(spf|dkim|dmarc) ?(?:/ ?\d+ ?)?= ?"
    r"(pass|fail|softfail|neutral|none|policy|temperror|permerror|bestguesspass)(?!\S)"
)
_SIGNER = re.compile(r" header\.[di] ?= ?(?:[^\s@]*+@)?([\w.-]++)")
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)*\.[^\W\d]{2,}")
_ON_BEHALF = re.compile(r"\b(?:via|on behalf of)\b", re.IGNORECASE)
_LIST_HEADERS = ("List-Post", "Mailing-List", "X-Mailing-List", "X-BeenThere")


class Sender(Data):
    """`signed_by` is the domain of a good DKIM signature where that is not the sender's, and so proves little."""

    spf: str | None = None
    dkim: str | None = None
    dmarc: str | None = None
    signed_by: str | None = None
    warnings: list[str] | None = None


def check_sender(headers: Headers, trusted_authserv_ids: Sequence[str], own_domains: Sequence[str]) -> Sender | None:
    """None if there is nothing to say. A trusted id is a host name, `*.` and a domain, or `NO_AUTHSERV_ID`."""
    authors = headers.addresses("From")[:CHECKED_ADDRESSES]
    domain = _domain(authors[0].address) if authors else ""
    fields = _verdicts(clauses, domain) if (clauses := _trusted_clauses(headers, trusted_authserv_ids)) else {}
    own = tuple(readable(each.rpartition("@")[2]) for each in own_domains)
    warnings = list(_warnings(headers, authors, own))
    return Sender(**fields, warnings=warnings or None) if fields or warnings else None


def _trusted_clauses(headers: Headers, trusted: Sequence[str]) -> list[str]:
    """Servers add their header on top, so any further one in the same name may be the sender's (RFC 8601 §5)."""
    ids = [each.strip().lower().rstrip(".") for each in trusted if each.strip()]
    for position, (name, clauses) in enumerate(_results(headers) if ids else []):
        if name is None:
            # Without a name, only its place at the very top says whose it is.
            if NO_AUTHSERV_ID in ids and position == 0:
                return clauses
        elif _is_trusted(name, ids):
            return (name.endswith(_SPLITS_RESULTS) and _split_results(headers, ids)) or clauses
    return []


def _is_trusted(name: str | None, ids: list[str]) -> bool:
    if name is None or name == NO_AUTHSERV_ID:
        return False
    return any(name.endswith(each[1:]) if each.startswith("*.") else name == each for each in ids)


def _split_results(headers: Headers, ids: list[str]) -> list[str]:
    """The clauses of all the headers that the server put above its own Received line, where no sender can write."""
    for hop in _RECEIVED.split(headers.block)[:-1]:
        if own := [clauses for name, clauses in _results(Headers(hop)) if _is_trusted(name, ids)]:
            return [clause for clauses in own for clause in clauses]
    return []


def _results(headers: Headers) -> Iterator[tuple[str | None, list[str]]]:
    """Each header's server, if it names one, and its clauses."""
    for value in headers.all("Authentication-Results"):
        first, *rest = _clauses(value.lower())
        yield (None, [first, *rest]) if "=" in first else (first.partition(" ")[0].rstrip("."), rest)


def _clauses(value: str) -> list[str]:
    """Split at semicolons, without comments and quoted text: servers copy the sender's words into both."""
    clauses: list[list[str]] = [[]]
    depth, quoted = 0, False
    for token in _TOKEN.findall(value):
        if token == '"' and not depth:
            quoted = not quoted
        elif quoted:
            clauses[-1].append(token if len(clauses) == 1 and "=" not in token else "_")  # The id may be quoted.
        elif token in "()":
            depth = depth + 1 if token == "(" else max(depth - 1, 0)
            clauses[-1].append(" ")
        elif token == ";" and not depth:
            clauses.append([])
        elif not depth:
            clauses[-1].append(token)
    return [" ".join("".join(clause).split()) for clause in clauses]


def _verdicts(clauses: list[str], domain: str) -> dict[str, str]:
    found = [(match[1], match[2], clause) for clause in clauses if (match := _VERDICT.match(clause))]
    fields: dict[str, str] = {}
    # A verdict on the envelope sender counts before one on the greeting; of two others, the worse.
    for method, result, _ in sorted(found, key=lambda each: (_is_on_greeting(each[2]), each[1] == "pass")):
        fields.setdefault(method, result)
    # One good signature is enough: mailing lists break the author's and add their own.
    good = [_SIGNER.search(clause) for method, result, clause in found if (method, result) == ("dkim", "pass")]
    if good:
        fields["dkim"] = "pass"
    signers = [readable(signer[1]) for signer in good if signer]
    if signers and fields.get("dmarc") != "pass" and not any(same_owner(each, domain) for each in signers):
        fields["signed_by"] = signers[0]
    return fields


def _is_on_greeting(clause: str) -> bool:
    return "smtp.helo" in clause and "smtp.mailfrom" not in clause


def _warnings(headers: Headers, authors: list[Mailbox], own: tuple[str, ...]) -> Iterator[str]:
    addresses = {author.address.lower() for author in authors if "@" in author.address}
    replies = [
        each.address.lower() for each in headers.addresses("Reply-To")[:CHECKED_ADDRESSES] if "@" in each.address
    ]
    if len(addresses) > 1:
        yield "From holds several addresses."
    if any(_names_another(author, headers) for author in authors):
        yield "The display name holds an address that is not the sender's."
    yield from _look_alikes("sender's", addresses, own)
    if replies:
        yield from _look_alikes("Reply-To", set(replies) - addresses, own)
        if addresses and _replies_go_elsewhere(headers, addresses, replies, own):
            yield "Reply-To is at another domain than the sender."


def _look_alikes(field: str, addresses: set[str], own: tuple[str, ...]) -> Iterator[str]:
    domains = set(map(_domain, addresses))
    if any(map(is_disguised, domains)):
        yield f"The {field} domain uses look-alike letters of another script."
    elif any(imitates(domain, own) for domain in domains):
        yield f"The {field} domain is a look-alike of this account's or of a well-known one."


def _names_another(author: Mailbox, headers: Headers) -> bool:
    name = unicodedata.normalize("NFKC", author.name[:1000]).lower()
    if "@" not in name:
        return False
    name = "".join(char for char in name if unicodedata.category(char) != "Cf")
    # Lists put the author into the name when they send as themselves.
    if not author.address or (_ON_BEHALF.search(name) and is_bulk(headers)):
        return False
    local = _local(author.address)
    return any(
        _local(shown) != local or not same_owner(_domain(shown), _domain(author.address))
        for shown in _ADDRESS.findall(name)
    )


def _replies_go_elsewhere(headers: Headers, authors: set[str], replies: list[str], own: tuple[str, ...]) -> bool:
    domains = set(map(_domain, authors))
    elsewhere = {reply for reply in replies if not any(same_owner(_domain(reply), domain) for domain in domains)}
    if not elsewhere:
        return False
    # A reply to somebody who has the message anyway, such as its list, tells nobody anything.
    elsewhere -= {each.address.lower() for name in ("To", "Cc") for each in headers.addresses(name)}
    elsewhere -= {found.lower() for name in _LIST_HEADERS for found in _ADDRESS.findall(headers.raw(name)[:1000])}
    # Lists and newsletters do this all the time. Anybody can add their headers, so they do not excuse our own domain.
    return bool(elsewhere) and (not is_bulk(headers) or not domains.isdisjoint(own))


def _domain(address: str) -> str:
    return readable(address.rpartition("@")[2]) if "@" in address else ""


def _local(address: str) -> str:
    return address.rpartition("@")[0].partition("+")[0].lower()
