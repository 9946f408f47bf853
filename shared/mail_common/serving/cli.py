"""The command line of both servers."""

import asyncio
import os
import sys
from collections.abc import MutableMapping
from importlib import import_module

import click
from click.core import ParameterSource

from ..account.settings import SettingsError
from .app import App, Instance
from .heap import collect_less_often, keep_heap_small
from .sdk import import_sdk
from .startup import importing
from .stdio import serve_stdio


class _Commands(click.Group):
    """Imports the commands only when one is wanted: serving needs none of them."""

    app: App

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._loaded())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self._loaded().get(cmd_name)

    def _loaded(self) -> MutableMapping[str, click.Command]:
        if self.app.onboarding and not self.commands:
            from ..onboarding.commands import commands

            self.commands.update(commands(self.app, import_module(self.app.onboarding).GUIDE))
        return self.commands


def command_line(app: App) -> click.Group:
    prefix = app.settings.variable("")
    help_text = f"{app.summary}\n\nWith no command it serves MCP on stdio. Its settings are the {prefix}* variables."

    @click.group(
        app.name,
        cls=_Commands,
        help=help_text,
        invoke_without_command=True,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    @click.version_option(app.version, prog_name=app.name, message="%(prog)s %(version)s")
    @click.option("--http", is_flag=True, help=f"Serve Streamable HTTP instead. Needs {prefix}HTTP_TOKEN.")
    @click.option("--host", default="127.0.0.1", show_default=True, help="The address that --http listens on.")
    @click.option("--port", type=click.IntRange(0, 65535), default=0, help="Its port. By default this server's own.")
    @click.pass_context
    def main(context: click.Context, http: bool, host: str, port: int) -> None:
        if not http and ParameterSource.COMMANDLINE in map(context.get_parameter_source, ("host", "port")):
            raise click.UsageError(
                f"--host and --port go with --http. The mail server is {prefix}HOST and {prefix}PORT."
            )
        if context.invoked_subcommand:
            return
        instance = _load(app)
        for sentence in app.settings.strays(os.environ):
            click.echo(sentence, err=True)
        keep_heap_small()
        collect_less_often()
        if http:
            import_sdk()
            with importing():
                from .http import serve_http

            serve_http(instance, host, port)
        else:
            if sys.stdin.isatty():
                click.echo(f"Waiting for an MCP client on stdin. To connect an account: {app.name} setup", err=True)
            asyncio.run(serve_stdio(instance))

    main.app = app
    return main


def _load(app: App) -> Instance:
    try:
        return Instance(app, os.environ)
    except SettingsError as error:
        raise click.ClickException(str(error)) from None
