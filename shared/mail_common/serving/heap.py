"""When memory is freed and given back. A server lives for days, and would stay as large as its largest message."""

import asyncio
import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8
_HEAVY_CPU_SECONDS = 0.05
_REPLY_SECONDS = 0.005
_YOUNG_OBJECTS = 2000


def keep_heap_small() -> None:
    """Once glibc has freed a large block it keeps later ones, and it keeps a heap for each thread."""
    _glibc("mallopt", _M_MMAP_THRESHOLD, 1 << 20)
    _glibc("mallopt", _M_ARENA_MAX, 1)
    # With less, the parser of each small HTML part would have its pages fetched from the kernel anew.
    _glibc("mallopt", _M_TRIM_THRESHOLD, 2 << 20)


def collect_less_often() -> None:
    """As Python 3.13 does. At the older 700 objects, a collection interrupts about every other call."""
    gc.set_threshold(_YOUNG_OBJECTS)


@contextmanager
def trimmed_afterwards() -> Iterator[None]:
    """After a heavy call, release the gaps that it left. That takes milliseconds, so it follows the reply."""
    loop, start = asyncio.get_running_loop(), time.process_time()
    try:
        yield
    finally:
        if time.process_time() - start > _HEAVY_CPU_SECONDS:
            loop.call_later(_REPLY_SECONDS, _glibc, "malloc_trim", 0)


def _glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # Other C libraries lack it.
            getattr(ctypes.CDLL(None), function)(*arguments)
