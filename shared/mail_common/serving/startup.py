"""Starting quickly. Nearly all of a start is imports, whose objects live for good."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# As Python 3.13 has it. At the older 700, a collection interrupts about every other call.
_YOUNG_OBJECTS = 2000


@contextmanager
def importing() -> Iterator[None]:
    """Keep the garbage collector off what is imported here, now and later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(_YOUNG_OBJECTS)
        gc.enable()
