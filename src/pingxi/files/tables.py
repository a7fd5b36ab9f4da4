"""Rows from tables that people made: separated text, and Excel workbooks."""

import csv
import logging
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, islice
from typing import Any

from pingxi.files.rows import (
    MAX_REVIEW_CHARACTERS,
    TOO_LONG,
    BadRowError,
    Row,
    matching_columns,
    review_column,
    review_text,
)
from pingxi.files.streams import HEAD_LINES, Stream

Cells = tuple[int, Sequence[Any]]

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"

logger = logging.getLogger(__name__)


def _filled(cells: Sequence[Any]) -> int:
    return sum(cell is not None and bool(str(cell).strip()) for cell in cells)


def _header_index(head: Sequence[Cells], column: str | None) -> int | None:
    """The first row that names a review column. One that names nothing else may be a title."""
    named = [index for index, (_, cells) in enumerate(head) if matching_columns(cells, column)]
    return min(named, key=lambda index: _filled(head[index][1]) == 1, default=None)


def _table_rows(rows: Iterator[Cells], column: str | None, *, padded: bool) -> Iterator[Row]:
    """With ``padded``, a row may leave out its last empty cells."""
    head = list(islice(rows, HEAD_LINES))
    if not any(_filled(cells) for _, cells in head) and not any(_filled(c) for _, c in rows):
        return
    index = _header_index(head, column)
    if index is None:  # the fullest row is the likeliest header, for the message to list
        index = max(range(len(head)), key=lambda index: _filled(head[index][1]))
    line, cells = head[index]
    width = len(cells)
    while cells and not _filled(cells[-1:]):  # separators that end every line
        cells = cells[:-1]
    names = [str(cell) if _filled([cell]) else f"column_{n}" for n, cell in enumerate(cells, 1)]
    column = review_column(list(dict.fromkeys(names)), column, line)
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise BadRowError(line, f"the header has {count} columns named {name!r}")
    for line, cells in chain(head[index + 1 :], rows):
        if len(cells) != len(names):
            if not _filled(cells) or (padded and len(cells) < len(names)):
                cells = [*cells, *[None if padded else ""] * len(names)]
            elif (padded or len(cells) <= width) and _filled(cells[len(names) :]):
                names += [f"column_{n + 1}" for n in range(len(names), len(cells))]
            elif len(cells) < len(names) or _filled(cells[len(names) :]):
                cause = f"{len(cells)} cells where the header has {len(names)}"
                raise BadRowError(line, f"{cause}; quote any cell with a separator or line break")
        columns = dict(zip(names, cells, strict=False))
        text = review_text(columns[column], line)
        # In a table of one column an empty row is an empty review; in others it is spacing.
        if text.strip() or len(names) == 1 or _filled(cells):
            yield Row(line, text, columns)


def _cells(lines: Iterable[str], separator: str, *, spaced: bool = False) -> Iterator[Cells]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_REVIEW_CHARACTERS))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"a cell is {TOO_LONG}, or " if "limit" in str(error) else ""
        raise BadRowError(line, f"{cause}a quote is unclosed or not doubled ({error})") from None


def _readable_rows(lines: Sequence[str], separator: str) -> list[Cells]:
    rows: list[Cells] = []
    with suppress(BadRowError):  # the last line may stop inside a quoted cell
        rows.extend(_cells(lines, separator))
    return rows


def find_separator(head: Sequence[str], column: str | None) -> str | None:
    """The separator that makes a header of several cells, with a review column among them."""
    widths = {}
    for separator in _SEPARATORS:
        rows = _readable_rows(head, separator)
        if (index := _header_index(rows, column)) is not None:
            width = len(rows[index][1])
            below = [len(cells) for _, cells in rows[index + 1 :] if _filled(cells)]
            # Below a title, the next row must fit, or this is a review that holds such a word.
            if width > 1 and (index == 0 or below[:1] in ([], [width])):
                widths[separator] = width
    return max(widths, key=widths.__getitem__, default=None)


def separated_rows(lines: Iterator[str], column: str | None) -> Iterator[Row]:
    head = list(islice(lines, HEAD_LINES))
    separator = find_separator(head, column)
    if separator is None:
        alone = _header_index(_readable_rows(head, _NO_SEPARATOR), column) is not None
        separator = _NO_SEPARATOR if alone else max(_SEPARATORS, key="".join(head).count)
    rows = _readable_rows(head, separator)
    names = rows[index][1][1:] if (index := _header_index(rows, column)) is not None else []
    spaced = bool(names) and all(name.startswith(" ") for name in names)
    return _table_rows(_cells(chain(head, lines), separator, spaced=spaced), column, padded=False)


def workbook_rows(stream: Stream, column: str | None) -> Iterator[Row]:
    """Every visible sheet that has a review column, in order."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # about styles, which exports often lack
        workbook = load_workbook(stream.random_access(), read_only=True, data_only=True)
    with closing(workbook):
        visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        sheets = [
            sheet
            for sheet in visible
            if _header_index(list(islice(_sheet_cells(sheet), HEAD_LINES)), column) is not None
        ]
        if sheets and len(visible) > 1:
            logger.info("Reading the sheets %s", ", ".join(sheet.title for sheet in sheets))
        for sheet in sheets or visible:
            yield from _table_rows(_sheet_cells(sheet), column, padded=True)


def _sheet_cells(sheet: Any) -> Iterator[Cells]:
    sheet.reset_dimensions()  # exports often state a size that would cut rows off
    for line, cells in enumerate(sheet.iter_rows(), 1):
        values = [_shown(cell) for cell in cells]
        while values and values[-1] is None:
            values.pop()
        yield line, values


def _shown(cell: Any) -> Any:
    value = cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, str) and "_x" in value:
        from openpyxl.utils.escape import unescape

        return unescape(value)
    return value
