"""Who may call a server over HTTP."""

import asyncio
import hashlib
import hmac
import ipaddress
import os
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ..account.values import is_loopback
from ..limits import HTTP_STOP_SECONDS

PATH = "/mcp"


class Door:
    """Lets a request through if its Host, Origin and token are right, and knows which are being answered."""

    def __init__(self, app: ASGIApp, host: str, token: str) -> None:
        self._app = app
        self._local = is_loopback(host)
        self._names = {host} if self._local else {host, socket.gethostname().lower()}
        self._token = hashlib.sha256(os.fsencode(token)).digest()
        self._calls: set[asyncio.Future[None]] = set()
        self._closed = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if refusal := self._refusal(scope):
            await refusal(scope, receive, send)
            return
        answered = asyncio.get_running_loop().create_future()
        if scope["method"] == "POST":
            self._calls.add(answered)
        try:
            await self._app(scope, receive, send)
        finally:
            self._calls.discard(answered)
            answered.set_result(None)

    async def close(self) -> None:
        """Take no more requests, so no more approvals either, and give receipts time to reach their callers."""
        self._closed = True
        if self._calls:
            await asyncio.wait(self._calls, timeout=HTTP_STOP_SECONDS)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        # Joined, a repeated header matches nothing.
        host, origin, authorization = (", ".join(headers.getlist(name)) for name in ("host", "origin", "authorization"))
        if not self._is_ours(_host_name(f"http://{host}")):
            return PlainTextResponse("The Host header must name this machine, as --host does.\n", 421)
        if origin and origin.lower() != f"http://{host.lower()}" and not is_loopback(_host_name(origin)):
            return PlainTextResponse("Pages of other sites may not call this server.\n", 403)
        if not self._has_token(authorization):
            text = "Send the server's HTTP_TOKEN in the header Authorization: Bearer TOKEN.\n"
            return PlainTextResponse(text, 401, {"WWW-Authenticate": "Bearer"})
        if scope["path"].removesuffix("/") != PATH:
            return PlainTextResponse(f"MCP is served at {PATH}.\n", 404)
        return PlainTextResponse("The server is stopping.\n", 503) if self._closed else None

    def _is_ours(self, name: str) -> bool:
        if is_loopback(name) or name in self._names:
            return True
        # DNS rebinding needs a name, so any address may stand for a server that listens to the network.
        with suppress(ValueError):
            return not self._local and bool(ipaddress.ip_address(name))
        return False

    def _has_token(self, authorization: str) -> bool:
        scheme, _, token = authorization.encode("latin-1").partition(b" ")
        # Digests are of one length, so the time taken does not tell the token's either.
        return hmac.compare_digest(hashlib.sha256(token.strip()).digest(), self._token) and scheme.lower() == b"bearer"


def _host_name(origin: str) -> str:
    """The host of a web origin, or "" if there is anything more to it than scheme, host and port."""
    with suppress(ValueError):
        url = urlsplit(origin)
        plain = origin.lower() == f"{url.scheme}://{url.netloc.lower()}" and url.username is None and url.port != 0
        if plain and url.scheme in ("http", "https"):
            return url.hostname or ""
    return ""
