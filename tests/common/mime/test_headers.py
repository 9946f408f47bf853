"""Header fields, addresses, dates, parameters and charsets, as sloppy programs write them."""

import pytest

from mail_common.mime.charset import to_text
from mail_common.mime.headers import Headers, format_addresses
from mail_common.mime.parts import describe


def field(name, value):
    return Headers(name.encode() + b": " + (value if isinstance(value, bytes) else value.encode()) + b"\r\n\r\n")


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("喆先生的会议", "gbk", "gb2312"),
        ("喆先生的会议", "gbk", "x-gbk"),
        ("“5 €”", "cp1252", "latin1"),
        ("สวัสดี", "cp874", "windows-874"),
        ("안녕하세요", "cp949", "ks_c_5601-1987"),
        ("Grüße aus München", "utf-8", "uft-8"),
        ("Grüße aus München", "utf-8", "us-ascii"),
        ("Grüße aus München", "cp1252", None),
        ("Добрый день, коллеги", "cp1251", None),
        ("Добрый день, коллеги. Встреча будет завтра.", "koi8_r", None),
        ("Dzień dobry, proszę o potwierdzenie zamówienia. Dziękuję i życzę miłego świętowania.", "iso8859_2", None),
        ("会議のお知らせ", "iso2022_jp", None),
        ("Grüße", "utf-7", "UTF-7"),
        ("Hello there", "utf-16", None),
        ("2027-01-04\tMüller\t50 €", "utf-16", None),
        ("Please pay £50 by Friday.", "cp1252", None),
        ("Price: £20 each, or “£15” for\xa0£100 at the café", "cp1252", None),
        ('Jörg put <meta charset="hz-gb-2312"> on the page.', "cp1252", None),
    ],
)
def test_text_is_readable_whatever_its_label(text, codec, label):
    assert to_text(text.encode(codec), label) == text


@pytest.mark.parametrize(
    ("cell", "codec"),
    [
        *(
            (cell, "cp1252")
            for cell in ("£4.50", "4,50 €", "1\xa0200,00\xa0€", "20°C", "5 µg", "Café Nero £3", "Müller")
        ),
        *(("Małgorzata Świątek", codec) for codec in ("cp1250", "iso8859_2")),
        ("Петрова Анна", "cp1251"),
        ("Αθήνα", "cp1253"),
        ("山田太郎", "cp932"),
        ("上海公司", "gbk"),
        ("会議 2027年1月4日", "cp932"),
        ("会议 2027年1月4日", "gbk"),
    ],
)
@pytest.mark.parametrize("rows", [3, 200])
def test_an_unlabelled_table_of_mostly_figures_is_readable(cell, codec, rows):
    text = "Date;Note;Amount\r\n" + "".join(f"2026-01-{n % 28 + 1:02};{cell};{n * 37}.05\r\n" for n in range(rows))
    assert to_text(text.encode(codec)) == text


@pytest.mark.parametrize("text", ["Grüße aus Köln ", "Привет, как дела? ", "会議の資料を送ります", "It’s fine. "])
@pytest.mark.parametrize("times", [1, 200])
@pytest.mark.parametrize("stump", [b"\xc3", b"\xe2\x82", b"\xf0\x9f\x98"])
def test_utf8_that_is_cut_within_a_character_loses_only_that(text, times, stump):
    assert to_text((text * times).encode() + stump) == text * times + "\ufffd"


@pytest.mark.parametrize("times", [0, 200])
def test_an_accent_at_the_very_end_is_not_taken_for_a_cut(times):
    text = "See you there. " * times + "At the café"
    assert to_text(text.encode("cp1252")) == text


