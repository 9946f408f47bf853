"""The server's side of the process that opens a document: start it, watch it, and always end it.

It bounds time and memory and contains a crash. It is no sandbox: the child runs as the same user.
"""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator

import anyio
from anyio.abc import Process

from ..._shared import limits
from . import refusals
from .document import Document
from .exchange import Request, json_line, unpacked

# -P keeps the working directory, where saved attachments may lie, off the import path. -S saves working that path out
# again, since the child is given ours.
_COMMAND = (sys.executable, "-P", "-S", "-m", f"{__package__}.worker")
# What Python needs in order to start. Every other variable may hold a secret.
_INHERITED = ("SYSTEMROOT", "PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_WATCH_SECONDS = 0.1
_turns = anyio.Semaphore(limits.DOCUMENTS_AT_ONCE)


async def open_in_child(request: Request, data: bytes, rest: AsyncIterator[bytes] | None) -> Document:
    async with _turns, await _start() as process:
        outgrown = asyncio.create_task(_end_if_outgrown(process))
        try:
            await _feed(process, json_line(request), data, rest)
            with anyio.fail_after(limits.DOCUMENT_SECONDS):
                answer = await _answer(process)
        except TimeoutError:
            raise refusals.too_slow() from None
        finally:
            outgrown.cancel()
            _end(process)
    # Native code aborts when it is refused memory.
    if (outgrown.done() and not outgrown.cancelled() and outgrown.result()) or process.returncode == -signal.SIGABRT:
        raise refusals.out_of_memory()
    if process.returncode:
        raise refusals.broken("the reader crashed on it")
    return unpacked(answer)


async def _start() -> Process:
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    arguments = map(str, (limits.DOCUMENT_SECONDS, limits.DOCUMENT_MEMORY_BYTES))
    return await anyio.open_process([*_COMMAND, *arguments], env=environment, stderr=subprocess.DEVNULL)


async def _feed(process: Process, request: bytes, data: bytes, rest: AsyncIterator[bytes] | None) -> None:
    """Time spent waiting for the download is not the child's, so only its own delays count against it."""
    assert process.stdin
    portion: bytes | None = data
    size = 0
    # A child that dies early is judged by its exit code.
    with contextlib.suppress(anyio.BrokenResourceError, ConnectionError):
        await process.stdin.send(request)
        while portion is not None:
            if (size := size + len(portion)) > limits.DOCUMENT_BYTES:
                raise refusals.too_many_bytes()
            with anyio.fail_after(limits.DOCUMENT_SECONDS):
                await process.stdin.send(portion)
            portion = await anext(rest, None) if rest else None
        await process.stdin.aclose()


async def _answer(process: Process) -> bytearray:
    """The child's output, once it has ended."""
    assert process.stdout
    answer = bytearray()
    async for portion in process.stdout:
        answer += portion
    await process.wait()
    return answer


async def _end_if_outgrown(process: Process) -> bool:
    """Only Linux holds a process to a memory limit of its own, so the server looks too."""
    await anyio.sleep(_WATCH_SECONDS)  # Most children have ended by then, which spares loading psutil.
    import psutil

    with contextlib.suppress(psutil.Error):
        child = psutil.Process(process.pid)
        while True:
            # On Windows, a virtual environment's python.exe only launches the real one.
            family = [child, *child.children()] if sys.platform == "win32" else [child]
            if sum(member.memory_info().rss for member in family) > limits.DOCUMENT_MEMORY_BYTES:
                _end(process)
                return True
            await anyio.sleep(_WATCH_SECONDS)
    return False


def _end(process: Process) -> None:
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
