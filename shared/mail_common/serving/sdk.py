"""Importing the MCP SDK without the parts that we never use, which would double the time of a start.

Only the command line does this, in a process of its own. Whatever is left out still loads if it is used after all.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

from pydantic import BaseModel, TypeAdapter

from .startup import importing

#: The module of the SDK's `Server` imports these for `streamable_http_app` alone, which we do not call.
_WEB_APP = (
    "mcp.server.auth.middleware.auth_context",
    "mcp.server.auth.middleware.bearer_auth",
    "mcp.server.auth.provider",
    "mcp.server.auth.routes",
    "mcp.server.auth.settings",
    "mcp.server.streamable_http",
    "mcp.server.streamable_http_manager",
    "mcp.server.transport_security",
    "starlette.applications",
    "starlette.middleware",
    "starlette.middleware.authentication",
    "starlette.routing",
)


def import_sdk() -> None:
    # The SDK defines hundreds of models and we use a dozen, so each is built on first use.
    BaseModel.model_config["defer_build"] = True
    TypeAdapter._defer_build = True  # type: ignore[assignment, method-assign]
    _defer_package("mcp")
    _defer_package("mcp.server")
    with importing(), _postponed(_WEB_APP):
        import_module("mcp.server.lowlevel")


def _defer_package(name: str) -> None:
    """Let the package's modules be imported without its `__init__`, which runs if one of its own names is asked for.

    The SDK's two top packages import all of it: its client, an HTTP client and a second server.
    """
    spec = None if name in sys.modules else find_spec(name)
    if spec is None or (loader := spec.loader) is None:
        return
    package = sys.modules[name] = module_from_spec(spec)

    def run_init(attribute: str) -> object:
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = run_init
    if "." in name:
        parent, _, child = name.rpartition(".")
        setattr(sys.modules[parent], child, package)


@contextmanager
def _postponed(modules: Sequence[str]) -> Iterator[None]:
    """Meanwhile, a name taken from one of these modules is a function that imports the real thing and calls it."""
    absent = [name for name in modules if name not in sys.modules]
    for name in absent:
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name])["__getattr__"] = partial(_stand_in, name)
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]


def _stand_in(module: str, name: str) -> Callable[..., Any]:
    if name.startswith("__"):  # The import system asks for these.
        raise AttributeError(name)
    return lambda *args, **options: getattr(import_module(module), name)(*args, **options)
