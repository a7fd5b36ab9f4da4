"""Score a model's answers on labelled data."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from pingxi.errors import PingxiError
from pingxi.extractor import Extractor
from pingxi.files.output import open_output
from pingxi.files.spreadsheets import write_csv
from pingxi.labelled import Labelled
from pingxi.metrics.exact import Match, Score, exact_scores, labelled_levels, unmatched
from pingxi.metrics.review_level import label_scores, macro_f1
from pingxi.metrics.single_target import SingleTargetScore, has_single_targets, single_target_score
from pingxi.modeling.records import POLARITIES, reading_order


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
    return score(extractor.extract(data.texts), data, extractor.field, extractor.labels)


def score(
    answers: list[Any], data: Labelled, field: str, aspects: Sequence[str] = ()
) -> Evaluation:
    """Aspects are scored for those of ``aspects`` that the data has too."""
    expected = data.labels(field)
    if not any(expected):
        raise PingxiError(f"{data.name} has no labelled {field} to score against")
    result: Evaluation = {"data": data.name, "reviews": len(answers), "scores": {}}
    if field == "opinions":
        result["scores"] = exact_scores(answers, expected, data.match)
        result["match"], result["unplaced_labels"] = data.match, data.count_unplaced()
        if has_single_targets(expected):
            result["single_target"] = single_target_score(answers, expected)
        return result
    found, expected = _label_sets(answers, expected, field, aspects)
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


def _label_sets(
    answers: list[Any], expected: list[Any], field: str, aspects: Sequence[str]
) -> tuple[list[set[Any]], list[set[Any]]]:
    if field == "sentiment":
        return [{answer and answer["label"]} for answer in answers], [{one} for one in expected]
    return list(map(set, answers)), [set(own or ()) & set(aspects) for own in expected]


def write_errors(
    path: Path, answers: list[Any], data: Labelled, field: str, aspects: Sequence[str] = ()
) -> None:
    """A spreadsheet of each label that was missed, and each answer that matches none."""
    if field == "opinions":
        rows = _opinion_errors(answers, data)
    else:
        rows = _label_errors(data.texts, *_label_sets(answers, data.labels(field), field, aspects))
    with open_output(path) as file:
        write_csv(file, rows)


def _opinion_errors(answers: list[Any], data: Labelled) -> Iterator[list[Any]]:
    yield ["review", "error", "target", "expression", "polarity", "category", "score"]
    # Only what both sides give can be compared: a boundary model has no polarity.
    given = labelled_levels(answers) or labelled_levels(data.opinions)
    level = [level for level in labelled_levels(data.opinions) if level in given][-1:] or ["target"]
    for text, found, expected in zip(data.texts, answers, data.opinions, strict=True):
        errors = [("missed", o) for o in unmatched(expected, found, level[0], data.match)]
        errors += [("extra", o) for o in unmatched(found, expected, level[0], data.match)]
        for kind, o in sorted(errors, key=lambda error: reading_order(error[1])):
            words = (span and span["text"] for span in (o["target"], o["expression"]))
            yield [text, kind, *words, o["polarity"], o["category"], o["score"]]


def _label_errors(
    texts: list[str], found: list[set[Any]], expected: list[set[Any]]
) -> Iterator[list[Any]]:
    yield ["review", "labelled", "answered"]
    for text, *sides in zip(texts, expected, found, strict=True):
        if sides[0] != sides[1]:
            yield [text, *(" ".join(sorted(filter(None, side))) for side in sides)]
