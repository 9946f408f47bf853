"""The one renderer: a result's data as compact text, in which no value can pass for a label, a row or an entry."""

import json
from collections.abc import Iterator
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
        nested = any(any(map(_needs_lines, entry.values())) for entry in entries)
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
    for row in rows:
        extras = ((key, value) for key, value in row.items() if key not in columns)
        rest = [key if v is True else f"{key}: {_inline(v)}" for key, v in extras if v is not False and v != []]
        yield " | ".join([*(_inline(row[key]) for key in columns), *rest])


def _inline(value: Any, unsafe: str = "|") -> str:
    if isinstance(value, str):
        plain = value and value[0] != '"' and "\n" not in value and not any(map(value.__contains__, unsafe))
        return value if plain else _quoted(value)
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
