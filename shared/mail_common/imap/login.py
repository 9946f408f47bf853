"""From nothing to a connection that is logged in."""

import asyncio
import re
import ssl

from ..account.diagnosis import connect_error, login_error, no_starttls
from ..account.endpoint import Endpoint
from ..account.secrecy import Secret
from ..account.tls import tls_context
from ..errors import MailError
from .connection import Connection
from .protocol import Protocol
from .replies import Done, Replies
from .wire import wire

# These say nothing about the password (RFC 5530).
_PASSING = {"UNAVAILABLE", "INUSE", "LIMIT", "SERVERBUG"}
_CROWDED = re.compile("too many (simultaneous )?connections", re.IGNORECASE)


async def open_connection(endpoint: Endpoint) -> Connection:
    return await endpoint.credentials.use(lambda secret: _open(endpoint, secret))


async def _open(endpoint: Endpoint, secret: Secret) -> Connection:
    connection = await connect(endpoint)
    try:
        await log_in(connection, secret)
    except BaseException:
        connection.protocol.drop()
        raise
    return connection


async def connect(endpoint: Endpoint) -> Connection:
    """Connected, with TLS up and verified, and not yet logged in."""
    settings = endpoint.settings
    context = None
    if endpoint.tls != "none":
        context = await asyncio.to_thread(tls_context, settings.ca_file, settings.variable("ca_file"))
    connection = Connection(endpoint, Protocol(settings.timeout_seconds))
    try:
        async with asyncio.timeout(settings.timeout_seconds):
            await _greet(connection, context if endpoint.tls == "implicit" else None)
            if context and endpoint.tls == "starttls":
                await _start_tls(connection, context)
    except BaseException as error:
        connection.protocol.drop()
        if isinstance(error, OSError | UnicodeError):
            raise connect_error(endpoint, error) from None
        raise
    return connection


async def log_in(connection: Connection, secret: Secret) -> None:
    if not connection.capabilities:
        await _ask_capabilities(connection)
    replies = await _authenticate(connection, secret)
    done = replies.done[0]
    if not done.ok and (done.code in _PASSING or _CROWDED.search(done.text)):
        cause = "The IMAP server takes no login at the moment."
        raise MailError("connect_failed", cause, "Try again later.", details={"server": done.text})
    if not done.ok:
        raise login_error(connection.endpoint, done.text)
    connection.good_until = secret.good_until
    if not _learn_capabilities(connection, replies):
        await _ask_capabilities(connection)


async def _greet(connection: Connection, context: ssl.SSLContext | None) -> None:
    endpoint, protocol = connection.endpoint, connection.protocol
    await protocol.loop.create_connection(lambda: protocol, endpoint.host, endpoint.port, ssl=context)
    greeting = (await protocol.greeting).decode(errors="replace")
    if not greeting:
        raise ConnectionResetError
    # PREAUTH is refused too: it would skip STARTTLS.
    if not greeting.upper().startswith("* OK"):
        step = f"Check that {endpoint.prefix}HOST and {endpoint.prefix}PORT name an IMAP server, or try again later."
        raise MailError(
            "connect_failed", "The server did not greet us as IMAP does.", step, details={"server": greeting}
        )
    _learn_capabilities(connection, Replies([Done("OK", greeting[5:])], []))


async def _start_tls(connection: Connection, context: ssl.SSLContext) -> None:
    protocol = connection.protocol
    done = (await connection.run(wire("STARTTLS"))).done[0]
    # Text that came before the handshake is anybody's (RFC 9051 §6.2.1).
    if not done.ok or not protocol.quiet:
        raise no_starttls(connection.endpoint)
    host = connection.endpoint.host
    secured = await protocol.loop.start_tls(protocol.transport, protocol, context, server_hostname=host)
    if secured is None:  # Closed right after the handshake.
        raise ConnectionResetError
    protocol.transport = secured
    connection.learn_capabilities(())


async def _authenticate(connection: Connection, secret: Secret) -> Replies:
    user = connection.endpoint.user
    plain = (user + secret.value).isascii() and not connection.has("LOGINDISABLED")
    if secret.kind == "password" and (plain or not connection.has("AUTH=PLAIN")):
        if connection.has("LOGINDISABLED"):
            raise login_error(connection.endpoint, "LOGINDISABLED: this server takes no password on this connection")
        return await connection.run(wire("LOGIN {} {}", user, secret.value))
    command = "AUTHENTICATE PLAIN" if secret.kind == "password" else "AUTHENTICATE XOAUTH2"
    if connection.has("SASL-IR"):
        return await connection.run(wire(f"{command} {secret.sasl(user)}"))
    return await connection.run(wire(command), answer=secret.sasl(user))


async def _ask_capabilities(connection: Connection) -> None:
    _learn_capabilities(connection, (await connection.run(wire("CAPABILITY"))).require("list its capabilities"))


def _learn_capabilities(connection: Connection, replies: Replies) -> bool:
    words = [word for values in replies.data("CAPABILITY") for word in values[1:] if isinstance(word, str)]
    words += " ".join(replies.codes("CAPABILITY")).split()
    if words:
        connection.learn_capabilities(words)
    return bool(words)
