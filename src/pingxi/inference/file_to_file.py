"""Run a model from a review file to an output file, in the format that its name asks for."""

import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, starmap
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from pingxi.errors import PingxiError
from pingxi.files.reading import ReviewFile, Reviews, name_of
from pingxi.files.rows import Row, with_added
from pingxi.files.streams import STANDARD_STREAM, open_stream
from pingxi.files.writing.output import check_not_input, json_line, open_output
from pingxi.files.writing.spreadsheets import flat_rows, review_rows, write_csv, write_xlsx
from pingxi.inference.answers import Runs, answered, with_first_column
from pingxi.inference.extractor import Extractor
from pingxi.inference.journal import open_journal

OUTPUT_FORMATS = ("jsonl", "json", "csv", "xlsx", "parquet")
_TABULAR = ("csv", "xlsx", "parquet")
_MISLEADING = ("tsv", "xls", "gz", "zip", "html")


class ReviewColumns(Protocol):
    """Columns that sum up each review, to be written in place of its answer."""

    names: list[str]

    def columns(self, row: Row, answer: Any, /) -> dict[str, str]: ...


def output_format(output: Path) -> str:
    suffix = output.suffix.lower().lstrip(".")
    if suffix in _MISLEADING:
        raise PingxiError(f"{output}: name the output .{', .'.join(OUTPUT_FORMATS)}")
    return suffix if suffix in OUTPUT_FORMATS else "jsonl"


def extract_file(
    extractor: Extractor,
    source: ReviewFile,
    output: Path,
    *,
    written_as: str | None = None,
    on_read: Callable[[int], None] | None = None,
    per_review: ReviewColumns | None = None,
) -> str:
    """Gives the line that says what was read. If the run is stopped, the same call resumes it."""
    check_not_input(output, source.path)
    written_as = written_as or output_format(output)
    with ExitStack() as stack:
        if written_as in _TABULAR and not source.path.is_file():
            source = replace(source, path=_copy_of(source.path, stack), name=name_of(source.path))
        if output != STANDARD_STREAM and (output.is_file() or not output.exists()):
            extractor = stack.enter_context(open_journal(output)).remembering(extractor)
        reviews = stack.enter_context(source.open(extractor.judge, on_read, quiet=True))
        runs = answered(extractor, reviews)
        stack.callback(runs.close)  # before the journal, which its threads write to
        file = stack.enter_context(open_output(output))
        field = extractor.field
        if written_as in _TABULAR:
            _write_table(file, runs, source, extractor, written_as, per_review)
        else:
            added = per_review.columns if per_review else lambda _, answer: {field: answer}
            _write_json(file, runs, added, as_list=written_as == "json")
    return str(reviews)


def _copy_of(pipe: Path, stack: ExitStack) -> Path:
    """A table's columns must be known before its first row, so its input is read twice."""
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input"
    piped = sys.stdin.buffer if pipe == STANDARD_STREAM else stack.enter_context(pipe.open("rb"))
    with copy.open("wb") as file:
        shutil.copyfileobj(piped, file)
    return copy


def _write_json(
    file: BinaryIO, runs: Runs, added: Callable[[Row, Any], dict[str, Any]], *, as_list: bool
) -> None:
    between = b"," if as_list else b""
    file.write(b"[" if as_list else b"")
    for index, (rows, answers) in enumerate(runs):
        pairs = zip(rows, answers, strict=True)
        lines = (json_line(with_added(row.columns, added(row, answer))) for row, answer in pairs)
        file.write(between * bool(index) + between.join(lines))
        file.flush()
    file.write(b"]\n" if as_list else b"")


def _write_table(
    file: BinaryIO,
    runs: Runs,
    source: ReviewFile,
    extractor: Extractor,
    kind: str,
    per_review: ReviewColumns | None,
) -> None:
    with source.open(extractor.judge, quiet=True) as reviews:
        if kind == "parquet":
            schema = _schema(source, reviews)
        else:
            names = list({name: None for row in reviews for name in row.columns})
    field, columns = extractor.field, reviews.review_columns
    several = len(columns) > 1

    def pairs_of(rows: list[Row], answers: list[Any]) -> list[tuple[Row, Any]]:
        pairs = zip(rows, answers, strict=True)
        if per_review:
            return [(row, per_review.columns(row, answer)) for row, answer in pairs]
        return list(with_first_column(pairs, columns))

    if kind == "parquet":
        from pingxi.files.writing.arrow import with_answers, with_words, write_parquet

        def add(table: Any, answers: list[Any]) -> Any:
            if per_review:
                return with_words(table, per_review.names, answers)
            return with_answers(table, field, answers, several)

        write_parquet(file, starmap(pairs_of, runs), schema, add)
    else:
        pairs = chain.from_iterable(starmap(pairs_of, runs))
        rows = (
            review_rows(pairs, names, per_review.names)
            if per_review
            else flat_rows(pairs, names, field, several)
        )
        (write_csv if kind == "csv" else write_xlsx)(file, rows)


def _schema(source: ReviewFile, reviews: Reviews) -> Any:
    from pyarrow import parquet

    from pingxi.files.writing.arrow import infer_schema

    inferred = infer_schema(reviews)
    with open_stream(source.path) as (stream, _):
        is_parquet = stream.head.startswith(b"PAR1")
        return parquet.read_schema(stream.random_access()) if is_parquet else inferred
