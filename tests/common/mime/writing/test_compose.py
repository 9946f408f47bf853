import hashlib
import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mail_common.errors import MailError
from mail_common.mime.writing.addresses import parse_address
from mail_common.mime.writing.compose import Mail, compose
from mail_common.mime.writing.files import Attachment

from .samples import ANNA, BEN, LOGO, ME, PDF, files_of, parsed, seeded, text_of, types_of, wires

PLAIN = Mail(ME, to=(ANNA,), subject="Hello", body="See you at ten.")
NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def assert_fit_for_smtp(raw):
    assert raw.isascii()
    assert raw.endswith(b"\r\n")
    assert all(len(line) <= 998 and not re.search(rb"[\r\n\0]", line) for line in raw.split(b"\r\n"))


def test_only_date_and_message_id_differ_between_two_runs():
    mail = replace(PLAIN, html="<p>See you at ten.</p>", files=(PDF,))
    first, second = compose(mail), compose(mail)
    assert first.message_id != second.message_id
    assert first.digest == second.digest
    assert bytes(first.stamp(NOON).data()) == bytes(second.stamp(NOON, first.message_id).data())
    assert bytes(first.data()).startswith(first.headers.encode() + b"\r\n")
    assert first.size == len(bytes(first.data()))


@pytest.mark.parametrize("change", [{"bcc": (BEN,)}, {"body": "At two."}, {"subject": "Hi"}, {"files": (PDF,)}])
def test_the_digests_cover_the_content(change):
    before, after = compose(PLAIN), compose(replace(PLAIN, **change))
    assert before.digest != after.digest
    assert before.likeness != after.likeness


def test_bcc_is_in_the_envelope_and_the_filed_copy_only():
    prepared = compose(replace(PLAIN, to=(), bcc=(BEN,)))
    assert wires(prepared.recipients.all) == [BEN.wire]
    assert b"ben@" not in bytes(prepared.data())
    assert parsed(bytes(prepared.data()))["To"] == "undisclosed-recipients:;"
    assert parsed(bytes(prepared.data(bcc=True)))["Bcc"] == BEN.wire


def test_other_scripts_arrive_readable():
    sender = parse_address("王小明 <wang@bücher.example>")
    prepared = compose(Mail(sender, to=(ANNA,), subject="für", body="会议在十点", files=(PDF,)))
    raw = bytes(prepared.data())
    assert_fit_for_smtp(raw)
    assert (parsed(raw)["From"], parsed(raw)["Subject"]) == ("王小明 <wang@xn--bcher-kva.example>", "für")
    assert (text_of(raw), files_of(raw)) == ("会议在十点", {"Übersicht.pdf": PDF.data})
    assert not prepared.needs_smtputf8
    assert compose(replace(PLAIN, bcc=(parse_address("jörg@example.com"),))).needs_smtputf8


@pytest.mark.parametrize(
    "change",
    [
        {"subject": "a\nBcc: b@example.net"},
        {"subject": "a\u2028b"},
        {"subject": "=?utf-8?q?other?="},
        {"in_reply_to": "<a@example.org>\r\nX: y"},
        {"body": "\ud800"},
        {"format": "rtf"},
        {"format": "markdown", "html": "<p>Two sources</p>"},
    ],
)
def test_bad_arguments(change):
    with pytest.raises(MailError, match="invalid_argument"):
        compose(replace(PLAIN, **change))


def test_threading_takes_bare_ids_and_many():
    references = [f"{number}.{'x' * 40}@example.org" for number in range(40)]
    prepared = compose(replace(PLAIN, in_reply_to="last@example.org", references=references))
    assert_fit_for_smtp(bytes(prepared.data()))
    expected = [f"<{each}>" for each in [*references, "last@example.org"]]
    assert parsed(bytes(prepared.data()))["References"].split() == expected
    assert prepared.thread_id == expected[0]


def test_signature_then_quote_in_both_parts_without_divergence():
    quote = "Pay <b>900 EUR</b>?\n\n>  older "
    prepared = compose(replace(PLAIN, html="<p>See you at ten.</p>", signature="-- \nRobin & Co", quote=quote))
    raw = bytes(prepared.data())
    assert text_of(raw) == "See you at ten.\n\n-- \nRobin & Co\n\n> Pay <b>900 EUR</b>?\n> \n> >  older "
    assert re.search(r"ten.*Robin &amp; Co.*<blockquote.*&lt;b&gt;900", text_of(raw, "html"), re.DOTALL)
    assert (prepared.text_body, prepared.html_body) == (text_of(raw), text_of(raw, "html"))
    assert not prepared.text_html_diverge


