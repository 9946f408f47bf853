"""Whether the text part and the HTML part of a message say noticeably different things.

Ordinary pairs differ in layout, link targets, pictures and a footer. So order is ignored and a share of stray words is
allowed, while one figure, account or address that stands in the place of another is enough.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from html import unescape
from itertools import compress, groupby, pairwise
from typing import NamedTuple

from ..scripts import UNSPACED
from .links import URL, hosts_in, same_site

_TOKEN = re.compile(
    r"(?<![\w.+-])[^\W_][\w.+-]{0,63}+@[\w-]++(?>\.[^\W_][\w-]*+)++"
    rf"|\d++(?>[.,'’]\d++)*+|[$€£¥₹]|[{UNSPACED}]|[^\W\d_{UNSPACED}]++"
)
# What only one form can show: pictures, link targets, list numbers, code fences' languages and stray tags.
# Each branch opens with a plain character, so that the search can skip to those.
_FORM = re.compile(
    r"\(image: [^()\n]{0,300}\)|\[(?:image|cid):[^\[\]\n]{0,300}\]|!\[[^\[\]\n]{0,300}\]|\(goes to [^()\s]++\)"
    r"|\((?<=\]\()[^()\s]++(?: \"[^\"\n]*+\")?\)|<(?:mailto|tel):[^<>\s]++>|mailto:"
    r"|\n[ \t>*-]*+\d{1,3}[.)](?=\s)|\n[ \t>]*+(?:```|~~~)[\w+-]*+|\[\d{1,3}\]|</?[a-z]++(?: [^<>]{0,500})?/?>"
)
_ENDLESS_ENTITY = re.compile(r"&#\d{10,}")
_INVISIBLE = re.compile(r"[\u00ad\u034f\u200b-\u200f\u2060\ufeff]")
_STUB = re.compile(
    r"(?:view|read|see|open|display|support|enable|format|client|version|ansicht|anzeig|öffne|affich|voir|\bver\b)"
    r"[^.]{0,80}?(?:\bhtml\b|browser|navigateur|navegador|online)"
    r"|\bhtml\b[^.]{0,40}?(?:mail|message|version|format|client|nachricht)|web version",
    re.I,
)
_FOOTER = re.compile(
    r"unsubscr|subscri|privacy|rights reserved|copyright|browser|preferences|confidential|sent (?:from|to|by|with)"
    r"|receiv\w+ this|follow us|mailing list|virus|abmeld|abbestell|impressum|datenschutz|désabonn|désinscri"
)
_ACCOUNTS = frozenset(["iban", "account", "acct", "routing", "konto", "kontonummer", "compte", "cuenta", "conto"])
_SIGNS = {"usd": "$", "dollars": "$", "eur": "€", "euro": "€", "euros": "€", "gbp": "£", "円": "¥", "元": "¥"}
_CURRENCIES = frozenset([*_SIGNS.values(), "₹", "chf"])
_NEGATIONS = frozenset(["not", "no", "never", "cannot", "nicht", "kein", "keine", "pas", "non", "não", "не", "不"])
_STUB_WORDS = 100
_LETTER_WORDS = 400
_SENTENCE_WORDS = 6


class _Side(NamedTuple):
    words: list[str]
    capitalised: set[str]
    counts: Counter[str]
    #: The figures, addresses and currencies, by their place among the words.
    facts: dict[int, str]


def diverges(plain: str, html_text: str) -> bool:
    """`html_text` is the HTML part as `to_markdown` gave it. A text part that only points to the HTML is no rival."""
    text, html = _read(plain), _read(html_text)
    if not text.words or text.words == html.words:
        return _links_differ(plain, html_text)
    if _is_stub(plain, text, html):
        return False
    return (
        _links_differ(plain, html_text)
        or _figure_replaced(text, html)
        or _words_replaced(text, html)
        or _adds_payment(text, html)
        or _adds_payment(html, text)
        or _says_more(text, html)
        or _says_more(html, text)
        or _adds_sentence(html, text)
        or _adds_sentence(text, html)
    )


def _read(text: str) -> _Side:
    text = unescape(_ENDLESS_ENTITY.sub("", text))
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    tokens = _tokens(URL.sub(" ", _FORM.sub(" ", f"\n{text}")))
    spelling = {token: _spelling(token) for token in set(tokens)}
    words = [*map(spelling.__getitem__, tokens)]
    facts = {*filter(_is_fact, spelling.values())}
    capitalised = {token.casefold() for token in spelling if token[0].isupper()}
    return _Side(words, capitalised, Counter(words), dict(compress(enumerate(words), map(facts.__contains__, words))))


def _tokens(text: str) -> list[str]:
    tokens = []
    for piece in text.split():
        if piece.isascii() and piece.isalpha():  # Most are, and the pattern is slow to say so.
            tokens.append(piece)
        else:
            tokens += _TOKEN.findall(piece)
    return tokens


def _spelling(token: str) -> str:
    word = _figure(token) if token[0].isdigit() and "@" not in token else token.casefold()
    return _SIGNS.get(word, word)


def _figure(token: str) -> str:
    """One spelling for 1,200.00, 1.200,00 and 1200."""
    whole, cents = (found[1], found[2]) if (found := re.fullmatch(r"(.+)[.,](\d\d?)", token)) else (token, "")
    return re.sub(r"[.,'’](?=\d{3}(?!\d))", "", whole) + (f".{cents}" if cents.strip("0") else "")


def _is_fact(word: str) -> bool:
    return word[:1].isdigit() or "@" in word or word in _CURRENCIES


def _is_stub(plain: str, text: _Side, html: _Side) -> bool:
    if len(text.words) > _STUB_WORDS or not _STUB.search(URL.sub("", plain)[:5000]):
        return False
    if len(html.words) <= len(text.words) or _adds_payment(text, html):
        return False
    return len(text.words) <= 12 or _says_more(text, html) or len(html.words) > 4 * len(text.words)


def _links_differ(plain: str, html_text: str) -> bool:
    """Each side links to a site that the other does not name. A target cut for being a tracker tells nothing."""
    whole = re.sub(r"\]\((?:[^()\s]*…|[^()\s]{120,}+)\)", "", html_text)
    ours, theirs = ({*hosts_in(text)[:200]} for text in (plain, whole))
    only_ours, only_theirs = _unnamed(ours, theirs, html_text), _unnamed(theirs, ours, plain)
    return bool(only_ours and only_theirs) and len(ours) <= 5


def _unnamed(hosts: set[str], others: set[str], other_text: str) -> list[str]:
    """The hosts that the other side neither links to nor spells out, a mail address's domain aside."""
    unspelt = (host for host in hosts if other_text.count(host) == other_text.count(f"@{host}"))
    return [host for host in unspelt if not any(same_site(host, other) for other in others)]


