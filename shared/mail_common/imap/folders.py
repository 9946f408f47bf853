"""The account's folders, their roles, and finding one by what a person would type. No I/O."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from ..errors import MailError
from .folder_names import comparable, decode_name
from .replies import Replies, items_of, number

ROLES = ("Inbox", "Drafts", "Sent", "Trash", "Junk", "Archive")

# For servers that flag no roles. The most usual name comes first.
_USUAL_NAMES = {
    "Drafts": "drafts|draft|entwürfe|entwurf|brouillons|borradores|rascunhos|bozze|concepten|utkast|kladder"
    "|luonnokset|kopie robocze|koncepty|taslaklar|черновики|草稿箱|草稿|下書き|임시보관함",
    "Sent": "sent|sent items|sent messages|sent mail|gesendet|gesendete elemente|gesendete objekte|envoyés"
    "|éléments envoyés|messages envoyés|enviados|elementos enviados|itens enviados|enviadas|posta inviata|inviata"
    "|inviati|verzonden|verzonden items|skickat|sendt|lähetetyt|wysłane|odeslané|gönderilenler|отправленные|已发送"
    "|已发送邮件|寄件備份|送信済み|送信済みアイテム|보낸편지함",
    "Trash": "trash|deleted items|deleted messages|deleted|bin|papierkorb|gelöscht|gelöschte elemente"
    "|gelöschte objekte|corbeille|éléments supprimés|papelera|elementos eliminados|lixeira|itens excluídos|cestino"
    "|prullenbak|verwijderde items|papperskorg|papirkurv|roskakori|kosz|koš|çöp kutusu|корзина|удаленные|удалённые"
    "|已删除|已删除邮件|ゴミ箱|ごみ箱|削除済みアイテム|휴지통",
    "Junk": "junk|spam|junk e-mail|junk email|junk mail|bulk mail|spamverdacht|junk-e-mail|courrier indésirable"
    "|indésirables|correo no deseado|lixo eletrônico|posta indesiderata|ongewenste e-mail|skräppost|спам|垃圾邮件"
    "|垃圾箱|迷惑メール|스팸편지함",
    "Archive": "archive|archives|archiv|archivo|arquivo|archivio|archief|arkiv|archiwum|архив|归档|アーカイブ",
}


@dataclass(frozen=True)
class Folder:
    #: As the server writes it. Two folders are the same if this is.
    wire_name: str
    name: str = field(compare=False)
    delimiter: str = field(default="", compare=False)
    #: In lower case: `\noselect`, `\all`, `\haschildren`.
    attributes: frozenset[str] = field(default=frozenset(), compare=False)
    role: str | None = field(default=None, compare=False)

    @property
    def selectable(self) -> bool:
        return not self.attributes & {"\\noselect", "\\nonexistent"}

    def contains(self, other: "Folder") -> bool:
        """Whether `other` is one of its subfolders, at any depth."""
        return bool(self.delimiter) and other.wire_name.startswith(self.wire_name + self.delimiter)


class Folders:
    def __init__(self, folders: Iterable[Folder]) -> None:
        self._folders = list(folders)
        self._by_name = {folder.name: folder for folder in self._folders}

    @classmethod
    def from_replies(cls, replies: Replies, *, labels: bool) -> "Folders":
        """`labels` is for Gmail, where mail is archived by leaving it in All Mail alone."""
        listed = {folder.wire_name: folder for values in replies.data("LIST") if (folder := _folder(values))}
        listed.setdefault("INBOX", Folder("INBOX", "INBOX", next(iter(listed.values())).delimiter if listed else ""))
        for role in ROLES:
            free = [folder for folder in listed.values() if folder.selectable and not folder.role]
            if holder := role_holder(role, free, labels):
                listed[holder.wire_name] = replace(holder, role=role)
        return cls(listed.values())

    def __iter__(self) -> Iterator[Folder]:
        return iter(self._folders)

    def with_role(self, role: str) -> Folder | None:
        return next((folder for folder in self._folders if folder.role == role), None)

    def find(self, typed: str) -> Folder | None:
        """The folder of this very name, else of this role, else the only one whose name reads the same."""
        exact = self._by_name.get(typed)
        if exact and exact.selectable:
            return exact
        wanted = comparable(typed)
        if by_role := self.with_role(wanted.capitalize()):
            return by_role
        for spell in (str, str.casefold):
            alike = [each for each in self._folders if spell(wanted) in map(spell, _spellings(each))]
            if len(alike) == 1:
                return alike[0]
        return exact

    def not_found(self, typed: str) -> MailError:
        names = [folder.name for folder in self._folders if folder.selectable]
        details = {"asked for": typed, "nearest": ", ".join(get_close_matches(typed[:200], names, n=3, cutoff=0.5))}
        step = "Call list_mailboxes for the names."
        return MailError("mailbox_not_found", "The account has no such folder.", step, details=details)


def listed_name(value: Any) -> str:
    """The wire name in a LIST or STATUS reply."""
    name = value.decode(errors="replace") if isinstance(value, bytes) else "NIL" if value is None else str(value)
    return "INBOX" if name.upper() == "INBOX" else name


def statuses(replies: Replies) -> dict[str, dict[str, int | None]]:
    """What STATUS said of each folder, by its wire name."""
    figures: dict[str, dict[str, int | None]] = {}
    for values in replies.data("STATUS"):
        for name, value in items_of(values).items():
            figures.setdefault(listed_name(values[1]), {})[name] = number(value)
    return figures


def _folder(values: list[Any]) -> Folder | None:
    if len(values) < 4 or not isinstance(values[1], list):
        return None
    wire_name = listed_name(values[3])
    delimiter = values[2].decode("latin-1") if isinstance(values[2], bytes) else ""
    return Folder(wire_name, decode_name(wire_name), delimiter, frozenset(str(each).lower() for each in values[1]))


def role_holder(role: str, folders: list[Folder], labels: bool = False) -> Folder | None:
    """The one of these that has the best claim to a role, by its attributes or else its name."""
    if role == "Inbox":
        return next((folder for folder in folders if folder.wire_name == "INBOX"), None)
    attribute = "\\all" if labels and role == "Archive" else f"\\{role.lower()}"
    flagged = [folder for folder in folders if attribute in folder.attributes]
    by_name = {_own_name(folder).casefold(): folder for folder in reversed(flagged or folders)}
    usual = next((by_name[name] for name in _USUAL_NAMES[role].split("|") if name in by_name), None)
    return usual or next(iter(flagged), None)


def _own_name(folder: Folder) -> str:
    """Without the `INBOX.` under which some servers keep every folder."""
    return comparable(folder.name.removeprefix(f"INBOX{folder.delimiter}") if folder.delimiter else folder.name)


def _spellings(folder: Folder) -> set[str]:
    names = {comparable(folder.name), _own_name(folder)}
    return names | {name.replace(folder.delimiter or "/", "/") for name in names}
