"""How much of some markup can be parsed in linear time.

The HTML parsing algorithm is quadratic in the depth of open elements, in the attributes of one tag, and in the
formatting elements that it reopens in every new block. This scan follows those three closely enough to stop first.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...limits import HTML_ATTRIBUTES, HTML_DEPTH, HTML_REOPENED
from .raw_text import ISLANDS, RAW, Islands, end_of_raw_text

# Where the estimate takes an unclosed element for closed, the parser may not. This bounds the work if it never does.
_DOUBTFUL_STEPS = 100_000_000


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


VOID = names("area base basefont bgsound br col embed frame hr image img input keygen link meta param source track wbr")
BLOCKS = names(
    "address article aside blockquote caption center dd details dir div dl dt fieldset figcaption figure footer form "
    "h1 h2 h3 h4 h5 h6 header hgroup legend li listing main menu nav ol p pre section summary table tbody td tfoot th "
    "thead tr ul xmp"
)
_FORMATTING = names("a b big code em font i nobr s small strike strong tt u")
_CELLS = names("applet caption marquee object td template th")
_SCOPES = _CELLS | names("table button select foreignobject desc mi mo mn ms mtext annotation-xml")
_SPECIAL = BLOCKS | _SCOPES | {"noscript"}
_TABLE_PARTS = names("caption colgroup table tbody td tfoot th thead tr")
_ROOTS = names("html head body")
_NEVER_OPEN = VOID - {"hr"} | _ROOTS | RAW
# What a start tag closes, if it is open.
_IMPLIED: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(BLOCKS - _TABLE_PARTS - {"legend"} | {"hr"}, ("p",)),
    **dict.fromkeys(("td", "th"), ("td", "th")),
    **dict.fromkeys(("tbody", "thead", "tfoot"), ("tr", "tbody", "thead", "tfoot")),
    **dict.fromkeys(("dd", "dt"), ("dd", "dt", "p")),
    "tr": ("td", "th", "tr"),
    "li": ("li", "p"),
    "option": ("option",),
    "a": ("a",),
}
_IN_PLACE = {("tr", "td"), ("tr", "th"), ("tbody", "tr"), ("table", "tr"), ("ul", "li"), ("ol", "li")}
_TAG = r"""<(/?)([a-zA-Z][^\s/>]*+)((?>[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+)>?"""
_NO_TAG = r"<!--(?:-?>|.*?(?:--!?>|\Z))|<[!?/][^>]*+>?"
TOKEN = re.compile(f"{_TAG}|{_NO_TAG}", re.S | re.A)
# Most elements hold only text. Taking their end tag along halves the tokens.
_TOKEN_OR_LEAF = re.compile(rf"{_TAG}((?<!/>)[^<]*+</\2>)?|{_NO_TAG}", re.S | re.A)
# Nor does a tidy run of formatted text, or a table row of such, leave anything open. Not so in a drawing or a menu,
# or where a link may be open, which another link would close.
_TIDY_END = r"""(?:\s(?>[^<>"'=]{1,40}+(?>="[^<"]*+")?+){0,20}+)?>"""
_RUN_TAGS = ("a", "b", "span", "i", "strong", "em", "font", "u")
_RUN = "|".join([f"(?:br|img){_TIDY_END}", *(f"{name}{_TIDY_END}[^<]*+</{name}>" for name in _RUN_TAGS)])
_RUNS = rf"[^<]*+(?><(?:{_RUN})[^<]*+){{0,8}}+"
_ROW_REST = rf"(?>\s*+<td{_TIDY_END}{_RUNS}</td>){{1,20}}+\s*+(?=</tr>)"
_TOKEN_OR_TIDY = re.compile(rf"{_TAG}((?<!/>)(?:{_ROW_REST}|{_RUNS})</\2>)?|{_NO_TAG}", re.S | re.A)
_SLASH_IN_VALUE = re.compile(r"""=\s*+[^\s"'=]*+\Z""", re.A)
_ATTRIBUTE = re.compile(r"""[^\s/=]++(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|\S*+))?""", re.A)


class _OpenElements:
    """An estimate of the parser's stack that errs on the deep side."""

    def __init__(self) -> None:
        self.stack: list[tuple[str, str]] = []
        self.places: defaultdict[str, list[int]] = defaultdict(list)
        self.special = [-1]
        self.scopes = [-1]
        # Formatting tags that a block's end closed, which the parser reopens until their cell ends.
        self.carried: list[tuple[str, str]] = []
        self.outer_carried: list[list[tuple[str, str]]] = []
        self.doubtful = 0

    def take(self, name: str, attributes: str, starts: bool, ends: object) -> None:
        """Follow a start tag, an end tag, or both."""
        stack, places = self.stack, self.places
        if starts and name in _IMPLIED and not (stack and (stack[-1][0], name) in _IN_PLACE):
            for other in _IMPLIED[name]:
                if places[other]:
                    self._close(other)
        if not starts:
            self._close(name)
            if ends:
                self._close(name)
        elif not ends and (name not in _TABLE_PARTS or name == "table" or places["table"]):
            self._open(name, attributes)

    def _open(self, name: str, attributes: str) -> None:
        place = len(self.stack)
        self.stack.append((name, attributes))
        self.places[name].append(place)
        if name in _SPECIAL:
            self.special.append(place)
            if name in _SCOPES:
                self.scopes.append(place)
            if name in _CELLS:
                self.outer_carried.append(self.carried)
                self.carried = []

    def _close(self, name: str) -> None:
        if self.carried and name in _FORMATTING and self._stop_carrying(name):
            return
        if not (places := self.places[name]):
            return
        place = places[-1]
        if place == len(self.stack) - 1:
            self._pop()
        elif place >= self._barrier(name):
            while len(self.stack) > place + 1:
                tag = self._pop()
                self.doubtful += tag[0] not in _TABLE_PARTS
                # The parser carries at most three tags that are alike.
                if tag[0] in _FORMATTING and self.carried.count(tag) < 3:
                    self.carried.append(tag)
            self._pop()
        elif name in _FORMATTING and place > self.scopes[-1]:
            self.stack[places.pop()] = ("", "")
            self.doubtful += 1

    def _barrier(self, name: str) -> int:
        """The place of the element that an end tag cannot reach past."""
        if name in _TABLE_PARTS:
            return max(self.places["table"][-1:] + self.places["template"][-1:], default=-1)
        if name in ("li", "dd", "dt"):
            return max(self.scopes[-1:] + self.places["ul"][-1:] + self.places["ol"][-1:] + self.places["dl"][-1:])
        return self.scopes[-1] if name in _SPECIAL and name not in ("form", "legend") else self.special[-1]

    def _stop_carrying(self, name: str) -> bool:
        if self.stack and self.stack[-1][0] == name:
            return False
        for index in range(len(self.carried) - 1, -1, -1):
            if self.carried[index][0] == name:
                del self.carried[index]
                return True
        return False

    def _pop(self) -> tuple[str, str]:
        stack = self.stack
        tag = stack.pop()
        name = tag[0]
        self.places[name].pop()
        if name in _SPECIAL:
            self.special.pop()
            if name in _SCOPES:
                self.scopes.pop()
            if name in _CELLS:
                self.carried = self.outer_carried.pop()
        while stack and not stack[-1][0]:
            stack.pop()
        return tag


def _tags(html: str, elements: _OpenElements) -> Iterator[tuple[int, str, str, bool, str | None]]:
    """Each tag's place, name, attributes, whether it opens, and its content and end tag if that leaves nothing open.

    A last one without a name stands where it is not known what the parser takes for a tag.
    """
    islands, position = Islands(), 0
    links = elements.places["a"]
    while True:
        tidy = not (islands.open or links or elements.carried)
        if not (token := (_TOKEN_OR_TIDY if tidy else _TOKEN_OR_LEAF).search(html, position)):
            return
        position = token.end()
        closing, name, attributes, end = token.groups()
        if not name:
            if islands.is_unclear_cdata(html, token.start()):
                break
            continue
        name = name.lower()
        if islands.open or name in ISLANDS:
            self_closed = attributes.endswith("/") and not _SLASH_IN_VALUE.search(attributes)
            islands.take(name, closing=bool(closing), whole=bool(end), self_closed=self_closed)
        if name in RAW and not (closing or end):
            if (after := islands.after_raw_text(html, name, position)) is None:
                break
            position = after
        yield token.start(), name, attributes, not closing, end
    yield token.start(), "", "", False, None


def parsable_length(html: str, share: float = 1) -> int:
    """The length of the start of `html` that is within its `share` of the limits: all of it, for any ordinary mail."""
    most_reopened, most_doubtful = HTML_REOPENED * share, _DOUBTFUL_STEPS * share
    elements = _OpenElements()
    stack = elements.stack
    reopened = doubtful = root_attributes = 0
    for start, name, attributes, opens, end in _tags(html, elements):
        if not name or (len(attributes) > HTML_ATTRIBUTES and len(_ATTRIBUTE.findall(attributes)) > HTML_ATTRIBUTES):
            return start
        if name not in _NEVER_OPEN:
            elements.take(name, attributes, opens, end or name == "hr")
        elif name in _ROOTS:
            # Repeated html and body tags pile their attributes on one element.
            root_attributes += len(_ATTRIBUTE.findall(attributes))
        carried = len(elements.carried)
        if carried:
            # Each is copied with its attributes.
            reopened += sum(1 + len(text) // 200 for _, text in elements.carried)
        if elements.doubtful:
            doubtful += elements.doubtful * (1 + end.count("<") // 2 if end else 1)
        costly = reopened > most_reopened or doubtful > most_doubtful or root_attributes > 10 * HTML_ATTRIBUTES
        if costly or len(stack) + carried > HTML_DEPTH:
            return start
    return len(html)


def flatten(html: str) -> str:
    """`html` with no tags but line breaks, and no scripts or style sheets."""
    pieces = []
    position = 0
    while token := TOKEN.search(html, position):
        pieces.append(html[position : token.start()].replace("<", "&lt;"))
        position = token.end()
        name = (token[2] or "").lower()
        if name in BLOCKS or name == "br":
            pieces.append("" if token[1] and name not in ("p", "div", "table") else "<br>")
        elif name in ("script", "style", "title") and not token[1]:
            position = end_of_raw_text(html, name, position)
    return "".join(pieces) + html[position:]
