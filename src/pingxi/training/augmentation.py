"""Rewrite labelled reviews the way people also type them, keeping the labels in place."""

import random
from itertools import accumulate

from pingxi.modeling.records import Record, Span, is_placed, span_of, spans_in

_PUNCTUATION = frozenset("，。！？；、,!?;~～ ")
_SYMBOL = "\U0010fffd"  # in no vocabulary, so it stands for any emoji or rare symbol
_STYLES = (("",), ("",), (" ",), (" ", "  ", "，", ""), (_SYMBOL, _SYMBOL * 2, "，", " "))


def retype(record: Record, rng: random.Random) -> Record:
    """Drop the punctuation between opinions, or type it as spaces or symbols."""
    text = record["text"]
    opinions = [opinion for opinion in record["opinions"] if is_placed(opinion)]
    spans = [span for opinion in opinions for span in spans_in(opinion)]
    inside = {index for span in spans for index in range(span["start"], span["end"])}
    style = rng.choice(_STYLES)
    pieces = [
        rng.choice(style) if character in _PUNCTUATION and index not in inside else character
        for index, character in enumerate(text)
    ]
    # What is typed before each character: a stray space before a span, symbols before the review.
    before = [""] * len(text)
    if " " in style:
        for span in spans:
            if rng.random() < 0.1:
                before[span["start"]] = " "
    if text and _SYMBOL in style:
        before[0] = _SYMBOL * rng.randrange(4)
    typed = [gap + piece for gap, piece in zip(before, pieces, strict=True)]
    ends = list(accumulate(map(len, typed)))
    retyped = "".join(typed)

    def moved(span: Span | None) -> Span | None:
        return span and span_of(retyped, ends[span["start"]] - 1, ends[span["end"] - 1])

    return {
        "text": retyped,
        "opinions": [
            {**o, "target": moved(o["target"]), "expression": moved(o["expression"])}
            for o in opinions
        ],
    }
