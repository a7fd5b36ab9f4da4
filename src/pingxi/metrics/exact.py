"""Exact-match precision, recall and F1, micro-averaged over reviews."""

from collections.abc import Hashable, Sequence
from typing import Literal, TypedDict

from pingxi.modeling.records import Opinion, Span

Match = Literal["offsets", "text"]
Labels = Sequence[Sequence[Opinion]]

LEVELS = {
    "target": ("target",),
    "expression": ("expression",),
    "pair": ("target", "expression"),
    "triplet": ("target", "expression", "polarity"),
    "triplet_category": ("target", "expression", "polarity", "category"),
    "point": ("polarity", "point"),
}


class Score(TypedDict):
    """Precision, recall and F1 are percentages."""

    precision: float
    recall: float
    f1: float
    correct: int
    predicted: int
    gold: int


def score_of(correct: int, predicted: int, gold: int) -> Score:
    return {
        "precision": 100 * correct / max(predicted, 1),
        "recall": 100 * correct / max(gold, 1),
        "f1": 200 * correct / max(predicted + gold, 1),
        "correct": correct,
        "predicted": predicted,
        "gold": gold,
    }


def exact_score(predictions: Labels, references: Labels, level: str, match: Match) -> Score:
    """Compare the distinct items of each review. An implicit target matches only another."""
    correct = predicted = gold = 0
    for found, expected in zip(predictions, references, strict=True):
        found_keys, expected_keys = _keys(found, level, match), _keys(expected, level, match)
        correct += len(found_keys & expected_keys)
        predicted += len(found_keys)
        gold += len(expected_keys)
    return score_of(correct, predicted, gold)


def exact_scores(predictions: Labels, references: Labels, match: Match) -> dict[str, Score]:
    """Scores at every level that the references label."""
    return {
        level: exact_score(predictions, references, level, match)
        for level in labelled_levels(references)
    }


def unmatched(
    opinions: Sequence[Opinion], others: Sequence[Opinion], level: str, match: Match
) -> list[Opinion]:
    known = _keys(others, level, match)
    return [opinion for opinion in opinions if _keys([opinion], level, match) - known]


def labelled_levels(references: Labels) -> list[str]:
    """From the loosest to the strictest."""
    fields = {f for opinions in references for o in opinions for f, value in o.items() if value}
    return [level for level, needed in LEVELS.items() if fields >= set(needed[1:] or needed)]


def _keys(opinions: Sequence[Opinion], level: str, match: Match) -> set[Hashable]:
    def span_key(span: Span | None) -> Hashable:
        if span is None:
            return None
        # Placed or not is part of the key, so that a label missing from its text is always a miss.
        return (span["text"], span["start"] if match == "offsets" else span["start"] < 0)

    keys: set[Hashable] = set()
    for opinion in opinions:
        if level == "point" and not opinion.get("point"):
            continue
        values = {
            "target": span_key(opinion["target"]),
            "expression": span_key(opinion["expression"]),
            "polarity": opinion["polarity"],
            "category": opinion["category"],
            "point": opinion.get("point"),
        }
        keys.add(tuple(values[field] for field in LEVELS[level]))
    return keys - {(None,)}
