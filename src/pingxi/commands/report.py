"""Report what to fix, what changed, and which reviews say so, as a web page or a workbook."""

import argparse
import gc
from functools import cache, partial
from pathlib import Path

from pingxi.commands import FILE_HELP, add_file_arguments, progress, review_file
from pingxi.errors import PingxiError
from pingxi.files.streams import STANDARD_STREAM
from pingxi.files.writing.output import check_not_input, open_output
from pingxi.files.writing.spreadsheets import write_sheets
from pingxi.inference.loading import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help=f"{FILE_HELP}; or the output of extract")
    add_file_arguments(parser)
    parser.add_argument("--by", metavar="COLUMN", help="compare by this column, such as shop")
    for name in ("date", "stars"):
        parser.add_argument(
            f"--{name}", metavar="COLUMN", help='default: found by content; "" for none'
        )
    parser.add_argument(
        "--groups",
        help="points, topics or targets to count as one: a line each, as 物流: 快递 配送",
    )
    parser.add_argument("--lexicon", help="more categories: a line each, as 价格: 贵 便宜")
    parser.add_argument("--model", help="a folder or a Hub id (default: the bundled model)")
    parser.add_argument("--threads", type=int, help="default: every core that it may use")
    parser.add_argument(
        "--language", choices=("zh", "en"), default="zh", help="the page can switch"
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("report.html"), help="NAME.html or NAME.xlsx"
    )


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    check_not_input(output, arguments.file, arguments.groups, arguments.lexicon)
    if output.suffix.lower() not in (".html", ".htm", ".xlsx", ""):
        raise PingxiError(f"{output}: name the report .html for a page, or .xlsx for a workbook")
    gc.disable()  # the counts hold no cycles, and would be rescanned as they grow
    try:
        saved = _write(arguments)
    finally:
        gc.enable()
    if output != STANDARD_STREAM:
        print(f"Saved {output}, {saved}")


def _write(arguments: argparse.Namespace) -> str:
    """Gives what the report is on."""
    from pingxi.report.ledger import SideColumns
    from pingxi.report.page import render
    from pingxi.report.sources import tallied
    from pingxi.report.summary import facts_of
    from pingxi.report.workbook import sheets_of

    path, model = arguments.file, arguments.model
    # Opinions that the file already holds may need no model at all.
    extractor = cache(partial(load, model, threads=arguments.threads))
    wanted = SideColumns(arguments.by, arguments.date, arguments.stars)
    looks = {
        "title": "pingxi" if path == STANDARD_STREAM else path.name,
        "language": arguments.language,
    }
    with (
        open_output(arguments.output) as file,
        progress(path) as advance,
        review_file(arguments).open(lambda texts: extractor().judge(texts), advance) as reviews,
        tallied(
            reviews, wanted, extractor, arguments.groups, arguments.lexicon, afresh=bool(model)
        ) as tally,
    ):
        if arguments.output.suffix.lower() == ".xlsx":
            write_sheets(file, sheets_of(tally, **looks))
        else:
            file.write(render(tally, **looks))
    facts = facts_of(tally)
    said = [f"on {tally.ledger.counted.sum():,} reviews"]
    said += [f"{key} in {facts[key]!r}" for key in ("date", "stars") if facts[key]]
    for key, name in (("duplicates", "repeated rows"), ("default_texts", "default texts")):
        said += [f"{name} left out: {facts[key]:,}"] * bool(facts[key])
    return "; ".join(said)
