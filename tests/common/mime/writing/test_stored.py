import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mail_common.errors import MailError
from mail_common.mime.headers import Headers
from mail_common.mime.writing.compose import Mail, compose
from mail_common.mime.writing.draft_id import draft_digest
from mail_common.mime.writing.stored import draft_data, is_ours, prepare_draft

from .samples import ANNA, BEN, IDENTITIES, LOGO, ME, PDF, THUNDERBIRD, draft, parsed, seeded, wires

FROM, TO = "From: robin@example.org", "To: anna@example.com"


@pytest.mark.parametrize("raw", [THUNDERBIRD, THUNDERBIRD.replace(b"\r\n", b"\n")], ids=["crlf", "lf"])
def test_the_stored_mime_goes_out_without_bcc_and_private_headers(raw):
    prepared = prepare_draft(raw, IDENTITIES)
    sent = bytes(prepared.data())
    assert sent.partition(b"\r\n\r\n")[2] == THUNDERBIRD.partition(b"\r\n\r\n")[2]
    assert set(parsed(raw)) - set(parsed(sent)) == {"FCC", "X-Identity-Key", "X-Mozilla-Draft-Info", "BCC"}
    assert parsed(sent)["Date"] != parsed(raw)["Date"]
    assert parsed(bytes(prepared.data(bcc=True)))["Bcc"] == BEN.wire
    assert wires(prepared.recipients.all) == [ANNA.wire, BEN.wire]
    assert [(file.part_id, file.filename) for file in prepared.files] == [("1.2.2", "map.png"), ("2", "menu.pdf")]
    assert prepared.files[1].sha256 == hashlib.sha256(b"menu").hexdigest()
    assert (prepared.needs_8bitmime, prepared.needs_smtputf8, is_ours(Headers(raw))) == (True, False, False)


@pytest.mark.parametrize(
    "header",
    [
        "X-Uniform-Type-Identifier: com.apple.mail-draft",
        "X-Apple-Auto-Saved: 1",
        "X-Unsent: 1",
        "X-Draft-Info: type=reply; uid=5",
        "X-MS-Exchange-Organization-BCC: cy@example.net",
        "Resent-To: cy@example.net",
        "Resent-Bcc: cy@example.net",
        "Cc:",
    ],
)
def test_other_programs_notes_stay_behind(header):
    prepared = prepare_draft(draft(FROM, TO, header), IDENTITIES)
    assert set(parsed(bytes(prepared.data()))) == {"From", "To", "Date", "Message-ID"}
    assert wires(prepared.recipients.all) == [ANNA.wire]


def test_our_own_draft_goes_out_as_it_was_composed():
    mail = Mail(ME, (ANNA,), bcc=(BEN,), subject="für", body="![a](cid:logo.png)", format="markdown", files=(PDF, LOGO))
    composed = compose(mail)
    raw = bytes(draft_data(composed, mail.format))
    stored = prepare_draft(raw, IDENTITIES)
    assert is_ours(Headers(raw))
    assert (stored.digest, stored.likeness, stored.files) == (composed.digest, composed.likeness, composed.files)
    assert stored.message_id == composed.message_id
    assert [bytes(file.source.data) for file in stored.files] == [LOGO.data, PDF.data]


def test_a_draft_without_message_id_is_still_known_once_sent():
    raw = draft(FROM, TO, "Content-Type: text/html", body="<p>Hello</p>")
    prepared = prepare_draft(raw, IDENTITIES)
    assert draft_digest(bytes(prepared.data())) == draft_digest(raw)
    assert (prepared.text_body, prepared.html_body) == ("Hello", "<p>Hello</p>")
    assert bytes(prepared.data()).endswith(b"</p>\r\n")


def test_repeated_headers_and_groups_all_reach_the_envelope():
    raw = draft(FROM, TO, "to: Team: b@example.net,\n c@example.net;", "Cc: Nobody:;", "X: y\rBcc : d@example.net")
    prepared = prepare_draft(raw, IDENTITIES)
    assert [wire[0] for wire in wires(prepared.recipients.all)] == list("abcd")
    assert b"d@example.net" not in bytes(prepared.data())


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ([TO], "no_sender"),
        ([FROM, "To: undisclosed-recipients:;"], "no_recipients"),
        (["From: boss@example.org", TO], "sender_not_allowed"),
        ([FROM, "From: boss@example.org", TO], "sender_not_allowed"),
        ([FROM, "Sender: boss@example.org", TO], "sender_not_allowed"),
        ([FROM, "From: sales@example.org", TO], "invalid_argument"),
        ([FROM, "To: anna@example.com, ben"], "invalid_argument"),
        ([FROM, 'To: "Anna <anna@example.com>, b@example.net'], "invalid_argument"),
        ([FROM, TO, "Subject: One", "Subject: Two"], "invalid_argument"),
        ([FROM, TO, "Content-Transfer-Encoding: binary", "", "\0"], "invalid_argument"),
    ],
)
def test_refusals(headers, code):
    with pytest.raises(MailError) as caught:
        prepare_draft(draft(*headers), IDENTITIES)
    assert caught.value.code == code


ENTRIES = ["a@example.com", "B <b@example.net>", '"C, c" <c@example.net>', "d@example.net (D)", "G: e@example.net;"]
JOINTS = [", ", ", ", ",\n ", "\nCc: ", "\rTo: ", "\nBcc: ", "; ", " ", '"', "(", ":"]


@seeded
@given(st.lists(st.tuples(st.sampled_from(JOINTS), st.sampled_from(ENTRIES)), max_size=4))
def test_everyone_whom_the_headers_name_is_checked(entries):
    try:
        prepared = prepare_draft(draft(FROM, TO + "".join(map("".join, entries))), IDENTITIES)
    except MailError:
        assert any(joint in JOINTS[-5:] for joint, _ in entries)
        return
    filed = Headers(bytes(prepared.data(bcc=True)))
    named = {box.address for name in ("To", "Cc", "Bcc") for box in filed.addresses(name)}
    assert named == set(wires(prepared.recipients.all))
    assert "Bcc" not in parsed(bytes(prepared.data()))


@pytest.mark.parametrize("closing", [b"\r\n--b--", b""])
def test_a_last_line_without_its_end_is_shown_as_it_goes_out(closing):
    parts = b"--b\r\n\r\nHello\r\n--b\r\nContent-Disposition: attachment; filename=a.txt\r\n\r\nFigures"
    raw = f"{FROM}\r\n{TO}\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n".encode() + parts + closing
    prepared = prepare_draft(raw, IDENTITIES)
    sent = bytes(prepared.data())
    assert sent.endswith(parts + closing + b"\r\n") and prepare_draft(sent, IDENTITIES).files == prepared.files
