"""Chooses who is asked, and turns a person's yes into one run of the tool. Nothing that the model writes can do so."""

import secrets
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache, partial

import anyio
import mcp_types as types
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError

from ...account.settings import Settings
from ...digests import digest
from ...errors import MailError
from ...limits import APPROVAL_SECONDS, APPROVAL_WAIT_SECONDS, DECLINES
from ..arguments import Arguments
from ..audit import Audit
from ..background import Background
from .form import Answer, Form, unshown_chars
from .page import NoBrowser
from .question import ApprovalNeeded, Question, expired
from .waiting import Changed, Job, WaitingRoom

#: Runs the tool, with the digest that was approved, if any.
Run = Callable[[str | None], Awaitable[types.CallToolResult]]
Reply = types.CallToolResult | types.InputRequiredResult

_MOST_ROUNDS = 4
_MOST_TICKETS = 100
_CHANGED = "This has changed since you approved it. Read it again."


class Gate:
    def __init__(self, settings: Settings, background: Background, audit: Audit) -> None:
        self._mode = settings.approval
        self._variable = settings.variable("approval")
        self._audit = audit
        self._pages = WaitingRoom(background)
        self._declines: deque[float] = deque(maxlen=DECLINES)
        # Each question that a client has yet to answer: the tool, the digest, and when it expires.
        self._tickets: dict[str, tuple[str, str, float]] = {}

    def route(self, form: Form) -> str:
        if self._mode == "client":
            return "client"
        return "form" if self._mode == "auto" and form.offered else "page"

    async def pass_through(self, tool: str, args: Arguments, form: Form, run: Run) -> Reply:
        job = Job(tool, cache(partial(_key, tool, args)), run, partial(self._declined, tool, "no"))
        deadline = time.monotonic() + APPROVAL_WAIT_SECONDS
        granted, changed = self._redeem(tool, form), False
        for _ in range(_MOST_ROUNDS):
            try:
                tried = await self._try(job, granted, deadline)
                if not isinstance(tried, Question):
                    return tried
                question = replace(tried, warnings=[_CHANGED, *tried.warnings]) if granted or changed else tried
                answer = await self._ask(job, form, question, deadline)
            except Changed:
                granted, changed = None, True
                continue
            if not isinstance(answer, str):
                return answer
            granted = answer
        cause = "The content changed each time that it was approved."
        raise self._refused(tool, MailError("approval_void", cause, "Try again once it is stable."))

    def void_all(self) -> None:
        self._pages.void_all()

    async def close(self) -> None:
        await self._pages.close()

    async def _try(self, job: Job, granted: str | None, deadline: float) -> types.CallToolResult | Question:
        """The tool's result, or that of the page which an identical call opened, or else the question to ask."""
        earlier = self._pages.find(job)
        if earlier is None or earlier.page.open:
            try:
                return await job.run(granted)
            except ApprovalNeeded as need:
                # If the person answered while the tool ran, a second page would ask them to do it twice.
                if earlier is None or earlier.page.open or (earlier.settled and earlier.page.is_void):
                    return need.question
        try:
            return await earlier.outcome(deadline)
        except NoBrowser:
            raise self._unavailable(job.tool) from None

    async def _ask(self, job: Job, form: Form, question: Question, deadline: float) -> Reply | str:
        """The reply to the call, or the digest that a form has just brought a yes for."""
        has_form = self.route(form) == "form"
        if (not has_form or unshown_chars(question)) and (result := await self._by_page(job, question, deadline)):
            return result
        if has_form:
            self._make_way(job, question)
            if form.by_retry:
                return form.request(question, self._ticket(job.tool, question))
            if await self._by_form(job.tool, form, question):
                return question.digest
            if result := await self._by_page(job, question, time.monotonic() + APPROVAL_WAIT_SECONDS):
                return result
        raise self._unavailable(job.tool)

    async def _by_page(self, job: Job, question: Question, deadline: float) -> types.CallToolResult | None:
        """None if no browser opened."""
        try:
            if (waiting := self._pages.join(job, question)) is None:
                self._make_way(job, question)
                waiting = self._pages.open(job, question)
            return await waiting.outcome(deadline)
        except NoBrowser:
            return None

    async def _by_form(self, tool: str, form: Form, question: Question) -> bool:
        """True after a yes, and False if the client could not show its form."""
        try:
            with anyio.fail_after(APPROVAL_SECONDS):
                answer = await form.ask(question)
        except TimeoutError:
            raise expired() from None
        except ValidationError:
            return False
        except MCPError as error:
            if error.code == types.CONNECTION_CLOSED:
                raise MailError("approval_void", "The client left before the person answered.", "Call again.") from None
            return False
        if answer != "yes":
            raise self._declined(tool, answer)
        return True

    def _make_way(self, job: Job, question: Question) -> None:
        """Before a new question: void the pages that it replaces, and refuse it after a run of declines."""
        self._pages.supersede(job, question)
        if len(self._declines) == DECLINES and (wait := self._declines[0] + APPROVAL_SECONDS - time.monotonic()) > 0:
            cause = f"The person declined {DECLINES} times in ten minutes, and is not asked again for now."
            step = f"Ask them what they want. Approvals resume in {wait:.0f} seconds."
            raise self._refused(job.tool, MailError("rate_limited", cause, step))

    def _ticket(self, tool: str, question: Question) -> str:
        if len(self._tickets) >= _MOST_TICKETS:
            del self._tickets[next(iter(self._tickets))]
        ticket = secrets.token_urlsafe(24)
        self._tickets[ticket] = tool, question.digest, time.time() + APPROVAL_SECONDS
        return ticket

    def _redeem(self, tool: str, form: Form) -> str | None:
        """The digest that a repeated call brings a yes for. A ticket is spent by its first answer."""
        if not (response := form.response()) or response[0] not in self._tickets:
            return None
        asker, approved, expires = self._tickets.pop(response[0])
        if response[1] != "yes":
            raise self._declined(tool, response[1])
        if time.time() > expires:
            raise expired()
        return approved if asker == tool else None

    def _declined(self, tool: str, answer: Answer) -> MailError:
        self._declines.append(time.monotonic())
        self._audit.write("decline", tool, {"answer": answer})
        if answer == "cancelled":
            step = f"If the person saw no form, they can set {self._variable}=browser. Otherwise ask what they want."
            return MailError("declined", "The approval form was cancelled.", step)
        return MailError("declined", "The person said no.", "Do not try again unless they ask for it.")

    def _unavailable(self, tool: str) -> MailError:
        cause = "A person must approve this, but no form or graphical browser could show it."
        step = (
            f"The owner can use a client with elicitation and {self._variable}=auto, set BROWSER to a graphical "
            f"browser for {self._variable}=browser, or set {self._variable}=client to rely on the client's own prompt."
        )
        return self._refused(tool, MailError("approval_unavailable", cause, step))

    def _refused(self, tool: str, error: MailError) -> MailError:
        self._audit.write("refusal", tool, {"code": error.code, "cause": error.cause})
        return error


def _key(tool: str, args: Arguments) -> str:
    """What identical calls have in common."""
    return digest(tool, args.model_dump())
