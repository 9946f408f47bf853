"""Saving a file under a name that a stranger chose: inside the folder, over nothing, for the owner alone."""

import asyncio
import contextlib
import itertools
import os
import unicodedata
from collections.abc import AsyncIterator
from pathlib import Path
from typing import BinaryIO

from .._shared.errors import MailError

# File systems take 255 bytes; the rest is room for the extension and a number.
_STEM_BYTES = 180
_EXTENSION_CHARS = 12
# Controls, direction overrides (which disguise an extension), half characters, unassigned ones, and line breaks.
_UNSEEN = {"Cc", "Cf", "Cs", "Cn", "Zl", "Zp"}


async def save_file(
    folder: Path, filename: str, data: bytes, rest: AsyncIterator[bytes] | None = None
) -> tuple[Path, int]:
    """Write `data`, and then the `rest`, to a new file in `folder`, which is made if need be. Gives its size too."""
    try:
        # Not in a thread: a cancelled call would never learn which file to remove.
        path, file = _create(folder, *await asyncio.to_thread(_safe_name, filename))
        try:
            with file:
                size = await asyncio.to_thread(file.write, data)
                while rest and (portion := await anext(rest, None)) is not None:
                    size += await asyncio.to_thread(file.write, portion)
        except BaseException:
            path.unlink()  # half a file would pass for the whole
            raise
    except OSError as error:
        raise MailError(
            "save_failed",
            "The file could not be written to the download folder.",
            "Check that IMAP_DOWNLOAD_DIR is a folder that can be written to and has room.",
            details={"reason": error.strerror or type(error).__name__},
        ) from error
    return path, size


def _safe_name(filename: str) -> tuple[str, str]:
    """A stem and an extension that every system accepts."""
    from pathvalidate import sanitize_filename

    name = filename.replace("\\", "/").rstrip("/").rpartition("/")[2]
    name = "".join(char for char in name if unicodedata.category(char) not in _UNSEEN)
    name = unicodedata.normalize("NFC", name).rstrip(". ")
    stem, dot, extension = name.rpartition(".")
    if not (dot and extension.isalnum() and len(extension) <= _EXTENSION_CHARS):
        stem, dot, extension = name, "", ""
    # Programs take a name with a leading dot for their settings, and one with a leading dash for an option.
    stem = stem.lstrip(".- ").encode()[:_STEM_BYTES].decode(errors="ignore")
    return sanitize_filename(stem, replacement_text="_", platform="universal") or "attachment", dot + extension


def _create(folder: Path, stem: str, extension: str) -> tuple[Path, BinaryIO]:
    """The first free name, open. Exclusive creation follows no link and loses no race."""
    folder = folder.absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    numbers = itertools.count(2)
    path = folder / f"{stem}{extension}"
    while True:
        # Windows answers "permission denied" where the name is a folder's.
        if not os.path.lexists(path):
            with contextlib.suppress(FileExistsError):
                return path, open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))
        path = folder / f"{stem} ({next(numbers)}){extension}"
