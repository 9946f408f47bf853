"""The steps of `setup` that find a server and make sure of its TLS, before any secret is asked for."""

import asyncio
import re
from collections.abc import Callable

from ..account.diagnosis import BRIDGE_CERTIFICATE, BadCertificate, UnknownAuthority
from ..account.endpoint import TLS_BY_PORT, Endpoint, own_endpoint
from ..account.providers import Address
from ..account.settings import SettingsError
from ..account.values import is_loopback
from ..errors import MailError
from .dialogue import Dialogue
from .discovery import Found, discover
from .guide import Flags, Probe
from .plan import Plan
from .report import explained

_SERVER = re.compile(r"(?:(?:imap|smtp)s?://)?(\[.*\]|[^:]*|.*:.*:.*)(?::(\d+))?/?", re.IGNORECASE)


def split_server(text: str) -> tuple[str, str | None]:
    """`host` or `host:port`. What is neither is left for the settings to refuse."""
    match = _SERVER.fullmatch(text.strip())
    return (match[1].rstrip("/"), match[2]) if match and match[1] else (text, None)


def shown(server: Address | Endpoint) -> str:
    tls = {"implicit": "TLS", "starttls": "STARTTLS", "none": "no TLS"}[server.tls]
    return f"{server.host}, port {server.port}, {tls}"


def find_server(plan: Plan, dialogue: Dialogue, reach: Probe, address: str, flags: Flags) -> None:
    """The provider table first; then what the domain publishes; then the person, until a server answers."""
    if own_endpoint(plan.settings):
        secure(plan, dialogue, reach, lambda each: each.endpoint)
        return
    before, lookup = dict(plan.env), flags["lookup"]
    while True:
        _ask_server(plan, dialogue, address, lookup=lookup, accept=flags["yes"])
        try:
            secure(plan, dialogue, reach, lambda each: each.endpoint)
        except MailError as error:
            if not dialogue.live:
                raise
            dialogue.say(explained(error))
            plan.env, lookup = dict(before), False
        else:
            return


def _ask_server(plan: Plan, dialogue: Dialogue, address: str, *, lookup: bool, accept: bool) -> None:
    service = plan.settings.service
    which = f"{service.upper()} server (host or host:port)"
    plan.found = found = asyncio.run(discover(address, plan.settings)) if lookup else None

    def take(answer: str) -> None:
        if found and answer.lower() in ("y", "yes"):
            use_found(plan, found, "")
        elif answer.lower() in ("n", "no"):
            plan.found = None
            dialogue.ask(which, "--host", take)
        else:
            host, port = split_server(answer)
            plan.set(host=host, port=port)
            plan.found = None

    if not found:
        dialogue.ask(which, "--host", take)
        return
    dialogue.say(f"Found in {found.source}: {shown(found.servers[service])}.")
    if accept:
        take("yes")
    else:
        question = "Is that your provider's server, which may get your password? (yes, or another host:port)"
        dialogue.ask(question, "--yes or --host", take)


def use_found(plan: Plan, found: Found, link: str) -> None:
    """`link` is `imap_` for the settings of the link, else empty."""
    service = "imap" if link else plan.settings.service
    values: dict[str, object] = dict(found.servers[service]._asdict())
    if plan[f"{link}user"] in (None, plan["from_"]):
        values["user"] = found.users.get(service, plan["from_"] if found.users else None)
    plan.set(**{link + name: value for name, value in values.items()})


def secure(
    plan: Plan, dialogue: Dialogue, reach: Probe, endpoint_of: Callable[[Plan], Endpoint], link: str = ""
) -> None:
    """Connect, settling the kind of TLS where nothing names it, and asking for a certificate that is not trusted."""

    def trust(path: str) -> None:
        # A terminal writes a dropped file's spaces with backslashes.
        plan.set(ca_file=path.replace("\\ ", " "))
        try:
            asyncio.run(reach(endpoint_of(plan)))
        except UnknownAuthority:
            raise SettingsError("That is neither this server's certificate nor its CA's.") from None
        except BadCertificate:
            raise
        except MailError as error:
            raise SettingsError(explained(error)) from None

    try:
        _settle_tls(plan, reach, endpoint_of, link)
    except UnknownAuthority as error:
        if not dialogue.live:
            raise
        dialogue.say(error.cause)
        if (endpoint := endpoint_of(plan)).tls == "starttls" and is_loopback(endpoint.host):
            dialogue.say(f"As it is on this machine, you can also start again with --{link.replace('_', '-')}tls none.")
        if endpoint.is_bridge:
            dialogue.say(BRIDGE_CERTIFICATE)
        dialogue.ask("File with its certificate, or its CA's", "--ca-file", trust)
    dialogue.say(f"Connected to {shown(endpoint_of(plan))}.")


def _settle_tls(plan: Plan, reach: Probe, endpoint_of: Callable[[Plan], Endpoint], link: str) -> None:
    endpoint, setting = endpoint_of(plan), f"{link}tls"
    port = plan[f"{link}port"]
    if plan[setting] or not plan[f"{link}host"] or (port and endpoint.port in TLS_BY_PORT):
        asyncio.run(reach(endpoint))
        return
    # TLS at once fails fast on a plain port, while waiting for a greeting on a TLS port does not.
    modes = ["implicit", "starttls"] if port or endpoint.tls == "implicit" else ["starttls", "implicit"]
    errors: list[MailError] = []
    for mode in modes + ["none"] * is_loopback(endpoint.host):
        plan.set(**{setting: mode})
        try:
            asyncio.run(reach(endpoint_of(plan)))
        except BadCertificate:
            raise
        except MailError as error:
            errors.append(error)
            if error.code == "timeout":
                break
        else:
            return
    raise errors[-1] if errors[0].code == "tls_failed" else errors[0]
