"""Reading whole messages: what is shown, what is listed, and what happens at the limits."""

import base64
import binascii
import random
import struct

import pytest
from asn1crypto import cms
from compressed_rtf import compress

from mail_common.errors import MailError
from mail_common.limits import HEADER_BYTES, MIME_DEPTH, MIME_PARTS, TEXT_PART_BYTES
from mail_common.mime.html.markdown import READING_MARKS
from mail_common.mime.message import Fetched, extract, preview_text, read

PDF = b"%PDF-1.4 sample \x00\xff"


def part(content_type, body, *fields):
    header = "".join(f"{line}\r\n" for line in (f"Content-Type: {content_type}", *fields))
    return header.encode() + b"\r\n" + (body if isinstance(body, bytes) else body.encode())


def plain(text):
    return part("text/plain; charset=utf-8", text)


def html(text):
    return part("text/html; charset=utf-8", text)


def encoded(content_type, data, *fields):
    return part(content_type, base64.encodebytes(data), "Content-Transfer-Encoding: base64 ", *fields)


def pdf(name="plan.pdf"):
    return encoded("application/pdf", PDF, f'Content-Disposition: attachment; filename="{name}"')


def multi(subtype, *parts):
    boundary = f"=_{subtype}={binascii.crc32(b''.join(parts))}"
    body = b"".join(b"--%b\r\n%b\r\n" % (boundary.encode(), each) for each in parts)
    return part(f"multipart/{subtype}; boundary={boundary}", body + f"--{boundary}--\r\n".encode())


def whole(raw):
    return read(Fetched.whole(raw))


def listed(message):
    return [(each.part_id, each.filename) for each in message.attachments]


def attribute(name, data):
    return struct.pack("<BHHI", 2, name, 6, len(data)) + data + b"\0\0"


def winmail(*attributes):
    return encoded("application/ms-tnef; name=winmail.dat", b"\x78\x9f\x3e\x22\0\0" + b"".join(attributes))


def signed(content):
    inner = {"content_type": "data", "content": content}
    data = {"version": "v1", "digest_algorithms": [], "encap_content_info": inner, "signer_infos": []}
    return cms.ContentInfo({"content_type": "signed_data", "content": data}).dump()


def streamed(content):
    """Signed data with open lengths and its content in pieces."""

    def opened(tag, *inner):
        return bytes([tag, 0x80]) + b"".join(inner) + b"\0\0"

    pieces = (content[at : at + 200] for at in range(0, len(content), 200))
    octets = opened(0x24, *(b"\x04\x81" + bytes([len(piece)]) + piece for piece in pieces))
    inner = opened(0x30, cms.ContentType("data").dump(), opened(0xA0, octets))
    data = opened(0x30, b"\x02\x01\x01\x31\x00", inner, b"\x31\x00")
    return opened(0x30, cms.ContentType("signed_data").dump(), opened(0xA0, data))


ORIGINAL = b"From: Ada <ada@example.org>\r\nSubject: Plan\r\n" + multi("mixed", plain("The first draft."), pdf())
WINMAIL = winmail(
    attribute(0x9002, bytes(14)),
    attribute(0x8010, b"BERSIC~1.PDF\0"),
    attribute(0x800F, PDF),
    attribute(0x9005, struct.pack("<IHHII", 1, 0x1F, 0x3707, 1, 28) + "Übersicht.pdf\0".encode("utf-16le")),
)


def test_text_and_file():
    fetched = Fetched.whole(multi("mixed", plain("Hello"), pdf()))
    assert read(fetched).body == "Hello"
    assert read(fetched).attachments == [("2", "plan.pdf", "application/pdf", len(PDF))]
    assert extract(fetched, "2") == ("plan.pdf", "application/pdf", None, PDF)


@pytest.mark.parametrize("part_id", ["3", "2.1", "", "x"])
def test_an_unknown_part_lists_the_known(part_id):
    with pytest.raises(MailError, match="attachments are: 2"):
        extract(Fetched.whole(multi("mixed", plain("Hello"), pdf())), part_id)


@pytest.mark.parametrize("stub", ["", " \r\n", "View this mail in your browser.", "https://example.org/1"])
def test_a_stub_gives_way_to_html(stub):
    text = "Your parcel arrives on Friday between nine and noon."
    assert whole(multi("alternative", plain(stub), html(f"<p>{text}</p>"))).body == text


