"""The TypeScript SDK's client calls every tool of both servers, under both protocol revisions."""

import json
import subprocess
import sys
from contextlib import contextmanager
from importlib import import_module

import pytest
from jsonschema import validate

from tests.clients.node import HERE, require
from tests.support.builder import mail
from tests.support.clients import MODES, SEALED_ENV

LETTER = {"to": ["anna@example.org"], "subject": "Lunch", "body": "At noon?"}


class Driver:
    def __init__(self, process, server):
        self._process, self.called, self.forms = process, set(), 0
        self.schemas = {tool["name"]: tool["outputSchema"] for tool in self._ask(server)["tools"]}

    def __call__(self, tool, **arguments):
        result = self._ask({"name": tool, "arguments": arguments})
        assert not result.get("isError"), result
        validate(result["structuredContent"], self.schemas[tool])
        self.called.add(tool)
        self.forms = result["forms"]
        return result["structuredContent"]

    def _ask(self, request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        assert answer, "the client ended; see its stderr"
        return json.loads(answer)


@pytest.fixture(params=MODES)
def client(request, state_dir):
    @contextmanager
    def client(kind, env):
        env = SEALED_ENV | env | {f"{kind.upper()}_STATE_DIR": str(state_dir)}
        server = {"command": sys.executable, "args": ["-m", f"{kind}_mcp"], "env": env, "mode": request.param}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(["node", HERE / "sdk_client.mjs"], encoding="utf-8", **pipes) as process:
            call = Driver(process, server)
            yield call
        # By what the server has, not by what it listed: a tool that these settings leave off must not be missed.
        assert call.called == {tool.name for tool in import_module(f"{kind}_mcp.app").APP.tools}

    require()
    return client


def test_every_tool_of_imap_mcp(client, account):
    uid = account.deliver(mail(subject="Grüße", body="See the notes.", files={"notes.txt": b"Bring a map."}))
    account.deliver(mail(subject="Any news?", sender="sam@example.com", to="ben@example.org"), "Sent")
    with client("imap", account.env(READ_ONLY=False)) as call:
        call("get_server_info")
        assert "INBOX" in [each["name"] for each in call("list_mailboxes")["mailboxes"]]
        assert call("list_new_messages")["messages"][0]["subject"] == "Grüße"
        assert call("list_messages", details=True, count=True)["total_matching"] == 1
        (file,) = call("get_message", uid=uid)["attachments"]
        assert "Bring a map." in call("get_attachment", uid=uid, part_id=file["part_id"])["text"]
        assert len(call("get_messages", uids=[uid])["messages"]) == len(call("get_thread", uid=uid)["messages"]) == 1
        assert call("find_contact", query="anna")["contacts"][0]["address"] == "anna@example.org"
        assert [row["subject"] for row in call("list_awaiting_reply")["messages"]] == ["Any news?"]

        draft = call("update_draft", draftId=call("create_draft", **LETTER)["draftId"], subject="Dinner")
        assert call("get_draft", draftId=draft["draftId"])["subject"] == "Dinner"

        call("manage_mailbox", action="create", mailbox="Trips")
        assert call("set_message_flags", mailbox="INBOX", uids=[uid], add=["\\Flagged"])["changed"] == 1
        call("undo_change", undo=call("move_messages", mailbox="INBOX", uids=[uid], destination="Trips")["undo"])
        call("delete_messages", mailbox="INBOX", uids=account.uids())
        assert (call.forms, len(account.uids("Trash"))) == (1, 1)


async def test_every_tool_of_smtp_mcp(client, account, smtp_server, connect):
    async with connect("imap", account.env(READ_ONLY=False)) as agent:
        draft = (await agent.call("create_draft", **LETTER | {"subject": "Dinner"}))["draftId"]
    with client(
        "smtp", smtp_server.env(ALLOW_SEND=True, ALLOWED_RECIPIENTS="@example.org") | account.link_env()
    ) as call:
        assert call("get_server_info")["sending_enabled"]
        call("test_connection")
        assert call("validate_recipients", addresses=LETTER["to"])["results"][0]["allowed"]
        assert call("preview_mail", **LETTER)["recipient_count"] == 1
        assert "Dinner" in call("preview_draft", draftId=draft)["headers"]
        call("send_mail", **LETTER)
        call("send_draft", draftId=draft)
        assert call.forms == 2
    assert [each.message["Subject"] for each in smtp_server.delivered] == ["Lunch", "Dinner"]
