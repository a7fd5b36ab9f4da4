"""Find the opinions in reviews."""

import argparse
import gc
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path

from pingxi.commands import add_column_argument, add_model_arguments
from pingxi.errors import PingxiError
from pingxi.extractor import Extractor, load
from pingxi.files.reading import FORMATS, STANDARD_STREAM, Row, open_reviews
from pingxi.files.writing import open_output, record_line

_NOT_JSON_LINES = (".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".gz", ".html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("file", nargs="?", type=Path, help="a review file, or - for standard input")
    source.add_argument("--text", action="append", help="a review to show as a table; repeatable")
    parser.add_argument("--format", choices=FORMATS, help="default: the file's suffix, or txt")
    add_column_argument(parser)
    add_model_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, help="JSON Lines to write (default: -, standard output)"
    )


def run(arguments: argparse.Namespace) -> None:
    source, output = arguments.file or STANDARD_STREAM, arguments.output or STANDARD_STREAM
    if not (arguments.file or arguments.text) and sys.stdin.isatty():
        raise PingxiError("give a file of reviews, --text with one review, or - to type some")
    if source.is_file() and output.exists() and output.samefile(source):
        raise PingxiError(f"{output} is the input: write the output to another file")
    if output.suffix.lower() in _NOT_JSON_LINES:
        raise PingxiError(f"{output}: the output is JSON Lines, so name it .jsonl")
    extractor = load(arguments.model, runtime=arguments.runtime)

    if arguments.text is None:
        shares_terminal = output == STANDARD_STREAM and sys.stdout.isatty()
        with (
            _progress(source, shown=sys.stderr.isatty() and not shares_terminal) as advance,
            open_reviews(
                source, file_format=arguments.format, column=arguments.column, on_read=advance
            ) as rows,
        ):
            _write(extractor, rows, output)
    elif arguments.output:
        _write(extractor, [Row(1, text, {"text": text}) for text in arguments.text], output)
    else:
        from pingxi.tables import print_opinions

        for text in arguments.text:
            print_opinions(extractor.extract(text))


def _write(extractor: Extractor, rows: Iterable[Row], output: Path) -> None:
    # Records hold no cycles, and by default the collector would rescan each chunk many times.
    gc.set_threshold(200_000)
    with open_output(output) as file:
        for chunk, results in extractor.stream(rows, attrgetter("text")):
            file.write(b"".join(map(record_line, (row.columns for row in chunk), results)))
            file.flush()


@contextmanager
def _progress(source: Path, *, shown: bool) -> Iterator[Callable[[int], None] | None]:
    if not shown:
        yield None
        return
    from tqdm import tqdm

    size = source.stat().st_size if source.is_file() else None
    with tqdm(total=size, unit="B", unit_scale=True, desc="Extracting") as bar:
        yield bar.update
