"""The fixtures of the test bed. tests/README.md describes them."""

import contextlib
import os
import webbrowser

import pytest

from tests.support import clients
from tests.support import dovecot as dovecots
from tests.support.needs import missing
from tests.support.pymap_server import Pymap
from tests.support.relay import Relay
from tests.support.smtp import SmtpServer

NO_DOVECOT = f"needs Dovecot: {dovecots.HOW_TO_GET}"


def pytest_terminal_summary(terminalreporter):
    left_out = [report for report in terminalreporter.stats.get("skipped", []) if NO_DOVECOT in str(report.longrepr)]
    if left_out:
        terminalreporter.write_line(f"{len(left_out)} tests were left out. To run them, {dovecots.HOW_TO_GET}.")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def _state_dirs(tmp_path_factory):
    root = tmp_path_factory.mktemp("state")
    return (root / str(number) for number in range(10**9))


@pytest.fixture
def state_dir(_state_dirs):
    """The *_STATE_DIR of every connect() in this test. The server creates it."""
    return next(_state_dirs)


@pytest.fixture(autouse=True)
def _sealed(monkeypatch, state_dir):
    """Keep tests from the developer's own account, state, keyring and browser."""
    for name in list(os.environ):
        if name.startswith(("IMAP_", "SMTP_")) or name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
            monkeypatch.delenv(name)
    for name, value in clients.SEALED_ENV.items():
        monkeypatch.setenv(name, value)
    # webbrowser looks for browsers once; this makes it look again, in the environment above.
    monkeypatch.setattr(webbrowser, "_tryorder", None)
    monkeypatch.setattr(webbrowser, "_browsers", {})
    monkeypatch.setattr(clients, "default_state_dir", state_dir)


@pytest.fixture
def connect():
    return clients.connect


@pytest.fixture(scope="session")
def dovecot_with():
    """`dovecot_with(variant, extra=...)`: the session's one Dovecot with these options, started on first use."""
    if not dovecots.available():
        missing(NO_DOVECOT)
    running = {}
    with contextlib.ExitStack() as stack:

        def get(variant="full", **options):
            key = repr((variant, sorted(options.items())))
            if key not in running:
                running[key] = stack.enter_context(dovecots.Dovecot(variant, **options))
            return running[key]

        yield get


@pytest.fixture(scope="session")
def dovecot(dovecot_with):
    return dovecot_with("full")


@pytest.fixture(scope="session")
def pymap():
    with Pymap() as server:
        yield server


@pytest.fixture
def account(dovecot):
    with contextlib.closing(dovecot.account()) as fresh:
        yield fresh


@pytest.fixture
def bare_account(dovecot_with):
    with contextlib.closing(dovecot_with("bare").account()) as fresh:
        yield fresh


@pytest.fixture
def pymap_account(pymap):
    with contextlib.closing(pymap.account()) as fresh:
        yield fresh


@pytest.fixture(params=["account", "bare_account", "pymap_account"], ids=["dovecot", "bare", "pymap"])
def any_account(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def smtp_server():
    with SmtpServer() as server:
        yield server


@pytest.fixture
def relay():
    """`relay(rtt=0.03)` makes a Relay for `account.via()`. It may be given its server: a port, or what has one."""
    with contextlib.ExitStack() as stack:
        yield lambda target=None, **options: stack.enter_context(Relay(getattr(target, "port", target), **options))
