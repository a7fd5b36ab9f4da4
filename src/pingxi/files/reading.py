"""Open reviews in any format that people keep them in."""

import logging
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from gzip import BadGzipFile
from itertools import chain
from pathlib import Path
from typing import Any

from pingxi.errors import PingxiError
from pingxi.files.finding.clues import SAMPLE_ROWS, Clues, Judge
from pingxi.files.finding.envelopes import unwrapped
from pingxi.files.formats.frames import frame_entries, is_frame
from pingxi.files.formats.objects import (
    is_json_lines,
    json_lines_values,
    json_values,
    parquet_entries,
)
from pingxi.files.formats.tables import LAYOUT_ROWS, find_separator, separated_table
from pingxi.files.formats.workbooks import workbook_tables
from pingxi.files.reviews import Reviews as Reviews
from pingxi.files.rows import BadRowError, Table, is_missing
from pingxi.files.streams import HEAD_LINES, STANDARD_STREAM, Stream, open_stream
from pingxi.modeling.lexicon import Lexicon

Columns = str | Sequence[str] | None

_WORKBOOKS = ("xlsx", "xls", "xlsm", "xlsb", "ods")
_SIGNATURES = {b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xls", b"PAR1": "parquet"}
FORMATS = ("txt", "csv", "tsv", "jsonl", "ndjson", "json", *_WORKBOOKS, "parquet")
_HEAD_CHARACTERS = 2_000_000

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReviewFile:
    path: Path
    file_format: str | None = None
    column: Columns = None
    encoding: str | None = None
    name: str | None = None
    """What messages call it, if not by its path."""

    def open(
        self, judge: Judge, on_read: Callable[[int], None] | None = None, *, quiet: bool = False
    ) -> AbstractContextManager[Reviews]:
        options = {name: value for name, value in vars(self).items() if name != "path"}
        return open_reviews(self.path, judge, on_read=on_read, quiet=quiet, **options)


@contextmanager
def open_reviews(
    source: Any,
    judge: Judge,
    *,
    column: Columns = None,
    file_format: str | None = None,
    encoding: str | None = None,
    name: str | None = None,
    ignored: Callable[[str], object] = Clues.ignored,
    on_read: Callable[[int], None] | None = None,
    quiet: bool = False,
) -> Iterator[Reviews]:
    """The reviews of a path (``-`` is standard input), a frame, or some texts or records.

    ``on_read`` hears of bytes read. Unless ``quiet``, a line at the end says what was read.
    """
    clues = Clues(judge, [column] if isinstance(column, str) else column or (), ignored)
    name, unit, reviews = name or name_of(source), "row", None
    try:
        if isinstance(source, str | os.PathLike):
            path, unit = Path(source), "line"
            with open_stream(path, on_read, encoding) as (stream, suffix):
                kind = file_format or _format_of(name, stream, suffix)
                is_text = kind not in (*_WORKBOOKS, "parquet")
                unit = "line" if is_text else "row"
                if is_text:
                    table, unit = _text_table(stream, kind, clues)
                tables = [table] if is_text else _binary_tables(stream, str(kind), name, clues)
                yield (reviews := Reviews(name, tables, clues, stream if is_text else None))
        else:
            yield (reviews := Reviews(name, [_python_table(source, clues)], clues))
    except BadRowError as error:
        sheet = reviews and len(reviews.sheets) > 1 and reviews.current_sheet
        raise PingxiError(
            f"{name}, {f'sheet {sheet!r}, ' if sheet else ''}{unit} {error}"
        ) from None
    except (EOFError, BadGzipFile, zlib.error, zipfile.BadZipFile) as error:
        raise PingxiError(f"{name} is cut short or damaged: {error}") from None
    if reviews.is_finished and not quiet:
        logger.info("%s", reviews)


def name_of(source: Any) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if Path(source) == STANDARD_STREAM else str(source)
    return "the frame" if is_frame(source) else "the reviews"


def _format_of(name: str, stream: Stream, suffix: str) -> str | None:
    """``None`` if the text must show it: Excel saves tables as .txt, and shops text as .xls."""
    if signed := _SIGNATURES.get(stream.head[:4]):
        return suffix if suffix in _WORKBOOKS and signed in _WORKBOOKS else signed
    if suffix and suffix not in FORMATS:
        raise PingxiError(
            f"{name}: cannot read .{suffix} files; save it as one of "
            f"{', '.join(FORMATS)}, or give --format if it already is"
        )
    if suffix == "xls" and re.search(rb"(?i)<(html|table|workbook)\b", stream.head):
        raise PingxiError(f"{name} is a web page or XML: open it in Excel, and save it as xlsx")
    return {"": None, "txt": None, "xls": "csv"}.get(suffix, suffix)


def _binary_tables(stream: Stream, kind: str, name: str, clues: Clues) -> list[Table]:
    file, failure = stream.random_access(), f"cannot read {name} as {kind}"
    if kind == "parquet":
        return [Table(parquet_entries(file, failure))]
    return workbook_tables(file, clues, failure)


def _text_table(stream: Stream, kind: str | None, clues: Clues) -> tuple[Table, str]:
    """The table, and what its rows are called."""
    if stream.may_wait:
        clues.ahead = min(max(stream.head.count(b"\n") // 2, HEAD_LINES), SAMPLE_ROWS)
    lines = stream.lines()
    head = _first_lines(lines, min(clues.ahead, LAYOUT_ROWS))
    start = "".join(line[:200] for line in head)
    is_list = kind in ("jsonl", "ndjson") and re.match(r"\s*\[\s*\{", start)
    if is_list or kind == "json" or (kind is None and re.match(r'\s*[\[{]\s*(\{\s*)?"', start)):
        if not is_json_lines(head):
            return Table(unwrapped(json_values(chain(head, lines)), clues, by_item=True)), "item"
        kind = "jsonl"
    if kind in ("jsonl", "ndjson"):
        return Table(unwrapped(json_lines_values(chain(head, lines)), clues)), "line"
    if kind != "txt":
        is_table = kind is not None or bool(clues.wanted)
        if (separator := find_separator(head, clues, is_table=is_table)) or is_table:
            return separated_table(lines, head, separator, clues), "line"
    elif clues.wanted:
        raise BadRowError(1, "text lines have no columns; give --format csv or jsonl")
    clues.wanted = ["text"]
    numbered = enumerate(chain(head, lines), 1)
    return Table((n, {"text": line.rstrip("\r\n")}, len(line)) for n, line in numbered), "line"


def _first_lines(lines: Iterator[str], count: int) -> list[str]:
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line)
        if len(head) == count or size > _HEAD_CHARACTERS:
            break
    return head


def _python_table(source: Any, clues: Clues) -> Table:
    if is_frame(source):
        return Table(frame_entries(source))
    items = [source] if isinstance(source, Mapping) else source
    values = ((number, _plain(item), 0) for number, item in enumerate(items, 1))
    return Table(unwrapped(values, clues, by_item=True))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(part) for key, part in value.items()}
    return None if is_missing(value) else value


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
