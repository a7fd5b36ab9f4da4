"""Write one HTML page of what customers praise and complain about."""

import argparse
import gc
from pathlib import Path

from pingxi.commands import FILE_HELP, add_file_arguments, progress
from pingxi.errors import PingxiError
from pingxi.files.output import check_not_input, open_output
from pingxi.files.streams import STANDARD_STREAM


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help=f"{FILE_HELP}; or the output of extract")
    add_file_arguments(parser)
    parser.add_argument("--by", metavar="COLUMN", help="compare by this column, such as shop")
    parser.add_argument(
        "--date", metavar="COLUMN", help="for the trend (default: by its usual names)"
    )
    parser.add_argument("--groups", help="targets to count as one: a line each, as 物流: 快递 配送")
    parser.add_argument("--lexicon", help="your own categories: a line each, as 价格: 贵 便宜")
    parser.add_argument("--model", help="a folder or a Hub id (default: the bundled model)")
    parser.add_argument(
        "--language", choices=("zh", "en"), default="zh", help="the page can switch"
    )
    parser.add_argument("-o", "--output", type=Path, default=Path("report.html"))


def run(arguments: argparse.Namespace) -> None:
    from pingxi.report.page import render
    from pingxi.report.sources import summarize

    source, output = arguments.file, arguments.output
    check_not_input(output, source, arguments.groups, arguments.lexicon)
    if output.suffix.lower() not in (".html", ".htm", ""):
        raise PingxiError(f"{output}: the report is a web page, so name it .html")
    gc.disable()  # the counts hold no cycles, and would be rescanned as they grow
    try:
        names = ("column", "by", "date", "groups", "lexicon", "model")
        options = {name: getattr(arguments, name) for name in names}
        with progress(source) as advance:
            summary = summarize(source, file_format=arguments.format, on_read=advance, **options)
    finally:
        gc.enable()
    piped = source == STANDARD_STREAM
    with open_output(output) as file:
        file.write(
            render(summary, title="pingxi" if piped else source.name, language=arguments.language)
        )
    if output != STANDARD_STREAM:
        print(f"Saved {output}, on {summary['all']['reviews']:,} reviews")
