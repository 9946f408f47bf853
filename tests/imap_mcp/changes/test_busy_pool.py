"""With more calls than connections, a change can be written over another connection than the one that looked."""

import asyncio

import pytest

from tests.common.serving.approval.desk import until
from tests.imap_mcp.changes.mailboxes import fill


@pytest.mark.parametrize(
    ("tool", "arguments", "looks", "flags"),
    [
        ("set_message_flags", {"add": ["\\Flagged"]}, 2, [set(), {"\\Flagged"}]),
        ("delete_messages", {"permanent": True}, 3, [set()]),
    ],
    ids=["flagging", "deletion"],
)
async def test_new_mail_is_changed_over_a_connection_that_opened_the_folder_before_it_came(
    account, organiser, relay, tool, arguments, looks, flags
):
    # Three relays in a row, so that each call can be let go on its own.
    account.via(first := relay())
    second = relay(first.port)
    third = relay(second.port)
    (old,) = fill(account, 1)
    async with organiser(account, PORT=third.port) as agent:

        def start(name, **given):
            return asyncio.create_task(agent.call(name, **given))

        opened = first.stall_on("Search completed", side="server")
        earlier = start("set_message_flags", uids=[old], mailbox="INBOX", remove=["\\Seen"])
        await opened.reached()
        (new,) = fill(account, 1)
        looked = second.stall_on(rf"SEARCH .*UID {new} UNDELETED", skip=looks - 1)
        change = start(tool, uids=[new], mailbox="INBOX", **arguments)
        await looked.reached()
        # One listing takes the last connection. The other waits, and takes the one on which the change has looked.
        busy = third.stall_on("EXAMINE .?Archive", once=False)
        listings = [start("list_messages", mailbox="Archive") for _ in range(2)]
        await busy.reached()
        second.resume()
        await until(lambda: busy.hits == 2)
        assert b"STORE" not in third.transcript
        first.resume()
        result = await change
        third.clear_faults()
        third.resume()
        await asyncio.gather(earlier, *listings)
    assert result["changed"] == 1
    assert [each.flags for each in account.messages().values()] == flags
