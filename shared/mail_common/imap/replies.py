"""All that a server said to one batch of commands, picked by kind, because servers finish commands out of order."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..errors import MailError
from .parser import Pieces, parse
from .uids import parse_uids

#: The items of one FETCH reply, by their names in capitals. A section is `BODY[1.2]`, or `BODY[HEADER.FIELDS]`.
Items = dict[str, Any]

_KIND = re.compile(rb"(?:\d+ )?([\w-]*)")
_CODE = re.compile(r"\[([^ \]]+) ?([^\]]*)\]")
_SECTION = re.compile(r"BODY\[[^ \]]*")


class Done(NamedTuple):
    """How one command ended."""

    status: str
    text: str

    @property
    def ok(self) -> bool:
        return self.status == "OK"

    @property
    def code(self) -> str:
        """The response code in capitals, such as `TRYCREATE`; empty if there is none."""
        match = _CODE.match(self.text)
        return match[1].upper() if match else ""

    def error(self, action: str) -> MailError:
        """`action` is in our own words: "search the folder"."""
        step = "Read the server's reply; if the cause is passing, try again."
        # Microsoft accepts the login to a mailbox that it will not open.
        if "authenticated but not connected" in self.text.lower():
            step = "Try again. If it lasts, switch IMAP on for this mailbox, and run `login` as its own user."
        return MailError("command_refused", f"The server refused to {action}.", step, details={"server": self.text})


class Replies(NamedTuple):
    #: One for each command, in the order sent.
    done: list[Done]
    untagged: list[Pieces]

    @property
    def refusal(self) -> Done | None:
        return next((done for done in self.done if not done.ok), None)

    def require(self, action: str) -> "Replies":
        """Raise unless every command succeeded."""
        if refusal := self.refusal:
            raise refusal.error(action)
        return self

    def data(self, kind: str) -> Iterator[list[Any]]:
        """Each untagged reply of this kind, parsed; the kind and any number before it come first."""
        return (parse(reply) for reply in self._of_kind(kind))

    def codes(self, name: str) -> list[str]:
        """The text of each response code of this name, such as `COPYUID`, tagged or not."""
        texts = [reply[0][3:].decode("latin-1") for reply in self._of_kind("OK")] + [done.text for done in self.done]
        return [match[2] for text in texts if (match := _CODE.match(text)) and match[1].upper() == name]

    def found(self) -> list[int]:
        """The UIDs that the batch's searches found, in the order given. Some servers say nothing for none."""
        try:
            return self._found()
        except ValueError:
            # Passing over it would make a search look complete that is not.
            cause = "The server's answer to a search could not be read."
            raise MailError("command_refused", cause, "Try again, or with a narrower search.") from None

    def _found(self) -> list[int]:
        uids: list[int] = []
        for reply in (*self._of_kind("SEARCH"), *self._of_kind("SORT")):
            uids += map(int, filter(bytes.isdigit, reply[0].partition(b"(")[0].split()))
        for values in self.data("ESEARCH"):
            names = [value.upper() if isinstance(value, str) else "" for value in values]
            if "ALL" in names:
                (written,) = values[names.index("ALL") + 1 :][:1]
                uids += parse_uids(str(written))
        return uids

    def fetched(self) -> dict[int, Items]:
        """What was said of each UID. It may include messages that nobody asked about, with their flags only."""
        messages: dict[int, Items] = {}
        for values in self.data("FETCH"):
            items = items_of(values)
            if (uid := number(items.get("UID"))) is not None:
                messages.setdefault(uid, {}).update(items)
        return messages

    def _of_kind(self, kind: str) -> Iterator[Pieces]:
        wanted = kind.encode()
        return (reply for reply in self.untagged if (match := _KIND.match(reply[0])) and match[1].upper() == wanted)


def items_of(values: list[Any]) -> Items:
    """The named values of a parsed FETCH or STATUS reply."""
    pairs = values[2] if len(values) > 2 and isinstance(values[2], list) else []
    return {
        name.upper() if "[" not in name else _section_name(name.upper()): value
        for name, value in zip(pairs[::2], pairs[1::2], strict=False)
        if isinstance(name, str)
    }


def _section_name(name: str) -> str:
    return f"{match[0]}]" if (match := _SECTION.match(name)) else name


def flags_of(items: Items) -> list[str]:
    """A message's lasting flags."""
    flags = items.get("FLAGS")
    return (
        [flag for flag in flags if isinstance(flag, str) and flag.lower() != "\\recent"]
        if isinstance(flags, list)
        else []
    )


def has_flag(flags: list[str], name: str) -> bool:
    return name.lower() in map(str.lower, flags)


def is_live(items: Items | None) -> bool:
    """Whether a message whose FLAGS were asked for still counts: some servers can only flag a single one \\Deleted."""
    return items is not None and not has_flag(flags_of(items), "\\Deleted")


def number(value: object) -> int | None:
    return int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 21 else None
