"""Failures to connect or log in, as errors that name the fix. IMAP and SMTP share them."""

import socket
import ssl

from ..errors import MailError
from .endpoint import Endpoint
from .refusals import explain
from .secrecy import without

# OpenSSL's X509_V_ERR numbers.
_OUT_OF_DATE = (9, 10)
_OTHER_NAME = (62, 64)

BRIDGE_CERTIFICATE = "Bridge exports its certificate under Settings, Advanced settings."


class BadCertificate(MailError):
    """The server speaks TLS here, but cannot be trusted."""


class UnknownAuthority(BadCertificate):
    """`CA_FILE` would mend it."""


def connect_error(endpoint: Endpoint, error: BaseException) -> MailError:
    """For an error from before the greeting was read and TLS was up."""
    prefix, server = endpoint.prefix, f"The {endpoint.service.upper()} server"
    if isinstance(error, ssl.SSLCertVerificationError):
        return _certificate_error(endpoint, error)
    if isinstance(error, ssl.SSLError):
        step = f"If this port starts without TLS, set {prefix}TLS=starttls; otherwise check {prefix}PORT."
        return MailError("tls_failed", f"{server} does not speak TLS on port {endpoint.port}.", step)
    if isinstance(error, socket.gaierror | UnicodeError):
        return MailError("connect_failed", f"The name in {prefix}HOST was not found.", "Check it, and the network.")
    if isinstance(error, TimeoutError):
        return MailError("timeout", f"{server} did not answer on port {endpoint.port}.", _check_port(endpoint))
    if isinstance(error, ConnectionRefusedError):
        step = f"Check {prefix}HOST and {prefix}PORT, and that the server or bridge is running."
        return MailError("connect_failed", f"Nothing listens on port {endpoint.port} of {prefix}HOST.", step)
    cause = f"{server} could not be reached on port {endpoint.port}, or closed the connection at once."
    return MailError("connect_failed", cause, _check_port(endpoint))


def no_starttls(endpoint: Endpoint) -> MailError:
    cause = "The server did not start TLS when asked, so no password was sent."
    return MailError("tls_failed", cause, f"Set {endpoint.prefix}PORT and {endpoint.prefix}TLS to a port with TLS.")


def login_error(endpoint: Endpoint, reply: str) -> MailError:
    """For a login that the server refused with `reply`. It is remembered, so that retries cannot lock the account."""
    cause, step = explain(endpoint, reply)
    details = {"server": without(reply, endpoint.user)}
    return endpoint.credentials.refused(MailError("login_failed", cause, step, details=details))


def _check_port(endpoint: Endpoint) -> str:
    prefix = endpoint.prefix
    other = (
        "starts without TLS, set {}TLS=starttls"
        if endpoint.tls == "implicit"
        else "starts with TLS, set {}TLS=implicit"
    )
    return f"Check {prefix}HOST, {prefix}PORT and the network. If this port {other.format(prefix)}."


def _certificate_error(endpoint: Endpoint, error: ssl.SSLCertVerificationError) -> MailError:
    kind = BadCertificate
    if error.verify_code in _OTHER_NAME:
        cause, step = "is made out to another name", f"Set {endpoint.prefix}HOST to the name on the certificate."
    elif error.verify_code in _OUT_OF_DATE:
        cause, step = "is out of date", "Check this machine's clock, or have the certificate renewed."
    else:
        kind, cause = UnknownAuthority, "is self-signed, or from an authority that is not trusted"
        step = f"If the server is yours, set {endpoint.settings.variable('ca_file')} to its certificate or its CA's."
        if endpoint.is_bridge:
            step += f" {BRIDGE_CERTIFICATE}"
    return kind("tls_failed", f"The server's certificate {cause}, so no password was sent.", step)
