"""What kind of file a name and its bytes are: the groups that may be attached, and programs, which never may."""

import io
import re
from functools import cache

from ...limits import MIME_DEPTH
from ..parts import Part, parse_message
from .chunks import Chunk, blocks, decoded, excerpt

_OFFICE = "application/vnd.openxmlformats-officedocument."
_OPEN = "application/vnd.oasis.opendocument."

GROUPS = {
    "documents": {
        "pdf": "application/pdf",
        "doc": "application/msword",
        "xls": "application/vnd.ms-excel",
        "ppt": "application/vnd.ms-powerpoint",
        "docx": _OFFICE + "wordprocessingml.document",
        "xlsx": _OFFICE + "spreadsheetml.sheet",
        "pptx": _OFFICE + "presentationml.presentation",
        "odt": _OPEN + "text",
        "ods": _OPEN + "spreadsheet",
        "odp": _OPEN + "presentation",
        "odg": _OPEN + "graphics",
        "rtf": "application/rtf",
        "epub": "application/epub+zip",
        "pages": "application/vnd.apple.pages",
        "numbers": "application/vnd.apple.numbers",
        "eml": "message/rfc822",
    },
    "images": {
        **{name: f"image/{name}" for name in ("png", "jpeg", "gif", "webp", "bmp", "tiff", "heic", "heif", "avif")},
        "jpg": "image/jpeg",
        "tif": "image/tiff",
        "svg": "image/svg+xml",
    },
    "text": {
        **dict.fromkeys(("txt", "text", "log", "rst", "diff", "patch"), "text/plain"),
        **dict.fromkeys(("md", "markdown"), "text/markdown"),
        **dict.fromkeys(("html", "htm"), "text/html"),
        **dict.fromkeys(("yaml", "yml"), "application/yaml"),
        "csv": "text/csv",
        "tsv": "text/tab-separated-values",
        "ics": "text/calendar",
        "vcf": "text/vcard",
        "json": "application/json",
        "xml": "application/xml",
    },
}
UNKNOWN = "application/octet-stream"
_TYPES = {ending: content_type for group in GROUPS.values() for ending, content_type in group.items()}

