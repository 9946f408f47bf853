"""One account's policy, ledger and connections, which every tool is handed. Nothing is opened before it is needed."""

import asyncio
from typing import TYPE_CHECKING

from .._shared.account.credentials import Credentials
from .._shared.account.endpoint import Endpoint, locate, not_configured, own_endpoint
from .._shared.account.state import State
from .._shared.errors import MailError
from ..settings import SmtpSettings
from .ledger import Ledger
from .policy import MailArguments, Outgoing, Policy
from .receipt import SentCopy

if TYPE_CHECKING:
    from .delivery import Courier
    from .link import Link


class Outbox:
    def __init__(self, settings: SmtpSettings) -> None:
        self.settings = settings
        self.policy = Policy(settings)
        self.endpoint = own_endpoint(settings)
        self.link_endpoint = link_endpoint(settings)
        state = State(settings, self.endpoint.account if self.endpoint else "")
        self.ledger = Ledger(state, settings.max_sends_per_hour)
        self._courier: Courier | None = None
        self._link: Link | None = None

    def require_endpoint(self) -> Endpoint:
        if self.endpoint is None:
            raise not_configured(self.settings)
        return self.endpoint

    @property
    def courier(self) -> "Courier":
        from .delivery import Courier

        self._courier = self._courier or Courier(self.require_endpoint())
        return self._courier

    @property
    def link(self) -> "Link":
        from .link import Link

        if self.link_endpoint is None or not self.link_endpoint.user:
            step = "Set SMTP_IMAP_HOST, and SMTP_IMAP_USER or SMTP_USER, in this server's registration."
            raise MailError("not_configured", "The link to Drafts and Sent has no account.", step)
        self._link = self._link or Link(self.link_endpoint)
        return self._link

    @property
    def provider_files_sent(self) -> bool | None:
        """None where that is not known, as when the linked mailbox is at another provider."""
        provider = self.endpoint.provider if self.endpoint else None
        same = self.link_endpoint is None or self.link_endpoint.provider == provider
        return provider.files_sent if provider and same else None

    def copy_before_filing(self) -> SentCopy:
        """`failed` where the copy is ours to file, since there is none until that is done."""
        settings = self.settings
        if self.provider_files_sent and not (settings.linked and settings.save_sent == "always"):
            return SentCopy(status="by_provider")
        return SentCopy(status="failed" if settings.linked and settings.save_sent != "never" else "off")

    async def compose(self, args: MailArguments) -> Outgoing:
        if args.attachments and self._link:
            self._link.let_go()  # Only one large mail is in memory at a time.
        return await asyncio.to_thread(self.policy.mail, args)

    def start(self) -> None:
        """Unlike imap-mcp, it does not connect ahead of need."""
        self.ledger.tidy_later()

    async def close(self) -> None:
        if self._courier:
            await self._courier.close()
        if self._link:
            await self._link.pool.close()
        self.ledger.state.close()


def link_endpoint(settings: SmtpSettings) -> Endpoint | None:
    """The IMAP server of the link to Drafts and Sent, if one is set."""
    if not settings.linked:
        return None
    return locate(
        settings,
        "imap",
        "SMTP_IMAP_",
        host=settings.imap_host,
        port=settings.imap_port,
        tls=settings.imap_tls,
        user=settings.imap_user or settings.user,
        credentials=Credentials(settings, settings.imap_password),
    )
