"""Where to connect and as whom, worked out from the settings and the provider table."""

from dataclasses import dataclass

from ..errors import MailError
from .credentials import Credentials
from .providers import Address, Provider, Service, Tls, provider_of_host, provider_of_user
from .settings import Settings, SettingsError
from .values import is_loopback

TLS_BY_PORT: dict[int, Tls] = {993: "implicit", 465: "implicit", 143: "starttls", 587: "starttls", 25: "starttls"}
_USUAL_TLS: dict[Service, Tls] = {"imap": "implicit", "smtp": "starttls"}
_USUAL_PORTS = {"imap": (993, 143, 143), "smtp": (465, 587, 25)}


@dataclass(frozen=True)
class Endpoint:
    service: Service
    #: Errors name the variable to mend, never its value: `IMAP_`, `SMTP_` or `SMTP_IMAP_`.
    prefix: str
    host: str
    port: int
    tls: Tls
    user: str
    credentials: Credentials
    provider: Provider | None
    settings: Settings

    @property
    def account(self) -> str:
        """What the state file and the keyring key this account's records by."""
        return _account(self.user, self.host)

    @property
    def is_bridge(self) -> bool:
        """Whether the provider is reached through a program of its own on this machine."""
        return self.provider is not None and is_loopback(self.provider.imap.host)


def locate(
    settings: Settings,
    service: Service,
    prefix: str,
    *,
    host: str | None,
    port: int | None,
    tls: Tls | None,
    user: str | None,
    credentials: Credentials,
) -> Endpoint | None:
    """None where no host is set or known."""
    provider = _provider(host, user or "")
    known = provider.address(service) if provider else None
    if not (host := host or (known and known.host) or ""):
        return None
    address = _address(service, host, port, tls, known if known and known.host == host else None)
    if address.tls == "none" and not is_loopback(host):
        raise SettingsError(f"{prefix}TLS can be none only where {prefix}HOST is this machine.")
    user = user or ""
    if provider and provider.imap_user_is_local_part and service == "imap" and provider_of_user(user):
        user = user.partition("@")[0]
    # A link to another service falls back on the server's own secret.
    own = own_endpoint(settings) if service != settings.service else None
    credentials = credentials.of(provider, _account(user, host), *([own.account] if own else []))
    return Endpoint(service, prefix, *address, user, credentials, provider, settings)


def own_endpoint(settings: Settings) -> Endpoint | None:
    """The endpoint that a server's own `HOST`, `USER` and so on name."""
    return locate(
        settings,
        settings.service,
        settings.variable(""),
        host=settings.host,
        port=settings.port,
        tls=settings.tls,
        user=settings.user,
        credentials=Credentials(settings),
    )


def not_configured(settings: Settings) -> MailError:
    prefix = settings.variable("")
    if settings.host and not settings.user:
        return MailError("not_configured", f"{prefix}USER is not set.", "Set it to the login, usually the address.")
    if settings.user:
        cause = f"{prefix}USER belongs to no known provider, and {prefix}HOST is not set."
        return MailError("not_configured", cause, f"Set {prefix}HOST in this server's registration.")
    step = (
        f"Run `{settings.program} setup` in a terminal. "
        f"Or set {prefix}USER, {prefix}PASSWORD and, for a provider that is not known, {prefix}HOST."
    )
    return MailError("not_configured", "No account is set.", step)


def _account(user: str, host: str) -> str:
    return f"{user.lower()} {host}"


def _provider(host: str | None, user: str) -> Provider | None:
    # A host on this machine is a bridge or a proxy to the user's provider; any other host speaks for itself.
    if host is None or is_loopback(host):
        return provider_of_user(user)
    by_user = provider_of_user(user)
    return by_user if by_user and by_user.serves(host) else provider_of_host(host)


def _address(service: Service, host: str, port: int | None, tls: Tls | None, known: Address | None) -> Address:
    if known and port in (None, known.port) and tls in (None, known.tls):
        return known
    tls = tls or TLS_BY_PORT.get(port or 0) or (known.tls if known else _USUAL_TLS[service])
    return Address(host, port or _USUAL_PORTS[service][("implicit", "starttls", "none").index(tls)], tls)
