"""The one renderer: a result's data as compact text, in which no value can pass for a label, a row or an entry."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

Fields = dict[str, Any]

_quoted = json.JSONEncoder(ensure_ascii=False).encode


def render(fields: Fields, token: str) -> str:
    """One-line values first, then lists, then long texts, each under a heading that carries `token`."""
    return "\n".join(_lines(fields, token, "\n"))


def _lines(fields: Fields, token: str, between: str) -> Iterator[str]:
    texts, lists, short, unsafe = {}, {}, [], between.strip()
    for name, value in fields.items():
        if not _needs_lines(value):
            short.append(f"{name}: {_inline(value, unsafe)}")
        elif isinstance(value, str):
            texts[name] = value
        else:
            lists[name] = value
    if short:
        yield between.join(short)
    for name, entries in lists.items():
        nested = any(map(_needs_lines, chain.from_iterable(map(dict.values, entries))))
        yield from _entries(name, entries, token) if nested else _table(name, entries)
    for name, text in texts.items():
        yield f"{name} [{token}]:\n{text.rstrip()}"


def _entries(name: str, entries: list[Fields], token: str) -> Iterator[str]:
    for number, entry in enumerate(entries, 1):
        yield f"-- {name} {number} [{token}]"
        yield from _lines({key: value for key, value in entry.items() if value != []}, token, " | ")


def _table(name: str, rows: list[Fields]) -> Iterator[str]:
    """What every row has is a column. The rest follows by name, where it is true or not empty."""
    marks = {key for row in rows for key, value in row.items() if isinstance(value, list)}
    switches = [key for key, value in rows[0].items() if isinstance(value, bool)]
    # A lone yes or no is the point of its row, so it is spelt out; several are marks, named only where they hold.
    marks.update(switches if len(switches) > 1 else ())
    columns = [key for key in rows[0] if key not in marks and all(key in row for row in rows)]
    yield f"{name} ({' | '.join(columns)}{'; marks only where they apply' if marks else ''}):"
    in_columns = set(columns)
    for row in rows:
        cells = [_inline(row[key]) for key in columns]
        for key, value in row.items():
            if key not in in_columns and value is not False and value != []:
                cells.append(key if value is True else f"{key}: {_inline(value)}")
        yield " | ".join(cells)


def _inline(value: Any, unsafe: str = "|") -> str:
    if isinstance(value, str):
        for mark in unsafe:
            if mark in value:
                return _quoted(value)
        return value if value and value[0] != '"' and "\n" not in value else _quoted(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list):
        return "[" + ", ".join(_inline(item, "|,]") for item in value) + "]"
    if isinstance(value, dict):
        return "{" + "; ".join(f"{name}: {_inline(item, '|;}')}" for name, item in value.items()) + "}"
    return str(value)


def _needs_lines(value: Any) -> bool:
    """Whether it is a long text or a list of entries."""
    if isinstance(value, str):
        return value.count("\n") > 1
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
