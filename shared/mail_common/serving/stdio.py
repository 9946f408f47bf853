"""Serving on stdin and stdout."""

import asyncio
import os
import signal
from collections.abc import Callable

from .app import Instance
from .sdk import import_sdk
from .startup import importing


async def serve_stdio(instance: Instance) -> None:
    """Ends when the client leaves or a signal asks for it, but only after running sends have finished."""
    # Importing the SDK takes longer than logging in, so the two overlap.
    instance.service.start()
    await asyncio.to_thread(import_sdk)
    with importing():
        import anyio
        from mcp.server.stdio import stdio_server

        from .pipes import standard_pipes
        from .server import mcp_server

    server, loop, serving = mcp_server(instance), asyncio.get_running_loop(), anyio.CancelScope()
    # Clients follow a closed stdin with SIGTERM within seconds, which is less than a slow send takes.
    _on_signal(lambda: loop.call_soon_threadsafe(serving.cancel))
    try:
        with standard_pipes() as pipes:
            async with stdio_server(*pipes) as (reader, writer):
                with serving:
                    await server.run(reader, writer, server.create_initialization_options())
                # All work is done. The transport would wait for the end of stdin, and for its last reply to be read.
                _on_signal(lambda: os._exit(0))
                if serving.cancel_called:
                    os._exit(0)
    except* ConnectionError:
        pass  # The client left without reading what it had asked for.


def _on_signal(action: Callable[[], object]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: action())
