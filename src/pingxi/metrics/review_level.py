"""Scores for labels of a whole review: its sentiment, or its aspects."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean

from pingxi.metrics.exact import Score, score_of

LabelSets = Sequence[Collection[str | None]]


def label_scores(found: LabelSets, expected: LabelSets, names: Iterable[str]) -> dict[str, Score]:
    pairs = list(zip(found, expected, strict=True))
    return {
        name: score_of(
            sum(name in one and name in other for one, other in pairs),
            sum(name in one for one in found),
            sum(name in other for other in expected),
        )
        for name in names
    }


def macro_f1(scores: Mapping[str, Score]) -> float:
    return fmean(score["f1"] for score in scores.values())
