"""What the server and its child process say to each other: a line of JSON, and then the bulk as it is.

Not pickle, with which a subverted child could run code in the server.
"""

import json
from typing import NamedTuple

from ..._shared.errors import MailError
from .document import Document
from .kinds import Kind


class Request(NamedTuple):
    """Precedes the file on the child's stdin. Other users could see it in a command line."""

    kind: Kind
    page: int = 0
    filename: str = ""
    declared_type: str = ""
    charset: str | None = None


def json_line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def packed(answer: Document | MailError) -> list[bytes]:
    if isinstance(answer, MailError):
        return [json_line(vars(answer))]
    bulk = [answer.text.encode(errors="replace"), answer.hidden.encode(errors="replace"), answer.image or b""]
    fields = answer._replace(text="", hidden="", image=None)
    return [json_line([fields, len(bulk[0]), len(bulk[1])]), *bulk]


def unpacked(answer: bytearray) -> Document:
    """Raises the error that the child answered with."""
    start = answer.index(b"\n") + 1
    line = json.loads(answer[:start])
    if isinstance(line, dict):
        raise MailError(**line)
    fields, text_bytes, hidden_bytes = line
    bulk = memoryview(answer)[start:]
    text, hidden = str(bulk[:text_bytes], "utf-8"), str(bulk[text_bytes:][:hidden_bytes], "utf-8")
    return Document(*fields)._replace(text=text, hidden=hidden, image=bytes(bulk[text_bytes + hidden_bytes :]) or None)
