"""`--http`: the door directly, and the rest on a process of the smallest app that needs approval."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import click
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from starlette.responses import PlainTextResponse

from mail_common.serving import door, http
from mail_common.serving.app import App, Instance
from mail_common.serving.approval.question import Question
from mail_common.serving.call import Call
from mail_common.serving.tools import tool
from tests.common.serving.approval.desk import Desk, DeskSettings, Note, Posted
from tests.support.clients import MODES, OLD, Agent, Approver

ROOT = Path(__file__).parents[3]
TOKEN = "sample-token-4711"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


class LoudDesk(Desk):
    def start(self):
        print("start", flush=True)

    async def close(self):
        print("close", flush=True)


@tool("Post", read_only=False)
async def post(args: Note, desk: LoudDesk, call: Call) -> Posted:
    """Post a note. One with the subject "held" goes out when a line comes on stdin."""

    async def deliver():
        if args.subject == "held":
            print("holding", flush=True)
            await asyncio.to_thread(sys.stdin.readline)
            print("posted", flush=True)
        desk.posted.append(args.text)

    call.require_approval(Question("Post this?", "Post", "0" * 64, [("Text", args.text)]))
    await call.background.finish(deliver())
    return Posted(count=len(desk.posted))


def instance(token=TOKEN):
    app = App("desk", "1", "", "", DeskSettings, lambda _: LoudDesk(), [post], "Nothing was posted.")
    return Instance(app, {"SMTP_HTTP_TOKEN": token})


@contextmanager
def running(stop_seconds=30):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "tests.common.serving.test_http", str(port), str(stop_seconds)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    env = os.environ | {"PYTHONPATH": str(ROOT / "shared")}
    with subprocess.Popen(command, cwd=ROOT, env=env, text=True, **pipes) as process:
        try:
            process.url = f"http://127.0.0.1:{port}/mcp"
            assert process.stderr.readline() == f"desk is serving {process.url}\n"
            assert process.stdout.readline() == "start\n"
            yield process
        finally:
            process.kill()


@asynccontextmanager
async def agent_at(url, mode, approver):
    async with (
        httpx2.AsyncClient(headers=BEARER, timeout=60, trust_env=False) as web,
        Client(streamable_http_client(url, http_client=web), mode=mode, elicitation_callback=approver) as client,
    ):
        yield Agent(client, {})


async def status(headers, listening="127.0.0.1", path="/mcp"):
    guarded = door.Door(PlainTextResponse("in"), listening, TOKEN)
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(guarded)) as web:
        return (await web.post(f"http://127.0.0.1:8143{path}", headers=headers)).status_code


@pytest.mark.parametrize(
    ("header", "value", "expected"),
    [
        ("Authorization", f"bearer  {TOKEN}", 200),
        *(("Authorization", value, 401) for value in ("", "Bearer", TOKEN, f"Basic {TOKEN}", "Bearer ü".encode())),
        *(("Authorization", f"Bearer {value}", 401) for value in (TOKEN[:-1], TOKEN + "1", TOKEN.upper())),
        *(("Host", value, 200) for value in ("localhost:9000", "LOCALHOST", "[::1]:8143")),
        *(
            ("Host", value, 421)
            for value in ("example.org", "localhost.example.org", "192.0.2.1", "", "[", "a@localhost")
        ),
        *(("Host", value, 421) for value in ("localhost:x", "localhost/x", "localhost, example.org")),
        *(("Origin", value, 200) for value in ("http://127.0.0.1:8143", "http://localhost:6274")),
        *(("Origin", value, 403) for value in ("https://example.org", "null", "http://127.0.0.1.example.org:8143")),
    ],
)
async def test_token_host_and_origin_are_checked(header, value, expected):
    assert await status(BEARER | {header: value}) == expected


async def test_the_token_counts_only_in_its_header_and_mcp_has_one_path():
    assert await status({}, path=f"/mcp?access_token={TOKEN}") == 401
    assert await status(BEARER, path="/mcp/") == 200
    assert await status(BEARER, path="/") == 404


async def test_a_server_on_the_network_answers_to_its_addresses_and_its_own_name():
    assert await status(BEARER | {"Host": "192.0.2.1:8143"}, "0.0.0.0") == 200
    assert await status(BEARER | {"Host": "mail.example.org"}, "mail.example.org") == 200
    assert await status(BEARER | {"Host": "mail.example.org"}, "0.0.0.0") == 421
    assert await status(BEARER | {"Host": "192.0.2.1:8143", "Origin": "http://192.0.2.2"}, "0.0.0.0") == 403


def test_a_start_that_cannot_work_says_why():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(click.ClickException, match="--http needs SMTP_HTTP_TOKEN"):
            http.serve_http(instance(" "), "127.0.0.1", port)
        with pytest.raises(click.ClickException, match=f"Port {port} is in use"):
            http.serve_http(instance(), "127.0.0.1", port)
        with pytest.raises(click.ClickException, match="--host must be"):
            http.serve_http(instance(), "ü" * 100, port)


async def test_sessions_of_both_revisions_ask_for_approval_share_one_lifespan_and_log_no_secret():
    with running() as server:
        for count, mode in enumerate(MODES, 1):
            approver = Approver("no", "yes")
            async with agent_at(server.url, mode, approver) as agent:
                assert "declined" in await agent.error("post", text="private words")
                assert (await agent.call("post", text="private words"))["count"] == count
            assert "private words" in approver.questions[1]
        async with httpx2.AsyncClient(trust_env=False) as web:
            assert (await web.get(f"{server.url}?token={TOKEN}")).status_code == 401
            for body in (
                {"private words": 1},
                {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"private words": 1}},
            ):
                assert "error" in (await web.post(server.url, headers=BEARER, json=body)).text
        server.terminate()
        output, log = server.communicate(timeout=30)
    assert "start" not in output
    assert TOKEN not in log
    assert "private" not in log


needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot signal a single process")


@needs_signals
@pytest.mark.parametrize(("mode", "number"), list(zip(MODES, (signal.SIGTERM, signal.SIGINT), strict=True)))
async def test_a_running_send_gets_its_receipt_after_a_signal(mode, number):
    with running() as server:
        async with agent_at(server.url, mode, Approver()) as agent:
            await agent.tools()
            sending = asyncio.create_task(agent.call("post", subject="held"))
            assert await asyncio.to_thread(server.stdout.readline) == "holding\n"
            server.send_signal(number)
            assert (await asyncio.to_thread(server.stderr.readline)).startswith("Stopping")
            async with httpx2.AsyncClient(trust_env=False) as web:
                assert (await web.post(server.url, headers=BEARER)).status_code == 503
            print(file=server.stdin, flush=True)
            assert (await sending)["count"] == 1
            assert await asyncio.to_thread(server.communicate, timeout=20) == ("posted\nclose\n", "")
    assert server.returncode == 0


@needs_signals
async def test_a_send_outlasts_its_call_and_a_second_signal():
    async def send():
        with suppress(Exception):
            async with agent_at(server.url, OLD, Approver()) as agent:
                return await agent.call("post", subject="held")

    with running(stop_seconds=0) as server:
        sending = asyncio.create_task(send())
        assert await asyncio.to_thread(server.stdout.readline) == "holding\n"
        server.send_signal(signal.SIGINT)
        assert await sending is None
        server.send_signal(signal.SIGINT)
        assert server.communicate("\n", timeout=20)[0] == "posted\nclose\n"
    assert server.returncode == 0


if __name__ == "__main__":
    door.HTTP_STOP_SECONDS = float(sys.argv[2])
    http.serve_http(instance(), "127.0.0.1", int(sys.argv[1]))
