"""Write an opinion or a review a row, as CSV or xlsx that Excel opens as text."""

import csv
import datetime
import io
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from pingxi.errors import PingxiError
from pingxi.files.rows import Row, with_added
from pingxi.files.writing.output import as_text, whole_characters

REVIEW_NUMBER, REVIEW_COLUMN = "review_number", "column"
ADDED_COLUMNS = {
    "opinions": (
        *("target", "expression", "polarity", "category", "point", "score"),
        *("target_start", "expression_start", REVIEW_NUMBER),
    ),
    "sentiment": ("sentiment", "score"),
    "aspects": ("aspects",),
}
_SHEET_ROWS, CELL_CHARACTERS, _EXACT_DIGITS = 1_048_576, 32_767, 15
_FORMULA = re.compile(r"'*[\s]*[=+\-@]")
_NUMBER = re.compile(r"[+-]?[0-9.]+")


def added_columns(field: str, several: bool) -> tuple[str, ...]:
    """With ``several`` review columns, each opinion says which it was found in."""
    *names, last = ADDED_COLUMNS[field]
    return (*names, *[REVIEW_COLUMN] * (several and field == "opinions"), last)


def flat_rows(
    answered: Iterable[tuple[Row, Any]], names: Sequence[str], field: str, several: bool = False
) -> Iterator[list[Any]]:
    """The header, then the rows. A review with no opinion keeps one row."""
    added = added_columns(field, several)
    yield list(with_added(dict.fromkeys(names), dict.fromkeys(added)))
    for number, (row, answer) in enumerate(answered, 1):
        own = [_single_value(row.columns.get(name)) for name in names]
        if field == "aspects":
            yield [*own, " ".join(answer)]
        elif field == "sentiment":
            yield [*own, *((answer["label"], answer["score"]) if answer else (None, None))]
        elif not answer:
            yield [*own, *[None] * (len(added) - 1), number]
        else:
            for opinion in answer:
                spans = opinion["target"], opinion["expression"]
                words, starts = ([s and s[key] for s in spans] for key in ("text", "start"))
                classes = (opinion[name] for name in ("polarity", "category", "point", "score"))
                column = [opinion.get(REVIEW_COLUMN)] * several
                yield [*own, *words, *classes, *starts, *column, number]


def review_rows(
    answered: Iterable[tuple[Row, dict[str, str]]], names: Sequence[str], added: Sequence[str]
) -> Iterator[list[Any]]:
    """The header, then a row for each review, whose answer holds its ``added`` columns."""
    yield list(with_added(dict.fromkeys(names), dict.fromkeys(added)))
    for row, answer in answered:
        yield [*(_single_value(row.columns.get(name)) for name in names), *map(answer.get, added)]


def _single_value(value: Any) -> Any:
    if isinstance(value, list | dict):
        return as_text(value)
    return None if value != value else value


def guarded(cell: Any) -> Any:
    """An apostrophe before text that Excel would run as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return as_text(cell) if isinstance(cell, bytes) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_csv(file: BinaryIO, rows: Iterable[Sequence[Any]]) -> None:
    # Without the byte-order mark, Excel reads the file in the system's own encoding.
    text = io.TextIOWrapper(file, "utf-8-sig", errors="replace", newline="")
    try:
        csv.writer(text).writerows(map(guarded, row) for row in rows)
    finally:
        text.detach()


class Sheet(NamedTuple):
    name: str
    rows: Iterator[Sequence[Any]]
    """The header, and then the rest."""
    widths: Sequence[int] = ()
    shares: Collection[int] = ()
    """The columns that are shown as percentages."""


def write_xlsx(file: BinaryIO, rows: Iterator[Sequence[Any]]) -> None:
    write_sheets(file, [Sheet("", rows)])


def write_sheets(file: BinaryIO, sheets: Iterable[Sheet]) -> None:
    from xlsxwriter import Workbook

    with tempfile.TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}
        dates = {"remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
        # Not straight into a pipe, whose closing would leave the library's zip half written.
        workbook = Workbook(whole := Path(scratch, "whole.xlsx"), options | dates)
        for sheet in sheets:
            _write_sheet(workbook, sheet)
        workbook.close()
        with whole.open("rb") as written:
            shutil.copyfileobj(written, file)


def _write_sheet(workbook: Any, sheet: Sheet) -> None:
    """Rows past what one worksheet holds go on in the next."""
    name, rows, widths, shares = sheet
    bold, share = map(workbook.add_format, ({"bold": True}, {"num_format": "0.0%"}))
    header, first, part = next(rows), next(rows, None), 1
    while first is not None or part == 1:
        page = workbook.add_worksheet(f"{name} {part}" if name and part > 1 else name)
        page.freeze_panes(1, 0)
        for column in range(len(header)):
            width = widths[column] if column < len(widths) else 14
            page.set_column(column, column, width, share if column in shares else None)
        page.set_row(0, None, bold)
        own = chain([header, first or ()], islice(rows, _SHEET_ROWS - 2))
        for index, row in enumerate(own):
            _write_row(page, index, row)
        page.autofilter(0, 0, index, len(header) - 1)
        first, part = next(rows, None), part + 1


def _write_row(sheet: Any, index: int, row: Sequence[Any]) -> None:
    for column, cell in enumerate(row):
        if cell is None or cell == "":
            continue
        if isinstance(cell, bool | datetime.date):
            sheet.write(index, column, cell)
        elif isinstance(cell, int | float) and abs(cell) < 10**_EXACT_DIGITS:
            sheet.write_number(index, column, cell)
        elif len(text := whole_characters(as_text(cell))) > CELL_CHARACTERS:
            raise PingxiError(
                f"an Excel cell holds {CELL_CHARACTERS:,} characters, and the one that begins "
                f"{text[:20]!r} has {len(text):,}: write .csv, .jsonl or .parquet instead"
            )
        else:
            # xlsxwriter takes a string in these tags for ready-made markup.
            is_markup = text.startswith("<r>") and text.endswith("</r>")
            sheet.write_string(index, column, f"{text} " if is_markup else text)
