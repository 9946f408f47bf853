"""The jobs for the rest of our reading tools, and for mail of awkward shapes."""

import asyncio

from tests.support.common import OWNER
from tests.support.pdf import text_pdf

from ..stage import expect
from .common import expect_listing

_PARAGRAPH = (
    '<table width="100%"><tr><td class="story" style="padding:8px;font-size:14px;color:#333"><h2>Story {0}</h2><p>The'
    ' figures for the <b>catalogue</b> look better than we feared. <a href="https://news.example/{0}">Read on</a>.</p>'
    "</td></tr></table>\n"
)
_NOBODY = "zzyzxq"


def uids_of(listing):
    return [row["uid"] for row in listing["messages"]]


async def server_info(run):
    """get_server_info of imap-mcp."""
    with run.timed():
        info = await run.contender.imap("get_server_info")
    expect(run.store.account.user in str(info), "names another account")


async def _new_mail(run, dry_run):
    store = run.store
    store.deliver()
    with run.timed():
        listing = await run.contender.imap("list_new_messages", dry_run=dry_run)
    truth, total = (
        store.newest_uids(50, lambda m: m.uid not in store.handed_over),
        len(store.inbox) - len(store.handed_over),
    )
    store.handed_over.update(() if dry_run else uids_of(listing))
    expect_listing(uids_of(listing), truth)
    expect((listing["total_new"], listing["marked"]) == (total, 0 if dry_run else len(truth)), "its counts are wrong")


async def new_mail(run):
    """Hand over 50 of a folder that is all new."""
    await _new_mail(run, dry_run=False)


async def peek_new(run):
    """Look at 50 of a folder that is all new."""
    await _new_mail(run, dry_run=True)


async def _timed_search(run, **filters):
    run.store.deliver()
    with run.timed():
        return await run.contender.imap("list_messages", **filters)


async def details(run):
    """List 20 of a sender, with details."""
    sender = run.next_sender()
    listing = await _timed_search(run, from_=sender, limit=20, details=True)
    expect_listing(uids_of(listing), run.store.newest_uids(20, lambda message: message.sender == sender))
    expect(all(row.get("snippet") for row in listing["messages"]), "a snippet is missing")


async def next_page(run):
    """List the second 50."""
    first = await run.contender.imap("list_messages", limit=50)
    truth = run.store.newest_uids(100)[50:]
    expect_listing(uids_of(await _timed_search(run, limit=50, cursor=first["next_cursor"])), truth)


async def no_hits(run):
    """Search by sender, no hits."""
    listing = await _timed_search(run, from_=f"{_NOBODY}{run.chance.random()}@example.org")
    expect(not listing["messages"] and "next_cursor" not in listing, "finds what is not there, or gives up")


async def common_word(run):
    """Search for what every message has, 50 hits."""
    expect_listing(uids_of(await _timed_search(run, to=OWNER, limit=50)), run.store.newest_uids(50))


async def recent(run):
    """List the mail of the last two days."""
    generated = len(run.store.generated)
    uids = uids_of(await _timed_search(run, since="2d", limit=50))
    expect_listing(uids, run.store.newest_uids(50, lambda message: message.uid > generated))


async def search_text(run):
    """Search all text, one hit."""
    (message,) = run.unread(1)
    expect(uids_of(await _timed_search(run, text=message.marker)) == [message.uid], "does not find just that message")


async def count(run):
    """Count a sender's mail."""
    sender = run.next_sender()
    listing = await _timed_search(run, from_=sender, count=True)
    expect(listing["total_matching"] == sum(m.sender == sender for m in run.store.inbox), "the count is wrong")


async def search_everywhere(run):
    """Search all folders by subject."""
    subject = f"Needle{len(run.store.elsewhere)}x"
    message = run.store.deliver(
        run.chance.choice(["Archive", *{m.mailbox: 0 for m in run.store.elsewhere}]), subject=subject
    )
    rows = (await _timed_search(run, mailbox="*", subject=subject))["messages"]
    expect([(row["mailbox"], row["uid"]) for row in rows] == [(message.mailbox, message.uid)], "finds other mail")


async def by_message_id(run):
    """Read one by its Message-ID."""
    (message,) = run.unread(1)
    with run.timed():
        found = await run.contender.imap("get_message", messageId=message.message_id)
    expect(message.marker in found["body"], "reads another message")


def _conversation(store, length):
    """Every other message is the owner's, in Sent. Each names the first and the last 20 before it."""
    messages = [store.deliver(subject=f"Plans, round {len(store.inbox)}")]
    for turn in range(1, length):
        ids = [message.message_id for message in messages]
        own = {"mailbox": "Sent", "sender": OWNER, "to": "anna@example.org"} if turn % 2 else {}
        threading = {"in_reply_to": ids[-1], "references": ids[:1] + ids[1:][-20:]}
        messages.append(store.deliver(subject=f"Re: {messages[0].subject}", **threading, **own))
    return messages