def test_equal_versions_are_shown_once():
    message = whole(multi("alternative", plain("See you at *noon*."), html("<p>See you at <b>noon</b>.</p>")))
    assert (message.body, message.diverges) == ("See you at *noon*.", False)
    assert message.html == "<p>See you at <b>noon</b>.</p>"


def test_differing_versions_are_both_shown():
    message = whole(multi("alternative", plain("Please pay 100 EUR today."), html("Please pay 900 EUR today.")))
    assert message.diverges
    assert "100 EUR" in message.body
    assert "900 EUR" in message.body


def test_a_line_that_only_one_version_has_is_kept():
    common = " ".join(f"word{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(200))
    body = whole(multi("alternative", plain(common), html(f"<p>{common}</p><p>Bring boots.</p>"))).body
    assert body.count(common) == 1
    assert "Bring boots." in body


def test_a_link_that_only_the_html_has_is_kept():
    raw = multi("alternative", plain("Confirm here"), html('<a href="https://example.org/ok">Confirm here</a>'))
    assert "https://example.org/ok" in whole(raw).body


def test_hidden_text_is_set_apart():
    message = whole(html('<p>Shown</p><p style="display:none">Unseen</p>'))
    assert (message.body, message.hidden_text) == ("Shown", "Unseen")


def test_every_text_part_is_shown_and_a_text_file_is_not():
    notes = part("text/plain", "Notes", "Content-Disposition: attachment; filename=notes.txt")
    message = whole(multi("mixed", plain("One"), pdf(), html("<p>Two</p>"), notes, plain("Three")))
    assert message.body == "One\n\nTwo\n\nThree"
    assert listed(message) == [("2", "plan.pdf"), ("4", "notes.txt")]


def test_an_image_before_the_text_it_belongs_to():
    message = whole(multi("related", encoded("image/png", b"png", "Content-ID: <a>"), html("<p>Look</p>")))
    assert (message.body, listed(message)) == ("Look", [("1", "part-1.png")])


@pytest.mark.parametrize("wrap", [part, encoded])
def test_a_forwarded_message(wrap):
    fetched = Fetched.whole(multi("mixed", plain("See below."), wrap("message/rfc822", ORIGINAL)))
    message = read(fetched)
    assert message.body.endswith("From: Ada <ada@example.org>\nSubject: Plan\n\nThe first draft.")
    assert (message.plain, message.reports) == ("See below.", [])
    assert listed(message) == [("2", "Plan.eml"), ("2.2", "plan.pdf")]
    assert (extract(fetched, "2").data, extract(fetched, "2.2").data) == (ORIGINAL, PDF)


def test_a_bounce():
    status = b"Final-Recipient: rfc822; bob@example.net\r\nStatus: 5.1.1"
    parts = plain("Not delivered."), part("message/delivery-status", status), part("message/rfc822", ORIGINAL)
    message = whole(multi("report", *parts))
    assert "Status: 5.1.1" in message.body
    assert message.reports[0] == ("message/delivery-status", status)
    assert message.reports[1][0] == "text/rfc822-headers"
    assert b"Subject: Plan" in message.reports[1][1]


def test_an_invitation_sent_twice_is_read_once():
    calendar = "BEGIN:VCALENDAR\nEND:VCALENDAR"
    versions = multi("alternative", plain("Lunch"), part("text/calendar", calendar))
    message = whole(multi("mixed", versions, encoded("application/ics; name=invite.ics", calendar.encode())))
    assert (message.body, message.calendars) == ("Lunch", [calendar])


@pytest.mark.parametrize(
    ("content_type", "written", "shown"),
    [
        ("text/plain; format=flowed", "a \r\nb\r\n> c \r\n> d \r\ne\r\n-- \r\nf", "a b\n> c d \ne\n-- \nf"),
        ("text/plain; format=flowed; delsp=yes", "Wo \r\nrd\r\n From", "Word\nFrom"),
        ("text/plain", "a \r\nb", "a \nb"),
        ("text/enriched", "<bold>a</bold>\r\n<<b\r\n\r\nc", "a <b\nc"),
        ("text/x-unheard-of", "a", "a"),
        ("text/html", '<meta charset="koi8-r">да'.encode("koi8-r"), "да"),
        ("text", "a", "a"),
        ("multipart/mixed; boundary=absent", "a", "a"),
        ("multipart/mixed", "--b\r\nContent-Type: text/plain\r\n\r\na\r\n--b--", "a"),
        ("multipart/mixed;\r\nboundary=b", "--b\r\n\r\na\r\n--b--", "a"),
        ("multipart/mixed; boundary=b", "--b\r\nno header\r\n--bb\r\n--b \r\n\r\nno end", "no header\n--bb\n\nno end"),
    ],
)
def test_forms_of_text(content_type, written, shown):
    assert whole(part(content_type, written)).body == shown


@pytest.mark.parametrize(
    ("encoding", "written", "shown"),
    [
        ("Quoted-Printable;", "a= \r\nb=3D =ZZ", "ab= =ZZ"),
        ("base64", "YQ==\r\nYg", "ab"),
        ("base64", "This is not encoded.", "This is not encoded."),
        ("base64", "SGVsbG8gZXZlcnlvbmU=\r\nSent by the list", "Hello everyone\n\nSent by the list"),
        ("8-bits", "a", "a"),
    ],
)
def test_sloppy_transfer_encodings(encoding, written, shown):
    assert whole(part("text/plain", written, f"Content-Transfer-Encoding: {encoding}")).body == shown


def test_a_stray_line_in_the_header_loses_neither_fields_nor_text():
    message = whole(b"From: ada@example.org\r\nCall me\r\nSubject: Plan\r\n\r\nHello")
    assert message.headers.text("subject") == "Plan"
    assert message.body.startswith("Hello\n")
    assert "Call me" in message.body


def test_a_missing_blank_line():
    assert whole(b"Subject: Plan\r\nCall me\r\n\r\nAda").body == "Call me\n\nAda"


def test_a_uuencoded_file():
    fetched = Fetched.whole(plain(b"Here:\nbegin 644 plan.pdf\n" + binascii.b2a_uu(PDF) + b"`\nend\n"))
    assert (read(fetched).body, listed(read(fetched))) == ("Here:", [("1.1", "plan.pdf")])
    assert extract(fetched, "1.1").data == PDF


def test_winmail():
    fetched = Fetched.whole(multi("mixed", plain("Hello"), WINMAIL))
    assert listed(read(fetched)) == [("2", "winmail.dat"), ("2.1", "Übersicht.pdf")]
    assert extract(fetched, "2.1").data == PDF


def rich_text(data):
    return winmail(
        attribute(0x9003, struct.pack("<IHHII", 1, 0x102, 0x1009, 1, len(data)) + data + bytes(-len(data) % 4))
    )


@pytest.mark.parametrize("compressed", [True, False])
@pytest.mark.parametrize(
    "rtf",
    [
        rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}}Gr\'fc\'dfe\par}",
        rb"{\rtf1\ansi\fromhtml1{\*\htmltag64 <p>}\htmlrtf{\htmlrtf0 Gr\'fc\'dfe"
        rb"\htmlrtf\par}\htmlrtf0{\*\htmltag72 </p>}}",
    ],
)
def test_winmail_whose_text_is_only_rtf(rtf, compressed):
    assert whole(rich_text(compress(rtf, compressed))).body == "Grüße"


