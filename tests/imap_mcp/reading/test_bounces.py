import pytest

from imap_mcp._shared.mime.headers import Headers
from imap_mcp.reading.bounces import read_bounce

DAEMON = "From: MAILER-DAEMON@example.org\nTo: ann@example.org\n"
ORIGINAL = "Received: by example.org\nMessage-ID: <one@example.org>\nSubject: =?utf-8?q?f=C3=BCr?= Ben\n\nHello"


def bounce(body="", report=None, headers=DAEMON, returned=None):
    parts = [("message/delivery-status", report), ("message/rfc822", returned)]
    reports = [(kind, text.replace("\n", "\r\n").encode()) for kind, text in parts if text]
    return read_bounce(Headers(headers.encode()), body, reports)


def record(address, action, status, more=""):
    return f"Final-Recipient: rfc822; {address}\nAction: {action}\nStatus: {status}\n{more}"


@pytest.mark.parametrize("gap", ["\n", ""])
def test_a_standard_report_names_only_the_failures(gap):
    failed = record("ben@example.net", "failed", "5.0.0", "Diagnostic-Code: smtp; 550 5.1.1 No such\n  user\n")
    report = gap.join(["Reporting-MTA: dns; example.org\n", record("cleo@example.net", "delayed", "4.4.1"), failed])
    assert bounce(report=report, returned=ORIGINAL).model_dump(by_alias=True) == {
        "recipients": ["ben@example.net"],
        "reason": "550 5.1.1 No such user",
        "status": "5.1.1",
        "messageId": "<one@example.org>",
        "subject": "für Ben",
    }


def test_a_record_with_an_empty_action_and_no_status_is_passed_over():
    report = "Final-Recipient: rfc822; cleo@example.net\nAction:\n\n" + record("ben@example.net", "failed", "5.1.1")
    assert bounce(report=report).recipients == ["ben@example.net"]


def test_the_address_is_the_one_written_to_and_a_bare_status_is_explained():
    report = record("box7@example.com", "failed", "5.2.2", "Original-Recipient: rfc822;<ben@example.net>\n")
    found = bounce(report=report, headers=DAEMON + "In-Reply-To: <two@example.org>")
    assert (found.recipients, found.reason, found.message_id) == (
        ["ben@example.net"],
        "Mailbox full",
        "<two@example.org>",
    )


@pytest.mark.parametrize(("action", "status"), [("delayed", "4.2.2"), ("delivered", "2.0.0"), ("relayed", "2.0.0")])
def test_other_reports_are_no_failure(action, status):
    assert bounce("ben@example.net: 452 full", record("ben@example.net", action, status)) is None


def test_a_delay_in_prose_is_no_failure():
    assert bounce("ben@example.net\n  451 busy\n\nWe will keep\ntrying for two days.") is None


def test_a_person_who_writes_about_a_bounce_sends_none():
    assert bounce("ben@example.net\n550 No such user", headers="From: cleo@example.net\nSubject: Undeliverable") is None


@pytest.mark.parametrize(
    ("notice", "reason"),
    [
        ("These failed:\n\n  ben@example.net\n    host mx [192.0.2.5]: 550 5.1.1 Unknown", "550 5.1.1 Unknown"),
        ("No luck.\n\n<ben@example.net>:\nNo mailbox of that name. (#5.1.1)", "No mailbox of that name. (#5.1.1)"),
        ("Not reached:\n\nBen<mailto:ben@example.net>\n\n#550 5.1.1 Not found", "550 5.1.1 Not found"),
        ("Mail from ann@example.org\nto ben@example.net failed.\n\nThe mailbox is full.", "The mailbox is full."),
        (record("ben@example.net", "failed", "5.1.1"), "No such mailbox"),
    ],
)
def test_bounces_in_prose(notice, reason):
    found = bounce(f"{notice}\n\n--- A copy of the message follows ---\n\n{ORIGINAL}\ndan@example.com 554 no")
    assert (found.recipients, found.reason) == (["ben@example.net"], reason)
    assert (found.message_id, found.subject) == ("<one@example.org>", "für Ben")


def test_each_recipient_has_their_own_reason():
    body = "Failed:\n\n  ben@example.net\n    550 Unknown\n  cleo@example.net\n    552 Full\n"
    found = bounce(body, headers="X-Failed-Recipients: ben@example.net,\n cleo@example.net")
    assert found.reason == "ben@example.net: 550 Unknown\ncleo@example.net: 552 Full"