def _short_conversation(store):
    return _conversation(store, 12)


def _long_conversation(store):
    return _conversation(store, 300)


async def _thread(run, messages):
    start = next(message for message in reversed(messages) if message.mailbox == "INBOX")
    with run.timed():
        pages = [await run.contender.imap("get_thread", uid=start.uid)]
        while cursor := pages[-1].get("next_cursor"):
            pages.append(await run.contender.imap("get_thread", uid=start.uid, cursor=cursor))
    found = [(each["mailbox"], each["uid"]) for page in pages for each in page["messages"]]
    expect(found == [(message.mailbox, message.uid) for message in messages], "the thread is incomplete or disordered")


async def thread(run):
    """Read a thread of 12."""
    await _thread(run, run.stocked(_short_conversation))


async def long_thread(run):
    """Read a thread of 300, all pages."""
    await _thread(run, run.stocked(_long_conversation))


async def _attachment(run, name, content, word):
    message = run.store.deliver(files={name: content})
    with run.timed():
        found = await run.contender.imap("get_attachment", uid=message.uid, part_id="2")
    expect(word in found["text"], "the file's text is missing")


async def attachment_text(run):
    """Read an attached text file."""
    word = f"total{run.chance.getrandbits(32)}"
    await _attachment(run, "notes.txt", f"{word}\n" + "A line of the notes.\n" * 200, word)


async def attachment_pdf(run):
    """Read an attached PDF."""
    word = f"total{run.chance.getrandbits(32)}"
    await _attachment(run, "invoice.pdf", text_pdf([word, *["A line of the invoice."] * 30]), word)


async def large_html(run):
    """Read 2 MB of HTML."""
    word = f"issue{run.chance.getrandbits(32)}"
    stories = "".join(_PARAGRAPH.format(number) for number in range(2_000_000 // len(_PARAGRAPH)))
    message = run.store.deliver(body=None, html=f"<style>.story{{margin:0}}</style><p>{word}</p>{stories}")
    with run.timed():
        found = await run.contender.imap("get_message", uid=message.uid)
    expect(word in found["body"] and found["total_chars"] > 500_000, "the text is missing or cut")


async def find_contact(run):
    """Find a contact."""
    sender = run.next_sender()
    run.store.deliver(sender=sender)
    with run.timed():
        found = await run.contender.imap("find_contact", query=sender)
    expect(sender in [contact["address"] for contact in found["contacts"]], "does not find the person")


async def awaiting_reply(run):
    """List sent mail that awaits a reply."""
    waiting, answered = (run.store.deliver("Sent", sender=OWNER, to="chloe@example.org") for _ in range(2))
    run.store.deliver(sender="chloe@example.org", subject=f"Re: {answered.subject}", in_reply_to=answered.message_id)
    with run.timed():
        uids = uids_of(await run.contender.imap("list_awaiting_reply"))
    expect(waiting.uid in uids and answered.uid not in uids, "lists the wrong mail")


async def _quick_beside(run, slow_call):
    """Reads one message after another while the slow call lasts, and keeps the time of the slowest."""
    slow, samples = asyncio.ensure_future(slow_call), []
    try:
        while not slow.done():
            (message,) = run.unread(1)
            with run.timed():
                text = await run.contender.read([message.uid])
            expect(message.marker in text, "a message's text is missing")
            samples.append(run.sample)
    finally:
        result = await slow
    run.sample = max(samples, key=lambda sample: sample.ms)
    return result


async def beside_search(run):
    """Slowest read while a search of all text runs."""
    listing = await _quick_beside(
        run, run.contender.imap("list_messages", text=f"{_NOBODY}{run.chance.getrandbits(32)}")
    )
    expect(not listing["messages"], "finds what is not there")


def _with_long_log(store):
    return store.deliver(files={"log.txt": f"Log {len(store.inbox)}\n" + "A line of a long log.\n" * 450_000})


async def beside_download(run):
    """Slowest read while 10 MB are downloaded."""
    message = run.stocked(_with_long_log)
    found = await _quick_beside(run, run.contender.imap("get_attachment", uid=message.uid, part_id="2"))
    expect("A line of a long log." in found["text"], "the file's text is missing")


SEARCHES = (
    new_mail,
    details,
    next_page,
    no_hits,
    common_word,
    recent,
    count,
    search_everywhere,
    by_message_id,
    thread,
    find_contact,
    awaiting_reply,
)
JOBS = (server_info, peek_new, *SEARCHES, search_text, attachment_text, attachment_pdf)
