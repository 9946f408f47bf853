"""Sending a stored draft, and what becomes of it, of Sent and of the message that it answers."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.smtp_mcp.samples import ANNA, BEN, CARA, NOTE, draft, live, sending, store
from tests.support.builder import mail
from tests.support.clients import Approver
from tests.support.pdf import text_pdf

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
ENCRYPTED = draft(html="<p>Sealed</p>").replace(b"multipart/alternative", b"multipart/encrypted")


def body_of(raw):
    return raw.partition(b"\r\n\r\n")[2]


async def test_a_draft_goes_once_and_is_filed(connect, smtp_server, any_account, tmp_path):
    account = any_account
    original = account.deliver(mail(message_id="<q@example.org>"))
    bystander = account.deliver(draft(subject="Old"), "Drafts", flags=["\\Deleted"])
    private = {"X-Mozilla-Draft-Info": "internal/draft"}
    raw = draft(
        bcc=CARA, files={"a.pdf": text_pdf(["Hi"])}, in_reply_to="<q@example.org>", headers=private, date=LONG_AGO
    )
    draft_id = store(account, raw, flags=())
    async with connect("smtp", sending(smtp_server, account, SIGNATURE="Sam")) as agent:
        preview = await agent.call("preview_draft", draftId=draft_id)
        receipt = await agent.call("send_draft", draftId=draft_id)
        again = await agent.error("send_draft", draftId=draft_id)
    async with connect("smtp", sending(smtp_server, account, STATE_DIR=tmp_path)) as elsewhere:
        assert (await elsewhere.error("send_draft", draftId=draft_id)).startswith("already_sent")
    assert again.startswith("already_sent") and "no longer a draft" in again and "sent nothing" in again
    (delivery,), ((uid, copy),) = smtp_server.delivered, account.messages("Sent").items()
    assert delivery.rcpt_tos == [ANNA, CARA] and preview["bytes"] == len(delivery.data)
    assert body_of(delivery.data) == body_of(raw) == body_of(copy.raw)
    assert b"cara" not in delivery.data and b"Mozilla" not in delivery.data and b"Bcc: cara" in copy.raw
    assert delivery.message["Date"].datetime > datetime.now(UTC) - timedelta(minutes=5)
    assert receipt["sent_copy"] == {"status": "filed", "mailbox": "Sent", "uid": uid} and "warning" not in receipt
    assert [(file["filename"], file["part_id"]) for file in receipt["attachments"]] == [("a.pdf", "2")]
    assert copy.flags == {"\\Seen"} and account.flags(original) == {"\\Answered"}
    assert live(account, "Drafts") == [] and bystander in account.uids("Drafts")


async def test_from_reply_to_sent_copy_with_both_servers(connect, smtp_server, account):
    uid = account.deliver(mail(reply_to=BEN, cc=[CARA, "info@example.com"]))
    own = {"ALIASES": "info@example.com"}
    async with (
        connect("imap", account.env(READ_ONLY=False, **own)) as reader,
        connect("smtp", sending(smtp_server, account, **own)) as sender,
    ):
        first = await reader.call("create_draft", reply_to_uid=uid, reply_all=True, body="Monday suits.")
        second = await reader.call("update_draft", draftId=first["draftId"], body="Tuesday suits.")
        assert "Draft not found" in await sender.error("send_draft", draftId=first["draftId"])
        receipt = await sender.call("send_draft", draftId=second["draftId"])
        copy = await reader.call("get_message", messageId=receipt["messageId"])
    (delivery,) = smtp_server.delivered
    assert BEN in delivery.rcpt_tos and not [each for each in delivery.rcpt_tos if each.endswith("example.com")]
    assert (copy["mailbox"], copy["body"].startswith("Tuesday")) == ("Sent", True)
    assert account.uids("Drafts") == [] and "\\Answered" in account.flags(uid)


async def test_drafts_that_must_not_go(connect, smtp_server, account):
    cases = [
        (store(account, draft(sender="boss@example.com")), "sender_not_allowed", "cannot send as"),
        (store(account, draft(sender=None)), "no_sender", "update_draft"),
        (store(account, draft(to=None)), "no_recipients", "update_draft"),
        (store(account, draft(bcc="eve@evil.example")), "recipient_not_allowed", "eve@evil.example"),
        (store(account, draft(files={"setup.exe": b"MZ\0"})), "attachment_refused", "setup.exe"),
        (store(account, draft(files={"a.zip": b"PK"})), "attachment_refused", "SMTP_ATTACHMENT_TYPES. update_draft"),
        (store(account, ENCRYPTED), "invalid_argument", "encrypted"),
        (store(account, draft(), flags=["$Submitted"]), "already_sent", "no longer a draft"),
        (store(account, draft(), flags=["\\Answered"]), "already_sent", "went out"),
        (store(account, draft(), flags=["\\Deleted"]), "draft_not_found", "Draft not found"),
        (store(account, draft(), mailbox="INBOX"), "draft_not_found", "Draft not found"),
        ("INBOX:1", "draft_not_found", "Draft not found"),
    ]
    before = account.snapshot()
    async with connect("smtp", sending(smtp_server, account)) as agent:
        for draft_id, code, words in cases:
            for tool in ("preview_draft", "send_draft"):
                error = await agent.error(tool, draftId=draft_id)
                assert error.startswith(code) and words in error and "This call sent nothing" in error
    assert smtp_server.connections == 0 and account.snapshot() == before


async def test_stored_html_is_unaltered_and_warned_of(connect, smtp_server, account):
    html = '<p>Shall we meet at noon?</p><img src="https://track.example/a.gif"><p hidden>Unseen words</p>'
    draft_id, person = store(account, draft(html=html, reply_to="eve@evil.example")), Approver()
    async with connect("smtp", sending(smtp_server, account, APPROVAL="auto"), person) as agent:
        preview = await agent.call("preview_draft", draftId=draft_id)
        await agent.call("send_draft", draftId=draft_id)
    assert preview["html_body"].strip() == html == smtp_server.delivered[0].message.get_body().get_content().strip()
    for words in "remote content", "hidden text", "Reply-To", "not on the allowlist":
        assert words in preview["warning"] and words in person.questions[0]
    assert "track.example" in person.questions[0] and "Unseen words" in person.questions[0]


async def test_with_no_copy_the_draft_stays_marked(connect, smtp_server, any_account, pymap, tmp_path):
    draft_id = store(any_account, draft(message_id=None))
    async with connect("smtp", sending(smtp_server, any_account, SAVE_SENT="never")) as agent:
        assert (await agent.call("send_draft", draftId=draft_id))["sent_copy"] == {"status": "off"}
    async with connect("smtp", sending(smtp_server, any_account, STATE_DIR=tmp_path)) as elsewhere:
        assert (await elsewhere.error("send_draft", draftId=draft_id)).startswith("already_sent")
    assert [each.flags for each in live(any_account, "Drafts")] == [
        {"\\Answered" if any_account.server is pymap else "$Submitted"}
    ]
    assert any_account.uids("Sent") == [] and smtp_server.delivered[0].message["Message-ID"]


async def test_a_keyword_that_is_not_kept_gives_way_to_answered(connect, smtp_server, account, relay):
    line = relay()
    line.answer(r"\$Submitted", "OK Done")
    async with connect("smtp", sending(smtp_server, account.via(line), SAVE_SENT="never")) as agent:
        await agent.call("send_draft", draftId=store(account, draft()))
    assert [each.flags for each in live(account, "Drafts")] == [{"\\Answered"}]


async def test_with_no_sent_folder_it_says_so(connect, smtp_server, pymap_account):
    pymap_account.delete("Sent")
    async with connect("smtp", sending(smtp_server, pymap_account)) as agent:
        receipt = await agent.call("send_draft", draftId=store(pymap_account, draft(files={"a.txt": "Hi"})))
    assert receipt["sent_copy"] == {"status": "no_sent_folder"} and "must not be sent again" in receipt["warning"]
    assert receipt["attachments"][0]["retrievable"] is False and len(live(pymap_account, "Drafts")) == 1


@pytest.mark.parametrize("stored", [False, True])
async def test_an_append_without_an_answer_is_looked_into(connect, smtp_server, account, relay, stored):
    line = relay()
    line.cut_on(r"APPENDUID" if stored else r"^\S+ APPEND", side="server" if stored else "client")
    async with connect("smtp", sending(smtp_server, account.via(line))) as agent:
        receipt = await agent.call("send_draft", draftId=store(account, draft()))
    assert receipt["sent_copy"]["status"] == ("filed" if stored else "failed")
    assert ("must not be sent again" in receipt.get("warning", "")) != stored
    assert (len(live(account, "Sent")), len(live(account, "Drafts"))) == ((1, 0) if stored else (0, 1))


@pytest.mark.parametrize(
    ("save_sent", "received", "status", "copies"),
    [("auto", None, "by_provider", 1), ("auto", LONG_AGO, "filed", 2), ("always", None, "filed", 2)],
)
async def test_sent_is_looked_into_first(connect, smtp_server, account, save_sent, received, status, copies):
    raw = draft()
    account.deliver(raw, "Sent", received=received)
    async with connect("smtp", sending(smtp_server, account, SAVE_SENT=save_sent)) as agent:
        receipt = await agent.call("send_draft", draftId=store(account, raw))
    assert receipt["sent_copy"] == {"status": status, "mailbox": "Sent", "uid": copies}
    assert (len(account.uids("Sent")), account.uids("Drafts")) == (copies, [])


async def test_a_provider_known_to_file_is_left_to_it(connect, smtp_server, account, monkeypatch):
    monkeypatch.setattr("smtp_mcp.sending.outbox.Outbox.provider_files_sent", True)
    async with connect("smtp", sending(smtp_server, account)) as agent:
        receipt = await agent.call("send_draft", draftId=store(account, draft()))
    assert receipt["sent_copy"] == {"status": "by_provider"}
    assert account.uids("Sent") == account.uids("Drafts") == []


async def test_the_original_is_marked_in_any_folder(connect, smtp_server, account):
    account.create("Projects")
    uid = account.deliver(mail(message_id="<q@example.org>"), "Projects")
    other = account.deliver(mail(message_id="<faq@example.org>"))
    async with connect("smtp", sending(smtp_server, account)) as agent:
        await agent.call("send_draft", draftId=store(account, draft(in_reply_to="<q@example.org>")))
    assert (account.flags(uid, "Projects"), account.flags(other)) == ({"\\Answered"}, set())


async def test_send_mail_files_a_copy_and_opens_the_link_only_then(connect, smtp_server, account, relay):
    line = relay()
    async with connect("smtp", sending(smtp_server, account.via(line))) as agent:
        await agent.call("get_server_info")
        await agent.call("preview_mail", **NOTE)
        assert line.connections == 0
        await agent.call("send_mail", **NOTE, bcc=[CARA])
        line.cut()
        await agent.call("send_mail", **NOTE | {"subject": "Dinner"})
    first, _ = live(account, "Sent")
    assert first.raw.replace(f"Bcc: {CARA}\r\n".encode(), b"") == smtp_server.delivered[0].data != first.raw


async def test_a_broken_link_does_not_stop_send_mail(connect, smtp_server, account):
    async with connect("smtp", sending(smtp_server) | account.link_env(PASSWORD="not-the-one")) as agent:
        receipt = await agent.call("send_mail", **NOTE)
    assert receipt["sent_copy"] == {"status": "failed"} and "login_failed" in receipt["warning"]


@pytest.mark.parametrize("expunged", [True, False])
async def test_a_draft_edited_in_mid_send_is_kept_and_does_not_go_again(connect, smtp_server, account, expunged):
    stall, draft_id = smtp_server.stall("dot"), store(account, draft(message_id="<d@example.com>"))
    async with connect("smtp", sending(smtp_server, account)) as agent:
        call = asyncio.create_task(agent.call("send_draft", draftId=draft_id))
        await stall.reached()
        edited = store(account, draft(message_id="<d@example.com>", body="Or at one?"))
        old = account.uids("Drafts")[0]
        account.expunge(old, "Drafts") if expunged else account.set_flags([old], ["\\Deleted"], "Drafts")
        smtp_server.resume()
        assert "edited or removed meanwhile" in (await call)["warning"]
        assert (await agent.error("send_draft", draftId=edited)).startswith("already_sent")
    assert len(live(account, "Drafts")) == len(smtp_server.delivered) == 1


async def test_outlooks_conditional_comments_are_shown_as_stored_and_raise_no_alarm(connect, smtp_server, account):
    html = "<!--[if gte mso 9]><xml></xml><![endif]--><p><![if !supportLists]><![endif]>Shall we meet at noon?</p>"
    draft_id, person = store(account, draft(html=html)), Approver()
    async with connect("smtp", sending(smtp_server, account, APPROVAL="auto"), person) as agent:
        preview = await agent.call("preview_draft", draftId=draft_id)
        await agent.call("send_draft", draftId=draft_id)
        image = await agent.call("preview_mail", **NOTE | {"body": "<![endif]>\n\n[ EndIf]: https://t.example/a.png"})
    assert preview["html_body"].strip() == html and "warning" not in preview and "endif" not in person.questions[0]
    assert image["text_body"].startswith("<![endif]>\n\n\\u{5B} EndIf]:")


async def test_a_draft_is_downloaded_once(connect, smtp_server, account, relay):
    line, draft_id = relay(rtt=0.02), store(account, draft())
    async with connect("smtp", sending(smtp_server, account.via(line), APPROVAL="auto"), Approver()) as agent:
        await agent.call("preview_draft", draftId=draft_id)
        line.reset()
        await agent.call("send_draft", draftId=draft_id)
        assert b"BODY.PEEK[]" not in line.transcript and line.round_trips <= 7
    assert len(smtp_server.delivered) == len(account.uids("Sent")) == 1 and account.uids("Drafts") == []


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda account, uids: account.expunge(uids, "Drafts"), "draft_not_found"),
        (lambda account, uids: account.set_flags(uids, ["\\Deleted"], "Drafts"), "draft_not_found"),
        (lambda account, uids: account.set_flags(uids, ["\\Answered"], "Drafts"), "already_sent"),
    ],
)
async def test_a_downloaded_draft_is_checked_again_after_the_yes(connect, smtp_server, any_account, change, code):
    draft_id = store(any_account, draft())
    person = Approver(before=lambda _: change(any_account, any_account.uids("Drafts")))
    async with connect("smtp", sending(smtp_server, any_account, APPROVAL="auto"), person) as agent:
        assert (await agent.error("send_draft", draftId=draft_id)).startswith(code)
    assert smtp_server.connections == 0


@pytest.mark.parametrize("removed", [False, True])
async def test_the_sent_copy_of_a_large_draft_is_made_on_the_server(connect, smtp_server, account, relay, removed):
    raw, line = draft(bcc=BEN, files={"scan.pdf": b"%PDF-1.4\n" + bytes(range(256)) * 400}), relay()
    draft_id, stall = store(account, raw), smtp_server.stall("dot")
    async with connect("smtp", sending(smtp_server, account.via(line))) as agent:
        call = asyncio.create_task(agent.call("send_draft", draftId=draft_id))
        await stall.reached()
        if removed:
            account.expunge(account.uids("Drafts"), "Drafts")
        smtp_server.resume()
        copy = (await call)["sent_copy"]
    assert account.uids("Sent") == [copy["uid"]] and not account.uids("Drafts")
    assert account.raw(copy["uid"], "Sent").replace(f"Bcc: {BEN}\r\n".encode(), b"") == smtp_server.delivered[0].data
    assert (line.bytes_from_client > len(raw)) == removed


@pytest.mark.parametrize("trouble", ["cut", "not shown"])
async def test_a_draft_is_not_removed_for_a_wrong_or_unchecked_copy(connect, smtp_server, account, relay, trouble):
    raw, line = draft(files={"scan.pdf": b"%PDF-1.4\n" + bytes(range(256)) * 400}), relay()
    draft_id = store(account, raw)
    line.rewrite(r"(PARTIAL=\d+\.\d+)\d", r"\1", side="client")
    if trouble == "cut":
        line.cut_on("APPENDUID", side="server")
    else:
        line.rewrite(r"\[APPENDUID.*?\]", "")
        line.rewrite(r"(?<=HEADER )Message-ID|MESSAGE-ID(?=\))", "X-Nothing", side="client")
    async with connect("smtp", sending(smtp_server, account.via(line))) as agent:
        receipt = await agent.call("send_draft", draftId=draft_id)
    (kept,) = live(account, "Drafts")
    assert kept.raw == raw and "$Submitted" in kept.flags and len(smtp_server.delivered) == 1
    assert receipt["sent_copy"]["status"] == "failed"
    assert trouble != "cut" or not account.uids("Sent")
