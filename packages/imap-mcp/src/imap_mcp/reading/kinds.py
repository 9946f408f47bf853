"""What sort of mail a message is, and how to leave its list, from its headers and the types of its parts."""

import re
from typing import Literal

from .._shared.guard.results import Data
from .._shared.limits import UNSUBSCRIBE_CHARS
from .._shared.mime.headers import Headers

Kind = Literal["bulk", "invite", "bounce", "auto_reply"]

#: Mail is bulk if a header of this name holds this text, in any case. As in IMAP, "" asks only that it is there.
BULK_HEADERS: tuple[tuple[str, str], ...] = (
    ("List-Unsubscribe", ""),
    ("List-Id", ""),
    ("Precedence", "bulk"),
    ("Precedence", "list"),
)
_AUTO_REPLY_HEADERS = ("X-Autoreply", "X-Autorespond")
KIND_HEADERS: tuple[str, ...] = (
    *dict(BULK_HEADERS),
    *_AUTO_REPLY_HEADERS,
    "Auto-Submitted",
    "From",
    "Return-Path",
    "Subject",
    "X-Failed-Recipients",
)
DELIVERY_STATUS_TYPES = frozenset({"message/delivery-status", "message/global-delivery-status"})
CALENDAR_TYPES = frozenset({"text/calendar", "text/x-vcalendar", "application/ics"})

_DAEMON = re.compile(
    r"mail(?:er)?[-_. ]?d(?:ae|e)mon|mail delivery (?:sub)?system|^microsoftexchange[0-9a-f]{32}", re.I
)
_POSTMASTER = re.compile(r"post_?master(?:@|$)", re.I)
_FAILED = re.compile(
    r"undeliver|non[- ]?deliver|not (?:be )?delivered|returned (?:e?-?mail|to sender)|failure notice|mail (?:system )?"
    r"(?:error|failure)|deliver\w* (?:has )?(?:fail|status|problem|error|notification|report)|unzustellbar|non remis"
    r"|no se puede entregar|non recapitabile|não é possível entregar|onbestelbaar|не ?доставлен|не удается доставить"
    r"|配信不能|未送达|退信|无法投递",
    re.I,
)
# Only the report's own words count, not the subject that it repeats after a colon.
_NO_FAILURE = re.compile(
    r"(?:[^:]{0,60}\b(?:delay(?:ed)?|success(?:ful)?|relay(?:ed)?|verzögert|retardée)\b"
    r"|(?:warning|delivered|zugestellt|return receipt) ?:)",
    re.I,
)
_AUTO_SUBJECT = re.compile(
    r"(?:auto(?:matic|mated)?[- ]?(?:reply|response)|out of (?:the )?office(?: auto ?reply| reply)?"
    r"|automatische antwort|abwesenheitsnotiz|réponse automatique|respuesta automática|resposta automática"
    r"|risposta automatica|automatisch antwoord|autosvar|automatisk svar|автоматический ответ|автоответ"
    r"|自动[回答]复|自動応答) ?[:：]",
    re.I,
)
_TARGET = re.compile(r"<([^<>]*+)>|((?:https?|mailto):[^\s<>,]++)", re.I)


class Unsubscribe(Data):
    """`one_click` means that a POST to `url` is enough (RFC 8058)."""

    url: str | None = None
    mailto: str | None = None
    one_click: bool | None = None


def kind_of(headers: Headers, content_types: set[str]) -> Kind | None:
    """`content_types` are those of the message's own parts, in lower case, not of mail attached to it."""
    if content_types & DELIVERY_STATUS_TYPES or is_delivery_report(headers):
        return "auto_reply" if reports_no_failure(headers) else "bounce"
    if content_types & CALENDAR_TYPES:
        return "invite"
    if "message/disposition-notification" in content_types or _is_auto_reply(headers):
        return "auto_reply"
    return "bulk" if is_bulk(headers) else None


def is_bulk(headers: Headers) -> bool:
    return any(text in value.lower() for name, text in BULK_HEADERS for value in headers.all(name))


def is_delivery_report(headers: Headers) -> bool:
    """Whether a mail server wrote this about a delivery, in the standard form or not."""
    if "X-Failed-Recipients" in headers:
        return True
    senders = [text for mailbox in headers.addresses("From")[:1] for text in mailbox]
    if any(map(_DAEMON.search, senders)):
        return True
    # Postmasters also write by hand, and automatic replies have no return path either.
    by_server = any(map(_POSTMASTER.match, senders)) or headers.raw("Return-Path").lower() in ("<>", "<mailer-daemon>")
    return by_server and bool(_FAILED.search(subject := headers.text("Subject"))) and not _AUTO_SUBJECT.match(subject)


def reports_no_failure(headers: Headers) -> bool:
    """Whether a delivery report's subject speaks of a delay or a success."""
    return _NO_FAILURE.match(headers.text("Subject")) is not None


def read_unsubscribe(headers: Headers) -> Unsubscribe | None:
    if not (value := headers.text("List-Unsubscribe")):
        return None
    found = ("".join((inner or bare).split()) for inner, bare in _TARGET.findall(value))
    targets = [target for target in found if len(target) <= UNSUBSCRIBE_CHARS]
    secure, plain, mailto = (
        next((target for target in targets if target.lower().startswith(scheme)), None)
        for scheme in ("https://", "http://", "mailto:")
    )
    if not (secure or plain or mailto):
        return None
    one_click = secure and "list-unsubscribe=one-click" in headers.raw("List-Unsubscribe-Post").lower()
    return Unsubscribe(url=secure or plain, mailto=mailto, one_click=True if one_click else None)


def _is_auto_reply(headers: Headers) -> bool:
    # "auto-generated" is not enough: receipts and sign-in codes carry it too.
    return (
        headers.raw("Auto-Submitted").lower().startswith("auto-replied")
        or any(name in headers for name in _AUTO_REPLY_HEADERS)
        or headers.raw("Precedence").lower() == "auto_reply"
        or _AUTO_SUBJECT.match(headers.text("Subject")) is not None
    )
