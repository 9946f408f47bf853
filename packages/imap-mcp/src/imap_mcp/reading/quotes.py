"""What a message adds to its thread: its body without the quoted history. What may be new is kept."""

import re
from itertools import dropwhile

from .._shared.limits import QUOTING_BODY_CHARS, QUOTING_BODY_LINES, SNIPPET_SOURCE_CHARS
from .history import History, unquoted, words
from .quote_blocks import QUOTED, Block, is_blank, split_blocks
from .quote_marks import is_rule, mark_at, next_text

__all__ = ["History", "new_text", "snippet"]

_QUESTION_LINES = 8
_NESTED = re.compile(r"[ \t]*+>[ \t]*+>")
_PREFIX = r"(?:\[[^\]]*+\]:? ?|\*+\w+\*+ ?){{0,3}}\W?(?:{})(?:\[\d+\])? ?[:：]"
_REPLY_SUBJECT = re.compile(
    _PREFIX.format("re|aw|sv|vs|antw|antwort|res|r|rif|odp|ynt|vá|απ|отв|ответ|השב|رد|回复|答复|回覆|返信|답장|회신"),
    re.IGNORECASE,
)
_FORWARD_SUBJECT = re.compile(
    _PREFIX.format("fwd?|wg|tr|rv|enc|i|doorst|vb|vl|pd|пересл|转发|轉寄|転送|전달"), re.IGNORECASE
)
# The writer says that what follows matters: it is passed on, or has answers written into it.
_POINTS_BELOW = re.compile(
    r"\b(?:fyi|forwarding|forwarded|in-?line|in (?:red|blue|green|bold|caps)|z\.k\.|zur (?:info|kenntnis)"
    r"|(?:see|answers?|comments?|responses?|replies|notes|message|e?-?mail) (?:\w+ ){0,2}below"
    r"|(?:siehe|antworten|kommentare) (?:\w+ ){0,2}unten|ci-dessous|pour info|(?:ver|respuestas|respostas) aba[ij]x?o"
    r"|vedi sotto|zie hieronder|(?:см\.|ответы) ниже)(?!\w)",
    re.IGNORECASE,
)
_SIGNATURE = re.compile(r"\\?-- ?|(?:\\?_){20,}")
_LINK = re.compile(r"!?\[([^\[\]]*+)\]\([^()\s]*+\)|<?https?://([^\s/<>]++)[^\s<>]*+>?")
_MARKUP = re.compile(r"^#{1,6} |\*\*|[-=_*~|]{3,}|\\(?=[^\w\s])|[\u034f\u00ad\u200b\ufeff]", re.MULTILINE)


def new_text(body: str, history: History | None = None, subject: str = "") -> str:
    """`body` without its history. Only `subject` tells Outlook's forwards from its replies, so give it if known."""
    if len(body) > QUOTING_BODY_CHARS or body.count("\n") > QUOTING_BODY_LINES:
        return body
    history = history or History()
    blocks = split_blocks(body.replace("\r\n", "\n").split("\n"), history)
    own = [index for index, block in enumerate(blocks) if block.kind == "text" and _says_something(block.lines)]
    answered = [index for index in own if index and blocks[index - 1].kind == "quoted"]
    inline = bool(answered) and sum(block.kind == "quoted" for block in blocks) > 1
    wanted = (
        not own
        or bool(_FORWARD_SUBJECT.match(subject))
        or any(_POINTS_BELOW.search(" ".join(blocks[index].lines)) for index in own)
    )
    # Outside a reply, headers above text that the thread never held open a forward, or part of a digest.
    foreign = bool(history or subject) and not _REPLY_SUBJECT.match(subject)
    questions = {index - 1 for index in answered}
    kept: list[str] = []
    for index, block in enumerate(blocks):
        if block.kind == "text":
            lines = list(dropwhile(is_blank, block.lines)) if kept[-1:] == [""] else block.lines
            kept += _without_repeated_end(lines, history) if index == len(blocks) - 1 else lines
        elif index in questions and (inline or not block.mark) and block.mark != "forward":
            kept += _question(block, history)
        else:
            keep = (wanted and not inline) or not block.mark or block.mark in ("forward", "name")
            left = _unheard(block, history, keep or (foreign and block.mark == "headers"))
            while left != block.whole and kept and is_rule(kept[-1]):
                kept.pop()
            kept += left or [""]
    return "\n".join(kept).strip("\n").rstrip() or body.strip()


