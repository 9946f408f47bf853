"""Who did not get which message, and why: from a standard report (RFC 3464), or else from a server's prose."""

import re
from typing import NamedTuple

from pydantic import Field

from .._shared.guard.cutting import shorten
from .._shared.guard.results import Data
from .._shared.limits import BOUNCE_CHARS, BOUNCE_REASON_CHARS
from .._shared.mime.charset import to_text
from .._shared.mime.headers import Headers
from .kinds import DELIVERY_STATUS_TYPES, is_delivery_report, reports_no_failure

_FIELD = re.compile(
    r"^((?:final|original)-recipient|action|status|diagnostic-code)[ \t]*+:"
    r"(.*+(?>\n(?:[ \t]++\S|[45]\d\d[ -]).*+)*+)|^[ \t]*+$",
    re.I | re.M,
)
_ADDRESS = re.compile(r"(?<![\w.+=%'-])\w[\w.+=%'-]*+@[\w-]++(?>\.[\w-]++)++")
_LISTED = re.compile(r"^(?=[ \t]*+<?[^\s@<]++@[^\s>:]++>?:?[ \t]*+$)", re.M)
_STATUS = re.compile(r"(?<![\w.])[245]\.\d{1,3}\.\d{1,3}(?!\.?\d)")
_REPLY = re.compile(r"(?<![\w.=/-])[45][0-7]\d[ :-](?=\S)")
_CONTINUATION = re.compile(r"(?<=\s)[45]\d\d[ -][45]\.\d{1,3}\.\d{1,3} ")
_COPY = re.compile(
    r"^[> ]{0,4}(?:Return-Path|Received|DKIM-Signature|Message-ID|MIME-Version|From):"
    r"|^[-|= ]{2,40}[^\n]{0,30}(?:copy of|original message|returned message|message (?:text|header)|unsent message)"
    r"|^Original message(?: headers| follows)",
    re.I | re.M,
)
_HEADER_START = re.compile(r"^[\w-]++:", re.M)
_STILL_TRYING = re.compile(
    r"warning message only|(?:has been|is|was) delayed|(?:will|to) (?:keep|continue) (?:on )?(?:trying|to try)"
    r"|will (?:retry|be retried)|not yet been delivered|(?:do not|don't) need to resend|successfully (?:deliver|relay)",
    re.I,
)
_GAVE_UP = re.compile(r"permanent|given up|giving up", re.I)
_CAUSE = re.compile(
    r"unknown|not (?:be )?found|n[o']t (?:exist|be found)|no such|quota|full|rejected|refused|denied|blocked|disabled"
    r"|invalid|too (?:large|big|long)|time(?:d )?out|unrout|expired|exceed|unable to find",
    re.I,
)
_MEANINGS = {
    "1.1": "No such mailbox",
    "1.2": "No such domain",
    "2.1": "Mailbox disabled",
    "2.2": "Mailbox full",
    "2.3": "Message too large",
    "3.4": "Message too large",
    "4.4": "No route to the server",
    "4.7": "Delivery took too long",
    "7.1": "Refused by policy",
}


class Bounce(Data):
    """`status` is the first recipient's. `messageId` and `subject` are those of the message that was not delivered."""

    recipients: list[str]
    reason: str | None = None
    status: str | None = None
    message_id: str | None = Field(default=None, serialization_alias="messageId")
    subject: str | None = None


class _Failure(NamedTuple):
    recipient: str
    status: str
    reason: str


def read_bounce(headers: Headers, body: str, reports: list[tuple[str, bytes]]) -> Bounce | None:
    """None for other mail, and for reports of a delay or a success.

    `reports` holds the type and decoded bytes of each delivery-status part, and of the returned message or its headers.
    """
    standard = [to_text(data[:BOUNCE_CHARS]) for kind, data in reports if kind.lower() in DELIVERY_STATUS_TYPES]
    if not standard and not is_delivery_report(headers):
        return None
    notice, copy = _split(body[:BOUNCE_CHARS].replace("\r\n", "\n"))
    records = _records("\n\n".join(standard)) or _records(notice)
    explanation = _explanation(notice)
    failures = [_failure(record, explanation) for record in records if _has_failed(record)]
    if not records and not reports_no_failure(headers):
        failures = _from_prose(headers, notice)
    if not failures:
        return None
    returned = (data for kind, data in reports if kind.lower() not in DELIVERY_STATUS_TYPES)
    original = Headers(next(returned, b"").lstrip() or copy.encode(errors="replace"))
    ids = original.message_ids("Message-ID") or headers.message_ids("In-Reply-To") or headers.message_ids("References")
    recipients = [each.recipient for each in failures if each.recipient]
    return Bounce(
        recipients=list(dict.fromkeys(recipients or (to.address for to in original.addresses("To")[:1]))),
        reason=_reason(failures),
        status=failures[0].status or None,
        message_id=ids[-1] if ids else None,
        subject=original.text("Subject") or None,
    )


