import random

import pytest

from mail_common.limits import HTML_READ_CHARS
from mail_common.mime.html.cascade import STYLE_SHEET_CHARS
from mail_common.mime.html.markdown import to_markdown

TRACKED = "https://click.mailer.example/ls/click?upn=" + "aB3x" * 40


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("", ""),
        ("<h2>News</h2><p>One\n  <b>t</b>wo &amp; three<br>four</p>", "## News\n\nOne two & three\nfour"),
        ("<div>a</div><div><br></div><div>b</div><div>c<br></div><div>d</div>", "a\n\nb\nc\nd"),
        ("<ol start=3><li>a<ul><li>b<li><p>c</ul><li>d</ol>", "3. a\n   - b\n   - c\n4. d"),
        ("Yes<blockquote><p>a</p><p>b</p><blockquote>c</blockquote></blockquote>", "Yes\n\n> a\n>\n> b\n>\n> > c"),
        ('Yes<div class="yahoo_quoted">Ann wrote:<div>Tea?</div></div>', "Yes\n\n> Ann wrote:\n> Tea?"),
        ('Yes<hr><div id="divRplyFwdMsg"><b>From:</b> Ann</div>', "Yes\n\n---\nFrom: Ann"),
        ("<pre>if a:\n    b()\n\nc</pre>", "```\nif a:\n    b()\n\nc\n```"),
        ("<p><s>$20</s> $9<sup>99</sup> for <code>a_b</code></p>", "~~$20~~ $9^99 for `a_b`"),
        ("<p>می<span>&zwnj;</span>خواهم</p>", "می\u200cخواهم"),
        ('<img src="a.png" alt="Sales by month"><img src="b.png" alt="spacer"><img src=c>', "(image: Sales by month)"),
        ("<table><tr><th>Item<th>Cost<tr><td>a|b<td>4</table>", "| Item | Cost |\n|---|---|\n| a\\|b | 4 |"),
        (
            "<table><tr><td rowspan=2>Mon<td>9<td>Gym<tr><td>10<td>Tea<tr><td colspan=2>All<td>2</table>",
            "| Mon | 9 | Gym |\n|---|---|---|\n|  | 10 | Tea |\n| All |  | 2 |",
        ),
        ("<table><tr><td><table><tr><td>Total<td>$5</table><tr><td><p>Thanks</table>", "Total $5\n\nThanks"),
    ],
)
def test_structure(html, text):
    assert to_markdown(html).text == text


@pytest.mark.parametrize(
    ("address", "label", "text"),
    [
        ("https://example.com/a", "Menu", "[Menu](https://example.com/a)"),
        ("https://example.com/a", "<div>Menu</div>", "[Menu](https://example.com/a)"),
        ("https://example.com/a", '<img src="a" alt="Shop">', "[Shop](https://example.com/a)"),
        ("https://example.com/a", '<img src="a">', ""),
        ("https://example.com/a?id=7&utm_source=news", "Menu", "[Menu](https://example.com/a?id=7)"),
        ("https://example.com/", "https://example.com", "https://example.com"),
        ("https://example.com/a (b)", "Menu", "[Menu](https://example.com/a%20%28b%29)"),
        ("mailto:ann@example.com", "ann@example.com", "ann@example.com"),
        ("mailto:bob@example.net", "ann@example.com", "[ann@example.com](mailto:bob@example.net)"),
        ("javascript:go()", "Menu", "Menu"),
        (TRACKED, "Offers", "[Offers](https://click.mailer.example/…)"),
        (TRACKED, "Sign in", f"[Sign in]({TRACKED})"),
        (f"https://example.com/verify?t={'x' * 400}", "Go", f"[Go](https://example.com/verify?t={'x' * 400})"),
        ("https://other.example", "bank.example", "[bank.example](https://other.example) (goes to other.example)"),
        ("https://bank.example@other.example/", "Bank", "[Bank](https://other.example/)"),
        ("https://other.example\\@bank.example", "Bank", "[Bank](https://other.example/@bank.example)"),
        ("https://bаnk.example/", "Bank", "[Bank](https://xn--bnk-6cd.example/)"),
    ],
)
def test_links(address, label, text):
    assert to_markdown(f'<a href="{address}">{label}</a>').text == text


