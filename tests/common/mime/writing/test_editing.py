from dataclasses import replace

import pytest

from mail_common.errors import MailError
from mail_common.mime.headers import Headers
from mail_common.mime.writing.compose import Mail, compose
from mail_common.mime.writing.draft_id import draft_digest
from mail_common.mime.writing.editing import Edit, edit_draft
from mail_common.mime.writing.replies import forward
from mail_common.mime.writing.stored import draft_data, is_ours

from .samples import (
    ALIAS,
    ANNA,
    BEN,
    IDENTITIES,
    LOGO,
    ME,
    PDF,
    THUNDERBIRD,
    draft,
    files_of,
    parsed,
    text_of,
    types_of,
)

REPLY = Mail(
    ME,
    (ANNA,),
    body="At ten.",
    signature="Robin",
    attribution="On 2 Mar 2026, Anna wrote:",
    quote="When *exactly*?",
    in_reply_to="<3@example.com>",
)
TAIL = "\n\n-- \nRobin\n\nOn 2 Mar 2026, Anna wrote:\n> When *exactly*?"
FILES = {"map.png": b"map", "menu.pdf": b"menu"}


def ours(mail=REPLY, **changes):
    mail = replace(mail, **changes)
    return bytes(draft_data(compose(mail), mail.format))


def edited(raw, **changes):
    return bytes(edit_draft(raw, Edit(**changes)).data)


def test_a_header_edit_changes_nothing_else():
    result = edit_draft(THUNDERBIRD, Edit(subject="Früher", cc=[BEN, ALIAS], bcc=[]))
    before, after = dict(parsed(THUNDERBIRD)), dict(parsed(bytes(result.data)))
    assert {name for name in before | after if before.get(name) != after.get(name)} == {"Subject", "Cc", "BCC", "Date"}
    assert bytes(result.data).partition(b"\r\n\r\n")[2] == THUNDERBIRD.partition(b"\r\n\r\n")[2]
    assert (result.had_recipients, result.added_recipients) == (True, (ALIAS,))


def test_edits_keep_whose_draft_it_is_and_its_digest():
    for raw, mine in ((THUNDERBIRD, False), (draft("Subject: No id"), False), (ours(), True)):
        after = edited(edited(raw, body="New", format="markdown"), sender=ALIAS)
        assert (is_ours(Headers(after)), draft_digest(after)) == (mine, draft_digest(raw))


@pytest.mark.parametrize("body", ["At two.", "At two." + TAIL, "At two.\n\n-- \nRobin"])
def test_a_new_body_keeps_signature_and_quote_once(body):
    assert text_of(edited(ours(), body=body)) == "At two." + TAIL


def test_the_quote_can_be_dropped_or_answered_inline():
    assert text_of(edited(ours(), keep_quote=False)) == "At ten.\n\n-- \nRobin"
    assert text_of(edited(ours(), body="> When *exactly*?\nAt two.")) == "> When *exactly*?\nAt two."


def test_a_quotation_in_new_mail_is_the_writers_own():
    assert text_of(edited(ours(Mail(ME, body="As they say:\n> Less is more")), body="New")) == "New"


@pytest.mark.parametrize(
    "words", ["--- Agenda ---\nTime: ten\nPlace: here", "Hi\n\nFrom: Berlin\nTo: Rome\nOn: 2 May\nSeat: 4"]
)
def test_old_words_are_not_taken_for_the_original(words):
    assert text_of(edited(ours(body=words), body="New")) == "New" + TAIL


def test_a_forward_keeps_the_original_and_its_files():
    mail = forward(Headers(b"From: anna@example.com\r\n"), "Text\n\n-- \nAnna", IDENTITIES, [PDF])
    raw = edited(ours(mail, body="Old"), body="New")
    assert (text_of(raw), files_of(raw)) == (f"New\n\n{mail.forwarded}", {PDF.filename: PDF.data})


@pytest.mark.parametrize(
    "tail",
    [
        "-----Original Message-----\nFrom: Anna\nSent: Monday\n\nWhen?",
        "________________________________\nVon: Anna\nGesendet: Montag\n\nWann?",
        "From: Anna <anna@example.com>\nSent: Monday\nTo: Robin\nSubject: Lunch\n\nWhen?",
        "On Mon, Mar 2, 2026 at 9:30 AM Anna <\nanna@example.com> wrote:\n> When?",
        "> On 2 Mar 2026, at 09:30, Anna wrote:\n> \n> When?",
    ],
)
def test_other_programs_quotes_are_kept(tail):
    raw = draft("In-Reply-To: <3@example.com>", body=f"Old\n\n{tail}\n")
    assert text_of(edited(raw, body="New")) == f"New\n\n{tail}"


