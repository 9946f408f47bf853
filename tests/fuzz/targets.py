"""The fuzz targets. Each takes any bytes, and raises if a parser crashes or breaks a promise."""

import re
from contextlib import suppress

from imap_mcp._shared.errors import MailError
from imap_mcp._shared.guard.cleaning import clean, reveal
from imap_mcp._shared.guard.shapes import SHAPES, find_shapes
from imap_mcp._shared.imap.dates import parse_received
from imap_mcp._shared.imap.folder_names import decode_name, encode_name
from imap_mcp._shared.imap.folders import Folders
from imap_mcp._shared.imap.parser import ReplyTooLarge, Splitter
from imap_mcp._shared.imap.replies import Replies, flags_of
from imap_mcp._shared.mime import message
from imap_mcp._shared.mime.addresses import format_addresses
from imap_mcp._shared.mime.headers import Headers
from imap_mcp._shared.mime.html.divergence import diverges
from imap_mcp._shared.mime.html.inspection import inspect, link_hosts
from imap_mcp._shared.mime.html.markdown import to_markdown
from imap_mcp._shared.mime.html.sanitise import sanitise
from imap_mcp._shared.mime.structure import parse_structure
from imap_mcp._shared.mime.writing.addresses import parse_address
from imap_mcp._shared.mime.writing.compose import compose
from imap_mcp._shared.mime.writing.editing import Edit, edit_draft
from imap_mcp._shared.mime.writing.replies import reply
from imap_mcp._shared.mime.writing.saved import Saved, as_file
from imap_mcp._shared.mime.writing.stored import prepare_draft
from imap_mcp.reading.bounces import read_bounce
from imap_mcp.reading.history import History
from imap_mcp.reading.invites import describe_calendar, read_invite
from imap_mcp.reading.kinds import kind_of, read_unsubscribe
from imap_mcp.reading.quotes import new_text, snippet
from imap_mcp.reading.sender import check_sender

