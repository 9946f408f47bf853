import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mail_common.mime.transfer import Decoder, decode

PIECES = [b"QUJD", b"QQ", b"R", b"=", b"==", b"\r\n", b"\n", b" ", b"=C3", b"#86)C\r\n", b"\xff", b"end"]


@pytest.mark.parametrize("encoding", ["base64", "quoted-printable", "uuencode", ""])
@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map(b"".join), st.integers(1, 9))
def test_portions_decode_as_the_whole_does(encoding, data, step):
    decoder = Decoder(encoding)
    portions = [decoder.feed(data[at : at + step]) for at in range(0, len(data), step)]
    assert b"".join([*portions, decoder.finish()]) == decode(data, encoding)
