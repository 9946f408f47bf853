"""Real Chromium, driven by Playwright, for tests of what a browser does with our markup."""

import shutil
from contextlib import asynccontextmanager, contextmanager

from .needs import missing

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # No name resolves, so a page can reach loopback and nothing else.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]


def _launch_options():
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        missing("Chromium is not on PATH. Install it (Debian: apt-get install chromium) to run the browser tests.")
    return {"executable_path": path, "args": _FLAGS}


@contextmanager
def chromium():
    """A headless Playwright `Browser`, for plain tests. It holds an event loop, so close it before an async test."""
    options = _launch_options()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(**options) as browser:
        yield browser


@asynccontextmanager
async def async_chromium():
    """The same, for async tests."""
    options = _launch_options()
    from playwright.async_api import async_playwright

    async with async_playwright() as playwright, await playwright.chromium.launch(**options) as browser:
        yield browser
