"""Telling whether two things are the same without keeping them."""

import hashlib


def digest(*facts: object) -> str:
    """SHA-256, in hex, of plain values: text, numbers, and lists, tuples and dicts of those. Order counts."""
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
