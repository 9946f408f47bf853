from datetime import UTC, datetime, timedelta

import pytest

from imap_mcp.mailbox.conversations import awaiting
from tests.support.builder import mail
from tests.support.providers import IMITATIONS

SAM, ANNA = "Sam Rivera <sam@example.com>", "Anna Berg <anna@example.org>"


def deliver(account, days, mailbox, subject, **fields):
    when = datetime.now(UTC) - timedelta(days=days)
    account.deliver(mail(subject, date=when, **fields), mailbox, received=when)


def send(account, days, subject, **fields):
    usual = {"sender": SAM, "to": ANNA, "message_id": f"<{subject}@example.com>"}
    deliver(account, days, "Sent", subject, **usual | fields)


def answer(account, days, subject, mailbox="INBOX", **fields):
    deliver(account, days, mailbox, f"Re: {subject}", **{"in_reply_to": f"<{subject}@example.com>"} | fields)


def subjects(result):
    return [row["subject"] for row in result["messages"]]


@pytest.mark.parametrize("scanned", [5000, 0], ids=["all read", "narrowed by the server"])
async def test_what_counts_as_an_answer(any_account, connect, monkeypatch, scanned):
    monkeypatch.setattr(awaiting, "SCANNED_MESSAGES", scanned)
    for days, subject in enumerate(["ignored", "away", "chased", "binned", "unthreaded", "listed", "nudged"], 10):
        send(any_account, days, subject)
    send(any_account, 10, "ignored")
    send(any_account, 8, "filed here", sender=ANNA, to=SAM, cc="ben@example.org")
    send(any_account, 40, "old")
    send(any_account, 9, "memo", to="sam+notes@example.com")
    send(any_account, 9, "vacation", headers={"Auto-Submitted": "auto-replied"})
    answer(any_account, 5, "away", headers={"Auto-Submitted": "auto-replied"})
    answer(any_account, 5, "ignored", headers={"Auto-Submitted": "auto-generated"})
    answer(any_account, 5, "ignored", in_reply_to=None, sender="other@example.net")
    send(any_account, 4, "reminder", in_reply_to="<chased@example.com>")
    answer(any_account, 5, "binned", "Trash")
    answer(any_account, 5, "unthreaded", in_reply_to=None)
    answer(any_account, 5, "listed", "Archive", sender="ben@example.org", headers={"List-Id": "<list.example.org>"})
    send(any_account, 6, "nudge", in_reply_to="<nudged@example.com>")
    answer(any_account, 5, "nudge", message_id="<at-last@example.org>")
    send(any_account, 3, "again", in_reply_to="<at-last@example.org>")
    async with connect("imap", any_account.env()) as agent:
        result = await agent.call("list_awaiting_reply")
        assert subjects(await agent.call("list_awaiting_reply", since="60d"))[-1] == "old"
    assert subjects(result) == ["again", "reminder", "ignored", "away", "chased"]
    assert result["mailbox"] == "Sent"
    assert not {"note", "next_cursor"} & result.keys()


@pytest.mark.parametrize("scanned", [5000, 0], ids=["all read", "narrowed by the server"])
async def test_answers_and_bounces_that_do_not_name_our_message(account, connect, monkeypatch, scanned):
    monkeypatch.setattr(awaiting, "SCANNED_MESSAGES", scanned)
    send(account, 9, "sibling", in_reply_to="<hers@elsewhere.example>")
    answer(account, 5, "sibling", in_reply_to="<hers@elsewhere.example>")
    for subject, prefix in (("tagged", "[Case 7] "), ("wide", "回复：")):
        send(account, 8, subject)
        deliver(account, 5, "INBOX", prefix + subject)
    send(account, 7, "lost", to="gone@example.net")
    failure = "This is a permanent error.\n\n<gone@example.net>:\n550 5.1.1 User unknown\n"
    deliver(account, 6, "INBOX", "failure notice", body=failure, sender="Mail Delivery System <mx@example.com>")
    async with connect("imap", account.env()) as agent:
        rows = (await agent.call("list_awaiting_reply"))["messages"]
    assert [(row["subject"], row.get("bounced")) for row in rows] == [("lost", True)]


async def test_a_bounce_marks_its_message_and_a_delay_does_not(any_account, connect):
    send(any_account, 9, "earlier", to="gone@example.net")
    send(any_account, 6, "lost", to="gone@example.net")
    send(any_account, 5, "slow")
    daemon = {"sender": "MAILER-DAEMON@example.com"}
    failure = "This is a permanent error.\n\n<gone@example.net>:\n550 5.1.1 User unknown\n"
    deliver(any_account, 5.9, "Junk", "failure notice", body=failure, **daemon)
    delay = "Delivery to anna@example.org has been delayed."
    deliver(any_account, 4, "INBOX", "Warning: delayed", body=delay, in_reply_to="<slow@example.com>", **daemon)
    async with connect("imap", any_account.env()) as agent:
        rows = (await agent.call("list_awaiting_reply"))["messages"]
    assert [(row["subject"], row.get("bounced")) for row in rows] == [("slow", None), ("lost", True), ("earlier", None)]


async def test_limits_are_told_and_the_cursor_reaches_the_rest(account, connect, monkeypatch):
    monkeypatch.setattr(awaiting, "AWAITING_SENT", 3)
    for days in range(1, 9):
        send(account, days, f"day{days}")
    answer(account, 0, "day7")
    async with connect("imap", account.env()) as agent:
        pages = [await agent.call("list_awaiting_reply", limit=2)]
        while cursor := pages[-1].get("next_cursor"):
            pages.append(await agent.call("list_awaiting_reply", cursor=cursor))
        monkeypatch.setattr(awaiting, "AWAITING_ANSWERS", 1)
        assert "may have been answered" in (await agent.call("list_awaiting_reply"))["note"]
    assert [subject for page in pages for subject in subjects(page)] == [f"day{n}" for n in (1, 2, 3, 4, 5, 6, 8)]
    assert "next_cursor" in pages[1]["note"]


async def test_of_too_much_mail_what_names_ours_is_read_first(account, connect, monkeypatch):
    monkeypatch.setattr(awaiting, "AWAITING_ANSWERS", 3)
    send(account, 9, "answered")
    answer(account, 8, "answered")
    for _ in range(5):
        answer(account, 2, "on a list", in_reply_to="<theirs@list.example>")
    async with connect("imap", account.env()) as agent:
        result = await agent.call("list_awaiting_reply")
    assert subjects(result) == []
    assert "too much mail" in result["note"]


async def test_without_a_sent_folder_it_is_an_error_not_an_empty_list(account, connect):
    async with connect("imap", account.env(ALLOWED_MAILBOXES="Inbox")) as agent:
        assert "mailbox_not_found" in await agent.error("list_awaiting_reply")


@pytest.mark.parametrize("scanned", [5000, 0], ids=["all read", "narrowed by the server"])
async def test_a_late_index_brings_in_no_mail_from_before_ours(dovecot, relay, connect, monkeypatch, scanned):
    monkeypatch.setattr(awaiting, "SCANNED_MESSAGES", scanned)
    account = IMITATIONS["GMX"].account(dovecot, relay())
    answer(account, 60, "sent again")
    send(account, 5, "sent again")
    async with connect("imap", account.env(USER=account.address)) as agent:
        assert subjects(await agent.call("list_awaiting_reply")) == ["sent again"]