_PROGRAM_ENDINGS = """
    ade adp apk app appimage application applescript appx bash bat cab chm class cmd com command cpl csh deb desktop dll
    dmg docm dotm dylib elf exe fish gadget hta img inf ins iqy iso jar jnlp js jse ksh lnk lua mde mjs cjs msc msi msix
    msp mst php pif pkg pl potm ppam ppsm pptm ps1 psd1 psm1 py pyc pyw pyz rb reg rpm run scf scpt scr sct sh shb so
    sys url vb vbe vbs vhd vhdx wasm ws wsc wsf wsh xlam xll xlsm xltm zsh
"""
_PROGRAMS = frozenset(_PROGRAM_ENDINGS.split())
# ELF, Mach-O in both widths and byte orders, Java and universal binaries, WebAssembly, Android, a Windows shortcut.
_PROGRAM_STARTS = (
    b"\x7fELF",
    b"\xfe\xed\xfa\xce",
    b"\xfe\xed\xfa\xcf",
    b"\xce\xfa\xed\xfe",
    b"\xcf\xfa\xed\xfe",
    b"\xca\xfe\xba\xbe",
    b"\0asm",
    b"dex\n0",
    b"L\0\0\0\x01\x14\x02\0",
)
_SCRIPT_START = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(?:#! ?/|@echo\s+off|<\?php)", re.IGNORECASE)
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_INSTALLER_CLASS = re.compile(re.escape(bytes.fromhex("84100c0000000000c000000000000046")))
_SCRIPT_TAG = re.compile(rb"<script[\s>/]", re.IGNORECASE)
_LONGEST_MATCH_BYTES = 16
# A message that must be unpacked is a copy in memory, so it counts for many levels.
_UNPACKING_DEPTH = MIME_DEPTH // 4


def ending(filename: str) -> str:
    # Windows drops trailing dots and spaces, so "run.exe." runs.
    _, dot, last = filename.rstrip(". ").rpartition(".")
    return last.lower() if dot else ""


@cache
def _type_of_ending(name_ending: str) -> str:
    import mimetypes

    return mimetypes.types_map.get(f".{name_ending}", UNKNOWN)


def content_type_of(filename: str) -> str:
    return _TYPES.get(ending(filename)) or _type_of_ending(ending(filename)[:16])


def is_allowed(filename: str, content_type: str, entries: tuple[str, ...]) -> bool:
    """Whether a list of groups, endings and types admits the file. Its ending decides, as it does on opening it."""
    kind = content_type_of(filename) if ending(filename) else content_type
    for typed in entries or tuple(GROUPS):
        entry = typed.strip().lower()
        if group := GROUPS.get(entry) or GROUPS.get(f"{entry}s"):
            admitted = ending(filename) in group if ending(filename) else kind in group.values()
        elif "/" in entry or entry == "*":
            admitted = entry in ("*", "*/*", kind, kind.partition("/")[0] + "/*")
        else:
            entry = entry.rpartition(".")[2]
            admitted = entry == ending(filename) or (_TYPES.get(entry) == kind and kind != "text/plain")
        if admitted:
            return True
    return False


def is_program(filename: str, data: Chunk) -> bool:
    """By name or by content, also inside a zip archive or an attached message."""
    if _is_program_itself(filename, data):
        return True
    return ending(filename) == "eml" and _message_holds_program(bytes(data))


def _is_program_itself(filename: str, data: Chunk) -> bool:
    head = excerpt(data, 0, 512)
    if ending(filename) in _PROGRAMS or head.startswith(_PROGRAM_STARTS):
        return True
    if head.startswith(b"MZ") and b"\0" in head:  # A table of country codes may start with those letters too.
        return True
    if _SCRIPT_START.match(head.replace(b"\0", b"")):
        return True
    if head.startswith(_COMPOUND_FILE):
        return _holds(data, _INSTALLER_CLASS)
    if ending(filename) in ("html", "htm", "svg"):
        return _holds(data, _SCRIPT_TAG)
    return head.startswith(b"PK\x03\x04") and _archive_holds_program(data)


def _holds(data: Chunk, pattern: re.Pattern[bytes]) -> bool:
    window = b""
    return any(pattern.search(window := window[-_LONGEST_MATCH_BYTES:] + block) for block in blocks(data))


class _AsFile(io.RawIOBase):
    """Lets zipfile read the list at an archive's end without all of the archive being decoded into memory."""

    def __init__(self, data: Chunk) -> None:
        self._data, self._at = data, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max((0, self._at, len(self._data))[whence] + offset, 0)
        return self._at

    def read(self, size: int = -1) -> bytes:
        found = excerpt(self._data, self._at, len(self._data) if size < 0 else self._at + size)
        self._at += len(found)
        return found


def _archive_holds_program(data: Chunk) -> bool:
    import zipfile

    try:
        names = zipfile.ZipFile(_AsFile(data)).namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return False
    return any(ending(name) in _PROGRAMS or name.endswith("vbaProject.bin") for name in names)


def _message_holds_program(raw: bytes, depth: int = 0) -> bool:
    if _part_holds_program(parse_message(raw), depth):
        return True
    # Some mail programs end a line at a bare CR, and then find other parts.
    has_bare_cr = raw.count(b"\r") > raw.count(b"\r\n")
    return has_bare_cr and _part_holds_program(parse_message(raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n")), depth)


def _part_holds_program(part: Part, depth: int) -> bool:
    if part.overflows or depth >= MIME_DEPTH:  # What is not looked into could be one.
        return True
    if part.children:
        return any(_part_holds_program(child, depth + 1) for child in part.children)
    data = decoded(part.body or b"", part.encoding)
    if _is_program_itself(part.filename, data):
        return True
    is_message = part.content_type.startswith("message/") or ending(part.filename) == "eml"
    return is_message and _message_holds_program(bytes(data), depth + _UNPACKING_DEPTH)
