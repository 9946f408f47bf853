"""Another program saves a version under the same Message-ID while an edit is being stored."""

import asyncio

import pytest

from tests.imap_mcp.drafts.stored import drafts, listed_id, only_draft, save_as_owner, text_of

SAME = {"message_id": "<rent@example.com>"}
SCAN = {"scan.pdf": b"%PDF-1.4\n" + bytes(range(256)) * 400}


def texts(account):
    return sorted(text_of(each).strip() for each in drafts(account))


async def edit_until(stall, agent, body="Friday"):
    editing = asyncio.create_task(agent.call("update_draft", draftId=await listed_id(agent), body=body))
    await stall.reached()
    return editing


async def stored_text(agent, editing):
    return (await agent.call("get_draft", draftId=(await editing)["draftId"]))["body"].strip()


@pytest.mark.parametrize("arrived", [False, True])
async def test_the_owners_version_is_not_taken_for_an_upload_that_was_cut(any_account, writer, relay, arrived):
    save_as_owner(any_account, **SAME)
    async with writer(any_account.via(line := relay())) as agent:
        stall = line.stall_on("APPENDUID", side="server") if arrived else line.stall_on(" APPEND ")
        editing = await edit_until(stall, agent)
        save_as_owner(any_account, body="Typed meanwhile", **SAME)
        line.cut()
        assert await stored_text(agent, editing) == "Friday"
    assert texts(any_account) == ["Friday", "Typed meanwhile"]


async def test_the_owners_version_is_not_removed_as_a_twin_of_the_second_upload(account, writer, relay):
    save_as_owner(account, **SAME)
    async with writer(account.via(line := relay())) as agent:
        line.cut_on(" APPEND ")
        editing = await edit_until(line.stall_on(" APPEND "), agent)
        save_as_owner(account, body="Typed meanwhile", **SAME)
        line.resume()
        assert await stored_text(agent, editing) == "Friday"
    assert texts(account) == ["Friday", "Typed meanwhile"]


async def test_the_owners_version_is_not_taken_for_ours_where_the_server_names_no_uid(account, writer, relay):
    save_as_owner(account, **SAME)
    async with writer(account.via(line := relay())) as agent:
        line.rewrite(r"\[APPENDUID [^\]]*\] ", "")
        editing = await edit_until(line.stall_on("Append completed", side="server"), agent)
        save_as_owner(account, body="Typed meanwhile", **SAME)
        line.resume()
        assert await stored_text(agent, editing) == "Friday"


@pytest.mark.parametrize("attached", [{}, SCAN], ids=["uploaded", "copied by the server"])
async def test_an_edit_on_a_second_computer_is_told_by_its_text(account, writer, relay, tmp_path, attached):
    """Without files, the two versions have the same header and the same size."""
    save_as_owner(account, files=attached)
    async with writer(account.via(line := relay())) as agent, writer(account, STATE_DIR=tmp_path / "other") as other:
        editing = await edit_until(line.stall_on(" APPEND "), agent)
        await other.call("update_draft", draftId=await listed_id(other), body="Monday")
        line.cut()
        assert await stored_text(agent, editing) == "Friday"
    assert texts(account) == ["Friday", "Monday"]


@pytest.mark.parametrize("end", [b"", b"P.S.\r\n"], ids=["the same", "longer"])
async def test_a_long_upload_is_compared_to_its_end(bare_account, writer, relay, monkeypatch, end):
    monkeypatch.setattr("imap_mcp._shared.imap.drafts._COMPARED_BLOCKS", 1)
    save_as_owner(bare_account, files=SCAN)
    async with writer(bare_account.via(line := relay())) as agent:
        editing = await edit_until(line.stall_on("APPENDUID", side="server"), agent)
        bare_account.deliver(bare_account.raw(2, "Drafts") + end, "Drafts")
        bare_account.expunge([2], "Drafts")
        line.cut()
        await editing
    assert len(drafts(bare_account)) == (2 if end else 1)


@pytest.mark.parametrize("fault", ["cut", "no uid"])
async def test_a_new_draft_is_stored_once_on_a_server_that_rewrites_it(account, writer, relay, fault):
    line = relay()
    line.rewrite("^Subject: Rent", "SUBJECT: Rent", side="client")
    line.cut_on("APPENDUID", side="server") if fault == "cut" else line.rewrite(r"\[APPENDUID [^\]]*\] ", "")
    async with writer(account.via(line)) as agent:
        made = await agent.call("create_draft", subject="Rent", body="Friday")
        assert made["draftId"] == await listed_id(agent)
    assert "SUBJECT" in list(only_draft(account))
