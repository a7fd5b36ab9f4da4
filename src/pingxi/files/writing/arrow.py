"""Records as Arrow tables, and as Parquet."""

import datetime
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import parquet

from pingxi.files.rows import Row, with_added
from pingxi.files.writing.output import as_text, whole_characters

_SPAN = pa.struct({"text": pa.string(), "start": pa.int32(), "end": pa.int32()})
_CLASSES = {
    "polarity": pa.string(),
    "category": pa.string(),
    "point": pa.string(),
    "score": pa.float64(),
}
ANSWER_TYPES = {
    "opinions": pa.list_(pa.struct({"target": _SPAN, "expression": _SPAN} | _CLASSES)),
    "sentiment": pa.struct({"label": pa.string(), "score": pa.float64()}),
    "aspects": pa.list_(pa.string()),
}
_ARROW_TYPES = {
    frozenset({bool}): pa.bool_(),
    frozenset({"small", int}): pa.int64(),
    frozenset({"small", float}): pa.float64(),
    frozenset({datetime.datetime}): pa.timestamp("us"),
}


def with_answers(table: pa.Table, field: str, answers: Sequence[Any], several: bool) -> pa.Table:
    """The type is given, since a batch with no opinion, or no target, would not show it."""
    columns = dict(zip(table.column_names, table.columns, strict=True))
    kind = ANSWER_TYPES[field]
    if several and field == "opinions":
        kind = pa.list_(pa.struct([*kind.value_type, pa.field("column", pa.string())]))
    return pa.table(with_added(columns, {field: _array(answers, kind)}))


def with_words(
    table: pa.Table, names: Sequence[str], answers: Sequence[dict[str, str]]
) -> pa.Table:
    """A column of text for each of the answers' ``names``."""
    columns = dict(zip(table.column_names, table.columns, strict=True))
    added = {name: pa.array([answer[name] for answer in answers], pa.string()) for name in names}
    return pa.table(with_added(columns, added))


def infer_schema(rows: Iterable[Row]) -> pa.Schema:
    """A column whose values no one type holds exactly becomes text."""
    kinds: dict[str, set[Any]] = defaultdict(set)
    for row in rows:
        for name, value in row.columns.items():
            kind: Any = type(value)
            if kind is int and abs(value) < 2**63:
                kind = "small" if abs(value) < 2**53 else int
            elif kind is int:
                kind = str
            kinds[name].add(kind)
    return pa.schema({name: _type_for(own - {type(None)}) for name, own in kinds.items()})


def _type_for(kinds: set[Any]) -> pa.DataType:
    fitting = (arrow for held, arrow in _ARROW_TYPES.items() if kinds and kinds <= held)
    return next(fitting, pa.string())


def write_parquet(
    file: BinaryIO,
    runs: Iterable[list[tuple[Row, Any]]],
    schema: pa.Schema,
    add: Callable[[pa.Table, list[Any]], pa.Table],
) -> None:
    """``add`` puts a run's answers beside its own columns."""

    def table(run: list[tuple[Row, Any]]) -> pa.Table:
        rows, answers = [row for row, _ in run], [answer for _, answer in run]
        own = {c.name: _array([row.columns.get(c.name) for row in rows], c.type) for c in schema}
        return add(pa.table(own), answers)

    with parquet.ParquetWriter(file, table([]).schema) as writer:
        for run in runs:
            writer.write_table(table(run))


def _array(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    if kind == pa.string():
        values = [value if isinstance(value, str | None) else as_text(value) for value in values]
    try:
        return pa.array(values, kind)
    except UnicodeEncodeError:
        return pa.array(whole_characters(list(values)), kind)
