"""How an element looks on all screens together, given its parent's looks and the styles that reach it."""

from dataclasses import dataclass
from typing import NamedTuple

from . import css
from .visibility import Look, look_of

Looks = tuple[Look, ...]
Declarations = tuple[css.Declaration, ...]
Pairs = tuple[tuple[str, str], ...]

# Roughly what an appearance takes, and what all that are kept for later documents may.
_APPEARANCE_BYTES, _VARIABLE_BYTES, _KEPT_BYTES = 1500, 100, 500_000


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
        self._kind, self._quirks = (screens, quirks), quirks
        self._bytes = 0
        self._below: dict[Looks, dict[object, Appearance]] = {}
        self.page = self._summed_up((Look(),) * screens, ())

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
        self._count(element, looks)
        return self._summed_up(tuple(looks), inputs[0][0])

    def _count(self, element: Element, looks: list[Look]) -> None:
        """A gallery that has grown large serves the documents that have it, and no later ones."""
        written = 20 * len(element.style) + len(element.tag) + sum(len(value) for _, value in element.attributes)
        self._bytes += _APPEARANCE_BYTES + written + _VARIABLE_BYTES * len(looks[0].variables)
        if self._bytes > _KEPT_BYTES and _kept.get(self._kind) is self:
            _kept.pop(self._kind, None)

    def _summed_up(self, looks: Looks, declarations: Declarations) -> Appearance:
        gone, concealed = all(look.gone for look in looks), all(look.concealed for look in looks)
        hidden = concealed or all(look.concealed or look.blends_in for look in looks)
        shown = next((look for look in looks if not look.gone), looks[0])
        preformatted, below = shown.white_space.startswith(("pre", "break")), self._below.setdefault(looks, {})
        return Appearance(looks, declarations, gone, concealed, hidden, shown.display, preformatted, below)


_kept: dict[tuple[int, bool], Gallery] = {}


def shared_gallery(screens: int, quirks: bool) -> Gallery:
    """For documents without style sheets. Mail programs use the same few styles in every message."""
    return _kept.get((screens, quirks)) or _kept.setdefault((screens, quirks), Gallery(screens, quirks))