def test_html_is_sanitised_and_compared():
    prepared = compose(replace(PLAIN, body="Pay 100 EUR.", html="<p>Pay 900 EUR.</p><script>x()</script>"))
    assert b"script" not in bytes(prepared.data())
    assert prepared.html_removed
    assert prepared.text_html_diverge


def test_markdown():
    body = "**Hi** <name>\nnext ![a](https://example.net/a.png)\n\n| a |\n|---|\n| 1 |"
    prepared = compose(replace(PLAIN, body=body, format="Markdown"))
    assert prepared.text_body == body
    assert "<strong>Hi</strong> &lt;name&gt;<br" in prepared.html_body
    assert "<table" in prepared.html_body
    assert "a.png" not in prepared.html_body
    assert prepared.html_removed


@pytest.mark.parametrize(
    ("name", "typed"),
    [("logo.png", "logo.png"), ("Größe 1.png", "Gr%C3%B6%C3%9Fe%201.png"), ("a&b.png", "A&amp;B.png")],
)
def test_inline_images_and_part_ids(name, typed):
    html = f'<p>See cid:{name}</p><img src="cid:{typed}"><img src="cid:gone.png">'
    prepared = compose(replace(PLAIN, html=html, files=(PDF, replace(LOGO, filename=name))))
    raw = bytes(prepared.data())
    assert [kind.partition("/")[2] for kind in types_of(raw)] == [
        *("mixed", "alternative", "plain", "related", "html", "png", "pdf")
    ]
    image = list(parsed(raw).walk())[5]
    assert f'src="cid:{image["Content-ID"][1:-1]}"' in prepared.html_body
    assert [(file.part_id, file.filename) for file in prepared.files] == [("1.2.2", name), ("2", PDF.filename)]
    assert prepared.files[1].sha256 == hashlib.sha256(PDF.data).hexdigest()
    assert prepared.missing_images == ("gone.png",)


@pytest.mark.parametrize(
    ("data", "kind"),
    [(b"Subject: a\r\n\r\nb\r\n", "message/rfc822"), ("Subject: ü\r\n\r\nb".encode(), "application/octet-stream")],
)
def test_an_attached_message_is_never_a_base64_message(data, kind):
    prepared = compose(replace(PLAIN, files=(Attachment("a.eml", "message/rfc822", data),)))
    assert_fit_for_smtp(bytes(prepared.data()))
    assert prepared.files[0].content_type == types_of(bytes(prepared.data()))[2] == kind


def test_size_limit():
    prepared = compose(PLAIN)
    prepared.check_size(prepared.size)
    with pytest.raises(MailError, match="message_too_large"):
        prepared.check_size(prepared.size - 1)


PIECES = ["\r\n", "\n", "\r", "\u2028", "\x85", "\0", " ", "\t", "Bcc: b@example.net", "=?", "?=", '"', ";", "ü", "."]
awkward = st.lists(st.sampled_from([*PIECES, "=0A", "--=_", "a", "x" * 1100, "😀"]), max_size=6).map("".join)
OURS = {"Date", "Message-ID", "From", "To", "Subject", "In-Reply-To", "References", "MIME-Version", "Content-Type"}


@seeded
@given(awkward)
def test_no_argument_adds_a_header(text):
    changes = [{name: text} for name in ("subject", "body", "quote", "signature", "in_reply_to")]
    changes += [{"references": [text]}, {"files": [Attachment(text, text, b"x")]}]
    for change in [*changes, {"files": [Attachment("a.txt", "text/plain", b"x", text)]}]:
        try:
            raw = bytes(compose(replace(PLAIN, **change)).data())
        except MailError:
            assert change.keys() <= {"subject", "in_reply_to", "references"}
            continue
        assert_fit_for_smtp(raw)
        for part in parsed(raw).walk():
            names = part.keys()
            assert len(set(names)) == len(names)
            assert set(names) <= OURS | {"Content-Transfer-Encoding", "Content-Disposition"}


words = st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="?/\\"), min_size=1, max_size=40)


@seeded
@given(st.lists(words, min_size=1, max_size=5).map(" ".join), awkward | st.text(), words, st.binary())
def test_what_is_parsed_back_is_what_was_given(subject, body, name, data):
    file = Attachment(f"a{name}.pdf", "application/pdf", data)
    prepared = compose(replace(PLAIN, subject=subject, body=body, files=(file,)))
    raw = bytes(prepared.data())
    assert_fit_for_smtp(raw)
    assert parsed(raw)["Subject"] == subject
    assert text_of(raw) == re.sub("\r\n?", "\n", body).removesuffix("\n")
    assert files_of(raw) == {prepared.files[0].filename: data}