def test_body_alone_leaves_no_old_html():
    raw = edited(ours(html="<p>At ten.</p>"), body="At two.")
    assert (types_of(raw), text_of(raw)) == (["text/plain"], "At two." + TAIL)


def test_html_alone_leaves_no_old_text():
    result = edit_draft(ours(), Edit(html="<p>At two.</p><script>x()</script>"))
    assert text_of(bytes(result.data)) == "At two." + TAIL
    assert text_of(bytes(result.data), "html").count("When") == 1
    assert result.html_removed


def test_html_that_comes_back_whole_is_not_quoted_twice():
    raw = ours(html="<p>At ten.</p>")
    after = edited(raw, html=text_of(raw, "html").replace("ten", "two"))
    assert [(text.count("When"), text.count("Robin")) for text in (text_of(after), text_of(after, "html"))] == [
        (1, 1)
    ] * 2
    assert "> When" in text_of(edited(after, body="At three."))
    assert text_of(edited(after, body="At three.")).count("Robin") == 1


def test_markdown_is_rendered_again_until_it_is_switched_off():
    raw = edited(ours(format="markdown"), body="At **two**." + TAIL)
    assert "<strong>two</strong>" in text_of(raw, "html")
    assert "When *exactly*?" in text_of(raw, "html")
    assert types_of(edited(edited(raw, format="text"), body="**Plain**")) == ["text/plain"]


def test_a_new_body_keeps_files_and_inline_images():
    raw = edited(THUNDERBIRD, body="Two is <better>.")
    assert text_of(raw) == "Two is <better>.\n\n-- \nRobin\n\nOn 01.03.26 07:00, Anna wrote:\n> Shall we meet?"
    assert "Two is &lt;better&gt;." in text_of(raw, "html")
    assert 'src="cid:part1.A@example.org"' in text_of(raw, "html")
    assert b"ten is fine" not in raw
    assert (files_of(raw), types_of(raw)) == (FILES, types_of(THUNDERBIRD))
    assert [parsed(raw)[name] for name in ("In-Reply-To", "Content-Language")] == ["<3@example.com>", "de-DE"]


def test_new_html_shows_kept_and_added_images_by_name():
    raw = edited(THUNDERBIRD, html='<img src="cid:map.png"><img src="cid:logo.png">', add_files=[LOGO])
    assert [part["Content-ID"] for part in parsed(raw).walk() if part["Content-ID"]] == [
        *("<part1.A@example.org>", "<logo.png>")
    ]
    assert "cid:part1.A@example.org" in text_of(raw, "html")


@pytest.mark.parametrize("name", ["menu.pdf", "MENU.pdf", "2"])
def test_files_come_and_go_around_untouched_text(name):
    raw = edited(edited(THUNDERBIRD, add_files=[PDF], remove_files=[name]), add_files=[PDF])
    assert THUNDERBIRD[THUNDERBIRD.index(b"--both") : THUNDERBIRD.index(b"--both--")] in raw
    assert files_of(raw) == {"map.png": b"map", PDF.filename: PDF.data}
    assert types_of(raw).count("application/pdf") == 1


def test_a_first_file_and_a_last_one():
    raw = edited(draft("Subject: Bare"), add_files=[PDF])
    assert (text_of(raw), files_of(raw)) == ("Hello", {PDF.filename: PDF.data})
    assert types_of(edited(raw, remove_files=[PDF.filename])) == ["text/plain"]


def test_an_inline_image_is_removed_or_replaced_in_the_html_too():
    assert "<img" not in text_of(edited(THUNDERBIRD, remove_files=["map.png"]), "html")
    raw = edited(THUNDERBIRD, remove_files=["map.png"], add_files=[replace(LOGO, filename="map.png")])
    assert 'src="cid:map.png"' in text_of(raw, "html")
    assert (files_of(raw)["map.png"], types_of(raw)) == (LOGO.data, types_of(THUNDERBIRD))


def test_a_signature_that_no_longer_holds_is_dropped():
    body = "--b\n\nHello\n--b\nContent-Type: application/pgp-signature\n\nsample\n--b--\n"
    raw = draft("Content-Type: multipart/signed; boundary=b", body=body)
    assert types_of(edited(raw, add_files=[PDF])) == ["multipart/mixed", "text/plain", "application/pdf"]


def test_refusals():
    with pytest.raises(MailError, match="does not have"):
        edited(THUNDERBIRD, remove_files=["other.pdf"])
    with pytest.raises(MailError, match="encrypted"):
        edited(draft("Content-Type: application/pkcs7-mime"), body="New")
