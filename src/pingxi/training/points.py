"""Which points a model learns, and how sure it must be to name one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import torch

from pingxi.labelled import Labelled
from pingxi.metrics.exact import exact_score
from pingxi.modeling.decoding import Decoder, PairScorer
from pingxi.modeling.point_head import PointNamer
from pingxi.modeling.records import POLARITIES
from pingxi.modeling.windows import Windows

_MIN_POLARITY_SHARE = 0.2
_THRESHOLDS = [step / 100 for step in range(30, 81, 5)]
_F1_TO_SPEND = 1.0


def choose_points(labels: Iterable[tuple[str, str]], min_count: int) -> dict[str, list[str]]:
    """From each opinion's point and polarity, the points that each polarity may have.

    A point may have two polarities, as 味道/甜 does, but not one that only stray labels give it.
    """
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for point, polarity in labels:
        counts[point][polarity] += 1
    points = {
        polarity: sorted(
            point
            for point, own in counts.items()
            if own.total() >= min_count and own[polarity] >= _MIN_POLARITY_SHARE * own.total()
        )
        for polarity in POLARITIES
    }
    return {polarity: own for polarity, own in points.items() if own}


@torch.no_grad()
def carry_over(old: PointNamer, new: PointNamer) -> None:
    """Give ``new`` what ``old`` knows of each topic, verdict and point that they share."""
    new.hidden.load_state_dict(old.hidden.state_dict())
    for old_names, new_names, old_rows, new_rows in (
        (old.topic_names, new.topic_names, old.topics.weight, new.topics.weight),
        (old.verdict_names, new.verdict_names, old.verdicts.weight, new.verdicts.weight),
        (old.classes, new.classes, old.own.weight, new.own.weight),
        (old.classes, new.classes, old.own.bias, new.own.bias),
    ):
        known = {name: row for row, name in enumerate(old_names)}
        new_rows.zero_()
        for row, name in enumerate(new_names):
            if name in known:
                new_rows[row] = old_rows[known[name]]


def best_point_threshold(
    decoder: Decoder, windows: Windows, score_pairs: PairScorer, dev: Labelled
) -> float:
    """A wrong name is worse than none: the strictest threshold that costs little point F1."""
    outputs = {}

    def remembered(input_ids):  # type: ignore[no-untyped-def]
        if (key := input_ids.tobytes()) not in outputs:
            outputs[key] = score_pairs(input_ids)
        return outputs[key]

    f1 = {}
    for threshold in _THRESHOLDS:
        found = replace(decoder, point_threshold=threshold).read(windows, remembered, 2048)
        f1[threshold] = exact_score(found, dev.opinions, "point", dev.match)["f1"]
    return max(t for t in _THRESHOLDS if f1[t] >= max(f1.values()) - _F1_TO_SPEND)
