"""From scored pairs of spans to opinions. Torch and ONNX Runtime both come through here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .encoding import Integers
from .points import point_classes
from .records import POLARITIES, Opinion, opinion_of, span_of
from .windows import Windows

PairScorer = Callable[[Integers], Sequence[np.ndarray]]
"""Input ids to the outputs of ``OpinionModel.score_pairs``."""


@dataclass(frozen=True)
class Decoder:
    threshold: float
    point_threshold: float
    categories: Sequence[str | None]
    points: Sequence[str | None]

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Decoder":
        points = [point for _, point in point_classes(config.get("points"))]
        categories = [*config["categories"]] or [None]
        return cls(config["threshold"], config.get("point_threshold", 0.0), categories, points)

    def read(
        self,
        windows: Windows,
        score_pairs: PairScorer,
        batch_tokens: int,
        map_batches: Callable[..., Iterable[Any]] = map,
    ) -> list[list[Opinion]]:
        """Each text's opinions in reading order. ``map_batches`` may be a thread pool's ``map``."""
        batches = list(windows.batches(batch_tokens))
        if not batches:
            return [[] for _ in windows.texts]
        outputs = list(map_batches(lambda batch: score_pairs(windows.input_ids(batch)), batches))
        window = np.concatenate([b[out[0][:, 0]] for b, out in zip(batches, outputs, strict=True)])
        pairs, scores, *named = map(np.concatenate, zip(*outputs, strict=True))
        point = named[0] * (named[1] >= self.point_threshold) if named else np.zeros_like(window)
        scores = scores.astype(np.float64).round(3)
        keep = (scores >= self.threshold) & windows.owns(window, pairs[:, 3])
        pairs = np.column_stack([pairs, point])
        return self._opinions(windows, window[keep], pairs[keep], scores[keep])

    def _opinions(
        self, windows: Windows, window: Integers, pairs: Integers, scores: np.ndarray
    ) -> list[list[Opinion]]:
        _, target_first, target_last, first, last, *classes = pairs.T
        target = np.where(target_first > 0, windows.offsets(window, target_first, target_last), 0)
        expression = windows.offsets(window, first, last)
        text_index = windows.text_index[window]
        reading_order = np.lexsort((*target[::-1], *expression[::-1], text_index))
        rows = np.vstack([text_index, target, expression, *classes]).T[reading_order]
        scores = scores[reading_order]
        keep = without_overlaps(rows, scores)

        opinions: list[list[Opinion]] = [[] for _ in windows.texts]
        for row, score in zip(rows[keep].tolist(), scores[keep].tolist(), strict=True):
            index, target_start, target_end, start, end, polarity, category, point = row
            text = windows.texts[index]
            opinions[index].append(
                opinion_of(
                    span_of(text, target_start, target_end) if target_end else None,
                    span_of(text, start, end),
                    POLARITIES[polarity],
                    self.categories[category],
                    score,
                    self.points[point],
                )
            )
        return opinions


def without_overlaps(rows: Integers, scores: np.ndarray) -> np.ndarray:
    """Keep the best of rival readings. Rivals' expressions overlap, so they stand in one run."""
    keep = np.ones(len(rows), dtype=bool)
    # Lifting offsets by the text's index puts all expressions on one line.
    starts, ends = (rows[:, 3:5] + (rows[:, :1] << 32)).T
    edges = np.flatnonzero(np.r_[True, starts[1:] >= np.maximum.accumulate(ends)[:-1], True])
    for run in np.flatnonzero(np.diff(edges) > 1).tolist():
        low, high = edges[run : run + 2].tolist()
        spans = rows[low:high, 1:5].tolist()
        kept: list[list[int]] = []
        for index in np.argsort(-scores[low:high], kind="stable").tolist():
            if any(_are_rivals(spans[index], other) for other in kept):
                keep[low + index] = False
            else:
                kept.append(spans[index])
    return keep


def _are_rivals(one: list[int], other: list[int]) -> bool:
    """Expressions may overlap only where one expression judges two separate, written targets."""
    if one[2:] != other[2:]:
        return one[2] < other[3] and other[2] < one[3]
    either_implicit = not (one[1] and other[1])
    return either_implicit or (one[0] < other[1] and other[0] < one[1])
