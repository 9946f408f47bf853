"""Filing a sent draft while other programs and other calls use the mailbox."""

import asyncio

from tests.smtp_mcp.samples import draft, live, sending, store


async def test_another_version_in_sent_is_not_taken_for_a_copy_that_was_cut(connect, smtp_server, account, relay):
    raw, line = draft(message_id="<lunch@example.com>"), relay()
    stall = line.stall_on(" APPEND ")
    async with connect("smtp", sending(smtp_server, account.via(line))) as agent:
        call = asyncio.create_task(agent.call("send_draft", draftId=store(account, raw)))
        await stall.reached()
        account.deliver(draft(message_id="<lunch@example.com>", body="Other words"), "Sent")
        line.cut()
        assert (await call)["sent_copy"]["status"] == "failed"
    assert [each.raw for each in live(account, "Drafts")] == [raw]


async def test_a_draft_is_marked_over_a_connection_that_opened_drafts_before_it_came(
    connect, smtp_server, account, relay
):
    unaddressed, line = store(account, draft(to=None)), relay()
    line.rewrite(r"(PERMANENTFLAGS \(.*) \\\*", r"\1")  # Without keywords there is only one mark to try.
    async with connect("smtp", sending(smtp_server, account.via(line), SAVE_SENT="never")) as agent:
        fetched, delivered = line.stall_on("Fetch completed", side="server"), smtp_server.stall("dot")
        earlier = asyncio.create_task(agent.error("send_draft", draftId=unaddressed))
        await fetched.reached()
        call = asyncio.create_task(agent.call("send_draft", draftId=store(account, draft())))
        await delivered.reached()
        line.resume()
        await earlier  # Its connection is the next to be lent.
        smtp_server.resume()
        receipt = await call
    assert "warning" not in receipt
    assert account.flags(2, "Drafts") == {"\\Answered"}


async def test_a_copy_that_the_server_rewrote_is_found_after_a_cut(connect, smtp_server, account, relay):
    line = relay()
    line.rewrite("^Subject:", "SUBJECT:", side="client")
    line.cut_on("APPENDUID", side="server")
    async with connect("smtp", sending(smtp_server, account.via(line))) as agent:
        receipt = await agent.call("send_mail", to=["anna@example.org"], subject="Lunch", body="At noon?")
    assert receipt["sent_copy"]["status"] == "filed"
    assert len(live(account, "Sent")) == 1
