"""The life of a send, as one table, and what earlier sends mean for a new one. No I/O and no clock.

Invariants: no byte of a message leaves before its attempt is `handing_over` on disk. From there only the server's own
refusal leads to `released`. `sent`, `unknown` and `released` are final, and only `released` allows another try.
"""

from collections.abc import Collection, Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from .._shared.digests import digest
from .._shared.limits import RECORD_SECONDS, REPLAY_SECONDS
from .._shared.mime.writing.prepared import Prepared
from . import refusals


class Stage(StrEnum):
    RESERVED = auto()
    HANDING_OVER = auto()
    SENT = auto()
    UNKNOWN = auto()
    RELEASED = auto()


class Event(StrEnum):
    #: The server has taken every recipient, and waits for the message.
    INVITED = auto()
    ACCEPTED = auto()
    REFUSED = auto()
    #: The owner stopped without an answer: its connection failed, or its process died.
    ABANDONED = auto()


TRANSITIONS: dict[tuple[Stage, Event], Stage] = {
    (Stage.RESERVED, Event.INVITED): Stage.HANDING_OVER,
    (Stage.RESERVED, Event.REFUSED): Stage.RELEASED,
    (Stage.RESERVED, Event.ABANDONED): Stage.RELEASED,
    (Stage.HANDING_OVER, Event.ACCEPTED): Stage.SENT,
    (Stage.HANDING_OVER, Event.REFUSED): Stage.RELEASED,
    (Stage.HANDING_OVER, Event.ABANDONED): Stage.UNKNOWN,
    (Stage.SENT, Event.ABANDONED): Stage.SENT,
}


class Identity(NamedTuple):
    """The ways in which two sends can be the same, as digests. An empty one matches nothing."""

    #: The draft over all its edits, or the content of a mail.
    name: str = ""
    #: Recipients, subject, text and files, by either tool.
    likeness: str = ""
    #: Recipients and subject.
    topic: str = ""
    #: The arguments of the call.
    request: str = ""

    @property
    def is_draft(self) -> bool:
        return self.name.startswith("draft ")


class Record(NamedTuple):
    """One attempt. It has an `owner`, the name of a file lock, for as long as it runs."""

    identity: Identity
    number: int
    stage: Stage
    at: float
    owner: str | None = None
    receipt: str | None = None


class Clearance(NamedTuple):
    """What the record has to say to the person who is asked."""

    number: int
    #: Whether mail on this topic went (`SENT`) or may have gone (`UNKNOWN`).
    earlier: Stage | None
    #: How often these very words went.
    twins: int


def draft_name(draft_digest: str) -> str:
    return f"draft {draft_digest}"


def identify(message: Prepared, request: str, name: str = "") -> Identity:
    """Without a `name`, it is known by its content, whatever the order and the spelling of its recipients."""
    people = message.recipients
    groups = [sorted(each.key for each in group) for group in (people.to, people.cc, people.bcc, message.reply_to)]
    files = sorted((file.filename, file.sha256) for file in message.files)
    texts = message.subject, message.text_body.rstrip(), message.html_body
    name = name or "mail " + digest(message.sender.key, groups, texts, message.in_reply_to, message.references, files)
    topic = digest(sorted(each.key for each in people.all), message.subject.casefold().split())
    return Identity(name, message.likeness, topic, request)


def check_record(records: Sequence[Record], new: Identity, now: float) -> str | None:
    """The receipt that answers `new`, or None if it may be sent. Raises where it must not."""
    same = [each for each in records if _is_same(each.identity, new)]
    alike = [each for each in _recent(records, now) if each.identity.likeness == new.likeness]
    if any(each.owner for each in same + alike):
        raise refusals.send_in_progress()
    for each in same:
        if each.stage is Stage.SENT and new.is_draft:
            raise refusals.already_sent()
        if each.stage is Stage.SENT and now - each.at < REPLAY_SECONDS:
            if each.receipt is None:
                raise refusals.already_sent("The same mail was sent in the last 15 minutes, but its receipt is lost.")
            return each.receipt
    if any(each.stage is Stage.UNKNOWN for each in alike + (same if new.is_draft else _recent(same, now))):
        raise refusals.still_unknown()
    return None


def clear(records: Sequence[Record], new: Identity, now: float, on_topic: Collection[Stage] = ()) -> Clearance:
    """For a send that `check_record` lets pass. `on_topic` is how the last day's attempts on its topic stand."""
    stages = set(on_topic) - {Stage.RELEASED}
    return Clearance(
        number=1 + max((each.number for each in records if each.identity.name == new.name), default=0),
        earlier=Stage.SENT if Stage.SENT in stages else Stage.UNKNOWN if stages else None,
        twins=sum(
            each.stage is Stage.SENT and each.identity.likeness == new.likeness for each in _recent(records, now)
        ),
    )


def _is_same(earlier: Identity, new: Identity) -> bool:
    # A call that can no longer be composed, say because its file is gone, is still known by its arguments.
    return earlier.name == new.name if new.name else earlier.request == new.request


def _recent(records: Sequence[Record], now: float) -> list[Record]:
    return [each for each in records if now - each.at < RECORD_SECONDS]
