"""How an element looks on all screens together, given its parent's looks and the styles that reach it."""

from dataclasses import dataclass
from typing import NamedTuple

from . import css
from .visibility import Look, look_of

Looks = tuple[Look, ...]
Declarations = tuple[css.Declaration, ...]
Pairs = tuple[tuple[str, str], ...]

# What is kept grows with the markup that it came from, so a gallery is given up after this much.
_KEPT_MARKUP_CHARS = 50_000


class Element(NamedTuple):
    """All of an element that bears on its look."""

    tag: str
    attributes: Pairs
    style: str
    #: What style sheets give it on each screen, weakest first. Empty if no rule matches.
    from_sheets: tuple[Declarations, ...]


@dataclass(slots=True, eq=False)
class Appearance:
    """Elements that look alike share one."""

    #: On each screen, the desktop first.
    looks: Looks
    #: Those that hold on the desktop, from style sheets and the attribute, weakest first.
    declarations: Declarations
    gone: bool
    concealed: bool
    hidden: bool
    display: str
    preformatted: bool
    #: The appearances of children, as far as they have been worked out.
    below: dict[object, "Appearance"]


class Gallery:
    """The appearances that have been worked out for one kind of page, as a tree from `page` down."""

    def __init__(self, screens: int, quirks: bool) -> None:
        self._quirks = quirks
        self._below: dict[Looks, dict[object, Appearance]] = {}
        self.page = self._summed_up((Look(),) * screens, ())
        self.markup_chars = 0

    def of_element(self, parent: Looks, element: Element) -> Appearance:
        inline, attributes = css.declarations(element.style), dict(element.attributes)
        looks: list[Look] = []
        inputs = []
        for inherited, found in zip(parent, element.from_sheets or [()] * len(parent), strict=True):
            ordered = tuple(sorted([*found, *inline], key=lambda item: item.important))
            # Phones and webmail show a message inside a page of their own, which has a doctype.
            on_desktop = not looks
            quirks = self._quirks and on_desktop and element.tag == "table"
            inputs.append((ordered, inherited, quirks))
            alike = looks and inputs[0] == inputs[-1]
            looks.append(looks[0] if alike else look_of(inherited, element.tag, attributes, ordered, quirks=quirks))
        return self._summed_up(tuple(looks), inputs[0][0])

    def _summed_up(self, looks: Looks, declarations: Declarations) -> Appearance:
        gone, concealed = all(look.gone for look in looks), all(look.concealed for look in looks)
        hidden = concealed or all(look.concealed or look.blends_in for look in looks)
        shown = next((look for look in looks if not look.gone), looks[0])
        preformatted, below = shown.white_space.startswith(("pre", "break")), self._below.setdefault(looks, {})
        return Appearance(looks, declarations, gone, concealed, hidden, shown.display, preformatted, below)


_kept: dict[tuple[int, bool], Gallery] = {}


def gallery_for(screens: int, quirks: bool, markup_chars: int) -> Gallery:
    """Mail programs use the same few styles in every message, so short documents share a gallery."""
    kind = screens, quirks
    gallery = _kept.get(kind)
    if gallery is None or gallery.markup_chars + markup_chars > _KEPT_MARKUP_CHARS:
        gallery = Gallery(screens, quirks)
        if markup_chars <= _KEPT_MARKUP_CHARS:
            _kept[kind] = gallery
    gallery.markup_chars += markup_chars
    return gallery
