"""Imported once by the process that servers are forked from: what each would otherwise load for itself."""

import gc
from importlib import import_module

from smtp_mcp._shared.guard.shapes import find_shapes

for _name in (
    "filelock",
    "jsonschema",
    "pytest",
    "smtp_mcp.app",
    "smtp_mcp._shared.serving.server",
    "smtp_mcp.sending.delivery",
    "smtp_mcp.sending.filing",
    "smtp_mcp.sending.link",
    "smtp_mcp._shared.mime.html.inspection",
    "smtp_mcp._shared.mime.writing.compose",
    "smtp_mcp._shared.mime.writing.stored",
    "tests.smtp_mcp.faults.callers",
):
    import_module(_name)
find_shapes("Here are the quarterly figures.")
gc.freeze()
