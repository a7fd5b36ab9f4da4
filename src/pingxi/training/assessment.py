"""How far a run's dev score can be trusted, and what the run changed, in plain sentences."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pingxi.labelled import Labelled
from pingxi.metrics.exact import Labels, exact_score

FEW_REVIEWS = 50
# Two independent labellings agree at 86 to 89, so labels above this came from the model itself.
_UNCORRECTED_F1 = 92
_USELESS_F1 = 20
_RESAMPLES = 1000
_LEVEL_NAMES = {"triplet": "triplets", "triplet_category": "with category", "point": "points"}


def intervals(dev: Labelled, level: str, after: Labels, before: Labels | None) -> dict[str, Any]:
    """Where F1, and its change, fall in 95% of resamplings of the dev reviews."""
    size = len(dev.texts)
    draws = np.random.default_rng(0).multinomial(size, [1 / size] * size, _RESAMPLES)

    def resampled(answers: Labels) -> np.ndarray:
        pairs = zip(answers, dev.opinions, strict=True)
        scores = (exact_score([found], [expected], level, dev.match) for found, expected in pairs)
        right, total = (draws @ [(s["correct"], s["predicted"] + s["gold"]) for s in scores]).T
        f1: np.ndarray = 200 * right / np.maximum(total, 1)
        return f1

    figures = {"f1": resampled(after)}
    if before is not None:
        figures["change"] = figures["f1"] - resampled(before)
    return {
        name: np.percentile(own, [2.5, 97.5]).round(1).tolist() for name, own in figures.items()
    }


def is_trustworthy(training: Mapping[str, Any]) -> bool:
    return not _is_small(training) and not _is_uncorrected(training)


def _is_small(training: Mapping[str, Any]) -> bool:
    return bool(training["data"]["dev"]["reviews"] < FEW_REVIEWS)


def _is_uncorrected(training: Mapping[str, Any]) -> bool:
    return bool((training["dev_f1_before"] or 0) >= _UNCORRECTED_F1)


def remarks(training: Mapping[str, Any]) -> list[str]:
    """From what ``training.json`` holds."""
    return [*_score(training), *_doubts(training), *_schemes(training), *_kept(training)]


def _score(training: Mapping[str, Any]) -> Iterator[str]:
    count, before = training["data"]["dev"]["reviews"], training["dev_f1_before"]
    ranges = training.get("dev_intervals", {})
    yield f"Dev F1 is {training['dev_f1']:.1f}{_within(ranges.get('f1'))} on {count:,} reviews."
    if before is not None:
        change = f"{training['dev_f1'] - before:+.1f}{_within(ranges.get('change'))}"
        yield f"Before training it was {before:.1f}, so the change is {change}."
    scores, earlier = (training.get(key, {}).get("scores", {}) for key in ("dev", "dev_before"))
    for level, name in (("triplet_category", "With category, F1"), ("point", "Point F1")):
        if level in scores and level in earlier:
            yield f"{name} went from {earlier[level]['f1']:.1f} to {scores[level]['f1']:.1f}."


def _within(interval: Sequence[float] | None) -> str:
    return f" (95% interval: {interval[0]:.1f} to {interval[1]:.1f})" if interval else ""


def _doubts(training: Mapping[str, Any]) -> Iterator[str]:
    if _is_uncorrected(training):
        yield (
            "The dev labels are mostly the base model's own answers, uncorrected. So this score "
            "shows only that the two models agree, and not that either is right."
        )
    if _is_small(training):
        yield (
            f"Dev is too small to judge the model by. Give --dev a file of {FEW_REVIEWS} reviews "
            "or more, labelled without the model's help."
        )
    if "dev" in training and training["dev_f1"] < _USELESS_F1:
        yield (
            "This model has learned next to nothing, so do not use it. It needs many more labelled "
            "reviews. With few, fine-tune the bundled model instead."
        )
    elif training.get("dev_intervals", {}).get("change", [0, 0])[1] < 0:
        yield "On dev, this model is worse than its base."


def _schemes(training: Mapping[str, Any]) -> Iterator[str]:
    for name, scheme in training.get("schemes", {}).items():
        if scheme["extends"]:
            added = f"the labels added {scheme['added']}" if scheme["added"] else "none was added"
            yield f"The base's {name} are all kept, and {added}."
        elif scheme["dropped"]:
            yield (
                f"The labels have a whole scheme of {name} of their own, which replaces the "
                f"base's. To keep both, train with --set {name}=extend."
            )
        if rare := scheme["too_rare"]:
            yield f"{rare:,} of the labels' {name} have too few examples, and were not learned."


def _kept(training: Mapping[str, Any]) -> Iterator[str]:
    if training.get("rehearsed") is False:
        yield (
            "The labels mark opinions in another way than the base does. So the model learned that "
            "way, and did not rehearse the base's."
        )
    if kept := training.get("kept"):
        figures = ", ".join(f"{f1:.1f} ({_LEVEL_NAMES[level]})" for level, f1 in kept["f1"].items())
        yield (
            f"On {kept['reviews']:,} model-written reviews from other trades, its agreement with "
            f"the base is F1 {figures}. The rest is what training changed there."
        )
