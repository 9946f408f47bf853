import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mail_common.errors import MailError
from mail_common.mime.headers import Headers
from mail_common.mime.writing.addresses import (
    NAME_BYTES,
    choose_identity,
    parse_address,
    parse_header_addresses,
    parse_recipients,
)
from mail_common.mime.writing.compose import Mail, compose

from .samples import ALIAS, IDENTITIES, ME, parsed, seeded, wires


@pytest.mark.parametrize(
    ("typed", "name", "wire"),
    [
        (" anna@Example.COM, ", "", "anna@example.com"),
        ("<anna+tag@example.com>", "", "anna+tag@example.com"),
        ("Beispiel, Anna <anna@example.com>", "Beispiel, Anna", "anna@example.com"),
        ('"Anna \\"A\\" B" <anna@example.com>', 'Anna "A" B', "anna@example.com"),
        ("anna@example.com (Anna)", "Anna", "anna@example.com"),
        ("mailto:o'neil@example.com", "", "o'neil@example.com"),
        ("王小明 <wang@bücher.example>", "王小明", "wang@xn--bcher-kva.example"),
        ("anna@example.com <ANNA@example.com>", "anna@example.com", "ANNA@example.com"),
    ],
)
def test_addresses_as_people_type_them(typed, name, wire):
    address = parse_address(typed)
    assert (address.name, address.wire) == (name, wire)


@pytest.mark.parametrize(
    "typed",
    [
        "boss,anna@allowed.example",
        '"a@allowed.example"@other.example',
        "a@allowed.example <b@other.example>",
        "a@allowed.example, b@other.example",
        "a@allowed.example b@other.example",
        "A <a@allowed.example>, B <b@other.example>",
        "b%other.example@allowed.example",
        "<@other.example:a@allowed.example>",
        "a@allowed.example\r\nBcc: b@other.example",
        "=?utf-8?q?boss?= <a@allowed.example>",
        "team: a@allowed.example;",
        "a@[127.0.0.1]",
        "a\u200b@allowed.example",
        "anna",
        "a" * 300 + "@allowed.example",
    ],
)
def test_anything_but_one_clear_address_is_refused(typed):
    with pytest.raises(MailError) as caught:
        parse_address(typed, "cc")
    assert caught.value.code == "invalid_argument"
    assert "`cc`" in caught.value.cause


def test_one_address_in_two_cases_counts_once():
    recipients = parse_recipients(["anna@example.com", " "], ["ANNA@example.com"], ["ben@example.net"])
    assert wires(recipients.all) == ["anna@example.com", "ben@example.net"]


def test_the_longest_name_and_address_fit_on_a_line():
    address = parse_address('"' + '\\"' * NAME_BYTES + f'" <{"a" * 242}@example.com>')
    assert max(map(len, bytes(compose(Mail(ME, reply_to=(address,))).data()).split(b"\r\n"))) <= 998


def test_identities():
    assert choose_identity(None, IDENTITIES) == ME
    assert choose_identity("The Bank <SALES@example.org>", IDENTITIES) == ALIAS
    with pytest.raises(MailError, match="cannot send as"):
        choose_identity("boss@example.org", IDENTITIES)


noise = st.lists(st.sampled_from([*'"\\<>(),;:@. ü王=?\n', "=?", "b@other.example", "Anna", "x" * 70]), max_size=5).map(
    "".join
)
attempts = st.builds(
    str.format, st.sampled_from(["{}<a@ok.example>{}", '"{}{}" <a@ok.example>', "{}a@ok.example{}"]), noise, noise
)


@seeded
@given(st.lists(attempts, min_size=5, max_size=5))
def test_the_checked_address_is_the_only_one_in_envelope_and_header(batch):
    for typed in batch:
        try:
            address = parse_address(typed)
        except MailError:
            continue
        assert re.fullmatch(r'[^\s"<>(),;:@\\]+@[a-z0-9.-]+', address.wire)
        assert parse_address(str(address)) == address
        prepared = compose(Mail(ME, to=(address,)))
        raw = bytes(prepared.data())
        assert wires(prepared.recipients.all) == [address.wire]
        assert [each.addr_spec for each in parsed(raw)["To"].addresses] == [address.wire]
        assert Headers(raw).addresses("To") == [(address.name, address.wire)]
        assert wires(parse_header_addresses(Headers(raw).all("To"), "to")) == [address.wire]
