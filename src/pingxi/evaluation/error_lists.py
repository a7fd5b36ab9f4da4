"""List what a model got wrong, as a spreadsheet."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pingxi.evaluation.scoring import label_sets
from pingxi.files.writing.output import open_output
from pingxi.files.writing.spreadsheets import write_csv
from pingxi.labelled import Labelled
from pingxi.metrics.exact import labelled_levels, unmatched
from pingxi.modeling.records import reading_order


def write_errors(
    path: Path, answers: list[Any], data: Labelled, field: str, aspects: Sequence[str] = ()
) -> None:
    """A spreadsheet of each label that was missed, and each answer that matches none."""
    if field == "opinions":
        rows = _opinion_errors(answers, data)
    else:
        rows = _label_errors(data.texts, *label_sets(answers, data.labels(field), field, aspects))
    with open_output(path) as file:
        write_csv(file, rows)


def _opinion_errors(answers: list[Any], data: Labelled) -> Iterator[list[Any]]:
    yield ["review", "error", "target", "expression", "polarity", "category", "point", "score"]
    # Only what both sides give can be compared: a boundary model has no polarity.
    given = labelled_levels(answers) or labelled_levels(data.opinions)
    given = [level for level in given if level != "point"]  # which is a review's, with no span
    level = [level for level in labelled_levels(data.opinions) if level in given][-1:] or ["target"]
    for text, found, expected in zip(data.texts, answers, data.opinions, strict=True):
        errors = [("missed", o) for o in unmatched(expected, found, level[0], data.match)]
        errors += [("extra", o) for o in unmatched(found, expected, level[0], data.match)]
        for kind, o in sorted(errors, key=lambda error: reading_order(error[1])):
            words = (span and span["text"] for span in (o["target"], o["expression"]))
            yield [text, kind, *words, o["polarity"], o["category"], o["point"], o["score"]]


def _label_errors(
    texts: list[str], found: list[set[Any]], expected: list[set[Any]]
) -> Iterator[list[Any]]:
    yield ["review", "labelled", "answered"]
    for text, *sides in zip(texts, expected, found, strict=True):
        if sides[0] != sides[1]:
            yield [text, *(" ".join(sorted(filter(None, side))) for side in sides)]
