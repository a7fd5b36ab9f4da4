"""Find the offsets of labels that a corpus gives as bare strings, or with wrong offsets."""

import re
from collections.abc import Collection
from itertools import product

from pingxi.modeling.records import UNPLACED, Span, span_of


def occurrences(text: str, words: str) -> list[Span]:
    """Every place of ``words``, or one unplaced span if there is none."""
    found = [span_of(text, *hit.span()) for hit in re.finditer(re.escape(words), text) if words]
    return found or [{"text": words, "start": UNPLACED, "end": UNPLACED}]


def place_near(text: str, words: str, start: int) -> Span:
    """``words`` at ``start`` if they are there, or else at their nearest place."""
    if words and text.startswith(words, start):
        return span_of(text, start, start + len(words))
    return min(occurrences(text, words), key=lambda span: abs(span["start"] - start))


def place_pair(
    text: str, target: str | None, expression: str, taken: Collection[int]
) -> tuple[Span | None, Span]:
    """The closest places of the two, avoiding characters ``taken`` by earlier expressions."""

    def cost(pair: tuple[Span | None, Span]) -> tuple[bool, int]:
        one, other = pair
        reused = any(index in taken for index in range(other["start"], other["end"]))
        if one is None:
            return reused, 0
        gap = max(other["start"] - one["end"], one["start"] - other["end"])
        between = text[min(one["end"], other["end"]) : max(one["start"], other["start"])]
        return reused, abs(gap) + 4 * len(re.findall("[，。！？,!? ]", between))

    targets: list[Span | None] = [None] if target is None else [*occurrences(text, target)]
    return min(product(targets, occurrences(text, expression)), key=cost)