def test_rtf_is_read_in_only_the_first_few_winmails():
    body = whole(multi("mixed", *[rich_text(compress(rb"{\rtf1 Hello}"))] * 9)).body
    assert 1 <= body.count("Hello") <= 3
    assert "left out" in body


def test_damaged_rtf_in_winmail_is_marked():
    assert "left out" in whole(rich_text(compress(rb"{\rtf1 Hello}")[:-3])).body


@pytest.mark.parametrize("counts", [struct.pack("<I", 2**32 - 1), struct.pack("<IHHI", 1, 0x1002, 1, 2**32 - 1)])
def test_winmail_with_absurd_counts_still_gives_its_text(counts):
    assert whole(winmail(attribute(0x9003, counts), attribute(0x800C, b"Hello\0"))).body == "Hello"


@pytest.mark.parametrize("sign", [signed, streamed])
def test_opaque_signed_mail(sign):
    fetched = Fetched.whole(encoded("application/pkcs7-mime; name=smime.p7m", sign(ORIGINAL)))
    assert read(fetched).body == "The first draft."
    assert listed(read(fetched)) == [("1", "smime.p7m"), ("1.2", "plan.pdf")]
    assert extract(fetched, "1.2").data == PDF


def test_a_signed_document_is_a_file_and_not_text():
    message = whole(multi("mixed", plain("Hello"), encoded("application/pkcs7-mime; name=a.pdf.p7m", signed(PDF))))
    assert (message.body, listed(message)) == ("Hello", [("2", "a.pdf.p7m")])


