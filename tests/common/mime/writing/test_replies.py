from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mail_common.mime.headers import Headers
from mail_common.mime.writing.compose import compose
from mail_common.mime.writing.replies import forward, reply, thread_id

from .samples import ALIAS, IDENTITIES, ME, PDF, files_of, seeded, wires

USUAL = {
    "From": "Anna Beispiel <anna@example.com>",
    "To": "robin@example.org",
    "Subject": "Lunch",
    "Date": "Mon, 2 Mar 2026 09:30:00 +0100",
    "Message_ID": "<3@example.com>",
}


def original(**fields):
    lines = (f"{name.replace('_', '-')}: {value}\r\n" for name, value in (USUAL | fields).items() if value)
    return Headers("".join(lines).encode())


def test_a_reply():
    mail = reply(original(References="<1@example.com> <2@example.org>"), "Noon?\n", IDENTITIES)
    prepared = compose(replace(mail, body="Yes."))
    assert (prepared.sender, prepared.subject, prepared.in_reply_to) == (ME, "Re: Lunch", "<3@example.com>")
    assert prepared.references == ("<1@example.com>", "<2@example.org>", "<3@example.com>")
    assert (
        prepared.text_body
        == "Yes.\n\nOn Mon, 02 Mar 2026 09:30 +0100, Anna Beispiel <anna@example.com> wrote:\n> Noon?"
    )


@pytest.mark.parametrize(
    ("fields", "everyone", "to", "cc"),
    [
        ({"Reply_To": "desk@example.com", "Cc": "ben@example.net"}, False, ["desk"], []),
        (
            {"To": "ben@example.net, Robin+x@example.org", "Cc": "SALES@example.org, cy@example.net"},
            True,
            ["anna", "ben"],
            ["cy"],
        ),
        ({"Cc": "ANNA@example.com", "Bcc": "dee@example.net"}, True, ["anna"], []),
        ({"From": "sales@example.org", "To": "ben@example.net", "Cc": "cy@example.net"}, False, ["ben"], []),
        ({"From": "sales@example.org", "To": "ben@example.net", "Cc": "cy@example.net"}, True, ["ben"], ["cy"]),
        ({"From": "robin@example.org"}, True, ["robin"], []),
        ({"From": "sales@example.org", "Reply_To": "visitor@example.net"}, False, ["visitor"], []),
        ({"Reply_To": "nobody"}, False, ["anna"], []),
        ({"From": "", "To": "undisclosed-recipients:;"}, True, [], []),
    ],
)
def test_recipients(fields, everyone, to, cc):
    mail = reply(original(**fields), "", IDENTITIES, reply_all=everyone)
    assert [[wire.partition("@")[0] for wire in wires(each)] for each in (mail.to, mail.cc)] == [to, cc]


@pytest.mark.parametrize("name", ["To", "Cc", "From", "Delivered_To"])
def test_the_identity_is_the_one_addressed(name):
    assert reply(original(**{"To": "list@example.net", name: "Sales@example.org"}), "", IDENTITIES).sender == ALIAS


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ("RE: AW: Sv: Re[2]: Lunch", "Re: Lunch"),
        ("回复：午餐", "Re: 午餐"),
        ("Re : [team] Re: Lunch", "Re: [team] Lunch"),
        ("Fwd: Lunch", "Re: Fwd: Lunch"),
        ("Report: May", "Re: Report: May"),
        ("R: a first look", "Re: R: a first look"),
        ("", "Re:"),
    ],
)
def test_subjects(subject, expected):
    assert reply(original(Subject=subject), "", IDENTITIES).subject == expected


def test_long_references_keep_the_first_and_the_newest():
    headers = original(References=" ".join(f"<r{number}@example.com>" for number in range(500)))
    references = reply(headers, "", IDENTITIES).references
    assert (len(references), references[0], references[-2]) == (100, thread_id(headers), "<r499@example.com>")


def test_thread_id():
    assert thread_id(original()) == "<3@example.com>"
    assert thread_id(original(In_Reply_To="<2@example.com>")) == "<2@example.com>"
    assert thread_id(original(Message_ID="")) is None


def test_a_forward_carries_text_and_files_and_answers_nothing():
    mail = forward(original(Subject="WG: Lunch", Bcc="dee@example.net"), "Noon?", IDENTITIES, [PDF])
    prepared = compose(replace(mail, body="FYI"))
    assert (prepared.subject, prepared.in_reply_to, prepared.recipients.all) == ("Fwd: Lunch", None, ())
    assert prepared.text_body.endswith("Subject: WG: Lunch\nTo: robin@example.org\n\nNoon?")
    assert files_of(bytes(prepared.data())) == {PDF.filename: PDF.data}


PIECES = ["=?utf-8?q?a=0D=0ABcc:_b@example.net?=", "=?utf-8?q?=3D=3Fx=3Fq=3F?=", "<", ">", "a@example.net", "\u2028"]


@seeded
@given(st.lists(st.sampled_from([*PIECES, *' ",ü\x01', "Re:", "x" * 1500]), max_size=6).map("".join))
def test_any_original_can_be_answered_and_forwarded(value):
    headers = original(**dict.fromkeys([*USUAL, "Cc", "References", "Reply_To"], value))
    for mail in (reply(headers, value, IDENTITIES, reply_all=True), forward(headers, value, IDENTITIES)):
        raw = bytes(compose(mail).data(bcc=True))
        assert "Bcc" not in Headers(raw)
        assert max(map(len, raw.split(b"\r\n"))) <= 998
