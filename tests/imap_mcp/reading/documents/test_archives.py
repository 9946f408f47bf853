"""Archives are listed, never unpacked."""

import gzip
import io
import tarfile

import pytest

from imap_mcp._shared import limits
from tests.imap_mcp.reading.documents.files import read, zipped


def tar(packing):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{packing}") as archive:
        for name in ("Büro/a.txt", "b.txt"):
            entry = tarfile.TarInfo(name)
            entry.size = 3
            archive.addfile(entry, io.BytesIO(b"abc"))
    return buffer.getvalue()


@pytest.mark.parametrize("packing", ["zip", "", "gz", "bz2", "xz"])
def test_listing(packing):
    data = zipped({"Büro/": "", "Büro/a.txt": "abc", "b.txt": "abc"}) if packing == "zip" else tar(packing)
    assert read(data).text == "Büro/a.txt (3 bytes)\nb.txt (3 bytes)"


def test_one_gzipped_file():
    buffer = io.BytesIO()
    with gzip.GzipFile("report.xml", "w", fileobj=buffer) as file:
        file.write(b"<report/>")
    assert read(buffer.getvalue()).text == "report.xml (9 bytes)"


def test_a_locked_zip_is_listed_as_locked():
    data = bytearray(zipped({"pay.pdf": "x"}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    assert read(bytes(data)).text == "pay.pdf (1 bytes, locked with a password)"


def test_cuts_are_marked(monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_FILES", 2)
    assert read(zipped(dict.fromkeys("abc", ""))).text.splitlines()[2].startswith("[Cut")
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100)
    assert read(tar("gz")).text.splitlines()[1].startswith("[Cut")
