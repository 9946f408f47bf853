"""Files on outgoing mail: which may be attached, and reading them from the one folder they may come from."""

import os
import stat
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from ...errors import MailError, invalid_argument
from ...limits import FILENAME_CHARS, MB
from .chunks import Chunk, sha256_of
from .fields import NOT_ONE_LINE, one_line
from .file_types import content_type_of, ending, is_allowed, is_program


@dataclass(frozen=True)
class FilePolicy:
    """`types` holds groups (documents, images, text), endings or MIME types; empty means the three groups."""

    directory: Path | None = None
    types: tuple[str, ...] = ()
    max_bytes: int = 15 * MB
    #: Of the settings, since a draft passes both servers' rules.
    prefix: str = ""


@dataclass(frozen=True)
class Attachment:
    filename: str
    content_type: str
    data: Chunk
    charset: str | None = None

    @cached_property
    def sha256(self) -> str:
        return sha256_of(self.data)


def fit_filename(name: str) -> str:
    """The name as the recipient gets it: one line, no folders, and nothing that turns its ending around."""
    name = "".join(c for c in name if not ("\u202a" <= c <= "\u202e" or "\u2066" <= c <= "\u2069"))
    name = one_line(unicodedata.normalize("NFC", name)).replace("/", "_").replace("\\", "_")
    return (name if len(name) <= FILENAME_CHARS else name[: FILENAME_CHARS - 20] + name[-20:]) or "attachment"


def parts_named(filenames: Mapping[str, str], wanted: Iterable[str], holder: str) -> set[str]:
    """The part ids that `remove_attachments` means, of `filenames` by part id. `holder` is "draft" or "original"."""
    names = {part_id: fit_filename(name) for part_id, name in filenames.items()}
    return {part_id for typed in wanted if typed.strip() for part_id in _parts_named(names, typed, holder)}


def _parts_named(names: Mapping[str, str], typed: str, holder: str) -> list[str]:
    wanted = fit_filename(typed)
    found = (
        [part_id for part_id, name in names.items() if name == wanted]
        or [part_id for part_id in names if part_id == wanted]
        or [part_id for part_id, name in names.items() if name.casefold() == wanted.casefold()]
    )
    if not found:
        listed = ", ".join(f"{name} (part {part_id})" for part_id, name in names.items())
        cause = f"`remove_attachments` names a file that the {holder} does not have."
        raise invalid_argument(cause, "Give a file's name or part id.", file=typed[:300], files=listed[:2000] or "none")
    return found


def _refused(cause: str, next_step: str, name: str) -> MailError:
    return MailError("attachment_refused", cause, next_step, details={"file": name[:300]})


def too_large(max_bytes: int) -> MailError:
    return MailError(
        "message_too_large",
        f"Encoded for mail, the message is larger than the limit of {max_bytes:,} bytes.",
        "Attach fewer or smaller files (encoding adds a third), or have the owner raise MAX_MESSAGE_BYTES.",
    )


def _check_size(policy: FilePolicy, name: str, size: int) -> None:
    if size > policy.max_bytes:
        raise _refused(
            f"A file has {size:,} bytes, and the limit for one is {policy.max_bytes:,}.",
            f"Use a smaller file, or have the owner raise {policy.prefix}MAX_ATTACHMENT_BYTES.",
            name,
        )


def check_file(policy: FilePolicy, file: Attachment) -> None:
    """The rules for size, programs and types; they need no folder, so they also serve files already in a message."""
    name = fit_filename(file.filename)
    _check_size(policy, name, len(file.data))
    is_message = file.content_type == "message/rfc822" and ending(name) != "eml"
    if is_program(name, file.data) or (is_message and is_program("message.eml", file.data)):
        raise _refused("A file is, or holds, a program or a script. Those are never sent.", "Leave it out.", name)
    if not is_allowed(name, file.content_type.lower(), policy.types):
        raise _refused(
            "A file is not of a type that may be attached.",
            f"Leave it out, or have the owner add its type to {policy.prefix}ATTACHMENT_TYPES.",
            name,
        )


def load_files(policy: FilePolicy, names: Iterable[str] | None, max_message_bytes: int) -> tuple[Attachment, ...]:
    """The named files, each once. One that cannot fit in the message any more is not read."""
    files: dict[tuple[str, str], Attachment] = {}
    total = 0

    def make_room(name: str, size: int) -> None:
        nonlocal total
        _check_size(policy, name, size)
        if (total := total + size) > max_message_bytes:
            raise too_large(max_message_bytes)

    for name in dict.fromkeys(name for name in names or () if name.strip()):
        file = _load_file(policy, name, partial(make_room, name))
        files[file.filename, file.sha256] = file
    return tuple(files.values())


def _load_file(policy: FilePolicy, name: str, check_size: Callable[[int], None]) -> Attachment:
    if policy.directory is None:
        raise _refused("No folder is set for attachments.", f"Have the owner set {policy.prefix}ATTACHMENT_DIR.", name)
    try:
        root = policy.directory.expanduser().resolve(strict=True)
        path = _locate(root, name)
        data = _read(name, _open_inside(root, path), check_size)
    except (OSError, ValueError, RuntimeError):
        # One answer for missing and outside, so that it tells nothing of the rest of the disk.
        raise _refused(
            "There is no readable file of that name inside the attachment folder.",
            "Give its name relative to the folder that ATTACHMENT_DIR names. Links out of it are not followed.",
            name,
        ) from None
    filename = fit_filename(Path(name.strip()).name)
    file = Attachment(filename, content_type_of(filename), data)
    check_file(policy, file)
    if fit_filename(path.name) != filename:  # A link must not lend its target a harmless name.
        check_file(policy, Attachment(path.name, content_type_of(path.name), data))
    return file


def _locate(root: Path, name: str) -> Path:
    """The real path, which lies inside `root`, of a name typed in any Unicode form."""
    if NOT_ONE_LINE.search(name.strip()):
        raise ValueError(name)
    path = root
    for part in Path(name.strip()).parts:
        if not os.path.lexists(path / part) and path.resolve().is_relative_to(root):
            part = next((entry.name for entry in path.iterdir() if _plain(entry.name) == _plain(part)), part)
        path /= part
    real = path.resolve(strict=True)
    if not real.is_relative_to(root):
        raise ValueError(name)
    return real


def _plain(name: str) -> str:
    # The compatibility form also matches the narrow space in the names of macOS screenshots.
    return unicodedata.normalize("NFKC", name).strip()


def _open_inside(root: Path, path: Path) -> int:
    """Opens step by step without following links, so that one swapped in after the check leads nowhere."""
    if sys.platform == "win32":
        return os.open(path, os.O_RDONLY | os.O_BINARY)
    descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    for part in path.relative_to(root).parts:
        parent = descriptor
        try:
            # O_NONBLOCK: opening a FIFO would wait for a writer.
            descriptor = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
        finally:
            os.close(parent)
    return descriptor


def _read(name: str, descriptor: int, check_size: Callable[[int], None]) -> bytes:
    try:
        before = os.fstat(descriptor)
        if not stat.S_ISREG(before.st_mode):
            raise _refused("That name is a folder, a pipe or a device.", "Name an ordinary file.", name)
        check_size(before.st_size)
        with os.fdopen(descriptor, "rb", closefd=False) as stream:
            data = stream.read(before.st_size + 1)
        after = os.fstat(descriptor)
    finally:
        os.close(descriptor)
    if len(data) != before.st_size or (after.st_size, after.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
        raise _refused("A file changed while it was being read.", "Call again once it is complete.", name)
    return data
