"""Connecting, logging in, and the SMTP transaction."""

import base64
import socket

import pytest
from aiosmtpd.smtp import AuthResult
from hypothesis import given
from hypothesis import strategies as st

from smtp_mcp._shared.account.credentials import Credentials
from smtp_mcp._shared.account.secrecy import Secret
from smtp_mcp.sending import line as lines
from tests.smtp_mcp.samples import ANNA, BEN, CARA, NOTE, sending
from tests.support import smtp
from tests.support.common import OWNER, PASSWORD

AGAIN = NOTE | {"subject": "Dinner"}


def statuses(report):
    return {step["step"]: step.get("code", step["status"]) for step in report["steps"]}


@pytest.mark.parametrize(("tls", "mechanism"), [("implicit", "PLAIN"), ("starttls", "LOGIN"), ("starttls", "PLAIN")])
async def test_odd_passwords_and_machine_names_work(connect, smtp_server, monkeypatch, tls, mechanism):
    monkeypatch.setattr(socket, "getfqdn", lambda *_: "Sam's laptop")
    smtp_server.password, smtp_server.mechanisms = ' ä "quoted" word', (mechanism,)
    async with connect("smtp", sending(smtp_server, TLS=tls)) as agent:
        await agent.call("send_mail", **NOTE)
        await agent.call("send_mail", **AGAIN | {"body": "A long line. " * 20_000})
    assert (len(smtp_server.delivered), smtp_server.connections) == (2, 1)
    assert set(smtp_server.greetings) == {"[127.0.0.1]"}


async def test_a_token_logs_in_by_xoauth2(connect, smtp_server, monkeypatch):
    responses = []

    async def xoauth2(self, _server, arguments):
        responses.append(base64.b64decode(arguments[1]))
        return AuthResult(success=True)

    async def token(self):
        return Secret("token", "sample-token")

    monkeypatch.setattr(smtp._Session, "auth_XOAUTH2", xoauth2, raising=False)
    monkeypatch.setattr(Credentials, "secret", token)
    async with connect("smtp", sending(smtp_server)) as agent:
        await agent.call("send_mail", **NOTE)
    assert responses == [f"user={OWNER}\1auth=Bearer sample-token\1\1".encode()]


@pytest.mark.parametrize("refusals", [1, 2])
async def test_a_refused_token_is_renewed_once(connect, smtp_server, monkeypatch, refusals):
    tried = []

    async def xoauth2(self, _server, arguments):
        tried.append(base64.b64decode(arguments[1]).decode().partition("Bearer ")[2].strip("\1"))
        return AuthResult(success=len(tried) > refusals, handled=False)

    async def token(self):
        return Secret("token", "renewed-token" if self._rejected_token else "withdrawn-token")

    monkeypatch.setattr(smtp._Session, "auth_XOAUTH2", xoauth2, raising=False)
    monkeypatch.setattr(Credentials, "_token", token)
    env = sending(smtp_server, AUTH="oauth", OAUTH_CLIENT_ID="sample-client", PASSWORD=None)
    async with connect("smtp", env) as agent:
        text = (await agent.result("send_mail", **NOTE)).content[0].text
    assert tried == ["withdrawn-token", "renewed-token"] and "-token" not in text
    assert (len(smtp_server.delivered), text.startswith("login_failed")) == (2 - refusals, refusals == 2)


async def test_a_local_relay_needs_no_login(connect, smtp_server):
    smtp_server.user = None
    async with connect("smtp", sending(smtp_server)) as agent:
        assert statuses(await agent.call("test_connection"))["login"] == "skipped"
        await agent.call("send_mail", **NOTE)


async def test_each_step_is_reported(connect, smtp_server, account):
    async with connect("smtp", sending(smtp_server, account, TLS="starttls")) as agent:
        report = await agent.call("test_connection")
    assert report["ok"] and statuses(report) == dict.fromkeys(("connect", "tls", "login", "link"), "ok")
    async with connect("smtp", sending(smtp_server, account) | account.link_env(PASSWORD="not-the-one")) as agent:
        report = await agent.call("test_connection")
    assert not report["ok"] and statuses(report)["link"] == "login_failed"


@pytest.mark.parametrize(
    ("tls", "port", "trusted"),
    [
        ("starttls", "none", True),
        ("implicit", "none", True),
        ("starttls", "starttls", False),
        ("implicit", "implicit", False),
    ],
)
async def test_without_verified_tls_no_password_is_sent(connect, smtp_server, tls, port, trusted):
    env = sending(smtp_server, TLS=tls, PORT=smtp_server.ports[port], **({} if trusted else {"CA_FILE": None}))
    async with connect("smtp", env) as agent:
        error = await agent.error("send_mail", **NOTE)
        assert statuses(await agent.call("test_connection"))["tls"] == "tls_failed"
    assert error.startswith("tls_failed") and (trusted or "SMTP_CA_FILE" in error)
    assert smtp_server.logins == []


