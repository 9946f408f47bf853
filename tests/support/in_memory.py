"""Either server as an object, for a client in the same process."""

from importlib import import_module


def build(kind, env):
    serving = f"{kind}_mcp._shared.serving"
    instance = import_module(f"{serving}.app").Instance(import_module(f"{kind}_mcp.app").APP, env)
    return import_module(f"{serving}.server").mcp_server(instance)
