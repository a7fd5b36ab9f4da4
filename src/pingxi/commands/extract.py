"""Find the opinions in reviews."""

import argparse
import atexit
import gc
import logging
import os
import sys
import tempfile
from pathlib import Path

from pingxi.commands import (
    FILE_HELP,
    add_file_arguments,
    add_model_arguments,
    model_options,
    progress,
    review_file,
)
from pingxi.errors import PingxiError
from pingxi.files.reading import ReviewFile
from pingxi.files.streams import STANDARD_STREAM
from pingxi.files.writing.output import check_not_input, json_line
from pingxi.inference.extractor import Extractor
from pingxi.inference.file_to_file import OUTPUT_FORMATS, ReviewColumns, extract_file
from pingxi.inference.loading import lexicon_of, load

_TOOLS = ("label-studio", "doccano")

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("file", nargs="?", type=Path, help=f"{FILE_HELP}, or a folder of files")
    source.add_argument("--text", action="append", help="a review to show as a table; repeatable")
    add_file_arguments(parser)
    add_model_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, help="default: -, standard output")
    parser.add_argument(
        "--to",
        choices=(*OUTPUT_FORMATS, *_TOOLS),
        help="a format, or tasks for a labelling tool (default: by -o's suffix, or jsonl)",
    )
    parser.add_argument(
        "--least-certain",
        type=int,
        nargs="?",
        const=sys.maxsize,
        metavar="N",
        help="for a labelling tool: the least certain reviews first, and only N of them",
    )
    parser.add_argument(
        "--per-review", action="store_true", help="a row a review: a verdict, and each aspect's"
    )
    parser.add_argument(
        "--aspects",
        metavar="FILE",
        help="for --per-review: a line each, as 速度: 配送/慢 上菜 (default: the categories)",
    )
    parser.add_argument("--ray", action="store_true", help="spread a folder's files over Ray")


def run(arguments: argparse.Namespace) -> None:
    if not (arguments.file or arguments.text) and sys.stdin.isatty():
        raise PingxiError("give a file of reviews, --text with one review, or - to type some")
    if arguments.least_certain is not None and arguments.to not in _TOOLS:
        raise PingxiError(f"--least-certain goes with --to {' or '.join(_TOOLS)}")
    if arguments.aspects and not arguments.per_review:
        raise PingxiError("--aspects goes with --per-review")
    is_folder = arguments.ray or (arguments.file and arguments.file.is_dir())
    if arguments.per_review and (is_folder or arguments.to in _TOOLS):
        raise PingxiError("--per-review takes one file, and writes a table or records")
    # Records hold no cycles, and by default the collector would rescan each chunk many times.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if not arguments.model and arguments.runtime != "torch":
        # NumPy would start a busy thread on each core, for products that nothing here asks of it.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if arguments.text is None:
        _write(arguments, review_file(arguments, arguments.file or STANDARD_STREAM))
    elif arguments.output or arguments.to or arguments.per_review:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "text.jsonl"
            path.write_bytes(b"".join(json_line({"text": text}) for text in arguments.text))
            _write(arguments, ReviewFile(path, column="text", name="--text"))
    else:
        from pingxi.commands.terminal import print_answer

        extractor = load(**model_options(arguments))
        if extractor.language:
            extractor.language.check("--text", arguments.text)
        for text in arguments.text:
            print_answer(extractor.field, extractor.extract(text))


def _write(arguments: argparse.Namespace, source: ReviewFile) -> None:
    output, options = arguments.output or STANDARD_STREAM, model_options(arguments)
    if source.path.is_dir() or arguments.ray:
        from pingxi.scale.shards import extract_shards

        extract_shards(source, output, arguments.to or "jsonl", options, on_ray=arguments.ray)
    elif arguments.to in _TOOLS:
        from pingxi.labelling.tool_tasks import write_tasks

        write_tasks(source, output, arguments.to, options, arguments.least_certain)
    else:
        check_not_input(output, arguments.aspects)
        extractor = load(**options)
        per_review = _per_review(extractor, arguments.aspects) if arguments.per_review else None
        shares_terminal = output == STANDARD_STREAM and sys.stdout.isatty()
        with progress(source.path, shown=not shares_terminal) as advance:
            read = extract_file(
                extractor,
                source,
                output,
                written_as=arguments.to,
                on_read=advance,
                per_review=per_review,
            )
        logger.info("%s", read)


def _per_review(extractor: Extractor, aspects: str | None) -> ReviewColumns:
    from pingxi.report.per_review import PerReview

    return PerReview(extractor, lexicon_of(aspects) if aspects else None)
