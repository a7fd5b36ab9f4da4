"""Score an extractor on labelled data."""

from typing import NotRequired, TypedDict

from pingxi.errors import PingxiError
from pingxi.extractor import Extractor
from pingxi.labelled import Labelled
from pingxi.metrics.exact import Match, Score, exact_scores, labelled_levels
from pingxi.metrics.single_target import SingleTargetScore, has_single_targets, single_target_score


class Evaluation(TypedDict):
    data: str
    reviews: int
    match: Match
    unplaced_labels: int
    scores: dict[str, Score]
    single_target: NotRequired[SingleTargetScore]


def evaluate(extractor: Extractor, data: Labelled) -> Evaluation:
    """Exact scores at each level that the data labels, and for one-target data the paper's too."""
    if not labelled_levels(data.opinions):
        raise PingxiError(f"{data.name} has no labelled opinions to score against")
    predictions = extractor.extract(data.texts)
    result: Evaluation = {
        "data": data.name,
        "reviews": len(predictions),
        "match": data.match,
        "unplaced_labels": data.count_unplaced(),
        "scores": exact_scores(predictions, data.opinions, data.match),
    }
    if has_single_targets(data.opinions):
        result["single_target"] = single_target_score(predictions, data.opinions)
    return result
