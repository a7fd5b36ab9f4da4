"""Choose on dev how sure an opinion model must be to give an opinion, and to name its point."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from pingxi.labelled import Labelled
from pingxi.metrics.exact import Labels, exact_score
from pingxi.modeling.base import BATCH_TOKENS
from pingxi.modeling.decoding import Decoder
from pingxi.modeling.encoding import Integers

THRESHOLDS = [step / 100 for step in range(20, 81, 2)]
_POINT_THRESHOLDS = [step / 100 for step in range(30, 81, 5)]
_POINT_F1_TO_SPEND = 0.5


def best_threshold(found: Labels, dev: Labelled) -> tuple[float, float]:
    """The threshold and its F1. Decoding is greedy, so what the lowest has ``found`` serves all."""

    def f1_at(threshold: float) -> float:
        kept = [[o for o in opinions if (o["score"] or 0) >= threshold] for opinions in found]
        return exact_score(kept, dev.opinions, "triplet", dev.match)["f1"]

    # Among equals, the threshold nearest one half.
    best = max(sorted(THRESHOLDS, key=lambda threshold: abs(threshold - 0.5)), key=f1_at)
    return best, f1_at(best)


@torch.no_grad()
def best_point_threshold(model: Any, tokenizer: Any, dev: Labelled) -> float:
    """A wrong name is worse than none, so this is the strictest that costs little point F1."""
    decoder, windows = Decoder.of(vars(model.config)), model.windows(dev.texts, tokenizer)
    outputs: dict[bytes, list[np.ndarray]] = {}

    def scored_once(input_ids: Integers) -> list[np.ndarray]:
        if (key := input_ids.tobytes()) not in outputs:
            outputs[key] = model.score_batch(input_ids, decoder.threshold)
        return outputs[key]

    f1 = {}
    for threshold in _POINT_THRESHOLDS:
        found = replace(decoder, point_threshold=threshold).read(windows, scored_once, BATCH_TOKENS)
        f1[threshold] = exact_score(found, dev.opinions, "point", dev.match)["f1"]
    # Where every threshold does as well, dev has too few wrong names to choose by.
    if min(f1.values()) >= max(f1.values()) - _POINT_F1_TO_SPEND:
        return decoder.point_threshold
    return max(own for own in f1 if f1[own] >= max(f1.values()) - _POINT_F1_TO_SPEND)
