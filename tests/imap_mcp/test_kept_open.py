"""A large inbox stays open between calls. Nothing that another program does meanwhile may be missed."""

import shutil

import pytest

from tests.support.builder import mail
from tests.support.generate import generate


@pytest.fixture
def large(account):
    generate(account, 520)
    return account


async def newest(agent, **filters):
    return (await agent.call("list_messages", limit=2, **filters))["messages"]


async def test_changes_show_at_once_without_opening_it_again(large, connect, relay):
    line = relay(rtt=0.02)
    async with connect("imap", large.via(line).env()) as agent:
        await agent.call("list_new_messages", limit=1)
        before = await newest(agent)
        line.reset()
        uid = large.deliver(mail("Fresh"))
        assert [row["uid"] for row in await newest(agent)] == [uid, before[0]["uid"]]
        large.set_flags([uid], ["\\Flagged"])
        assert (await agent.call("get_message", uid=uid))["flags"] == ["\\Flagged"]
        large.expunge([uid])
        assert "message_not_found" in await agent.error("get_message", uid=uid)
        later = large.deliver(mail("Later"))
        assert (await agent.call("list_mailboxes"))["mailboxes"][0]["messages"] == 521
        assert line.round_trips == 4
        handed = await agent.call("list_new_messages", limit=1)
        assert (handed["messages"][0]["uid"], handed["marked"], large.flags(later)) == (later, 1, {"AiSeen"})
        large.set_flags([later], [])
        assert (await agent.call("list_new_messages", limit=1))["messages"][0]["uid"] == later
    assert b"EXAMINE" not in line.transcript
    assert b"SELECT" not in line.transcript


async def test_a_session_that_is_behind_is_opened_again(large, connect, relay):
    line = relay()
    async with connect("imap", large.via(line).env()) as agent:
        await newest(agent)
        line.rewrite("MESSAGES 520", "MESSAGES 521")
        await newest(agent)
    assert line.transcript.count(b"EXAMINE") == 2


async def test_an_inbox_that_was_rebuilt_is_not_taken_for_the_old_one(large, connect):
    async with connect("imap", large.env()) as agent:
        await newest(agent)
        shutil.rmtree(large.server.home(large.user) / "mail" / "INBOX")
        assert "stale_uid" in await agent.error("get_message", uid=1)
        assert await newest(agent) == []


@pytest.mark.parametrize("name", ["Old", "Replaced"])
@pytest.mark.parametrize("arrivals", [[], ["New"]])
async def test_an_inbox_that_was_renamed_away_is_not_followed(large, connect, name, arrivals):
    large.create("Replaced")
    async with connect("imap", large.env()) as agent:
        await newest(agent)
        if name == "Replaced":
            large.delete(name)
        large.rename("INBOX", name)
        for subject in arrivals:
            large.deliver(mail(subject))
        assert [row["subject"] for row in await newest(agent)] == arrivals


async def test_another_folder_that_was_replaced_is_not_taken_for_the_old_one(account, connect, monkeypatch):
    monkeypatch.setattr("imap_mcp._shared.imap.view._KEPT_OPEN_MESSAGES", 1)
    account.create("Work")
    account.deliver(mail("Old"), "Work")
    async with connect("imap", account.env()) as agent:
        await newest(agent, mailbox="Work")
        account.rename("Work", "Done")
        account.create("Work")
        account.deliver(mail("New"), "Work")
        assert [row["subject"] for row in await newest(agent, mailbox="Work")] == ["New"]
