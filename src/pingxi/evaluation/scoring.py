"""Score a model's answers on labelled data."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

from pingxi.errors import PingxiError
from pingxi.inference.extractor import Extractor
from pingxi.labelled import Labelled
from pingxi.metrics.exact import LEVELS, Match, Score, exact_scores
from pingxi.metrics.review_level import label_scores, macro_f1
from pingxi.metrics.single_target import SingleTargetScore, has_single_targets, single_target_score
from pingxi.modeling.records import POLARITIES
from pingxi.modeling.saved_format import TRIPLET


class Evaluation(TypedDict):
    """``scores`` is by level for opinions, and by label for sentiment and aspects."""

    data: str
    reviews: int
    scores: dict[str, Score]
    match: NotRequired[Match]
    unplaced_labels: NotRequired[int]
    single_target: NotRequired[SingleTargetScore]
    macro_f1: NotRequired[float]
    accuracy: NotRequired[float]


def evaluate(extractor: Extractor, data: Labelled) -> Evaluation:
    return score(
        extractor.extract(data.texts),
        data,
        extractor.field,
        extractor.labels,
        extractor.opinion_parts,
    )


def score(
    answers: list[Any],
    data: Labelled,
    field: str,
    aspects: Sequence[str] = (),
    parts: Sequence[str] = TRIPLET,
) -> Evaluation:
    """Aspects are scored for those of ``aspects`` that the data has too.

    Opinions are scored at the levels that need only the ``parts`` that the model gives.
    """
    expected = data.labels(field)
    if not any(expected):
        raise PingxiError(f"{data.name} has no labelled {field} to score against")
    result: Evaluation = {"data": data.name, "reviews": len(answers), "scores": {}}
    if field == "opinions":
        lacking = set(TRIPLET) - set(parts)
        scores = exact_scores(answers, expected, data.match).items()
        result["scores"] = {level: own for level, own in scores if not lacking & set(LEVELS[level])}
        if not result["scores"]:
            raise PingxiError(f"{data.name} labels nothing that this model gives")
        result["match"], result["unplaced_labels"] = data.match, data.count_unplaced()
        if has_single_targets(expected):
            result["single_target"] = single_target_score(answers, expected)
        return result
    found, expected = label_sets(answers, expected, field, aspects)
    labelled = set().union(*expected)
    names = [name for name in (aspects if field == "aspects" else POLARITIES) if name in labelled]
    if not names:
        raise PingxiError(f"{data.name} labels none of the model's aspects: {', '.join(aspects)}")
    result["scores"] = label_scores(found, expected, names)
    result["macro_f1"] = macro_f1(result["scores"])
    result["accuracy"] = 100 * sum(map(set.__eq__, found, expected)) / len(found)
    return result


def headline(result: Evaluation, levels: Sequence[str]) -> tuple[str, float]:
    """A model's one figure: F1 at the strictest of ``levels`` that was scored, or macro F1."""
    if "macro_f1" in result:
        return "macro", result["macro_f1"]
    level = [level for level in levels if level in result["scores"]][-1]
    return level, result["scores"][level]["f1"]


def label_sets(
    answers: list[Any], expected: list[Any], field: str, aspects: Sequence[str]
) -> tuple[list[set[Any]], list[set[Any]]]:
    if field == "sentiment":
        return [{answer and answer["label"]} for answer in answers], [{one} for one in expected]
    return list(map(set, answers)), [set(own or ()) & set(aspects) for own in expected]
