"""Rows from formats that programs write: JSON, JSON Lines and Parquet."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from pingxi.files.rows import BadRowError, Row, matching_columns, review_column, review_text
from pingxi.files.streams import Stream

_NOT_SPACE = re.compile(r"\S")


def object_rows(items: Iterable[tuple[int, Any]], column: str | None) -> Iterator[Row]:
    for line, columns in items:
        if isinstance(columns, str):
            columns = {"text": columns}
        if not isinstance(columns, dict):
            raise BadRowError(line, 'not a JSON object, such as {"text": "…"}')
        holder = columns
        if column is None or column not in holder:
            # A Label Studio task keeps its review under "data".
            if isinstance(columns.get("data"), dict) and not matching_columns(columns, column):
                holder = columns["data"]
            column = review_column(holder, column, line)
        yield Row(line, review_text(holder[column], line), columns)


def json_lines_rows(lines: Iterator[str], column: str | None) -> Iterator[Row]:
    def objects() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(lines, 1):
            if line.strip():
                try:
                    # Not orjson, which would round a long order number and refuse half an emoji.
                    yield number, json.loads(line)
                except (ValueError, RecursionError) as error:
                    cause = getattr(error, "msg", error)
                    raise BadRowError(number, f"not one whole JSON object ({cause})") from None

    return object_rows(objects(), column)


def json_rows(lines: Iterator[str], column: str | None) -> Iterator[Row]:
    """A list of reviews, an object around one such list, or objects one after another."""
    text, decoder = "".join(lines), json.JSONDecoder()
    values: list[Any] = []
    end = 0
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise BadRowError(len(values) + 1, f"not valid JSON ({error})") from None
        values.append(value)
    if len(values) == 1:
        values = _listed(values[0], column) or ([] if values[0] == [] else values)
    return object_rows(enumerate(values, 1), column)


def _listed(value: Any, column: str | None) -> list[Any]:
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        return []
    if any(not isinstance(value[name], list) for name in matching_columns(value, column)):
        return []
    inner = [_listed(part, column) for part in value.values()]
    lists = [items for items in inner if items and isinstance(items[0], dict)] or [
        *filter(None, inner)
    ]
    return lists[0] if len(lists) == 1 else []


def parquet_rows(stream: Stream, column: str | None) -> Iterator[Row]:
    from pyarrow.parquet import ParquetFile

    batches = ParquetFile(stream.random_access(), pre_buffer=False).iter_batches(4096)
    rows = (columns for batch in batches for columns in batch.to_pylist())
    return object_rows(enumerate(rows, 1), column)
