"""The child process: what goes in and comes out, and that it always ends."""

import subprocess
import sys

import anyio
import psutil
import pytest

from imap_mcp._shared import limits
from imap_mcp._shared.errors import MailError
from imap_mcp.reading.documents import child, open_document
from tests.imap_mcp.reading.documents.files import PICTURE, pdf, words

pytestmark = pytest.mark.anyio
INVOICE = pdf(words("Total 42 €"))
HANG = "import time; time.sleep(100)"


@pytest.fixture
def stand_in(monkeypatch):
    """Runs a script in place of the reader."""
    return lambda script: monkeypatch.setattr(child, "_COMMAND", (sys.executable, "-c", script))


async def test_the_content_decides_and_text_images_and_errors_come_back():
    document = await open_document(INVOICE, "invoice.txt", "text/plain")
    assert (document.content_type, document.text, document.image) == ("application/pdf", "Total 42 €", None)
    assert (await open_document(pdf(PICTURE), "", "")).image.startswith(b"\x89PNG")
    with pytest.raises(MailError, match="document_broken"):
        await open_document(INVOICE[:40], "", "")


async def test_text_and_oversized_files_start_no_process(stand_in, monkeypatch):
    stand_in("raise SystemExit(1)")
    assert (await open_document(b"BMW BZh MZ", "a.bmp", "image/bmp")).text == "BMW BZh MZ"
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 10)
    with pytest.raises(MailError, match="document_too_large"):
        await open_document(INVOICE, "", "")


async def test_the_child_sees_no_secrets(stand_in, monkeypatch):
    monkeypatch.setenv("IMAP_PASSWORD", "sample-secret")
    stand_in("import os; text = ascii(os.environ); print(f'[[0], {len(text)}, 0]', text, sep=chr(10))")
    text = (await open_document(INVOICE, "", "")).text
    assert "PYTHONPATH" in text
    assert "sample-secret" not in text


async def test_a_module_in_the_working_directory_is_not_run(tmp_path, monkeypatch):
    (tmp_path / "pypdfium2.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    assert (await open_document(INVOICE, "", "")).text == "Total 42 €"


@pytest.mark.parametrize(
    ("script", "limit", "code"),
    [
        (HANG, ("DOCUMENT_SECONDS", 0.2), "document_timeout"),
        (f"kept = b'x' * 60_000_000; {HANG}", ("DOCUMENT_MEMORY_BYTES", 50_000_000), "document_too_large"),
        ("raise SystemExit(3)", ("DOCUMENT_SECONDS", 30), "document_broken"),
    ],
    ids=["time", "memory", "crash"],
)
async def test_a_child_that_misbehaves_is_ended(stand_in, monkeypatch, script, limit, code):
    stand_in(script)
    monkeypatch.setattr(limits, *limit)
    before = set(psutil.Process().children())
    with pytest.raises(MailError, match=code):
        await open_document(INVOICE + bytes(1_000_000), "", "")  # more than a pipe holds
    assert set(psutil.Process().children()) <= before


async def test_cancelling_ends_the_child(stand_in):
    stand_in(HANG)
    before = set(psutil.Process().children())
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(open_document, INVOICE, "", "")
        while not (started := set(psutil.Process().children()) - before):
            await anyio.sleep(0.01)
        await anyio.sleep(0.05)
        tasks.cancel_scope.cancel()
    assert not any(process.is_running() for process in started)


def test_nothing_heavy_is_imported_before_a_file_needs_it():
    script = "import sys, imap_mcp.reading.documents.worker; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"mcp", "pydantic", "anyio", "PIL", "pypdfium2", "python_calamine", "psutil"}
