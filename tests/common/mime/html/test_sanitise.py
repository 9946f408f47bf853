import pytest

from mail_common.errors import MailError
from mail_common.limits import HTML_ATTRIBUTES, HTML_DEPTH, HTML_SEND_CHARS
from mail_common.mime.html import bleaching
from mail_common.mime.html.sanitise import sanitise


@pytest.mark.parametrize(
    "html",
    [
        "<p>Tea &amp; <b>cake</b> &lt;3 &amp;amp; für 会议</p>",
        '<a href="https://example.com/?a=1&amp;copy=2">Menu</a> <a href="mailto:ann@example.com">Ann</a>',
        '<img src="cid:chart.png" alt="Chart" width="200">',
        '<table cellpadding="4"><tbody><tr><td colspan="2" bgcolor="#eeeeee">a</td></tr></tbody></table>',
        '<pre><code>a\n  b</code></pre><ol start="3"><li>c</li></ol>',
    ],
)
def test_ordinary_html_is_unchanged(html):
    assert sanitise(html) == (html, [])


@pytest.mark.parametrize(
    ("html", "left", "report"),
    [
        ("a<script>b()</script>", "a", "script"),
        ('<p onclick="b()">a</p>', "<p>a</p>", "event handler onclick"),
        ('<a href="java&#9;script:b()">a</a>', "<a>a</a>", "javascript:"),
        ('<a href="data:text/html,b">a</a>', "<a>a</a>", "data:"),
        ('<a href="/relative">a</a>', "<a>a</a>", "/relative"),
        ('a<img src="https://example.com/p.gif">', "a", "https://example.com/p.gif"),
        ('<img src="cid:a" srcset="//example.com/b 2x">', '<img src="cid:a">', "srcset"),
        ('a<img src="data:image/svg+xml,b">', "a", "svg"),
        ('<p style="background:url(//example.com/b)">a</p>', "<p>a</p>", "//example.com/b"),
        ('a<iframe src="https://example.com">b</iframe>', "a", "frame"),
        ("<form>a<input name=b></form>", "<div>a</div>", "form"),
        ("a<svg><text>b</text></svg>", "a", "<svg>"),
        ('<meta http-equiv="refresh" content="0;url=//example.com">a', "a", "redirect"),
        ("a<!--[if mso]><img src=//example.com><![endif]-->", "a", "comment"),
    ],
)
def test_removals_are_listed(html, left, report):
    safe = sanitise(html)
    assert safe.html == left
    assert any(report in removal for removal in safe.removed)


def test_style_sheets_and_the_body_become_inline_styles():
    html = '<style>.a{color:red;font-family:"Old Face"}</style><body bgcolor="#eeeeee"><p class=a style="color:blue">a'
    assert sanitise(html).html == (
        '<div style="background-color:#eeeeee;">'
        """<p style='color:red;font-family:"Old Face";color:blue;'>a</p></div>"""
    )


def test_text_that_loses_its_background_picture_is_made_legible():
    safe = sanitise('<p style="color:#fff;background:url(//example.com/night.jpg)">Sale</p>')
    assert '<span style="color:#000000;">Sale</span>' in safe.html
    assert any("text colour" in removal for removal in safe.removed)


def test_a_table_inside_a_paragraph_settles():
    safe = sanitise("<p>a<table><tr><td>b</table>")
    assert "<td>b</td>" in safe.html
    assert sanitise(safe.html) == (safe.html, [])


@pytest.mark.parametrize(
    "html",
    [
        "a" * (HTML_SEND_CHARS + 1),
        "<div>" * (HTML_DEPTH + 1),
        f"<style>p{{font-family:{'a' * 9000}}}</style>" + "<p>a" * 200,
        f"<p {' '.join(f'a{number}' for number in range(HTML_ATTRIBUTES + 1))}>a",
    ],
    ids=["long", "deep", "styles", "attributes"],
)
def test_past_the_limits_is_refused(html):
    with pytest.raises(MailError, match="html_refused"):
        sanitise(html)


@pytest.mark.parametrize("addition", ["<script>a()</script>", "<b>more</b>"])
def test_markup_that_changes_in_the_writing_is_refused(monkeypatch, addition):
    monkeypatch.setattr(bleaching, "bleached", lambda html: html + addition)
    with pytest.raises(MailError, match="reads differently"):
        sanitise("<p>a</p>")


def test_the_linear_walker_writes_what_the_library_writes():
    html = "a<table><tbody>" + "<tr><td>b<b>c<i>d</i></b>e</td><td></td></tr>" * 5 + "</tbody></table>f<p>g<br>h</p>"
    assert bleaching.bleached(html) == html