@pytest.mark.parametrize(
    "raw",
    [
        encoded("application/pkcs7-mime; smime-type=enveloped-data", b"secret"),
        encoded("application/x-pkcs7-mime", cms.ContentInfo({"content_type": "enveloped_data"}).dump()),
        multi("encrypted", part("application/pgp-encrypted", "Version: 1"), part("application/octet-stream", "x")),
        plain("-----BEGIN PGP MESSAGE-----\n\nabc\n-----END PGP MESSAGE-----"),
    ],
)
def test_encrypted_mail_is_named(raw):
    assert "is encrypted" in whole(raw).body


def test_too_many_parts_are_cut_with_a_mark():
    body = whole(multi("mixed", *[plain("x")] * (MIME_PARTS + 5))).body
    assert body.count("x\n") == MIME_PARTS
    assert body.endswith("left out.]")


def test_parts_nested_too_deeply_are_one_file():
    raw = plain("deep")
    for _ in range(MIME_DEPTH + 5):
        raw = multi("mixed", raw)
    (file,) = whole(raw).attachments
    assert b"deep" in extract(Fetched.whole(raw), file.part_id).data


def test_a_long_text_is_cut_with_a_mark():
    body = whole(plain(b"-" * (TEXT_PART_BYTES + 1))).body
    assert body.count("-") == TEXT_PART_BYTES
    assert body.endswith("MB.]")


@pytest.mark.parametrize("size", [60_000, 2 * HEADER_BYTES])
def test_a_long_header(size):
    message = whole(b"Subject: Plan\r\n" + b"X-Filler: y\r\n" * (size // 13) + b"\r\nHello")
    assert (message.headers.text("subject"), message.body) == ("Plan", "Hello")


def test_a_preview_is_the_start_of_the_text_wherever_the_head_ends():
    text = "Grüße aus München, und bis bald."
    raw = b"Subject: Hi\r\n" + multi("mixed", multi("alternative", plain(text), html(text)), pdf())
    previews = [preview_text(Fetched(raw[:end], len(raw), None)) for end in range(1, len(raw))]
    assert [each for each in previews if not text.startswith(each)] == []
    assert previews[-1] == text


def test_damaged_mail_is_read_and_what_is_listed_can_be_extracted():
    chance = random.Random(1)
    smime = part("application/pkcs7-mime", streamed(ORIGINAL))
    tnef = part("application/ms-tnef", base64.b64decode(WINMAIL.partition(b"\r\n\r\n")[2]))
    sound = multi("mixed", multi("alternative", plain("a"), html("b")), part("message/rfc822", ORIGINAL), smime, tnef)
    for _ in range(300):
        raw = bytearray(sound)
        for _ in range(chance.randint(1, 12)):
            at = chance.randrange(len(raw))
            raw[at : at + chance.randrange(4)] = chance.choice([b"", b"\r\n", b'"', b"\xff", chance.randbytes(2)])
        fetched = Fetched.whole(bytes(raw))
        for file in read(fetched).attachments:
            assert len(extract(fetched, file.part_id).data) == file.size


@pytest.mark.parametrize(
    "costly",
    [
        "<p>" + "".join(f"<b id={number}>" for number in range(100)) + "<p>x" * 300,
        "<style>" + "i{top:0}" * 300 + "</style>" + "<i>x</i>" * 400,
    ],
    ids=["reopened tags", "style rules"],
)
def test_html_parts_share_the_limits_on_work(costly):
    ordinary = "<style>p{margin:0}.aside{display:none}</style>" + "<p><font size=2>Agreed<p class=aside>unseen</p>" * 20

    def marks(markup, count):
        body = read(Fetched.whole(multi("mixed", *[html(f"{markup}<p>End")] * count))).body
        assert body.count("End") == count
        return sum(map(body.count, READING_MARKS))

    assert marks(costly, 1) == marks(ordinary, 30) == 0
    assert marks(costly, 30) > 10
