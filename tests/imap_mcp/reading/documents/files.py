"""Small files of each format, built in memory, and the readers without their child process."""

import io
import struct
import zipfile

import pytest

from imap_mcp._shared.errors import MailError
from imap_mcp.reading.documents import worker
from imap_mcp.reading.documents.exchange import Request
from imap_mcp.reading.documents.kinds import binary_kind


def read(data, page=0):
    return worker.read(Request(binary_kind(data), page), lambda: data)


def refusal(data, page=0):
    with pytest.raises(MailError) as caught:
        read(data, page)
    return caught.value


def saved(thing, *arguments, **options):
    buffer = io.BytesIO()
    thing.save(buffer, *arguments, **options)
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


PICTURE = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "


def words(text, x=50, y=700):
    return f"BT /F 12 Tf {x} {y} Td ({text}) Tj ET "


def pdf(*pages, annotations=(), trailer=""):
    """Each page is its content stream. The annotations go on the first, and are the form's fields."""
    first = 3 + 2 * len(pages)
    marks = " ".join(f"{first + n} 0 R" for n in range(len(annotations)))
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{marks}]>>>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
    ]
    for n, content in enumerate(pages):
        font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>"
        page = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {4 + 2 * n} 0 R/Annots[{'' if n else marks}]"
        objects += [f"<<{page}{font}>>", f"<</Length {len(content)}>>stream\n{content}\nendstream"]
    objects += [f"<</Type/Annot/Rect[10 10 90 30]{annotation}>>" for annotation in annotations]
    body, table = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer<</Root 1 0 R/Size {len(objects) + 1}{trailer}>>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + end).encode("cp1252")


def ole(streams):
    """A compound file of up to three streams, each padded to eight sectors so that none needs the mini stream."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def entry(name, kind, sibling, child, start, size):
        encoded = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBBIII36xIQ", encoded, len(encoded), kind, 1, free, sibling, child, start, size)

    table, directory = [0xFFFFFFFD, end], entry("Root Entry", 5, free, 1, end, 0)
    for number, name in enumerate(streams, 1):
        directory += entry(name, 2, number + 1 if number < len(streams) else free, free, len(table), 4096)
        table += [*range(len(table) + 1, len(table) + 8), end]
    fields = struct.pack("<16x5H10x9I", 0x3E, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, end, 0, end, 0, 0)
    header = (bytes.fromhex("d0cf11e0a1b11ae1") + fields).ljust(512, b"\xff")
    sectors = struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff") + directory.ljust(512, b"\0")
    return header + sectors + b"".join(content.ljust(4096, b"\0") for content in streams.values())
