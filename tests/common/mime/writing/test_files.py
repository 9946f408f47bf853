import base64
import io
import os
import unicodedata
import zipfile

import pytest

from mail_common.errors import MailError
from mail_common.mime.writing.file_types import is_program
from mail_common.mime.writing.files import FilePolicy, load_files


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "secret.txt").write_text("not for sending")
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def refusal(policy, name):
    with pytest.raises(MailError) as caught:
        load_files(policy, [name], 10**9)
    assert caught.value.code == "attachment_refused"
    return caught.value.cause


def zipped(name):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, "sample")
    return stream.getvalue()


def test_a_name_in_another_unicode_form_is_found_and_attached_once(folder):
    (folder / unicodedata.normalize("NFD", "Übersicht.pdf")).write_bytes(b"%PDF-1.4")
    (file,) = load_files(FilePolicy(folder), ["Übersicht.pdf", "./Übersicht.pdf"], 1000)
    assert (file.filename, file.content_type, file.data) == ("Übersicht.pdf", "application/pdf", b"%PDF-1.4")


def test_outside_and_missing_get_one_answer(folder):
    (folder / "link.txt").symlink_to(folder.parent / "secret.txt")
    names = ["link.txt", "../secret.txt", str(folder.parent / "secret.txt"), "missing.txt", "a\0.txt"]
    assert len({refusal(FilePolicy(folder), name) for name in names}) == 1


def test_a_pipe_is_refused_without_waiting(folder):
    os.mkfifo(folder / "pipe.txt")
    assert "pipe" in refusal(FilePolicy(folder), "pipe.txt")


def test_no_folder_no_files():
    assert "No folder" in refusal(FilePolicy(), "a.txt")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.exe.", b"x"),
        ("a.pdf", b"MZ\x90\0"),
        ("a.txt", b"#!/bin/sh\n"),
        ("a.png", b"\x7fELF"),
        ("a.zip", zipped("b.js")),
    ],
    ids=["name", "windows", "script", "elf", "archive"],
)
def test_programs_are_refused_whatever_is_allowed(folder, name, data):
    (folder / name).write_bytes(data)
    assert "program" in refusal(FilePolicy(folder, ("*",)), name)


def test_types_and_sizes(folder):
    (folder / "a.zip").write_bytes(zipped("b.txt"))
    assert "type" in refusal(FilePolicy(folder), "a.zip")
    assert "limit" in refusal(FilePolicy(folder, ("zip",), 10), "a.zip")
    assert load_files(FilePolicy(folder, ("documents", ".ZIP")), ["a.zip"], 1000)[0].content_type == "application/zip"
    with pytest.raises(MailError, match="message_too_large"):
        load_files(FilePolicy(folder, ("zip",)), ["a.zip"], 10)


@pytest.mark.parametrize(
    "message",
    [
        b'Content-Disposition: attachment; filename="=?utf-8?b?cnVuLmV4ZQ==?="\r\n\r\nHi',
        b"Content-Type: message/rfc822\r\n\r\n" * 60 + b"\r\n#!/bin/sh",
        b"Content-Type: multipart/mixed; boundary=b\r\n\r\n" + b"--b\r\n\r\nHi\r\n" * 2500 + b"--b\r\n\r\n#!/bin/sh",
    ],
    ids=["under an encoded name", "very deep", "after very many parts"],
)
def test_a_program_in_an_attached_message_is_refused(folder, message):
    (folder / "mail.eml").write_bytes(message)
    with pytest.raises(MailError, match="a program or a script"):
        load_files(FilePolicy(folder), ["mail.eml"], 10**6)


def wrapped(inner, header):
    body = base64.encodebytes(inner) if b"base64" in header else inner
    return b"Content-Type: multipart/mixed; boundary=out\n\n--out\n%s\n\n%s\n--out--\n" % (header, body)


@pytest.mark.parametrize(
    "packed",
    [
        lambda inner: inner.replace(b"\n", b"\r"),
        lambda inner: wrapped(inner, b"Content-Type: message/partial; id=1; number=1; total=1"),
        lambda inner: wrapped(inner, b"Content-Type: message/rfc822\nContent-Transfer-Encoding: quoted-printable"),
        lambda inner: wrapped(inner, b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64"),
        lambda inner: wrapped(inner, b"Content-Type: text/plain; name=a.eml\nContent-Transfer-Encoding: base64"),
    ],
)
def test_a_program_is_found_however_its_message_is_packed(packed):
    inner = b"Subject: Look\nContent-Disposition: attachment; filename=notes.txt\n\nHello\n"
    assert not is_program("mail.eml", packed(inner))
    assert is_program("mail.eml", packed(inner.replace(b".txt", b".bat")))
