"""A send from end to end: key, record, policy, hourly cap and approval, which only read; then one attempt."""

import asyncio
from contextlib import suppress

from .._shared.digests import digest
from .._shared.errors import MailError
from .._shared.mime.writing.draft_id import DraftId, parse_draft_id
from .._shared.serving.arguments import Arguments
from .._shared.serving.call import Call
from .ledger import Attempt, Request
from .lifecycle import Event, Identity, Stage, draft_name, identify
from .outbox import Outbox
from .policy import MailArguments, Outgoing
from .question import describe, for_attempt
from .receipt import Receipt, SentCopy, receipt_for, repeated

_NOT_RECORDED = "The state file could not record it."
_INTERRUPTED = "The server stopped before it had updated the mailbox."


def request_of(tool: str, args: Arguments, key: str | None) -> Request:
    arguments = digest(tool, {name: value for name, value in args if value and name != "idempotencyKey"})
    return Request(arguments, digest(tool, key.strip()) if key and key.strip() else None)


async def send_mail(outbox: Outbox, call: Call, request: Request, args: MailArguments) -> Receipt:
    outbox.require_endpoint()
    if replayed := _replay(outbox, request):
        return replayed
    try:
        outgoing = await outbox.compose(args)
    except MailError:
        # What went out, or may have, is reported as that, even if it would be refused now.
        if earlier := outbox.ledger.check(Identity(request=request.arguments)):
            return _repeat(outbox, request, earlier)
        raise
    return await _send(outbox, call, request, outgoing, None)


async def send_draft(outbox: Outbox, call: Call, request: Request, draft_id: str) -> Receipt:
    outbox.require_endpoint()
    if replayed := _replay(outbox, request):
        return replayed
    draft = parse_draft_id(draft_id)
    try:
        outgoing = await load_draft(outbox, draft, to_send=True)
    except MailError:
        # A call with the same key may have finished while the draft was being fetched.
        if replayed := _replay(outbox, request):
            return replayed
        raise
    return await _send(outbox, call, request, outgoing, draft)


async def load_draft(outbox: Outbox, draft: DraftId, *, to_send: bool = False) -> Outgoing:
    """The draft as it would go out, unless the record, the mailbox or the policy says that it must not."""
    outbox.ledger.check(Identity(draft_name(draft.digest)))
    raw = await outbox.link.unsent_draft(draft, writable=to_send)
    try:
        return await asyncio.to_thread(outbox.policy.draft, raw)
    except MailError:
        outbox.link.let_go()
        raise


async def _send(outbox: Outbox, call: Call, request: Request, outgoing: Outgoing, draft: DraftId | None) -> Receipt:
    ledger = outbox.ledger
    identity = identify(outgoing.message, request.arguments, draft_name(draft.digest) if draft else "")
    question = None
    if call.approval_route != "client":
        question = await asyncio.to_thread(describe, outgoing, identity, outbox.policy)
    # It goes round again only if another process got between the reading and the reserving.
    while True:
        if replayed := _replay(outbox, request):
            return replayed
        if earlier := ledger.check(identity):
            return _repeat(outbox, request, earlier)
        clearance = None
        if question:
            clearance = ledger.clearance(identity)
            call.require_approval(for_attempt(question, identity, clearance))
        if attempt := ledger.reserve(request, identity, clearance):
            return await _Run(outbox, call, attempt, outgoing, draft).to_the_end()


def _replay(outbox: Outbox, request: Request) -> Receipt | None:
    receipt = outbox.ledger.replay(request)
    return Receipt.model_validate_json(receipt) if receipt else None


def _repeat(outbox: Outbox, request: Request, earlier: str) -> Receipt:
    receipt = repeated(Receipt.model_validate_json(earlier))
    outbox.ledger.remember(request, receipt.model_dump_json())
    return receipt


class _Run:
    """One reserved attempt: delivery, filing and the record of both."""

    def __init__(self, outbox: Outbox, call: Call, attempt: Attempt, outgoing: Outgoing, draft: DraftId | None) -> None:
        self._outbox = outbox
        self._call = call
        self._attempt = attempt
        self._message = outgoing.message.stamp()
        self._stored = outgoing.stored
        self._draft = draft
        self._cancelled = False

    async def to_the_end(self) -> Receipt:
        try:
            return await self._call.background.finish(self._run())
        except asyncio.CancelledError:
            self._cancelled = True
            raise

    async def _run(self) -> Receipt:
        try:
            await self._deliver()
            copy, problems = await self._file()
            receipt = self._receipt(copy, problems)
        except BaseException as error:
            self._attempt.close()
            if self._attempt.stage is Stage.UNKNOWN:
                self._audit("unknown")
            elif self._cancelled and isinstance(error, MailError):  # No call is left to record it.
                self._call.record("refusal", code=error.code, cause=error.cause)
            raise
        recorded = self._attempt.close(receipt.model_dump_json())
        return receipt if recorded else self._receipt(copy, [*problems, _NOT_RECORDED])

    async def _deliver(self) -> None:
        from .delivery import Refused

        if self._draft:
            self._outbox.link.let_go()
        elif self._outbox.copy_before_filing().status == "failed":
            with suppress(MailError):  # Filing reports it.
                self._outbox.link.pool.warm_up()
        try:
            await self._outbox.courier.deliver(self._message, self._attempt.hand_over)
        except Refused:
            self._attempt.note(Event.REFUSED)
            raise
        self._attempt.note(Event.ACCEPTED)
        self._audit("sent")

    async def _file(self) -> tuple[SentCopy, list[str]]:
        copy = self._outbox.copy_before_filing()
        if not (self._draft or copy.status == "failed"):
            return copy, []
        self._attempt.save(self._receipt(copy, [_INTERRUPTED]).model_dump_json())
        from .filing import Filing

        filing = Filing(self._outbox, self._message, self._draft, self._stored)
        await filing.run()
        if filing.changes:
            self._call.record("change", messageId=self._message.message_id, changes=filing.changes)
        return filing.copy, filing.problems

    def _receipt(self, copy: SentCopy, problems: list[str]) -> Receipt:
        return receipt_for(self._message, copy, problems, self._call.budget)

    def _audit(self, outcome: str) -> None:
        message = self._message
        self._call.record(
            "send",
            outcome=outcome,
            messageId=message.message_id,
            sender=message.sender.wire,
            recipients=[each.wire for each in message.recipients.all],
            files=[file.filename for file in message.files],
            bytes=message.size,
            approval=self._call.approval_route,
        )
