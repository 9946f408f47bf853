"""The child process: a request and its file on stdin, a document or an error on stdout. Loads only one reader."""

import faulthandler
import importlib
import json
import os
import sys
from collections.abc import Callable

from ..._shared.errors import MailError
from . import refusals
from .document import Document
from .exchange import Request, packed

# The module, its function, and what of the request that takes after the file.
_READERS = {
    "pdf": ("pdf", "read_pdf", "page"),
    "zip": ("zipped", "read_zip"),
    "ole": ("ole", "read_ole"),
    "image": ("images", "read_image", "page"),
    "tar": ("archives", "read_tar"),
    "rtf": ("rtf", "read_rtf"),
    "plain": ("plain", "read_plain", "filename", "declared_type", "charset"),
}


def read(request: Request, file: Callable[[], bytes]) -> Document:
    """The reader is loaded first, while the file is still being downloaded."""
    module, name, *fields = _READERS[request.kind]
    reader = getattr(importlib.import_module(f".{module}", __package__), name)
    try:
        document: Document = reader(file(), *(getattr(request, field) for field in fields))
    except (MailError, ImportError):
        raise
    except MemoryError:
        raise refusals.out_of_memory() from None
    except Exception as error:  # each library fails on a damaged file in ways of its own
        raise refusals.broken(reason=f"{type(error).__name__}: {error}"[:200]) from error
    return document


def _limit_memory(memory_bytes: int) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a crash must not write mail to disk
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY or soft > memory_bytes:
            resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, hard))


def main() -> None:
    seconds, memory_bytes = sys.argv[1:]
    _limit_memory(int(memory_bytes))
    # What a library prints must not end up in the answer.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    stdin = os.fdopen(0, "rb", buffering=0)  # A buffer would be joined to the rest of the file, which copies that.

    def file() -> bytes:
        data = stdin.readall()
        # The server ends us at the limit; this is for when the server itself was killed. It needs no GIL.
        faulthandler.dump_traceback_later(float(seconds) + 5, exit=True)
        return data

    answer: Document | MailError
    try:
        answer = read(Request(*json.loads(stdin.readline())), file)
    except MailError as error:
        answer = error
    except ImportError as error:
        answer = refusals.reader_missing(error)
    with output:
        output.writelines(packed(answer))
    os._exit(0)  # freeing a large document piece by piece only keeps the caller waiting


if __name__ == "__main__":
    main()
