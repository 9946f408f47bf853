"""CSS syntax: declarations, the rules of a style sheet, lengths and colours. It knows nothing of a document."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import tinycss2
from tinycss2 import color4

# The widths, in pixels, on which mail is taken to be read.
DESKTOP, PHONE = 1024, 375
SCREENS = (DESKTOP, PHONE)

Colour = tuple[float, float, float, float]


class Declaration(NamedTuple):
    name: str
    value: str
    important: bool = False


@dataclass
class Rule:
    selectors: list[Any]
    content: list[Any]
    screens: tuple[int, ...]

    @cached_property
    def declarations(self) -> tuple[Declaration, ...]:
        """Read on need: most rules of a template match nothing in a given message."""
        return _declarations(self.content)


_NUMBER = r"[+-]?(?:\d{1,20}(?:\.\d{1,20})?|\.\d{1,20})(?:e[+-]?\d{1,2})?"
_LENGTH = re.compile(rf"({_NUMBER})([a-z]*|%)")
_HEX = re.compile(r"#[0-9a-f]{6}")
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "q": 0.95, "rem": 16}
_PIXELS |= {"vw": 10, "vh": 8, "vmin": 8, "vmax": 10}
_EMS = {"em": 1, "ex": 0.5, "ch": 0.5, "lh": 1.2}
# Styles with no escape, comment or nesting, which a split reads as the tokenizer would, twenty times faster.
_PLAIN = re.compile(r"""(?>[\w\s:;,.#%+-]++|!important|"[\w ,.-]*+"|'[\w ,.-]*+'|\([\w ,.%-]*+\))*+""", re.A)
_WIDTH = re.compile(r"\(\s*(min-|max-)?(?:device-)?width\s*(:|[<>]=?)\s*([^\s)]+)\s*\)")
_TRUE_OF_A_SCREEN = re.compile(
    r"all|screen|\(\s*(?:prefers-color-scheme\s*:\s*light|color|orientation.*|.*min-.*)\s*\)"
)


def declarations(style: str) -> tuple[Declaration, ...]:
    """The declarations of a style attribute, with escapes resolved and comments gone."""
    if not _PLAIN.fullmatch(style):
        return _declarations(style)
    found = []
    for piece in style.split(";"):
        name, _, value = piece.partition(":")
        value = value.strip()
        if plain := value.removesuffix("!important").rstrip():
            found.append(Declaration(name.strip().lower(), plain, plain != value))
    return tuple(found)


def _declarations(source: Any) -> tuple[Declaration, ...]:
    return tuple(
        Declaration(item.lower_name, value, item.important)
        for item in tinycss2.parse_blocks_contents(source, skip_comments=True, skip_whitespace=True)
        if item.type == "declaration" and (value := source_of(item.value))
    )


def source_of(tokens: list[Any]) -> str:
    try:
        return str(tinycss2.serialize(tokens)).strip()
    except (RecursionError, TypeError):
        # Brackets nested without end, or a token that is itself a syntax error: browsers drop these too.
        return ""


def rules(sheet: Any, screens: tuple[int, ...] = SCREENS, depth: int = 0) -> Iterator[Rule]:
    """The style rules of a sheet, each with the screens on which it holds."""
    for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True):
        if rule.type == "qualified-rule":
            yield Rule(rule.prelude, rule.content, screens)
        elif rule.type == "at-rule" and rule.content and depth < 8:
            condition = source_of(rule.prelude)
            if rule.lower_at_keyword == "media":
                yield from rules(rule.content, screens_of(condition, screens), depth + 1)
            elif rule.lower_at_keyword in ("supports", "layer") and not condition.startswith("not"):
                yield from rules(rule.content, screens, depth + 1)


def screens_of(media: str, screens: tuple[int, ...] = SCREENS) -> tuple[int, ...]:
    """Those of `screens` that a media query list selects."""
    queries = " ".join(media[:1000].lower().split()).split(",")
    return tuple(width for width in screens if any(_selects(query.strip(), width) for query in queries))


def _selects(query: str, width: int) -> bool:
    if query.startswith("not "):
        return not _selects(query[4:], width)
    return not query or all(_holds(term.strip(), width) for term in query.removeprefix("only ").split(" and "))


def _holds(term: str, width: int) -> bool:
    if not (bound := _WIDTH.fullmatch(term)):
        return bool(_TRUE_OF_A_SCREEN.fullmatch(term))
    limit = pixels(bound[3]) or 0
    return width >= limit if bound[1] == "min-" or bound[2].startswith(">") else width <= limit


@lru_cache(maxsize=1024)
def pixels(value: str, em: float = 16, whole: float = 600) -> float | None:
    """A length in pixels, where 100% is `whole`. None for what is no plain length."""
    if not (length := _LENGTH.fullmatch(value.removeprefix("calc(").removesuffix(")").strip())):
        return None
    number, unit = float(length[1]), length[2]
    if unit in _PIXELS:
        return number * _PIXELS[unit]
    if unit in _EMS:
        return number * _EMS[unit] * em
    return number * whole / 100 if unit == "%" else None


@lru_cache(maxsize=1024)
def colour(value: str) -> Colour | None:
    """Red, green, blue and alpha, each from 0 to 1. None for what is no colour, or one outside sRGB."""
    if _HEX.fullmatch(value):  # Nearly every colour in mail, at a tenth of the cost.
        red, green, blue = (part / 255 for part in bytes.fromhex(value[1:]))
        return red, green, blue, 1.0
    try:
        parsed = color4.parse_color(value[:100])
        if parsed is None or isinstance(parsed, str):
            return None
        red, green, blue = (min(1.0, max(0.0, part or 0.0)) for part in parsed.to("srgb").coordinates)
    except (NotImplementedError, ArithmeticError, ValueError, IndexError):
        return None
    return red, green, blue, parsed.alpha
