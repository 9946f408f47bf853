"""Which tools are on, what stops the start, and what the server says of itself."""

import json

import pytest

from smtp_mcp._shared.account.settings import SettingsError
from tests.smtp_mcp.samples import NOTE, sending
from tests.support.common import PASSWORD
from tests.support.in_memory import build

ALWAYS = {"get_server_info", "validate_recipients", "test_connection", "preview_mail"}
ON = {"SMTP_ALLOW_SEND": "true", "SMTP_ALLOWED_RECIPIENTS": "*"}
LINK = {"SMTP_IMAP_HOST": "127.0.0.1"}


@pytest.mark.parametrize(
    ("env", "more"),
    [
        ({}, set()),
        (ON, {"send_mail"}),
        (LINK, {"preview_draft"}),
        (ON | LINK, {"send_mail", "preview_draft", "send_draft"}),
    ],
)
async def test_tools_follow_the_settings(connect, env, more):
    async with connect("smtp", env) as agent:
        tools = await agent.tools()
        info = await agent.call("get_server_info")
    assert set(tools) == ALWAYS | more
    assert info["sending_enabled"] == ("send_mail" in more)
    for name, tool in tools.items():
        assert tool.annotations.destructive_hint == name.startswith("send_") != tool.annotations.read_only_hint


@pytest.mark.parametrize(
    "env",
    [
        {"SMTP_ALLOW_SEND": "true"},
        {"SMTP_ALLOWED_RECIPIENTS": PASSWORD},
        {"SMTP_ALLOWED_RECIPIENTS": "*, anna@example.org"},
        {"SMTP_ALLOWED_RECIPIENTS": "*@example.org"},
        {"SMTP_ALLOWED_RECIPIENTS": "@"},
    ],
)
def test_a_bad_allowlist_stops_the_start(env):
    with pytest.raises(SettingsError, match="SMTP_ALLOWED_RECIPIENTS") as stopped:
        build("smtp", env)
    assert PASSWORD not in str(stopped.value)


@pytest.mark.parametrize("name", ["PORT", "FROM", "MAX_RECIPIENTS", "SAVE_SENT", "IMAP_PORT", "IMAP_TLS", "ALLOW_SEND"])
def test_a_password_in_the_wrong_variable_is_named_but_not_shown(name):
    with pytest.raises(SettingsError, match=f"SMTP_{name} ") as stopped:
        build("smtp", {f"SMTP_{name}": PASSWORD})
    assert PASSWORD not in str(stopped.value)


async def test_user_and_password_swapped_are_never_echoed(connect, smtp_server):
    async with connect("smtp", sending(smtp_server, USER=PASSWORD, PASSWORD="sam")) as agent:
        said = [await agent.text("get_server_info"), await agent.text("test_connection")]
        said.append(await agent.error("send_mail", **NOTE))
    assert PASSWORD not in json.dumps(said)


async def test_without_an_account_calls_say_what_to_set(connect):
    async with connect("smtp", ON) as agent:
        for tool, arguments in ("preview_mail", NOTE), ("send_mail", NOTE), ("test_connection", {}):
            error = await agent.error(tool, **arguments)
            assert error.startswith("not_configured") and "SMTP_USER" in error


async def test_a_long_allowlist_is_paged(connect, smtp_server):
    listed, seen = [f"person{number}@example.org" for number in range(150)], []
    async with connect("smtp", sending(smtp_server, ALLOWED_RECIPIENTS=listed, MAX_RESULT_BYTES=2000)) as agent:
        while len(seen) < len(listed):
            seen += (await agent.call("get_server_info", offset=len(seen)))["allowed_recipients"]
    assert seen == listed
    assert smtp_server.connections == 0


async def test_recipients_are_validated(connect, smtp_server):
    verdicts = {
        "Anna Berg <ANNA@Example.ORG>": True,
        "li@bücher.example": True,
        "li@xn--bcher-kva.example": True,
        "ben@sub.example.org": False,
        "ben@notexample.org": False,
        "ben@bücher.example": False,
        "anna@example.org, ben@example.org": False,
        "anna": False,
    }
    async with connect("smtp", sending(smtp_server, ALLOWED_RECIPIENTS="@Example.org; li@Bücher.example")) as agent:
        results = (await agent.call("validate_recipients", addresses=list(verdicts)))["results"]
    assert {each["address"]: each["allowed"] for each in results} == verdicts
    assert all(("reason" in each) != each["allowed"] for each in results)


async def test_with_no_allowlist_nobody_is_allowed(connect, smtp_server):
    async with connect("smtp", smtp_server.env()) as agent:
        assert (await agent.error("preview_mail", **NOTE)).startswith("recipient_not_allowed")
