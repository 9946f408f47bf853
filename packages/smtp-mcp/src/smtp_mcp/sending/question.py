"""What the person is asked before a send: all that goes out, and first what should give them pause."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from html import unescape

from .._shared.digests import digest
from .._shared.guard.cleaning import reveal
from .._shared.mime.writing.prepared import Prepared
from .._shared.serving.approval.question import Question
from .lifecycle import Clearance, Identity, Stage
from .policy import Outgoing, Policy
from .review import Review, review

_WORD = re.compile(r"\w+")
_OWN_ORDERS = "The {field} of this mail itself gives orders to an assistant ({shapes})."
_QUOTED_ORDERS = "The quote, which is somebody else's message, gives orders to an assistant ({shapes})."
_EARLIER = {
    Stage.SENT: "Mail with these recipients and this subject already went out in the last 24 hours.",
    Stage.UNKNOWN: "Mail with these recipients and this subject may have gone out in the last 24 hours.",
}


class _Images(Mapping[str, tuple[str, bytes]]):
    """The type and bytes of each image that the HTML can show, by Content-ID. Decoded only if a page asks for it."""

    def __init__(self, message: Prepared) -> None:
        files = reversed(message.files if message.html_body else ())  # Of two with one id, the first is shown.
        self._files = {each.content_id: each for each in files if each.content_type.startswith("image/")}
        self._files.pop("", None)

    def __getitem__(self, content_id: str) -> tuple[str, bytes]:
        file = self._files[content_id]
        return file.content_type, bytes(file.source.data)

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


def describe(outgoing: Outgoing, identity: Identity, policy: Policy) -> Question:
    """The question as far as the message decides it. Parses HTML, so call it in a thread."""
    message, found = outgoing.message, review(outgoing, policy)
    return Question(
        title="Send this mail?" if outgoing.written else "Send this draft?",
        action="Send",
        digest=message.digest,
        lines=list(_lines(message, found)),
        warnings=list(_warnings(message, found)),
        texts=list(_texts(message, found)),
        html=message.html_body,
        images=_Images(message),
        topic=identity.topic,
    )


def for_attempt(question: Question, identity: Identity, clearance: Clearance) -> Question:
    """A yes holds for this attempt only, and lapses if the same words go out by another way in the meantime."""
    covered = digest(question.digest, identity.name, clearance.twins)
    earlier = [_EARLIER[clearance.earlier]] if clearance.earlier else []
    return replace(question, digest=f"{covered}-{clearance.number}", warnings=[*earlier, *question.warnings])


def _lines(message: Prepared, found: Review) -> Iterator[tuple[str, str]]:
    from .._shared.mime.html.inspection import link_hosts
    from .._shared.mime.html.links import host_of

    people = message.recipients
    groups = {"From": [message.sender], "To": people.to, "Cc": people.cc, "Bcc": people.bcc}
    for label, addresses in (*groups.items(), ("Reply-To", message.reply_to)):
        yield from ((label, str(address)) for address in addresses)
    yield "Subject", message.subject
    yield from (("File", f"{file.filename} ({file.content_type}, {file.size:,} bytes)") for file in message.files)
    yield from (("Links to", host) for host in link_hosts(message.html_body, f"{message.subject}\n{message.text_body}"))
    if found.inspection:
        hosts = dict.fromkeys(host_of(address) or address for address in found.inspection.remote_loads)
        yield from (("Loads from", host) for host in hosts)
        yield from (("Active content", each) for each in found.inspection.active_content)
    yield from (("Missing image", name) for name in message.missing_images)
    yield from (("Removed", removal) for removal in message.html_removed)


def _warnings(message: Prepared, found: Review) -> Iterator[str]:
    for field, shapes in found.shapes_in.items():
        yield (_QUOTED_ORDERS if field == "quote" else _OWN_ORDERS).format(field=field, shapes=", ".join(shapes))
    if found.shapes and not found.shapes_in:
        yield f"The name of a file or a person gives orders to an assistant ({', '.join(found.shapes)})."
    if message.text_html_diverge:
        yield "The plain text and the HTML diverge: they say different things, and most readers see only the HTML."
    yield from found.warnings


def _texts(message: Prepared, found: Review) -> Iterator[tuple[str, str]]:
    yield "Text", message.text_body
    if not message.html_body:
        return
    if message.text_html_diverge or _WORD.findall(found.html_text) != _WORD.findall(message.text_body):
        yield "Text of the HTML", found.html_text
    if found.inspection and found.inspection.hidden_text:
        yield "Hidden text in the HTML", found.inspection.hidden_text
    # Reading HTML as text drops invisible characters, and the person must see those.
    source = unescape(message.html_body)
    if reveal(source) != source:
        yield "Source of the HTML", source
