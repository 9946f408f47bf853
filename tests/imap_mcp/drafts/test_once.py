"""Neither a retry nor a lost connection doubles or loses a draft."""

import asyncio

import pytest

from imap_mcp.mailbox.drafts import keys, storing
from tests.imap_mcp.drafts.stored import drafts, listed_id, only_draft, save_as_owner, text_of
from tests.support.dovecot import QUOTA


async def test_a_key_replays_the_first_answer(account, writer):
    arguments = {"body": "Hi", "to": ["anna@example.org"], "idempotencyKey": "k"}
    async with writer(account) as one, writer(account, client={"stdio": True}) as other:
        answers = await asyncio.gather(*(agent.call("create_draft", **arguments) for agent in (one, other, one, other)))
        assert "idempotency_key_reused" in await one.error("create_draft", **arguments | {"body": "Other"})
    assert all(answer == answers[0] for answer in answers)
    assert len(drafts(account)) == 1


async def test_a_key_expires(account, writer, monkeypatch):
    monkeypatch.setattr(keys, "DRAFT_KEY_SECONDS", 0)
    async with writer(account) as agent:
        for _ in range(2):
            await agent.call("create_draft", body="Hi", idempotencyKey="k")
    assert len(drafts(account)) == 2


async def test_the_next_process_erases_the_text_that_a_key_kept(account, writer, monkeypatch, state_dir):
    def on_disk():
        return any(b"Confidential figures" in path.read_bytes() for path in state_dir.glob("*.sqlite*"))

    monkeypatch.setattr(keys, "DRAFT_KEY_SECONDS", 0)
    with monkeypatch.context() as ended_early:
        ended_early.setattr(keys, "erase_in_time", lambda state: None)
        async with writer(account) as agent:
            await agent.call("create_draft", body="Confidential figures", idempotencyKey="k")
    assert on_disk()
    async with writer(account), asyncio.timeout(30):
        while on_disk():
            await asyncio.sleep(0.1)


@pytest.mark.parametrize("after", [False, True])
async def test_a_cut_during_append(any_account, writer, relay, after):
    line = relay()
    async with writer(any_account.via(line)) as agent:
        first = line.cut_on("APPEND", after=after)
        made = await agent.call("create_draft", body="First")
        assert await listed_id(agent) == made["draftId"]
        second = line.cut_on("APPEND", after=after)
        edited = await agent.call("update_draft", draftId=made["draftId"], body="Other")
        assert await listed_id(agent) == edited["draftId"]
    assert (first.hits, second.hits) == (1, 1)
    assert text_of(only_draft(any_account)).strip() == "Other"


async def test_where_it_cannot_look_it_says_so_and_the_key_finds_the_draft(account, writer, relay):
    line = relay()
    async with writer(account.via(line)) as agent:
        line.cut_on("APPEND", after=True)
        line.cut_on("UID SEARCH", once=False)
        assert "may have been stored" in await agent.error("create_draft", body="Hi", idempotencyKey="k")
    async with writer(account) as agent:
        made = await agent.call("create_draft", body="Hi", idempotencyKey="k")
        assert made["draftId"] == await listed_id(agent)
    assert len(drafts(account)) == 1


async def test_a_refused_new_version_leaves_the_old(dovecot_with, writer):
    account = dovecot_with("full", extra=QUOTA).account(quota_rule="*:messages=1")
    async with writer(account) as agent:
        made = await agent.call("create_draft", body="First")
        assert "command_refused" in await agent.error("update_draft", draftId=made["draftId"], body="Other")
        assert (await agent.call("get_draft", draftId=made["draftId"]))["body"] == "First"


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("command", ["UID STORE", "UID EXPUNGE", "UID MOVE"])
async def test_a_cut_while_the_old_version_goes(account, writer, relay, command, after):
    line, owners = relay(), command == "UID MOVE"
    async with writer(account.via(line)) as agent:
        save_as_owner(account) if owners else await agent.call("create_draft", body="First")
        cut = line.cut_on(command, after=after)
        edited = await agent.call("update_draft", draftId=await listed_id(agent), body="Other")
    assert cut.hits == 1
    assert "warning" not in edited
    assert text_of(only_draft(account)).strip() == "Other"
    assert len(drafts(account, "Trash")) == owners