_OWNER = (parse_address("sam@example.com"),)
_DAEMON = Headers(b"From: MAILER-DAEMON@example.org\r\nSubject: Undeliverable\r\n\r\n")
_NEVER_SHOWN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff]|!\\[")


def imap(data):
    """Server replies and BODYSTRUCTURE."""
    try:
        whole, splitter, step = Splitter().feed(data), Splitter(), len(data) % 7 + 1
        pieces = [each for at in range(0, len(data), step) for each in splitter.feed(data[at : at + step])]
    except ReplyTooLarge:
        return
    assert pieces == whole, "the split of the bytes changed the replies"
    replies = Replies([], whole)
    with suppress(MailError):
        assert all(isinstance(uid, int) for uid in replies.found())
    replies.codes("UIDVALIDITY")
    folders = Folders.from_replies(replies, labels=False)
    assert folders.find("INBOX"), "every account has an inbox"
    assert all(folders.find(each.name).name == each.name for each in folders if each.selectable)
    for items in replies.fetched().values():
        flags_of(items)
        parse_received(items.get("INTERNALDATE"))
        if isinstance(structure := items.get("BODYSTRUCTURE"), list):
            _structure(structure)
    name = data[:100].decode(errors="ignore")
    assert decode_name(encode_name(name)) == name, "a folder's name did not survive the wire"


def _structure(structure):
    if root := parse_structure(structure):
        ids = [part.part_id for part in root.walk() if not part.is_multipart]
        assert len(ids) == len(set(ids)), "two parts have one id"
    fetched = message.Fetched(b"Subject: x\r\n", 10**6, structure)
    for _ in range(60):
        if not (needed := message.sections_needed(fetched)):
            message.read(fetched).body.encode()
            return
        fetched.sections.update(dict.fromkeys(needed, b"text\r\n"))
    raise AssertionError("the reader never stops asking for sections")


def mime(data):
    """Headers, addresses and the reading of a whole message."""
    fetched = message.Fetched.whole(data)
    read = message.read(fetched)
    headers = read.headers
    lines = [headers.text("subject"), *(format_addresses(headers.addresses(name)) for name in ("from", "to"))]
    lines += headers.message_ids("references")
    assert not re.search("[\r\n]", "".join(lines)), "a header's value has a line break"
    "".join([read.body, read.hidden_text, *lines]).encode()
    assert (date := headers.date()) is None or date.utcoffset() is not None
    ids = [each.part_id for each in read.attachments]
    assert len(ids) == len(set(ids)), "two files have one id"
    for part_id in ids[:5]:
        message.extract(fetched, part_id)  # Whatever is listed can be had.
    message.preview_text(message.Fetched(data[: len(data) // 2], 10**6, None))
    verdict = check_sender(headers, ["mx.example.com"], ["example.com"])
    assert (
        not (verdict and verdict.dmarc)
        or b"mx.example.com" in data.lower().translate(None, b"\r\n\0")
        or (not data.isascii() or b"\x1b" in data or b"(" in data)
    ), "a verdict came from an untrusted server"
    kind_of(headers, set())
    read_unsubscribe(headers)


def html(data):
    """Reading and sanitising HTML."""
    markup = data.decode(errors="replace")
    text = to_markdown(markup).text
    assert len(text) <= 100 * len(markup) + 500, "the text is out of proportion"
    assert not diverges(text, text), "a text differs from itself"
    link_hosts(markup, text)
    try:
        safe = sanitise(markup).html
    except MailError:
        return
    found = inspect(safe)
    assert not found.remote_loads, "sanitised HTML loads something"
    assert not found.active_content, "sanitised HTML runs something"
    assert sanitise(safe) == (safe, []), "a second pass changed something"


def text(data):
    """Quoted history, bounces, invitations and injection shapes."""
    body, history = data.decode(errors="replace"), History()
    history.add(body[: len(body) // 2])
    for known in (None, history):
        assert len(new_text(body, known)) <= 20 * len(body) + 100
    assert len(short := snippet(body)) <= 120 and "\n" not in short
    for reports in ([], [("message/delivery-status", data)]):
        if bounce := read_bounce(_DAEMON, body, reports):
            bounce.model_dump_json()
    if invite := read_invite(body):
        invite.model_dump_json()
        assert describe_calendar(body), "an invitation's calendar has no description"
    assert set(find_shapes(body)) <= set(SHAPES)


def drafts(data):
    """Cleaning, and sending, editing or answering what another program stored."""
    raw_text = data.decode(errors="surrogateescape")
    cleaned, revealed = clean(raw_text), reveal(raw_text)
    assert clean(cleaned) == cleaned, "cleaning is not idempotent"
    assert reveal(revealed) == revealed, "revealing is not idempotent"
    assert not _NEVER_SHOWN.search(cleaned), "cleaning left something"
    with suppress(MailError):
        _sent(prepare_draft(data, _OWNER))
    with suppress(MailError):
        _sent(compose(reply(Headers(data), "Earlier text.", _OWNER, reply_all=True)))
    with suppress(MailError):
        _edited(data)


def _sent(prepared):
    """What goes out is what was checked and shown."""
    raw = bytes(prepared.data())
    assert not re.search(rb"\r(?!\n)|(?<!\r)\n", raw), "a bare line break goes out"
    assert "bcc" not in Headers(raw), "Bcc goes out"
    again = prepare_draft(bytes(prepared.data(bcc=True)), _OWNER)
    assert {each.key for each in again.recipients.all} == {each.key for each in prepared.recipients.all}
    assert again.text_body.split() == prepared.text_body.split(), "the text sent is not the text shown"
    assert [each.sha256 for each in again.files] == [each.sha256 for each in prepared.files], "other files go out"


def _files(raw):
    return sorted(as_file(part).sha256 for part in Saved(raw).files)


def _edited(data):
    files = _files(data)
    renamed = bytes(edit_draft(data, Edit(subject="New subject")).data)
    assert Headers(renamed).text("subject") == "New subject"
    assert _files(renamed) == files, "a new subject changed the files"
    rewritten = bytes(edit_draft(data, Edit(body="New words.")).data)
    assert "New words." in message.read(message.Fetched.whole(rewritten)).body, "the new text is not in the draft"


TARGETS = {target.__name__: target for target in (imap, mime, html, text, drafts)}
