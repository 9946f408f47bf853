"""Handing one message to the SMTP server, for all its recipients or for none, over a connection that is kept."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from .._shared.account.endpoint import Endpoint
from .._shared.errors import MailError
from .._shared.mime.writing.prepared import Prepared
from . import refusals
from .connection import open_session
from .line import Line, Reply

_MOST_CONNECTIONS = 3
# Routers drop a quiet connection without a word, and a fresh one is quicker than the full timeout.
_KEPT_REPLY_SECONDS = 3
# The session is closing, or its login has lapsed.
_STALE_CODES = (421, 530)
_LAST_WORDS_SECONDS = 1


class Refused(MailError):
    """The server said no, so the message has certainly not gone."""

    def __init__(self, what: str, reply: Reply, **details: str) -> None:
        passing = reply.code < 500
        cause = f"The SMTP server refused {what}{' for now' if passing else ''}, so nobody got the mail."
        step = (
            "It is safe to try again later." if passing else "Read the server's reply, mend the cause and send again."
        )
        super().__init__("send_refused", cause, step, details={**details, "server": str(reply)})
        self.reply = reply


class Courier:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._idle: list[Line] = []
        self._slots = asyncio.Semaphore(_MOST_CONNECTIONS)
        # One login at a time, so that a wrong password is tried once.
        self._logging_in = asyncio.Lock()

    async def deliver(self, message: Prepared, hand_over: Callable[[], None]) -> None:
        """Returns once the server has accepted it. `hand_over` runs once, before the first byte, and may raise."""
        async with self._slots:
            line = await self._invited_on_kept(message) or await self._invited_on_fresh(message)
            try:
                hand_over()
                await _transmit(line, message)
            except BaseException:
                line.drop()
                raise
            self._idle.append(line)

    async def close(self) -> None:
        idle, self._idle = self._idle, []
        await asyncio.gather(*(line.quit() for line in idle))

    async def _invited_on_kept(self, message: Prepared) -> Line | None:
        while self._idle and not self._idle[-1].quiet:
            self._idle.pop().drop()
        if not self._idle:
            return None
        try:
            return await _invited(self._idle.pop(), message, _KEPT_REPLY_SECONDS)
        except OSError:
            return None
        except Refused as refusal:
            if refusal.reply.code in _STALE_CODES:
                return None
            raise

    async def _invited_on_fresh(self, message: Prepared) -> Line:
        seconds = self._endpoint.settings.timeout_seconds
        try:
            async with self._logging_in:
                line = Line(await open_session(self._endpoint), seconds)
            return await _invited(line, message, seconds)
        except TimeoutError:
            step = "It is safe to try again; for a slow server, raise SMTP_TIMEOUT_SECONDS."
            raise MailError("timeout", f"The SMTP server was silent for {seconds:g} seconds.", step) from None
        except OSError:
            cause = "The SMTP connection was cut before the message was handed over."
            raise MailError("connect_failed", cause, "It is safe to try again.") from None


async def _invited(line: Line, message: Prepared, first_reply_seconds: float) -> Line:
    """The line, once the server has taken the sender and every recipient and waits for the data. Else it is dropped."""
    try:
        addresses = [each.wire for each in message.recipients.all]
        commands = [_mail_command(line, message), *(f"RCPT TO:<{address}>" for address in addresses), "DATA"]
        ahead = _pipelined(line, commands, len(addresses))
        line.say(*ahead)
        for number, command in enumerate(commands):
            if number >= len(ahead):
                line.say(command)
            reply = await (line.reply() if number else line.reply(first_reply_seconds))
            if number == 0 and reply.code // 100 != 2:
                raise Refused("the sender or the message", reply, sender=message.sender.wire)
            if 0 < number <= len(addresses) and reply.code // 100 != 2:
                raise Refused("a recipient", reply, recipient=addresses[number - 1])
        if reply.code != 354:
            raise Refused("the message", reply)
    except BaseException:
        line.drop()
        raise
    return line


def _pipelined(line: Line, commands: list[str], recipients: int) -> list[str]:
    """The commands that can go at once.

    DATA is invited as soon as any recipient is taken (RFC 2920 §3.1). The only way out is then to hang up, which a
    careless server takes for the end of an empty mail. So with several recipients, DATA waits for their answers.
    """
    if "pipelining" not in line.extensions:
        return commands[:1]
    return commands if recipients == 1 else commands[:-1]


def _mail_command(line: Line, message: Prepared) -> str:
    words = [f"MAIL FROM:<{message.sender.wire}>"]
    if (most := line.extensions.get("size")) is not None:
        if most.isdecimal() and 0 < int(most[:20]) < message.size:
            cause = f"The message has {message.size:,} bytes, and the SMTP server takes at most {int(most[:20]):,}."
            raise MailError("message_too_large", cause, "Attach fewer or smaller files.")
        words.append(f"SIZE={message.size}")
    if message.needs_smtputf8:
        step = "Use addresses in ASCII. In a draft, set the subject and the names anew with update_draft."
        _require(line, "SMTPUTF8", "an address or header beyond ASCII", step)
        words.append("SMTPUTF8")
    if message.needs_8bitmime:
        _require(line, "8BITMIME", "raw 8-bit text", "Send the text with send_mail, which encodes it.")
        words.append("BODY=8BITMIME")
    return " ".join(words)


def _require(line: Line, extension: str, what: str, step: str) -> None:
    if extension.lower() not in line.extensions:
        raise MailError("send_refused", f"The mail has {what}, and the SMTP server does not offer {extension}.", step)


async def _transmit(line: Line, message: Prepared) -> None:
    try:
        await line.stream(message.data())
    except OSError as error:
        # A server may refuse, and hang up, without reading to the end.
        with suppress(OSError):
            _check_final(await line.reply(_LAST_WORDS_SECONDS))
        raise _unanswered(error) from None
    try:
        reply = await line.reply()
    except OSError as error:
        raise _unanswered(error) from None
    _check_final(reply)
    if reply.code // 100 != 2:
        raise refusals.outcome_unknown("The SMTP server's answer made no sense")


def _check_final(reply: Reply) -> None:
    if reply.code >= 400:
        raise Refused("the message", reply)


def _unanswered(error: OSError) -> MailError:
    silent = isinstance(error, TimeoutError)
    return refusals.outcome_unknown("The SMTP server went silent" if silent else "The SMTP connection was cut")
