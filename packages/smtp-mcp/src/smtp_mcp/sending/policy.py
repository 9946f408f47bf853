"""What may go out. A preview and a send both get their message here, so they run the same checks on the same bytes."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from .._shared.account.endpoint import not_configured
from .._shared.account.settings import SettingsError
from .._shared.errors import MailError, invalid_argument
from .._shared.mime.writing.addresses import (
    Address,
    Recipients,
    choose_identity,
    parse_addresses,
    parse_recipients,
    salvage_addresses,
)
from .._shared.mime.writing.files import Attachment, check_file, load_files, too_large
from .._shared.mime.writing.prepared import Prepared
from .._shared.serving.arguments import Arguments
from ..settings import SmtpSettings
from .allowlist import Allowlist


class MailArguments(Arguments):
    to: list[str] = Field(description="One address each")
    subject: str
    body: str
    cc: list[str] | None = None
    bcc: list[str] | None = None
    html: str | None = Field(None, description="Same words as body; images by cid:filename")
    quote: str | None = Field(None, description="Text being answered")
    in_reply_to: str | None = None
    references: list[str] | None = None
    attachments: list[str] | None = Field(None, description="Names in the attachment folder")
    format: Literal["text", "markdown"] = "text"
    from_: str | None = None
    reply_to: str | None = None


@dataclass(frozen=True)
class Outgoing:
    """A message that has passed every check."""

    message: Prepared
    #: What it was composed from; None for a stored draft.
    written: MailArguments | None = None
    #: The draft as the server has it; empty for a composed mail.
    stored: bytes = field(default=b"", repr=False)


class Policy:
    def __init__(self, settings: SmtpSettings) -> None:
        self._settings = settings
        self.allowlist = Allowlist(settings.allowed_recipients)
        self.identities = _identities(settings)
        self._files = settings.file_policy

    def mail(self, args: MailArguments) -> Outgoing:
        """Reads files and parses HTML, so call it in a thread."""
        from .._shared.mime.writing.compose import Mail, compose

        sender = choose_identity(args.from_, self._senders())
        people = parse_recipients(args.to, args.cc, args.bcc)
        if not people.all:
            raise invalid_argument("The mail has no recipients.", "Give at least one address in `to`.")
        # Before the files, so that a refused call learns nothing of them.
        self._check_recipients(people)
        reply_to = parse_addresses([args.reply_to or ""], "reply_to")
        self.allowlist.require(self.strangers(reply_to), "`reply_to` is no address of this account, and")
        files = load_files(self._files, args.attachments, self._settings.max_message_bytes)
        mail = Mail(
            sender,
            people.to,
            people.cc,
            people.bcc,
            reply_to,
            subject=args.subject,
            body=args.body,
            html=args.html,
            format=args.format,
            signature=self._settings.signature,
            quote=args.quote,
            in_reply_to=args.in_reply_to,
            references=args.references or (),
            files=files,
        )
        message = compose(mail)
        message.check_size(self._settings.max_message_bytes)
        return Outgoing(message, written=args)

    def draft(self, raw: bytes) -> Outgoing:
        """Decodes the draft's files, so call it in a thread."""
        from .._shared.mime.writing.stored import prepare_draft

        # Private headers and Bcc are dropped, so only a draft far over the limit is refused unread.
        if len(raw) > 2 * self._settings.max_message_bytes:
            raise too_large(self._settings.max_message_bytes)
        message = prepare_draft(raw, self._senders())
        self._check_recipients(message.recipients)
        message.check_size(self._settings.max_message_bytes)
        for file in message.files:
            self._check_stored(file.source)
        return Outgoing(message, stored=raw)

    def strangers(self, addresses: tuple[Address, ...]) -> list[Address]:
        """Those that are not the account's own."""
        own = {identity.key for identity in self.identities}
        return [address for address in addresses if address.key not in own]

    def _senders(self) -> tuple[Address, ...]:
        if self.identities:
            return self.identities
        if not (self._settings.user or self._settings.host):
            raise not_configured(self._settings)
        step = "Set SMTP_FROM in this server's registration."
        raise MailError("not_configured", "The account has no sender address.", step)

    def _check_stored(self, file: Attachment) -> None:
        try:
            check_file(self._files, file)
        except MailError as error:
            error.next_step += " update_draft's remove_attachments takes it out, or the owner can send the draft."
            raise

    def _check_recipients(self, people: Recipients) -> None:
        self.allowlist.require(people.all, "A recipient")
        if len(people.all) > (most := self._settings.max_recipients):
            cause = f"The mail has {len(people.all)} recipients over To, Cc and Bcc, and the limit is {most}."
            raise MailError("too_many_recipients", cause, "Name fewer, or ask the owner to raise SMTP_MAX_RECIPIENTS.")


def _identities(settings: SmtpSettings) -> tuple[Address, ...]:
    named = {"SMTP_FROM": [settings.from_] if settings.from_ else [], "SMTP_ALIASES": settings.aliases}
    for variable, mailboxes in named.items():
        if len(salvage_addresses(mailboxes)) < len(mailboxes):
            raise SettingsError(f"{variable} must hold only addresses that mail can be sent from.")
    # A login may look like an address without being one.
    return salvage_addresses(settings.identities)
