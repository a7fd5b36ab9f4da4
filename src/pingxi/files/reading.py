"""Stream the rows of a review file, in any format that people keep reviews in."""

import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from gzip import BadGzipFile
from itertools import chain, islice
from pathlib import Path

from pingxi.errors import PingxiError, first_line
from pingxi.files.objects import json_lines_rows, json_rows, parquet_rows
from pingxi.files.rows import BadRowError, Row, review_text
from pingxi.files.streams import HEAD_LINES, STANDARD_STREAM, Stream, open_stream
from pingxi.files.tables import find_separator, separated_rows, workbook_rows
from pingxi.modeling.lexicon import Lexicon


def _text_rows(lines: Iterator[str], column: str | None) -> Iterator[Row]:
    if column is not None:
        raise BadRowError(1, "text lines have no columns; give --format csv or jsonl")
    for number, line in enumerate(lines, 1):
        text = review_text(line.rstrip("\r\n"), number)
        yield Row(number, text, {"text": text})


_TEXT_READERS = {
    "txt": _text_rows,
    "csv": separated_rows,
    "tsv": separated_rows,
    "jsonl": json_lines_rows,
    "ndjson": json_lines_rows,
    "json": json_rows,
}
_BINARY_READERS = {"xlsx": workbook_rows, "parquet": parquet_rows}
_SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}
FORMATS = (*_TEXT_READERS, *_BINARY_READERS)


@dataclass(frozen=True)
class ReviewFile:
    path: Path
    file_format: str | None = None
    column: str | None = None

    def open(
        self, on_read: Callable[[int], None] | None = None
    ) -> AbstractContextManager[Iterator[Row]]:
        return open_reviews(
            self.path, file_format=self.file_format, column=self.column, on_read=on_read
        )


@contextmanager
def open_reviews(
    path: Path,
    *,
    file_format: str | None = None,
    column: str | None = None,
    on_read: Callable[[int], None] | None = None,
) -> Iterator[Iterator[Row]]:
    """The rows of ``path``, or of standard input for ``-``. ``on_read`` hears of bytes read."""
    name = "standard input" if path == STANDARD_STREAM else str(path)
    unit = "line"
    try:
        with open_stream(path, on_read) as (stream, suffix):
            chosen = file_format or _SIGNATURES.get(stream.head[:4]) or _named_format(name, suffix)
            if chosen in _BINARY_READERS:
                unit = "row"
                yield _whole(_BINARY_READERS[chosen], stream, column, f"{name} as {chosen}")
                return
            lines = stream.lines(sys.maxsize) if chosen == "json" else stream.lines()
            if chosen is None:
                head = list(islice(lines, HEAD_LINES))
                chosen, lines = _evident_format(head, column), chain(head, lines)
            unit = "item" if chosen == "json" else "line"
            yield _TEXT_READERS[chosen](lines, column)
    except BadRowError as error:
        raise PingxiError(f"{name}, {unit} {error}") from None
    except (EOFError, BadGzipFile, zlib.error, zipfile.BadZipFile) as error:
        raise PingxiError(f"{name} is cut short or damaged: {error}") from None


def _named_format(name: str, suffix: str) -> str | None:
    """Excel saves tables as .txt too, so that name settles nothing."""
    if suffix and suffix not in FORMATS:
        raise PingxiError(
            f"{name}: cannot read .{suffix} files; save it as one of "
            f"{', '.join(FORMATS)}, or give --format if it already is"
        )
    return None if suffix in ("", "txt") else suffix


def _evident_format(head: list[str], column: str | None) -> str:
    start = "".join(line[:200] for line in head)
    if re.match(r'\s*\{[ \t]*"', start):
        return "jsonl"
    if re.match(r'\s*(\[\s*)?\{\s*"', start):
        return "json"
    return "csv" if column is not None or find_separator(head, None) else "txt"


def _whole(
    reader: Callable[[Stream, str | None], Iterator[Row]],
    stream: Stream,
    column: str | None,
    description: str,
) -> Iterator[Row]:
    """The libraries fail on a damaged file with many kinds of error."""
    try:
        yield from reader(stream, column)
    except BadRowError:
        raise
    except Exception as error:
        raise PingxiError(f"cannot read {description}: {first_line(error)}") from error


def read_lines(path: Path) -> list[str]:
    """A small text file that a person wrote."""
    try:
        with open_stream(path) as (stream, _):
            return [line.rstrip("\r\n") for line in stream.lines()]
    except BadRowError as error:
        raise PingxiError(f"{path}, line {error}") from None


def read_lexicon(path: str | Path) -> Lexicon:
    lines = read_lines(Path(path))
    try:
        return Lexicon.from_lines(lines)
    except ValueError as error:
        raise PingxiError(f"{path}, {error}") from None
