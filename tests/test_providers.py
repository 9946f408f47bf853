"""The main jobs, against an imitation of each provider. The address is the provider's; the host is always loopback."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.builder import mail
from tests.support.clients import Approver
from tests.support.providers import IMITATIONS


def subjects(listing):
    return [row["subject"] for row in listing["messages"]]


def fill(account):
    """The highest UID is the oldest mail, as on Proton Bridge."""
    now = datetime.now(UTC)
    for subject, sender, hours in [
        ("Grüße von Müller", "anna@example.org", 3),
        ("Offer 1", "shop@example.net", 2),
        ("Offer 2", "shop@example.net", 1),
        ("Old news", "ben@example.org", 900),
    ]:
        account.deliver(mail(subject, sender=sender, body=f"About: {subject}"), received=now - timedelta(hours=hours))


@pytest.mark.parametrize("name", IMITATIONS)
async def test_the_main_jobs(name, dovecot, relay, smtp_server, connect):
    imitation, line = IMITATIONS[name], relay()
    account = imitation.account(dovecot, line)
    fill(account)
    smtp_server.user = smtp_server.address = account.address
    sending = smtp_server.env(ALLOW_SEND=True, ALLOWED_RECIPIENTS="@example.org") | account.link_env(USER=None)

    async with connect("imap", account.env(USER=account.address, READ_ONLY=False)) as agent:
        assert (await agent.call("get_server_info"))["provider"] == name
        assert subjects(await agent.call("list_new_messages")) == ["Offer 2", "Offer 1", "Grüße von Müller", "Old news"]
        assert subjects(await agent.call("list_new_messages")) == []

        (row,) = (await agent.call("list_messages", subject="Müller"))["messages"]
        assert subjects(await agent.call("list_messages", subject="Meier")) == []
        assert "About: Grüße von Müller" in (await agent.call("get_message", uid=row["uid"]))["body"]

        counted = await agent.call("list_messages", from_="shop@example.net", count=True)
        assert counted["total_matching"] == 2
        moved = await agent.call("move_messages", selection=counted["selection"], destination="Archive")
        assert (len(account.uids()), len(account.uids("Archive"))) == (2, 2)
        await agent.call("undo_change", undo=moved["undo"])
        assert (len(account.uids()), account.uids("Archive")) == (4, [])

        draft = await agent.call("create_draft", reply_to_uid=row["uid"], body="Danke!\nBis bald.")

    async with connect("smtp", sending, Approver("yes")) as agent:
        receipt = await agent.call("send_draft", draftId=draft["draftId"])
    assert [delivery.rcpt_tos for delivery in smtp_server.delivered] == [["anna@example.org"]]
    expected = ("by_provider", 0) if imitation.files_sent else ("filed", 1)
    assert (receipt["sent_copy"]["status"], len(account.uids("Sent"))) == expected
    assert account.uids("Drafts") == []

    # Fastmail refuses a bare line feed, and NetEase a folder that is opened before ID.
    assert not re.search(rb"(?<!\r)\n", line.transcript)
    assert re.search(rb"\d (ID|SELECT|EXAMINE) ", line.transcript)[1] == b"ID"


async def test_mail_that_is_not_indexed_yet_is_found(dovecot, relay, connect):
    account = IMITATIONS["GMX"].account(dovecot, relay())
    fill(account)
    account.deliver(mail("Code", sender="shop@example.net", body="Ihre Bestätigung", message_id="<code@example.net>"))
    async with connect("imap", account.env(USER=account.address)) as agent:
        for filters, expected in [
            ({"from_": "shop"}, ["Code", "Offer 2", "Offer 1"]),
            ({"text": "about offer"}, ["Offer 2", "Offer 1"]),
            ({"text": "Bestätigung", "mailbox": "*"}, ["Code"]),
            ({"subject": "news"}, ["Old news"]),
            ({"subject": "news", "since": "2d"}, []),
            ({"from_": "shop", "seen": True}, []),
            ({"text": "nowhere"}, []),
        ]:
            assert (await agent.call("list_messages", **filters, count=True))["total_matching"] == len(expected)
            pages = [await agent.call("list_messages", **filters, limit=1)]
            while cursor := pages[-1].get("next_cursor"):
                pages.append(await agent.call("list_messages", **filters, limit=1, cursor=cursor))
            assert [subject for page in pages for subject in subjects(page)] == expected
        assert (await agent.call("get_message", messageId="<code@example.net>"))["subject"] == "Code"


async def test_conversations_do_not_wait_for_the_index(dovecot, relay, connect, monkeypatch):
    monkeypatch.setattr("imap_mcp.mailbox.conversations.awaiting.SCANNED_MESSAGES", 0)
    monkeypatch.setattr("imap_mcp.mailbox.conversations.contacts.CONTACT_MESSAGES", 1)
    account, now = IMITATIONS["GMX"].account(dovecot, relay()), datetime.now(UTC)
    account.deliver(mail(message_id="<second-answer@example.net>"))
    fill(account)
    ours = {"sender": "sam@example.com", "to": "zoe@example.net"}
    for subject in ("Asked", "Ignored"):
        account.deliver(mail(subject, **ours, date=now, message_id=f"<{subject}@example.com>"), "Sent")
    answer = {"sender": "zoe@example.net", "message_id": "<answer@example.net>", "in_reply_to": "<Asked@example.com>"}
    uid = account.deliver(mail("Yes", date=now, **answer))
    account.deliver(mail("Later"))
    async with connect("imap", account.env(USER=account.address)) as agent:
        thread = await agent.call("get_thread", uid=1, mailbox="Sent")
        assert [each["uid"] for each in thread["messages"]] == [1, uid]
        assert subjects(await agent.call("list_awaiting_reply")) == ["Ignored"]
        assert (await agent.call("find_contact", query="zoe"))["contacts"][0]["address"] == "zoe@example.net"
        assert (await agent.call("get_message", messageId="answer@example.net"))["uid"] == uid


async def test_conversations_do_without_a_search_beyond_ascii(dovecot, relay, connect, monkeypatch):
    monkeypatch.setattr("imap_mcp.mailbox.conversations.awaiting.SCANNED_MESSAGES", 0)
    monkeypatch.setattr("imap_mcp.mailbox.conversations.contacts.CONTACT_MESSAGES", 1)
    account, now = IMITATIONS["Outlook.com"].account(dovecot, relay()), datetime.now(UTC)
    ours = {"sender": "sam@example.com", "to": "mueller@example.net", "date": now}
    account.deliver(mail("Grüße", **ours, message_id="<asked@example.com>"), "Sent")
    account.deliver(mail("Ignored", **ours), "Sent")
    account.deliver(mail("AW: Grüße", sender="mueller@example.net", date=now, in_reply_to="<asked@example.com>"))
    async with connect("imap", account.env(USER=account.address)) as agent:
        assert len((await agent.call("get_thread", uid=1))["messages"]) == 2
        assert subjects(await agent.call("list_awaiting_reply")) == ["Ignored"]
        assert (await agent.call("find_contact", query="Müller"))["contacts"][0]["address"] == "mueller@example.net"


async def test_yahoo_s_short_commands_hold_a_long_thread(dovecot, relay, connect):
    account = IMITATIONS["Yahoo"].account(dovecot, relay())
    ids = [f"<{number}-{'x' * 60}@example.org>" for number in range(12)]
    uids = [account.deliver(mail(message_id=each, references=ids[:at] or None)) for at, each in enumerate(ids)]
    async with connect("imap", account.env(USER=account.address)) as agent:
        assert [each["uid"] for each in (await agent.call("get_thread", uid=uids[5]))["messages"]] == uids


async def test_proton_s_replies_and_folders(dovecot, relay, connect):
    line = relay()
    account = IMITATIONS["Proton Bridge"].account(dovecot, line)
    late = []
    line.rewrite(r"^(?!\*).* UID \d+[ )]", lambda match: late.append(match[0]) or match[0])
    fill(account)
    async with connect("imap", account.env(USER=account.address, READ_ONLY=False)) as agent:
        read = await agent.call("get_messages", uids=account.uids())
        assert all(each["body"].strip() == f"About: {each['subject']}" for each in read["messages"])
        assert len(late) >= len(read["messages"]) == 4
        assert "not allowed" in await agent.error("manage_mailbox", action="create", mailbox="Taxes")
        await agent.call("manage_mailbox", action="create", mailbox="Folders/Taxes")
    assert "Folders/Taxes" in account.folders()


async def test_outlook_s_own_copy_with_another_message_id_is_not_doubled(dovecot, relay, smtp_server, connect):
    account = IMITATIONS["Outlook.com"].account(dovecot, relay())
    smtp_server.user = smtp_server.address = account.address
    sending = smtp_server.env(ALLOW_SEND=True, ALLOWED_RECIPIENTS="@example.org") | account.link_env(USER=None)
    async with (
        connect("imap", account.env(USER=account.address, READ_ONLY=False)) as reader,
        connect("smtp", sending, Approver("yes", "yes")) as sender,
    ):
        draft = await reader.call("create_draft", to=["anna@example.org"], subject="Lunch", body="At one?")
        receipt = await sender.call("send_draft", draftId=draft["draftId"])
        account.deliver(
            smtp_server.delivered[0].data.replace(receipt["messageId"].encode(), b"<new@example.com>"), "Sent"
        )

        assert "already_sent" in await sender.error("send_draft", draftId=draft["draftId"])
        assert "another Message-ID" in await reader.error("get_message", messageId=receipt["messageId"])
        assert subjects(await reader.call("list_messages", mailbox="Sent", subject="Lunch")) == ["Lunch"]
    assert len(smtp_server.delivered) == 1