def _facts_by_place(side: _Side) -> dict[tuple[str, str, str], set[str]]:
    """Each run of figures and addresses, under the two words before it and the word after."""
    places = defaultdict(set)
    words = [*side.words, "", ""]  # Also read from the back, for what stands before the first word.
    starts = (index for index in side.facts if index - 1 not in side.facts)
    ends = (index + 1 for index in side.facts if index + 1 not in side.facts)
    for start, end in zip(starts, ends, strict=True):
        # Sorted, because a currency sign may stand on either side of its amount.
        run = sorted(words[start:end], key=_CURRENCIES.__contains__)
        places[words[start - 2], words[start - 1], words[end]].add("".join(run))
    return places


def _figure_replaced(one: _Side, other: _Side) -> bool:
    ours, theirs = _facts_by_place(one), _facts_by_place(other)
    for place in ours.keys() & theirs.keys():
        lost, gained = ours[place] - theirs[place], theirs[place] - ours[place]
        if lost and gained:
            return True
    # Reworded, so that no place is the same: each side still has a figure or an address of its own.
    return min(len(one.words), len(other.words)) < 150 and _has_own_fact(one, other) and _has_own_fact(other, one)


def _has_own_fact(side: _Side, other: _Side) -> bool:
    joined = "".join(other.facts.values())
    own = [word for word in dict.fromkeys(side.facts.values()) if word not in other.counts and word not in _CURRENCIES]
    return any(len(word) < 4 or word not in joined for word in own[:200])


def _strays(side: _Side, other: _Side) -> Iterator[tuple[tuple[str, str], list[str]]]:
    """Each run of words that the other side lacks, under its two neighbours."""
    before = ""
    run: list[str] = []
    for word in [*side.words, ""]:
        if word and word not in other.counts:
            run.append(word)
            continue
        if run:
            yield (before, word), run
        before, run = word, []


def _words_replaced(one: _Side, other: _Side) -> bool:
    """A name, street or part of an account stands where the other side has another, or one side says "not"."""
    ours, theirs = dict(_strays(one, other)), dict(_strays(other, one))
    for place in ours.keys() & theirs.keys():
        lost, gained = ours[place], theirs[place]
        if max(len(lost), len(gained)) > 4 or "".join(lost) == "".join(gained):
            continue
        named = one.capitalised.issuperset(lost[:1]) and other.capitalised.issuperset(gained[:1])
        if any(map(_is_fact, [*place, *lost, *gained])) or (named and all(place) and len(one.words) <= _LETTER_WORDS):
            return True
    return _negates(one, other) or _negates(other, one)


def _negates(side: _Side, other: _Side) -> bool:
    if not (added := {word for word in _NEGATIONS if side.counts[word] > other.counts[word]}):
        return False
    pairs, own = set(pairwise(other.words)), set(pairwise(side.words))
    triples = zip(side.words, side.words[1:], side.words[2:], strict=False)
    return any(
        word in added and (before, after) in pairs and (before, after) not in own for before, word, after in triples
    )


def _adds_payment(side: _Side, other: _Side) -> bool:
    """An amount of money or an account that the other side does not have at all."""
    words = ["", "", *side.words, ""]
    digits = "".join(other.facts.values())
    own = [index + 2 for index, word in side.facts.items() if word[0].isdigit() and word not in other.counts]
    return any(
        not _CURRENCIES.isdisjoint(words[index - 1 : index + 2])
        or (not _ACCOUNTS.isdisjoint(words[index - 2 : index]) and words[index] not in digits)
        for index in own[:1000]
    )


def _adds_sentence(side: _Side, other: _Side) -> bool:
    """In a mail of a letter's length, a passage of which the other side has no trace, and that is no footer."""
    if len(side.words) > _LETTER_WORDS or side.counts.keys() <= other.counts.keys():
        return False
    pairs = set(pairwise(other.words))
    for shared, group in groupby(pairwise(side.words), pairs.__contains__):
        passage = [word for _, word in group]
        own = [word for word in passage if word not in other.counts and not word[0].isdigit()]
        # Menus and address blocks are names and labels; a sentence has small words.
        sentence = len(passage) >= _SENTENCE_WORDS and len(set(own) - side.capitalised) >= 4
        if not shared and sentence and 2 * len(own) > len(passage) and not _FOOTER.search(" ".join(passage)):
            return True
    return False


def _says_more(side: _Side, other: _Side) -> bool:
    own = sum(side.counts[word] for word in side.counts.keys() - other.counts.keys())
    total = len(side.words)
    return own > 0.35 * total + 1 or (own == total and total > 0)
