"""The kinds of value that settings take, read as people type them. No message repeats one: it may be a secret."""

import ipaddress
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from ..limits import KB
from ..mime.addresses import Mailbox, parse_addresses
from .providers import Tls

_SIZE = re.compile(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmg])(i?))?b?", re.IGNORECASE)
_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*")
# As JSON and Python write one. Brackets alone may belong to a name: [Gmail].
_QUOTED_LIST = re.compile(r"""\[\s*["'].*\]""", re.DOTALL)
_FILE_TYPE = re.compile(
    r"\*(/\*)?|(application|audio|font|image|message|model|multipart|text|video)/(\*|[\w.+-]+)|(\*?\.)?[\w.+~-]*\w"
)
_ADDRESS = re.compile(r"[^\s@<>]+@[^\s@<>]+")


def is_address(text: str) -> bool:
    return bool(_ADDRESS.fullmatch(text))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _items(value: Any, separators: str = r"[,;\s]+") -> Any:
    if not isinstance(value, str):
        return value
    inner = value[1:-1] if _QUOTED_LIST.fullmatch(value) else value
    items = [item for piece in re.split(separators, inner) if (item := piece.strip().strip("\"'"))]
    # Taken as unset, a list that was meant to narrow would allow everything.
    if not items:
        raise ValueError("holds only separators: name something, or leave it empty")
    return items


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _bytes(value: Any) -> Any:
    size = _SIZE.fullmatch(re.sub(r"[,_](?=\d{3})", "", str(value)))
    if not size:
        raise ValueError("must be a number of bytes, such as 40000 or 15 MB")
    power = " kmg".index((size[2] or " ").lower())
    return int(float(size[1]) * (1024 if size[3] else KB) ** power)


def _host(value: str) -> str:
    host = value.lower().rstrip(".").strip("[]")
    try:
        return host if _HOST.fullmatch(host) else str(ipaddress.ip_address(host))
    except ValueError:
        raise ValueError("must be a host name alone, such as mail.example.com; the port has its own setting") from None


def _tls(value: Any) -> Any:
    if _lower(value) not in get_args(Tls):
        raise ValueError("must be implicit (which mail programs call SSL or SSL/TLS), starttls or none")
    return _lower(value)


def bare_address(text: str) -> str:
    """The address in `Sam <sam@example.com>` or a mailto: link, which is what copying one gives. Other text stays."""
    address = text.removeprefix("mailto:").rpartition("<")[2].removesuffix(">")
    return address if is_address(address) else text


def _tenant(value: str) -> str:
    if not _HOST.fullmatch(value):
        raise ValueError("must be a tenant's id or domain")
    return value


def _url(value: str) -> str:
    # The parser's own errors repeat the value.
    with suppress(ValueError):
        url = urlsplit(value)
        if (
            url.hostname
            and url.port != 0
            and (url.scheme == "https" or (url.scheme == "http" and is_loopback(url.hostname)))
        ):
            return value
    raise ValueError("must be an https address, or an http one on this machine")


def _identities(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    found = parse_addresses(value.replace("\n", ",")) if "<" in value else [Mailbox("", item) for item in _items(value)]
    if not all(is_address(mailbox.address) for mailbox in found):
        raise ValueError("must hold mail addresses only")
    return found


def _identity(value: Any) -> Any:
    found = _identities(value)
    if isinstance(value, str) and len(found) != 1:
        raise ValueError("must be one mail address, with or without a name")
    return found[0] if isinstance(value, str) else value


def _file_types(entries: tuple[str, ...]) -> tuple[str, ...]:
    for number, entry in enumerate(map(str.lower, entries), 1):
        if not _FILE_TYPE.fullmatch(entry) or _is_meant_as_group(entry):
            raise ValueError(
                "must list groups (documents, images, text), endings with their dot (.zip) or MIME types (audio/*), "
                f"and entry {number} is none of these"
            )
    return entries


def _is_meant_as_group(word: str) -> bool:
    """`documnets` or `photos`. Any other word may be an ending, also one that we have never heard of."""
    from difflib import get_close_matches

    from ..mime.writing.file_types import GROUPS, UNKNOWN, content_type_of

    if not word.isalpha() or GROUPS.keys() & {word, f"{word}s"} or content_type_of(f"file.{word}") != UNKNOWN:
        return False
    return len(word) > 3 and (word.endswith("s") or bool(get_close_matches(word, GROUPS, cutoff=0.7)))


def _path(value: Any) -> Path:
    """No shell stands between a registration and us, so `~` and `$HOME` arrive as typed."""
    try:
        return Path(os.path.expandvars(value)).expanduser().absolute()
    except (RuntimeError, ValueError):
        raise ValueError("names a home folder that does not exist") from None


def _folder(path: Path) -> Path:
    if not os.path.isdir(path):  # noqa: PTH112 (pathlib raises for a long or closed path, and repeats it)
        raise ValueError("must name a folder that exists")
    return path


def _no_file(path: Path) -> Path:
    if os.path.isfile(path):  # noqa: PTH113
        raise ValueError("must name a folder, not a file")
    return path


def _file(path: Path) -> Path:
    if not os.path.isfile(path):  # noqa: PTH113
        raise ValueError("must name a file that exists")
    return path


Lowered = BeforeValidator(_lower)
Items = Annotated[tuple[str, ...], BeforeValidator(_items)]
#: For names that may hold spaces.
CommaItems = Annotated[tuple[str, ...], BeforeValidator(lambda value: _items(value, r"[,\r\n]+"))]
FileTypes = Annotated[Items, AfterValidator(_file_types)]
Size = Annotated[int, BeforeValidator(_bytes)]
Host = Annotated[str, AfterValidator(_host)]
TlsMode = Annotated[Tls, BeforeValidator(_tls)]
Login = Annotated[str, AfterValidator(bare_address)]
Tenant = Annotated[str, AfterValidator(_tenant)]
Url = Annotated[str, AfterValidator(_url)]
Port = Annotated[int, Field(ge=1, le=65535)]
Identity = Annotated[Mailbox, BeforeValidator(_identity)]
Identities = Annotated[tuple[Mailbox, ...], BeforeValidator(_identities)]
AnyPath = Annotated[Path, BeforeValidator(_path)]
AnyFolder = Annotated[AnyPath, AfterValidator(_no_file)]
ExistingFolder = Annotated[AnyPath, AfterValidator(_folder)]
ExistingFile = Annotated[AnyPath, AfterValidator(_file)]
