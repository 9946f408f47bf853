"""What a reply or a forward takes from an awkward original."""

import pytest

from tests.common.mime.test_message import PDF, WINMAIL, multi, part, plain
from tests.imap_mcp.drafts.stored import drafts, files_of, only_draft, text_of
from tests.support.builder import mail

HEAD = b"From: anna@example.org\r\nSubject: Plan\r\n"


async def test_a_forward_carries_the_files_inside_winmail(account, writer):
    uid = account.deliver(HEAD + b"MIME-Version: 1.0\r\n" + multi("mixed", plain("See the file."), WINMAIL))
    async with writer(account) as agent:
        await agent.call("create_draft", forward_uid=uid, body="FYI")
    assert files_of(only_draft(account)) == {"Übersicht.pdf": PDF}


async def test_a_refused_forward_names_every_file_and_the_way_on(account, writer):
    uid = account.deliver(mail(files={"Photos.zip": b"PK", "plan.pdf": PDF, "setup.exe": b"MZ\0"}))
    forward = {"forward_uid": uid, "body": "FYI"}
    async with writer(account) as agent:
        error = await agent.error("create_draft", **forward)
        assert all(each in error for each in ("Photos.zip, setup.exe", "IMAP_ATTACHMENT_TYPES", "remove_attachments"))
        assert "plan.pdf" in await agent.error("create_draft", **forward, remove_attachments=["other.zip"])
        assert "forward_uid" in await agent.error("create_draft", body="Hi", remove_attachments=["plan.pdf"])
        assert drafts(account) == []
        await agent.call("create_draft", **forward, remove_attachments=["photos.zip", "4"])
    assert files_of(only_draft(account)) == {"plan.pdf": PDF}


@pytest.mark.parametrize(
    ("rest", "quote"),
    [
        (
            b"Dear Sam,\r\nBcc: cara@example.org,\r\n ben@example.org\r\n" + plain("Is it fine?"),
            "Dear Sam, Is it fine?",
        ),
        (part("text/html", "<div>" * 5000 + "Is it fine?"), "Is it fine?"),
        (plain("-----BEGIN PGP MESSAGE-----\r\nabcd\r\n-----END PGP MESSAGE-----\r\nSee you."), "See you."),
    ],
    ids=["damaged header", "deep HTML", "encrypted"],
)
async def test_remarks_for_the_reader_are_not_quoted(account, writer, rest, quote):
    uid = account.deliver(HEAD + rest)
    async with writer(account) as agent:
        assert "[" in (await agent.call("get_message", uid=uid))["body"]
        await agent.call("create_draft", reply_to_uid=uid, body="Yes.")
        await agent.call("create_draft", forward_uid=uid, body="FYI")
    reply, forward = map(text_of, drafts(account))
    assert reply.partition("wrote:")[2].replace(">", "").split() == quote.split()
    assert forward.partition("Subject: Plan")[2].split() == quote.split()


async def test_a_forward_leaves_out_only_the_file_that_is_named(account, writer):
    uid = account.deliver(mail(files={"Plan.txt": b"New", "plan.txt": b"Old"}))
    async with writer(account) as agent:
        draft = await agent.call("create_draft", body="Hi", forward_uid=uid, remove_attachments=["plan.txt"])
    assert [each["filename"] for each in draft["attachments"]] == ["Plan.txt"]
