"""Serving Streamable HTTP: listening, and stopping without cutting a send short. The protocol itself is the SDK's."""

import asyncio
import errno
import logging
import signal
import socket

import click
import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from uvicorn.server import HANDLED_SIGNALS

from ..account.values import is_loopback
from ..limits import HTTP_REQUEST_BYTES
from .app import Instance
from .door import PATH, Door
from .server import mcp_server

USUAL_PORTS = {"imap": 8143, "smtp": 8587}


def serve_http(instance: Instance, host: str, port: int) -> None:
    """Returns after SIGTERM or Ctrl-C, once running sends have finished. Port 0 is the server's usual one."""
    settings = instance.settings
    if settings.http_token is None:
        variable = settings.variable("http_token")
        raise click.ClickException(
            f"--http needs {variable}: a long random secret, which clients send as bearer token."
        )
    # These log addresses and malformed requests, either of which can hold a token or mail.
    for name in ("mcp", "sse_starlette", "uvicorn"):
        logging.getLogger(name).addHandler(logging.NullHandler())
        logging.getLogger(name).propagate = False
    # To the system an empty host means every interface, which an unset shell variable must not bring about.
    host = host.strip().strip("[]").lower() or "127.0.0.1"
    with _listen(host, port or USUAL_PORTS[settings.service]) as listener:
        asyncio.run(_serve(instance, listener, host, settings.http_token.get_secret_value()))


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # TypeError is for a name that cannot be encoded.
        number = getattr(error, "errno", None)
        if number == errno.EADDRINUSE:
            raise click.ClickException(f"Port {port} is in use. Choose another with --port.") from None
        if number == errno.EACCES:
            raise click.ClickException(f"The system does not allow port {port}. Choose another with --port.") from None
        raise click.ClickException(
            "--host must be a name or address of this machine, with no scheme or port."
        ) from None
    # Connections inherit this. asyncio sets it only on sockets that it made, and without it answers lag by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def _serve(instance: Instance, listener: socket.socket, host: str, token: str) -> None:
    sessions = StreamableHTTPSessionManager(mcp_server(instance), max_request_body_size=HTTP_REQUEST_BYTES)
    door = Door(sessions.handle_request, host, token)
    config = uvicorn.Config(
        door,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=0,  # The door has waited by then, and event streams never end by themselves.
    )
    # Server.serve() would take the signals and raise them again afterwards, in the middle of a send.
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    stop = _stop_signal()
    # Leaving this block ends the one lifespan of all sessions, which waits for running sends.
    async with sessions.run():
        await server.startup([listener])
        _announce(instance.app.name, host, listener)
        await stop.wait()
        click.echo("Stopping. Running sends and changes are finished first.", err=True)
        await door.close()
        await server.shutdown()


def _stop_signal() -> asyncio.Event:
    """A second signal does no more than the first, because launchers pass on a Ctrl-C that we also get ourselves."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()

    def handle(*_: object) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(stop.set)

    for number in HANDLED_SIGNALS:
        signal.signal(number, handle)
    return stop


def _announce(name: str, host: str, listener: socket.socket) -> None:
    address, port = listener.getsockname()[:2]
    click.echo(f"{name} is serving http://{f'[{host}]' if ':' in host else host}:{port}{PATH}", err=True)
    if not is_loopback(address):
        click.echo("Warning: other machines can connect, and neither token nor mail is encrypted.", err=True)
