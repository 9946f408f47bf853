"""What a person could not see in a text is dropped from it, or, for outgoing mail, spelt out. Both are idempotent."""

import re

_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_UNSEEN = (
    "\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2028-\u202e"
    "\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\ufffe\uffff"
    "\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_PLAIN = bytes(range(0x20, 0x7F)) + b"\t\n"
_UNSEEN_RUN = re.compile(f"[{_UNSEEN}][{_UNSEEN}]*")  # Quicker to search for than with "+".
# Outlook's HTML is full of `<![endif]-->`. That is an image only where its label is defined, so the definition is
# what gets spelt out.
_REMOTE_IMAGE = re.compile(
    r"""(?<=!)\[(?! [^\[\]\\`<]{0,200}\]\(cid:[^\s()]{1,200}\) | (?<=<!\[)(?:endif|if\ [\w\ !&|()]{1,60})\](?:--)?>)
    | \[(?=[\s>]*+(?i:endif|if)\b[^\[\]]*+\]:)""",
    re.VERBOSE,
)

# Arabic, Syriac, N'Ko, the Indic scripts, Myanmar, Khmer and Mongolian are spelt with joiners.
_JOINING = re.compile("[\u0600-\u0dff\u1000-\u109f\u1780-\u18af\ufb50-\ufdff\ufe70-\ufefc]")
_EMOJI = re.compile("[\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]")
_IDEOGRAPH = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")
_SELECTOR = re.compile("[\u180b-\u180f\ufe00-\ufe0d\U000e0100-\U000e01ef]")
_JOINERS = re.compile("\u200d\u200c|\u200c\u200d|[\u200c\u200d]")
# England, Scotland and Wales are the only flags that are written with tag characters.
_FLAGS = tuple("".join(chr(0xE0000 + ord(letter)) for letter in f"gb{land}\x7f") for land in ("eng", "sct", "wls"))


def clean(text: str) -> str:
    """`text` without controls, padding and direction overrides, and with no Markdown image that a client would load."""
    if not may_need_cleaning(text):
        return text
    return _UNSEEN_RUN.sub(_needed, _LINE_BREAK.sub("\n", text)).replace("![", "! [")


def may_need_cleaning(text: str) -> bool:
    """If not, `clean` changes neither `text` nor any piece of it."""
    return "![" in text or _UNSEEN_RUN.search(beyond_plain(text)) is not None


def beyond_plain(text: str) -> str:
    """The characters that are not visible ASCII, spaces, tabs or line feeds.

    Most mail has few, so taking them out and searching them alone is ten times faster than searching the text.
    """
    if text.isascii() and text.isprintable():
        return ""
    return text.encode(errors="surrogatepass").translate(None, _PLAIN).decode(errors="surrogatepass")


def reveal(text: str) -> str:
    """`text` with all that `clean` would drop or change written as `\\u{…}`, so that nothing in it is hidden."""
    return _REMOTE_IMAGE.sub(r"\\u{5B}", _UNSEEN_RUN.sub(_spelt_out, text))


def _spelt_out(run: re.Match[str]) -> str:
    unseen, ending = run[0], ""
    if unseen.endswith("\r") and run.string.startswith("\n", run.end()):
        unseen, ending = unseen[:-1], "\r"
    return (unseen if _needed(run) == unseen else "".join(f"\\u{{{ord(char):04X}}}" for char in unseen)) + ending


def _needed(run: re.Match[str]) -> str:
    """The start of a run of unseen characters that its neighbours need, to be the emoji or the word that they are."""
    unseen = run[0]
    before, after = run.string[run.start() - 1 : run.start()], run.string[run.end() : run.end() + 1]
    if before == "\U0001f3f4" and unseen.startswith(_FLAGS):
        return unseen[:6]
    if _EMOJI.match(before) or after == "\u20e3":
        style = unseen[0] if unseen[0] in "\ufe0e\ufe0f" else ""
        return style + ("\u200d" if unseen.startswith("\u200d", len(style)) and _EMOJI.match(after) else "")
    if _JOINING.match(before) and (joiners := _JOINERS.match(unseen)):
        return joiners[0]
    if unseen[0] in "\u200c\u200d" and before.strip() and _JOINING.match(after):
        return unseen[0]
    has_variants = _IDEOGRAPH.match(before) or "\u1820" <= before <= "\u18af"
    return unseen[0] if has_variants and _SELECTOR.match(unseen) else ""
