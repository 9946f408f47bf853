"""What the settings allow in a draft: who it is from, and which files it carries."""

from collections.abc import Iterable

from ..._shared.mime.writing.addresses import Address, salvage_addresses
from ..._shared.mime.writing.files import Attachment, load_files
from ...settings import ImapSettings


def identities(settings: ImapSettings) -> tuple[Address, ...]:
    return salvage_addresses(settings.identities)


def local_files(settings: ImapSettings, names: Iterable[str] | None) -> tuple[Attachment, ...]:
    return load_files(settings.file_policy, names, settings.max_message_bytes)
