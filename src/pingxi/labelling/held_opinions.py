"""The opinions that rows already hold, as ``pingxi extract`` wrote them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from pingxi.files.reading import Reviews
from pingxi.files.rows import BadRowError, Row
from pingxi.files.writing.spreadsheets import (
    ADDED_COLUMNS,
    REVIEW_COLUMN,
    REVIEW_NUMBER,
    added_columns,
    unguarded,
)
from pingxi.labelling.opinion_rows import OpinionRows, group_by_review
from pingxi.labelling.record_lines import read_row
from pingxi.labelling.review_parts import with_columns_of
from pingxi.modeling.records import Opinion

Held = Iterator[tuple[Row, list[Opinion]]]


def held_opinions(reviews: Reviews) -> Held | None:
    """Each review with its opinions, or ``None``, with nothing read, if there are none to read."""
    columns = reviews.sample[0].columns if reviews.sample else {}
    # A sheet that an earlier release wrote has no points.
    if columns.keys() >= set(ADDED_COLUMNS["opinions"]) - {"point"}:
        return _from_sheet(reviews)
    if isinstance(columns.get("opinions"), list):
        return (_checked(row, read_row, row) for row in reviews)
    return None


def _from_sheet(reviews: Reviews) -> Held:
    sheet = OpinionRows(reviews.sample)
    first = reviews.sample[0].columns
    several = (REVIEW_COLUMN, REVIEW_NUMBER) in pairwise(first)
    added = [name for name in added_columns("opinions", several) if name in first]
    for group in group_by_review(reviews):
        review = group[0]
        opinions: list[Opinion] = []
        for row in group:
            review, opinion = _checked(row, sheet.read_in, row, review, opinions)
            opinions += [opinion] if opinion else []
        yield (
            review._replace(columns=_own_columns(review, added)),
            with_columns_of(review, opinions),
        )


def _own_columns(row: Row, added: Sequence[str]) -> dict[str, Any]:
    """The columns as the input had them, so that ``category`` means the user's."""
    names = {name: name for name in row.columns if name not in added}
    names |= {f"input_{name}": name for name in added if f"input_{name}" in names}
    values = ((name, row.columns[key]) for key, name in names.items())
    return {name: unguarded(value) if isinstance(value, str) else value for name, value in values}


def _checked(row: Row, read: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return read(*arguments)
    except ValueError as error:
        raise BadRowError(row.line, str(error)) from None
