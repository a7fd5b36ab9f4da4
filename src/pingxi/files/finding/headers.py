"""Find a table's header, if it has one, below any titles."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from pingxi.files.finding.clues import Clues, is_column_name, is_number, is_sentence
from pingxi.files.rows import is_blank, plain_name

Grid = Sequence[Sequence[Any]]

_SEARCHED_ROWS = 16
_LONGEST_NAME = 30


class Header(NamedTuple):
    """``rows`` are the header's, among those that were searched. The data begins at their end."""

    rows: range
    cells: list[Any]
    is_evident: bool = False


def filled(cells: Sequence[Any]) -> list[Any]:
    return [cell for cell in cells if not is_blank(cell)]


def number_columns(rows: Grid) -> set[int]:
    """The places of the columns that mostly hold numbers or dates."""
    whole = [row for row in rows if len(filled(row)) > 1] or rows  # without titles and footers
    columns = enumerate(map(filled, zip_longest(*whole)))
    return {place for place, cells in columns if sum(map(is_number, cells)) > len(cells) / 2}


def find_header(rows: Grid, clues: Clues) -> Header:
    """``rows`` are the first of a table, with no blank ones."""
    counts = [len(filled(row)) for row in rows]
    is_wide = sorted(counts)[len(counts) // 2] > 1
    # A lone cell is a title, but for the header that pandas writes over an index and one column.
    places = [
        place
        for place, row in enumerate(rows[:_SEARCHED_ROWS])
        if counts[place] > 1 or not is_wide or (len(row) == 2 and is_blank(row[0]))
    ] or [0]
    evident: list[int] = []
    for place in places:
        if _is_named(rows[place], clues) or _stands_out(rows, place):
            evident.append(place)
        elif evident and counts[place] > max(max(counts) / 2, counts[evident[0]] - 1):
            break  # the data has begun
    if evident:
        best = max(evident, key=lambda place: (counts[place], _is_named(rows[place], clues)))
        above = (rows[place] for place in places if place < best)  # data, if they judge
        if not any(clues.judges(cell) for row in above for cell in row):
            return _with_its_groups(rows, best, evident, clues)
    first = places[0]
    if _could_be_names(rows, first, clues):
        return Header(range(first, first + 1), list(rows[first]))
    start = next((place for place in range(first) if any(map(clues.judges, rows[place]))), first)
    return Header(range(start, start), [])


def _is_named(row: Sequence[Any], clues: Clues) -> bool:
    cells, wanted = filled(row), set(map(plain_name, clues.wanted))
    if any(plain_name(cell) in wanted for cell in cells):
        return True
    return any(map(is_column_name, cells)) and sum(map(is_number, cells)) < len(cells) / 2


def _stands_out(rows: Grid, place: int) -> bool:
    """Words above a column of numbers, or the numbers that pandas gives to nameless columns."""
    row = rows[place]
    cells = filled(row)
    if not place and list(map(str, cells)) == list(map(str, range(len(cells)))):
        return True
    below = number_columns([other for other in rows[place + 1 :] if other != row])
    return not any(map(is_number, cells)) and any(
        not is_blank(row[n]) for n in below if n < len(row)
    )


def _could_be_names(rows: Grid, place: int, clues: Clues) -> bool:
    row = rows[place]
    below = {pair for other in rows[place + 1 :] if other != row for pair in enumerate(other)}
    return not any(
        is_number(cell)
        or len(cell) > _LONGEST_NAME
        or is_sentence(cell)
        or (index, cell) in below
        or clues.judges(cell)
        for index, cell in enumerate(row)
        if not is_blank(cell)
    )


def _with_its_groups(rows: Grid, place: int, evident: list[int], clues: Clues) -> Header:
    """In a header of two rows, the upper names groups of columns, or is merged with the lower."""
    first, last = place - (place - 1 in evident), place
    if place + 1 in evident and not any(map(clues.judges, lower := rows[place + 1])):
        upper = [*rows[place], *[None] * (len(lower) - len(rows[place]))]
        has_groups = any(is_blank(cell) for cell in upper[1:]) or len(set(upper)) < len(upper)
        is_translation = _is_named(lower, clues) and _stands_out(rows, place + 1)
        last += has_groups or is_translation
    columns = zip_longest(*rows[first : last + 1])
    return Header(
        range(first, last + 1), [(filled(cells) or [None])[-1] for cells in columns], True
    )
