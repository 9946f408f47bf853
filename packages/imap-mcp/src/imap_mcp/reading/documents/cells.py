"""A spreadsheet's value as a person reads it.

Dates are ISO 8601 and numbers have a point and no grouping: how those look depends on the reader's country, not on
the file. What the file does say is kept: decimals, percent, currency and units, leading zeros.
"""

import re
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import NamedTuple

# One token of a number format (ECMA-376 part 1, 18.8.31): quoted text, an escape, padding, a bracket or one character.
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|.')
# Every digit of the largest float, and the decimals of any format.
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)


class _Style(NamedTuple):
    before: str
    after: str
    #: 100 for a percentage.
    factor: int
    #: The last decimal place, such as 0.01.
    step: Decimal
    #: How many digits are always shown before the point, and after it.
    whole_digits: int
    decimals: int


def shown(value: object, number_format: str = "") -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, (int, float)):
        return _number(value, number_format)
    if isinstance(value, datetime | time):
        return _moment(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value < timedelta() else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(getattr(value, "value", value))  # a date, or an error such as #DIV/0!


def _moment(value: datetime | time) -> str:
    # A time is stored as a fraction of a day, so 9:30 may come back as 9:29:59.999.
    moment = value if isinstance(value, datetime) else datetime.combine(datetime.min, value)  # noqa: DTZ901
    moment += timedelta(milliseconds=500)
    text = moment.isoformat(" ", "seconds" if moment.second else "minutes")
    return text if isinstance(value, datetime) else text[11:]


def _number(value: float, number_format: str) -> str:
    # Spreadsheets show 15 digits, which hides that 0.1 + 0.2 is not 0.3. Long whole numbers are ids: they stay whole.
    plain = str(int(value)) if abs(value) < 2**53 and value == int(value) else f"{value:.15g}"
    style = _style(number_format) if number_format else None
    if style is None:
        return plain
    number = _EXACT.quantize(Decimal(plain) * style.factor, style.step)
    left, _, right = f"{number.copy_abs():f}".partition(".")
    right = right.rstrip("0").ljust(style.decimals, "0")
    digits = left.zfill(style.whole_digits) + (f".{right}" if right else "")
    return ("-" if number < 0 else "") + f"{style.before}{digits}{style.after}".strip()


@lru_cache(maxsize=1000)
def _style(number_format: str) -> _Style | None:
    """The format of positive numbers. None where it is one that could mislead if half applied, such as thousands."""
    tokens = _TOKEN.findall(number_format[:255])
    tokens = tokens[: tokens.index(";")] if ";" in tokens else tokens
    places = [at for at, token in enumerate(tokens) if token in ("0", "#", "?", ".")]
    if not places or any(token.startswith(("[<", "[>", "[=")) for token in tokens):
        return None
    before, digits, after = tokens[: places[0]], "".join(tokens[places[0] : places[-1] + 1]), tokens[places[-1] + 1 :]
    digits = digits.replace("\\ ", "").replace("\\,", "").replace(" ", "")  # other ways to group thousands
    if not re.fullmatch(r"[0#?,]*(\.[0#?]*)?", digits) or "," in after:
        return None
    whole, _, fraction = digits.partition(".")
    return _Style(
        before="".join(map(_literal, before)),
        after="".join(map(_literal, after)),
        factor=100 if "%" in tokens else 1,
        step=Decimal(1).scaleb(-len(fraction)),
        whole_digits=whole.count("0"),
        decimals=fraction.count("0"),
    )


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and its country: [$€-407]
        return token[2:-1].partition("-")[0]
    return "" if token[0] in "[_*" else token.strip('"').removeprefix("\\")