async def test_a_wrong_password_is_tried_once(connect, smtp_server):
    async with connect("smtp", sending(smtp_server, PASSWORD="not-the-one")) as agent:
        for _ in range(3):
            assert (await agent.error("send_mail", **NOTE)).startswith("login_failed")
    assert len(smtp_server.logins) == 1


async def test_a_password_that_the_server_echoes_is_not_shown(connect, smtp_server):
    smtp_server.refuse("auth", f"535 5.7.8 {PASSWORD} is wrong")
    async with connect("smtp", sending(smtp_server)) as agent:
        said = await agent.text("test_connection") + await agent.error("send_mail", **NOTE)
    assert "is wrong" in said and PASSWORD not in said


async def test_a_dead_host_is_named(connect, smtp_server):
    smtp_server.stop()
    async with connect("smtp", sending(smtp_server)) as agent:
        assert "Nothing listens" in await agent.error("send_mail", **NOTE)


@pytest.mark.parametrize("pipelining", [False, True])
async def test_every_failure_before_the_data_can_be_retried_at_once(connect, smtp_server, pipelining):
    smtp_server.pipelining = pipelining
    mail = NOTE | {"cc": [BEN, CARA]}
    async with connect("smtp", sending(smtp_server, MAX_SENDS_PER_HOUR=1)) as agent:
        smtp_server.refuse("rcpt", "550 5.1.1 No such user", address=BEN)
        error = await agent.error("send_mail", **mail)
        assert error.startswith("send_refused") and BEN in error and "No such user" in error
        for step in smtp.STEPS:
            smtp_server.refuse(step, 451)
            code = "connect_failed" if step in ("connect", "ehlo", "auth") else "send_refused"
            assert (await agent.error("send_mail", **mail)).startswith(code), step
        for step in smtp.STEPS[:-1]:
            smtp_server.cut(step)
            assert (await agent.error("send_mail", **mail)).startswith("connect_failed"), step
        assert smtp_server.delivered == []
        await agent.call("send_mail", **mail)
    assert [each.rcpt_tos for each in smtp_server.delivered] == [[ANNA, BEN, CARA]]


@pytest.mark.parametrize("step", ["connect", "rcpt"])
async def test_silence_before_the_data_is_a_timeout(connect, smtp_server, step):
    smtp_server.stall(step)
    async with connect("smtp", sending(smtp_server, TIMEOUT_SECONDS=0.2)) as agent:
        assert (await agent.error("send_mail", **NOTE)).startswith("timeout")


@pytest.mark.parametrize("how", ["closed", "cut", "421", "silent"])
async def test_a_stale_connection_is_replaced(connect, smtp_server, monkeypatch, how):
    monkeypatch.setattr("smtp_mcp.sending.delivery._KEPT_REPLY_SECONDS", 0.1)
    async with connect("smtp", sending(smtp_server)) as agent:
        await agent.call("send_mail", **NOTE)
        {
            "closed": smtp_server.disconnect,
            "cut": lambda: smtp_server.cut("data"),
            "421": lambda: smtp_server.refuse("mail", "421 4.4.2 Idle for too long"),
            "silent": lambda: smtp_server.stall("mail"),
        }[how]()
        await agent.call("send_mail", **AGAIN)
    assert (len(smtp_server.delivered), smtp_server.connections) == (2, 2)


@pytest.mark.parametrize(("pipelining", "cc", "round_trips"), [(True, [], 2), (True, [BEN], 3), (False, [BEN], 5)])
async def test_round_trips_on_a_kept_connection(connect, smtp_server, relay, pipelining, cc, round_trips):
    smtp_server.pipelining, line = pipelining, relay()
    async with connect("smtp", sending(smtp_server.via(line))) as agent:
        await agent.call("send_mail", **NOTE)
        line.reset()
        await agent.call("send_mail", **AGAIN, cc=cc)
        assert line.round_trips == round_trips


async def test_what_the_server_cannot_take_is_not_offered(connect, smtp_server):
    smtp_server.size, smtp_server.smtputf8 = 2000, False
    async with connect("smtp", sending(smtp_server)) as agent:
        assert (await agent.error("send_mail", **NOTE | {"body": "word " * 500})).startswith("message_too_large")
        assert "SMTPUTF8" in await agent.error("send_mail", **NOTE, cc=["jörg@example.org"])
        smtp_server.smtputf8 = True
        await agent.call("send_mail", **NOTE, cc=["jörg@example.org"])
    assert [each.rcpt_tos for each in smtp_server.delivered] == [[ANNA, "jörg@example.org"]]


@given(st.lists(st.text(".a", max_size=3), min_size=1, max_size=8), st.integers(1, 9))
def test_dots_are_doubled_wherever_chunks_end(texts, size):
    data = "".join(f"{text}\r\n" for text in texts).encode()
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    expected = "".join(f"{'.' * text.startswith('.')}{text}\r\n" for text in texts) + ".\r\n"
    assert b"".join(lines.stuffed(chunks)) == expected.encode()
