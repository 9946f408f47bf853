"""A message that is ready to go, composed or stored: preview, approval and sending all look at this one value."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from ...digests import digest
from . import fields as header
from .addresses import Address, Recipients
from .chunks import Base64, Chunk, MessageData, blocks, sha256_of
from .fields import Field, join_fields
from .files import Attachment, too_large


@dataclass(frozen=True)
class PreparedFile:
    """`size` and `sha256` are of the file itself; `part_id` is where IMAP finds it in a filed copy."""

    part_id: str
    filename: str
    content_type: str
    size: int
    sha256: str
    #: What HTML shows it by, after `cid:`.
    content_id: str = field(compare=False)
    source: Attachment = field(compare=False, repr=False)

    @classmethod
    def of(cls, part_id: str, file: Attachment, content_id: str) -> "PreparedFile":
        return cls(part_id, file.filename, file.content_type, len(file.data), file.sha256, content_id, file)


@dataclass(frozen=True)
class Prepared:
    """The envelope is `sender.wire` and the `wire` of `recipients.all`, and nothing else."""

    sender: Address
    recipients: Recipients
    reply_to: tuple[Address, ...]
    subject: str
    message_id: str
    in_reply_to: str | None
    references: tuple[str, ...]
    text_body: str
    html_body: str | None
    html_removed: tuple[str, ...]
    text_html_diverge: bool
    files: tuple[PreparedFile, ...]
    #: Names that the HTML shows by `cid:` and that no file has.
    missing_images: tuple[str, ...]
    #: Every header, Bcc included.
    fields: tuple[Field, ...] = field(repr=False)
    content: tuple[Chunk, ...] = field(repr=False)

    def stamp(self, date: datetime | None = None, message_id: str | None = None) -> "Prepared":
        """The same message dated now (or `date`), and under another Message-ID if one is given. Copies no content."""
        fields = header.replace_field(self.fields, "date", header.date_field(date))
        if message_id:
            fields = header.replace_field(fields, "message-id", header.field("Message-ID", [message_id]))
        return replace(self, fields=fields, message_id=message_id or self.message_id)

    def data(self, *, bcc: bool = False) -> MessageData:
        """The message for SMTP; with `bcc`, the copy for Sent."""
        return MessageData(self._block(bcc=bcc), self.content)

    def _block(self, *, bcc: bool = False) -> bytes:
        return join_fields(entry for entry in self.fields if bcc or entry.name != "bcc")

    def check_size(self, max_bytes: int) -> None:
        if self.size > max_bytes:
            raise too_large(max_bytes)

    @property
    def headers(self) -> str:
        """The header block as the recipients get it."""
        block = self._block()
        if block.isascii():
            return block.decode()
        from ..charset import to_text

        return to_text(block)

    @property
    def size(self) -> int:
        return len(self.data())

    @property
    def thread_id(self) -> str:
        return self.references[0] if self.references else self.in_reply_to or self.message_id

    @property
    def needs_smtputf8(self) -> bool:
        return not self._block().isascii() or any(address.needs_smtputf8 for address in self.recipients.all)

    @property
    def needs_8bitmime(self) -> bool:
        unencoded = (chunk for chunk in self.data().chunks if not isinstance(chunk, Base64))
        return not all(block.isascii() for block in blocks(*unencoded))

    @cached_property
    def digest(self) -> str:
        """Of every byte, Bcc included, but for Date and Message-ID. An approval covers this."""
        lasting = join_fields(entry for entry in self.fields if entry.name not in ("date", "message-id"))
        return sha256_of(MessageData(lasting, self.content))

    @cached_property
    def likeness(self) -> str:
        """Equal for mail with the same recipients, subject, text and files, whichever program wrote it."""
        people = sorted(address.key for address in self.recipients.all)
        files = sorted(file.sha256 for file in self.files)
        words = " ".join(self.text_body.split())
        return digest(people, self.subject.split(), words, files)
