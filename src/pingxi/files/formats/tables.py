"""Rows from tables that people made, with their titles, repeated headers and footers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, dropwhile
from typing import Any

from pingxi.files.finding.clues import Clues, is_number
from pingxi.files.finding.headers import filled, find_header, number_columns
from pingxi.files.formats.cells import Cells, split_cells
from pingxi.files.rows import BadRowError, Entry, Table, is_blank, next_block, unique_names

LAYOUT_ROWS = 64
"""How many rows show how a table is laid out."""

_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\x1f"
_PLAINLY_A_TABLE = 10
_FOOTER = re.compile(
    r"[\W_]*(?:"
    r"(?:[总總合小]?共|[合总總小][计計数數])[计計有]?[\s:：]*(?:[\d,]+\s*[条條行].{0,40}|[\d,]*)"
    r"|(?:(?:[导導匯]出|制表|统计|生成)(?:时间|時間|日期|人)|数据来源)\s*(?:[:：\d].*)?"
    r"|total\W*\d*|\d+ rows?.{0,12}"
    r")$",
    re.IGNORECASE,
)
_NOTE = re.compile(r"#|[-=*—_]{3}|(?:备?注|说明|提示|注意)[:：]|以上|.{0,12}\d+\s*[条條页頁]")


def separated_table(
    lines: Iterator[str], head: list[str], separator: str | None, clues: Clues
) -> Table:
    """With no separator, the table has one column, whose cells may hold bare commas."""
    separator = separator or _NO_SEPARATOR
    rows = _filled_rows(head, separator)
    names = find_header(rows, clues).cells[1:] if rows else []
    spaced = any(names) and all(name is None or name.startswith(" ") for name in names)
    return table_of(split_cells(chain(head, lines), separator, spaced=spaced), clues, empty="")


def find_separator(head: Sequence[str], clues: Clues, *, is_table: bool) -> str | None:
    """The one that gives most rows as many cells as their header. ``is_table`` if named as one."""
    ranks = {}
    for separator in filter("".join(head).__contains__, _SEPARATORS):
        rows = _filled_rows(head, separator)
        if rows and (rank := _fit(rows, clues, is_table or separator == "\t")):
            ranks[separator] = rank
    return max(ranks, key=ranks.__getitem__, default=None)


def _fit(rows: list[list[str]], clues: Clues, is_likely: bool) -> tuple[bool, int, int] | None:
    """How well some rows make a table, or ``None`` if they are lines that hold a few commas."""
    header = find_header(rows, clues)
    titles = rows[: header.rows.start]
    body = [row for row in rows[header.rows.stop :] if not _FOOTER.match(row[0])]
    width = len(header.cells) or Counter(map(len, body or rows)).most_common(1)[0][0]
    fitting = sum(len(row) == width for row in body)
    is_plain = fitting >= _PLAINLY_A_TABLE and fitting > 0.8 * len(body)
    if width < 2 or (not is_plain and any(clues.judges(row[0]) for row in titles)):
        return None
    if header.is_evident:
        fits = not titles or fitting >= len(body) / 2
    elif titles and find_header(titles[-1:], clues).is_evident and not header.cells:
        fits = False  # what seemed a title is the name of the only column
    elif header.cells and is_likely:
        fits = fitting >= len(body) / 2
    else:
        is_regular = is_plain or fitting == len(body) > (not is_likely)
        fits = is_regular and (is_likely or bool(number_columns(body)))
    return (header.is_evident, fitting, width) if fits else None


def _filled_rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(BadRowError):  # reading the table itself will report it
        rows.extend(row for _, row, _ in split_cells(lines, separator, quiet=True) if filled(row))
    return rows


def table_of(
    rows: Iterator[Cells], clues: Clues, *, empty: str | None, sheet: str | None = None
) -> Table:
    """``empty`` is the value of a blank cell: ``None`` in a sheet, whose rows can be any length."""
    skipped: list[int] = []
    return Table(_entries(rows, clues, empty, skipped), sheet, skipped)


def _entries(
    rows: Iterator[Cells], clues: Clues, empty: str | None, skipped: list[int]
) -> Iterator[Entry]:
    rows = dropwhile(lambda row: not filled(row[1]), rows)
    head = next_block(rows, min(clues.ahead, LAYOUT_ROWS))
    if not (shown := [row for row in head if filled(row[1])]):
        return
    header = find_header([cells for _, cells, _ in shown], clues)
    above, body = shown[: header.rows.stop], [cells for _, cells, _ in shown[header.rows.stop :]]
    skipped += [line for line, _, _ in above[: header.rows.start]]
    layout = _Layout(header.cells, [cells for _, cells, _ in above], body, clues, empty)
    data = (row for row in head if not above or row[0] > above[-1][0])
    for line, cells, size in chain(data, rows):
        if layout.is_ordinary(cells):
            yield line, dict(zip(layout.names, cells, strict=True)), size
        elif layout.is_furniture(cells):
            skipped.append(line)
        # In a table of one column an empty row is an empty review; in others it is spacing.
        elif len(layout.names) == 1 or filled(cells):
            yield line, layout.fitted(cells, line), size


class _Layout:
    """What a table's first rows say of the others."""

    def __init__(
        self, header: list[Any], above: list[Any], body: list[Any], clues: Clues, empty: str | None
    ) -> None:
        self._clues, self._empty = clues, empty
        self.width = len(header) or max(map(len, body))
        while header and is_blank(header[-1]):  # separators that end every line
            header = header[:-1]
        self.names = unique_names(header or ([None] * self.width if self.width > 1 else ["text"]))
        self._header, self._above = _texts(header), [_texts(row) for row in above]
        self._numbers = number_columns(body)
        self._known = {
            mark + text for row in self._above for text in row for mark in ("", "\ufeff")
        }

    def is_ordinary(self, cells: list[Any]) -> bool:
        """A quick test that nearly every row passes."""
        if len(cells) != len(self.names) or not (first := cells[0]):
            return False
        if type(first) is str and (first in self._known or first.isspace() or _FOOTER.match(first)):
            return False
        return len(cells) == 1 or (bool(cells[1] or cells[-1]) and cells[1] not in self._known)

    def is_furniture(self, cells: list[Any]) -> bool:
        """A footer, or the titles and header of another file that was joined to the first."""
        if not (texts := _texts(cells)):
            return False
        if texts in self._above:
            return True
        if len(cells) == len(self.names) == len(texts) and sorted(texts) == sorted(self._header):
            self.names = unique_names(texts)
            return True
        is_alone = len(texts) == 1 < len(self.names)
        # In a sheet, unlike in separated text, this cannot be the rest of a broken line.
        is_misplaced = self._empty is None and 0 in self._numbers and texts[0] == cells[0]
        is_note = is_alone and (_NOTE.match(texts[0]) or (is_misplaced and not is_number(cells[0])))
        return bool(is_note or _FOOTER.match(texts[0])) and not any(map(self._clues.judges, cells))

    def fitted(self, cells: list[Any], line: int) -> dict[str, Any]:
        """A row may leave out its last cells, unless that looks like a broken line."""
        count, is_sheet = len(self.names), self._empty is None
        is_too_long = len(cells) > max(count, self.width) and bool(filled(cells[count:]))
        numbers = [cells[place] for place in self._numbers if place < len(cells)]
        is_in_step = len(cells) > 1 and bool(numbers) and all(map(is_number, filled(numbers)))
        is_broken = len(cells) < count and not is_in_step
        if not is_sheet and (is_too_long or is_broken):
            cause = f"{len(cells)} cell{'s' * (len(cells) > 1)} where the table has {count}"
            raise BadRowError(
                line, f"{cause}; quote any cell with a separator, quote or line break"
            )
        if filled(cells[count:]):
            self.names = unique_names([*self.names, *[None] * (len(cells) - count)])
        return dict(zip(self.names, chain(cells, [self._empty] * count), strict=False))


def _texts(cells: Sequence[Any]) -> list[str]:
    # A byte-order mark stays at the start of each file that was joined.
    return [str(cell).removeprefix("\ufeff").strip('"') for cell in filled(cells)]
