"""Replies and forwards: who, from whom, subject, threading and quote, worked out from the original. Nothing in an
original makes this fail: what cannot go into outgoing mail is mended or left out."""

import re
from collections.abc import Iterable, Sequence
from email.utils import format_datetime

from ...limits import SUBJECT_CHARS
from ..headers import Headers, format_addresses
from .addresses import Address, Recipients, choose_identity, salvage_addresses
from .compose import Mail
from .fields import check_thread, message_id, one_line
from .files import Attachment

_FORWARD_LINE = "---------- Forwarded message ----------"

_REPLY = "re|aw|sv|antw|antwort|odp|ynt|atb|vá|απ|σχετ|отв|ответ|回复|回覆|答复|答覆|返信|회신|답장|رد|השב"
# These also open ordinary subjects ("R: a first look"), so they count only on a message that is itself a reply.
_MAYBE_REPLY = "r|rif|res|vs|bls"
_FORWARD = "fwd?|wg|tr|rv|enc|doorst|vb|pd|ilt|προωθ|пересл|转发|轉寄|轉發|転送|전달"
_DELIVERED_TO = ("X-Original-To", "Delivered-To", "Envelope-To", "X-Envelope-To", "X-Delivered-To")


def reply(original: Headers, text: str, identities: Sequence[Address], *, reply_all: bool = False) -> Mail:
    """A reply with no words of its own yet: add them, and whatever the caller overrides, with `dataclasses.replace`."""
    recipients = _recipients(original, identities, reply_all)
    in_reply_to, references = _threading(original)
    prefixes = f"{_REPLY}|{_MAYBE_REPLY}" if "In-Reply-To" in original or "References" in original else _REPLY
    return Mail(
        sender=_identity(original, identities),
        to=recipients.to,
        cc=recipients.cc,
        subject=_subject("Re:", prefixes, original),
        attribution=_attribution(original),
        quote=text.strip("\r\n").rstrip(),
        in_reply_to=in_reply_to,
        references=references,
    )


def forward(original: Headers, text: str, identities: Sequence[Address], files: Sequence[Attachment] = ()) -> Mail:
    """A forward to nobody yet. It refers to the original but does not answer it, so it has no In-Reply-To."""
    shown = {
        "From": original.people("From"),
        "Date": original.text("Date"),
        "Subject": original.text("Subject"),
        "To": original.people("To"),
        "Cc": original.people("Cc"),
    }
    lines = [_FORWARD_LINE, *(f"{name}: {one_line(value)}" for name, value in shown.items() if value)]
    return Mail(
        sender=_identity(original, identities),
        subject=_subject("Fwd:", _FORWARD, original),
        forwarded="\n".join([*lines, "", text.strip("\r\n")]).rstrip(),
        references=_threading(original)[1],
        files=tuple(files),
    )


def is_forward(headers: Headers) -> bool:
    return re.match(rf"\[?(?:{_FORWARD}) ?[:：]", headers.text("Subject"), re.IGNORECASE) is not None


def thread_id(headers: Headers) -> str | None:
    """The Message-ID of the conversation's first message, as far as these headers tell."""
    return next(
        (ids[0] for name in ("References", "In-Reply-To", "Message-ID") if (ids := headers.message_ids(name))), None
    )


def _addresses(headers: Headers, *names: str) -> list[Address]:
    return [address for name in names for address in salvage_addresses(headers.addresses(name))]


def _own(address: Address, identities: Sequence[Address]) -> Address | None:
    """The identity that gets mail for this address, also under a +tag."""
    keys = (address.key, re.sub(r"\+[^@]*@", "@", address.key))
    return next((identity for key in keys for identity in identities if identity.key == key), None)


def _others(addresses: Iterable[Address], identities: Sequence[Address]) -> list[Address]:
    return [address for address in addresses if not _own(address, identities)]


def _identity(original: Headers, identities: Sequence[Address]) -> Address:
    named = _addresses(original, "From", "To", "Cc", "Bcc", *_DELIVERED_TO)
    return next(filter(None, (_own(each, identities) for each in named)), None) or choose_identity(None, identities)


def _recipients(original: Headers, identities: Sequence[Address], reply_all: bool) -> Recipients:
    authors, to, cc = (_addresses(original, name) for name in ("From", "To", "Cc"))
    answer_to = _addresses(original, "Reply-To") or authors
    if authors and not _others(authors, identities):
        # A web form writes from us to us, and names the person in Reply-To.
        choices = [to, cc, answer_to]
        first = next(filter(None, (_others(choice, identities) for choice in choices)), to or authors)
    else:
        first = _others(answer_to, identities) or _others(authors, identities)
    if not reply_all:
        return Recipients(tuple(first))
    return Recipients((*first, *_others(to, identities)), tuple(_others(cc, identities)))


def _subject(prefix: str, known: str, original: Headers) -> str:
    """The subject behind one prefix. Older ones go, also from behind a list's [tag]."""
    marks = rf"(?>(?:{known}) ?(?:\[\d+\]|\(\d+\)|\^\d+)? ?[:：] ?)*+"
    subject = one_line(original.text("Subject"))[:SUBJECT_CHARS]
    rest = re.sub(rf"\A{marks}(\[[^\]]{{1,60}}\] ?)?{marks}", r"\1", subject, flags=re.IGNORECASE)
    return one_line(f"{prefix} {rest}")[:SUBJECT_CHARS]


def _threading(original: Headers) -> tuple[str | None, tuple[str, ...]]:
    def usable(name: str) -> list[str]:
        return list(filter(None, map(message_id, original.message_ids(name))))

    # RFC 5322 §3.6.4: without References, the parent's In-Reply-To stands in.
    return check_thread(next(iter(usable("Message-ID")), None), usable("References") or usable("In-Reply-To")[:1])


def _attribution(original: Headers) -> str:
    author = one_line(format_addresses(original.addresses("From")[:1]))[:300] or "The sender"
    moment = original.date()
    if moment is None:
        return f"{author} wrote:"
    day, _, zone = format_datetime(moment).rpartition(" ")  # Not strftime, whose names follow the locale.
    return f"On {day[:-3]} {zone}, {author} wrote:"