def snippet(body: str, chars: int = 120) -> str:
    """The start of the new text on one line, without markup or long addresses."""
    lines = new_text(body[:SNIPPET_SOURCE_CHARS]).split("\n")
    text = "\n".join(line for line in lines if not QUOTED.match(line)).strip() or "\n".join(map(unquoted, lines))
    text = " ".join(_MARKUP.sub("", _LINK.sub(lambda link: link[1] or link[2] or "", text)).split())
    if len(text) <= chars:
        return text
    space = text.rfind(" ", max(chars - 15, 1), chars)
    return text[: space if space > 0 else max(chars - 1, 0)] + "…"


def _says_something(lines: list[str]) -> bool:
    """Whether there is more than a signature or a mailing list's footer."""
    first = next((line.strip() for line in lines if line.strip()), None)
    return first is not None and not _SIGNATURE.fullmatch(first) and not all(map(is_rule, lines))


def _question(block: Block, history: History) -> list[str]:
    """The quoted lines that an answer stands under. Of a long passage that was read before, its end is enough."""
    lines = block.lines
    if len(lines) > _QUESTION_LINES and not _unheard(block, history, keep=True):
        lines = [line for line in lines if unquoted(line) and not _NESTED.match(line)] or lines
        older, lines = lines[:-_QUESTION_LINES], lines[-_QUESTION_LINES:]
        return [*(line for line in older if "?" in line), *(["> …"] if older else []), *lines]
    return block.whole if block.mark in ("name", "headers") else lines


def _unheard(block: Block, history: History, keep: bool) -> list[str]:
    """What the thread has not seen of a quote, such as answers typed into it. If it has seen none, `keep` decides."""
    lines, heard = _compare(block.lines, history) if history else ([], False)
    if not heard:
        return block.whole if keep else []
    if lines and block.mark == "forward":
        return [*block.mark_lines, *lines]
    return ["", *lines] if lines else []


def _compare(lines: list[str], history: History) -> tuple[list[str], bool]:
    """The lines that are new to the thread, under their own marks, and whether the others show it to be a quote."""
    fresh: list[str] = []
    heading: list[str] = []
    previous, known_chars, resume = "", 0, 0
    for index, line in enumerate(map(unquoted, lines)):
        if not line or index < resume:
            continue
        if history.knows(previous, line) or _is_known_greeting(lines, index, history):
            known_chars += len(line)
            heading = []
        elif mark := mark_at(lines, index):
            heading, resume, line = heading + lines[index : mark.end], mark.end, ""
        elif words(line):
            gap = [""] if fresh and not unquoted(lines[index - 1]) else []
            fresh += [*gap, *heading, lines[index]]
            heading = []
        elif not previous:
            continue
        previous = line
    # A greeting and a name in common prove nothing.
    return fresh, known_chars >= min(60, max(1, sum(map(len, fresh)) // 4))


def _is_known_greeting(lines: list[str], index: int, history: History) -> bool:
    """A line such as "Thanks," is too short to be known by itself, but the line after it can tell."""
    line = unquoted(lines[index])
    if not line.endswith(","):
        return False
    after = next_text(lines, index + 1)
    return after < len(lines) and history.has_pair(line, unquoted(lines[after]))


def _without_repeated_end(lines: list[str], history: History) -> list[str]:
    """Drops an earlier message pasted below without any mark, and a signature or disclaimer seen before."""
    if not history:
        return lines
    said = [(index, text) for index, line in enumerate(lines) if (text := unquoted(line))]
    cut, count = len(lines), 0
    for position in range(len(said) - 1, -1, -1):
        index, text = said[position]
        previous = said[position - 1][1] if position else ""
        opening, signature = history.has_pair("", text), bool(_SIGNATURE.fullmatch(text))
        if not (opening or signature or history.knows(previous, text)):
            break
        if not position:
            return lines  # The same words sent again are all that this message says.
        count += len(words(text))
        apart = not lines[index - 1].strip() and not previous.endswith(":")
        if signature or (apart and count >= (8 if opening else 40)):
            cut = index
    return lines[:cut]
