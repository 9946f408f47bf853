from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mail_common.imap.dates import parse_received
from mail_common.imap.parser import ReplyTooLarge, Splitter, parse
from mail_common.imap.replies import Replies

STREAM = (
    b'* 1 FETCH (BODY[HEADER.FIELDS (FROM TO)] {14}\r\n* 2 OK :(\r\n{3} UID 7 X "5 * \\"3\\" :(" Y NIL Z {0}\r\n)\r\n'
    b"* OK the end {12}\r\n"
    b'* LIST (\\Noselect) "/" [Gmail]/x\r\n'
    b"A1 OK done\r\n"
)


def test_strings_literals_and_atoms_stay_whole():
    fetch, status, listed, _ = Splitter().feed(STREAM)
    items = ["BODY[HEADER.FIELDS (FROM TO)]", b"* 2 OK :(\r\n{3}", "UID", "7", "X", b'5 * "3" :(', "Y", None, "Z", b""]
    assert parse(fetch) == ["*", "1", "FETCH", items]
    assert status == [b"* OK the end {12}"]
    assert parse(listed) == ["*", "LIST", ["\\Noselect"], b"/", "[Gmail]/x"]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from([STREAM, b"{2}", b"\r", b"\n", b"\r\n", b"* ", b"+ "]), max_size=9), st.data())
def test_any_split_of_the_bytes_gives_the_same_replies(pieces, data):
    stream = b"".join(pieces)
    cuts = [0, *sorted(data.draw(st.lists(st.integers(0, len(stream)), max_size=30))), len(stream)]
    splitter = Splitter()
    replies = [reply for start, end in pairwise(cuts) for reply in splitter.feed(stream[start:end])]
    assert replies == Splitter().feed(stream)


def test_an_absurd_literal_is_refused_before_it_arrives():
    with pytest.raises(ReplyTooLarge):
        Splitter().feed(b"* 1 FETCH (BODY[] {99999999999}\r\n")


@pytest.mark.parametrize(
    ("line", "uids"),
    [(b"SEARCH 4 2 (MODSEQ 9)", [4, 2]), (b"SEARCH", []), (b'ESEARCH (TAG "A") UID ALL 9,2:4', [9, 2, 3, 4])],
)
def test_search_replies(line, uids):
    assert Replies([], [[line]]).found() == uids


@pytest.mark.parametrize(
    ("value", "seconds"),
    [(b" 2-Jan-1970 00:00:00 -0030", 86_400 + 1800), (b"31-Feb-2020 00:00:00 +0000", 0), (b"soon", 0), (None, 0)],
)
def test_dates_received(value, seconds):
    assert parse_received(value) == seconds


@pytest.mark.parametrize("step", [1, 7, len(STREAM)])
def test_a_sink_takes_the_next_section_only(step):
    stream, taken, splitter = b"* LIST () NIL {1}\r\nx\r\n" + STREAM * 2, [], Splitter()
    splitter.sink = taken.append
    replies = [reply for at in range(0, len(stream), step) for reply in splitter.feed(stream[at : at + step])]
    expected = Splitter().feed(stream)
    assert b"".join(taken) == expected[1][1]
    expected[1][1] = b""
    assert replies == expected
