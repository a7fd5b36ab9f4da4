"""Read a review as its writer typed it, without what a web page or an export has added."""

import html
import re
from collections.abc import Callable
from typing import NamedTuple

_HAN = "[\u3400-\u9fff]"
_SPACE = "[ \u00a0\u3000]"
_INVISIBLE = "\u200b-\u200d\u2060\ufeff"
_MAY_BE_UNTIDY = re.compile(f"[&<\\s{_INVISIBLE}]")
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,30});", re.IGNORECASE)
_TAG = re.compile(
    rf"</?(?:(br|p|div|li)|a|b|i|u|em|strong|span|font|img)(?:\s[^<>]{{0,300}})?/?>|[{_INVISIBLE}]+",
    re.IGNORECASE,
)
_TWO_TOGETHER = re.compile(_HAN * 2)
_TWO_APART = re.compile(f"{_HAN}{_SPACE}+{_HAN}")
_SPACES = re.compile(f"{_SPACE}+")
_GAP = re.compile(r"\s+")
_PUNCTUATION = frozenset("，。！？；、：…")


class Tidied(NamedTuple):
    """``starts`` and ``ends`` say where each character of ``text`` stood in the review."""

    text: str
    starts: list[int]
    ends: list[int]


def tidied(review: str) -> Tidied | None:
    """``None`` where there is nothing to change, as in most reviews."""
    if not _MAY_BE_UNTIDY.search(review):
        return None
    state = Tidied(review, list(range(len(review))), list(range(1, len(review) + 1)))
    state = _replaced(state, _ENTITY, _entity)
    state = _replaced(state, _TAG, lambda match: "\n" if match[1] else "")
    if not _TWO_TOGETHER.search(state.text) and _TWO_APART.search(state.text):
        # A space follows every character, and so a space that was typed has become three.
        state = _replaced(state, _SPACES, lambda match: " " * (len(match[0]) > 1))
    state = _replaced(state, _GAP, _gap)
    return None if state.text == review else state


def _entity(match: re.Match[str]) -> str:
    character = html.unescape(f"&{match[1]};")
    return character if len(character) < 3 else match[0]


def _gap(match: re.Match[str]) -> str:
    """One break, or none where the text begins, ends or has just had punctuation."""
    text, (start, end) = match.string, match.span()
    if start == 0 or end == len(text) or text[start - 1] in _PUNCTUATION:
        return ""
    return "\n" if "\n" in match[0] else match[0][0]


def _replaced(
    state: Tidied, pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str]
) -> Tidied:
    pieces, starts, ends, done = [], [], [], 0
    for match in pattern.finditer(state.text):
        if (new := replacement(match)) != match[0]:
            start, end = match.span()
            pieces += [state.text[done:start], new]
            starts += state.starts[done:start] + [state.starts[start]] * len(new)
            ends += state.ends[done:start] + [state.ends[end - 1]] * len(new)
            done = end
    if not done:
        return state
    text = "".join(pieces) + state.text[done:]
    return Tidied(text, starts + state.starts[done:], ends + state.ends[done:])
