"""A stranger's file name stays inside the folder and replaces nothing."""

import asyncio
import os
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pathvalidate import is_valid_filename

from imap_mcp._shared.errors import MailError
from imap_mcp.reading import saving


def files_in(folder):
    return list(folder.iterdir())


def save_file(folder, name, data):
    return asyncio.run(saving.save_file(folder, name, data))[0]


@pytest.mark.parametrize(
    ("given_name", "saved"),
    [
        ("Übersicht 2026.pdf", "Übersicht 2026.pdf"),
        ("U\u0308bersicht.tar.gz", "Übersicht.tar.gz"),
        ("../../up.txt", "up.txt"),
        ("C:\\Users\\anna\\list.csv", "list.csv"),
        ("report.pdf. ", "report.pdf"),
        ("CON", "CON_"),
        ("nul.txt", "nul_.txt"),
        ("aux.tar.gz", "aux_.tar.gz"),
        ("a.txt:stream", "a.txt_stream"),
        (".profile", "attachment.profile"),
        (".mcp.json", "mcp.json"),
        ("-rf", "rf"),
        ("photo\u202egpj.exe", "photogpj.exe"),
        ("a\r\nb\0\ud800.txt", "ab.txt"),
        ("..", "attachment"),
        ("", "attachment"),
        ("x" * 300 + ".pdf", "x" * 180 + ".pdf"),
        ("会" * 300 + ".xlsx", "会" * 60 + ".xlsx"),
    ],
    ids=lambda name: ascii(name[:20]),
)
def test_names(tmp_path, given_name, saved):
    path = save_file(tmp_path, given_name, b"a\nb")
    assert path == tmp_path / saved
    assert path.read_bytes() == b"a\nb"


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(max_size=300) | st.text("./\\ -:CON\0", max_size=12))
def test_any_name_gives_a_portable_file_in_the_folder(tmp_path_factory, name):
    folder = tmp_path_factory.getbasetemp() / "any-name"
    path = save_file(folder, name, b"x")
    assert path.parent == folder
    assert is_valid_filename(path.name, platform="universal")
    assert not path.name.startswith((".", "-"))


async def test_a_download_that_fails_leaves_no_file(tmp_path):
    async def rest():
        yield b"more"
        raise MailError("timeout", "", "")

    with pytest.raises(MailError, match="timeout"):
        await saving.save_file(tmp_path, "a.pdf", b"start", rest())
    assert not files_in(tmp_path)


async def test_parallel_saves_of_one_name_all_survive(tmp_path):
    paths = list(dict(await asyncio.gather(*(saving.save_file(tmp_path, "a.pdf", b"%d" % n) for n in range(12)))))
    assert [int(path.read_bytes()) for path in paths] == list(range(12))
    assert tmp_path / "a (12).pdf" in paths


@pytest.mark.skipif(os.name != "posix", reason="links and modes")
def test_a_link_is_not_followed_and_only_the_owner_can_read(tmp_path):
    folder = save_file(tmp_path / "new", "first", b"").parent
    (folder / "a.txt").symlink_to(tmp_path / "outside")
    path = save_file(folder, "a.txt", b"x")
    assert path.name == "a (2).txt"
    assert not (tmp_path / "outside").exists()
    assert [stat.S_IMODE(each.stat().st_mode) for each in (folder, path)] == [0o700, 0o600]


def test_a_folder_that_cannot_be_written_names_the_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(MailError, match="save_failed") as caught:
        save_file(tmp_path / "file", "a.txt", b"x")
    assert "IMAP_DOWNLOAD_DIR" in caught.value.next_step
