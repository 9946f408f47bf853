"""Rows as text. Every CSV file and sheet is shown the same way, with commas, however it was saved."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from types import SimpleNamespace

from .document import Document, from_lines

# Where two fit equally, the one that is rarer inside values wins: "1,5;2,5" has two columns.
_SEPARATORS = "\t;,|"
# Excel's way of naming the separator.
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_SAMPLE_CHARS = 50_000
_SAMPLE_ROWS = 200
# StringIO would give the same lines, and hold four bytes for each character.
_LINE = re.compile(r".*+\n|.++")


def row_lines(rows: Iterable[Iterable[str]]) -> Iterator[str]:
    """One line a row, without the empty rows and trailing cells that spreadsheets pad with."""
    as_line = csv.writer(SimpleNamespace(write=str)).writerow  # It returns what `write` does.
    for row in rows:
        if any(cells := list(map(str.strip, row))):
            yield as_line(cells).rstrip(",\r\n")


def read_csv(text: str) -> Document:
    """Separated values whose line ends are already `\\n`."""
    if named := SEPARATOR_LINE.match(text):
        text, separator = text[named.end() :], named[1]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text[:_SAMPLE_CHARS], candidate))
    try:
        return from_lines("text/csv", row_lines(_rows(text, separator, strict=True)))
    except (csv.Error, ValueError):
        # With a stray quote, where a cell ends is a guess. As written, the text is at least right.
        return from_lines("text/csv", [text])


def _fit(sample: str, separator: str) -> int:
    """How many rows agree on a number of columns. Unlike csv.Sniffer, this is not misled by a title or a footer."""
    rows = itertools.islice(_rows(sample, separator, strict=False), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _rows(text: str, separator: str, *, strict: bool) -> Iterator[list[str]]:
    lines = (line[0] for line in _LINE.finditer(text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)
