"""Settings as people type them, and the endpoint that they lead to. Nothing here connects."""

import pytest

from imap_mcp._shared.account.endpoint import own_endpoint
from imap_mcp._shared.account.oauth.issuer import issuer_of, scope_of
from imap_mcp._shared.account.providers import PROVIDERS
from imap_mcp._shared.account.settings import SettingsError
from imap_mcp.settings import ImapSettings


def load(**values):
    return ImapSettings.load({f"IMAP_{name}": value for name, value in values.items()})


def test_untidy_values_read_as_tidy_ones():
    untidy = load(
        HOST=' "Mail.Example.com." ', PORT=" 143\n", TLS="StartTLS ", AUTH=" OAuth", READ_ONLY=" FALSE", MAILBOX=" ",
        ALIASES="a@example.com;\n b@example.com", MAX_RESULT_BYTES="20 kB",
    )  # fmt: skip
    assert untidy == load(
        HOST="mail.example.com", PORT="143", TLS="starttls", AUTH="oauth", READ_ONLY="false",
        ALIASES="a@example.com,b@example.com", MAX_RESULT_BYTES="20000",
    )  # fmt: skip


@pytest.mark.parametrize("pasted", ["pasted Secret!", "https://[pasted-Secret", "~pasted-Secret/\0", "Secret" * 900])
def test_no_variable_repeats_what_was_pasted_into_it(pasted):
    refused = 0
    for field in ImapSettings.model_fields:
        try:
            ImapSettings.load({ImapSettings.variable(field): pasted})
        except SettingsError as error:
            refused += 1
            assert str(error).startswith(ImapSettings.variable(field)) and "Secret" not in str(error)
    assert refused > 15


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"USER": "Sam@Hotmail.DE"}, ("outlook.office365.com", 993, "implicit", "Outlook.com")),
        ({"USER": "sam@example.com", "HOST": "outlook.office365.com"}, (..., 993, "implicit", "Microsoft 365")),
        ({"USER": "sam@example.com", "HOST": "imappro.zoho.eu"}, (..., 993, "implicit", "Zoho")),
        ({"USER": "sam@pm.me"}, ("127.0.0.1", 1143, "starttls", "Proton Bridge")),
        ({"USER": "sam@gmail.com", "HOST": "mail.example.com", "PORT": "143"}, (..., 143, "starttls", None)),
    ],
)
def test_the_endpoint(values, expected):
    found = own_endpoint(load(**values))
    host = values["HOST"] if expected[0] is ... else expected[0]
    assert (found.host, found.port, found.tls, found.provider and found.provider.name) == (host, *expected[1:])


def test_only_this_machine_is_spoken_to_in_the_clear():
    with pytest.raises(SettingsError, match="IMAP_TLS"):
        own_endpoint(load(HOST="mail.example.com", TLS="none"))
    with pytest.raises(SettingsError, match="IMAP_OAUTH_TOKEN_URL"):
        load(OAUTH_TOKEN_URL="http://login.example.com/token")


def test_no_domain_belongs_to_two_providers():
    domains = [domain for provider in PROVIDERS for domain in provider.domains]
    assert len(domains) == len(set(domains)) and "yahoo.co.uk" in domains


def test_the_tenant_and_the_least_scope():
    settings = load(USER="sam@example.com", HOST="outlook.office365.com", OAUTH_TENANT="example.com")
    issuer = issuer_of(settings, own_endpoint(settings).provider)
    assert issuer.token_url == "https://login.microsoftonline.com/example.com/oauth2/v2.0/token"
    assert scope_of(settings, issuer) == "https://outlook.office.com/IMAP.AccessAsUser.All offline_access"


@pytest.mark.parametrize("pasted", ["Sam <sam@gmail.com>", "mailto:sam@gmail.com", "\u201csam@gmail.com\u201d"])
def test_a_copied_address_is_the_login(pasted):
    assert load(USER=pasted) == load(USER="sam@gmail.com")
    assert load(USER="CORP\\sam<1>").user == "CORP\\sam<1>"


def test_paths_and_sizes_as_typed(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert load(STATE_DIR="$HOME/a").state_dir == load(STATE_DIR="${HOME}/a").state_dir == tmp_path / "a"
    assert [load(MAX_MESSAGE_BYTES=size).max_message_bytes for size in ("1 GB", "2MiB", "7")] == [10**9, 2**21, 7]


@pytest.mark.parametrize(
    ("name", "value", "hint"),
    [
        ("TLS", "SSL/TLS", "implicit .which mail programs call SSL"),
        ("HOST", "mail.example.com:993", "the port has its own setting"),
        ("READ_ONLY", "nope", "true or false"),
        ("PORT", "993,", "whole number"),
        ("TIMEOUT_SECONDS", "30s", "no unit"),
        ("TIMEOUT_SECONDS", "1e300", "86400"),
        ("MAX_RESULT_BYTES", "9" * 400, "number of bytes"),
        ("DOWNLOAD_DIR", __file__, "not a file"),
    ],
    ids=lambda value: value[:16],
)
def test_a_refusal_says_what_would_do(name, value, hint):
    with pytest.raises(SettingsError, match=f"^IMAP_{name} must .*{hint}"):
        load(**{name: value})


@pytest.mark.parametrize("typed", ['["Inbox", "[Gmail]"]', "[ 'Inbox', '[Gmail]' ]", "Inbox,[Gmail]"])
def test_a_list_as_json_or_python_writes_it(typed):
    assert load(ALLOWED_MAILBOXES=typed).allowed_mailboxes == ("Inbox", "[Gmail]")
    assert load(ALLOWED_MAILBOXES="[Gmail]").allowed_mailboxes == ("[Gmail]",)


def test_attachment_types_that_may_mean_something_are_taken():
    entries = "Documents image text PDF .zip *.7z tar.gz dwg ipynb tex xls pages .qgis exe audio/* image/svg+xml * */*"
    assert load(ATTACHMENT_TYPES=entries).attachment_types == tuple(entries.split())


@pytest.mark.parametrize(
    "entry", ["documnets", "imgae", "txet", "docs", "photos", "aplication/pdf", "image/", "pdf/docx", "doc*", "*.*"]
)
def test_an_attachment_type_that_cannot_be_meant_stops_the_start(entry):
    with pytest.raises(SettingsError, match=r"^IMAP_ATTACHMENT_TYPES must list groups .* entry 2 is none"):
        load(ATTACHMENT_TYPES=f"pdf, {entry}")
