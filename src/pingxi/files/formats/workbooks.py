"""The visible sheets of a workbook: xlsx, xls, xlsb or ods."""

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO, Any

from pingxi.errors import PingxiError, reported_as
from pingxi.files.finding.clues import Clues
from pingxi.files.formats.cells import Cells
from pingxi.files.formats.tables import table_of
from pingxi.files.rows import Table

Sheets = dict[str, Iterable[list[Any]]]

_MAX_HELD_BYTES = 500_000_000


def workbook_tables(file: IO[bytes], clues: Clues, failure: str) -> list[Table]:
    """``failure`` begins the message for a damaged file, on which libraries fail in many ways."""
    with reported_as(failure):
        parts = zipfile.ZipFile(file).infolist() if file.read(2) == b"PK" else []
        file.seek(0)
        is_xlsx = any(re.fullmatch(r"xl[/\\]workbook\d*\.xml", part.filename) for part in parts)
        held = (p for p in parts if not (is_xlsx and re.search("worksheets|media", p.filename)))
        if sum(part.file_size for part in held) > _MAX_HELD_BYTES:
            limit = f"{_MAX_HELD_BYTES:,} bytes"
            raise PingxiError(f"{failure}: its text is over the limit of {limit}; save it as CSV")
        sheets = _streamed_sheets(file) if is_xlsx else _whole_sheets(file)
    return [
        table_of(_numbered(rows, failure), clues, empty=None, sheet=name)
        for name, rows in sheets.items()
    ]


def _numbered(rows: Iterable[list[Any]], failure: str) -> Iterator[Cells]:
    with reported_as(failure):
        for line, cells in enumerate(rows, 1):
            while cells and cells[-1] is None:
                cells.pop()
            yield line, cells, sum(len(cell) if type(cell) is str else 8 for cell in cells)


def _streamed_sheets(file: IO[bytes]) -> Sheets:
    """By openpyxl, which holds one row at a time, and knows that 7 is shown as 007."""
    from openpyxl import load_workbook

    def rows(sheet: Any) -> Iterator[list[Any]]:
        sheet.reset_dimensions()  # exports often state a size that would cut rows off
        return ([_shown(cell) for cell in cells] for cells in sheet.iter_rows())

    with warnings.catch_warnings(action="ignore"):  # about styles, which exports often lack
        workbook = load_workbook(file, read_only=True, data_only=True)
    return {s.title: rows(s) for s in workbook.worksheets if s.sheet_state == "visible"}


def _shown(cell: Any) -> Any:
    value = cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, str) and "_x" in value:
        from openpyxl.utils.escape import unescape

        return unescape(value)
    return value


def _whole_sheets(file: IO[bytes]) -> Sheets:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    def rows(name: str) -> Iterator[list[Any]]:
        sheet = workbook.get_sheet_by_name(name)
        for cells in sheet.iter_rows() if sheet.height else ():
            yield list(map(_as_in_xlsx, cells))

    with warnings.catch_warnings(action="ignore"):  # about a default for merged cells
        workbook = CalamineWorkbook.from_filelike(file)
    return {
        sheet.name: rows(sheet.name)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    }


def _as_in_xlsx(value: Any) -> Any:
    if type(value) is float and value.is_integer():
        return int(value)
    return None if value == "" else value
