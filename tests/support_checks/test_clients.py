"""The MCP client of the test bed, on a stand-in server."""

import sys
import webbrowser
from typing import Annotated

import keyring
import pytest
from mcp.server.mcpserver import Elicit, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

from tests.support import in_memory
from tests.support.clients import MODES, Approver


class Form(BaseModel):
    confirm: bool


def ask() -> Elicit[Form]:
    return Elicit("Go ahead?", Form)


def build(kind, env):
    server = MCPServer("stand-in")

    @server.tool()
    def act(answer: Annotated[Form, Resolve(ask)]) -> Form:
        return answer

    @server.tool()
    def fail() -> Form:
        raise ToolError("it broke")

    return server


@pytest.fixture(autouse=True)
def stand_in(monkeypatch):
    monkeypatch.setattr(in_memory, "build", build)


@pytest.mark.parametrize("mode", MODES)
async def test_the_approver_answers_in_turn(connect, mode):
    seen = []
    approver = Approver("yes", "unconfirmed", "no", before=seen.append)
    async with connect("imap", {}, approver, mode=mode) as agent:
        assert await agent.call("act") == {"confirm": True}
        assert await agent.call("act") == {"confirm": False}
        assert await agent.error("act")
    assert approver.questions == seen == ["Go ahead?"] * 3


@pytest.mark.parametrize("mode", MODES)
async def test_an_unexpected_error_fails_the_test_plainly(connect, mode, state_dir):
    with pytest.raises(AssertionError, match="it broke"):
        async with connect("imap", {}, mode=mode) as agent:
            assert agent.env == {"IMAP_STATE_DIR": str(state_dir)}
            assert set(await agent.tools()) == {"act", "fail"}
            await agent.call("fail")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a browser")
def test_there_is_no_browser_and_no_keyring():
    with pytest.raises(webbrowser.Error):
        webbrowser.get()
    assert type(keyring.get_keyring()).__module__ == "keyring.backends.fail"
