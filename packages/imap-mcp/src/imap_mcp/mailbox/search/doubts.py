"""Making up for a server that refuses a search for words, ignores it, or looks only at undecoded bytes."""

import secrets

from ..._shared.imap.connection import together
from ..._shared.imap.wire import wire
from ..._shared.limits import SCANNED_BODIES
from ..memory import Memory
from .commands import search, searches_unicode
from .matches import Matches


async def settle_doubts(searches: list[Matches], memory: Memory) -> None:
    """Leave to be matched here what these started searches, all for one query, cannot be trusted with."""
    if not searches:
        return
    query, connection = searches[0].query, searches[0].view.connection
    asked = [each for each in searches if not each.ascii_only]
    with_hits = [each for each in asked if each.undated]
    if with_hits and query.text_words and await _ignores_text(with_hits[0], memory):
        for each in searches:
            each.words_to_read = query.text_words
        return
    if query.is_ascii or searches_unicode(connection):
        return
    # A hit shows that the server finds such words, if maybe not in every encoding: then only little mail is read.
    if not with_hits or sum(each.view.exists for each in asked) <= SCANNED_BODIES:
        await together(each.widen() for each in asked if each.view.exists)


async def _ignores_text(matches: Matches, memory: Memory) -> bool:
    """Whether the server also finds a word that no message holds. It is asked once for each kind of word."""
    is_ascii = matches.query.is_ascii
    if is_ascii not in memory.ignores_text:
        nonsense = f"q{secrets.token_hex(8)}{'' if is_ascii else 'ü会'}"
        hits = await search(matches.view, wire("UID {} TEXT {}", matches.undated[-1], nonsense))
        memory.ignores_text[is_ascii] = bool(hits)
    return memory.ignores_text[is_ascii]
