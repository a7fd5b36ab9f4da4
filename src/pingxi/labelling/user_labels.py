"""A user's labelled file, in whichever of the layouts that we know it is."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pingxi.errors import PingxiError
from pingxi.files.reading import Columns, open_reviews
from pingxi.files.rows import BadRowError, Row, named_column
from pingxi.files.writing.output import whole_characters
from pingxi.inference.loading import judge
from pingxi.labelling import doccano, label_studio, record_lines
from pingxi.labelling.label_columns import Names, find_column, is_label_column, label_columns
from pingxi.labelling.opinion_rows import OpinionRows, group_by_review
from pingxi.labelling.polarities import Polarities
from pingxi.labelling.review_parts import records_of, with_columns_of
from pingxi.modeling.records import Opinion, Record, reading_order

_TOOLS: dict[str, Callable[[Row], list[Opinion] | None]] = {
    "annotations": label_studio.read_opinions,
    "predictions": label_studio.read_opinions,
    "entities": doccano.read_opinions,
}

logger = logging.getLogger(__name__)


class _Faults:
    """Gathers every bad label, so that one run shows how much there is to put right."""

    def __init__(self) -> None:
        self.found: list[tuple[int, str]] = []

    @contextmanager
    def noted(self, row: Row) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.found.append((row.line, str(error)))
        except (KeyError, TypeError, AttributeError) as error:
            self.found.append((row.line, f"a label is not laid out as exported ({error!r})"))

    def check(self) -> None:
        if self.found:
            (line, cause), *others = self.found
            listed = ", ".join(str(other) for other, _ in others[:20])
            more = f". Bad labels elsewhere: {len(others)}, at {listed}" if others else ""
            raise BadRowError(line, cause + more)


def read_labelled(
    source: Any, column: Columns = None, field: str = "opinions", encoding: str | None = None
) -> list[Record]:
    """Every review, with its ``field`` checked. Only ``aspects`` and ``text`` need no labels."""
    faults = _Faults()
    with open_reviews(
        source, judge, column=column, encoding=encoding, ignored=is_label_column
    ) as reviews:
        rows = list(reviews)
        if not rows:
            return []
        if field == "opinions":
            records = list(_opinions(rows, reviews.review_columns, faults))
        else:
            records = list(_review_labels(rows, field, faults))
        faults.check()
    if not records:
        raise PingxiError(
            f"{reviews.name} has no task that was submitted: label some, then export as JSON"
        )
    whole: list[Record] = whole_characters(records)
    return whole


def _opinions(rows: list[Row], review_columns: list[str], faults: _Faults) -> Iterator[Record]:
    names = rows[0].columns
    if not any(isinstance(names.get(key), list) for key in ("opinions", *_TOOLS)):
        labels = label_columns(rows, review_columns)
        if labels["expression"] or labels["target"]:
            yield from _from_spreadsheet(rows, labels, faults)
            return
    if "opinions" in names:
        for row in rows:
            with faults.noted(row):
                yield from records_of(*record_lines.read_row(row))
        return
    read = next((reader for key, reader in _TOOLS.items() if key in names), None)
    if read is None:
        raise BadRowError(
            rows[0].line,
            'no labels found: give records with "opinions", a spreadsheet with the columns target, '
            "expression and polarity, Label Studio's JSON (not JSON-MIN), or doccano's relations",
        )
    skipped = 0
    for row in rows:
        row = _as_shown(row)
        with faults.noted(row):
            if (opinions := read(row)) is None:
                skipped += 1
            else:
                yield {"text": row.text, "opinions": opinions}
    if skipped:
        logger.warning("%d tasks were skipped or never submitted, and are left out", skipped)


def _as_shown(row: Row) -> Row:
    """A labelling tool shows one text, whatever else its task holds."""
    if row.parts is None:
        return row
    return Row(
        row.line, row.parts[named_column(row.parts, "text") or next(iter(row.parts))], row.columns
    )


def _from_spreadsheet(rows: list[Row], labels: Names, faults: _Faults) -> Iterator[Record]:
    """Rows about one text are gathered wherever they stand, since people sort their sheets."""
    sheet = OpinionRows(rows, labels)
    by_text: dict[str, tuple[Row, list[Opinion]]] = {}
    for group in group_by_review(rows):
        text = group[0].text
        review, opinions = by_text.get(text, (group[0], []))
        for row in group:
            with faults.noted(row):
                review, opinion = sheet.read_in(row, review, opinions)
                if opinion and opinion not in opinions:
                    opinions.append(opinion)
        by_text[text] = review, opinions
    for review, opinions in by_text.values():
        yield from records_of(review, with_columns_of(review, sorted(opinions, key=reading_order)))


def _review_labels(rows: list[Row], field: str, faults: _Faults) -> Iterator[Record]:
    if field == "text":
        yield from (record for row in rows for record in records_of(row, []))
        return
    name = find_column(rows[0].columns, field)
    if name is None and field == "sentiment":
        raise BadRowError(rows[0].line, "no labels found: add a column named sentiment or label")
    values: list[Any] = [row.columns.get(name or "") for row in rows]
    values = [value.get("label") if isinstance(value, dict) else value for value in values]
    polarity = Polarities(values)
    for row, value in zip(rows, values, strict=True):
        record: Record = {"text": row.text, "opinions": []}
        with faults.noted(row):
            if field == "sentiment":
                record["sentiment"] = polarity(value)
                if row.text.strip() and not record["sentiment"]:
                    raise ValueError("the review has no sentiment")
            elif name:
                listed = isinstance(value, list)
                record["aspects"] = value if listed else re.findall(r"[^\s,，、;；]+", value or "")
            yield record
