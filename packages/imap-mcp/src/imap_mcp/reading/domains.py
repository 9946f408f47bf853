"""Whether two domains have one owner, and whether one is made to be mistaken for another."""

import unicodedata
from functools import cache, lru_cache
from typing import Any

# Names that are imitated for everybody, whatever their own domain.
_WELL_KNOWN = (
    *("adobe", "amazon", "apple", "binance", "coinbase", "docusign", "dropbox", "facebook", "fedex", "github", "gmail"),
    *("google", "icloud", "instagram", "linkedin", "microsoft", "netflix", "outlook", "paypal", "whatsapp", "yahoo"),
)
# Scripts that one language writes together (Unicode UTS 39, "highly restrictive").
_WRITTEN_TOGETHER = (
    {"LATIN", "HAN", "HIRAGANA", "KATAKANA"},
    {"LATIN", "HAN", "BOPOMOFO"},
    {"LATIN", "HAN", "HANGUL"},
)
_ASCII_TWINS = str.maketrans("01i35", "olles")
# Unicode lists these as like capitals or as other letters; in lower-case domains they pass for the ones here.
_MORE_TWINS = dict(zip("кмтнвпκτηı", "kmthbnktni", strict=True))


def readable(domain: str) -> str:
    """In lower case and with punycode decoded, as a mail program shows it."""
    name = unicodedata.normalize("NFC", domain[-255:]).lower().strip(". ")
    return ".".join(map(_label, name.split("."))) if "xn--" in name else name


def owner(domain: str) -> str:
    """The part that is registered: example.co.uk of mail.example.co.uk."""
    return domain if domain.count(".") < 2 else _suffixes().privatesuffix(domain) or domain


def same_owner(one: str, other: str) -> bool:
    return one == other or owner(one) == owner(other)


def is_disguised(domain: str) -> bool:
    """Whether a label mixes scripts, or spells a Latin word in another script under a Latin ending."""
    if domain.isascii():
        return False
    from confusable_homoglyphs import categories  # type: ignore[import-untyped]

    labels = domain.split(".")
    for label in labels:
        if any(unicodedata.category(char) == "Cf" and char not in "\u200c\u200d" for char in label):
            return True
        scripts = {categories.alias(char) for char in label} - {"COMMON", "INHERITED"}
        if len(scripts) > 1 and not any(scripts <= allowed for allowed in _WRITTEN_TOGETHER):
            return True
        if scripts & {"CYRILLIC", "GREEK"} and labels[-1] in ("com", "net", "org") and _skeleton(label).isascii():
            return True
    return False


@lru_cache(maxsize=256)
def imitates(domain: str, own_domains: tuple[str, ...]) -> bool:
    """Whether `domain` looks like one of ours, or like a well-known one, and is not."""
    registered = owner(domain)
    ours = {owner(each) for each in own_domains}
    if registered in ours:
        return False
    name = registered.partition(".")[0]
    if name in _WELL_KNOWN:
        return False
    if any(_skeleton(name) == _skeleton(known) for known in _WELL_KNOWN):
        return True
    subdomains = f".{domain}"[: -len(registered)]
    if any(f".{each}." in subdomains for each in (*ours, *(f"{known}.com" for known in _WELL_KNOWN))):
        return True
    return any(_near(name, each.partition(".")[0]) for each in ours)


def _near(name: str, own: str) -> bool:
    # The same name under another ending is mostly the same company, and short names are one letter from many others.
    if name == own:
        return False
    return _skeleton(name) == _skeleton(own) or (len(own) >= 7 and _one_slip_apart(name, own))


def _one_slip_apart(one: str, other: str) -> bool:
    at = next(
        (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )
    a, b = one[at:], other[at:]
    # Another first letter makes another word (hotmail, notmail).
    return at > 0 and (a[1:] in (b[1:], b) or a == b[1:] or (a[:2] == b[:2][::-1] and a[2:] == b[2:]))


@lru_cache(maxsize=256)
def _skeleton(name: str) -> str:
    """The same for names that look the same."""
    letters = (char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    latin = "".join(char if char.isascii() else _latin_twin(char) for char in letters).lower()
    return latin.translate(_ASCII_TWINS).replace("rn", "m").replace("vv", "w")


def _latin_twin(char: str) -> str:
    from confusable_homoglyphs.confusables import confusables_data  # type: ignore[import-untyped]

    twins = (twin["c"] for twin in confusables_data.get(char, ()))
    return _MORE_TWINS.get(char) or next((twin for twin in twins if twin.isascii()), char)


def _label(label: str) -> str:
    try:
        return label[4:].encode().decode("punycode").encode().decode() if label.startswith("xn--") else label
    except UnicodeError:
        return label


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_encoded_idn=False)  # Ours are decoded, and encoding the list is most of its load.
