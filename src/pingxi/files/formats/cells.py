"""Split lines of separated text into cells, where a quote may be just a character."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from pingxi.files.finding.clues import is_number
from pingxi.files.rows import MAX_REVIEW_CHARACTERS, TOO_LONG, BadRowError

Cells = tuple[int, list[Any], int]
"""A row's line, its cells, and about how many bytes they hold."""

_MAX_CELLS = 1_000_000
_LONG_ID = 4
_ONE_ROW = "Lines %d to %d stand between two quotes, and are read as one row"

logger = logging.getLogger(__name__)


def split_cells(
    lines: Iterable[str], separator: str, *, spaced: bool = False, quiet: bool = False
) -> Iterator[Cells]:
    """A quote opens a cell only if the cell then closes properly, and has swallowed no rows."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_REVIEW_CHARACTERS))
    source, put_back = iter(lines), list[str]()
    number, width, seen = 0, 0, Counter[tuple[int, str]]()

    def next_line() -> str:
        return put_back.pop() if put_back else next(source, "")

    def taken_lines(taken: list[str]) -> Iterator[str]:
        yield taken[0]
        while line := next_line():
            taken.append(line)
            yield line

    while line := next_line():
        number += 1
        if len(line) > _MAX_CELLS and line.count(separator) > _MAX_CELLS:
            raise BadRowError(number, f"the line has more than the limit of {_MAX_CELLS:,} cells")
        taken = [line]
        if '"' not in line and not spaced:
            cells = line.rstrip("\r\n").split(separator)
        else:
            try:
                options: dict[str, Any] = {"delimiter": separator, "skipinitialspace": spaced}
                cells = next(csv.reader(taken_lines(taken), strict=True, **options)) or [""]
                rows = _as_rows(taken, separator, width) if len(taken) > 1 else []
                is_stray = bool(rows) and (separator == "\t" or _run_on(rows, seen))
                if rows and not (is_stray or quiet):
                    logger.warning(_ONE_ROW, number, number + len(taken) - 1)
            except csv.Error as error:
                if "limit" in str(error) and len(taken) == 1:
                    raise BadRowError(number, f"a cell is {TOO_LONG}") from None
                is_stray = True
            if is_stray:
                put_back += reversed(taken[1:])
                cells, taken = _as_typed(line, separator), [line]
        yield number, cells, len(line) if len(taken) == 1 else sum(map(len, taken))
        if number < 100:
            seen.update((place, cell[:50]) for place, cell in enumerate(cells))
        number, width = number + len(taken) - 1, max(width, len(cells))


def _as_typed(line: str, separator: str) -> list[str]:
    """The cells of one line. Quotes that do not enclose a whole cell are part of its text."""
    mark = re.escape(separator)
    cell = f'"((?:[^"]|"")*+)"{mark}|([^{mark}]*){mark}'
    found = re.findall(cell, line.rstrip("\r\n") + separator)
    return [plain or quoted.replace('""', '"') for quoted, plain in found]


def _as_rows(lines: Sequence[str], separator: str, width: int) -> list[list[str]]:
    """The lines between two quotes as rows, if each of them would be a whole one."""
    rows = [_as_typed(line, separator) for line in lines if line.strip()]
    is_whole = len(rows[0]) >= max(width, 2) and all(len(row) == len(rows[0]) for row in rows)
    return rows if is_whole else []


def _run_on(rows: list[list[str]], seen: Counter[tuple[int, str]]) -> bool:
    """Whether some column goes on as columns do: with ids, dates, or its usual values."""
    return any(
        _count_up(cells)
        or all(is_number(cell) and len(cell) >= _LONG_ID for cell in cells)
        or all(cell and (cell == cells[0] or seen[place, cell] > 1) for cell in cells)
        for place, cells in enumerate(zip(*rows, strict=True))
    )


def _count_up(cells: Sequence[str]) -> bool:
    if not all(cell.isdecimal() and len(cell) < 20 for cell in cells):
        return False
    return all(int(later) == int(earlier) + 1 for earlier, later in pairwise(cells))
