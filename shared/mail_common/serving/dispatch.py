"""The path of every tool call: arguments, approval, the tool, the envelope and the budget, or else an error."""

import base64
from difflib import get_close_matches
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext

from ..errors import MailError, invalid_argument
from ..guard.budget import Budget
from ..guard.results import Result
from .app import Instance
from .approval.form import Form
from .approval.gate import Gate
from .arguments import Arguments, read_arguments
from .background import Background
from .call import Call
from .failures import error_text, internal_error
from .heap import trimmed_afterwards
from .tools import Tool

Context = ServerRequestContext[Any]


class Dispatcher:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._settings = instance.settings
        self._background = Background()
        self._gate = Gate(instance.settings, self._background, instance.audit)

    async def call(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            tool = self._find(params.name)
            args = read_arguments(tool.arguments, params.arguments or {})
            form = Form(context, params)
            return await self._gate.pass_through(tool.name, args, form, lambda yes: self._run(tool, args, form, yes))
        except MailError as error:
            text = error_text(error, self._instance.app.no_effect, self._settings.max_result_bytes)
            return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=True)

    async def close(self) -> None:
        """Void open questions, and let running sends and changes finish."""
        self._gate.void_all()
        await self._background.drain()
        await self._gate.close()

    async def _run(self, tool: Tool, args: Arguments, form: Form, granted: str | None) -> types.CallToolResult:
        budget = Budget(self._settings.max_result_bytes, self._settings.service)
        route, audit = self._gate.route(form), self._instance.audit
        call = Call(
            tool.name, budget, form.progress, self._background, list(self._instance.tools), route, audit, granted
        )
        read_only = tool.read_only(self._settings)
        try:
            with trimmed_afterwards():
                return self._answer(await tool.run(args, self._instance.service, call), budget, read_only)
        except Exception as fault:
            error = fault if isinstance(fault, MailError) else internal_error(fault, read_only=read_only)
            if not read_only:
                call.record("refusal", code=error.code, cause=error.cause)
            raise error from None

    def _answer(self, result: Result, budget: Budget, read_only: bool) -> types.CallToolResult:
        shown = budget.show(result)
        # What was changed or sent is reported whole, whatever it takes.
        if read_only and shown.size > budget.limit_bytes:
            step = f"Raise {self._settings.variable('max_result_bytes')}."
            raise MailError("result_too_large", "Even the shortest form of this answer is too large.", step)
        content: list[types.ContentBlock] = [types.TextContent(type="text", text=shown.text)]
        if image := result.image():
            content.append(
                types.ImageContent(type="image", data=base64.b64encode(image[0]).decode(), mime_type=image[1])
            )
        return types.CallToolResult(content=content, structured_content=shown.data)

    def _find(self, name: str) -> Tool:
        tools = self._instance.tools
        if name in tools:
            return tools[name]
        if any(each.name == name for each in self._instance.app.tools):
            step = "Only the owner can switch it on, in this server's settings; get_server_info shows what is on."
            raise MailError("not_configured", f"The tool {name} is switched off.", step)
        nearest = get_close_matches(name[:100], tools, n=1, cutoff=0)
        raise invalid_argument("There is no such tool.", f"The nearest is {nearest[0]}." if nearest else "", tool=name)
