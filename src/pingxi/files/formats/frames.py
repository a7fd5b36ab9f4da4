"""pandas and Polars frames, in and out. Neither library is imported unless the user has done so."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

from pingxi.files.rows import Entry, Row, unique_names, with_added
from pingxi.files.writing.spreadsheets import REVIEW_NUMBER, flat_rows

_SLICE = 4096
_NUMBERS = {"score": "Float64"} | dict.fromkeys(
    ("target_start", "expression_start", REVIEW_NUMBER), "Int64"
)


def _library(value: Any) -> str | None:
    for name in ("pandas", "polars"):
        kinds = (getattr(sys.modules.get(name), kind, None) for kind in ("DataFrame", "LazyFrame"))
        if isinstance(value, tuple(filter(None, kinds))):
            return name
    return None


def is_frame(value: Any) -> bool:
    return _library(value) is not None


def collected(frame: Any) -> Any:
    return frame.lazy().collect() if _library(frame) == "polars" else frame


def frame_entries(frame: Any) -> Iterator[Entry]:
    frame = collected(frame)
    names = unique_names(frame.columns)
    rows = frame.iter_rows() if _library(frame) == "polars" else _pandas_rows(frame)
    for number, cells in enumerate(rows, 1):
        yield number, dict(zip(names, cells, strict=True)), 0  # the frame holds them anyway


def _pandas_rows(frame: Any) -> Iterator[list[Any]]:
    for start in range(0, len(frame), _SLICE):
        part = frame.iloc[start : start + _SLICE].astype(object)
        for cells in part.where(part.notna(), None).itertuples(index=False, name=None):
            # Lists that come from Parquet are NumPy arrays.
            yield [cell.tolist() if hasattr(cell, "tolist") else cell for cell in cells]


def answer_frame(frame: Any, answered: Sequence[tuple[Row, Any]], field: str, several: bool) -> Any:
    """The frame's own rows and types, repeated for each opinion, with the CSV output's columns."""
    header, *rows = flat_rows(answered, [], field, several)
    added = {name: [row[place] for row in rows] for place, name in enumerate(header)}
    places = [number - 1 for number in added.get(REVIEW_NUMBER, range(1, len(rows) + 1))]
    own = unique_names(frame.columns)
    names = list(with_added(dict.fromkeys(own), dict.fromkeys(header)))[: len(own)]
    kinds = {name: _NUMBERS.get(name) for name in header}
    if _library(frame) == "polars":
        polars = sys.modules["polars"]
        columns = [polars.Series(n, added[n], getattr(polars, kinds[n] or "String")) for n in added]
        return (
            frame[places].rename(dict(zip(frame.columns, names, strict=True))).with_columns(columns)
        )
    pandas = sys.modules["pandas"]
    # A number that named a column still does.
    labels = [
        old if str(old) == new else new for old, new in zip(frame.columns, names, strict=True)
    ]
    arrays = {n: pandas.array(v, kinds[n]) if kinds[n] == "Int64" else v for n, v in added.items()}
    return frame.take(places).set_axis(labels, axis=1).assign(**arrays)
