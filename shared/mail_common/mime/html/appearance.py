"""How an element looks on all screens together, given its parent's looks and the styles that reach it."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from . import css
from .visibility import Look, look_of

Looks = tuple[Look, ...]
Declarations = tuple[css.Declaration, ...]
Pairs = tuple[tuple[str, str], ...]

# Mail programs and senders use the same few styles in every message, so the results for short ones are kept.
_KEPT_STYLE_CHARS = 300


class Element(NamedTuple):
    """All of an element that bears on its look."""

    tag: str
    attributes: Pairs
    style: str
    #: What style sheets give it on each screen, weakest first. Empty if no rule matches.
    from_sheets: tuple[Declarations, ...]
    quirks: bool


@dataclass(slots=True, eq=False)
class Appearance:
    """Elements of a document that look alike share one."""

    #: On each screen, the desktop first.
    looks: Looks
    #: Those that hold on the desktop, from style sheets and the attribute, weakest first.
    declarations: Declarations
    gone: bool
    concealed: bool
    hidden: bool
    display: str
    preformatted: bool
    #: The appearances of children, as far as the document has worked them out.
    below: dict[object, "Appearance"]


# The fields of an Appearance without `below`, which belongs to one document and so is never kept.
_Traits = tuple[Looks, Declarations, bool, bool, bool, str, bool]


def of_page(screens: int) -> Appearance:
    return Appearance(*_page_traits(screens), {})


def of_element(parent: Looks, element: Element) -> Appearance:
    chars = len(element.tag) + len(element.style) + sum(len(value) for _, value in element.attributes)
    keep = chars <= _KEPT_STYLE_CHARS and not element.from_sheets and not any(look.variables for look in parent)
    return Appearance(*(_kept_traits if keep else _traits)(parent, element), {})


@cache
def _page_traits(screens: int) -> _Traits:
    return _summed_up((Look(),) * screens, ())


def _traits(parent: Looks, element: Element) -> _Traits:
    inline, attributes = css.declarations(element.style), dict(element.attributes)
    looks: list[Look] = []
    inputs = []
    for inherited, found in zip(parent, element.from_sheets or [()] * len(parent), strict=True):
        ordered = tuple(sorted([*found, *inline], key=lambda item: item.important))
        # Phones and webmail show a message inside a page of their own, which has a doctype.
        on_desktop = not looks
        quirks = element.quirks and on_desktop and element.tag == "table"
        inputs.append((ordered, inherited, quirks))
        alike = looks and inputs[0] == inputs[-1]
        looks.append(looks[0] if alike else look_of(inherited, element.tag, attributes, ordered, quirks=quirks))
    return _summed_up(tuple(looks), inputs[0][0])


_kept_traits = lru_cache(maxsize=256)(_traits)


def _summed_up(looks: Looks, declarations: Declarations) -> _Traits:
    gone, concealed = all(look.gone for look in looks), all(look.concealed for look in looks)
    hidden = concealed or all(look.concealed or look.blends_in for look in looks)
    shown = next((look for look in looks if not look.gone), looks[0])
    return looks, declarations, gone, concealed, hidden, shown.display, shown.white_space.startswith(("pre", "break"))
