import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mail_common.guard.cleaning import clean, reveal
from mail_common.guard.envelope import present
from mail_common.guard.results import Result

AWKWARD = (
    "a1 !([\r\n\t\0\x1b\x85\xad\u200b\u200c\u200d\u202e\u2028\ufe0f\u20e3\ufeff\ud800یक्👩💻🏴葛\U000e0067\U000e0100"
)
texts = st.text(st.sampled_from(AWKWARD), max_size=12)


@pytest.mark.parametrize(
    "text",
    [
        "👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 👍🏽",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "می\u200cخواهم",
        "क्\u200dष",
        "葛\U000e0100城",
        "def f():\n\treturn  1\n\n| a   | b |",
    ],
)
def test_what_belongs_to_the_text_survives(text):
    assert clean(text) == reveal(text) == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("a\0\x1b[2Jb\x7f", "a[2Jb"),
        ("pay\u200b\u200c\u200d\xad\u034f\ufeffnow", "paynow"),
        ("\u202egpj.exe\u202c", "gpj.exe"),
        ("hi\U000e0064\U000e006f", "hi"),
        ("🏴\U000e0064\U000e006f\U000e007f", "🏴"),
        ("😀" + "\ufe0f\ufe01\U000e0105" * 9, "😀\ufe0f"),
        ("a\r\nb\rc\u2028d\x85e", "a\nb\nc\nd\ne"),
        ("!\u200b[x](https://a.example/p.png)", "! [x](https://a.example/p.png)"),
    ],
)
def test_what_nobody_sees_goes(text, cleaned):
    assert clean(text) == cleaned


def test_outgoing_text_has_it_spelt_out():
    assert reveal("a\u200bb\r\nc\rd") == "a\\u{200B}b\r\nc\\u{000D}d"
    assert reveal("![a](https://a.example) ![b](cid:b.png)") == "!\\u{5B}a](https://a.example) ![b](cid:b.png)"


@settings(derandomize=True, max_examples=2000, deadline=None)
@given(texts)
def test_cleaning_is_idempotent(text):
    assert clean(clean(text)) == clean(text)


@settings(derandomize=True, max_examples=1000, deadline=None)
@given(texts)
def test_revealing_loses_nothing(text):
    assert re.sub(r"\\u\{(\w+)\}", lambda match: chr(int(match[1], 16)), reveal(text)) == text


class Names(Result):
    names: list[str]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.text(st.sampled_from(AWKWARD + '\b\f\x7f\\"'), max_size=3), max_size=3))
def test_a_result_has_each_of_its_texts_cleaned(names):
    assert present(Names.model_construct(names=names), "imap").data["names"] == [*map(clean, names)]
