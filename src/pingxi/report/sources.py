"""Summarize a file or some records, finding their opinions unless they already hold them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from pingxi.errors import PingxiError
from pingxi.files.objects import object_rows
from pingxi.files.reading import open_reviews
from pingxi.files.rows import BadRowError, Row
from pingxi.files.spreadsheets import ADDED_COLUMNS, unguarded
from pingxi.inference.extractor import Extractor
from pingxi.inference.loading import categorise, lexicon_of, load
from pingxi.labelling.opinion_rows import OpinionRows, group_by_review
from pingxi.labelling.record_lines import read_opinions
from pingxi.modeling.records import Opinion
from pingxi.report.summary import summarize_rows

Answered = Iterator[tuple[Row, list[Opinion]]]


def summarize(
    reviews: str | Path | Iterable[str | Mapping[str, Any]],
    *,
    column: str | None = None,
    by: str | None = None,
    date: str | None = None,
    groups: str | Path | None = None,
    lexicon: str | Path | None = None,
    model: str | Path | Extractor | None = None,
    file_format: str | None = None,
    on_read: Callable[[int], None] | None = None,
) -> dict[str, Any]:
    """What ``pingxi report`` shows, from a file's path, or from texts or records.

    Opinions that the reviews already hold are used as they are, unless ``model`` is given.
    """

    def summary_of(rows: Iterator[Row]) -> dict[str, Any]:
        answered = _answered(rows, model)
        if lexicon is not None:
            own = lexicon_of(lexicon)
            answered = ((row, categorise(opinions, own)) for row, opinions in answered)
        return summarize_rows(answered, by=by, date=date, groups=groups)

    if isinstance(reviews, str | Path):
        path = Path(reviews)
        with open_reviews(path, file_format=file_format, column=column, on_read=on_read) as rows:
            return summary_of(rows)
    try:
        return summary_of(object_rows(enumerate(reviews, 1), column))
    except BadRowError as error:
        raise PingxiError(f"review {error}") from None


def _answered(rows: Iterator[Row], model: str | Path | Extractor | None) -> Answered:
    first = list(islice(rows, 1))
    columns, rows = first[0].columns if first else {}, chain(first, rows)
    # A sheet that an earlier release wrote has no points.
    if columns.keys() >= set(ADDED_COLUMNS["opinions"]) - {"point"}:
        answered = _from_spreadsheet(first, rows)
    elif isinstance(columns.get("opinions"), list):
        answered = ((row, _checked(row, read_opinions, row)) for row in rows)
    else:
        return _extracted(rows, model)
    return answered if model is None else _extracted((row for row, _ in answered), model)


def _extracted(rows: Iterator[Row], model: str | Path | Extractor | None) -> Answered:
    extractor = model if isinstance(model, Extractor) else load(model)
    # A tagger of targets alone would give a page of zeros.
    if "polarity" not in extractor.opinion_parts:
        raise PingxiError("a report needs opinions with a polarity, which this model does not give")
    for run in extractor.stream(rows, attrgetter("text")):
        yield from zip(*run, strict=True)


def _from_spreadsheet(first: list[Row], rows: Iterator[Row]) -> Answered:
    sheet = OpinionRows(first)
    for group in group_by_review(rows):
        opinions: list[Opinion] = []
        for row in group:
            opinions += filter(None, [_checked(row, sheet.read, row, group[0].text, opinions)])
        yield group[0]._replace(columns=_own_columns(group[0])), opinions


def _own_columns(row: Row) -> dict[str, Any]:
    """The columns as the input had them, so that ``--by category`` means the user's."""
    added = ADDED_COLUMNS["opinions"]
    names = {name: name for name in row.columns if name not in added}
    names |= {f"input_{name}": name for name in added if f"input_{name}" in names}
    values = ((name, row.columns[key]) for key, name in names.items())
    return {name: unguarded(value) if isinstance(value, str) else value for name, value in values}


def _checked(row: Row, read: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return read(*arguments)
    except ValueError as error:
        raise BadRowError(row.line, str(error)) from None
