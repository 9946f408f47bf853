"""A server process leaves parts of the MCP SDK unloaded, and serves all the same."""

import ast
import inspect
import subprocess
import sys

import pytest
from mcp.server.lowlevel import server as lowlevel

from mail_common.serving.sdk import _WEB_APP
from tests.support.clients import MODES, Approver


@pytest.mark.parametrize("mode", MODES)
async def test_a_whole_session_loads_no_web_stack(connect, account, tmp_path, mode):
    env = account.env(READ_ONLY=False) | {"PYTHONPROFILEIMPORTTIME": "1"}
    account.create("Old")
    with (tmp_path / "log").open("w") as log:
        async with connect("imap", env, Approver("yes"), mode=mode, stdio=True, stderr=log) as agent:
            assert "manage_mailbox" in await agent.tools()
            prompt = (await agent.client.list_prompts()).prompts[0]
            assert (await agent.client.get_prompt(prompt.name)).messages
            await agent.call("manage_mailbox", action="delete", mailbox="Old")
    assert "Old" not in account.folders()
    loaded = {line.rpartition("|")[2].strip() for line in (tmp_path / "log").read_text().splitlines()}
    assert "mcp.server.runner" in loaded
    assert not loaded & {"starlette", "uvicorn", "httpx2", "jsonschema", "mcp.client"}


def test_only_the_sdks_web_app_uses_what_is_postponed():
    """A stand-in can be called, but is no class or constant."""
    module = ast.parse(inspect.getsource(lowlevel))
    imports = [node for node in module.body if isinstance(node, ast.ImportFrom) and node.module in _WEB_APP]
    assert {node.module for node in imports} == set(_WEB_APP)

    def used(node):
        if isinstance(node, ast.Name):
            yield node.id
        if getattr(node, "name", None) != "streamable_http_app":
            hints = (getattr(node, "annotation", None), getattr(node, "returns", None))
            for child in ast.iter_child_nodes(node):
                if child not in hints:
                    yield from used(child)

    assert not {name.name for node in imports for name in node.names} & set(used(module))


def test_what_was_left_out_loads_when_it_is_used():
    script = """
from imap_mcp._shared.serving.sdk import import_sdk
import_sdk()
import mcp, mcp_types
from mcp.server.lowlevel import server
print(mcp.Client.__name__, server.Starlette().routes)
print(mcp_types.client_request_adapter.validate_python({"method": "ping"}).method)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["Client", "[]", "ping"]