def test_half_a_surrogate_pair_is_replaced():
    assert to_text(b"a+2D0-b", "utf-7").encode() == b"a?b"


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("=?utf-8?q?f=C3?= =?utf-8?q?=BCr?=", "für"),
        ("Re:=?iso-8859-1?Q?caf=E9 au lait?=!", "Re:café au lait!"),
        ("=?utf-8?B?w6Q?=", "ä"),
        ("one\r\n two", "one two"),
        ("=?utf-8?q?a=0D=0ABcc:_b?=", "a Bcc: b"),
        ("Grüße aus München".encode("cp1252"), "Grüße aus München"),
        ("5 * 3 =? :(", "5 * 3 =? :("),
    ],
)
def test_subjects(written, read):
    assert field("SUBJECT", written).text("subject") == read


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Doe, Jane <jane@example.org>", [("Doe, Jane", "jane@example.org")]),
        ("jane@example.org (Jane)", [("Jane", "jane@example.org")]),
        ("Team: a@example.org, b@example.org;", [("", "a@example.org"), ("", "b@example.org")]),
        ("A <a@example.org> B <b@example.org>", [("A", "a@example.org"), ("B", "b@example.org")]),
        ("=?utf-8?q?x=40example.net=2C?= <a@example.org>", [("x@example.net,", "a@example.org")]),
        ("undisclosed-recipients:;", []),
    ],
)
def test_addresses(written, read):
    assert field("To", written).addresses("to") == read


def test_a_name_cannot_pass_for_an_address():
    shown = format_addresses(field("From", '"boss@example.com" <x@example.net>').addresses("from"))
    assert shown == '"boss@example.com" <x@example.net>'


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Tue, 3 Mar 2026 09:05:00 +0100 (CET)", "2026-03-03T09:05:00+01:00"),
        ("3 Mar 26 09:05 CEST", "2026-03-03T09:05:00+02:00"),
        ("3 MAR 2026 09:05:00 CET", "2026-03-03T09:05:00+01:00"),
        ("Tue Mar 3 09:05:00 2026 GMT+2", "2026-03-03T09:05:00+02:00"),
        ("Tue Mar 3 09:05:00 26 CET", "2026-03-03T09:05:00+01:00"),
        ("3 Mar 2026 09.05.00 JST", "2026-03-03T09:05:00+09:00"),
        ("2026-03-03T09:05:00", "2026-03-03T09:05:00+00:00"),
        ("31 Feb 2026 09:05:00 +0100", None),
        ("3 Mar 2026 09:05:00 +9999", None),
        ("soon", None),
    ],
)
def test_dates(written, read):
    moment = field("Date", written).date()
    assert (moment and moment.isoformat()) == read


@pytest.mark.parametrize(
    ("written", "read"),
    [("<>", []), ("a@example.org", ["<a@example.org>"]), ("Your note of Monday <a@example.org>", ["<a@example.org>"])],
)
def test_message_ids(written, read):
    assert field("In-Reply-To", written).message_ids("in-reply-to") == read


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("filename=Plan for May.pdf; size=3", "Plan for May.pdf"),
        ("filename=Plan (2).pdf", "Plan (2).pdf"),
        ('filename="a;b \\"c\\".pdf"', 'a;b "c".pdf'),
        ('filename="The "big" plan.pdf"', 'The "big" plan.pdf'),
        ('filename="unclosed.pdf', "unclosed.pdf"),
        ('filename="first.pdf"; filename="second.pdf"', "first.pdf"),
        ("filename*2=.pdf; filename*1*=%9Cbersicht; filename*0*=utf-8'de'%C3", "Übersicht.pdf"),
        ("filename=plain.pdf; filename*=iso-8859-1''caf%E9.pdf", "café.pdf"),
        ('filename*0="=?utf-8?q?caf=C3"; filename*1="=A9.pdf?="', "café.pdf"),
        ('filename="Übersicht.pdf"', "Übersicht.pdf"),
        ('filename="100%25.pdf"', "100%25.pdf"),
    ],
)
def test_file_names(written, name):
    assert describe(f"Content-Disposition: attachment; {written}\r\n".encode(), "1").filename == name
