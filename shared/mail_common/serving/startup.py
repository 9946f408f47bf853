"""Starting quickly and staying small. Nearly all of a start is imports, whose objects live for good."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8


@contextmanager
def importing() -> Iterator[None]:
    """Keep the garbage collector off what is imported here, now and later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def keep_heap_small() -> None:
    """Once glibc has freed a large block it keeps later ones, and it keeps a heap for each thread, for days."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_M_MMAP_THRESHOLD, 1 << 20)
            mallopt(_M_ARENA_MAX, 1)
