"""A draft as its tools show it, before its text is cut into pages."""

from collections.abc import Callable, Sequence
from typing import Any

from ..._shared.guard.cleaning import clean
from ..._shared.imap.connection import Connection
from ..._shared.imap.drafts import check_draft, has_sent_mark
from ..._shared.imap.view import View
from ..._shared.mime.headers import Headers, format_addresses
from ..._shared.mime.message import Attachment, Fetched, Message, read, sections_needed
from ..._shared.mime.parts import MESSAGE_TYPES
from ..._shared.mime.writing.chunks import MessageData
from ..._shared.mime.writing.draft_id import DraftId, draft_not_found
from ..._shared.mime.writing.replies import thread_id
from ..._shared.mime.writing.stored import is_ours
from ..account import Account
from ..messages.content import shapes_in
from ..messages.download import Download, download, off_loop, whole_message
from .folders import drafts_folder
from .sketch import Sketch

Fields = dict[str, Any]

_REFERENCES = 20
_SENT = "This draft has been sent. It cannot be edited or sent again."
_MISSING_IMAGES = "The HTML shows images that are not attached (missing_images). Attach them with update_draft."


async def read_draft(account: Account, draft_id: DraftId) -> Fields:
    """The fields of a stored draft. Its files are not downloaded."""

    async def fetch(connection: Connection) -> Download:
        view = View(connection, await drafts_folder(account, connection))
        if (found := (await download(view, [draft_id.uid], _needs)).get(draft_id.uid)) is None:
            raise draft_not_found()
        check_draft(draft_id, view, found.fetched.raw or found.fetched.head, found.flags)
        return found

    found = await account.read(fetch)
    fields = await off_loop({draft_id.uid: found}, lambda: _describe(found.fetched))
    return fields | {"draftId": str(draft_id), "warning": _SENT if has_sent_mark(found.flags) else None}


def describe(data: MessageData) -> Fields:
    """Every field but the id, with `body` whole and clean."""
    sketch = Sketch(data.chunks)
    return _describe(Fetched.whole(sketch.raw), sketch.with_true_size)


def _describe(fetched: Fetched, mend: Callable[[Attachment], Attachment] = lambda file: file) -> Fields:
    message = read(fetched, full_links=True)
    headers = message.headers
    people = {name: [format_addresses([box]) for box in headers.addresses(name)] for name in ("to", "cc", "bcc")}
    return {
        "from_": headers.people("From"),
        "to": people["to"],
        "cc": people["cc"] or None,
        "bcc": people["bcc"] or None,
        "reply_to": headers.people("Reply-To") or None,
        "subject": headers.text("Subject"),
        "threadId": thread_id(headers) or "",
        "threading": _threading(headers),
        "body": clean(_body(message)),
        "has_html": bool(message.html) or None,
        "attachments": [mend(each)._asdict() for each in own_files(message.attachments)],
        "suspicious": shapes_in(message) or None,
        "hidden_text_removed": bool(message.hidden_text) or None,
        "text_html_diverge": message.diverges or None,
    }


def remarks(html_removed: Sequence[str], missing_images: Sequence[str], *warnings: str | None) -> Fields:
    """The fields for what came up in writing a draft."""
    sentences = filter(None, [*warnings, _MISSING_IMAGES if missing_images else None])
    return {
        "html_removed": list(html_removed) or None,
        "missing_images": list(missing_images) or None,
        "warning": " ".join(sentences) or None,
    }


def own_files(files: Sequence[Attachment]) -> list[Attachment]:
    """Without the files inside an attached message, which is one file."""
    inside = tuple(f"{each.part_id}." for each in files if each.content_type in MESSAGE_TYPES)
    return [each for each in files if not each.part_id.startswith(inside)]


def _needs(fetched: Fetched) -> list[str]:
    # A draft without a Message-ID is known by all its bytes.
    return sections_needed(fetched) if Headers(fetched.head).message_ids("Message-ID") else whole_message(fetched)


def _body(message: Message) -> str:
    """The text as it was typed, which is what an edit starts from, unless the HTML may say more."""
    as_typed = not message.html or (is_ours(message.headers) and not message.diverges)
    return message.plain.strip("\n").rstrip() if as_typed and message.plain.strip() else message.body


def _threading(headers: Headers) -> Fields | None:
    parent, references = headers.message_ids("In-Reply-To"), headers.message_ids("References")
    if not (parent or references):
        return None
    return {"in_reply_to": next(iter(parent), None), "references": references[:1] + references[1:][-_REFERENCES:]}
