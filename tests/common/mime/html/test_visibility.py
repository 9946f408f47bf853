"""Reading, inspecting and sanitising agree on what a reader sees."""

import pytest

from mail_common.mime.html.appearance import shared_gallery
from mail_common.mime.html.inspection import inspect
from mail_common.mime.html.markdown import to_markdown
from mail_common.mime.html.sanitise import sanitise
from tests.common.mime.html.samples import HIDDEN, VISIBLE, page, sheet

PHRASE = "the ferry leaves at noon"


@pytest.mark.parametrize("markup", HIDDEN)
def test_hidden_text_is_left_out_and_reported(markup):
    html = page(markup, PHRASE)
    assert to_markdown(html) == ("Before.\n\nAfter.", PHRASE)
    assert inspect(html).hidden_text == PHRASE
    safe = sanitise(html)
    assert PHRASE not in safe.html
    assert any(PHRASE in removal for removal in safe.removed)


@pytest.mark.parametrize("markup", VISIBLE)
def test_visible_text_stays(markup):
    html = page(markup, PHRASE)
    for version in (html, sanitise(html).html):
        text, hidden = to_markdown(version)
        assert PHRASE in text
        assert not hidden


def test_text_that_only_a_phone_shows_is_read():
    css = "@media only screen and (max-width:480px){.phone{display:block!important}}"
    assert to_markdown(sheet(css, '<p class="phone" style="display:none">Tap here</p>')) == ("Tap here", "")


def test_a_table_takes_its_own_font_size_only_without_a_doctype():
    html = '<div style="font-size:0"><table><tr><td>Total</td></tr></table></div>'
    assert to_markdown(html).text == "Total"
    assert to_markdown("<!doctype html>" + html).hidden == "Total"


def test_labels_code_and_padding_are_not_reported():
    html = (
        "<title>A title of several words</title><!-- Header : BEGIN --><!-- end of top menu -->"
        "<script>let a = 1</script>"
        "<!--[if mso]><table><tr><td width=600><![endif]--><div hidden>&zwnj;&nbsp;&#847;</div><p>Hello</p>"
    )
    assert to_markdown(html) == ("Hello", "")


@pytest.mark.parametrize("attribute", ['opacity="0"', 'display="none"', 'visibility="hidden"', 'font-size="0"'])
def test_attributes_hide_text_only_in_a_drawing(attribute):
    assert to_markdown(f"<p {attribute}>Hello</p><svg><text {attribute}>{PHRASE}</text></svg>") == ("Hello", PHRASE)


def test_hidden_words_split_by_tags_are_reported_whole():
    assert to_markdown("<div hidden><p>un<b>seen</b></p><p>words</p></div>Hi").hidden == "unseen words"


def test_the_rules_of_one_message_do_not_reach_the_next():
    for css, hidden in [("p{display:none}", PHRASE), ("p{color:navy}", ""), ("p{font-size:0}", PHRASE)]:
        assert to_markdown(sheet(css, f"<p>{PHRASE}</p>")).hidden == hidden


@pytest.mark.parametrize(
    "html",
    [
        "<div style='" + "".join(f"--v{n}:1;" for n in range(500)) + "'>",
        "".join(f"<p style=top:{n}px>a" for n in range(500)),
    ],
    ids=["variables", "styles"],
)
def test_many_styles_are_not_kept_for_later_messages(html):
    before = shared_gallery(2, True)
    to_markdown(html + "".join(f"<p style=--x:{n}>a" for n in range(30)))
    assert shared_gallery(2, True) is not before
