"""Stream the rows of a review file: text lines, CSV, TSV or JSON Lines, in UTF-8."""

import csv
import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pingxi.errors import PingxiError

STANDARD_STREAM = Path("-")
REVIEW_COLUMNS = frozenset(
    ("text", "review", "reviews", "content", "comment", "review_text", "text_a", "sentence")
) | {"评价内容", "评论内容", "点评内容", "评价", "评论", "点评", "内容", "文本"}

_SEPARATORS = "a .csv file needs commas, and a .tsv file tabs"
# Bytes that are not UTF-8 are read as these surrogates. NUL gives away UTF-16 and binary files.
_NOT_UTF8 = re.compile("[\udc80-\udcff\0]")


class Row(NamedTuple):
    line: int
    text: str
    columns: dict[str, Any]


class _BadLineError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


def _text_rows(lines: Iterable[str], column: str | None) -> Iterator[Row]:
    if column is not None:
        raise _BadLineError(1, "text lines have no columns; give --format csv, tsv or jsonl")
    for number, line in enumerate(lines, 1):
        text = line.rstrip("\r\n")
        yield Row(number, text, {"text": text})


def _json_rows(lines: Iterable[str], column: str | None) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            # Not orjson, which would round a long order number and refuse a cut-off emoji.
            columns = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise _BadLineError(number, f"not one whole JSON object ({cause})") from None
        if not isinstance(columns, dict):
            raise _BadLineError(number, 'not a JSON object, such as {"text": "…"}')
        if column is None or column not in columns:
            column = _review_column(columns, column, number)
        if not isinstance(text := columns[column], str | None):
            raise _BadLineError(number, f"{column} must be a string, not {type(text).__name__}")
        yield Row(number, text or "", columns)


def _table_rows(lines: Iterable[str], column: str | None, delimiter: str) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    header: list[str] = []
    number = 1
    try:
        for cells in reader:
            # In a table of one column an empty row is an empty review; in others it is spacing.
            if any(map(str.strip, cells)) or len(header) == 1:
                if not header:
                    header = _header(cells, number)
                    column = _review_column(header, column, number)
                elif len(cells := cells or [""]) != len(header):
                    cause = f"{len(cells)} cells where the header has {len(header)}"
                    raise _BadLineError(number, f"{cause}; quote any cell that holds {delimiter!r}")
                else:
                    columns = dict(zip(header, cells, strict=True))
                    yield Row(number, columns[str(column)], columns)
            number = reader.line_num + 1
    except csv.Error as error:
        raise _BadLineError(number, f"a quote is unclosed or not doubled ({error})") from None


def _header(cells: list[str], line: int) -> list[str]:
    names = [cell or f"column_{place}" for place, cell in enumerate(cells, 1)]
    if len(names) == 1 and (separator := re.search("[;\t|]", names[0])):
        raise _BadLineError(line, f"cells are separated by {separator[0]!r}; {_SEPARATORS}")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise _BadLineError(line, f"the header has {count} columns named {name!r}")
    return names


def _review_column(names: Collection[str], wanted: str | None, line: int) -> str:
    if wanted is None:
        found = [name for name in names if name.strip().lower() in REVIEW_COLUMNS]
        problem = "cannot tell which column holds the review; name it with --column"
    else:
        found = [name for name in names if name.strip() == wanted.strip()]
        problem = f"there is no column {wanted!r}"
    if len(found) != 1:
        listed = ", ".join(repr(name[:40]) for name in names)
        raise _BadLineError(line, f"{problem}. This line names the columns {listed}")
    return found[0]


FORMATS: dict[str, Callable[[Iterable[str], str | None], Iterator[Row]]] = {
    "txt": _text_rows,
    "csv": partial(_table_rows, delimiter=","),
    "tsv": partial(_table_rows, delimiter="\t"),
    "jsonl": _json_rows,
}


@contextmanager
def open_reviews(
    path: Path,
    *,
    file_format: str | None = None,
    column: str | None = None,
    on_read: Callable[[int], None] | None = None,
) -> Iterator[Iterator[Row]]:
    """The rows of ``path``, or of standard input for ``-``. ``on_read`` hears each line's bytes."""
    piped = path == STANDARD_STREAM
    name = "standard input" if piped else str(path)
    with open(
        sys.stdin.fileno() if piped else path,
        encoding="utf-8-sig",
        errors="surrogateescape",
        newline="",
        closefd=not piped,
    ) as file:
        file_format = file_format or path.suffix.lower().lstrip(".") or "txt"
        if file_format not in FORMATS:
            raise PingxiError(
                f"{name}: cannot read .{file_format} files; save it as one of "
                f"{', '.join(FORMATS)}, or give --format if it already is"
            )
        try:
            yield FORMATS[file_format](_checked_lines(file, on_read), column)
        except _BadLineError as error:
            raise PingxiError(f"{name}, {error}") from None


def _checked_lines(lines: Iterable[str], on_read: Callable[[int], None] | None) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if found := _NOT_UTF8.search(line):
            cause = "it holds a NUL, so is not" if found[0] == "\0" else "not"
            raise _BadLineError(number, f'{cause} UTF-8 text; in Excel, save as "CSV UTF-8"')
        if on_read:
            on_read(len(line.encode()))
        yield line
