"""A PDF page's text in reading order.

PDFium gives lines in the order drawn, which is right for prose in columns. But an invoice's table is often drawn
column by column, which parts "Total" from its amount. So lines that stand level with a figure are joined into a row.
"""

import ctypes
import re
from typing import NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

# PDFium marks a hyphen at a line's end with one of these, and joins the lines.
_HYPHEN = re.compile("[\x02\ufffe]")
_LINE = re.compile(r"\S[^\r\n]*")
# A number, with room for a currency or a unit on either side.
_FIGURE = re.compile(r"\D{0,5}\d[\d\s.,'’/:-]*\D{0,5}")
_FIGURE_CHARS = 40
_LEVEL_POINTS = 2


class _Line(NamedTuple):
    text: str
    x: float
    y: float
    upright: bool


def page_text(page: pdfium.PdfPage, hidden: list[str]) -> str:
    """Lines that lie off the page are added to `hidden`."""
    characters = page.get_textpage()
    left, bottom, right, top = page.get_bbox()
    text = characters.get_text_range(errors="replace")
    lines = []
    at = units = 0  # PDFium counts in UTF-16 units
    for match in _LINE.finditer(text):
        units += _units(text[at : match.start()])
        at, words = match.start(), match[0].rstrip()
        first, last = (raw.FPDFText_GetCharIndexFromTextIndex(characters, units + n) for n in (0, _units(words) - 1))
        (x, y), (end_x, end_y) = _origin(characters, first), _origin(characters, last)
        words = _HYPHEN.sub("-", words)
        if max(x, end_x) < left - 10 or min(x, end_x) > right or max(y, end_y) < bottom - 10 or min(y, end_y) > top:
            hidden.append(words)
        else:
            lines.append(_Line(words, x, y, abs(raw.FPDFText_GetCharAngle(characters, first)) < 0.01))
    return "\n".join(_join_rows(lines))


def _units(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def _origin(characters: pdfium.PdfTextPage, index: int) -> tuple[float, float]:
    """Not a number where PDFium cannot tell, so that the line is neither moved nor hidden."""
    x, y = ctypes.c_double(float("nan")), ctypes.c_double(float("nan"))
    raw.FPDFText_GetCharOrigin(characters, index, x, y)
    return x.value, y.value


def _join_rows(lines: list[_Line]) -> list[str]:
    levels: list[list[int]] = []
    for index in sorted((n for n, line in enumerate(lines) if line.upright), key=lambda n: lines[n].y):
        if not levels or lines[index].y - lines[levels[-1][0]].y > _LEVEL_POINTS:
            levels.append([])
        levels[-1].append(index)
    texts = {index: line.text for index, line in enumerate(lines)}
    for level in levels:
        if any(len(texts[index]) <= _FIGURE_CHARS and _FIGURE.fullmatch(texts[index]) for index in level):
            level.sort(key=lambda n: lines[n].x)
            texts[level[0]] = " ".join([texts[level[0]], *(texts.pop(index) for index in level[1:])])
    return list(texts.values())
