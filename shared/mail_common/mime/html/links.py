"""Addresses in mail: where one really leads, and how much of it is worth showing."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote, unquote, urljoin

from ...guard.cleaning import clean
from ...limits import LINK_CHARS

_TRACKER_CHARS = 70
_SIGN_IN_CHARS = 2500

_BLANKS = "".join(map(chr, range(33)))
# http(s)://, ftp:// or www. at a word's start. Taking the first letter apart lets the search skip to it.
URL = re.compile(r"""[hHfFwW](?<!\w.)(?i:(?<=h)ttps?://|(?<=f)tp://|(?<=w)(?<![@./-].)ww\.)[^\s<>"]++""")
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*+):", re.I | re.A)
# Browsers take backslashes for slashes, and any number of them after a web scheme.
_WEB = re.compile(r"(?:(https?|ftp):[/\\]*+|[/\\]{2,}+)([^/\\?#]*+)(.*)", re.I | re.S)
_LABELS = r"(?>[\w-]++\.(?=\w))++"
_ENDINGS = "com|org|net|edu|gov|info|example"
# A name that is all of a label may have other endings, but not those that files have too.
_FIRST_DOMAIN = re.compile(
    rf"{_LABELS}(?:{_ENDINGS}|app|bank|biz|cloud|dev|online|shop|site|store|xyz|(?!md|py|js|ts|sh|rs|gz)[^\W\d_]{{2}})"
    r"(?=[/:?]|[.!]?$)",
    re.I,
)
_ANY_DOMAIN = re.compile(rf"(?<![\w@./-]){_LABELS}(?:{_ENDINGS})(?![\w@-]|\.\w)")
_CAMPAIGN = re.compile(r"utm_\w+|mc_[ce]id|_hs\w+|mkt_tok|fbclid|gclid|msclkid|vero_\w+|trk\w*|__s|ck_subscriber_id")
_REDIRECTOR = re.compile(
    r"^(?:click|clk|track|trk|links?|url\d|e?mail|em|ablink|[celrt])\w{0,6}\.[^/.]+\.|list-manage|safelinks|awstrack"
    r"|/(?:track\w*|click\w*|redir\w*|cl0|ls|wf|[cr])[/?.]",
    re.I,
)
_BREAKS_LINK = re.compile(r"[\s()<>]")
_PORT = re.compile(r":\d*$")
_OPAQUE = re.compile(r"[\w%=+~.]{24}")
_ACTION_LABEL = re.compile(
    r"\b(?:sign|log)[ -]?(?:in|on)\b|verif|confirm|activat|reset|password|magic|accept|invit|\bjoin\b|authori|approve"
    r"|anmeld|einlogg|bestätig|passwort|aktivier|connect|connex|vérif|mot de passe|sesi[oó]n|contraseña|senha|entrar"
    r"|acced|conferm|inloggen|войти|подтверд|пароль|登录|验证|确认|ログイン|認証|確認",
    re.I,
)
_ACTION_ADDRESS = re.compile(
    r"(?<![a-z0-9])(?:sign[_-]?in|log[_-]?in|verif[a-z]+|confirm[a-z]*|activat[a-z]+|reset|magic|o?auth|sso|otp"
    r"|token|oobcode|invit[a-z]+|join)(?![a-z0-9])",
    re.I,
)


def normalise(address: str) -> str:
    """An attribute's address as a browser reads it."""
    return address.strip(_BLANKS).replace("\t", "").replace("\n", "").replace("\r", "")


def scheme_of(address: str) -> str:
    scheme = _SCHEME.match(normalise(address))
    return scheme[1].lower() if scheme else ""


def host_of(address: str) -> str:
    """The host that a web address leads to, in ASCII so that look-alike letters show. Empty for other addresses."""
    web = _WEB.match(normalise(address))
    return _ascii_host(web[2].rpartition("@")[2][:300]) if web else ""


@lru_cache(maxsize=256)
def _ascii_host(host_and_port: str) -> str:
    host = unquote(_PORT.sub("", host_and_port)).lower().rstrip(".")
    if not host.isascii():
        with suppress(UnicodeError):
            host = host.encode("idna").decode()
    return quote(host, safe=":[]{}", errors="replace")


