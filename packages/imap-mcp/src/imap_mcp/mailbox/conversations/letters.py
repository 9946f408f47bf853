"""A message as a part of a conversation: what it answers, when it was written, and whether it is ours. No I/O."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from ..._shared.imap.dates import DAY
from ..._shared.imap.drafts import ANSWERED, SUBMITTED
from ..._shared.imap.replies import has_flag
from ..._shared.mime.headers import Headers, Mailbox
from ..messages.summaries import Summary

LETTER_HEADERS = ("Message-ID", "In-Reply-To", "References", "From", "Subject", "Date", "Content-Type")

# "Re:", "AW[2]:", "回复：" and a list's or a filter's tag.
_PREFIXES = re.compile(r"(?>\s*+(?:\[[^\]]{0,40}\]|[^\W\d]{1,7}(?:\[\d+\])? ?[:：]))*+")
_TAG = re.compile(r"\+[^@]*+(?=@)")


class Letter:
    __slots__ = ("ancestors", "facts", "flags", "headers", "id", "place", "sender", "topic", "written")

    def __init__(self, summary: Summary) -> None:
        self.place, self.flags, self.facts = summary
        self.headers = headers = self.facts.headers
        self.id = next(iter(headers.message_ids("Message-ID")), "")
        named = dict.fromkeys(headers.message_ids("References") + headers.message_ids("In-Reply-To"))
        #: The messages that it follows, oldest first.
        self.ancestors = [each for each in named if each != self.id]
        self.sender = next((each.address.lower() for each in headers.addresses("From")), "")
        self.topic = topic_of(headers.text("Subject"))
        self.written = written_at(headers, self.facts.received)

    @property
    def ids(self) -> list[str]:
        return [*self.ancestors, self.id] if self.id else self.ancestors

    @property
    def is_draft(self) -> bool:
        """Some programs leave the flag on their copy in Sent, and some never set it in Drafts."""
        role = self.place.folder.role
        if role == "Sent" or has_flag(self.flags, SUBMITTED):
            return False
        return has_flag(self.flags, "\\Draft") or (role == "Drafts" and not has_flag(self.flags, ANSWERED))


class Own:
    """The account's addresses, with any `+tag`."""

    def __init__(self, identities: Iterable[Mailbox]) -> None:
        self._addresses = {each.address.lower() for each in identities}

    def __contains__(self, address: str) -> bool:
        return address in self._addresses or _TAG.sub("", address) in self._addresses

    def learn_from_sent(self, sender: str, to: Iterable[Mailbox]) -> None:
        """Whoever writes the mail in Sent is an alias of ours, unless it is mail to us that was filed there."""
        if sender and sender not in self and not any(each.address.lower() in self for each in to):
            self._addresses.add(sender)


def recipients_of(headers: Headers) -> list[str]:
    return [each.address.lower() for name in ("To", "Cc", "Bcc") for each in headers.addresses(name) if each.address]


def topic_of(subject: str) -> str:
    """The subject without what replying and forwarding put before it."""
    return " ".join(_PREFIXES.sub("", subject, count=1).split())


def written_at(headers: Headers, received: int) -> datetime:
    """The sender's date, which survives an import, unless it is missing or lies in the future."""
    date = headers.date()
    if date and (received <= 0 or 0 < date.timestamp() <= received + DAY):
        return date
    return datetime.fromtimestamp(max(received, 0), UTC)
