"""Scores for reviews with exactly one target: exact match, and Wang and Chen's (2023) own."""

from typing import TypedDict

from pingxi.metrics.exact import Labels
from pingxi.modeling.records import UNPLACED

_BORDER_TOLERANCE = 10


class SingleTargetScore(TypedDict):
    """Percentages. ``exact_match`` is the paper's accuracy; its F1 is more lenient than others'."""

    exact_match: float
    paper_precision: float
    paper_recall: float
    paper_f1: float


def has_single_targets(references: Labels) -> bool:
    """Whether each review labels one target, at one or more places, and no expression."""
    return all(
        len({o["target"] and o["target"]["text"] for o in opinions}) == 1
        and not any(o["expression"] for o in opinions)
        for opinions in references
    )


def single_target_score(predictions: Labels, references: Labels) -> SingleTargetScore:
    """Each review's best-scored target is its answer.

    It is a true positive if equal to the label, a false positive if it contains the label with
    under ten characters to spare, and otherwise a false negative.
    """
    exact = loose = 0
    for found, expected in zip(predictions, references, strict=True):
        label = expected[0]["target"]
        ranked = sorted(found, key=lambda opinion: -(opinion["score"] or 0))
        answer = next((o["target"]["text"] for o in ranked if o["target"]), "")
        if label and label["start"] != UNPLACED and label["text"] in answer:
            spare = len(answer) - len(label["text"])
            exact += spare == 0
            loose += 0 < spare < _BORDER_TOLERANCE
    wrong = len(references) - exact - loose
    return {
        "exact_match": 100 * exact / max(len(references), 1),
        "paper_precision": 100 * exact / max(exact + loose, 1),
        "paper_recall": 100 * exact / max(exact + wrong, 1),
        "paper_f1": 200 * exact / max(2 * exact + loose + wrong, 1),
    }