@pytest.mark.parametrize(
    "label",
    [
        "Log in at bank.example today",
        "bank&#8203;.example",
        "bank.shop",
        "bank.example.",
        "bank.example:443",
        "<div>https://bank.example</div><div>Sign in</div>",
    ],
)
def test_a_label_that_names_another_host_gets_the_true_one(label):
    assert to_markdown(f'<a href="https://other.example/a">{label}</a>').text.endswith("(goes to other.example)")


@pytest.mark.parametrize(
    "label", ["README.md", "report.pdf", "See other.example today", "https://other.example/?to=ann@example.org"]
)
def test_other_labels_raise_no_alarm(label):
    assert "goes to" not in to_markdown(f'<a href="https://other.example/?to=ann@example.org">{label}</a>').text


def test_a_base_element_cannot_hide_where_a_link_leads():
    text = to_markdown('<base href="https://other.example/a/"><a href="b">https://bank.example</a>').text
    assert text == "[https://bank.example](https://other.example/a/b) (goes to other.example)"


def test_full_links_are_whole():
    assert to_markdown(f'<a href="{TRACKED}">Offers</a>', full_links=True).text == f"[Offers]({TRACKED})"


def test_links_that_close_each_other_count_towards_the_depth():
    assert "too deeply nested" in to_markdown('<a><tr><a href="u">z</a></tr><b>' * 2000).text


def test_a_link_never_becomes_an_image():
    assert "![" not in to_markdown('Look!<a href="https://example.com">here</a>').text


@pytest.mark.parametrize(
    "filler",
    [
        "<div>" * 100_000,
        "<table><td>" * 1000,
        "<span><div></span>" * 1000,
        "<svg><style>" + "<div>" * 1000,
        "<p " + " ".join(f"a{n}" for n in range(5000)) + ">",
        "".join(f"<p><b id={n}>" for n in range(300)) + "<p>x</p>" * 2000,
        f"<p><b title={'a' * 100_000}>" + "<p>x</p>" * 2000,
    ],
    ids=["unclosed", "tables", "ignored end tags", "inside svg", "attributes", "reopened", "reopened and large"],
)
def test_past_the_nesting_limits_the_rest_is_plain_text(filler):
    text, hidden = to_markdown(f"<p hidden>unseen</p><p>First</p>{filler}<p>Last &amp; least")
    assert text.startswith("First")
    assert "too deeply nested" in text
    assert text.endswith("Last & least")
    assert hidden == "unseen"


@pytest.mark.parametrize("row", ["<p>a", "<li>a", "<tr><td><font size=2>a<td><span>b", "<font><p>a</font></p>"])
def test_sloppy_markup_is_not_taken_for_deep(row):
    assert "nested" not in to_markdown("<table>" * row.startswith("<tr") + row * 1000).text


def test_oversized_input_is_marked():
    assert to_markdown("a" * HTML_READ_CHARS + "Z").text.endswith("is left out.]")
    assert to_markdown(f"<style>{' ' * STYLE_SHEET_CHARS}a{{}}</style>Hi").text.endswith("what follows.]\n\nHi")


def test_no_word_is_lost_or_repeated_in_any_tangle_of_tags():
    tags = ["a href=//a.example", "b", "blockquote", "br", "caption", "code", "div", "h1", "hr", "li", "ol", "p", "pre"]
    tags += ["s", "sup", "table", "td", "td colspan=2", "td rowspan=3", "th", "tr", "ul", "svg", "img alt=Cat"]
    chance = random.Random(7)
    for _ in range(500):
        html = "".join(
            f"<{chance.choice(['', '', '/'])}{chance.choice(tags)}>" + chance.choice(["", f"w{n}w"]) for n in range(40)
        )
        text = to_markdown(html, full_links=chance.random() < 0.5).text
        assert all(text.count(f"w{n}w") == html.count(f"w{n}w") for n in range(40)), html
