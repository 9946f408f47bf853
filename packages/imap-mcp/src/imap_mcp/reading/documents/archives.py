"""What an archive holds: names and sizes. Nothing is ever written out of one."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from ..._shared import limits
from .document import Document, from_lines
from .package import is_locked

_NOTE = "This is the list of an archive's files; they were not opened."
_PACKERS: dict[bytes, tuple[str, Callable[[io.BytesIO], io.BufferedIOBase]]] = {
    b"\x1f\x8b\x08": ("application/gzip", gzip.open),
    b"BZh": ("application/x-bzip2", bz2.open),
    b"\xfd7z": ("application/x-xz", lzma.open),
}


def list_zip(archive: zipfile.ZipFile) -> Document:
    return _listing(
        "application/zip",
        (
            f"{entry.filename} ({entry.file_size} bytes{', locked with a password' if is_locked(entry) else ''})"
            for entry in archive.infolist()
            if not entry.is_dir()
        ),
    )


def read_tar(data: bytes) -> Document:
    """A tar file, packed or not, or one packed file."""
    if data[:3] not in _PACKERS:
        return _listing("application/x-tar", _tar_entries(data))
    content_type, unpack = _PACKERS[data[:3]]
    with unpack(io.BytesIO(data)) as stream:
        if stream.read(tarfile.BLOCKSIZE)[257:262] == b"ustar":
            return _listing(content_type, _tar_entries(data))
        size = stream.seek(limits.DOCUMENT_BYTES)
    amount = f"{size} bytes" if size < limits.DOCUMENT_BYTES else f"at least {size} bytes"
    return _listing(content_type, [f"{_gzip_name(data) or 'One file without a name'} ({amount})"])


def _gzip_name(data: bytes) -> str:
    # With only the FNAME flag set, the name follows the ten bytes of the header (RFC 1952, 2.3).
    return data[10:1034].partition(b"\0")[0].decode("latin-1") if data.startswith(b"\x1f\x8b\x08\x08") else ""


def _tar_entries(data: bytes) -> Iterator[str]:
    with tarfile.open(fileobj=io.BytesIO(data), encoding="utf-8", errors="replace") as archive:
        for entry in archive:
            if not entry.isdir():
                yield f"{entry.name} ({f'link to {entry.linkname}' if entry.linkname else f'{entry.size} bytes'})"
            # The next header is only reached by unpacking all that comes before it.
            if entry.offset_data + entry.size > limits.UNPACKED_BYTES:
                yield f"[Cut: files past the first {limits.UNPACKED_BYTES // limits.MB} MB are not listed.]"
                return


def _listing(content_type: str, entries: Iterable[str]) -> Document:
    lines = list(islice(entries, limits.ARCHIVE_FILES + 1))
    if len(lines) > limits.ARCHIVE_FILES:
        lines[-1] = f"[Cut: only the first {limits.ARCHIVE_FILES:,} files are listed.]"
    return from_lines(content_type, lines or ["The archive is empty."], note=_NOTE)
