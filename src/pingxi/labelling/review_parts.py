"""Which of a row's several reviews a label belongs to."""

from collections.abc import Iterable
from typing import Any

from pingxi.files.rows import Row, review_text, value_at
from pingxi.modeling.records import Opinion, Record


def part_for(row: Row, stated: Any, words: Iterable[str]) -> tuple[Row, str | None]:
    """The column that a label states, or else the first that has its words; none if there is one.

    The row that comes back has that column among its parts.
    """
    parts = row.parts or {}
    if isinstance(stated, str) and stated not in parts:
        text = value_at(row.columns, stated)
        if text is not None and (parts or text != row.text):
            own = next((name for name, value in row.columns.items() if value == row.text), "text")
            parts = (parts or {own: row.text}) | {stated: review_text(text, row.line)}
            row = row.with_parts(parts)
    if not parts or stated in parts:
        return row, stated if parts else None
    words = list(words)
    return row, max(parts, key=lambda name: sum(word in parts[name] for word in words))


def records_of(row: Row, opinions: list[Opinion]) -> list[Record]:
    """A model reads one text at a time, so each of a row's reviews is a record of its own."""
    if row.parts is None:
        return [{"text": row.text, "opinions": opinions}]
    return [
        {"text": text, "opinions": [_plain(one) for one in opinions if one.get("column") == name]}
        for name, text in row.parts.items()
        if text
    ]


def with_column(opinion: Opinion, column: str | None) -> Opinion:
    marked: Any = {**opinion, "column": column}
    return opinion if column is None else marked


def with_columns_of(row: Row, opinions: list[Opinion]) -> list[Opinion]:
    """Opinions that were read before the row gained a part are in its first."""
    first = next(iter(row.parts or ()), None)
    return [one if "column" in one else with_column(one, first) for one in opinions]


def _plain(opinion: Opinion) -> Opinion:
    plain: Any = {name: value for name, value in opinion.items() if name != "column"}
    return plain  # type: ignore[no-any-return]
