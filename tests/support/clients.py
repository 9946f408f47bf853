"""A real MCP client on either server, as an agent uses it, and a stand-in for the person who approves."""

import contextlib
import inspect
import sys
import tempfile

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import ElicitResult

from . import in_memory

OLD, NEW = "legacy", "2026-07-28"
MODES = (OLD, NEW)

# No real keyring and no real browser. Where the system always has a browser to fall back on, one that does nothing.
SEALED_ENV = {"PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring", "TERM": ""}
if sys.platform != "linux":
    SEALED_ENV["BROWSER"] = "true"

# The state folder for a connect() whose settings name none. Each test gets its own; with None, each connect does.
default_state_dir = None

_ANSWERS = {
    "yes": ElicitResult(action="accept", content={"confirm": True}),
    "unconfirmed": ElicitResult(action="accept", content={"confirm": False}),
    "no": ElicitResult(action="decline"),
    "cancel": ElicitResult(action="cancel"),
}


class Approver:
    """Answers forms with "yes", "no", "cancel" or "unconfirmed" (accepted with `confirm` false).

    Several answers are given in turn, and the last one repeats. `before(question)`, plain or async, runs first.
    """

    def __init__(self, *answers, before=None):
        self.answers, self.before = list(answers or ["yes"]), before
        assert set(self.answers) <= set(_ANSWERS), f"the answers are {list(_ANSWERS)}"
        self.questions, self.requests = [], []

    async def __call__(self, _context, params):
        self.questions.append(params.message)
        self.requests.append(params)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if self.before and inspect.isawaitable(pending := self.before(params.message)):
            await pending
        return _ANSWERS[answer]


class Agent:
    """Calls tools. An argument that is a Python keyword takes a trailing underscore: `from_`."""

    def __init__(self, client, env):
        self.client, self.env = client, env

    async def result(self, tool, /, **arguments):
        """The raw CallToolResult. The client checks every success against the tool's output schema."""
        return await self.client.call_tool(tool, {name.removesuffix("_"): value for name, value in arguments.items()})

    async def call(self, tool, /, **arguments):
        """The structured content of a call that must succeed."""
        return (await self._success(tool, arguments)).structured_content

    async def text(self, tool, /, **arguments):
        """The text form of a call that must succeed."""
        return text_of(await self._success(tool, arguments))

    async def error(self, tool, /, **arguments):
        """The text of a call that must fail."""
        __tracebackhide__ = True
        result = await self.result(tool, **arguments)
        assert result.is_error, f"{tool} should have failed, but answered:\n{text_of(result)}"
        return text_of(result)

    async def tools(self):
        """{name: Tool}"""
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    async def _success(self, tool, arguments):
        __tracebackhide__ = True
        result = await self.result(tool, **arguments)
        assert not result.is_error, f"{tool} failed:\n{text_of(result)}"
        return result


def text_of(result):
    return "\n".join(block.text for block in result.content if block.type == "text")


@contextlib.asynccontextmanager
async def connect(kind, env, approver=None, mode=NEW, stdio=False, stderr=None, **client_options):
    """Run the "imap" or "smtp" server with these settings. Without an approver the client has no elicitation.

    `stderr` is a file for the log of a server on stdio.
    """
    with contextlib.ExitStack() as stack:
        state_dir = default_state_dir or stack.enter_context(tempfile.TemporaryDirectory(prefix="mail-state-"))
        env = {f"{kind.upper()}_STATE_DIR": str(state_dir), **env}
        if stdio:
            server = StdioServerParameters(command=sys.executable, args=["-m", f"{kind}_mcp"], env=SEALED_ENV | env)
            server = stdio_client(server, stderr) if stderr else server
        else:
            server = in_memory.build(kind, env)
        mode = {"old": OLD, "new": NEW}.get(mode, mode)
        try:
            async with Client(server, mode=mode, elicitation_callback=approver, **client_options) as client:
                yield Agent(client, env)
        except BaseExceptionGroup as group:
            failure = _unwrapped(group)
        else:
            return
        raise failure


def _unwrapped(error):
    """The client's task groups wrap a test's own failure, which pytest then shows badly."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    return error
