"""What the bundled model's card says of it: its domains, points, behaviour and calibration."""

import argparse
import json
import statistics
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import behaviour

import pingxi
from pingxi.data_scripts import find_corpus
from pingxi.labelled import Labelled, load_labelled
from pingxi.metrics.exact import Labels, exact_scores, unmatched
from pingxi.training.calibration import outcomes

PEOPLES_LABELS = ("lasted:test", "zhijiang2019-makeup:test", "zhijiang2019-laptop:test")
_LEVELS = ("triplet", "triplet_category", "point")


def by_domain(extractor: pingxi.Extractor, split: str) -> dict[str, dict[str, float]]:
    """Each domain of ``wide``, and last their mean."""
    domains = defaultdict(list)
    with find_corpus("wide").splits[split].sources[0].fetch().open("rb") as lines:
        for record in map(json.loads, lines):
            domains[record["domain"]].append(record)
    figures = {}
    for domain, records in sorted(domains.items()):
        found = extractor.extract([record["text"] for record in records])
        expected = [record["opinions"] for record in records]
        scores = exact_scores(found, expected, "offsets")
        figures[domain] = {level: scores[level]["f1"] for level in _LEVELS} | naming(
            found, expected
        )
    rows = list(figures.values())
    return figures | {"mean": {key: statistics.fmean(row[key] for row in rows) for key in rows[0]}}


def naming(found: Labels, expected: Labels) -> dict[str, float]:
    """Of the opinions whose triplet is right: how many have a point, and how many of those too."""
    pairs = [
        (opinion["point"], label["point"])
        for opinions, labels in zip(found, expected, strict=True)
        for opinion in opinions
        for label in labels
        if not unmatched([opinion], [label], "triplet", "offsets")
    ]
    named = [point == label for point, label in pairs if point]
    precision = 100 * sum(named) / max(len(named), 1)
    return {"point_coverage": 100 * len(named) / len(pairs), "point_precision": precision}


def calibration(extractor: pingxi.Extractor, data: Labelled) -> Iterator[dict[str, float]]:
    scores, right = outcomes(extractor.extract(data.texts), data)
    for low, high in pairwise((0, 0.5, 0.6, 0.7, 0.8, 0.85, 0.95, 1.001)):
        if (inside := (low <= scores) & (scores < high)).any():
            means = {"score": float(scores[inside].mean()), "right": float(right[inside].mean())}
            yield {"low": low, "high": min(high, 1), "opinions": int(inside.sum())} | means


def recall(extractor: pingxi.Extractor, data: Labelled) -> dict[str, float]:
    """Of the labelled targets with their polarity: found exactly, and found overlapping."""
    exact = loose = total = 0
    for answers in zip(extractor.extract(data.texts), data.opinions, strict=True):
        found, expected = (
            {(t["start"], t["end"], o["polarity"]) for o in opinions if (t := o["target"])}
            for opinions in answers
        )
        total, exact = total + len(expected), exact + len(found & expected)
        loose += sum(any(s < b and a < e and p == q for s, e, p in found) for a, b, q in expected)
    return {"targets": total, "exact": 100 * exact / total, "overlap": 100 * loose / total}


def measure(extractor: pingxi.Extractor) -> dict[str, Any]:
    suite = behaviour.outcomes(extractor)
    return {
        "domains": by_domain(extractor, "test"),
        "behaviour": {kind: [sum(own.values()), len(own)] for kind, own in suite.items()},
        "calibration": list(calibration(extractor, load_labelled("wide:test"))),
        "recall": {name: recall(extractor, load_labelled(name)) for name in PEOPLES_LABELS},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Score a model on each domain of wide.")
    parser.add_argument("--model")
    parser.add_argument("--split", default="dev")
    arguments = parser.parse_args()
    for domain, figures in by_domain(pingxi.load(arguments.model), arguments.split).items():
        print(f"{domain:16}", *(f"{name} {value:.1f}" for name, value in figures.items()), sep="  ")


if __name__ == "__main__":
    main()
