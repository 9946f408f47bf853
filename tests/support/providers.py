"""Imitations of providers: Dovecot behind a relay that takes capabilities away and adds quirks."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass

_numbers = itertools.count(1)

# What a server without the capability answers BAD to.
_NEEDS = {
    "SORT": r"UID SORT ",
    "THREAD": r"UID THREAD ",
    "ESEARCH": r"UID SEARCH RETURN",
    "CONDSTORE": r"(UID|SELECT|EXAMINE|STATUS|ENABLE) .*(MODSEQ|CONDSTORE|CHANGEDSINCE)",
    "LIST-STATUS": r"LIST .*STATUS",
    "SPECIAL-USE": r"LIST .*SPECIAL-USE",
    "MOVE": r"UID MOVE ",
    "IDLE": r"IDLE\r",
}
_COMMAND = r"^[A-Z]+\d+ "


def _no_keywords(line):
    line.rewrite(r"(PERMANENTFLAGS \(.*) \\\*", r"\1")
    line.answer(_COMMAND + r"UID STORE .*[( ][$A-Z]\w*\)", "OK Stored")


def _no_role_flags(line):
    line.rewrite(r"(^\* LIST \([^)]*?) ?\\(Drafts|Sent|Trash|Junk|Archive)", r"\1")


def _microsoft(line):
    _no_keywords(line)
    line.rewrite("CHARSET UTF-8", "CHARSET NONE", side="client")


def _proton(line):
    _no_keywords(line)
    line.answer(_COMMAND + r'CREATE (?!"?(Folders|Labels)/)', "NO invalid mailbox name: operation not allowed")
    line.rewrite(r"(?s)\A.+", _uid_after_literal())


def _uid_after_literal():
    """Moves a reply's UID behind its first literal. For one connection at a time."""
    uid, left = None, 0

    def move(match):
        nonlocal uid, left
        text = match[0]
        if uid and len(text) <= left:
            left -= len(text)
        elif uid:
            text, uid = text[:left] + b" " + uid + text[left:], None
        elif start := re.fullmatch(rb"(\* \d+ FETCH \()(UID \d+) (.*\{(\d+)\}\r\n)", text):
            text, uid, left = start[1] + start[3], start[2], int(start[4])
        return text

    return move


def _icloud(line):
    _no_role_flags(line)
    line.rewrite(r"^\* SEARCH\r\n", "")
    line.answer(_COMMAND + r"UID FETCH .*RFC822[ )]", "OK Fetched")


def _yahoo(line):
    line.rewrite(r"CAPABILITY IMAP4rev1", "CAPABILITY IMAP4rev1 MESSAGELIMIT=1000")
    line.answer(_COMMAND + ".{1000}", "BAD Too long")
    line.rewrite(r"(COPYUID \d+) (\d+)[:,](\d+) (\d+)[:,](\d+)\]", r"\1 \3,\2 \5,\4]")


def _qq(line):
    line.rewrite(rf"({_COMMAND}UID SEARCH.*?) (FROM|SUBJECT) ", r"\1 OR ALL \2 ", side="client")


def _late_index(line):
    """As on GMX, the newest mail is not searchable yet: here, all after the second."""
    line.rewrite(
        rf"({_COMMAND}UID (?:SEARCH|SORT .*?ARRIVAL\) \S+)(?> CHARSET UTF-8|)) (?=.*\b(FROM|TO|SUBJECT|TEXT|HEADER) )",
        r"\1 UID 1:2 ",
        side="client",
    )


@dataclass(frozen=True)
class Imitation:
    domain: str
    lacks: tuple[str, ...] = ()
    quirks: Callable = lambda line: None
    files_sent: bool = False
    local_login: bool = False

    def account(self, dovecot, line):
        """A new account behind the relay `line`. Its `address` is what USER takes."""
        local = f"sample-{next(_numbers)}"
        account = dovecot.account(local if self.local_login else f"{local}@{self.domain}").via(line)
        account.address = f"{local}@{self.domain}"
        for capability in self.lacks:
            for _ in range(3):  # THREAD is listed once for each algorithm.
                line.rewrite(rf"(CAPABILITY.*?) {capability}(=\w+)?(?=[ \]\r])", r"\1")
            line.answer(_COMMAND + _NEEDS[capability], "BAD Unknown command")
        self.quirks(line)
        return account


_PLAIN = ("ESEARCH", "SORT")
_MICROSOFT_LACKS = (*_PLAIN, "CONDSTORE", "LIST-STATUS", "SPECIAL-USE")

IMITATIONS = {
    "Gmail": Imitation("gmail.com", ("SORT", "THREAD"), files_sent=True),
    "Outlook.com": Imitation("hotmail.de", _MICROSOFT_LACKS, _microsoft, files_sent=True),
    "iCloud": Imitation("icloud.com", ("MOVE", "SPECIAL-USE", "ESEARCH"), _icloud, local_login=True),
    "Yahoo": Imitation("yahoo.co.uk", (*_PLAIN, "CONDSTORE"), _yahoo),
    "Fastmail": Imitation("fastmail.com"),
    "Proton Bridge": Imitation("proton.me", (*_PLAIN, "LIST-STATUS"), _proton, files_sent=True),
    "GMX": Imitation("gmx.de", ("ESEARCH", "CONDSTORE"), _late_index),
    "Zoho": Imitation("zohomail.eu", ("SORT", "SPECIAL-USE"), _no_role_flags, files_sent=True),
    "NetEase 163": Imitation("163.com", (*_PLAIN, "MOVE", "IDLE")),
    "QQ": Imitation("qq.com", _PLAIN, _qq),
}
