"""An instance as an MCP server."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

import anyio
import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from ..account.settings import Settings
from .app import App, Instance
from .dispatch import Context, Dispatcher
from .schemas import input_schema, output_schema
from .tools import Tool


def mcp_server(instance: Instance) -> Server[Any]:
    app, dispatcher = instance.app, Dispatcher(instance)

    @asynccontextmanager
    async def lifespan(_: Server[Any]) -> AsyncIterator[None]:
        instance.service.start()
        try:
            yield
        finally:
            with anyio.CancelScope(shield=True):
                await dispatcher.close()
                await instance.service.close()

    @cache
    def described() -> list[types.Tool]:
        return [describe(tool, instance.settings) for tool in instance.tools.values()]

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=described())

    server: Server[Any] = Server(
        app.name,
        version=app.version,
        instructions=app.instructions,
        lifespan=lifespan,
        on_list_tools=list_tools,
        on_call_tool=dispatcher.call,
        # No argument of ours goes in an HTTP header. Left to find that out, the SDK lists all tools for each call.
        get_tool_input_schema=lambda name: None,
        **(_prompt_handlers(app) if app.prompts else {}),
    )
    # The SDK's tracing would hand error texts, which quote mail, to any exporter in the environment.
    server.middleware.clear()
    return server


def describe(tool: Tool, settings: Settings) -> types.Tool:
    hints = types.ToolAnnotations(
        title=tool.title,
        read_only_hint=tool.read_only(settings),
        destructive_hint=tool.destructive,
        idempotent_hint=tool.idempotent,
        open_world_hint=tool.open_world,
    )
    # Where the server asks nobody, the client's own prompt is the approval, so it should come every time.
    asks_always = tool.destructive and settings.approval == "client"
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=input_schema(tool.arguments),
        output_schema=output_schema(tool.result, settings.service),
        annotations=hints,
        _meta={"anthropic/requiresUserInteraction": True} if asks_always else None,
    )


def _prompt_handlers(app: App) -> dict[str, Any]:
    prompts = {prompt.name: prompt for prompt in app.prompts}

    async def list_prompts(context: Context, params: object) -> types.ListPromptsResult:
        described = [
            types.Prompt(
                name=prompt.name,
                title=prompt.title,
                description=prompt.description,
                arguments=[
                    types.PromptArgument(name=name, description=text) for name, text in prompt.arguments.items()
                ],
            )
            for prompt in app.prompts
        ]
        return types.ListPromptsResult(prompts=described)

    async def get_prompt(context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        prompt, given = prompts.get(params.name), params.arguments or {}
        if prompt is None or given.keys() - prompt.arguments.keys():
            raise MCPError(types.INVALID_PARAMS, "No such prompt, or it has no such argument.")
        text = types.TextContent(
            type="text", text=prompt.text(**{name: value for name, value in given.items() if value})
        )
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=text)])

    return {"on_list_prompts": list_prompts, "on_get_prompt": get_prompt}
