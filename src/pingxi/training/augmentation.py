"""Vary labelled reviews, keeping the labels in place, so that a model cannot memorise them."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import accumulate

import rjieba
import torch
from torch import Tensor

from pingxi.modeling.records import Record, Span, is_placed, span_of, spans_in

_PUNCTUATION = frozenset("，。！？；、,!?;~～ ")
_SYMBOL = "\U0010fffd"  # in no vocabulary, so it stands for any emoji or rare symbol
RELATIVE_ADJECTIVES = "高低大小多少长短重轻快慢厚薄强弱软硬浓淡"
"""Whether these praise depends on the target: 性价比高, but 油耗高."""
_STYLES = (("",), ("",), (" ",), (" ", "  ", "，", ""), (_SYMBOL, _SYMBOL * 2, "，", " "), ())
"""What may stand in place of a punctuation mark. With nothing, a space follows each word."""


def vary(
    records: list[Record], retyped_share: float, joined_share: float, rng: random.Random
) -> list[Record]:
    groups: list[list[Record]] = []
    for record in records:
        if not groups or rng.random() >= joined_share:
            groups.append([])
        groups[-1].append(retype(record, rng) if rng.random() < retyped_share else record)
    return [join(group, rng) for group in groups]


def retype(record: Record, rng: random.Random) -> Record:
    """Drop the punctuation between opinions, type it as spaces or symbols, or space the words."""
    text = record["text"]
    opinions = [opinion for opinion in record["opinions"] if is_placed(opinion)]
    spans = [span for opinion in opinions for span in spans_in(opinion)]
    inside = {index for span in spans for index in range(span["start"], span["end"])}
    style = rng.choice(_STYLES)
    pieces = [
        rng.choice(style)
        if style and character in _PUNCTUATION and index not in inside
        else character
        for index, character in enumerate(text)
    ]
    # What is typed before each character: a stray space before a span, symbols before the review.
    before = [""] * len(text)
    if not style:
        for start in list(accumulate(map(len, rjieba.cut(text))))[:-1]:
            before[start] = " "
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


def join(records: Sequence[Record], rng: random.Random) -> Record:
    """Several reviews as one long one."""
    joined: Record = {"text": "", "opinions": []}
    for record in records:
        if joined["text"] and joined["text"][-1] not in _PUNCTUATION:
            joined["text"] += rng.choice("。。， ")
        shift = len(joined["text"])
        joined["text"] += record["text"]
        for opinion in filter(is_placed, record["opinions"]):
            target, expression = (
                span and span_of(joined["text"], span["start"] + shift, span["end"] + shift)
                for span in (opinion["target"], opinion["expression"])
            )
            joined["opinions"].append({**opinion, "target": target, "expression": expression})
    return joined


def swap_targets(
    input_ids: Tensor, labels: Tensor, share: float, relative_ids: Collection[int]
) -> Tensor:
    """Give a share of a batch's targets the words of another of the same length and category.

    ``labels`` is laid out as ``OpinionModel`` takes it. A target that a relative adjective judges
    is left alone.
    """
    rows = input_ids.tolist()
    categories, fixed = {}, set()
    flat = ((row, *label) for row, own in enumerate(labels.tolist()) for label in own)
    for row, first, last, expression_first, expression_last, _, category, *_ in flat:
        if first > 0:
            categories[row, first, last + 1] = category
            if any(i in relative_ids for i in rows[row][expression_first : expression_last + 1]):
                fixed.add((row, first, last + 1))
    alike = defaultdict(list)
    for (row, start, end), category in categories.items():
        alike[end - start, category].append(rows[row][start:end])
    draws = torch.rand(len(categories), 2).tolist()
    for ((row, start, end), category), (chance, pick) in zip(
        categories.items(), draws, strict=True
    ):
        if chance < share and (row, start, end) not in fixed:
            others = alike[end - start, category]
            rows[row][start:end] = others[int(pick * len(others))]
    return input_ids.new_tensor(rows)


def without_stale_points(labels: Tensor, changed: Tensor) -> Tensor:
    """A point names its target's topic, so it is unknown once ``changed`` tokens are in that."""
    counts, (first, last) = changed.cumsum(1), labels[..., :2].clamp(min=0).unbind(2)
    stale = counts.gather(1, last) > counts.gather(1, (first - 1).clamp(min=0))
    return torch.cat([labels[..., :-1], labels[..., -1:].masked_fill(stale[..., None], -1)], dim=2)
