"""Which document a zip file is, if any. Each reader is loaded only for its own kind."""

import io
import zipfile

from ..._shared import limits
from . import refusals
from .document import Document
from .package import Package, is_locked

_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."
_OFFICE_FOLDERS = ("word/", "xl/", "ppt/")


def read_zip(data: bytes) -> Document:
    archive = _open(data)
    if not any(map(is_locked, archive.infolist())) and (document := _read_document(data, archive)):
        return document
    from .archives import list_zip

    return list_zip(archive)


def _read_document(data: bytes, archive: zipfile.ZipFile) -> Document | None:
    package = Package(archive)
    if main := package.related("", "officeDocument"):
        _check_size(archive)
        return _read_office(data, package, main[0])
    if "[Content_Types].xml" in package and any(name.startswith(_OFFICE_FOLDERS) for name in archive.namelist()):
        raise refusals.broken("its main part is missing")
    kind = package.open("mimetype").read(100).decode("latin-1") if "mimetype" in package else ""
    if kind.startswith(_OPEN_DOCUMENT):
        _check_size(archive)
        return _read_open_document(data, package, kind.removeprefix(_OPEN_DOCUMENT))
    return None


def _open(data: bytes) -> zipfile.ZipFile:
    try:
        # macOS writes names in UTF-8 without setting the flag that says so.
        return zipfile.ZipFile(io.BytesIO(data), metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(io.BytesIO(data))


def _check_size(archive: zipfile.ZipFile) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > limits.UNPACKED_BYTES:
        raise refusals.too_large(f"it unpacks to more than {limits.UNPACKED_BYTES // limits.MB} MB")


def _read_office(data: bytes, package: Package, main: str) -> Document:
    root = None if main.endswith(".bin") else package.xml(main)
    if root is None or root.tag == "workbook":
        from .sheets import read_xlsb, read_xlsx

        return read_xlsb(data) if root is None else read_xlsx(data, package, main, root)
    if root.tag == "document":
        from .word import read_word

        return read_word(package, main, root)
    if root.tag == "presentation":
        from .slides import read_slides

        return read_slides(package, main, root)
    raise refusals.unsupported("this kind of Office file")


def _read_open_document(data: bytes, package: Package, kind: str) -> Document:
    manifest = "META-INF/manifest.xml"
    if manifest in package and package.xml(manifest).find(".//encryption-data") is not None:
        raise refusals.locked()
    if kind.startswith("spreadsheet"):
        from .sheets import read_ods

        return read_ods(data, package)
    from .opendocument import read_open_document

    # The type is put together from our own words, since the file's are a stranger's.
    known = next((name for name in ("presentation", "graphics") if kind.startswith(name)), "text")
    return read_open_document(package, _OPEN_DOCUMENT + known)
