import base64
import binascii
import io
import random
import zipfile
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mail_common.mime.transfer import decode
from mail_common.mime.writing import chunks
from mail_common.mime.writing.chunks import BLOCK_BYTES, Base64, Joined, Lazy, decoded, excerpt, located
from mail_common.mime.writing.file_types import is_program

from .samples import seeded

LARGE = random.Random(1).randbytes(3 * BLOCK_BYTES + 5)


def as_stored(data):
    return decoded(memoryview(base64.encodebytes(data)), "base64")


@seeded
@given(st.lists(st.binary(max_size=130), max_size=5))
def test_base64_is_the_same_wherever_blocks_end(pieces):
    encoded = Base64(Joined(pieces))
    assert bytes(encoded) == base64.encodebytes(b"".join(pieces)).replace(b"\n", b"\r\n")
    assert len(encoded) == len(bytes(encoded))


@seeded
@pytest.mark.parametrize("encoding", ["base64", "quoted-printable", "uuencode", ""])
@given(st.lists(st.sampled_from([b"QUJD", b"QQ==", b"QUI=", b"\r\n", b"\n", b"\r", b"=", b"4", b" "]), max_size=12))
def test_decoding_in_blocks_gives_what_decoding_at_once_does(encoding, pieces):
    body = b"".join(pieces)
    with patch.object(chunks, "BLOCK_BYTES", 1):
        data = decoded(memoryview(body), encoding)
        assert bytes(data) == decode(body, encoding) and len(data) == len(bytes(data))


def test_a_sound_file_is_not_copied():
    for data in as_stored(LARGE), decoded(binascii.b2a_qp(LARGE, istext=False), "quoted-printable"):
        assert isinstance(data, Lazy) and bytes(data) == LARGE
        assert excerpt(data, 10, 2 * BLOCK_BYTES) == LARGE[10 : 2 * BLOCK_BYTES]


def test_views_are_located_by_all_their_bytes():
    raw = bytes(1000) + b"x" + bytes(1000) + LARGE + LARGE[::-1]
    views = [memoryview(raw)[at : at + 2 * BLOCK_BYTES] for at in (1001, len(LARGE) + 2001, 5)]
    others = [memoryview(LARGE[:-1] + b"other"), memoryview(raw)[:10], b"new"]
    assert [at for _, at in located(views + others, raw)] == [1001, len(LARGE) + 2001, 5, None, None, None]


@pytest.mark.parametrize("shift", range(9))
def test_a_script_is_found_across_blocks(shift):
    page = b"x" * (BLOCK_BYTES - shift)
    assert is_program("a.html", page + b"<script>") and not is_program("a.html", page + b"<scripts>")


@pytest.mark.parametrize("name", ["run.exe", "notes.txt"])
def test_a_stored_archive_is_looked_into(name):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.comment = b"With a comment, its list must be searched for."
        archive.writestr(name, LARGE)
    assert is_program("a.zip", as_stored(buffer.getvalue())) == (name == "run.exe")