def _split(body: str) -> tuple[str, str]:
    """The server's own words, and the copy of the message below them."""
    start = _COPY.search(body)
    if start is None:
        return body, ""
    copy = re.sub(r"(?m)^> ?", "", body[start.start() :])
    first = _HEADER_START.search(copy)
    return body[: start.start()], copy[first.start() :] if first else ""


def _records(text: str) -> list[dict[str, str]]:
    """The fields of each recipient. A field that comes again starts the next one, since blank lines get lost."""
    records: list[dict[str, str]] = [{}]
    for label, value in _FIELD.findall(text.replace("\r\n", "\n")):
        name = label.lower()
        if name in records[-1] or (not name and len(records[-1]) > 2):
            records.append({})
        if name:
            records[-1][name] = " ".join(value.split())
    return [record for record in records if _recipient(record) and (record.get("action") or record.get("status"))]


def _recipient(record: dict[str, str]) -> str:
    # The address as the sender wrote it comes first: the final one may be where it is forwarded to.
    values = [
        record.get(name, "").rpartition(";")[2].strip("<> ") for name in ("original-recipient", "final-recipient")
    ]
    return next((value for value in values if "@" in value), values[1])


def _has_failed(record: dict[str, str]) -> bool:
    action = record.get("action", "").lower()
    return action.startswith(("fail", "expired")) if action else record["status"].startswith("5")


def _failure(record: dict[str, str], explanation: str) -> _Failure:
    reason = re.sub(r"^[\w-]{1,30} ?; ?", "", record.get("diagnostic-code", ""))
    codes = _STATUS.findall(f"{record.get('status', '')} {reason}")
    # 5.0.0 says only that it failed.
    status = next((code for code in codes if not code.endswith(".0.0")), codes[0] if codes else "")
    return _Failure(_recipient(record), status, reason or _MEANINGS.get(status[2:]) or explanation)


def _from_prose(headers: Headers, notice: str) -> list[_Failure]:
    if _STILL_TRYING.search(" ".join(notice.split())) and not _GAVE_UP.search(notice):
        return []
    recipients = _ADDRESS.findall(" ".join(headers.all("X-Failed-Recipients"))) or _named(headers, notice)
    reason = _explanation(notice)
    if not recipients and not reason:
        return []
    status = _STATUS.search(reason) or _STATUS.search(notice)
    own = _reasons_by_recipient(notice) if len(recipients) > 1 else {}
    return [_Failure(each, status[0] if status else "", own.get(each) or reason) for each in recipients or [""]]


def _reasons_by_recipient(notice: str) -> dict[str, str]:
    """Exim and qmail list each address on a line of its own, with the reason below it."""
    passages = _LISTED.split(notice)[1:]
    return {address[0]: _explanation(passage) for passage in passages if (address := _ADDRESS.search(passage))}


def _named(headers: Headers, notice: str) -> list[str]:
    """Addresses that open a line, as in a list of failures; else the first that is neither ours nor the server's."""
    others = {mailbox.address.lower() for name in ("From", "To") for mailbox in headers.addresses(name)}
    listed: list[str] = []
    mentioned: list[str] = []
    for line in notice.split("\n"):
        match = _ADDRESS.search(line)
        if match and match[0].lower() not in others and not match[0].lower().startswith("postmaster@"):
            (mentioned if line[: match.start()].strip(" \t<>*-[\"'") else listed).append(match[0])
    return listed or mentioned[:1]


def _explanation(notice: str) -> str:
    """The other server's reply if it is quoted, else what stands beside the recipient or names a cause."""
    paragraphs = [" ".join(paragraph.split()) for paragraph in re.split(r"\n[-= \t]*+\n", notice.strip("-= \n"))]
    for paragraph in paragraphs:
        if reply := _REPLY.search(paragraph):
            return paragraph[reply.start() :]
    beside = [
        rest
        for paragraph in paragraphs
        if (address := _ADDRESS.match(paragraph.lstrip("<")))
        and (rest := address.string[address.end() :].lstrip(">:.- "))
        and not _ADDRESS.match(rest.lstrip("<"))
    ]
    causes = [paragraph for paragraph in paragraphs if _CAUSE.search(_ADDRESS.sub("", paragraph))]
    around = [paragraph for paragraph in paragraphs if " " in paragraph and _ADDRESS.search(paragraph)]
    return next(iter(beside + causes + around), "")


def _reason(failures: list[_Failure]) -> str | None:
    reasons = {each.reason: each.recipient for each in reversed(failures) if each.reason}
    parts = []
    for reason, recipient in list(reversed(reasons.items()))[:5]:
        # A reply of several lines repeats its codes on each.
        text = shorten(reason[:20] + _CONTINUATION.sub("", reason[20:]), BOUNCE_REASON_CHARS)
        parts.append(text if len(reasons) == 1 or recipient in text else f"{recipient}: {text}")
    return "\n".join(parts) or None