async def test_an_old_version_that_stays_is_reported(account, writer, relay):
    save_as_owner(account)
    line = relay()
    line.answer("UID MOVE", "NO [OVERQUOTA] Full")
    async with writer(account.via(line)) as agent:
        edited = await agent.call("update_draft", draftId=await listed_id(agent), body="Other")
    assert "could not be taken out" in edited["warning"]
    assert [text_of(each).strip() for each in drafts(account)] == ["Private.", "Other"]


async def test_a_cancelled_edit_is_finished(account, writer, relay):
    line = relay()
    async with writer(account.via(line)) as agent:
        made = await agent.call("create_draft", body="First")
        stall = line.stall_on("APPEND")
        editing = asyncio.create_task(agent.call("update_draft", draftId=made["draftId"], body="Other"))
        await stall.reached()
        editing.cancel()
        await asyncio.wait([editing])
        line.resume()
    assert text_of(only_draft(account)).strip() == "Other"


async def test_a_server_that_gives_no_appenduid(account, writer, relay):
    line = relay()
    line.rewrite(r"\[APPENDUID [^\]]*\] ", "")
    async with writer(account.via(line)) as agent:
        made = await agent.call("create_draft", body="First")
        edited = await agent.call("update_draft", draftId=made["draftId"], body="Other")
        assert edited["draftId"] == await listed_id(agent)
    assert b"HEADER Message-ID" in line.transcript


async def test_an_append_that_times_out_is_not_repeated(account, writer, relay):
    line = relay()
    async with writer(account.via(line), TIMEOUT_SECONDS=0.5) as agent:
        made = await agent.call("create_draft", body="First")
        line.reset()
        line.stall_on("APPEND")
        error = await agent.error("update_draft", draftId=made["draftId"], body="Other")
        assert error.startswith("timeout") and "may have been stored" in error
        assert line.transcript.count(b" APPEND ") == 1
        assert text_of(only_draft(account)).strip() == "First"


async def test_a_first_append_that_is_filed_late_is_removed(account, writer, relay, monkeypatch):
    line, append, handed = relay(), storing.append, []

    async def filed_late(connection, folder, raw, flags, **options):
        if handed:  # Both looks have found nothing by now.
            account.deliver(handed[0], "Drafts", flags)
        handed.append(bytes(raw))
        return await append(connection, folder, raw, flags, **options)

    monkeypatch.setattr(storing, "append", filed_late)
    line.cut_on("APPEND")
    async with writer(account.via(line)) as agent:
        made = await agent.call("create_draft", body="Hi")
        assert await listed_id(agent) == made["draftId"]
    assert len(handed) == 2 and account.uids("Drafts") == [2]


async def test_the_old_version_goes_over_a_connection_that_opened_drafts_before_it_came(account, writer, relay):
    save_as_owner(account, flags=["$Submitted"], message_id="<sent@example.com>", body="Sent")
    async with writer(account.via(line := relay())) as agent:
        sent_id, fetched = await listed_id(agent), line.stall_on("Fetch completed", side="server")
        refused = asyncio.create_task(agent.error("update_draft", draftId=sent_id, body="Again"))
        await fetched.reached()
        save_as_owner(account, message_id="<rent@example.com>")
        uploading, uploaded = line.stall_on(" APPEND "), line.stall_on("APPENDUID", side="server")
        editing = asyncio.create_task(agent.call("update_draft", draftId=await listed_id(agent), body="Other"))
        await uploading.reached()
        line.resume()
        await asyncio.gather(refused, uploaded.reached())
        cut = line.cut_on("UID MOVE")  # The second try gets the refused call's connection.
        line.resume()
        await editing
    assert (cut.hits, line.connections) == (1, 2)
    assert [text_of(each).strip() for each in drafts(account)] == ["Sent", "Other"]
