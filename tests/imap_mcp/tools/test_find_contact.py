from datetime import UTC, datetime

from imap_mcp.mailbox.conversations import contacts
from tests.support.builder import mail

SAM = "Sam Rivera <sam@example.com>"
JUERGEN = "Jürgen Müller <jm@example.net>"


def addresses(result):
    return [each["address"] for each in result["contacts"]]


async def test_people_written_to_come_first_and_count_once(any_account, connect):
    when = datetime(2025, 3, 3, 9, tzinfo=UTC)
    sent = mail(sender=SAM, to="JM@example.net", cc=["jm@example.net", "sam+notes@example.com"], date=when)
    any_account.deliver(sent, "Sent")
    any_account.deliver(sent, "Archive")
    any_account.deliver(mail(sender=JUERGEN, date=when.replace(day=4)), "Archive")
    any_account.deliver(mail(sender="shop@example.com", to="undisclosed-recipients:;"), "Sent")
    for _ in range(3):
        any_account.deliver(mail(cc="Ben <ben@example.org>"))
    any_account.deliver(mail(sender="spam@intruder.example"), "Junk")
    any_account.deliver(mail(sender=SAM, to="typo@example.org"), "Drafts")
    async with connect("imap", any_account.env()) as agent:
        result = await agent.call("find_contact")
    assert addresses(result) == ["jm@example.net", "anna@example.org", "ben@example.org"]
    assert list(result["contacts"][0].values()) == [
        "Jürgen Müller",
        "jm@example.net",
        1,
        1,
        "2025-03-04T09:00:00+00:00",
    ]
    assert "note" not in result


async def test_accents_case_and_order_do_not_matter(any_account, connect):
    for sender in (JUERGEN, "Søren Łuk <s@example.net>", "林美 <mei@example.net>", "Jose <j@example.org>"):
        any_account.deliver(mail(sender=sender))
    wanted = dict.fromkeys(["MÜLLER", "muller, jurgen", "Mueller", "Mu\u0308ller", JUERGEN], "jm@example.net")
    wanted |= {"soren luk": "s@example.net", "林": "mei@example.net", "José": "j@example.org"}
    async with connect("imap", any_account.env()) as agent:
        for query, address in wanted.items():
            assert addresses(await agent.call("find_contact", query=query)) == [address]
        assert addresses(await agent.call("find_contact", query="Rivera")) == []


async def test_mail_that_only_claims_to_be_ours_makes_no_friend(account, connect):
    account.deliver(mail(sender=SAM, to="Anna Berg <anna@intruder.example>"))
    account.deliver(mail())
    async with connect("imap", account.env()) as agent:
        found = (await agent.call("find_contact", query="anna"))["contacts"]
    assert [(each["address"], each["sent"]) for each in found] == [
        ("anna@example.org", 0),
        ("anna@intruder.example", 0),
    ]


async def test_older_mail_is_searched_by_the_server(any_account, connect, monkeypatch):
    monkeypatch.setattr(contacts, "CONTACT_MESSAGES", 2)
    any_account.deliver(mail(sender=JUERGEN))
    for _ in range(6):
        any_account.deliver(mail())
    async with connect("imap", any_account.env()) as agent:
        for query in ("jm@example", "Müller", "muller"):
            assert addresses(await agent.call("find_contact", query=query)) == ["jm@example.net"]
        assert "Only the latest" in (await agent.call("find_contact"))["note"]


async def test_counts_follow_the_mail_from_call_to_call(account, connect):
    first, second = (account.deliver(mail(sender=JUERGEN), "Archive") for _ in range(2))
    async with connect("imap", account.env()) as agent:

        async def counts():
            return {each["address"]: each["received"] for each in (await agent.call("find_contact"))["contacts"]}

        assert await counts() == {"jm@example.net": 2}
        account.set_flags([first], ["\\Deleted"], "Archive")
        assert await counts() == {"jm@example.net": 1}
        account.recreate("Archive")
        assert [account.deliver(mail(), "Archive") for _ in range(2)] == [first, second]
        assert await counts() == {"anna@example.org": 2}


async def test_what_is_cut_can_be_had(account, connect):
    everyone = [f"guest{number:02}@example.org" for number in range(30)]
    account.deliver(mail(sender=SAM, to=everyone), "Sent")
    async with connect("imap", account.env(MAX_RESULT_BYTES=1500)) as agent:
        pages = [await agent.call("find_contact", limit=2)]
        while offset := pages[-1].get("next_offset"):
            pages.append(await agent.call("find_contact", offset=offset))
    assert [address for page in pages for address in addresses(page)] == everyone
    assert "truncated" in pages[1]
