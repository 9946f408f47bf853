from hypothesis import given
from hypothesis import strategies as st

from mail_common.imap.uids import covering_set, parse_uids


@given(st.sets(st.integers(1, 300)), st.integers(1, 300), st.integers(8, 200))
def test_a_covering_set_is_short_and_leaves_nothing_out(uids, open_from, most_chars):
    (text,) = covering_set(sorted(uids), open_from, most_chars).parts
    assert len(text) <= most_chars
    assert set(parse_uids(text.replace("*", "999"))) >= uids | set(range(open_from, 1000))
