"""Drafts with large files, which are neither copied in memory nor uploaded again where the server can copy them."""

import asyncio
import random

import pytest

from imap_mcp._shared.mime.message import Fetched, read
from imap_mcp.mailbox.drafts.sketch import Sketch
from tests.support.builder import mail

from .stored import drafts, files_of, listed_id, only_draft, save_as_owner, text_of

SCANS = {f"scan-{n}.pdf": b"%PDF-1.4\n" + random.Random(n).randbytes(70_000 + n) for n in range(3)}
LONG = "Grüße aus der Ferne. " * 5000


@pytest.fixture
def scans(files):
    for name, data in SCANS.items():
        (files / name).write_bytes(data)
    return list(SCANS)


def sizes_of(draft):
    return {each["filename"]: each["size"] for each in draft["attachments"]}


def test_a_sketch_reads_as_its_message_does():
    inner = mail(body=LONG, files=SCANS)
    raw = mail(body=LONG, html=f"<p>{LONG}</p>", files=SCANS | {"a.txt": LONG.encode(), "a.eml": inner})
    sketch = Sketch([raw])
    whole, brief = read(Fetched.whole(raw)), read(Fetched.whole(sketch.raw))
    assert (brief.body, brief.plain, brief.html) == (whole.body, whole.plain, whole.html)
    assert list(map(sketch.with_true_size, brief.attachments)) == whole.attachments
    assert b"JVBERi0x" in raw and b"JVBERi0x" not in sketch.raw  # How each scan starts in base64.


async def test_large_files_survive_every_kind_of_edit(any_account, writer, scans):
    async with writer(any_account) as agent:
        draft = await agent.call("create_draft", body="会" * 30_000, attachments=scans[:2])
        assert draft["body"].startswith("会会会")
        for change, names in [
            ({"subject": "Scans"}, scans[:2]),
            ({"body": "New", "attachments": scans[1:]}, scans),
            ({"remove_attachments": scans[:1]}, scans[1:]),
        ]:
            draft = await agent.call("update_draft", draftId=draft["draftId"], **change)
            assert files_of(only_draft(any_account)) == {name: SCANS[name] for name in names}
            assert sizes_of(draft) == {name: len(SCANS[name]) for name in names}


async def test_a_forward_carries_large_files(account, writer):
    uid = account.deliver(mail(body="See these.", files=SCANS))
    async with writer(account) as agent:
        draft = await agent.call("create_draft", body="Hi", forward_uid=uid)
    assert files_of(only_draft(account)) == SCANS and "See these." in draft["body"]
    assert sizes_of(draft) == {name: len(data) for name, data in SCANS.items()}


FAULTS = {
    "none": lambda line: None,
    "refused": lambda line: line.rewrite(";UID=", ";UID=99", side="client"),
    "range ignored": lambda line: line.rewrite(r"/;PARTIAL=[\d.]+", "", side="client"),
    "range shifted": lambda line: line.rewrite(r"PARTIAL=(\d+)\d\.", r"PARTIAL=\1.", side="client"),
    "cut before": lambda line: line.cut_on("CATENATE \\(", once=False),
    "cut after": lambda line: line.cut_on("APPENDUID", side="server"),
}


@pytest.mark.parametrize("fault", FAULTS)
async def test_the_server_copies_the_files_of_an_edit_if_it_can(account, writer, relay, fault):
    save_as_owner(account, files=SCANS)
    FAULTS[fault](line := relay())
    async with writer(account.via(line)) as agent:
        (row,) = (await agent.call("list_messages", mailbox="Drafts"))["messages"]
        await agent.call("update_draft", draftId=row["draftId"], body="New")
    assert files_of(only_draft(account)) == SCANS and text_of(only_draft(account)).strip() == "New"
    assert (line.bytes_from_client < 10_000) == (fault in ("none", "cut after"))


@pytest.mark.parametrize("misreading", ["range ignored", "range shifted"])
@pytest.mark.parametrize("cut", [("APPENDUID", "server"), (r"UID FETCH \d+ \(UID RFC822.SIZE", "client")])
async def test_a_wrong_copy_is_noticed_after_a_cut_too(account, writer, relay, misreading, cut):
    save_as_owner(account, files=SCANS)
    async with writer(account.via(line := relay())) as agent:
        draft_id = await listed_id(agent)
        FAULTS[misreading](line)
        fault = line.cut_on(cut[0], side=cut[1])
        await agent.call("update_draft", draftId=draft_id, body="New")
    assert fault.hits and files_of(only_draft(account)) == SCANS


async def test_a_version_that_the_owner_saves_during_a_cut_is_neither_taken_for_ours_nor_removed(
    account, writer, relay
):
    same = {"message_id": "<rent@example.com>"}
    save_as_owner(account, files=SCANS, **same)
    async with writer(account.via(line := relay())) as agent:
        draft_id, stall = await listed_id(agent), line.stall_on(r"CATENATE \(")
        edit = asyncio.create_task(agent.call("update_draft", draftId=draft_id, body="New"))
        await stall.reached()
        save_as_owner(account, body="Typed meanwhile", **same)
        line.cut()
        await edit
    assert [text_of(each).strip() for each in drafts(account)] == ["Typed meanwhile", "New"]
