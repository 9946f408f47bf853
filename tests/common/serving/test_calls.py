"""What every tool gets from the call path, seen through imap-mcp."""

import os
import subprocess
import sys

import pytest

from imap_mcp._shared.account.settings import SettingsError
from tests.support.builder import mail
from tests.support.clients import MODES, SEALED_ENV
from tests.support.in_memory import build


def start(kind, *options, **env):
    command = [sys.executable, "-m", f"{kind}_mcp", *options]
    return subprocess.run(command, env=os.environ | SEALED_ENV | env, input="", capture_output=True, text=True)


@pytest.mark.parametrize("mode", MODES)
async def test_without_an_account_tools_are_listed_and_say_what_to_set(connect, mode):
    async with connect("imap", {}, mode=mode, stdio=True) as agent:
        assert "list_messages" in await agent.tools()
        error = await agent.error("list_messages")
    assert error.startswith("not_configured")
    assert "IMAP_USER" in error


async def test_arguments_are_understood_as_models_write_them(account, connect):
    account.deliver(mail())
    async with connect("imap", account.env()) as agent:
        for uids in ("[1]", "1", 1, ["1"], "1, 1"):
            assert len((await agent.call("get_messages", uids=uids))["messages"]) == 1
        assert (await agent.call("list_messages", limit=" 5 ", seen="False", since=None, to=""))["returned"] == 1
        assert "nearest known name is subject" in await agent.error("list_messages", subjcet="x")
        assert "not true or false" in await agent.error("get_message", uid=True)
        assert "UID is a number from 1" in await agent.error("get_message", uid=0)
        assert "at most 1000 characters" in await agent.error("list_messages", text="x" * 1001)
        assert "nearest is list_messages" in await agent.error("list_message")


async def test_tool_lists_only_narrow(connect):
    async with connect("imap", {"IMAP_ALLOW_TOOLS": "List_*; move_messages", "IMAP_DENY_TOOLS": "list_new*"}) as agent:
        assert set(await agent.tools()) == {"list_messages", "list_mailboxes", "list_awaiting_reply"}
        assert "switched off" in await agent.error("move_messages")


@pytest.mark.parametrize("variable", ["IMAP_DENY_TOOLS", "IMAP_PORT", "SMTP_APPROVAL"])
def test_a_malformed_setting_stops_the_start_without_its_value(variable):
    ended = start(variable[:4].lower(), **{variable: "hunter2"})
    assert ended.returncode == 1
    assert (ended.stdout, ended.stderr.count("\n")) == ("", 1)
    assert variable in ended.stderr
    assert "hunter2" not in ended.stderr


def test_the_server_ends_when_stdin_closes(account, state_dir):
    ended = start("imap", **account.env(STATE_DIR=state_dir))
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "")


async def test_a_state_folder_that_cannot_be_made_is_named(account, connect, tmp_path):
    (tmp_path / "file").touch()
    account.deliver(mail())
    async with connect("imap", account.env(STATE_DIR=tmp_path / "file" / "state")) as agent:
        error = await agent.error("list_new_messages")
    assert error.startswith("state_unavailable")
    assert "IMAP_STATE_DIR" in error
    assert account.flags(1) == set()


@pytest.mark.parametrize("variable", ["IMAP_ALLOWED_MAILBOXES", "IMAP_ALLOW_TOOLS"])
def test_a_list_of_separators_alone_does_not_allow_everything(variable):
    with pytest.raises(SettingsError, match=f"{variable} holds only separators"):
        build("imap", {variable: " , "})