def resolved(address: str, base: str) -> str:
    """Where a link leads in a page that has a `base` element."""
    address = normalise(address)
    if scheme_of(address) or host_of(address) or address.startswith("#"):
        return address
    try:
        return urljoin(normalise(base), address)
    except ValueError:
        return f"https://{host_of(base)}/"


def hosts_in(text: str) -> list[str]:
    """The hosts of the addresses that a mail program would make clickable in plain text."""
    addresses = (
        re.split(r"[)\]'*|，。）]", url)[0] if "@" not in url and "//[" not in url else url for url in URL.findall(text)
    )
    hosts = (host_of(("//" if url[:4].lower() == "www." else "") + url.rstrip(".,;:!?)")) for url in addresses)
    return [host for host in hosts if host]


def same_site(one: str, other: str) -> bool:
    one, other = one.removeprefix("www."), other.removeprefix("www.")
    return one == other or one.endswith(f".{other}") or other.endswith(f".{one}")


def markdown_link(label: str, address: str, above: Sequence[str] = (), *, full: bool) -> str:
    """A link as Markdown, or just its label where the target is of no use. `above` has a label's earlier lines."""
    address = normalise(address)
    if scheme_of(address) in ("mailto", "tel", "sms"):
        target = address if full else address.partition("?")[0]
        said = re.sub(r"[\s().-]", "", label).lower() == re.sub(r"[\s().-]", "", target.partition(":")[2]).lower()
        return label if said or target.endswith(":") else _link(label, target[: None if full else LINK_CHARS])
    host = host_of(address)
    if not host:
        return _link(label, address) if full and scheme_of(address) not in ("", "javascript", "data") else label
    # To a browser it is a slash; to Markdown, an escape that could turn the host into a user name.
    path, mark, query = address.partition("?")
    address = path.replace("\\", "/") + mark + query
    if (above or "." in label) and any(_names_another(text, host) for text in (label, *above)):
        return f"{_link(label, address if full else _shorten(address, host, label))} (goes to {host})"
    if address.rstrip("/") in (label.rstrip("/"), f"http://{label}", f"https://{label}") and label.isascii():
        return label if "@" not in label.partition("?")[0] else f"{label} (goes to {host})"
    return _link(label, address if full else _shorten(address, host, label))


def _names_another(label: str, host: str) -> bool:
    label = clean(label)
    start = label[:300]
    names = [first[0]] if (first := _FIRST_DOMAIN.match(start)) else _ANY_DOMAIN.findall(start)
    return any(not same_site(named, host) for named in hosts_in(label) or [host_of(f"//{name}") for name in names])


def _link(label: str, target: str) -> str:
    target = _BREAKS_LINK.sub(lambda found: quote(found[0]), target)
    if "[" in label or "]" in label:
        label = re.sub(r"^\[([^\[\]]*)\]$", r"\1", label).replace("[", "(").replace("]", ")")
    return f"[{label}]({target})" if label else f"<{target}>"


def _shorten(address: str, host: str, label: str) -> str:
    web = _WEB.match(address)
    assert web  # It has a host.
    port = _PORT.search(web[2][-6:])
    site = f"{(web[1] or 'https').lower()}://{host}{port[0] if port else ''}"
    rest = _without_campaign(web[3]) if "?" in web[3] else web[3]
    length = len(site) + len(rest)
    if length <= _TRACKER_CHARS:
        return site + rest
    if length <= _SIGN_IN_CHARS and (_ACTION_LABEL.search(label) or _ACTION_ADDRESS.search(host + rest)):
        return site + web[3]  # A signature may cover every parameter.
    if length > LINK_CHARS or (_REDIRECTOR.search(host + rest) and _OPAQUE.search(rest)):
        return f"{site}/…"
    return site + rest


def _without_campaign(rest: str) -> str:
    rest, mark, fragment = rest.partition("#")
    path, _, query = rest.partition("?")
    query = "&".join(pair for pair in query.split("&") if not _CAMPAIGN.fullmatch(pair.partition("=")[0]))
    return path + ("?" if query else "") + query + mark + fragment
