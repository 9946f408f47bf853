"""An attachment's bytes become text or a picture that a model can take.

Binary formats are parsed by native code, so they open in a limited child process (`child`, `worker`); so does a long
text, and a short one in a thread (`plain`). The child imports this package too: it must import nothing heavy here.
"""

from collections.abc import AsyncIterator

from ..._shared import limits
from . import refusals
from .document import Document
from .exchange import Request
from .kinds import binary_kind, unreadable_kind

__all__ = ["Document", "open_document"]

# Reading a text takes many times its size in memory, which a child gives back when it ends.
_THREAD_BYTES = 500_000


async def open_document(
    data: bytes,
    filename: str,
    declared_type: str,
    charset: str | None = None,
    *,
    page: int = 0,
    rest: AsyncIterator[bytes] | None = None,
) -> Document:
    """Read `data`, and the `rest` of it, as what it is; name and declared type only settle what that leaves open.

    `page` counts from 0 and picks the picture: a page without text in a PDF, or a page of a TIFF.
    """
    from anyio import to_thread

    if len(data) > limits.DOCUMENT_BYTES:
        raise refusals.too_many_bytes()
    kind = binary_kind(data)
    if not kind and unreadable_kind(data):
        data, rest = data[:_THREAD_BYTES], None  # The start is enough to refuse it.
    while rest and not kind and len(data) <= _THREAD_BYTES and (portion := await anext(rest, None)) is not None:
        data += portion
    if kind or len(data) > _THREAD_BYTES:
        from .child import open_in_child

        return await open_in_child(Request(kind or "plain", page, filename, declared_type, charset), data, rest)
    from .plain import read_plain

    return await to_thread.run_sync(read_plain, data, filename, declared_type, charset, abandon_on_cancel=True)
