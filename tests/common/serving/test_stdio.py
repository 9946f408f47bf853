"""The bytes on a server's stdin and stdout, over each kind of channel that clients give it."""

import json
import os
import select
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.support.clients import SEALED_ENV

COMMAND = [sys.executable, "-m", "smtp_mcp"]


@pytest.fixture
def env(state_dir):
    return os.environ | SEALED_ENV | {"SMTP_STATE_DIR": str(state_dir)}


def ping(id_):
    return json.dumps({"jsonrpc": "2.0", "id": id_, "method": "ping"}, ensure_ascii=False).encode()


# Its reply is more than a channel holds.
LONG_PING = ping("x" * 1_000_000) + b"\n"


@pytest.fixture(params=["pipes", "one socket"])
def channel(request, env):
    """What the client writes to, and what it reads from."""
    with ExitStack() as stack:
        if request.param == "pipes":
            server = stack.enter_context(subprocess.Popen(COMMAND, env=env, stdin=-1, stdout=-1))
            yield server.stdin, server.stdout
            server.stdin.close()
        else:
            ours, theirs = socket.socketpair()
            with theirs:
                server = stack.enter_context(subprocess.Popen(COMMAND, env=env, stdin=theirs, stdout=theirs))
            with ours, ours.makefile("wb") as requests, ours.makefile("rb") as replies:
                yield requests, replies
        assert server.wait() == 0


def test_lines_of_any_size_arrive_whole_while_the_client_is_not_reading(channel):
    """An id comes back in its reply. The long ones fill the channel both ways, and are cut inside characters."""
    requests, replies = channel
    ids = ["short", *(f"{number}{'会' * 300_000}" for number in range(3)), "line\u2028separator"]
    requests.write(b"\r\n".join(map(ping, ids)) + b"\n")
    requests.flush()
    assert {json.loads(replies.readline())["id"] for _ in ids} == set(ids)

    requests.write(b"\n\xff not JSON\n" + ping("last") + b"\n")
    requests.flush()
    while (reply := json.loads(replies.readline()))["id"] != "last":
        assert "error" in reply


@pytest.mark.parametrize("one_socket", [False, True])
def test_a_client_that_vanishes_ends_the_server_quietly(env, one_socket):
    ours, theirs = socket.socketpair()
    ends = dict.fromkeys(("stdin", "stdout"), theirs if one_socket else subprocess.PIPE)
    with ours, theirs, subprocess.Popen(COMMAND, env=env, stderr=subprocess.PIPE, **ends) as server:
        replies = ours if one_socket else server.stdout
        with os.fdopen(os.dup((ours if one_socket else server.stdin).fileno()), "wb") as requests:
            requests.write(LONG_PING)
        select.select([replies], [], [])
        replies.close()
        assert (server.stderr.read(), server.wait()) == (b"", 0)


def test_a_signal_ends_a_server_whose_last_reply_is_never_read(env):
    with subprocess.Popen(COMMAND, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(LONG_PING)
        server.stdin.flush()
        select.select([server.stdout], [], [])
        server.stdin.close()
        with pytest.raises(subprocess.TimeoutExpired):
            server.wait(0.3)
        server.terminate()
        assert server.wait(20) == 0


def test_a_log_in_the_pipe_of_stdout_is_not_lost_and_tears_no_reply():
    script = """
import asyncio, os
from imap_mcp._shared.serving.pipes import standard_pipes
async def main():
    with standard_pipes() as (_, stdout):
        asyncio.get_running_loop().call_soon(os.write, 2, b"log\\n")
        await stdout.write("x" * 5_000_000 + "\\n")
        await asyncio.sleep(0)
asyncio.run(main())
"""
    output = subprocess.check_output([sys.executable, "-c", script], input=b"", stderr=subprocess.STDOUT)
    assert list(map(len, output.splitlines())) == [5_000_000, 3]


def test_a_file_serves_as_stdout(env, tmp_path):
    with (
        (tmp_path / "out").open("wb") as out,
        subprocess.Popen(COMMAND, env=env, stdin=subprocess.PIPE, stdout=out) as server,
    ):
        server.stdin.write(ping(1) + b"\n")
        server.stdin.flush()
        while not (reply := (tmp_path / "out").read_bytes()):
            with pytest.raises(subprocess.TimeoutExpired):
                server.wait(0.05)
    assert json.loads(reply)["id"] == 1


def test_stray_reads_and_prints_miss_the_client():
    script = """
import os
from imap_mcp._shared.serving.pipes import standard_pipes
with standard_pipes():
    os.system("echo stray; cat")
print(os.get_blocking(0), os.get_blocking(1), input())
"""
    ended = subprocess.run([sys.executable, "-c", script], input="request", capture_output=True, text=True)
    assert (ended.stdout, ended.stderr) == ("True True request\n", "stray\n")
